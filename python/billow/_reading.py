"""The files that `open` gives for reading, and the index that lets gzip seek."""

import builtins
import contextlib
import io
import os
import sys
from collections.abc import Buffer, Callable
from typing import Unpack

from billow import _native
from billow._devices import registry, warn_for
from billow._error import Error, invalid_argument, warn_of_missing_end_marker
from billow._options import Format, Options, make_settings, to_size
from billow._source import Readable, Source

type Path = str | bytes | os.PathLike[str]
type File = Path | Readable

_SPACING = 4 << 20
_SKIP_BYTES = 4 << 20


class Reader(io.RawIOBase):
    """If the compressed file cannot seek, this can only go forwards, by reading on."""

    mode = "rb"

    def __init__(
        self,
        file: File,
        format: Format,
        options: Options,
        index: Path | None = None,
        spacing: int = _SPACING,
    ) -> None:
        self._cleanup = contextlib.ExitStack()
        settings = make_settings(format, options)
        self._chooser = registry.chooser(options.get("device"))
        descriptor = None  # A file of its own is read without Python, on many threads.
        if isinstance(file, str | bytes | os.PathLike):
            file = self._cleanup.enter_context(builtins.open(file, "rb", buffering=0))  # noqa: SIM115
            descriptor = file.fileno()
        self.name = getattr(file, "name", "")
        name = os.fsencode(self.name) if isinstance(self.name, str | bytes) else b""
        self._source = source = Source(file)
        self._stream: _native.SeekableStream | _native.Stream
        if source.can_rewind:
            path = os.path.abspath(name) if name and source.is_whole_file else b""
            descriptor = descriptor if source.size else None
            named = b"" if index is None else os.fsencode(index)
            if index is not None:
                os.stat(named)  # For Python's own error.
            self._stream = _native.SeekableStream(
                self._chooser, settings, name, path, source.size, descriptor, named, spacing, source
            )
        elif index is None:
            self._stream = _native.Stream(self._chooser, settings, name)
        else:
            raise invalid_argument("the compressed file cannot seek", "leave out `index`")
        warn_for(self._chooser)
        self._position = 0
        self._failure: Error | None = None
        self._was_interrupted = False  # The stream may then be further on than the position.
        self._has_warned = False

    def _advance(self, step: Callable[[], int]) -> None:
        """`step` uses the stream, and returns the new position."""
        self._was_interrupted = True
        try:
            self._position = step()
        except Error as error:
            # As for `gzip.open`, an empty file holds nothing.
            if error.code != "invalid_data" or not self._source.is_empty:
                self._failure = error
                raise
        self._was_interrupted = False
        if not self._has_warned and self._stream.lacks_end_marker():
            self._has_warned = True
            warn_of_missing_end_marker()

    def _require_position(self) -> None:
        if self._failure is not None:
            raise self._failure
        if self._was_interrupted:
            self._move_to(self._position)

    def _move_to(self, target: int) -> None:
        """It stops early at the end of the output."""
        stream = self._stream
        if isinstance(stream, _native.SeekableStream):
            self._failure = None
            self._advance(lambda: stream.seek(min(target, sys.maxsize), self._source))
            return
        if self._was_interrupted or target < self._position:
            problem = "the compressed file cannot seek back"
            if self._was_interrupted and self._failure is None:
                problem = f"an earlier read was interrupted, and {problem}"
            raise io.UnsupportedOperation(problem)
        scrap = memoryview(bytearray(min(target - self._position, _SKIP_BYTES)))
        while self._position < target and self.readinto(scrap[: target - self._position]):
            pass

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer, /) -> int:
        self._require_position()
        space, start = memoryview(buffer).cast("B"), self._position
        self._advance(lambda: start + self._stream.read_into(space, self._source))
        return self._position - start

    def readall(self) -> bytes:
        self._require_position()
        output = b""

        def read() -> int:
            nonlocal output
            output = self._stream.read_all(self._source)
            return self._position + len(output)

        self._advance(read)
        return output

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        if whence == io.SEEK_END:
            self._move_to(sys.maxsize)
        self._move_to(max(offset + (0 if whence == io.SEEK_SET else self._position), 0))
        return self._position

    def close(self) -> None:
        self.__dict__.pop("_stream", None)
        self._cleanup.close()
        super().close()


def write_index(
    path: Path, index: Path | None = None, spacing: int | str = _SPACING, **options: Unpack[Options]
) -> str:
    """Indexes a gzip file, so that `open` can seek in it at once. Returns the index's path.

    By default that is the file's with ".gzidx" added, or for BGZF ".gzi". Either suffix picks its
    format. A GZIDX index has a seek point for about every `spacing` bytes of output.
    """
    with Reader(os.fspath(path), "auto", options, None, to_size("spacing", spacing)) as reader:
        stream, source = reader._stream, reader._source
        if not isinstance(stream, _native.SeekableStream):
            raise invalid_argument("an index is only for a regular file", "save the data to one")
        name = os.fsdecode(path) + stream.index_suffix(source) if index is None else index
        if os.path.exists(name) and os.path.samefile(name, path):
            raise invalid_argument("the index would replace the file", "give it another name")
        pieces: list[bytes] = []
        stream.write_index(os.fsencode(name), pieces.append, source)
    _native.write_files([(os.fsencode(name), pieces)])
    return os.fsdecode(name)
