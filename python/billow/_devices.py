import os
import sys
import threading
import warnings
from typing import NamedTuple

from billow import _native

_PACKAGE = os.path.dirname(__file__)


class DeviceInfo(NamedTuple):
    name: str
    backend: str  # "cuda", "wgpu" or "reference"
    kind: str  # "gpu", "software" or "reference"
    driver: str


def _python_path() -> list[str]:
    """Where pip may have put NVRTC."""
    return [folder for folder in sys.path if os.path.isdir(os.path.join(folder, "nvidia"))]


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
            if name in self._opened:
                return self._opened[name]
            device, complaints = _native.open_device(name, _python_path())
            if (ordinal := device.cuda_ordinal()) >= 0:
                # All names of one GPU share its kernels and its pool of memory.
                device = self._opened.setdefault(f"cuda:{ordinal}", device)
            self._opened[name] = device
        for complaint in complaints:
            warnings.warn(complaint, RuntimeWarning, skip_file_prefixes=(_PACKAGE,))
        return device


registry = _Registry()


def devices() -> list[DeviceInfo]:
    """Every device, best first."""
    return [DeviceInfo(*description) for description in _native.list_devices(_python_path())]


def use_device(select: str | int) -> DeviceInfo:
    """Opens a device, and makes it the default of this process.

    `select` is "auto", a back end, "cuda:N", an index into `devices()`, or part of a name.
    """
    info = DeviceInfo(*registry.get(select).describe())
    registry.default = str(select)
    return info
