"""Translates the codecs in a Zarr array's metadata, of format 2 or 3."""

from typing import Any, NamedTuple

import numpy as np

from billow._layout import (
    Codec,
    CodecKind,
    Compression,
    Layout,
    Unsupported,
    fortran_order,
    layout_of,
)

# Billow's format for each of Zarr's and numcodecs' compressors.
FORMATS = {"zstd": "zstd", "gzip": "gzip", "zlib": "zlib", "lz4": "lz4-sized", "blosc": "blosc"}

# For each compressor, the highest level of its own library that Billow's default level stands for.
_USUAL_LEVELS = {"zstd": 3, "gzip": 6, "zlib": 6, "blosc": 5}
_BLOSC_SHUFFLES = ["noshuffle", "shuffle", "bitshuffle"]

type Named = list[tuple[str, dict[str, Any]]]  # The names and the settings of some codecs.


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
    compression: Compression  # Only for writing.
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


def _with_blosc(compression: Compression, settings: dict[str, Any], item_bytes: int) -> Compression:
    """A chunk's header names its codec, so LZ4 can stand in for any that Billow lacks."""
    codec, shuffle = settings.get("cname"), settings.get("shuffle", 1)
    element_bytes = settings.get("typesize") or item_bytes
    if shuffle in _BLOSC_SHUFFLES:
        shuffle = _BLOSC_SHUFFLES.index(shuffle)
    elif shuffle not in (0, 1, 2):  # It is left to the codec.
        shuffle = 2 if element_bytes == 1 else 1
    return compression._replace(
        blosc_codec=codec if codec in ("zstd", "zlib", "snappy") else "lz4",
        blosc_shuffle=shuffle,
        blosc_element_bytes=element_bytes if element_bytes < 256 else 1,
    )


def _bytes_codecs(named: Named, item_bytes: int) -> tuple[list[Codec], Compression]:
    compression = Compression()
    for name, settings in named:
        short = name.removeprefix("numcodecs.")
        level = settings.get("level", settings.get("clevel")) or 0
        if level > _USUAL_LEVELS.get(short, level):
            compression = compression._replace(level=min(level, 9))
        if short == "zstd":
            compression = compression._replace(checksum=bool(settings.get("checksum")))
        elif short == "blosc":
            compression = _with_blosc(compression, settings, item_bytes)
    return [_bytes_codec(*codec) for codec in named], compression


def _named(codecs: Any) -> Named:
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
    named: Named = []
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
            named.append((name, settings))
    layout = layout_of(metadata.shape, dtype, order)
    return Encoding(layout, chunk_shape, *_bytes_codecs(named, dtype.itemsize), sharding)


def _of_format_two(metadata: Any) -> Encoding:
    stock = [*(metadata.filters or ()), *filter(None, [metadata.compressor])]
    named = [(codec.codec_id, codec.get_config()) for codec in stock]
    order = fortran_order(len(metadata.shape)) if metadata.order == "F" else ()
    layout = layout_of(metadata.shape, metadata.dtype.to_native_dtype(), order)
    return Encoding(layout, tuple(metadata.chunks), *_bytes_codecs(named, layout.element_bytes))


def encoding_of(metadata: Any) -> Encoding:
    return _of_format_two(metadata) if metadata.zarr_format == 2 else _of_format_three(metadata)
