"""Decompresses zstd, LZ4, gzip, zlib and deflate data on a GPU."""

from billow import _native
from billow._batch import Batch, Status, decompress_batch
from billow._buffer import DeviceBuffer
from billow._decode import decompress, decompress_to_device
from billow._devices import DeviceInfo, devices, use_device
from billow._error import DataError, Error, TruncatedError
from billow._file import open
from billow._options import Format, Options, formats

__version__ = _native.version

__all__ = [
    "Batch",
    "DataError",
    "DeviceBuffer",
    "DeviceInfo",
    "Error",
    "Format",
    "Options",
    "Status",
    "TruncatedError",
    "decompress",
    "decompress_batch",
    "decompress_to_device",
    "devices",
    "formats",
    "open",
    "use_device",
]
