"""Reads compressed input from a file object, which need have no method but `read`.

The decoder is fastest when it gets all the input that it asks for, and it takes less as a sign that
the input has paused. So a file that can seek is read until the space is full, and any other, such
as a pipe, only while more keeps coming.
"""

import contextlib
import io
import os
import select
import stat
import time
from collections.abc import Buffer
from typing import Any, Protocol

from billow._error import invalid_argument

_PAUSE_SECONDS = 0.02  # Input that is quiet for this long has paused.
_LONGEST_DELAY_SECONDS = 0.25  # For input that trickles in with no such pause.
_LARGEST_READ = 8 << 20
_LARGEST_LIVE_READ = 1 << 20  # Each read allocates this much, and a pipe gives far less.


class Readable(Protocol):
    def read(self, size: int, /) -> Buffer | None: ...


def _ask(file: object, method: str) -> Any:
    """The result of a method that the file may lack or refuse, or else None."""
    try:
        return getattr(file, method)()
    except (AttributeError, NotImplementedError, OSError):
        return None


def _size_of(file: object) -> int | None:
    """Only where that is quick to tell: another file object may decode all of itself to seek."""
    if type(file) is io.BytesIO:
        position, end = file.tell(), file.seek(0, io.SEEK_END)
        file.seek(position)
        return end
    raw = file.raw if type(file) is io.BufferedReader else file
    if type(raw) is io.FileIO and stat.S_ISREG((status := os.fstat(raw.fileno())).st_mode):
        return status.st_size or None  # One under /proc tells none.
    return None


class Source:
    def __init__(self, file: Readable) -> None:
        self._file: Any = file
        self._origin: Any = _ask(file, "tell") if _ask(file, "seekable") else None
        self._descriptor: Any = None if self.can_rewind else _ask(file, "fileno")
        self._has_ended = False
        self._has_had_input = False
        end = _size_of(file) if self.can_rewind else None
        self.size = None if end is None else max(end - (self._origin or 0), 0)
        self._offset: int | None = 0  # Of the next byte, unless a read was cut short.

    @property
    def is_whole_file(self) -> bool:
        """Whether it is all of a file, so that an index beside that is for it."""
        return self.size is not None and self._origin == 0

    @property
    def is_empty(self) -> bool:
        """Whether it is known to hold nothing at all."""
        return self._has_ended and not self._has_had_input

    @property
    def can_rewind(self) -> bool:
        return self._origin is not None

    def find_size(self) -> int:
        if self.size is None:
            self._offset = None
            self._file.seek(0, io.SEEK_END)
            return max(int(self._file.tell() - self._origin), 0)
        return max(int((_size_of(self._file) or 0) - self._origin), 0)

    def fill_from(self, request: tuple[int, memoryview]) -> int:
        """As `fill`, at an offset from where the file was at first."""
        offset, space = request
        known, self._offset = self._offset, None
        if offset != known:
            self._file.seek(self._origin + offset)
            self._has_ended = False
        count = self.fill(space)
        self._offset = offset + count
        return count

    def fill(self, space: memoryview) -> int:
        """Puts the next input in `space`, and returns how much. It is none only at the end."""
        filled = 0
        deadline = 0.0
        while filled < len(space) and not self._has_ended:
            count = self._read_into(space[filled:])
            if count is None:  # The file does not block, and has nothing yet.
                if filled:
                    break
                self._wait_for_input()
                continue
            self._has_ended = count == 0
            self._has_had_input |= count > 0
            filled += count
            deadline = deadline or time.monotonic() + _LONGEST_DELAY_SECONDS
            if not self.can_rewind and not self._should_read_on(count, deadline):
                break
        return filled

    def _should_read_on(self, last_count: int, deadline: float) -> bool:
        if time.monotonic() > deadline:
            return False
        if self._descriptor is None:  # Only a short read can tell of a pause.
            return last_count == _LARGEST_LIVE_READ
        return self._is_readable(_PAUSE_SECONDS)

    def _wait_for_input(self) -> None:
        if self._descriptor is None:
            time.sleep(_PAUSE_SECONDS)
        else:
            self._is_readable(None)

    def _is_readable(self, seconds: float | None) -> bool:
        """Waits that long for input or its end."""
        poller = select.poll()
        poller.register(self._descriptor, select.POLLIN)
        return bool(poller.poll(None if seconds is None else 1000 * seconds))

    def _read_into(self, space: memoryview) -> int | None:
        if type(self._file) is io.FileIO:  # It saves a copy, and cannot hold on to `space`.
            return self._file.readinto(space)
        size = min(len(space), _LARGEST_READ if self.can_rewind else _LARGEST_LIVE_READ)
        try:
            piece = self._read(size)
        except BlockingIOError:
            return None
        if piece is None:
            return None
        if not isinstance(piece, Buffer):
            problem = f"the file's `read` gave {type(piece).__name__}, not bytes"
            raise TypeError(f"{problem}; open it in mode 'rb'")
        view = memoryview(piece).cast("B")
        if len(view) > size:
            problem = f"the file's `read` gave {len(view)} bytes when asked for {size}"
            raise invalid_argument(problem, "make it keep to the size")
        space[: len(view)] = view
        return len(view)

    def _read(self, size: int) -> Any:
        # A buffered file's `read` would wait for all of `size`. `read1` does not, but it gives
        # nothing both at the end and when it would block, which only `read` tells apart.
        if not self.can_rewind and isinstance(self._file, io.BufferedIOBase):
            with contextlib.suppress(io.UnsupportedOperation):
                if piece := self._file.read1(size):
                    return piece
        return self._file.read(size)
