"""Finds the bytes of an HDF5 dataset that a selection touches, and reads them."""

import contextlib
import ctypes
import importlib
import itertools
import math
import os
from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np
from h5py import h5d, h5t, h5z

from billow import _native
from billow._error import invalid_argument
from billow._layout import (
    SKIPPED_CODECS,
    SOURCE,
    Chunking,
    Codec,
    CodecKind,
    StoredArray,
    Table,
    Unsupported,
    layout_of,
    new_table,
)
from billow._read import Target

_BLOSC, _LZ4, _BITSHUFFLE, _ZSTD = 32001, 32004, 32008, 32015
_FORMATS = {h5z.FILTER_DEFLATE: "zlib", _BLOSC: "blosc", _ZSTD: "zstd"}
_BITSHUFFLE_FORMATS = {0: "auto", 2: "lz4-block", 3: "zstd"}
_DONT_FILTER_PARTIAL_CHUNKS = 2
# Each query for one chunk walks the index in C. Beyond this many, one walk in Python is faster.
_MOST_QUERIES = 16


def _codec_for(number: int, values: tuple[int, ...], name: bytes, element_bytes: int) -> Codec:
    if number in _FORMATS:
        return Codec(CodecKind.COMPRESSION, _FORMATS[number])
    if number == h5z.FILTER_SHUFFLE:
        return Codec(CodecKind.BYTE_SHUFFLE, element_bytes=values[0] if values else element_bytes)
    if number == h5z.FILTER_FLETCHER32:
        return Codec(CodecKind.FLETCHER32)
    if number == _LZ4:
        return Codec(CodecKind.HDF5_LZ4)
    if number == _BITSHUFFLE and len(values) >= 3:
        element_bytes, block_elements, compression = (*values, 0, 0)[2:5]
        if format := _BITSHUFFLE_FORMATS.get(compression):
            return Codec(CodecKind.BIT_SHUFFLE, format, element_bytes, block_elements)
    raise Unsupported(f"the filter `{name.decode(errors='replace')}` ({number})")


def _leaves_edges_unfiltered(properties: Any) -> bool:
    """No chunk's mask shows this option, and h5py has no call for it."""
    options = ctypes.c_uint()
    with h5py._objects.phil:  # Its lock around every call of the library.
        get = ctypes.PyDLL(h5py.h5p.__file__).H5Pget_chunk_opts
        get(ctypes.c_int64(properties.id), ctypes.byref(options))
    return bool(options.value & _DONT_FILTER_PARTIAL_CHUNKS)


def _path_of(file: Any) -> bytes | None:
    """A path at which the offsets that HDF5 reports are right, if there is one."""
    # Older releases leave the user block out of a chunk's offset.
    if file.driver != "sec2" or (file.userblock_size and h5py.h5.get_libversion() < (1, 14, 6)):
        return None
    if file.mode != "r":
        file.flush()
    try:  # The name may be relative to another folder, or now be another file's.
        is_same = os.path.samestat(os.stat(file.filename), os.fstat(file.id.get_vfd_handle()))
    except OSError:
        return None
    return os.fsencode(file.filename) if is_same else None


def _stored_chunks(dataset: Any, corners: list[list[int]]) -> Table:
    """`corners` has, for each axis, the first index of each touched chunk."""
    numbers = {corner: number for number, corner in enumerate(itertools.product(*corners))}
    found: Iterable[Any]
    if len(numbers) <= _MOST_QUERIES:
        found = [dataset.id.get_chunk_info_by_coord(corner) for corner in numbers]
    else:
        found = []
        dataset.id.chunk_iter(found.append)
    rows = [
        (numbers[corner], 0, offset, size, mask)
        for corner, mask, offset, size in found
        if corner in numbers
    ]
    table = new_table(len(numbers))
    written = np.array(rows, np.uint64).reshape(-1, table.shape[1])
    table[written[:, 0]] = written
    return table


