"""Compresses and decompresses data, and reads Zarr, HDF5 and NumPy files, on a GPU."""

from billow import _native
from billow._batch import Batch, Status, decompress_batch
from billow._buffer import DeviceArray, DeviceBuffer
from billow._containers import read_hdf5, read_zarr, write_zarr
from billow._decode import decompress, decompress_to_device
from billow._devices import DeviceInfo, devices, use_device
from billow._encode import CompressOptions, compress, compress_batch
from billow._error import DataError, Error, TruncatedError
from billow._file import open
from billow._files import decompress_files, slabs
from billow._options import Format, Options, formats
from billow._parquet import parquet_batches, read_parquet
from billow._read_numpy import read_npy, read_npz
from billow._reading import write_index
from billow._table import Column, Table

__version__ = _native.version

__all__ = [
    "Batch",
    "Column",
    "CompressOptions",
    "DataError",
    "DeviceArray",
    "DeviceBuffer",
    "DeviceInfo",
    "Error",
    "Format",
    "Options",
    "Status",
    "Table",
    "TruncatedError",
    "compress",
    "compress_batch",
    "decompress",
    "decompress_batch",
    "decompress_files",
    "decompress_to_device",
    "devices",
    "formats",
    "open",
    "parquet_batches",
    "read_hdf5",
    "read_npy",
    "read_npz",
    "read_parquet",
    "read_zarr",
    "slabs",
    "use_device",
    "write_index",
    "write_zarr",
]
