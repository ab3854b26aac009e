import io
import os
import re
from typing import IO, Any, Literal, Unpack, cast, overload

from billow._encode import CompressOptions
from billow._error import invalid_argument
from billow._options import Format, Options
from billow._reading import File, Path, Reader
from billow._writer import Writable, Writer

_BUFFER_BYTES = 1 << 16


@overload
def open(
    file: File,
    mode: Literal["r", "rb"] = "rb",
    *,
    format: Format = "auto",
    index: Path | None = None,
    **options: Unpack[Options],
) -> IO[bytes]: ...


@overload
def open(
    file: File,
    mode: Literal["rt"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    index: Path | None = None,
    **options: Unpack[Options],
) -> IO[str]: ...


@overload
def open(
    file: Path | Writable,
    mode: Literal["w", "wb", "a", "ab", "x", "xb"],
    *,
    format: Format = "auto",
    level: int | None = None,
    **options: Unpack[CompressOptions],
) -> IO[bytes]: ...


@overload
def open(
    file: Path | Writable,
    mode: Literal["wt", "at", "xt"],
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    level: int | None = None,
    **options: Unpack[CompressOptions],
) -> IO[str]: ...


def open(
    file: Any,
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    format: Format = "auto",
    **options: Any,
) -> IO[Any]:
    """Opens a compressed file, by name or as a binary file object, as `gzip.open` does.

    `index` is the path of a gzip file's index, for `seek`. One beside the file is found without it.
    For writing, "auto" is the format of the name's suffix, or else zstd.
    """
    if not re.fullmatch("[rwax][bt]?", mode):
        raise invalid_argument(f"the mode is {mode!r}", "pass r, w, a or x, and then b or t")
    method = "read" if mode[0] == "r" else "write"
    if not isinstance(file, str | bytes | os.PathLike) and not hasattr(file, method):
        raise TypeError(f"`file` must be a path or have `{method}`, and is {type(file).__name__}")
    if mode[1:] == "t":
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # Before a file is emptied.
    binary: Any
    if method == "read":
        index = options.pop("index", None)
        reader = Reader(file, format, cast(Options, options), index)
        binary = io.BufferedReader(reader, _BUFFER_BYTES)
    else:
        level = options.pop("level", None)
        binary = Writer(file, mode[0], format, level, cast(CompressOptions, options))
    return io.TextIOWrapper(binary, encoding, errors, newline) if mode[1:] == "t" else binary
