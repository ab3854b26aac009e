"""The calls for Zarr and HDF5. Each imports its format's library when it is first called."""

import contextlib
import functools
from typing import Any, Unpack

from billow._buffer import DeviceArray
from billow._error import invalid_argument, require
from billow._layout import Selection, Unsupported
from billow._read import ReadOptions, Target, read_selection


def read_zarr(
    source: Any, selection: Selection = ..., out: Any = None, **options: Unpack[ReadOptions]
) -> DeviceArray:
    """Reads a Zarr array onto the device. `source` is a path, a store or a `zarr.Array`."""
    require("zarr", "zarr")
    from billow._zarr_chunks import chunks_of, read_chunks
    from billow._zarr_open import open_zarr

    array = open_zarr(source)

    def read(target: Target) -> None:
        if not array.config.read_missing_chunks:
            raise Unsupported("the setting `read_missing_chunks=False`")
        read_chunks(chunks_of(array), target)

    return read_selection(str(array.store_path), array, selection, out, options, read)


def write_zarr(
    array: Any, data: Any, selection: Selection = ..., **options: Unpack[ReadOptions]
) -> None:
    """Does `array[selection] = data`, and encodes the chunks on the device.

    `array` is a `zarr.Array`, or the path or store of one. `data` is on a device or on the host.
    """
    require("zarr", "zarr")
    from billow._zarr_write import write_selection

    write_selection(array, data, selection, options)


def read_hdf5(
    file: Any,
    name: str,
    selection: Selection = ...,
    out: Any = None,
    **options: Unpack[ReadOptions],
) -> DeviceArray:
    """Reads a dataset of an HDF5 or netCDF-4 file onto the device.

    `file` is a path, a binary file object, or an open file or group of h5py.
    """
    require("h5py", "hdf5")
    import h5py

    from billow._hdf5_chunks import ByH5py, read_dataset

    is_open = isinstance(file, h5py.Group)
    with contextlib.nullcontext(file) if is_open else h5py.File(file, "r") as group:
        dataset = group[name]
        subject = f"{dataset.file.filename}: {dataset.name}"
        if getattr(dataset, "shape", None) is None:
            raise invalid_argument(f"{subject} is not a dataset with a shape", "name one that is")
        read = functools.partial(read_dataset, dataset, subject)
        return read_selection(subject, ByH5py(dataset, subject), selection, out, options, read)
