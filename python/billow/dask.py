"""Gives each Dask worker a device, and makes arrays whose blocks the workers read onto theirs."""

import fcntl
import importlib
import itertools
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Unpack
from urllib.parse import quote

import dask.array
import numpy as np
from distributed import Worker, WorkerPlugin

from billow._buffer import DeviceArray
from billow._containers import read_hdf5, read_zarr
from billow._devices import survey, use_device
from billow._layout import Selection, device_dtype
from billow._read import ReadOptions


def _machine_name(choice: str | int, ordinals: list[int]) -> str:
    """What every process of this machine calls a device.

    Launchers such as dask-cuda give each worker the GPUs in an order of its own, so one worker's
    `cuda:0` is another's `cuda:1`. `ordinals` has CUDA's number for each of `billow.devices()`.
    """
    name = str(choice).lower()
    if name.isdecimal() and int(name) < len(ordinals) and ordinals[int(name)] >= 0:
        name = f"cuda:{ordinals[int(name)]}"
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
    names = {f"cuda:{ordinal}": f"cuda:{gpu.strip()}" for ordinal, gpu in enumerate(visible) if gpu}
    return names.get(name, name)


def _try_lock(path: Path) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another has the lock."""
    descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def _claim_seat(names: list[str]) -> tuple[int, int]:
    """The first of the devices that have the fewest workers, and a descriptor that holds a seat.

    Each device has numbered seats, which are locks on files. One that is listed twice fills two
    seats in each round.
    """
    folder = Path(tempfile.gettempdir())
    next_seat = {name: itertools.count() for name in names}
    for index, name in itertools.cycle(enumerate(names)):
        file = f"billow-{os.getuid()}-{quote(name, safe='')}-seat-{next(next_seat[name])}"
        if (descriptor := _try_lock(folder / file)) is not None:
            return index, descriptor
    raise AssertionError


class DevicePerWorker(WorkerPlugin):
    """The worker processes of a machine take its devices in turn. One that replaces a dead worker
    gets that one's.

    `choices` are as for `billow.use_device`. By default they are the best device and all like it.
    """

    name = "billow-device"

    def __init__(self, choices: list[str | int] | None = None) -> None:
        self.choices = choices

    def setup(self, worker: Worker) -> None:
        found = survey()
        kinds = [(info.backend, info.kind) for info, _ in found]
        choices = self.choices or [index for index, kind in enumerate(kinds) if kind == kinds[0]]
        ordinals = [ordinal for _, ordinal in found]
        index, self._descriptor = _claim_seat([_machine_name(one, ordinals) for one in choices])
        self.device = use_device(choices[index])

    def teardown(self, worker: Worker) -> None:
        os.close(self._descriptor)


@dataclass(frozen=True)
class _Blocks:
    """What Dask takes for an array. A worker that indexes it reads to its own device."""

    read: Callable[[Selection], DeviceArray]
    shape: tuple[int, ...]
    chunks: tuple[int, ...] | None  # Dask makes its blocks of whole ones.
    dtype: np.dtype[Any]
    module: str

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, selection: Selection) -> Any:
        return importlib.import_module(self.module).asarray(self.read(selection))

    def to_dask(self, chunks: Any) -> Any:
        meta = importlib.import_module(self.module).empty((0,) * self.ndim, self.dtype)
        return dask.array.from_array(
            self, chunks, name=False, asarray=False, fancy=False, meta=meta
        )


def from_zarr(
    source: Any, chunks: Any = "auto", *, module: str = "cupy", **options: Unpack[ReadOptions]
) -> Any:
    """A Dask array whose blocks `read_zarr` reads. `module.asarray` gives them their type."""
    from billow._zarr_open import open_zarr

    if isinstance(source, os.PathLike) or (isinstance(source, str) and "://" not in source):
        source = os.path.abspath(source)  # The workers may be in other folders.
    array = open_zarr(source)
    dtype = device_dtype(array.dtype, str(array.store_path))
    read = partial(read_zarr, array, **options)
    return _Blocks(read, array.shape, array.shards or array.chunks, dtype, module).to_dask(chunks)


def from_hdf5(
    path: str | os.PathLike[str],
    name: str,
    chunks: Any = "auto",
    *,
    module: str = "cupy",
    **options: Unpack[ReadOptions],
) -> Any:
    """The same for a dataset of an HDF5 file."""
    import h5py

    with h5py.File(path, "r") as file:
        dataset = file[name]
        dtype = device_dtype(dataset.dtype, f"{file.filename}: {name}")
        read = partial(read_hdf5, os.path.abspath(path), name, **options)
        return _Blocks(read, dataset.shape, dataset.chunks, dtype, module).to_dask(chunks)
