"""Describes a stored array to the native module, as include/billow/array.hpp does in C++."""

import enum
import operator
from types import EllipsisType
from typing import Any, NamedTuple, SupportsIndex

import numpy as np
import numpy.typing as npt

from billow import _native
from billow._buffer import DLPACK_CODES
from billow._error import invalid_argument

type Index = SupportsIndex | slice | EllipsisType
type Selection = Index | tuple[Index, ...]

# A row for each chunk: its number among the touched ones, and then these columns.
type Table = npt.NDArray[np.uint64]
SOURCE, OFFSET, SIZE, SKIPPED_CODECS = range(1, 5)
ABSENT = WHOLE_SOURCE = np.uint64((1 << 64) - 1)  # As a source, and as a size.


class Slice(NamedTuple):
    start: int
    length: int
    step: int


class Layout(NamedTuple):
    shape: tuple[int, ...]
    element_bytes: int
    swapped_bytes: int
    axis_order: tuple[int, ...]  # From the slowest to the fastest. Empty means C order.


class CodecKind(enum.IntEnum):
    COMPRESSION = 0
    BYTE_SHUFFLE = 1
    BIT_SHUFFLE = 2
    HDF5_LZ4 = 3
    CRC32C = 4
    FLETCHER32 = 5


class Codec(NamedTuple):
    kind: int
    format: str = "auto"
    element_bytes: int = 1
    block_elements: int = 0


class Chunking(NamedTuple):
    shape: tuple[int, ...]
    codecs: list[Codec]
    fill: bytes


class StoredArray(NamedTuple):
    source: bytes | memoryview
    offset: int
    size: int
    format: str | None = None
    crc32: int | None = None
    header_bytes: int = 0


class Values(NamedTuple):
    buffer: _native.Buffer
    first: int
    strides: list[int]


class Compression(NamedTuple):
    level: int = 3
    checksum: bool = False
    blosc_codec: str = "lz4"
    blosc_shuffle: int = 1  # None, bytes or bits.
    blosc_element_bytes: int = 1


class Unsupported(Exception):
    """Names what Billow lacks, so that the format's own library has to decode the array."""


def has_device_form(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in DLPACK_CODES and dtype.itemsize <= (16 if dtype.kind == "c" else 8)


def device_dtype(dtype: np.dtype[Any], subject: str) -> np.dtype[Any]:
    """The dtype of the result, which is little-endian."""
    if not has_device_form(dtype):
        problem = f"{subject} has the dtype {dtype}, which has no form on a device"
        raise invalid_argument(problem, "read it with the format's own library")
    return np.dtype(f"<{dtype.kind}{dtype.itemsize}")


def layout_of(shape: tuple[int, ...], stored: np.dtype[Any], order: tuple[int, ...] = ()) -> Layout:
    number_bytes = stored.itemsize // 2 if stored.kind == "c" else stored.itemsize
    return Layout(shape, stored.itemsize, number_bytes if stored.byteorder == ">" else 0, order)


def fortran_order(rank: int) -> tuple[int, ...]:
    return tuple(reversed(range(rank)))


def new_table(count: int) -> Table:
    """All of its chunks are absent."""
    table = np.zeros((count, 5), np.uint64)
    table[:, 0] = np.arange(count)
    table[:, SOURCE] = ABSENT
    return table


def _index_along(index: Any, size: int, axis: int) -> int:
    if isinstance(index, bool | np.bool_) or np.ndim(index) or not hasattr(index, "__index__"):
        raise TypeError(f"a selection has integers, slices and `...`, not {type(index).__name__}")
    if not -size <= operator.index(index) < size:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {size}")
    return operator.index(index) % size


def ascending(slices: list[Slice]) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    """A selection with only positive steps, as the formats' own libraries need, and the one that
    then puts its elements in the order of `slices`. None of those may be empty.
    """
    forwards = []
    for start, length, step in slices:
        low, high = sorted((start, start + (length - 1) * step))
        forwards.append(slice(low, high + 1, abs(step)))
    return tuple(forwards), tuple(slice(None, None, 1 if part.step > 0 else -1) for part in slices)


def select(selection: Selection, shape: tuple[int, ...]) -> tuple[list[Slice], tuple[int, ...]]:
    """A slice for each axis, by NumPy's rules, and the shape of the result."""
    given = list(selection) if isinstance(selection, tuple) else [selection]
    gaps = [place for place, index in enumerate(given) if index is ...]
    missing = len(shape) - len(given) + len(gaps)
    if len(gaps) > 1 or missing < 0:
        raise IndexError(f"the selection {selection} does not suit the shape {shape}")
    gap = gaps[0] if gaps else len(given)
    given[gap : gap + 1] = [slice(None)] * missing
    slices, result_shape = [], []
    for axis, (index, size) in enumerate(zip(given, shape, strict=True)):
        if isinstance(index, slice):
            indices = range(size)[index]
            step = indices.step if len(indices) > 1 else 1
            slices.append(Slice(max(indices.start, 0), len(indices), step))
            result_shape.append(len(indices))
        else:
            slices.append(Slice(_index_along(index, size, axis), 1, 1))
    return slices, tuple(result_shape)
