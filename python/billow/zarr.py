"""Reads Zarr arrays through Billow. One line switches it on, for arrays that are opened after it:

zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"})

A read of integers and slices goes to the reader of arrays, as in `read_zarr`, if that has all of
the array's codecs. For any other, Zarr runs the codecs, with Billow's decompressors among them.
"""

import contextlib
import itertools
import math
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import zarr
from zarr.abc.buffer import Buffer, NDBuffer
from zarr.abc.codec import BytesBytesCodec, Codec, CodecPipeline
from zarr.buffer import gpu
from zarr.codecs import BytesCodec, ShardingCodec
from zarr.registry import get_codec_class, register_pipeline
from zarr.storage import StorePath

from billow import _gather
from billow._batch import Status, error_for
from billow._buffer import DeviceBuffer
from billow._devices import device_or_none
from billow._error import DataError, Error
from billow._layout import Unsupported, has_device_form
from billow._options import Format
from billow._zarr_codecs import FORMATS, Encoding, encoding_of
from billow._zarr_internals import (
    ArraySpec,
    BatchedCodecPipeline,
    V2Codec,
    copy_as,
    create_codec_pipeline,
    place_in_shard,
)
from billow._zarr_selections import Part, is_basic, read_parts

_BATCH_BYTES = 1 << 30
_BATCH_SHARDS = 256


def _chunk_bytes(spec: ArraySpec) -> int:
    return math.prod(spec.shape) * spec.dtype.to_native_dtype().itemsize


def _is_on_gpu(spec: ArraySpec) -> bool:
    return issubclass(spec.prototype.buffer, gpu.Buffer)


def _to_buffer(output: memoryview | DeviceBuffer, spec: ArraySpec) -> Buffer:
    if isinstance(output, memoryview):
        return spec.prototype.buffer.from_bytes(output)
    import cupy  # Zarr's GPU buffers are made of its arrays.

    return spec.prototype.buffer.from_array_like(cupy.asarray(output))


@dataclass(frozen=True)
class Decompressor(BytesBytesCodec):
    """Stands in for a stock codec, which still does the encoding."""

    stock: BytesBytesCodec
    format: Format
    gives_elements: bool = False  # Whether its output is the chunk's array, and so of that size.
    is_fixed_size = False

    async def decode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        if device_or_none() is None:
            return await self.stock.decode(chunks_and_specs)
        pairs = list(chunks_and_specs)
        chunks = {
            number: _gather.Chunk(data.as_numpy_array().data, _chunk_bytes(spec), _is_on_gpu(spec))
            for number, (data, spec) in enumerate(pairs)
            if data is not None
        }
        outcomes = await _gather.decode(self.format, list(chunks.values())) if chunks else []
        outputs: list[Buffer | None] = [None] * len(pairs)
        for (number, chunk), outcome in zip(chunks.items(), outcomes, strict=True):
            try:
                output = self._checked(outcome, chunk.likely_size)
            except Error as error:
                error.chunk = number
                raise
            outputs[number] = _to_buffer(output, pairs[number][1])
        return outputs

    def _checked(self, outcome: _gather.Outcome, array_bytes: int) -> memoryview | DeviceBuffer:
        if outcome is Status.STRAY_BYTES:  # Zarr has no option that would allow them.
            outcome = Status.CORRUPT
        if isinstance(outcome, Status):
            raise error_for(outcome, "the chunk")
        if self.gives_elements and len(outcome) != array_bytes:
            problem = f"the chunk holds {len(outcome)} bytes instead of {array_bytes}"
            raise DataError("invalid_data", problem, "get an intact copy of it")
        return outcome

    async def encode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await self.stock.encode(chunks_and_specs)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        return self.stock.compute_encoded_size(input_byte_length, chunk_spec)


async def _each_shard(
    run: Callable[[list[Any]], Awaitable[Any]], shards: Iterable[Any]
) -> list[Any]:
    """Gives each shard to `run` in a task of its own. Their chunks are decoded in one batch."""
    listed = list(shards)

    async def run_one(number: int) -> Any:
        try:
            return await run([listed[number]])
        except Error as error:
            if error.chunk is not None:  # From here outwards, the shard is the chunk at fault.
                error.chunk = number
            raise

    return await _gather.together(run_one, len(listed), zarr.config.get("async.concurrency"))


