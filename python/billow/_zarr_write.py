"""Writes a selection of a Zarr array, in blocks of whole chunks or shards.

The device encodes one group of chunks while a few threads store those of the groups before it.
"""

import collections
import itertools
import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, cast

import numpy as np
import zarr

from billow import _native
from billow._batch import Status, error_for
from billow._error import invalid_argument, warn
from billow._layout import (
    ABSENT,
    OFFSET,
    SIZE,
    SOURCE,
    WHOLE_SOURCE,
    Chunking,
    Selection,
    Slice,
    Table,
    Unsupported,
    Values,
    ascending,
    device_dtype,
    new_table,
    select,
)
from billow._options import Options, make_decoder
from billow._output import agreed_device, settle_after
from billow._read import ReadOptions, is_for_the_host
from billow._values import Data
from billow._zarr_chunks import StoredChunks, chunks_of, name_of_chunk, touched_shards
from billow._zarr_codecs import Sharding
from billow._zarr_open import open_array
from billow._zarr_shards import Shard
from billow._zarr_store import Changes, Sources

_GROUPS_IN_FLIGHT = 4
_LEAST_VALUE_BYTES = 16 << 10  # What a chunk or a shard counts as, for the sake of its key.

type Block = tuple[slice, ...]  # Of the selection's own indices.


def _within(slices: list[Slice], block: Block) -> list[Slice]:
    return [
        Slice(start + part.start * step, part.stop - part.start, step)
        for (start, _, step), part in zip(slices, block, strict=True)
    ]


