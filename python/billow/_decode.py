from collections.abc import Buffer
from typing import Any, Unpack

from billow._buffer import DeviceBuffer
from billow._error import warn_of_missing_end_marker
from billow._options import Format, Options, make_decoder
from billow._output import fill


def decompress(data: Buffer, format: Format = "auto", **options: Unpack[Options]) -> bytes:
    """Decompresses all of `data`. The content tells the format, unless it is raw."""
    output, lacks_end_marker = make_decoder(format, options).to_bytes(data)
    if lacks_end_marker:
        warn_of_missing_end_marker()
    return output


def decompress_to_device(
    data: Buffer, format: Format = "auto", *, out: Any = None, **options: Unpack[Options]
) -> DeviceBuffer:
    """The same, with the output left on the device, or put at the start of the array `out`."""
    return fill(out, format, options, lambda decoder, place: decoder.to_device(data, place))
