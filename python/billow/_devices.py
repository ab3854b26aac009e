import os
import sys
import threading
from typing import NamedTuple

from billow import _native
from billow._error import Error, warn


class DeviceInfo(NamedTuple):
    name: str
    backend: str  # "cuda", "wgpu" or "reference"
    kind: str  # "gpu", "software" or "reference"
    driver: str


def _python_path() -> list[str]:
    """Where pip may have put NVRTC."""
    return [folder for folder in sys.path if os.path.isdir(os.path.join(folder, "nvidia"))]


def _to_name(select: object) -> str:
    """It also takes a `torch.device`. The native module takes only valid Unicode."""
    return str(select).encode(errors="replace").decode()


class _Registry:
    """The devices of this process, each opened on its first use."""

    def __init__(self) -> None:
        self.default = ""
        self._opened: dict[str, _native.Device] = {}
        self._renew_lock()
        os.register_at_fork(after_in_child=self._renew_lock)

    def _renew_lock(self) -> None:
        self._lock = threading.Lock()

    def resolve(self, select: str | int | None) -> str:
        """The name that holds, once the defaults of the process and the environment are applied."""
        name = self.default if select is None else _to_name(select)
        return (name or _to_name(os.environ.get("BILLOW_DEVICE", "")) or "auto").lower()

    def get(self, select: str | int | None) -> _native.Device:
        name = self.default if select is None else _to_name(select)
        with self._lock:
            if name in self._opened:
                return self._opened[name]
            device, complaints = _native.open_device(name, _python_path())
            if (ordinal := device.cuda_ordinal()) >= 0:
                # All names of one GPU share its kernels and its pool of memory.
                device = self._opened.setdefault(f"cuda:{ordinal}", device)
            self._opened[name] = device
        for complaint in complaints:
            warn(complaint)
        return device


registry = _Registry()


def device_or_none(select: str | int | None = None) -> _native.Device | None:
    """The device that `select` names, or None if the host is to do the work.

    That is so if "host" is named, or if nothing is and the machine has no device at all.
    """
    name = registry.resolve(select)
    if name == "host":
        return None
    try:
        return registry.get(select)
    except Error as error:
        if name == "auto" and error.code == "no_device":
            return None
        raise


def survey() -> list[tuple[DeviceInfo, int]]:
    """Every device, best first, with the number that CUDA knows it by or else -1."""
    return [(DeviceInfo(*info), ordinal) for info, ordinal in _native.list_devices(_python_path())]


def devices() -> list[DeviceInfo]:
    """Every device, best first."""
    return [info for info, _ in survey()]


def use_device(select: str | int) -> DeviceInfo:
    """Opens a device, and makes it the default of this process.

    `select` is "auto", a back end, "cuda:N", an index into `devices()`, or part of a name.
    """
    info = DeviceInfo(*registry.get(select).describe())
    registry.default = _to_name(select)
    return info
