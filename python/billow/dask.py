"""Gives each Dask worker a device: `client.register_plugin(billow.dask.DevicePerWorker())`."""

import fcntl
import itertools
import os
import tempfile
from pathlib import Path

from distributed import Worker, WorkerPlugin

from billow._devices import devices, use_device


def _claim_seat(folder: Path) -> tuple[int, int]:
    """The lowest number that no living process has, and the descriptor that holds it."""
    for seat in itertools.count():
        path = folder / f"billow-{os.getuid()}-seat-{seat}"
        descriptor = os.open(path, os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
        else:
            return seat, descriptor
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
        seat, self._descriptor = _claim_seat(Path(tempfile.gettempdir()))
        choices = self.choices or self._best()
        self.device = use_device(choices[seat % len(choices)])

    def teardown(self, worker: Worker) -> None:
        os.close(self._descriptor)

    @staticmethod
    def _best() -> list[str | int]:
        kinds = [(device.backend, device.kind) for device in devices()]
        return [index for index, kind in enumerate(kinds) if kind == kinds[0]]
