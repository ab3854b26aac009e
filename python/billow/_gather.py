"""Joins the chunks of tasks that run together, such as the shards of one read, into one batch."""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple

from billow._batch import Status, decompress_batch
from billow._buffer import DeviceBuffer
from billow._options import Format


class Chunk(NamedTuple):
    data: memoryview
    likely_size: int
    stays_on_device: bool


type Outcome = memoryview | DeviceBuffer | Status  # A chunk's output, or why it has none.


def _decode_now(format: Format, chunks: list[Chunk]) -> list[Outcome]:
    parts = [chunk.data for chunk in chunks]
    sizes = [chunk.likely_size for chunk in chunks]
    batch = decompress_batch(parts, format, sizes=sizes)
    if Status.TOO_BIG in batch.statuses:
        batch = decompress_batch(parts, format)
    stays_on_device = all(chunk.stays_on_device for chunk in chunks)
    output = batch.data if stays_on_device else batch.data.numpy().data

    def outcome(number: int) -> Outcome:
        if not chunks[number].data:
            return Status.TRUNCATED
        if batch.statuses[number] != Status.OK:
            return batch.statuses[number]
        return output[batch.offsets[number] :][: batch.sizes[number]]

    return list(map(outcome, range(len(chunks))))


class _Meeting:
    """Holds each task's chunks until every task has either brought some or ended."""

    def __init__(self, tasks: int) -> None:
        self._running = tasks
        self._chunks: dict[Format, list[Chunk]] = {}
        self._waiting = 0
        self._is_complete = asyncio.Event()
        self._batches: dict[Format, asyncio.Task[list[Outcome]]] = {}

    async def decode(self, format: Format, chunks: list[Chunk]) -> list[Outcome]:
        joined = self._chunks.setdefault(format, [])
        first = len(joined)
        joined += chunks
        self._waiting += 1
        is_complete, batches = self._is_complete, self._batches
        self._start_if_complete()
        await is_complete.wait()
        return (await batches[format])[first : first + len(chunks)]

    def leave(self) -> None:
        self._running -= 1
        self._start_if_complete()

    def _start_if_complete(self) -> None:
        if self._waiting < self._running:
            return
        for format, chunks in self._chunks.items():
            self._batches[format] = asyncio.create_task(
                asyncio.to_thread(_decode_now, format, chunks)
            )
        self._is_complete.set()
        self._chunks, self._waiting, self._is_complete, self._batches = {}, 0, asyncio.Event(), {}


@dataclass
class _Member:
    """A task of a meeting. It has one of a limited number of turns while it fetches its chunks."""

    meeting: _Meeting
    turn: asyncio.Semaphore | None = None

    def end_turn(self) -> None:
        if self.turn is not None:
            self.turn.release()
            self.turn = None


_member: ContextVar[_Member | None] = ContextVar("member", default=None)


async def together[T](run: Callable[[int], Awaitable[T]], count: int, limit: int | None) -> list[T]:
    """Awaits `run(0)`, `run(1)` and so on, with at most `limit` of them fetching at a time."""
    meeting = _Meeting(count)
    turns = asyncio.Semaphore(limit or count)

    async def attend(number: int) -> T:
        await turns.acquire()
        member = _Member(meeting, turns)
        _member.set(member)
        try:
            return await run(number)
        finally:
            member.end_turn()
            meeting.leave()

    return await asyncio.gather(*map(attend, range(count)))


async def decode(format: Format, chunks: list[Chunk]) -> list[Outcome]:
    member = _member.get() or _Member(_Meeting(1))
    member.end_turn()
    return await member.meeting.decode(format, chunks)
