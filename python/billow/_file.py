import builtins
import contextlib
import io
import os
import queue
import sys
import threading
import weakref
from collections.abc import Buffer, Callable
from typing import IO, Literal, Unpack, overload

from billow import _native
from billow._decode import Format, Options, prepare
from billow._error import Error

type Source = str | bytes | os.PathLike[str] | IO[bytes]

_READ_BYTES = 8 << 20
_PIECES_AHEAD = 4


class _Stopped(Exception):
    pass


class _Pump:
    """Decodes a file on a thread of its own, a few pieces ahead of the reader."""

    def __init__(self, decoder: _native.Decoder, file: IO[bytes]) -> None:
        self._file = file
        self._pieces: queue.Queue[bytes | Exception] = queue.Queue(_PIECES_AHEAD)
        self._last: bytes | Exception | None = None
        self._is_stopped = False
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._run, args=[decoder], daemon=True)
        self._thread.start()

    def next_piece(self) -> bytes:
        """Empty at the end. The end, or a failure, is given again on each later call."""
        if os.getpid() != self._process:
            raise Error("no_device", "the file was opened before a fork", "use `spawn`")
        piece = self._pieces.get() if self._last is None else self._last
        if isinstance(piece, Exception) or not piece:
            self._last = piece
        if isinstance(piece, Exception):
            raise piece
        return piece

    def stop(self) -> None:
        if os.getpid() != self._process:
            return
        self._is_stopped = True
        with contextlib.suppress(queue.Empty):
            while True:
                self._pieces.get_nowait()
        # A pipe may never give the thread the input that it is waiting for.
        self._thread.join(None if self._file.closed or self._file.seekable() else 1)

    def _run(self, decoder: _native.Decoder) -> None:
        try:
            # As for `gzip.open`, an empty file holds nothing.
            if first := [piece for piece in [self._read()] if piece]:
                decoder.stream(lambda: first.pop() if first else self._read(), self._write)
            self._pieces.put(b"")
        except Exception as error:
            self._pieces.put(error)

    def _read(self) -> bytes:
        if self._is_stopped:
            raise _Stopped
        return self._file.read(_READ_BYTES)

    def _write(self, piece: bytes) -> None:
        if self._is_stopped:
            raise _Stopped
        self._pieces.put(piece)


class _Reader(io.RawIOBase):
    """Seeks as `gzip.open`'s files do: forwards by reading on, and backwards by starting again."""

    mode = "rb"

    def __init__(self, source: Source, decoder: _native.Decoder) -> None:
        self._cleanup = contextlib.ExitStack()
        self._stop: Callable[[], object] = lambda: None
        if isinstance(source, str | bytes | os.PathLike):
            source = self._cleanup.enter_context(builtins.open(source, "rb", buffering=0))  # noqa: SIM115
        self.name = getattr(source, "name", "")
        self._file = source
        self._origin = source.tell() if source.seekable() else 0
        self._decoder = decoder
        self._start()

    def _start(self) -> None:
        self._pump = _Pump(self._decoder, self._file)
        self._stop = weakref.finalize(self, self._pump.stop)
        self._piece = memoryview(b"")
        self._position = 0

    def _take(self, most: int) -> memoryview:
        self._piece = self._piece or memoryview(self._pump.next_piece())
        taken, self._piece = self._piece[:most], self._piece[most:]
        self._position += len(taken)
        return taken

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        space = memoryview(buffer).cast("B")
        taken = self._take(len(space))
        space[: len(taken)] = taken
        return len(taken)

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._take(sys.maxsize), b""))

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        while whence == io.SEEK_END and self._take(sys.maxsize):
            pass
        target = max(offset + (0 if whence == io.SEEK_SET else self._position), 0)
        if target < self._position:
            if not self._file.seekable():
                raise io.UnsupportedOperation("the compressed file cannot seek back")
            self._stop()
            self._file.seek(self._origin)
            self._start()
        while self._position < target and self._take(target - self._position):
            pass
        return self._position

    def close(self) -> None:
        self._stop()
        self._cleanup.close()
        super().close()


@overload
def open(
    file: Source,
    mode: Literal["r", "rb"] = "rb",
    *,
    format: Format = "auto",
    **options: Unpack[Options],
) -> IO[bytes]: ...


@overload
def open(
    file: Source,
    mode: Literal["rt"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    **options: Unpack[Options],
) -> IO[str]: ...


def open(
    file: Source,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    **options: Unpack[Options],
) -> IO[bytes] | IO[str]:
    """Opens a compressed file, by name or as a binary file object, for reading as it is decoded."""
    if mode not in ("r", "rb", "rt"):
        problem = f"the mode is {mode!r}, and Billow only reads"
        raise Error("invalid_argument", problem, "pass 'rb' or 'rt'")
    binary = io.BufferedReader(_Reader(file, prepare(format, **options)[1]), 1 << 16)
    return io.TextIOWrapper(binary, encoding, errors, newline) if mode == "rt" else binary
