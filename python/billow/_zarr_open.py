"""Opens a Zarr array. By path, Zarr's own call takes longer than the reading of a chunk."""

import functools
import json
import os
from pathlib import Path
from typing import Any, Literal

import zarr
from zarr.storage import LocalStore, StorePath

from billow._error import invalid_argument


@functools.lru_cache(maxsize=64)
def _array_in(folder: str, description: bytes, is_format_two: bool) -> Any:
    """The metadata is read at every call and is part of the key, so no entry is ever stale."""
    metadata = json.loads(description)
    if not is_format_two and metadata["node_type"] != "array":
        raise ValueError("it is a group")
    return zarr.Array.from_dict(StorePath(LocalStore(folder, read_only=True)), metadata)


def _open_folder(folder: str) -> Any:
    try:
        return _array_in(folder, Path(folder, "zarr.json").read_bytes(), False)
    except FileNotFoundError:
        return _array_in(folder, Path(folder, ".zarray").read_bytes(), True)


def open_array(source: Any, mode: Literal["r", "r+"]) -> Any:
    """As Zarr's own call, but a group's error says what to do."""
    try:
        return zarr.open_array(source, mode=mode)
    except (FileNotFoundError, ValueError) as problem:
        try:
            group = zarr.open_group(source, mode="r")
        except (FileNotFoundError, ValueError):
            raise problem from None
    example = next(iter(group.array_keys()), "NAME")
    raise invalid_argument(f"{source} is a group", f"name one of its arrays, as {source}/{example}")


def open_zarr(source: Any) -> Any:
    """`source` is a path, a store or a `zarr.Array`. The array is only for reading its elements."""
    if isinstance(source, zarr.Array):
        return source
    if isinstance(source, str | os.PathLike):
        source = os.fspath(source)
        try:
            return _open_folder(source)
        except (OSError, ValueError, KeyError, TypeError):
            pass  # It may be a URL. Otherwise Zarr has the words for what is wrong.
    return open_array(source, "r")
