"""Checks what callers pass, so that the native module gets only what it can take."""

import operator
import re
from collections.abc import Buffer, Mapping
from typing import Any, TypedDict

from billow import _native
from billow._devices import registry
from billow._error import invalid_argument

type Format = str  # "auto", or one of `formats()`.

_FORMATS = ["auto", *_native.format_names()]
_LARGEST_SIZE = (1 << 64) - 1
_SIZE_WITH_UNIT = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])I?)?B?\s*", re.ASCII)


class Options(TypedDict, total=False):
    """The keywords that every way to decompress takes."""

    dictionary: Buffer
    verify: bool  # Whether checksums are; by default, yes.
    max_output: int | str  # In bytes, or with a unit as in "2G".
    memory: int | str  # The budget of working memory; by default, "1G".
    device: str | int  # As for `use_device`.
    allow_stray_bytes: bool  # Whether input may go undecoded, after a gzip member or zlib stream.


def formats() -> list[str]:
    """The names that `format` takes, besides "auto"."""
    return _native.format_names()


def to_size(name: str, value: Any) -> int:
    """A number of bytes. Units are powers of 1,024, as on the command line."""
    if type(value) is int and 0 <= value <= _LARGEST_SIZE:  # A batch asks for each of its chunks.
        return value
    if isinstance(value, str):
        match = _SIZE_WITH_UNIT.fullmatch(value.upper())
        if match is None:
            raise invalid_argument(f"`{name}` is {value!r}", "pass a size such as 4096 or '256M'")
        size = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    elif isinstance(value, float) and value.is_integer():
        size = int(value)
    else:
        try:
            size = operator.index(value)
        except TypeError:
            raise TypeError(f"`{name}` must be a whole number of bytes, not {value!r}") from None
    if size < 0:
        raise invalid_argument(f"`{name}` is {size}", "pass a size that is not negative")
    return min(size, _LARGEST_SIZE)


def require_known(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        listed = ", ".join(known.__annotations__)
        raise TypeError(f"there is no option `{min(unknown)}`; the options are {listed}")


def make_settings(format: Format, options: Options) -> _native.Settings:
    require_known(options, Options)
    if format not in _FORMATS:
        raise invalid_argument(
            f"there is no format `{format}`", f"choose one of {', '.join(_FORMATS)}"
        )
    dictionary = options.get("dictionary")
    if not isinstance(dictionary, Buffer | None):
        raise TypeError(f"`dictionary` must be bytes, not {type(dictionary).__name__}")
    max_output, memory = options.get("max_output"), options.get("memory")
    return _native.Settings(
        format=format,
        dictionary=b"" if dictionary is None else dictionary,
        verify=bool(options.get("verify", True)),
        allow_stray_bytes=bool(options.get("allow_stray_bytes")),
        max_output=None if max_output is None else to_size("max_output", max_output),
        memory=None if memory is None else to_size("memory", memory),
    )


def make_decoder(
    format: Format, options: Options, device: _native.Device | None = None
) -> _native.Decoder:
    """With no `device`, it opens the one that the options name, once all else has passed."""
    settings = make_settings(format, options)
    return _native.Decoder(device or registry.get(options.get("device")), settings)
