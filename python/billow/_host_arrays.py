"""What the readers give on a machine with no device: the same members, with host memory behind."""

from typing import Any

import numpy as np
import numpy.typing as npt

from billow._buffer import DeviceArray, DeviceBuffer, DLPackDevice, _OnDevice


class _OnHost(_OnDevice):
    def __init__(self, values: npt.NDArray[Any]) -> None:
        self._values = np.require(values, requirements=["C", "W"])
        self.shape, self.dtype = values.shape, values.dtype

    def numpy(self) -> npt.NDArray[Any]:
        """The elements themselves, since they are on the host already."""
        return self._values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        return np.array(self._values, dtype) if copy else np.asarray(self._values, dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (DLPackDevice.CPU, 0)

    def __dlpack__(self, **options: Any) -> Any:
        return self._values.__dlpack__(**options)

    def _device_name(self) -> str:
        return "the host"


class HostBuffer(_OnHost, DeviceBuffer):
    def __len__(self) -> int:
        return len(self._values)

    def _slice(self, first: int, count: int) -> "HostBuffer":
        return HostBuffer(self._values[first : first + count])


class HostArray(_OnHost, DeviceArray):
    def __init__(self, values: npt.NDArray[Any]) -> None:
        super().__init__(values)
        self.data = HostBuffer(self._values.reshape(-1).view(np.uint8))
