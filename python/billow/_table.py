"""Tables and their columns, in Arrow's layout."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import numpy.typing as npt

from billow import _native
from billow._buffer import DeviceArray, DeviceBuffer
from billow._error import invalid_argument
from billow._host_arrays import HostArray


def _as_element(fill: Any, dtype: np.dtype[Any]) -> npt.NDArray[Any]:
    """A float may be rounded, but no other value may change."""
    try:
        with np.errstate(invalid="ignore"):
            element = np.array(fill, dtype)
        if element.ndim == 0 and fill is not None and (dtype.kind == "f" or element == fill):
            return element
    except (OverflowError, TypeError, ValueError):
        pass
    raise invalid_argument(f"the fill {fill!r} is not a value of {dtype}", "pass one that is")


def _bits(packed: DeviceBuffer, count: int) -> npt.NDArray[np.bool_]:
    return np.unpackbits(packed.numpy(), count=count, bitorder="little").view(bool)


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Column:
    """One Arrow array. The members that its type lacks are None."""

    type: Any  # A `pyarrow.DataType`.
    length: int
    null_count: int
    dtype: np.dtype[Any] | None = None  # That of its tensor, if it is of numbers or booleans.
    validity: DeviceBuffer | None = None  # A bit for each element, if any is null.
    offsets: DeviceArray | None = None  # For strings and lists; one more than there are elements.
    # A list's elements and a dictionary's indices are columns. Booleans are bits.
    values: "DeviceArray | Column | None" = None
    views: DeviceArray | None = None  # Arrow's views of strings, or the sizes of its list views.
    fields: "Mapping[str, Column] | None" = None  # A struct's.
    dictionary: "Column | None" = None
    _on_host: Any = None  # The `pyarrow.Array` that it stands for, where there is no device.
    _device: _native.Device | None = None

    def __repr__(self) -> str:
        return f"<billow.Column of {self.length:,} {self.type}, {self.null_count:,} null>"

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, name: str) -> "Column":
        if self.fields is None:
            raise TypeError(f"a column of {self.type} has no fields; `to_arrow()` has its elements")
        return self.fields[name]

    def to_array(self, fill: Any = None) -> DeviceArray:
        """Numbers or booleans as an array, with `fill` for each null.

        Dates and times are their integers, and lists of a fixed size add an axis. Only booleans and
        columns with nulls are copied.
        """
        values = self.values
        if isinstance(values, Column) and hasattr(size := self._storage_type(), "list_size"):
            inner = values.to_array(fill)
            return _reshaped(inner, (self.length, size.list_size, *inner.shape[1:]))
        if self.dtype is None or not isinstance(values, DeviceArray):
            problem = f"a column of {self.type} is not one array"
            raise invalid_argument(problem, "take its `values`, its `offsets` or a field")
        if self.null_count and fill is None:
            problem = f"the column has {self.null_count:,} nulls, which an array cannot hold"
            raise invalid_argument(problem, "call `to_array(fill=...)` on it")
        element = _as_element(0 if fill is None else fill, self.dtype)
        is_bits = self.dtype.kind == "b"
        if not self.null_count and not is_bits:
            return values
        if self._device is None:
            host = _bits(values.data, self.length) if is_bits else values.numpy()
            is_valid = True if self.validity is None else _bits(self.validity, self.length)
            return HostArray(np.where(is_valid, host, element))
        filled = _native.fill_nulls(
            values._native,
            None if self.validity is None else self.validity._native,
            self.length,
            0 if is_bits else self.dtype.itemsize,
            int.from_bytes(element.tobytes(), "little"),
        )
        return DeviceArray(DeviceBuffer(filled), (self.length,), self.dtype)

    def numpy(self, fill: Any = None) -> npt.NDArray[Any]:
        """The same on the host."""
        return self.to_array(fill).numpy()

    def to_arrow(self) -> Any:
        """A copy on the host, as a `pyarrow.Array`."""
        from billow._arrow_export import to_pyarrow

        return to_pyarrow(self)

    def _storage_type(self) -> Any:
        return getattr(self.type, "storage_type", self.type)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return self.to_array().__array__(dtype, copy)

    def __dlpack__(self, **options: Any) -> Any:
        return self.to_array().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.values is None:
            return self.to_array().__dlpack_device__()  # It has the words for what is wrong.
        return self.values.__dlpack_device__()

    def __arrow_c_schema__(self) -> Any:
        return self.type.__arrow_c_schema__()

    def __arrow_array__(self, type: Any = None) -> Any:
        """`pyarrow.array` asks for this first, and so gets host memory."""
        return self.to_arrow() if type is None else self.to_arrow().cast(type)

    def __arrow_c_array__(self, requested_schema: Any = None) -> Any:
        return self.to_arrow().__arrow_c_array__(requested_schema)

    def __arrow_c_device_array__(self, requested_schema: Any = None, **options: Any) -> Any:
        from billow._arrow_export import device_capsule

        return self.__arrow_c_schema__(), device_capsule(self, options)


def _reshaped(array: DeviceArray, shape: tuple[int, ...]) -> DeviceArray:
    if isinstance(array, HostArray):
        return HostArray(array.numpy().reshape(shape))
    return DeviceArray(array.data, shape, array.dtype)


class Table:
    """Named columns of one length. `pyarrow.table` and Polars take it, by a copy to the host."""

    def __init__(self, schema: Any, rows: Column) -> None:
        self.schema = schema
        self._rows = rows
        self._columns = rows.fields or {}

    def __repr__(self) -> str:
        fields = "".join(f"\n  {field.name}: {field.type}" for field in self.schema)
        return f"<billow.Table of {len(self):,} rows{fields}>"

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    @property
    def num_rows(self) -> int:
        return len(self)

    @property
    def column_names(self) -> list[str]:
        return list(self)

    def to_arrow(self) -> Any:
        """A copy on the host, as a `pyarrow.Table`."""
        import pyarrow

        return pyarrow.Table.from_batches([self._batch()], self.schema)

    def _batch(self) -> Any:
        import pyarrow

        batch = pyarrow.RecordBatch.from_struct_array(self._rows.to_arrow())
        return batch.replace_schema_metadata(self.schema.metadata)

    def __arrow_c_schema__(self) -> Any:
        return self.schema.__arrow_c_schema__()

    def __arrow_c_array__(self, requested_schema: Any = None) -> Any:
        return self._batch().__arrow_c_array__(requested_schema)

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __arrow_c_device_array__(self, requested_schema: Any = None, **options: Any) -> Any:
        return self.__arrow_c_schema__(), self._rows.__arrow_c_device_array__(**options)[1]
