"""Decompresses zstd, LZ4, gzip, zlib and deflate data on a GPU."""

from billow._batch import Batch, Status, decompress_batch
from billow._buffer import DeviceBuffer
from billow._decode import Format, Options, decompress, decompress_to_device
from billow._devices import DeviceInfo, devices, use_device
from billow._error import Error
from billow._file import open

__all__ = [
    "Batch",
    "DeviceBuffer",
    "DeviceInfo",
    "Error",
    "Format",
    "Options",
    "Status",
    "decompress",
    "decompress_batch",
    "decompress_to_device",
    "devices",
    "open",
    "use_device",
]
