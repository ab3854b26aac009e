from collections.abc import Buffer
from typing import Any, Literal, TypedDict, Unpack

from billow import _native
from billow._buffer import DeviceBuffer, filling
from billow._devices import registry

type Format = Literal["auto", "gzip", "zlib", "deflate", "zstd", "lz4", "lz4-block"]


class Options(TypedDict, total=False):
    """The keywords that every way to decompress takes."""

    dictionary: Buffer
    verify: bool  # Whether checksums are; by default, yes.
    max_output: int  # In bytes.
    memory: int  # The budget of working memory; by default, 1 GiB.
    device: str | int  # As for `use_device`.


def prepare(
    format: Format,
    *,
    dictionary: Buffer | None = None,
    verify: bool = True,
    max_output: int | None = None,
    memory: int | None = None,
    device: str | int | None = None,
) -> tuple[_native.Device, _native.Decoder]:
    opened = registry.get(device)
    words = b"" if dictionary is None else dictionary
    return opened, _native.Decoder(opened, format, words, verify, max_output, memory)


def decompress(data: Buffer, format: Format = "auto", **options: Unpack[Options]) -> bytes:
    """Decompresses all of `data`. The content tells the format, unless it is raw."""
    inputs = [b"", data]
    pieces: list[bytes] = []
    prepare(format, **options)[1].stream(inputs.pop, pieces.append)
    return b"".join(pieces)


def decompress_to_device(
    data: Buffer, format: Format = "auto", *, out: Any = None, **options: Unpack[Options]
) -> DeviceBuffer:
    """The same, with the output left on the device, or put at the start of the array `out`."""
    device, decoder = prepare(format, **options)
    return filling(out, device, lambda wrapped: decoder.to_device(data, wrapped))