def _read_chunked(dataset: Any, properties: Any, subject: str, target: Target) -> None:
    filters = map(properties.get_filter, range(properties.get_nfilters()))
    size = dataset.dtype.itemsize
    codecs = [_codec_for(number, values, name, size) for number, _, values, name in filters]
    layout = layout_of(dataset.shape, dataset.dtype)
    has_fill = (
        properties.fill_value_defined() != h5d.FILL_VALUE_UNDEFINED
        and properties.get_fill_time() != h5d.FILL_TIME_NEVER
    )
    chunking = Chunking(
        dataset.chunks, codecs, target.element(dataset.fillvalue if has_fill else 0)
    )
    touched = zip(target.touched(chunking.shape), chunking.shape, strict=True)
    corners = [[coordinate * size for coordinate in along] for along, size in touched]
    path = _path_of(dataset.file)
    table = _stored_chunks(dataset, corners)
    if _leaves_edges_unfiltered(properties):
        grid = table.reshape(*map(len, corners), -1)
        for axis, along in enumerate(corners):
            is_edge = np.add(along, chunking.shape[axis]) > dataset.shape[axis]
            np.moveaxis(grid, axis, 0)[is_edge, ..., SKIPPED_CODECS] = (1 << len(codecs)) - 1

    def corner_of(number: int) -> tuple[int, ...]:
        places = np.unravel_index(number, list(map(len, corners)))
        return tuple(along[place] for along, place in zip(corners, places, strict=True))

    def name_of(number: int) -> str:
        return f"{subject}: the chunk at {corner_of(number)}"

    if path is not None:
        target.read_chunks(layout, chunking, [path], table, name_of)
        return
    at_once = target.chunks_at_once(chunking.shape)
    for rows in np.array_split(table, math.ceil(len(table) / at_once)):
        sources: list[_native.Source] = []
        for row in (rows[:, SOURCE] == 0).nonzero()[0]:
            _, data = dataset.id.read_direct_chunk(corner_of(int(rows[row, 0])))
            rows[row, SOURCE:SKIPPED_CODECS] = len(sources), 0, len(data)
            sources.append(memoryview(data))
        target.read_chunks(layout, chunking, sources, rows, name_of)


def _needs_conversion(dataset: Any) -> bool:
    """Whether the stored numbers differ from NumPy's by more than their byte order."""
    stored = dataset.id.get_type()
    if stored.get_class() == h5t.BITFIELD:
        return bool(stored.get_size() != dataset.dtype.itemsize)
    return bool(stored != h5t.py_create(dataset.dtype, logical=True))


class ByH5py:
    """A dataset that h5py itself is to read, which needs its filters."""

    def __init__(self, dataset: Any, subject: str) -> None:
        self.shape, self.dtype = dataset.shape, dataset.dtype
        self._dataset = dataset
        self._subject = subject

    def __getitem__(self, selection: Any) -> Any:
        properties = self._dataset.id.get_create_plist()
        filters = [properties.get_filter(place)[0] for place in range(properties.get_nfilters())]
        if not all(map(h5z.filter_avail, filters)):
            with contextlib.suppress(ImportError):
                importlib.import_module("hdf5plugin")  # That registers its filters.
        if missing := [number for number in filters if not h5z.filter_avail(number)]:
            problem = f"{self._subject} needs the filter {missing[0]}, which h5py lacks"
            raise invalid_argument(problem, "install hdf5plugin, or the filter's own plugin")
        return self._dataset[selection]


def read_dataset(dataset: Any, subject: str, target: Target) -> None:
    properties = dataset.id.get_create_plist()
    if _needs_conversion(dataset):
        raise Unsupported("a conversion from its stored type")
    if dataset.is_virtual or dataset.external:
        raise Unsupported("data that lies in other files")
    if properties.get_layout() == h5d.CHUNKED:
        _read_chunked(dataset, properties, subject, target)
    elif (
        properties.get_layout() == h5d.CONTIGUOUS
        and (size := dataset.id.get_storage_size())
        and (path := _path_of(dataset.file))
    ):
        stored = StoredArray(path, dataset.id.get_offset(), size)
        target.read_array(layout_of(dataset.shape, dataset.dtype), stored, subject)
    else:  # There is nothing to decode: it is compact, was never written, or has no path.
        target.upload_from(dataset, subject)
