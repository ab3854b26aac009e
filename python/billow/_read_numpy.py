"""Reads NumPy's files. NumPy parses each array's header, and `zipfile` an archive's directory."""

import functools
import io
import math
import os
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import IO, Any, NamedTuple, Unpack

import numpy as np
from numpy.lib import format as npy

from billow._batch import Status, error_for
from billow._buffer import DeviceArray
from billow._error import DataError
from billow._layout import (
    Layout,
    Selection,
    StoredArray,
    Unsupported,
    fortran_order,
    layout_of,
)
from billow._read import ReadOptions, Target, read_selection

type Path = str | os.PathLike[str]

_FORMATS = {zipfile.ZIP_STORED: None, zipfile.ZIP_DEFLATED: "deflate"}
_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the two fields after it.
_BAD_INPUT = (
    ValueError,
    SyntaxError,
    EOFError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


class _Header(NamedTuple):
    shape: tuple[int, ...]
    is_fortran: bool
    dtype: np.dtype[Any]
    size: int

    def layout(self) -> Layout:
        order = fortran_order(len(self.shape)) if self.is_fortran else ()
        return layout_of(self.shape, self.dtype, order)


class _ByNumpy:
    """An array that NumPy itself reads when it is indexed, as `read_selection` needs it."""

    def __init__(self, header: _Header, read: Callable[[Any], Any]) -> None:
        self.shape, self.dtype = header.shape, header.dtype
        self._read = read

    def __getitem__(self, selection: Any) -> Any:
        return self._read(selection)


def _damaged(subject: str, error: Exception) -> DataError:
    return DataError("invalid_data", f"{subject}: {error}", "pass an intact file that NumPy wrote")


def _read_header(open: Callable[[], IO[bytes]], file_bytes: int, subject: str) -> _Header:
    try:
        with open() as file:
            # Version 3 differs from 2 only in the names of fields, which no device array has.
            is_first = npy.read_magic(file) == (1, 0)
            parse = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            header = _Header(*parse(file), file.tell())
    except _BAD_INPUT as error:
        raise _damaged(subject, error) from None
    if min(header.shape, default=0) < 0:
        raise error_for(Status.CORRUPT, subject)
    data_bytes = 0 if header.dtype.hasobject else math.prod(header.shape) * header.dtype.itemsize
    if header.size + data_bytes > file_bytes:
        raise error_for(Status.TRUNCATED, subject)
    return header


def read_npy(
    file: Path, selection: Selection = ..., out: Any = None, **options: Unpack[ReadOptions]
) -> DeviceArray:
    """Reads the array that `numpy.save` wrote onto the device."""
    subject, size = os.fsdecode(file), os.path.getsize(file)
    header = _read_header(functools.partial(io.FileIO, file), size, subject)
    stored = StoredArray(os.fsencode(file), 0, size, header_bytes=header.size)

    def read(target: Target) -> None:
        target.read_array(header.layout(), stored, subject)

    def by_numpy(forwards: Any) -> Any:
        return np.array(np.load(file, mmap_mode="r")[forwards])

    return read_selection(subject, _ByNumpy(header, by_numpy), selection, out, options, read)


def _read_member(
    file: Path, archive: zipfile.ZipFile, entry: zipfile.ZipInfo, options: ReadOptions
) -> DeviceArray:
    subject = f"{os.fsdecode(file)}: {entry.filename}"
    open_member = functools.partial(archive.open, entry)
    header = _read_header(open_member, entry.file_size, subject)

    def read(target: Target) -> None:
        if entry.compress_type not in _FORMATS:
            raise Unsupported(f"zip's compression method {entry.compress_type}")
        with open(file, "rb") as raw:
            raw.seek(entry.header_offset)
            lengths = _LOCAL_HEADER.unpack(raw.read(_LOCAL_HEADER.size))
        offset = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        format = _FORMATS[entry.compress_type]
        path, size = os.fsencode(file), entry.compress_size
        stored = StoredArray(path, offset, size, format, entry.CRC, header.size)
        target.read_array(header.layout(), stored, subject)

    def by_numpy(forwards: Any) -> Any:
        with open_member() as member:
            return npy.read_array(member)[forwards]

    return read_selection(subject, _ByNumpy(header, by_numpy), ..., None, options, read)


def read_npz(
    file: Path, names: Iterable[str] | None = None, **options: Unpack[ReadOptions]
) -> dict[str, DeviceArray]:
    """Reads what `numpy.savez` or `savez_compressed` wrote onto the device: `names`, or all."""
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        raise _damaged(os.fsdecode(file), error) from None
    with archive:
        entries = {
            entry.filename.removesuffix(".npy"): entry
            for entry in archive.infolist()
            if entry.filename.endswith(".npy")
        }
        wanted = list(entries if names is None else [names] if isinstance(names, str) else names)
        if missing := [name for name in wanted if name not in entries]:
            raise KeyError(f"{os.fsdecode(file)} has no array `{missing[0]}`")
        return {name: _read_member(file, archive, entries[name], options) for name in wanted}
