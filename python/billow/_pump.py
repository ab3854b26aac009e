import atexit
import os
import threading
from queue import SimpleQueue
from typing import IO

from billow import _native
from billow._error import Error

_READ_BYTES = 8 << 20
_PIECES_AHEAD = 4
# A pipe may never give the input that a read is waiting for.
_PATIENCE_SECONDS = 5


class _Stopped(Exception):
    pass


class Pump:
    """Decodes a file on a thread of its own, a few pieces ahead of the reader."""

    def __init__(self, decoder: _native.Decoder, file: IO[bytes]) -> None:
        self._file = file
        self._pieces: SimpleQueue[bytes | Exception] = SimpleQueue()
        self._room: SimpleQueue[None] = SimpleQueue()
        for _ in range(_PIECES_AHEAD):
            self._room.put(None)
        self._reading = threading.RLock()
        self._last: bytes | Exception | None = None
        self._is_stopped = False
        self._process = os.getpid()
        self._thread = threading.Thread(target=self._run, args=[decoder], daemon=True)
        atexit.register(self._end)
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
        self._room.put(None)
        return piece

    def stop(self) -> None:
        """Leaves the file alone from now on. The collector may call it on any thread."""
        self._is_stopped = True
        self._room.put(None)
        if os.getpid() == self._process and self._reading.acquire(timeout=_PATIENCE_SECONDS):
            self._reading.release()

    def _end(self) -> None:
        self.stop()
        self._thread.join(_PATIENCE_SECONDS)

    def _run(self, decoder: _native.Decoder) -> None:
        try:
            unread = [self._read()]
            if unread != [b""]:  # As for `gzip.open`, an empty file holds nothing.
                decoder.stream(lambda: unread.pop() if unread else self._read(), self._write)
            self._pieces.put(b"")
        except Exception as error:
            self._pieces.put(error)
        atexit.unregister(self._end)

    def _read(self) -> bytes:
        with self._reading:
            if self._is_stopped:
                raise _Stopped
            return self._file.read(_READ_BYTES)

    def _write(self, piece: bytes) -> None:
        self._room.get()
        if self._is_stopped:
            raise _Stopped
        self._pieces.put(piece)