def _blocks(
    slices: list[Slice], block: Block, sides: tuple[int, ...], most: int
) -> Iterator[Block]:
    """Halves `block` between cells with these sides, until each part touches at most `most`."""
    inner = _within(slices, block)
    ends = [
        (start // side, (start + (length - 1) * step) // side)
        for (start, length, step), side in zip(inner, sides, strict=True)
    ]
    counts = [min(abs(b - a) + 1, part.length) for (a, b), part in zip(ends, inner, strict=True)]
    if math.prod(counts) <= most:
        yield block
        return
    axis = next(axis for axis, count in enumerate(counts) if count > 1)
    (start, _, step), whole = inner[axis], block[axis]
    edge = (sum(ends[axis]) // 2 + 1) * sides[axis]
    middle = whole.start + len(range(start, edge if step > 0 else edge - 1, step))
    for half in (slice(whole.start, middle), slice(middle, whole.stop)):
        yield from _blocks(slices, (*block[:axis], half, *block[axis + 1 :]), sides, most)


def _covered(
    slices: list[Slice], touched: list[list[int]], sides: tuple[int, ...], shape: tuple[int, ...]
) -> Any:
    """For each touched chunk or shard, in C order, whether all of its elements are selected."""
    covered = np.True_
    for (start, length, step), along, side, size in zip(slices, touched, sides, shape, strict=True):
        low, high = sorted((start, start + (length - 1) * step))
        first = np.array(along) * side
        last = np.minimum(first + side, size) - 1
        is_inside = (abs(step) == 1) & (low <= first) & (last <= high)
        covered = np.logical_and.outer(covered, is_inside | (first == last))
    return covered.reshape(-1)


class _Writer:
    def __init__(
        self, array: Any, dtype: np.dtype[Any], stored: StoredChunks, decoder: _native.Decoder
    ) -> None:
        layout, chunk_shape, codecs, compression, _ = stored.encoding
        fill = np.array(0 if array.fill_value is None else array.fill_value, dtype)
        omits_filled = array.fill_value is not None and not array.config.write_empty_chunks
        chunking = Chunking(chunk_shape, codecs, fill.tobytes())
        self._native = _native.ArrayWriter(decoder, layout, chunking, compression, omits_filled)
        self._stored = stored
        self._threads = ThreadPoolExecutor(_GROUPS_IN_FLIGHT)
        self._in_flight: collections.deque[Future[None]] = collections.deque()

    def write(self, slices: list[Slice], values: Values) -> None:
        layout, chunk_shape, _, _, sharding = self._stored.encoding
        touched = _native.touched_chunks(chunk_shape, slices)
        covered = _covered(slices, touched, chunk_shape, layout.shape)
        sources, table, sink = (
            self._in_shards(sharding, slices, touched, covered)
            if sharding
            else self._one_to_a_key(touched, covered)
        )
        if fault := self._native.encode(slices, values, sources, table, lambda got: sink(*got)):
            raise error_for(Status(fault[1]), name_of_chunk(self._stored, touched, fault[0]))

    def _one_to_a_key(
        self, touched: list[list[int]], covered: Any
    ) -> tuple[Sources, Table, Callable[[Table, Any], None]]:
        keys = list(map(self._stored.key_of, itertools.product(*touched)))
        table = new_table(len(keys))
        partial = (~covered).nonzero()[0]
        table[partial, SOURCE] = np.arange(len(partial))
        table[partial, SIZE] = WHOLE_SOURCE
        sources, table = self._stored.store.fetch([keys[number] for number in partial], table)
        numbers = iter(table[:, 0].tolist())

        def sink(extents: Table, data: Any) -> None:
            view = memoryview(data)
            self._store(
                [
                    (keys[next(numbers)], [view[offset : offset + size]] if size else [])
                    for offset, size in extents.tolist()
                ]
            )

        return sources, table, sink

    def _in_shards(
        self, sharding: Sharding, slices: list[Slice], touched: list[list[int]], covered: Any
    ) -> tuple[Sources, Table, Callable[[Table, Any], None]]:
        stored, layout = self._stored, self._stored.encoding.layout
        sides = tuple(np.multiply(stored.encoding.chunk_shape, sharding.chunks_per_shard).tolist())
        is_replaced = _covered(slices, _native.touched_chunks(sides, slices), sides, layout.shape)
        parts = list(touched_shards(sharding, touched))
        keys = [stored.key_of(tuple(axis[0] for axis in axes)) for axes in parts]
        changed = list(itertools.compress(keys, ~is_replaced))
        old = dict(zip(changed, stored.store.values(changed), strict=True))
        grid = new_table(len(covered)).reshape(*map(len, touched), -1)
        sources: Sources = []
        tables = []
        shards: collections.deque[tuple[str, Shard]] = collections.deque()
        for key, axes in zip(keys, parts, strict=True):
            before = old.get(key)
            shard = Shard(sharding, [axis[2] for axis in axes], before, stored.name_index(key))
            rows = grid[tuple(axis[1] for axis in axes)].reshape(shard.awaits, -1).copy()
            if before is not None:
                rows[~covered[rows[:, 0]] & (shard.replaced[:, 0] != ABSENT), SOURCE] = len(sources)
                rows[:, OFFSET : SIZE + 1] = shard.replaced
                sources.append(before)
            tables.append(rows)
            shards.append((key, shard))

        def sink(extents: Table, data: Any) -> None:
            changes = []
            while len(extents):
                key, shard = shards[0]
                own, extents = np.split(extents, [shard.awaits])
                shard.add(own, memoryview(data))
                if shard.awaits == 0:
                    changes.append((key, shards.popleft()[1].finish()))
            self._store(changes)

        return sources, np.concatenate(tables), sink

    def _store(self, changes: Changes) -> None:
        if changes:
            self.wait(_GROUPS_IN_FLIGHT - 1)
            self._in_flight.append(self._threads.submit(self._stored.store.change, changes))

    def wait(self, groups_left: int = 0) -> None:
        while len(self._in_flight) > groups_left:
            self._in_flight.popleft().result()

    def close(self) -> None:
        self._threads.shutdown()


def _write_on_device(
    array: Any, stored: StoredChunks, slices: list[Slice], data: Data, options: ReadOptions
) -> None:
    held = data.buffer.device() if data.buffer is not None else None
    held = held and agreed_device(held, options.get("device"), "the data")
    decoder = make_decoder("auto", cast(Options, options), held)
    device = decoder.device()
    sides = array.shards or array.chunks
    value_bytes = max(math.prod(sides) * array.dtype.itemsize, _LEAST_VALUE_BYTES)
    most = max(decoder.memory() // (4 if held else 8) // value_bytes, 1)
    writer = _Writer(array, data.dtype, stored, decoder)
    try:
        for block in _blocks(slices, tuple(slice(0, part.length) for part in slices), sides, most):
            writer.write(_within(slices, block), data.part(device, block))
        writer.wait()
    except BaseException as failure:
        if device.cuda_ordinal() >= 0:
            settle_after(failure, device.cuda_ordinal())
        raise
    finally:
        writer.close()


def write_selection(array: Any, given: Any, selection: Selection, options: ReadOptions) -> None:
    if not isinstance(array, zarr.Array):
        array = open_array(array, "r+")
    subject = str(array.store_path)
    if array.store.read_only:
        raise invalid_argument(f"{subject} is read-only", "open it with the mode 'r+'")
    dtype = device_dtype(array.dtype, subject)
    slices, shape = select(selection, array.shape)
    on_host = is_for_the_host(given, options)
    data = Data(given, dtype)
    data.fit(shape, tuple(part.length for part in slices))
    if 0 in shape:
        return
    if not on_host:
        try:
            stored = chunks_of(array)
        except Unsupported as lack:
            warn(f"{subject} is encoded on the CPU, since Billow lacks {lack}")
        else:
            _write_on_device(array, stored, slices, data, options)
            return
    forwards, order = ascending(slices)
    array[forwards] = data.on_host()[order]
