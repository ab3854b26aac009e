import enum
from collections.abc import Buffer, Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from billow import _native
from billow._buffer import DeviceBuffer, filling
from billow._decode import Format, Options, prepare
from billow._error import Error


class Status(enum.Enum):
    OK = 0
    STRAY_BYTES = 1  # The output is whole, and other bytes follow the last gzip member.
    CORRUPT = 2
    TRUNCATED = 3
    TOO_BIG = 4
    BAD_CHECKSUM = 5
    NEEDS_DICTIONARY = 6
    OVER_LIMIT = 7


_STATUSES = list(Status)
_INTACT = "get an intact copy of it"
_PROBLEMS = {
    Status.CORRUPT: ("invalid_data", "is corrupt", _INTACT),
    Status.TRUNCATED: ("invalid_data", "is truncated", _INTACT),
    Status.TOO_BIG: ("limit_exceeded", "is larger than its size", "leave out `sizes`"),
    Status.BAD_CHECKSUM: ("invalid_data", "has a checksum that does not match", _INTACT),
    Status.NEEDS_DICTIONARY: ("invalid_data", "needs a dictionary", "pass `dictionary`"),
    Status.OVER_LIMIT: ("limit_exceeded", "passes a limit", "decompress it alone to learn which"),
}


@dataclass(frozen=True)
class Batch:
    """Chunk i has `sizes[i]` bytes, from `offsets[i]` on in `data`."""

    data: DeviceBuffer
    offsets: list[int]
    sizes: list[int]
    statuses: list[Status]

    def __len__(self) -> int:
        return len(self.statuses)

    def __getitem__(self, number: int) -> bytes:
        """Reads one chunk back, or raises the error that it had."""
        self._check(number)
        return bytes(self.data[self.offsets[number] :][: self.sizes[number]])

    def check(self) -> "Batch":
        """Raises the error of the first chunk that had one."""
        if self.statuses.count(Status.OK) < len(self):
            for number in range(len(self)):
                self._check(number)
        return self

    def _check(self, number: int) -> None:
        if problem := _PROBLEMS.get(self.statuses[number]):
            code, what, fix = problem
            raise Error(code, f"chunk {number} {what}", fix)


def decompress_batch(
    chunks: Iterable[Buffer],
    format: Format,
    *,
    sizes: int | Iterable[int] | None = None,
    out: Any = None,
    **options: Unpack[Options],
) -> Batch:
    """Decompresses independent chunks at once. A bad one gets a status, and harms no other.

    `sizes` is the room for each chunk's output. Without it, a first pass measures them. The
    outputs lie one after another on the device, or in the array `out`.
    """
    parts = list(chunks)
    rooms: list[int] | None
    if isinstance(sizes, Iterable):
        rooms = list(sizes)
        if len(rooms) != len(parts):
            problem = f"there are {len(rooms)} sizes for {len(parts)} chunks"
            raise Error("invalid_argument", problem, "give one for each, or one number for all")
    else:
        rooms = None if sizes is None else [sizes] * len(parts)
    device, decoder = prepare(format, **options)
    columns: list[list[int]] = []

    def decode(wrapped: _native.Buffer | None) -> _native.Buffer:
        output, *rest = decoder.batch(parts, rooms, wrapped)
        columns.extend(rest)
        return output

    data = filling(out, device, decode)
    offsets, written, statuses = columns
    return Batch(data, offsets, written, [_STATUSES[status] for status in statuses])
