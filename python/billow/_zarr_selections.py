"""Hands a read of Zarr's codec pipeline to the reader of arrays.

The pipeline never sees the selection. It gets a list of parts, one for each chunk or shard, in C
order. Where the selection had only integers and slices, the parts form a grid, and the first and
the last tell what it was: here it is made again, counting from the corner of the first chunk.
"""

import asyncio
import itertools
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
from zarr.storage import StorePath

from billow import _native
from billow._buffer import DeviceArray
from billow._layout import Slice
from billow._read import read_slices
from billow._zarr_chunks import StoredChunks, read_chunks
from billow._zarr_codecs import Encoding
from billow._zarr_store import Run, store_at


class Part(NamedTuple):
    place: Any
    spec: Any
    in_chunk: tuple[int | slice, ...]
    in_output: tuple[slice, ...]  # An integer's axis is left out.
    is_whole: bool


def is_basic(part: Part) -> bool:
    """Whether the selection that this is a part of has only integers and slices."""
    return (
        isinstance(part.in_chunk, tuple)
        and isinstance(part.in_output, tuple)
        and all(isinstance(index, int | slice) for index in part.in_chunk)
        and all(isinstance(index, slice) for index in part.in_output)
    )


def _blocks(parts: list[Part], most: int) -> Iterator[list[Part]]:
    """Halves the grid along its slowest axis, until each block has at most `most` parts."""
    if len(parts) <= most:
        yield parts
        return
    corners = zip(parts[0].in_output, parts[-1].in_output, strict=True)
    axis = next(axis for axis, (first, last) in enumerate(corners) if first != last)
    row = sum(1 for part in parts if part.in_output[axis] == parts[0].in_output[axis])
    middle = len(parts) // row // 2 * row
    yield from _blocks(parts[:middle], most)
    yield from _blocks(parts[middle:], most)


def _name_chunk(key: str, inside: tuple[int, ...] | None) -> str:
    return f"{key}: the chunk" if inside is None else f"{key}: at {inside}: the chunk"


def _read_block(parts: list[Part], encoding: Encoding, run: Run, output: Any) -> None:
    first, last = parts[0], parts[-1]
    corners = zip(first.in_output, last.in_output, strict=True)
    out = output[(*(slice(low.start, high.stop) for low, high in corners), ...)]
    lengths = iter(out.shape)
    slices = [
        Slice(index, 1, 1)
        if isinstance(index, int)
        else Slice(index.start, next(lengths), index.step or 1)
        for index in first.in_chunk
    ]
    touched = itertools.product(*_native.touched_chunks(first.spec.shape, slices))
    keys = {coordinates: part.place.path for coordinates, part in zip(touched, parts, strict=True)}
    shape = tuple(start + length * step for start, length, step in slices)
    stored = StoredChunks(
        encoding._replace(layout=encoding.layout._replace(shape=shape)),
        first.spec.fill_value,
        store_at(StorePath(first.place.store), run),
        keys.__getitem__,
        _name_chunk,
        lambda key: f"{key}: the shard's index",
    )
    dtype = first.spec.dtype.to_native_dtype().newbyteorder("<")
    takes_result = out.flags.c_contiguous and out.dtype == dtype
    data = read_slices(
        slices, dtype, out if takes_result else None, {}, lambda to: read_chunks(stored, to)
    )
    if not takes_result:
        out[...] = _like(out, DeviceArray(data, out.shape, dtype))


def _like(out: Any, result: DeviceArray) -> Any:
    if isinstance(out, np.ndarray):
        return result.numpy()
    import cupy  # Zarr's GPU buffers are made of its arrays.

    return cupy.asarray(result)


async def read_parts(parts: list[Part], encoding: Encoding, output: Any, block_bytes: int) -> None:
    """Fills `output`, an array of NumPy or CuPy, in blocks of about `block_bytes` of chunks."""
    loop = asyncio.get_running_loop()
    part_bytes = math.prod(parts[0].spec.shape) * encoding.layout.element_bytes

    def run(coroutine: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(coroutine, loop).result()

    # Not one of the loop's threads: this one waits for the store, which may need all of those.
    thread = ThreadPoolExecutor(1)
    try:
        for block in _blocks(parts, max(block_bytes // part_bytes, 1)):
            await loop.run_in_executor(thread, _read_block, block, encoding, run, output)
    finally:
        thread.shutdown(wait=False)
