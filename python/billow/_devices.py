import os
import threading
from typing import NamedTuple

from billow import _native


class DeviceInfo(NamedTuple):
    name: str
    backend: str  # "cuda", "wgpu" or "reference"
    kind: str  # "gpu", "software" or "reference"
    driver: str


class _Registry:
    """The devices of this process, each opened on its first use."""

    def __init__(self) -> None:
        self.default = ""
        self._opened: dict[str, _native.Device] = {}
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def get(self, select: str | int | None) -> _native.Device:
        name = self.default if select is None else str(select)
        with self._lock:
            if name not in self._opened:
                self._opened[name] = _native.open_device(name)
            return self._opened[name]


registry = _Registry()


def devices() -> list[DeviceInfo]:
    """Every device, best first."""
    return [DeviceInfo(*description) for description in _native.list_devices()]


def use_device(select: str | int) -> DeviceInfo:
    """Opens a device, and makes it the default of this process.

    `select` is "auto", a back end, an index into `devices()`, or part of a name.
    """
    info = DeviceInfo(*registry.get(select).describe())
    registry.default = str(select)
    return info
