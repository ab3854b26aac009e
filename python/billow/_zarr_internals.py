"""All that Billow uses of Zarr beyond its public API, which any release of Zarr may change."""

from typing import Any

import zarr
from packaging.version import Version
from zarr.codecs import ShardingCodec

from billow._error import warn

_TESTED = "3.4"  # With any third number. The extra in pyproject.toml says the same.

_release = Version(zarr.__version__).release[:2]
_advice = (
    f"billow.zarr is made for Zarr {_TESTED}, and this is {zarr.__version__}. "
    "Fix: install the extra `billow[zarr]`"
)
if _release < Version(_TESTED).release:
    raise ImportError(_advice)
try:
    from zarr.codecs._v2 import V2Codec
    from zarr.core.array import create_codec_pipeline
    from zarr.core.array_spec import ArraySpec
    from zarr.core.codec_pipeline import BatchedCodecPipeline
    from zarr.core.sync import sync
except ImportError as error:
    raise ImportError(_advice) from error
if _release > Version(_TESTED).release:
    warn(_advice)

__all__ = [
    "ArraySpec",
    "BatchedCodecPipeline",
    "V2Codec",
    "copy_as",
    "create_codec_pipeline",
    "place_in_shard",
    "sync",
]


def copy_as[T: ShardingCodec](kind: type[T], codec: ShardingCodec) -> T:
    """The same codec as an instance of a subclass, with the settings that are not stored too."""
    copy = object.__new__(kind)
    copy.__setstate__(codec.__getstate__())
    return copy


def place_in_shard(getter: Any) -> tuple[int, ...]:
    """The coordinates of the chunk that a shard's own byte getter reads."""
    return tuple(map(int, getter.chunk_coords))
