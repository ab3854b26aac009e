"""Finds the chunks of a Zarr array that a selection touches, and reads them."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import google_crc32c
import numpy as np

from billow._batch import Status, error_for
from billow._layout import ABSENT, OFFSET, SIZE, SOURCE, WHOLE_SOURCE, Chunking, Table, new_table
from billow._read import Target
from billow._zarr_codecs import Encoding, Sharding, encoding_of
from billow._zarr_store import AnyStore, Folder, store_at

_INDEXES_AT_ONCE = 256


class StoredChunks(NamedTuple):
    """Where an array's chunks are, and what errors call them."""

    encoding: Encoding
    fill_value: Any
    store: Folder | AnyStore
    key_of: Callable[[tuple[int, ...]], str]  # By the coordinates of a chunk, or of a shard.
    name_chunk: Callable[[str, tuple[int, ...] | None], str]  # By its key, and place in a shard.
    name_index: Callable[[str], str]


def chunks_of(array: Any) -> StoredChunks:
    place = array.store_path

    def name_chunk(key: str, inside: tuple[int, ...] | None) -> str:
        return f"{place}: the chunk {key if inside is None else f'at {inside} of {key}'}"

    return StoredChunks(
        encoding_of(array.metadata),
        array.fill_value,
        store_at(place),
        array.metadata.encode_chunk_key,
        name_chunk,
        lambda key: f"{place}: the index of {key}",
    )


def index_bytes(sharding: Sharding) -> int:
    return 16 * math.prod(sharding.chunks_per_shard) + 4 * sharding.has_checksum


def parse_index(data: bytes, sharding: Sharding, subject: str) -> Table:
    """The offset and size of each inner chunk, by its coordinates along the array's axes."""
    if len(data) != index_bytes(sharding):
        raise error_for(Status.TRUNCATED, subject)
    if sharding.has_checksum:
        data, stated = data[:-4], int.from_bytes(data[-4:], "little")
        if google_crc32c.value(data) != stated:
            raise error_for(Status.BAD_CHECKSUM, subject)
    shape = [sharding.chunks_per_shard[axis] for axis in sharding.index_order]
    entries = np.frombuffer(data, sharding.index_dtype).reshape(*shape, 2)
    if ((entries >= 1 << 62).any(axis=-1) & (entries != ABSENT).any(axis=-1)).any():
        raise error_for(Status.CORRUPT, subject)
    return entries.transpose(*np.argsort(sharding.index_order), len(shape))


def touched_shards(
    sharding: Sharding, touched: list[list[int]]
) -> Iterator[tuple[tuple[int, slice, Any], ...]]:
    """For each shard and each axis: its coordinate, its part of `touched`, and where those chunks
    are in the shard.
    """
    axes = []
    for coordinates, per_shard in zip(touched, sharding.chunks_per_shard, strict=True):
        shards, inner = np.divmod(coordinates, per_shard)
        cuts = [0, *(np.diff(shards).nonzero()[0] + 1), len(shards)]
        axes.append([(shards[a], slice(a, b), inner[a:b]) for a, b in itertools.pairwise(cuts)])
    return itertools.product(*axes)


def _in_shards(
    stored: StoredChunks, sharding: Sharding, touched: list[list[int]]
) -> tuple[list[str], Table]:
    """The keys of the shards, and the table of the touched chunks in them."""
    table = new_table(math.prod(map(len, touched)))
    grid = table.reshape(*map(len, touched), -1)
    keys: list[str] = []
    for batch in itertools.batched(touched_shards(sharding, touched), _INDEXES_AT_ONCE):
        named = [stored.key_of(tuple(a[0] for a in parts)) for parts in batch]
        indexes = stored.store.indexes(named, index_bytes(sharding), sharding.is_at_end)
        for parts, key, data in zip(batch, named, indexes, strict=True):
            if data is None:
                continue
            index = parse_index(data, sharding, stored.name_index(key))
            entries = index[np.ix_(*(part[2] for part in parts))]
            rows = grid[tuple(part[1] for part in parts)]
            rows[..., SOURCE] = np.where(entries[..., 0] == ABSENT, ABSENT, np.uint64(len(keys)))
            rows[..., OFFSET : SIZE + 1] = entries
            keys.append(key)
    return keys, table


def _one_to_a_key(stored: StoredChunks, touched: list[list[int]]) -> tuple[list[str], Table]:
    keys = list(map(stored.key_of, itertools.product(*touched)))
    table = new_table(len(keys))
    table[:, SOURCE] = np.arange(len(keys))
    table[:, SIZE] = WHOLE_SOURCE
    return keys, table


def name_of_chunk(stored: StoredChunks, touched: list[list[int]], number: int) -> str:
    places = np.unravel_index(number, list(map(len, touched))) if touched else ()
    coordinates = tuple(along[at] for along, at in zip(touched, places, strict=True))
    if (sharding := stored.encoding.sharding) is None:
        return stored.name_chunk(stored.key_of(coordinates), None)
    shard, inside = np.divmod(coordinates, sharding.chunks_per_shard)
    return stored.name_chunk(stored.key_of(tuple(shard.tolist())), tuple(inside.tolist()))


def read_chunks(stored: StoredChunks, target: Target) -> None:
    layout, chunk_shape, codecs, _, sharding = stored.encoding
    store = stored.store
    touched = target.touched(chunk_shape)
    keys, table = (
        _in_shards(stored, sharding, touched) if sharding else _one_to_a_key(stored, touched)
    )

    name_of = functools.partial(name_of_chunk, stored, touched)
    chunking = Chunking(chunk_shape, codecs, target.element(stored.fill_value))
    at_once = len(table) if isinstance(store, Folder) else target.chunks_at_once(chunk_shape)
    in_order = table[table[:, SOURCE].argsort(kind="stable")]
    for first in range(0, len(table), at_once):
        sources, rows = store.fetch(keys, in_order[first : first + at_once])
        target.read_chunks(layout, chunking, sources, rows, name_of)
