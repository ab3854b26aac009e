import builtins
import contextlib
import io
import os
import sys
from collections.abc import Buffer
from typing import IO, Literal, Unpack, overload

from billow import _native
from billow._decode import Format, Options, prepare
from billow._error import Error
from billow._pump import Pump

type Source = str | bytes | os.PathLike[str] | IO[bytes]


class _Reader(io.RawIOBase):
    """Seeks as `gzip.open`'s files do: forwards by reading on, and backwards by starting again."""

    mode = "rb"

    def __init__(self, source: Source, decoder: _native.Decoder) -> None:
        self._cleanup = contextlib.ExitStack()
        if isinstance(source, str | bytes | os.PathLike):
            source = self._cleanup.enter_context(builtins.open(source, "rb", buffering=0))  # noqa: SIM115
        self.name = getattr(source, "name", "")
        self._file = source
        self._origin = source.tell() if source.seekable() else 0
        self._decoder = decoder
        self._start()

    def _start(self) -> None:
        self._pump = Pump(self._decoder, self._file)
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
            self._pump.stop()
            self._file.seek(self._origin)
            self._start()
        while self._position < target and self._take(target - self._position):
            pass
        return self._position

    def close(self) -> None:
        if hasattr(self, "_pump"):  # Opening may have failed.
            self._pump.stop()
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
