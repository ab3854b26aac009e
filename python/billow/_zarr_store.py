"""The two ways to reach a Zarr array's bytes: to give the native module sources, or to write."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import zarr
from zarr.abc.store import RangeByteRequest, SuffixByteRequest
from zarr.buffer import cpu
from zarr.storage import LocalStore

from billow import _native
from billow._layout import ABSENT, OFFSET, SIZE, SOURCE, WHOLE_SOURCE, Table
from billow._zarr_internals import sync

type Sources = list[_native.Source]
type Changes = list[tuple[str, list[Any]]]  # A key and the pieces of its value. None delete it.
type Run = Callable[[Coroutine[Any, Any, Any]], Any]  # Waits for a coroutine on the store's loop.


class Folder:
    """A local store, whose files the native module reads itself."""

    def __init__(self, place: Any) -> None:
        self._prefix = os.fsencode(os.path.join(place.store.root, place.path, ""))

    def indexes(self, keys: list[str], size: int, is_at_end: bool) -> list[bytes | None]:
        """The first or last `size` bytes of each value, if there is one."""
        return [self._index(key, size, is_at_end) for key in keys]

    def _index(self, key: str, size: int, is_at_end: bool) -> bytes | None:
        try:
            with open(self._prefix + key.encode(), "rb", buffering=0) as file:
                start = max(file.seek(0, os.SEEK_END) - size, 0) if is_at_end else 0
                return os.pread(file.fileno(), size, start)
        except FileNotFoundError:
            return None

    def fetch(self, keys: list[str], table: Table) -> tuple[Sources, Table]:
        """Takes a table whose sources are numbers of `keys`. Gives sources, and their table."""
        return [self._prefix + key.encode() for key in keys], table

    def values(self, keys: list[str]) -> list[memoryview | None]:
        found: list[memoryview | None] = [None] * len(keys)
        for number, key in enumerate(keys):
            with (
                contextlib.suppress(FileNotFoundError),
                open(self._prefix + key.encode(), "rb") as file,
            ):
                found[number] = memoryview(file.read())
        return found

    def change(self, changes: Changes) -> None:
        files = [(self._prefix + key.encode(), pieces) for key, pieces in changes]
        _native.write_files([file for file in files if file[1]])
        for path in (path for path, pieces in files if not pieces):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)


class AnyStore:
    """A store that is read through its `get`, as many values at once as Zarr allows."""

    def __init__(self, place: Any, run: Run) -> None:
        self._place = place
        self._run = run

    def _each[T](self, call: Callable[[str, Any], Awaitable[T]], requests: list[Any]) -> list[T]:
        async def call_all() -> list[T]:
            turns = asyncio.Semaphore(zarr.config.get("async.concurrency") or len(requests))

            async def in_turn(request: Any) -> T:
                async with turns:
                    return await call(*request)

            return await asyncio.gather(*map(in_turn, requests))

        results: list[T] = self._run(call_all())
        return results

    def _get(self, requests: list[tuple[str, Any]]) -> list[memoryview | None]:
        async def get(key: str, part: Any) -> memoryview | None:
            value = await (self._place / key).get(cpu.buffer_prototype, part)
            return None if value is None else memoryview(value.as_numpy_array())

        return self._each(get, requests)

    def values(self, keys: list[str]) -> list[memoryview | None]:
        return self._get([(key, None) for key in keys])

    def change(self, changes: Changes) -> None:
        async def put(key: str, pieces: list[Any]) -> None:
            place = self._place / key
            await (place.set(cpu.Buffer.from_bytes(b"".join(pieces))) if pieces else place.delete())

        self._each(put, changes)

    def indexes(self, keys: list[str], size: int, is_at_end: bool) -> list[bytes | None]:
        part = SuffixByteRequest(size) if is_at_end else RangeByteRequest(0, size)
        values = self._get([(key, part) for key in keys])
        return [None if value is None else bytes(value) for value in values]

    def fetch(self, keys: list[str], table: Table) -> tuple[Sources, Table]:
        """Chunks that are neighbours in a shard take one request."""
        table = table[table[:, OFFSET].argsort()]
        table = table[table[:, SOURCE].argsort(kind="stable")]
        present = table[: (table[:, SOURCE] != ABSENT).sum()]
        source, start = present[:, SOURCE].copy(), present[:, OFFSET].copy()
        end = start + present[:, SIZE]
        joins_next = (source[:-1] == source[1:]) & (end[:-1] == start[1:])
        stops = [*((~joins_next).nonzero()[0] + 1), len(present)] if len(present) else []
        runs = list(zip([0, *stops], stops, strict=False))

        def request(first: int, stop: int) -> tuple[str, Any]:
            is_whole = present[first, SIZE] == WHOLE_SOURCE
            part = None if is_whole else RangeByteRequest(int(start[first]), int(end[stop - 1]))
            return keys[source[first]], part

        values = self._get([request(*run) for run in runs])
        for number, (first, stop) in enumerate(runs):
            was_never_written = values[number] is None and present[first, SIZE] == WHOLE_SOURCE
            present[first:stop, SOURCE] = ABSENT if was_never_written else number
            present[first:stop, OFFSET] -= start[first]
        return [memoryview(b"") if value is None else value for value in values], table


def store_at(place: Any, run: Run = sync) -> Folder | AnyStore:
    # A subclass may have a `get` of its own.
    return Folder(place) if type(place.store) is LocalStore else AnyStore(place, run)