class _Shards(ShardingCodec):
    """Keeps to Billow in a process that has not been configured for it."""

    @property
    def codec_pipeline(self) -> CodecPipeline:
        return Pipeline.from_codecs(self.codecs)

    async def decode(self, chunks_and_specs: Iterable[Any]) -> Iterable[NDBuffer | None]:
        return [array for [array] in await _each_shard(super().decode, chunks_and_specs)]

    async def decode_partial(self, batch_info: Iterable[Any]) -> Iterable[NDBuffer | None]:
        return [array for [array] in await _each_shard(super().decode_partial, batch_info)]

    async def encode_partial(self, batch_info: Iterable[Any]) -> None:
        await _each_shard(super().encode_partial, batch_info)


def _through_billow(codec: Codec, before: Codec | None) -> list[Codec]:
    """What stands in for `codec`. `before` is the codec that comes before it in encoding."""
    if isinstance(codec, ShardingCodec):
        return [copy_as(_Shards, codec)]
    if isinstance(codec, V2Codec) and codec.compressor and codec.compressor.codec_id in FORMATS:
        name = f"numcodecs.{codec.compressor.codec_id}"
        settings: Any = {"name": name, "configuration": dict(codec.compressor.get_config())}
        filters = replace(codec, compressor=None)
        return [filters, *_through_billow(get_codec_class(name).from_dict(settings), filters)]
    if isinstance(codec, BytesBytesCodec) and not isinstance(codec, Decompressor):
        name = str(codec.to_dict().get("name")).removeprefix("numcodecs.")
        gives_elements = isinstance(before, BytesCodec) or (
            isinstance(before, V2Codec) and not before.filters
        )
        return [Decompressor(codec, FORMATS[name], gives_elements) if name in FORMATS else codec]
    return [codec]


@contextlib.contextmanager
def _naming_bad_chunks(batch: list[Any]) -> Iterator[None]:
    """Puts the key of the chunk at fault in front of an error's message."""
    try:
        yield
    except Error as error:
        if error.chunk is None:
            raise
        getter = batch[error.chunk][0]
        place = getter.path if isinstance(getter, StorePath) else f"at {place_in_shard(getter)}"
        named = type(error)(error.code, f"{place}: {error.message}", error.fix)
        named.chunk = error.chunk
        raise named from None


@dataclass(frozen=True)
class Pipeline(BatchedCodecPipeline):
    """Zarr's own, with Billow's codecs put in, and up to a gibibyte of chunks to a batch."""

    encoding: Encoding | None = None  # The array's, if the reader of arrays has all of its codecs.

    @classmethod
    def from_array_metadata_and_store(cls, array_metadata: Any, store: Any) -> Self:
        pipeline: Any = create_codec_pipeline(array_metadata)
        if has_device_form(array_metadata.dtype.to_native_dtype()):
            with contextlib.suppress(Unsupported):
                pipeline = replace(pipeline, encoding=encoding_of(array_metadata))
        return cast(Self, pipeline)

    @classmethod
    def from_codecs(cls, codecs: Iterable[Codec], *, batch_size: int | None = None) -> Self:
        ours: list[Codec] = []
        for codec in codecs:
            ours += _through_billow(codec, ours[-1] if ours else None)
        return super().from_codecs(ours, batch_size=batch_size)

    async def read(
        self, batch_info: Iterable[Any], out: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> Any:
        wanted = list(batch_info)
        has_work = wanted and any(isinstance(codec, Decompressor | _Shards) for codec in self)
        if not has_work or device_or_none() is None:
            return await super().read(wanted, out, drop_axes)
        first = Part(*wanted[0])
        if self.encoding and is_basic(first) and first.spec.config.read_missing_chunks:
            parts = list(itertools.starmap(Part, wanted))
            await read_parts(parts, self.encoding, out.as_ndarray_like(), _BATCH_BYTES)
            return ()  # Zarr asks which chunks were missing only if it may not fill those.
        count = min(max(_BATCH_BYTES // max(_chunk_bytes(wanted[0][1]), 1), 1), len(wanted))
        count = min(count, _BATCH_SHARDS) if self.supports_partial_decode else count
        batching = replace(self, batch_size=count)
        # One batch at a time, since each one alone fetches as much at once as Zarr allows.
        results: list[Any] = []
        for batch in itertools.batched(wanted, count):
            results += await batching.read_batch(batch, out, drop_axes)
        return tuple(results)

    async def read_batch(
        self, batch_info: Iterable[Any], out: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> Any:
        batch = list(batch_info)
        with _naming_bad_chunks(batch):
            return await super().read_batch(batch, out, drop_axes)

    async def write_batch(
        self, batch_info: Iterable[Any], value: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> None:
        batch = list(batch_info)
        with _naming_bad_chunks(batch):  # A write to part of a chunk reads the chunk first.
            await super().write_batch(batch, value, drop_axes)


register_pipeline(Pipeline)
