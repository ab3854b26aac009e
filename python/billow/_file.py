import builtins
import contextlib
import io
import os
import re
import sys
from collections.abc import Buffer, Callable, Sized
from typing import IO, Any, Literal, Unpack, cast, overload

from billow import _native
from billow._devices import registry, warn_for
from billow._encode import CompressOptions
from billow._error import Error, invalid_argument, warn_of_missing_end_marker
from billow._options import Format, Options, make_settings
from billow._source import Readable, Source
from billow._writer import Writable, Writer

type Path = str | bytes | os.PathLike[str]
type File = Path | Readable

_BUFFER_BYTES = 1 << 16
_SKIP_BYTES = 4 << 20


class _Reader(io.RawIOBase):
    """Seeks as `gzip.open`'s files do: forwards by reading on, and backwards by starting again."""

    mode = "rb"

    def __init__(self, file: File, format: Format, options: Options) -> None:
        self._cleanup = contextlib.ExitStack()
        self._settings = make_settings(format, options)
        self._chooser = registry.chooser(options.get("device"))
        self._descriptor = None  # A file of its own can be read ahead, on other threads.
        if isinstance(file, str | bytes | os.PathLike):
            file = self._cleanup.enter_context(builtins.open(file, "rb", buffering=0))  # noqa: SIM115
            self._descriptor = file.fileno()
        self.name = getattr(file, "name", "")
        self._source = Source(file)
        self._has_warned = False
        self._start()

    def _start(self) -> None:
        name = os.fsencode(self.name) if isinstance(self.name, str | bytes) else b""
        # An exception ends the stream. If it was not Billow's own, a new stream may get further.
        self._stream: _native.Stream | None = _native.Stream(
            self._chooser, self._settings, name, self._source.size, self._descriptor
        )
        warn_for(self._chooser)
        self._failure: Error | None = None
        self._position = 0

    def _start_again(self) -> None:
        if not self._source.can_rewind:
            problem = "the compressed file cannot seek back"
            if self._stream is None and self._failure is None:
                problem = f"an earlier read was interrupted, and {problem}"
            raise io.UnsupportedOperation(problem)
        self._source.seek(0)
        self._start()

    def _pull[T: Sized](self, read: Callable[[_native.Stream], T], nothing: T) -> T:
        """The output that `read` takes from the stream."""
        if self._failure is not None:
            raise self._failure
        if self._stream is None:
            self._skip_to(self._position)
        stream, self._stream = self._stream, None
        assert stream is not None
        try:
            output = read(stream)
        except Error as error:
            if error.code != "invalid_data" or not self._source.is_empty:
                self._failure = error
                raise
            output = nothing  # As for `gzip.open`, an empty file holds nothing.
        self._stream = stream
        self._position += len(output)
        if not self._has_warned and stream.lacks_end_marker():
            self._has_warned = True
            warn_of_missing_end_marker()
        return output

    def _skip_to(self, target: int) -> None:
        """It stops early at the end of the output."""
        if self._stream is None or target < self._position:
            self._start_again()
        scrap = memoryview(bytearray(min(target - self._position, _SKIP_BYTES)))
        while self._position < target and self.readinto(scrap[: target - self._position]):
            pass

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        space = memoryview(buffer).cast("B")
        source = self._source
        return len(self._pull(lambda stream: space[: stream.read_into(space, source)], space[:0]))

    def readall(self) -> bytes:
        return self._pull(lambda stream: stream.read_all(self._source), b"")

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_END:
            self._skip_to(sys.maxsize)
        self._skip_to(max(offset + (0 if whence == io.SEEK_SET else self._position), 0))
        return self._position

    def close(self) -> None:
        self._stream = None
        self._cleanup.close()
        super().close()


@overload
def open(
    file: File,
    mode: Literal["r", "rb"] = "rb",
    *,
    format: Format = "auto",
    **options: Unpack[Options],
) -> IO[bytes]: ...


@overload
def open(
    file: File,
    mode: Literal["rt"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    **options: Unpack[Options],
) -> IO[str]: ...


@overload
def open(
    file: Path | Writable,
    mode: Literal["w", "wb", "a", "ab", "x", "xb"],
    *,
    format: Format = "auto",
    level: int | None = None,
    **options: Unpack[CompressOptions],
) -> IO[bytes]: ...


@overload
def open(
    file: Path | Writable,
    mode: Literal["wt", "at", "xt"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    level: int | None = None,
    **options: Unpack[CompressOptions],
) -> IO[str]: ...


def open(
    file: Any,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    **options: Any,
) -> IO[Any]:
    """Opens a compressed file, by name or as a binary file object, as `gzip.open` does.

    For writing, "auto" is the format of the name's suffix, or else zstd.
    """
    if not re.fullmatch("[rwax][bt]?", mode):
        raise invalid_argument(f"the mode is {mode!r}", "pass r, w, a or x, and then b or t")
    method = "read" if mode[0] == "r" else "write"
    if not isinstance(file, str | bytes | os.PathLike) and not hasattr(file, method):
        raise TypeError(f"`file` must be a path or have `{method}`, and is {type(file).__name__}")
    if mode[1:] == "t":
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # Before a file is emptied.
    binary: Any
    if method == "read":
        binary = io.BufferedReader(_Reader(file, format, cast(Options, options)), _BUFFER_BYTES)
    else:
        level = options.pop("level", None)
        binary = Writer(file, mode[0], format, level, cast(CompressOptions, options))
    return io.TextIOWrapper(binary, encoding, errors, newline) if mode[1:] == "t" else binary
