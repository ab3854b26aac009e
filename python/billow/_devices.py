import atexit
import os
import sys
from typing import NamedTuple

from billow import _native
from billow._error import Error, warn


class DeviceInfo(NamedTuple):
    name: str
    backend: str  # "cuda", "wgpu", "reference" or "host"
    kind: str  # "gpu", "software", "reference" or "host"
    driver: str


def _python_path() -> list[str]:
    """Where pip may have put NVRTC."""
    return [folder for folder in sys.path if os.path.isdir(os.path.join(folder, "nvidia"))]


def _to_name(select: object) -> str:
    """It also takes a `torch.device`. The native module takes only valid Unicode."""
    return str(select).encode(errors="replace").decode()


def warn_for(chooser: _native.Chooser) -> None:
    """Issues the warnings that opening its device has given, perhaps on another thread."""
    for complaint in chooser.take_warnings():
        warn(complaint)


class _Registry:
    """The engines of this process by name. A device is opened on its first use."""

    def __init__(self) -> None:
        self.default = ""
        self._choosers: dict[str, _native.Chooser] = {}
        os.register_at_fork(after_in_child=self._choosers.clear)
        atexit.register(self._wait)

    def _wait(self) -> None:
        """A GPU may still be being made ready, with code that exit would tear down."""
        for chooser in list(self._choosers.values()):
            chooser.wait()

    def resolve(self, select: str | int | None) -> str:
        """The name that holds, once the defaults of the process and the environment are applied."""
        name = self.default if select is None else _to_name(select)
        return (name or _to_name(os.environ.get("BILLOW_DEVICE", "")) or "auto").lower()

    def chooser(self, select: str | int | None) -> _native.Chooser:
        """For work from host to host, which the host engine may do."""
        name = self.resolve(select)
        return self._choosers.get(name) or self._choosers.setdefault(
            name, _native.Chooser(name, _python_path())
        )

    def get(self, select: str | int | None) -> _native.Device:
        """For work that needs a device."""
        chooser = self.chooser(select)
        device = chooser.device()
        warn_for(chooser)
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

    `select` is "auto", "host", a back end, "cuda:N", an index into `devices()`, or part of a name.
    """
    if (device := device_or_none(select)) is None:
        info = DeviceInfo("host", "host", "host", _native.host_libraries())
    else:
        info = DeviceInfo(*device.describe())
    registry.default = _to_name(select)
    return info
