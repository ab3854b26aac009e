import enum
from collections.abc import Buffer, Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Unpack, overload

from billow import _native
from billow._buffer import DeviceBuffer
from billow._error import DataError, Error, TruncatedError, invalid_argument
from billow._options import Format, Options, to_size
from billow._output import fill, resident

type Sizes = int | str | Iterable[int] | None


class Status(enum.Enum):
    OK = 0
    STRAY_BYTES = 1  # Other bytes follow a gzip member or Blosc chunk, and were not decoded.
    CORRUPT = 2
    TRUNCATED = 3
    TOO_BIG = 4
    BAD_CHECKSUM = 5
    NEEDS_DICTIONARY = 6
    OVER_LIMIT = 7
    OUT_OF_RANGE = 8  # Only for a table that is made on the device, in C++.
    UNSUPPORTED = 9


_STATUSES = list(Status)
_INTACT = "get an intact copy of it"
_PROBLEMS: dict[Status, tuple[type[Error], str, str]] = {
    Status.STRAY_BYTES: (
        DataError,
        "has other bytes after a gzip member or a Blosc chunk",
        "pass `allow_stray_bytes=True`, if they are not a damaged member",
    ),
    Status.CORRUPT: (DataError, "is corrupt", _INTACT),
    Status.TRUNCATED: (TruncatedError, "is truncated", _INTACT),
    Status.TOO_BIG: (Error, "is larger than its size", "leave out `sizes`"),
    Status.BAD_CHECKSUM: (DataError, "has a checksum that does not match", _INTACT),
    Status.NEEDS_DICTIONARY: (DataError, "needs a dictionary", "pass `dictionary`"),
    Status.OVER_LIMIT: (Error, "passes a limit", "decompress it alone to learn which"),
    Status.UNSUPPORTED: (DataError, "is a Blosc 2 chunk", "use Blosc 2's own library"),
}


def error_for(status: Status, subject: str) -> Error:
    """The error of a chunk whose status is not `OK`. Its message starts with `subject`."""
    kind, problem, fix = _PROBLEMS[status]
    return kind("limit_exceeded" if kind is Error else "invalid_data", f"{subject} {problem}", fix)


@dataclass(frozen=True, repr=False)
class Batch:
    """Chunk i has `sizes[i]` bytes, from `offsets[i]` on in `data`.

    They came from the first `consumed[i]` bytes of its input.
    """

    data: DeviceBuffer
    offsets: list[int]
    sizes: list[int]
    statuses: list[Status]
    consumed: list[int] = field(default_factory=list)
    _good_statuses: tuple[Status, ...] = (Status.OK,)

    def __repr__(self) -> str:
        return f"<billow.Batch of {len(self):,} chunks, {self._bad_count():,} bad, in {self.data}>"

    def __len__(self) -> int:
        return len(self.statuses)

    def __iter__(self) -> Iterator[bytes]:
        return (self[number] for number in range(len(self)))

    @overload
    def __getitem__(self, which: int) -> bytes: ...
    @overload
    def __getitem__(self, which: slice) -> "Batch": ...
    def __getitem__(self, which: int | slice) -> "bytes | Batch":
        """Reads one chunk back, or raises the error that it had. A slice stays on the device."""
        if isinstance(which, slice):
            return self._slice(which)
        try:
            number = range(len(self))[which]
        except IndexError:
            raise IndexError(f"there is no chunk {which} in a batch of {len(self)}") from None
        except TypeError:
            raise TypeError(f"a batch takes an index or a slice, not {which!r}") from None
        self._check(number)
        return bytes(self.data[self.offsets[number] :][: self.sizes[number]])

    def check(self) -> "Batch":
        """Raises the error of the first chunk that had one."""
        if self._bad_count():
            for number in range(len(self)):
                self._check(number)
        return self

    def _bad_count(self) -> int:
        return len(self) - sum(map(self.statuses.count, self._good_statuses))

    def _check(self, number: int) -> None:
        if self.statuses[number] not in self._good_statuses:
            error = error_for(self.statuses[number], f"chunk {number}")
            error.chunk = number
            raise error

    def _slice(self, part: slice) -> "Batch":
        offsets, sizes = self.offsets[part], self.sizes[part]
        start = min(offsets, default=0)
        end = max(map(sum, zip(offsets, sizes, strict=True)), default=0)
        return Batch(
            self.data[start:end],
            [offset - start for offset in offsets],
            sizes,
            self.statuses[part],
            self.consumed[part],
            self._good_statuses,
        )


def _rooms(sizes: int | str | Iterable[int], count: int) -> list[int]:
    if isinstance(sizes, str) or not isinstance(sizes, Iterable):
        return [to_size("sizes", sizes)] * count
    rooms = list(sizes)
    if len(rooms) != count:
        problem = f"there are {len(rooms)} sizes for {count} chunks"
        raise invalid_argument(problem, "give one for each, or one number for all")
    return [to_size("sizes", size) for size in rooms]


def run_batch(
    run: Callable[[_native.Decoder, "_native.Slots", _native.Buffer | None], "_native.BatchOutput"],
    count: int,
    format: Format,
    sizes: Sizes,
    align: int,
    out: Any,
    options: Options,
    device: _native.Device | None = None,
) -> Batch:
    """What all batches share. `device` is the one that holds the input, if one does."""
    slots = (None if sizes is None else _rooms(sizes, count), to_size("align", align))
    if slots[1] == 0:
        raise invalid_argument("`align` is 0", "pass 1 or more")
    columns: list[list[int]] = []

    def decode(decoder: _native.Decoder, place: _native.Buffer | None) -> _native.Buffer:
        output, *rest = run(decoder, slots, place)
        columns.extend(rest)
        return output

    data = fill(out, format, options, decode, device)
    offsets, written, statuses, consumed = columns
    good = (Status.OK, Status.STRAY_BYTES) if options.get("allow_stray_bytes") else (Status.OK,)
    return Batch(data, offsets, written, [_STATUSES[status] for status in statuses], consumed, good)


def decompress_batch(
    chunks: Iterable[Buffer] | Any,
    format: Format,
    *,
    sizes: Sizes = None,
    out: Any = None,
    align: int = 1,
    extents: Iterable[tuple[int, int]] | None = None,
    **options: Unpack[Options],
) -> Batch:
    """Decompresses independent chunks at once. A bad one gets a status, and harms no other.

    `sizes` is the room for each chunk's output. Without it, a first pass measures them. The
    outputs lie one after another on the device, or in the array `out`, each at a multiple of
    `align`. With `extents`, `chunks` is one array on a device, and each chunk an offset and a size.
    """
    if extents is None:
        parts = list(chunks)
        return run_batch(
            lambda decoder, slots, place: decoder.batch(parts, slots, place),
            len(parts),
            format,
            sizes,
            align,
            out,
            options,
        )
    data = resident(chunks)
    places = [(to_size("extents", at), to_size("extents", size)) for at, size in extents]
    return run_batch(
        lambda decoder, slots, place: decoder.resident_batch(data._native, places, slots, place),
        len(places),
        format,
        sizes,
        align,
        out,
        options,
        data._native.device(),
    )
