"""Gives each Dask worker a device: `client.register_plugin(billow.dask.DevicePerWorker())`."""

import fcntl
import itertools
import os
import tempfile
from pathlib import Path
from urllib.parse import quote

from distributed import Worker, WorkerPlugin

from billow._devices import survey, use_device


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
