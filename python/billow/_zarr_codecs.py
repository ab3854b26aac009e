"""Translates the codecs in a Zarr array's metadata, of format 2 or 3."""

from typing import Any, NamedTuple

import numpy as np

from billow._layout import Codec, CodecKind, Layout, Unsupported, fortran_order, layout_of

# Billow's format for each of Zarr's and numcodecs' compressors.
FORMATS = {"zstd": "zstd", "gzip": "gzip", "zlib": "zlib", "lz4": "lz4-sized", "blosc": "blosc"}


class Sharding(NamedTuple):
    chunks_per_shard: tuple[int, ...]
    index_order: tuple[int, ...]  # The array's axes, from the index's slowest to its fastest.
    index_dtype: np.dtype[Any]
    has_checksum: bool
    is_at_end: bool


class Encoding(NamedTuple):
    layout: Layout
    chunk_shape: tuple[int, ...]  # In a sharded array, that of the inner chunks.
    codecs: list[Codec]
    sharding: Sharding | None = None


def _bytes_codec(name: str, settings: dict[str, Any]) -> Codec:
    short = name.removeprefix("numcodecs.")
    if short in FORMATS:
        return Codec(CodecKind.COMPRESSION, FORMATS[short])
    if short == "shuffle":
        return Codec(CodecKind.BYTE_SHUFFLE, element_bytes=max(settings.get("elementsize", 4), 1))
    if short == "crc32c" and settings.get("location") in (None, "end"):
        return Codec(CodecKind.CRC32C)
    if short == "fletcher32":
        return Codec(CodecKind.FLETCHER32)
    raise Unsupported(f"the codec `{name}`")


def _named(codecs: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(codec["name"], codec.get("configuration") or {}) for codec in codecs]


def _with_endian(dtype: np.dtype[Any], settings: dict[str, Any]) -> np.dtype[Any]:
    return dtype.newbyteorder(">" if settings.get("endian") == "big" else "<")


def _sharding(
    settings: dict[str, Any], chunks_per_shard: tuple[int, ...], order: tuple[int, ...]
) -> Sharding:
    index_codecs = _named(settings["index_codecs"])
    names = [name for name, _ in index_codecs]
    if names not in (["bytes"], ["bytes", "crc32c"]):
        raise Unsupported(f"a shard's index with the codecs `{'`, `'.join(names)}`")
    dtype = _with_endian(np.dtype(np.uint64), index_codecs[0][1])
    is_at_end = settings.get("index_location", "end") == "end"
    return Sharding(chunks_per_shard, order, dtype, "crc32c" in names, is_at_end)


def _of_format_three(metadata: Any) -> Encoding:
    chunk_shape = getattr(metadata.chunk_grid, "chunk_shape", None)
    if chunk_shape is None:
        raise Unsupported("chunks of several shapes")
    axes = tuple(range(len(metadata.shape)))
    order, dtype, sharding = axes, metadata.dtype.to_native_dtype(), None
    codecs = []
    rest = _named(codec.to_dict() for codec in metadata.codecs)
    while rest:
        name, settings = rest.pop(0)
        if name == "transpose":
            order = tuple(order[axis] for axis in settings["order"])
        elif name == "bytes":
            dtype = _with_endian(dtype, settings)
        elif name == "sharding_indexed":
            if sharding or rest:
                raise Unsupported("shards that are themselves encoded")
            inner = tuple(settings["chunk_shape"][order.index(axis)] for axis in axes)
            per_shard = tuple(whole // part for whole, part in zip(chunk_shape, inner, strict=True))
            chunk_shape, sharding = inner, _sharding(settings, per_shard, order)
            rest = _named(settings["codecs"])
        else:
            codecs.append(_bytes_codec(name, settings))
    return Encoding(layout_of(metadata.shape, dtype, order), chunk_shape, codecs, sharding)


def _of_format_two(metadata: Any) -> Encoding:
    stock = [*(metadata.filters or ()), *filter(None, [metadata.compressor])]
    codecs = [_bytes_codec(codec.codec_id, codec.get_config()) for codec in stock]
    order = fortran_order(len(metadata.shape)) if metadata.order == "F" else ()
    layout = layout_of(metadata.shape, metadata.dtype.to_native_dtype(), order)
    return Encoding(layout, tuple(metadata.chunks), codecs)


def encoding_of(metadata: Any) -> Encoding:
    return _of_format_two(metadata) if metadata.zarr_format == 2 else _of_format_three(metadata)
