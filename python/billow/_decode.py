from collections.abc import Buffer
from typing import Any, Unpack

from billow import _native
from billow._buffer import DeviceBuffer
from billow._devices import registry, warn_for
from billow._error import warn_of_missing_end_marker
from billow._options import Format, Options, make_settings
from billow._output import fill


def decompress(data: Buffer, format: Format = "auto", **options: Unpack[Options]) -> bytes:
    """Decompresses all of `data`. The content tells the format, unless it is raw."""
    settings = make_settings(format, options)
    chooser = registry.chooser(options.get("device"))
    output, lacks_end_marker = _native.to_bytes(chooser, settings, data)
    warn_for(chooser)
    if lacks_end_marker:
        warn_of_missing_end_marker()
    return output


def decompress_to_device(
    data: Buffer, format: Format = "auto", *, out: Any = None, **options: Unpack[Options]
) -> DeviceBuffer:
    """The same, with the output left on the device, or put at the start of the array `out`."""

    def decode(decoder: _native.Decoder, place: _native.Buffer | None) -> _native.Buffer:
        output = decoder.to_device(data, place)
        if decoder.lacks_end_marker(data):
            warn_of_missing_end_marker()
        return output

    return fill(out, format, options, decode)
