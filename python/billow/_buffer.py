import enum
from typing import Any

import numpy as np
import numpy.typing as npt

from billow import _cuda, _native
from billow._error import invalid_argument


class DLPackDevice(enum.IntEnum):
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    CUDA_MANAGED = 13


DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}  # For each of NumPy's kinds.
_HOST = (DLPackDevice.CPU, 0)
_NUMPY_TAKES_MAX_VERSION = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


class _OnDevice:
    """Elements in C order, which other libraries can take."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    def __init__(self, native: _native.Buffer, owner: object) -> None:
        self._native = native
        self._owner = owner

    def numpy(self) -> npt.NDArray[Any]:
        """A copy on the host."""
        host = np.empty(len(self._native), np.uint8)
        self._native.read_into(host.data)
        return host.view(self.dtype).reshape(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if copy is False:
            raise ValueError(self._needs_copy())
        return np.asarray(self.numpy(), dtype)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self.__dlpack_device__() == _HOST:
            raise AttributeError(f"a buffer on {self._device_name()} is not a CUDA array")
        return {
            "version": 3,
            "shape": self.shape,
            "strides": None,
            "typestr": self.dtype.str,
            "data": (self._native.address() if len(self._native) else 0, False),
            "stream": None,  # The bytes are complete, so there is none to wait for.
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        ordinal = self._native.device().cuda_ordinal()
        return (DLPackDevice.CUDA, ordinal) if ordinal >= 0 else _HOST

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        # The bytes are complete, so no stream has to wait. Freeing them waits for every stream.
        own = self.__dlpack_device__()
        wanted = own if dl_device is None else tuple(dl_device)
        if wanted == _HOST:
            if copy is False:
                raise BufferError(self._needs_copy())
            if _NUMPY_TAKES_MAX_VERSION:
                return self.numpy().__dlpack__(max_version=max_version)
            return self.numpy().__dlpack__()
        if wanted != own:
            raise BufferError(f"a buffer on {self._device_name()} cannot go to device {wanted}")
        exported = self._copy_on_cuda() if copy else self
        element = (DLPACK_CODES[self.dtype.kind], 8 * self.dtype.itemsize)
        view = exported._native.view_on_cuda(exported, self.shape, *element)
        return view.__dlpack__(max_version=max_version)

    def _copy_on_cuda(self) -> "DeviceBuffer":
        device = self._native.device()
        twin = device.allocate(len(self._native))
        with _cuda.current_gpu(device.cuda_ordinal()):
            _cuda.copy(twin.address(), self._native.address(), len(twin))
        return DeviceBuffer(twin)

    def _device_name(self) -> str:
        device = self._native.device()
        return (
            device.describe()[1] if device.cuda_ordinal() < 0 else f"cuda:{device.cuda_ordinal()}"
        )

    def _needs_copy(self) -> str:
        return f"a buffer on {self._device_name()} reaches the host only as a copy"


class DeviceBuffer(_OnDevice):
    """Bytes on a device. `torch.from_dlpack` and CuPy take them: from CUDA with no copy."""

    dtype = np.dtype(np.uint8)

    def __init__(self, native: _native.Buffer, owner: object = None) -> None:
        super().__init__(native, owner)
        self.shape = (len(native),)

    def __repr__(self) -> str:
        return f"<billow.DeviceBuffer of {len(self):,} bytes on {self._device_name()}>"

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, part: slice) -> "DeviceBuffer":
        if not isinstance(part, slice):
            raise TypeError("a DeviceBuffer can only be sliced; `numpy()` gives its elements")
        indices = range(len(self))[part]
        if indices.step != 1:
            raise invalid_argument("a slice of a buffer has a step", "leave it out")
        return self._slice(indices.start, len(indices))

    def _slice(self, first: int, count: int) -> "DeviceBuffer":
        return DeviceBuffer(self._native.slice(first, count), self._owner)

    def __bytes__(self) -> bytes:
        return self.numpy().tobytes()


class DeviceArray(_OnDevice):
    """An array on a device. PyTorch, CuPy and JAX take it: from CUDA with no copy."""

    def __init__(self, data: DeviceBuffer, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        super().__init__(data._native, data._owner)
        self.data = data
        self.shape = shape
        self.dtype = dtype

    def __repr__(self) -> str:
        return f"<billow.DeviceArray of {self.dtype}, shape {self.shape}, on {self._device_name()}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def nbytes(self) -> int:
        return len(self.data)
