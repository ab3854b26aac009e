"""What the readers of arrays share: the selection, the output, errors and the fallback."""

import math
import zipfile
import zlib
from collections.abc import Callable
from typing import Any, TypedDict, cast

import numpy as np
import numpy.typing as npt

from billow import _native
from billow._batch import Status, error_for
from billow._buffer import DeviceArray, DeviceBuffer
from billow._devices import device_or_none
from billow._error import DataError, Error, TruncatedError, invalid_argument, warn
from billow._host_arrays import HostArray
from billow._layout import (
    Chunking,
    Layout,
    Selection,
    Slice,
    StoredArray,
    Table,
    Unsupported,
    ascending,
    device_dtype,
    layout_of,
    select,
)
from billow._options import Options, require_known
from billow._output import fill, host_bytes, is_resident

# What the formats' own libraries raise for damaged data.
_BAD_INPUT = (ValueError, RuntimeError, OSError, EOFError, zipfile.BadZipFile, zlib.error)


class ReadOptions(TypedDict, total=False):
    """The keywords that every reader of arrays takes. They mean the same as in `Options`."""

    verify: bool
    memory: int | str
    device: str | int


class Target:
    """The device memory that a selection of an array is being read to."""

    def __init__(
        self,
        slices: list[Slice],
        dtype: np.dtype[Any],
        decoder: _native.Decoder,
        output: _native.Buffer,
    ) -> None:
        self._slices = slices
        self._dtype = dtype
        self._decoder = decoder
        self._output = output

    def touched(self, chunk_shape: tuple[int, ...]) -> list[list[int]]:
        """For each axis, the coordinates of the chunks to read. They are numbered in C order."""
        return _native.touched_chunks(chunk_shape, self._slices)

    def chunks_at_once(self, chunk_shape: tuple[int, ...]) -> int:
        """How many chunks to hold on the host, for a source that only Python can read."""
        chunk_bytes = max(math.prod(chunk_shape) * self._dtype.itemsize, 4096)
        return max(self._decoder.memory() // 4 // chunk_bytes, 1)

    def element(self, value: Any) -> bytes:
        return np.array(0 if value is None else value, self._dtype).tobytes()

    def read_chunks(
        self,
        layout: Layout,
        chunking: Chunking,
        sources: "list[_native.Source]",
        table: Table,
        name_of: Callable[[int], str],
    ) -> None:
        """`name_of` gives what an error calls a chunk, by its number."""
        reader = _native.ArrayReader(self._decoder, layout, self._slices, self._output)
        if fault := reader.read_chunks(chunking, sources, table):
            number, status = fault
            raise error_for(Status(status), name_of(number))

    def read_array(self, layout: Layout, stored: StoredArray, subject: str) -> None:
        try:
            reader = _native.ArrayReader(self._decoder, layout, self._slices, self._output)
            reader.read_array(stored)
        except (DataError, TruncatedError) as error:
            raise type(error)(error.code, f"{subject}: {error.message}", error.fix) from None

    def upload_from(self, array: Any, subject: str) -> None:
        """Has the format's own library read the selection."""
        host = _read_on_host(array, self._slices, self._dtype, subject)
        layout = layout_of(host.shape, self._dtype)
        everything = [Slice(0, length, 1) for length in host.shape]
        stored = StoredArray(host.reshape(-1).view(np.uint8).data, 0, host.nbytes)
        _native.ArrayReader(self._decoder, layout, everything, self._output).read_array(stored)


def _read_on_host(
    array: Any, slices: list[Slice], dtype: np.dtype[Any], subject: str
) -> npt.NDArray[Any]:
    """The selection by the format's own library, with an axis for each slice."""
    if any(part.length == 0 for part in slices):
        return np.empty([part.length for part in slices], dtype)
    forwards, order = ascending(slices)
    try:
        return np.asarray(np.asarray(array[forwards])[order], dtype, order="C")
    except _BAD_INPUT as error:
        if getattr(error, "errno", None) is not None or isinstance(error, Error):
            raise  # It is no fault of the data.
        raise DataError(
            "invalid_data", f"{subject}: {error}", "get an intact copy of it"
        ) from error


def is_for_the_host(array: Any, options: ReadOptions) -> bool:
    """Whether the format's own library is to do the work, with an array that is read to or from."""
    require_known(options, ReadOptions)
    return not is_resident(array) and device_or_none(options.get("device")) is None


def _check_out(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if not hasattr(out, "shape") or not hasattr(out, "dtype"):
        raise TypeError(f"`out` must be an array, not {type(out).__name__}")
    found = (tuple(out.shape), str(out.dtype).removeprefix("torch."))
    if found != (shape, dtype.name):
        problem = f"`out` has the shape {found[0]} and the dtype {found[1]}"
        raise invalid_argument(problem, f"make them {shape} and {dtype.name}")


def read_slices(
    slices: list[Slice],
    dtype: np.dtype[Any],
    out: Any,
    options: ReadOptions,
    read: Callable[[Target], None],
) -> DeviceBuffer:
    """Has `read` fill the bytes of a selection, which end up in `out` if there is one."""
    size = math.prod(part.length for part in slices) * dtype.itemsize
    if size >> 63:
        raise invalid_argument(f"the selection has {size} bytes", "select less")

    def decode(decoder: _native.Decoder, place: _native.Buffer | None) -> _native.Buffer:
        output = decoder.device().allocate(size) if place is None else place
        if size > 0:
            read(Target(slices, dtype, decoder, output))
        return output

    return fill(out, "auto", cast(Options, options), decode)


def read_selection(
    subject: str,
    array: Any,
    selection: Selection,
    out: Any,
    options: ReadOptions,
    read: Callable[[Target], None],
) -> DeviceArray:
    """Has `read` fill the result. `array` is the format's own, for its shape and dtype, and to be
    indexed if there is no device or `read` raises `Unsupported`.
    `subject` names it in messages.
    """
    dtype = device_dtype(array.dtype, subject)
    slices, shape = select(selection, array.shape)
    if out is not None:
        _check_out(out, shape, dtype)
        out = out.numpy() if isinstance(out, HostArray) else out
    if is_for_the_host(out, options):
        result = HostArray(_read_on_host(array, slices, dtype, subject).reshape(shape))
        if out is not None:
            np.frombuffer(host_bytes(out), np.uint8)[:] = result.data.numpy()
        return result

    def read_or_upload(target: Target) -> None:
        try:
            read(target)
        except Unsupported as lack:
            warn(f"{subject} is decoded on the CPU, since Billow lacks {lack}")
            target.upload_from(array, subject)

    return DeviceArray(read_slices(slices, dtype, out, options, read_or_upload), shape, dtype)
