"""Compression of one buffer or array, and of a batch of chunks."""

import itertools
import operator
from collections.abc import Buffer, Iterable
from typing import Any, Literal, TypedDict, Unpack

from billow import _native
from billow._batch import Batch, Status
from billow._buffer import DeviceBuffer
from billow._devices import registry, warn_for
from billow._error import invalid_argument
from billow._options import require_known, to_size
from billow._output import agreed_device, is_resident, resident

SUFFIXES = dict(_native.written_formats())
_SHUFFLES = ["none", "bytes", "bits"]
_BLOSC_CODECS = ["lz4", "zstd", "zlib", "snappy"]


class CompressOptions(TypedDict, total=False):
    """The keywords that every way to compress takes."""

    checksum: bool  # Whether zstd and LZ4 frames get theirs; by default, yes.
    seekable: bool  # Whether zstd is in its seekable format, and gzip is BGZF.
    reproducible: bool  # Whether only kernels may do it, whose bytes are the same on every device.
    memory: int | str  # The budget of working memory; by default, "1G".
    device: str | int  # As for `use_device`.
    # These three are for Blosc.
    codec: Literal["lz4", "zstd", "zlib", "snappy"]
    shuffle: Literal["none", "bytes", "bits"]
    element_bytes: int


def _require_one_of(name: str, value: object, choices: list[str]) -> None:
    if value not in choices:
        raise invalid_argument(f"`{name}` is {value!r}", f"choose one of {', '.join(choices)}")


def _to_number(name: str, value: Any, largest: int) -> int:
    number = operator.index(value)
    if not 1 <= number <= largest:
        raise invalid_argument(f"`{name}` is {number}", f"pass one from 1 to {largest}")
    return number


def make_encoder(format: str, level: int | None, options: CompressOptions) -> _native.Encoder:
    require_known(options, CompressOptions)
    _require_one_of("format", format, [*SUFFIXES, "bgzf"])
    codec, shuffle = options.get("codec", "lz4"), options.get("shuffle", "bytes")
    _require_one_of("codec", codec, _BLOSC_CODECS)
    _require_one_of("shuffle", shuffle, _SHUFFLES)
    memory = options.get("memory")
    return _native.Encoder(
        format="gzip" if format == "bgzf" else format,
        level=None if level is None else _to_number("level", level, 9),
        checksum=bool(options.get("checksum", True)),
        seekable=bool(options.get("seekable")) or format == "bgzf",
        memory=None if memory is None else to_size("memory", memory),
        codec=codec,
        shuffle=_SHUFFLES.index(shuffle),
        element_bytes=_to_number("element_bytes", options.get("element_bytes", 1), 255),
    )


def chooser_for(options: CompressOptions) -> _native.Chooser:
    chooser = registry.chooser(options.get("device"))
    return chooser.without_host() if options.get("reproducible") else chooser


def _on_its_device(data: Any, options: CompressOptions) -> DeviceBuffer:
    buffer = resident(data)
    agreed_device(buffer._native.device(), options.get("device"), "the input")
    return buffer


def compress(
    data: Buffer | Any,
    format: str = "zstd",
    level: int | None = None,
    **options: Unpack[CompressOptions],
) -> bytes:
    """Compresses any buffer, or an array on a device. Levels run from 1, the fastest, to 9."""
    encoder = make_encoder(format, level, options)
    if is_resident(data):
        buffer = _on_its_device(data, options)
        return encoder.compress_resident(buffer._native)
    chooser = chooser_for(options)
    output = encoder.compress(chooser, data)
    warn_for(chooser)
    return output


def compress_batch(
    chunks: Iterable[Buffer] | Any,
    format: str = "zstd",
    level: int | None = None,
    *,
    extents: Iterable[tuple[int, int]] | None = None,
    **options: Unpack[CompressOptions],
) -> Batch:
    """Compresses independent chunks at once. The results lie end to end on the device.

    With `extents`, `chunks` is one array on a device, and each chunk an offset and a size.
    """
    encoder = make_encoder(format, level, options)
    if extents is None:
        parts = list(chunks)
        lengths = [memoryview(part).nbytes for part in parts]
        places = list(zip(itertools.accumulate(lengths, initial=0), lengths, strict=False))
        data = DeviceBuffer(registry.get(options.get("device")).gather(parts))
    else:
        places = [(to_size("extents", at), to_size("extents", size)) for at, size in extents]
        data = _on_its_device(chunks, options)
    output, offsets, sizes = encoder.resident_batch(data._native, places)
    consumed = [size for _, size in places]
    return Batch(DeviceBuffer(output), offsets, sizes, [Status.OK] * len(sizes), consumed)
