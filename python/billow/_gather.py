"""Joins the chunks of tasks that run together, such as the shards of one read, into one batch."""

import asyncio
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import NamedTuple

from billow._batch import Status, decompress_batch
from billow._decode import Format
from billow._error import Error

_MOST_LZ4_RATIO = 255


class Chunk(NamedTuple):
    data: memoryview
    likely_size: int


def _decode_now(format: Format, chunks: list[Chunk]) -> list[memoryview]:
    parts = [chunk.data for chunk in chunks]
    sizes = [chunk.likely_size for chunk in chunks]
    if format == "lz4-block":  # numcodecs puts the size first.
        sizes = [min(int.from_bytes(p[:4], "little"), _MOST_LZ4_RATIO * len(p)) for p in parts]
        parts = [part[4:] for part in parts]
    batch = decompress_batch(parts, format, sizes=sizes)
    if Status.TOO_BIG in batch.statuses:
        batch = decompress_batch(parts, format)
    batch.check()
    if format == "lz4-block" and batch.sizes != sizes:
        problem = "an LZ4 chunk is not of the size that it states"
        raise Error("invalid_data", problem, "get an intact copy of it")
    host = batch.data.numpy().data
    return [host[at : at + size] for at, size in zip(batch.offsets, batch.sizes, strict=True)]


class _Meeting:
    """Holds each task's chunks until every task has either brought some or ended."""

    def __init__(self, tasks: int) -> None:
        self._running = tasks
        self._chunks: dict[Format, list[Chunk]] = {}
        self._waiting = 0
        self._is_complete = asyncio.Event()
        self._batches: dict[Format, asyncio.Task[list[memoryview]]] = {}

    async def decode(self, format: Format, chunks: list[Chunk]) -> list[memoryview]:
        joined = self._chunks.setdefault(format, [])
        first = len(joined)
        joined += chunks
        self._waiting += 1
        is_complete, batches = self._is_complete, self._batches
        self._start_if_complete()
        await is_complete.wait()
        return (await batches[format])[first : first + len(chunks)]

    async def attend[T](self, task: Awaitable[T]) -> T:
        _meeting.set(self)
        try:
            return await task
        finally:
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


_meeting: ContextVar[_Meeting | None] = ContextVar("meeting", default=None)


async def together[T](tasks: list[Awaitable[T]]) -> list[T]:
    meeting = _Meeting(len(tasks))
    return await asyncio.gather(*map(meeting.attend, tasks))


async def decode(format: Format, chunks: list[Chunk]) -> list[memoryview]:
    return await (_meeting.get() or _Meeting(1)).decode(format, chunks)
