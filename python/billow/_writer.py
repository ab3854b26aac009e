"""The file object that `open` gives for writing and appending."""

import builtins
import contextlib
import io
import os
import threading
from collections.abc import Buffer
from typing import Any, Protocol

from billow import _native
from billow._devices import warn_for
from billow._encode import SUFFIXES, CompressOptions, chooser_for, make_encoder
from billow._error import invalid_argument

# A large write is taken in pieces, so that its output need not all be held, and Ctrl-C is seen.
_LARGEST_PIECE = 32 << 20
_HEAD_BYTES = 1024
_BGZF_SUBFIELD = b"BC\x02\0"


class Writable(Protocol):
    def write(self, data: bytes, /) -> object: ...


def _format_of_name(name: object) -> str:
    if isinstance(name, str | bytes | os.PathLike):
        suffix = os.path.splitext(os.fsdecode(name))[1].lower()
        for format, suffixes in SUFFIXES.items():
            if suffix in suffixes:
                return "bgzf" if suffix == ".bgz" else format
    return "zstd"


def _format_to_append(path: str | bytes | os.PathLike[str], format: str) -> str:
    """That of the data which is there already, if there is any."""
    if not os.path.isfile(path):
        return format
    with builtins.open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    if not head:
        return format
    found = _native.format_by_magic(head)
    if found == "gzip" and head[12:16] == _BGZF_SUBFIELD and format in ("auto", "gzip", "bgzf"):
        return "bgzf"
    if found == "auto" or format not in ("auto", found):
        what = "no format that can be appended to" if found == "auto" else f"{found}, not {format}"
        raise invalid_argument(f"{os.fsdecode(path)} holds {what}", "write to a new file")
    return found


class Writer(io.BufferedIOBase):
    def __init__(
        self, file: Any, mode: str, format: str, level: int | None, options: CompressOptions
    ) -> None:
        """`mode` is "w", "a" or "x". The file is not touched until all else has passed."""
        self._stream: _native.Writer | None = None
        self._lock = threading.RLock()
        self._cleanup = contextlib.ExitStack()
        is_path = isinstance(file, str | bytes | os.PathLike)
        self.name = os.fspath(file) if is_path else getattr(file, "name", "")
        self.mode = mode + "b"
        if mode == "a" and is_path:
            format = _format_to_append(file, format)
        format = _format_of_name(self.name) if format == "auto" else format
        encoder = make_encoder(format, level, options)
        if mode == "a" and not encoder.can_append():
            what = f"seekable {format}" if options.get("seekable") else format
            fix = "write a new file, or append plain zstd, gzip, bgzf, lz4 or snappy-framed"
            raise invalid_argument(f"{what} data cannot be appended", fix)
        self._chooser = chooser_for(options)
        stream = _native.Writer(self._chooser, encoder)
        if is_path:
            file = self._cleanup.enter_context(builtins.open(file, self.mode))  # noqa: SIM115
        self._file = file
        self._stream = stream
        self._position = 0

    def _take_stream(self) -> _native.Writer:
        """The caller gives it back once its output is written. Otherwise the file has a gap."""
        if self.closed:
            raise ValueError("I/O operation on closed file")
        stream, self._stream = self._stream, None
        if stream is None:
            raise invalid_argument("an earlier write to the file failed", "write it again")
        return stream

    def _put(self, output: bytes) -> None:
        while output:
            count = self._file.write(output)
            if not isinstance(self._file, io.RawIOBase):  # Only those may take a part.
                return
            if count is None:
                raise BlockingIOError("the file does not block, and is full")
            output = output[count:]

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def write(self, data: Buffer, /) -> int:
        view = memoryview(data)
        view = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
        with self._lock:
            stream = self._take_stream()
            for start in range(0, len(view), _LARGEST_PIECE):
                self._put(stream.write(view[start : start + _LARGEST_PIECE]))
            self._stream = stream
            self._position += len(view)
        return len(view)

    def flush(self) -> None:
        """Makes all that was written so far decodable. Doing that often costs size and speed."""
        with self._lock:
            if self._stream is None and not self.closed:  # It has ended, or has failed and said so.
                return
            stream = self._take_stream()
            self._put(stream.flush())
            self._stream = stream
            if hasattr(self._file, "flush"):
                self._file.flush()

    def close(self) -> None:
        """After a failed write, the data is left unfinished: no reader then takes it as whole."""
        with self._lock, self._cleanup:
            try:
                if self._stream is not None:
                    self._put(self._take_stream().finish())
                    warn_for(self._chooser)
            finally:
                super().close()
