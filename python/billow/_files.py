"""Decompresses files onto the device. Their bytes never pass through Python."""

import os
import queue
import threading
from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from billow import _native
from billow._batch import Batch, Sizes, run_batch
from billow._buffer import DeviceBuffer
from billow._devices import registry
from billow._error import DataError, TruncatedError, warn_of_missing_end_marker
from billow._options import Format, Options, make_decoder, make_settings
from billow._source import Source

type Path = str | bytes | os.PathLike[str]


def _format_of(path: bytes, options: Options) -> Format:
    settings = make_settings("auto", options | {"memory": "16M"})
    registry.get(options.get("device"))  # The batch will need it, whatever the file holds.
    chooser = registry.chooser(options.get("device")).without_host()
    stream = _native.Stream(chooser, settings, path)
    with open(path, "rb", buffering=0) as file:
        stream.read_into(bytearray(1), Source(file))
    return stream.format()


def _common_format(paths: list[bytes], options: Options) -> Format:
    """That of the first file which begins well."""
    first_error = None
    for path in paths:
        try:
            return _format_of(path, options)
        except (DataError, TruncatedError) as error:
            message = f"{os.fsdecode(path)}: {error.message}"
            first_error = first_error or type(error)(error.code, message, error.fix)
    if first_error is not None:
        raise first_error
    return "gzip"  # With no files, any will do.


def decompress_files(
    paths: Iterable[Path],
    format: Format = "auto",
    *,
    sizes: Sizes = None,
    out: Any = None,
    align: int = 1,
    **options: Unpack[Options],
) -> Batch:
    """As `decompress_batch`, with each chunk a whole file. All are of one format."""
    if isinstance(paths, str | bytes | os.PathLike):
        raise TypeError("`paths` must be a list of paths; `slabs` takes one")
    names = list(map(os.fsencode, paths))
    if format == "auto":
        format = _common_format(names, options)

    def run(
        decoder: _native.Decoder, slots: "_native.Slots", place: _native.Buffer | None
    ) -> "_native.BatchOutput":
        return decoder.file_batch(names, slots, place)

    return run_batch(run, len(names), format, sizes, align, out, options)


class _Abandoned(Exception):
    """Ends the decoding of slabs that nobody will take."""


def _slabs_of(path: bytes, decoder: _native.Decoder, allows_stray: bool) -> Iterator[DeviceBuffer]:
    """The native module pushes slabs, so it runs on a thread, which waits after each one."""
    made: queue.SimpleQueue[_native.Buffer | tuple[bool, bool] | Exception] = queue.SimpleQueue()
    is_wanted: queue.SimpleQueue[bool] = queue.SimpleQueue()

    def hand_over(slab: _native.Buffer) -> None:
        made.put(slab)
        if not is_wanted.get():
            raise _Abandoned

    def decode() -> None:
        try:
            made.put(_native.decode_slabs(decoder, path, hand_over))
        except Exception as error:
            made.put(error)

    threading.Thread(target=decode, daemon=True).start()
    try:
        while isinstance(item := made.get(), _native.Buffer):
            is_wanted.put(True)  # The next is decoded while the caller uses this one.
            yield DeviceBuffer(item)
    finally:
        is_wanted.put(False)
    if isinstance(item, Exception):
        raise item
    has_stray_bytes, lacks_end_marker = item
    if has_stray_bytes and not allows_stray:
        problem = f"{os.fsdecode(path)} has other bytes after its compressed data"
        fix = "pass `allow_stray_bytes=True`, if they are not a damaged member"
        raise DataError("invalid_data", problem, fix)
    if lacks_end_marker:
        warn_of_missing_end_marker()


def slabs(
    path: Path, format: Format = "auto", **options: Unpack[Options]
) -> Iterator[DeviceBuffer]:
    """Decompresses a file of any size under `memory`, and gives its output in order, in pieces."""
    allows_stray = bool(options.get("allow_stray_bytes"))
    return _slabs_of(os.fsencode(path), make_decoder(format, options), allows_stray)
