"""Puts new chunks, and the old ones that stay, together into a shard."""

from typing import Any

import google_crc32c
import numpy as np

from billow._batch import Status, error_for
from billow._layout import ABSENT, Table
from billow._zarr_chunks import index_bytes, parse_index
from billow._zarr_codecs import Sharding


class Shard:
    def __init__(
        self, sharding: Sharding, places: list[Any], old: memoryview | None, subject: str
    ) -> None:
        """`places` has, for each axis, those in the shard of the chunks that are to be replaced."""
        self._sharding = sharding
        self._old = old
        self._index = np.full((*sharding.chunks_per_shard, 2), ABSENT)
        if old is not None:
            size = index_bytes(sharding)
            stored = bytes(old[-size:] if sharding.is_at_end else old[:size])
            self._index[...] = parse_index(stored, sharding, subject)
        self._entries = self._index.reshape(-1, 2)
        present = self._entries[self._entries[:, 0] != ABSENT]
        if (present.sum(axis=1) > len(old or b"")).any():
            raise error_for(Status.CORRUPT, subject)
        numbers = np.arange(len(self._entries)).reshape(sharding.chunks_per_shard)
        self._awaited = numbers[np.ix_(*places)].reshape(-1)
        self.replaced = self._entries[self._awaited]  # Where those were in the old shard.
        self._entries[self._awaited] = ABSENT
        self._kept = (self._entries[:, 0] != ABSENT).nonzero()[0]
        self._pieces: list[Any] = []
        self._size = 0 if sharding.is_at_end else index_bytes(sharding)

    @property
    def awaits(self) -> int:
        """How many chunks are still to come."""
        return len(self._awaited)

    def add(self, extents: Table, data: Any) -> None:
        """Takes the next few chunks. An empty one is left out."""
        numbers, self._awaited = np.split(self._awaited, [len(extents)])
        is_stored = extents[:, 1] > 0
        self._append(numbers[is_stored], extents[is_stored], data)

    def _append(self, numbers: Any, extents: Table, data: Any) -> None:
        """Neighbours in `data` become one piece."""
        if len(numbers) == 0:
            return
        starts, sizes = extents.T
        self._entries[numbers] = np.stack([self._size + sizes.cumsum() - sizes, sizes], axis=1)
        self._size += int(sizes.sum())
        ends = starts + sizes
        cuts = (ends[:-1] != starts[1:]).nonzero()[0]
        runs = zip(starts[[0, *(cuts + 1)]], ends[[*cuts, -1]], strict=True)
        self._pieces += [data[start:end] for start, end in runs]

    def finish(self) -> list[Any]:
        """The pieces of the new shard. One with no chunks has none."""
        kept = self._kept[self._entries[self._kept, 0].argsort()]
        self._append(kept, self._entries[kept], self._old)
        if not self._pieces:
            return []
        sharding = self._sharding
        in_order = self._index.transpose(*sharding.index_order, len(sharding.index_order))
        index = in_order.astype(sharding.index_dtype).tobytes()
        if sharding.has_checksum:
            index += google_crc32c.value(index).to_bytes(4, "little")
        return [*self._pieces, index] if sharding.is_at_end else [index, *self._pieces]
