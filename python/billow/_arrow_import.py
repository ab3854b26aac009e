"""Makes columns of what the native module has read, and of pyarrow's arrays."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from billow import _native
from billow._arrow_types import (
    Layout,
    dtype_of,
    fields_of,
    is_list_view,
    layout_of,
    storage_of,
    width_of,
    with_parts,
    without_views,
)
from billow._buffer import DeviceArray, DeviceBuffer
from billow._host_arrays import HostArray, HostBuffer
from billow._table import Column


class _Parts(NamedTuple):
    """As a `Column` of billow/parquet.hpp."""

    length: int
    null_count: int
    width: int
    validity: DeviceBuffer | None
    offsets: DeviceBuffer | None
    values: DeviceBuffer | None
    views: DeviceBuffer | None
    children: list[Column]


def _as_array(data: DeviceBuffer | None, dtype: Any, *row_shape: int) -> DeviceArray | None:
    if data is None:
        return None
    element = np.dtype((dtype, row_shape))
    shape = (len(data) // element.itemsize, *row_shape)
    if isinstance(data, HostBuffer):
        return HostArray(data.numpy().view(dtype).reshape(shape))
    return DeviceArray(data, shape, np.dtype(dtype))


def _assemble(type: Any, parts: _Parts, device: _native.Device | None) -> Column:
    stated = storage_of(type)
    storage = with_parts(stated, parts.width, [child.type for child in parts.children])
    column = Column(
        type if storage is stated else storage,
        parts.length,
        parts.null_count,
        validity=parts.validity,
        offsets=_as_array(parts.offsets, np.int64 if parts.width == 8 else np.int32),
        _device=device,
    )
    members: dict[str, Any] = {}
    match layout_of(storage):
        case Layout.STRUCTURE:
            names = [field.name for field in fields_of(storage)]
            members["fields"] = dict(zip(names, parts.children, strict=True))
        case Layout.LIST:
            members["values"] = parts.children[0]
            members["views"] = _as_array(parts.views, f"i{parts.width}")
        case Layout.TEXT:
            members["values"] = _as_array(parts.values, np.uint8)
            members["views"] = _as_array(parts.views, np.int32, 4)
        case Layout.DICTIONARY:
            members["values"] = _assemble(storage.index_type, parts._replace(children=[]), device)
            members["dictionary"] = parts.children[0]
        case Layout.FIXED_WIDTH | Layout.DECIMAL:
            dtype = members["dtype"] = dtype_of(storage)
            if dtype is None:
                members["values"] = _as_array(parts.values, np.uint8, parts.width)
            else:
                members["values"] = _as_array(parts.values, dtype if parts.width else np.uint8)
    return dataclasses.replace(column, **members)


def struct_of(
    fields: list[Any], length: int, columns: list[Column], device: _native.Device | None
) -> Column:
    parts = _Parts(length, 0, 4, None, None, None, None, columns)
    return _assemble(pa.struct(fields), parts, device)


def from_native(
    type: Any, read: "_native.ReadColumn", device: _native.Device, dictionary: Any = None
) -> Column:
    """With a `dictionary`, which is pyarrow's, the indices into it are all that was read."""
    length, null_count, width, *buffers, inner = read
    storage = storage_of(type)
    if dictionary is not None:
        children = [from_pyarrow(dictionary, device)]
    elif layout_of(storage) == Layout.DICTIONARY:
        children = [from_native(storage.value_type, inner[0], device)]
    else:
        pairs = zip(fields_of(storage), inner, strict=True)
        children = [from_native(field.type, child, device) for field, child in pairs]
    validity, offsets, values, views = (
        None if one is None else DeviceBuffer(one) for one in buffers
    )
    parts = _Parts(length, null_count, width, validity, offsets, values, views, children)
    return _assemble(type, parts, device)


def from_pyarrow(whole: Any, device: _native.Device | None) -> Column:
    """It uploads the array, or with no device, shares its memory. It must start at offset zero."""

    def place(buffer: Any, size: int) -> DeviceBuffer:
        data = np.frombuffer(buffer or b"", np.uint8, size)
        return (
            HostBuffer(data) if device is None else DeviceBuffer(_native.upload(device, data.data))
        )

    array = getattr(whole, "storage", whole)
    length, layout, width = len(array), layout_of(array.type), width_of(array.type)
    bit_bytes = (length + 7) // 8
    validity = offsets = values = None
    inner = []
    if array.null_count and layout != Layout.NULL:
        validity = place(array.buffers()[0], bit_bytes)
    if layout == Layout.STRUCTURE:
        inner = [array.field(number) for number in range(array.type.num_fields)]
    elif layout == Layout.LIST:
        inner = [array.values]
        if not pa.types.is_fixed_size_list(array.type):
            ends = array.offsets.to_numpy()
            if is_list_view(array.type) or length == 0:
                ends = np.append(ends[:length], ends.dtype.type(len(array.values)))
            offsets = place(ends.data, ends.nbytes)
    elif layout == Layout.TEXT:
        text = array.cast(without_views(array.type))
        width = width_of(text.type)
        offsets = place(text.buffers()[1] if length else bytes(width), (length + 1) * width)
        values = place(text.buffers()[2], int(offsets.numpy()[-width:].view(f"i{width}")[0]))
    elif layout != Layout.NULL:
        values = place(array.buffers()[1], length * width if width else bit_bytes)
        inner = [array.dictionary] if layout == Layout.DICTIONARY else []
    children = [from_pyarrow(child, device) for child in inner]
    parts = _Parts(length, array.null_count, width, validity, offsets, values, None, children)
    column = _assemble(whole.type, parts, device)
    return dataclasses.replace(column, _on_host=whole) if device is None else column
