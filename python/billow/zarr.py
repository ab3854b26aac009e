"""Reads Zarr arrays through Billow. One line switches it on, for arrays that are opened after it:

zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"})
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from zarr.abc.codec import BytesBytesCodec, Codec, CodecPipeline
from zarr.codecs import ShardingCodec
from zarr.codecs._v2 import V2Codec
from zarr.core.array_spec import ArraySpec
from zarr.core.buffer import Buffer, NDBuffer
from zarr.core.codec_pipeline import BatchedCodecPipeline
from zarr.registry import get_codec_class, register_pipeline

from billow import _gather
from billow._decode import Format

_FORMATS: dict[str, Format] = {"zstd": "zstd", "gzip": "gzip", "zlib": "zlib", "lz4": "lz4-block"}
_BATCH_BYTES = 1 << 30
_BATCH_SHARDS = 256


def _chunk_bytes(spec: ArraySpec) -> int:
    return math.prod(spec.shape) * spec.dtype.to_native_dtype().itemsize


@dataclass(frozen=True)
class Decompressor(BytesBytesCodec):
    """Stands in for a stock codec, which still does the encoding."""

    stock: BytesBytesCodec
    format: Format
    is_fixed_size = False

    async def decode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        pairs = list(chunks_and_specs)
        chunks = [
            _gather.Chunk(data.as_numpy_array().data, _chunk_bytes(spec))
            for data, spec in pairs
            if data is not None
        ]
        outputs = iter(await _gather.decode(self.format, chunks) if chunks else [])
        return [
            None if data is None else spec.prototype.buffer.from_bytes(next(outputs))
            for data, spec in pairs
        ]

    async def encode(
        self, chunks_and_specs: Iterable[tuple[Buffer | None, ArraySpec]]
    ) -> Iterable[Buffer | None]:
        return await self.stock.encode(chunks_and_specs)

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        return self.stock.compute_encoded_size(input_byte_length, chunk_spec)


class _Shards(ShardingCodec):
    """Keeps to Billow in a process that has not been configured for it."""

    @property
    def codec_pipeline(self) -> CodecPipeline:
        return Pipeline.from_codecs(self.codecs)


def _through_billow(codec: Codec) -> list[Codec]:
    if isinstance(codec, ShardingCodec):
        shards = _Shards.__new__(_Shards)
        shards.__setstate__(codec.__getstate__())
        return [shards]
    if isinstance(codec, V2Codec) and codec.compressor and codec.compressor.codec_id in _FORMATS:
        name = f"numcodecs.{codec.compressor.codec_id}"
        settings: Any = {"name": name, "configuration": dict(codec.compressor.get_config())}
        compressor = get_codec_class(name).from_dict(settings)
        return [replace(codec, compressor=None), *_through_billow(compressor)]
    if isinstance(codec, BytesBytesCodec) and not isinstance(codec, Decompressor):
        name = str(codec.to_dict().get("name")).removeprefix("numcodecs.")
        return [Decompressor(codec, _FORMATS[name]) if name in _FORMATS else codec]
    return [codec]


class Pipeline(BatchedCodecPipeline):
    """Zarr's own, with Billow's codecs put in, and up to a gibibyte of chunks to a batch."""

    @classmethod
    def from_codecs(cls, codecs: Iterable[Codec], *, batch_size: int | None = None) -> Self:
        ours = [new for codec in codecs for new in _through_billow(codec)]
        return super().from_codecs(ours, batch_size=batch_size)

    async def read(
        self, batch_info: Iterable[Any], out: NDBuffer, drop_axes: tuple[int, ...] = ()
    ) -> Any:
        wanted = list(batch_info)
        count = self.batch_size
        if wanted and any(isinstance(codec, Decompressor | _Shards) for codec in self):
            count = max(_BATCH_BYTES // max(_chunk_bytes(wanted[0][1]), 1), 1)
            count = min(count, _BATCH_SHARDS) if self.supports_partial_decode else count
        return await BatchedCodecPipeline.read(
            replace(self, batch_size=count), wanted, out, drop_axes
        )

    async def decode_partial_batch(self, batch_info: Iterable[Any]) -> Iterable[NDBuffer | None]:
        decode = super().decode_partial_batch
        shards = await _gather.together([decode([shard]) for shard in batch_info])
        return [array for arrays in shards for array in arrays]


register_pipeline(Pipeline)
