"""The data that is written to a selection, wherever it is and however it is laid out."""

import ctypes
import math
from typing import Any

import numpy as np

from billow import _cuda, _native
from billow._buffer import DLPACK_CODES, DeviceArray, DeviceBuffer
from billow._devices import registry
from billow._error import invalid_argument
from billow._layout import Values
from billow._output import gpu_of

_KINDS = {code: kind for kind, code in DLPACK_CODES.items()}


def _c_strides(shape: tuple[int, ...], item_bytes: int) -> list[int]:
    return [math.prod(shape[axis + 1 :]) * item_bytes for axis in range(len(shape))]


def _broadcast(shape: tuple[int, ...], strides: list[int], to: tuple[int, ...]) -> list[int]:
    """The strides for the shape `to`, by the rules of NumPy's assignment."""
    missing = len(to) - len(shape)
    axes = [(1, 0)] * missing + list(zip(shape, strides, strict=True))
    wanted = (1,) * -missing + to
    if any(size not in (1, full) for (size, _), full in zip(axes, wanted, strict=True)):
        problem = f"the data has the shape {shape}, and the selection {to}"
        raise invalid_argument(problem, "give it that shape, or one that broadcasts to it")
    return [stride if size > 1 else 0 for size, stride in axes[len(axes) - len(to) :]]


class Data:
    """It has an axis for each of the array's, once `fit` has been called."""

    def __init__(self, data: Any, dtype: np.dtype[Any]) -> None:
        """Data on the host is converted to `dtype`, as it is read. Any other must have it."""
        self.dtype = dtype
        self._first = 0
        self._keeper: object = data
        self.buffer: _native.Buffer | None = None
        if getattr(data, "requires_grad", False):
            data = data.detach()
        if isinstance(data, DeviceArray | DeviceBuffer) and hasattr(data, "_native"):
            self._require_dtype(data.dtype.name)
            self.buffer = data._native
            self._shape, self._strides = data.shape, _c_strides(data.shape, dtype.itemsize)
        elif (ordinal := gpu_of(data)) is not None:
            with _cuda.current_gpu(ordinal):
                self._wrap(registry.get(f"cuda:{ordinal}"), self._describe(data))
        else:
            self._host = np.asarray(data, None if hasattr(data, "dtype") else dtype)
            self._shape, self._strides = self._host.shape, list(self._host.strides)

    def _require_dtype(self, name: str) -> None:
        if name != self.dtype.name:
            problem = f"the data on the device has the dtype {name}, and the array {self.dtype}"
            raise invalid_argument(problem, "convert it first")

    def _describe(self, data: Any) -> int:
        """Gives the address of a CUDA array, and waits for the work that the caller has on it."""
        item_bytes = self.dtype.itemsize
        if hasattr(data, "__dlpack_device__"):
            capsule = data.__dlpack__(stream=_cuda.LEGACY_DEFAULT_STREAM)
            self._keeper, address, shape, steps, code, bits = _native.take_strided(capsule)
            known = code in _KINDS and bits >= 8
            self._require_dtype(
                np.dtype(f"{_KINDS[code]}{bits // 8}").name if known else data.dtype
            )
            # CuPy divides a negative stride as if it were unsigned, which the wrap undoes.
            self._strides = [ctypes.c_int64(step * item_bytes).value for step in steps]
            self._shape = tuple(shape)
            return address
        interface = data.__cuda_array_interface__
        self._require_dtype(str(np.dtype(interface["typestr"])))
        self._shape = tuple(interface["shape"])
        self._strides = list(interface.get("strides") or _c_strides(self._shape, item_bytes))
        if stream := interface.get("stream"):
            _cuda.wait_for(stream)
        return int(interface["data"][0] or 0)

    def _wrap(self, device: _native.Device, address: int) -> None:
        if 0 in self._shape:
            self.buffer = device.allocate(0)
            return
        reaches = [(size - 1) * step for size, step in zip(self._shape, self._strides, strict=True)]
        self._first = -sum(reach for reach in reaches if reach < 0)
        size = sum(map(abs, reaches)) + self.dtype.itemsize
        self.buffer = device.wrap(address - self._first, size)

    def fit(self, shape: tuple[int, ...], lengths: tuple[int, ...]) -> None:
        """`lengths` is the selection's `shape`, with a 1 for each axis that an integer selects."""
        strides = _broadcast(self._shape, self._strides, shape)
        moving = (stride for stride, size in zip(strides, shape, strict=True) if size != 1)
        self._strides = [0 if length == 1 else next(moving) for length in lengths]
        self._shape = lengths
        if self.buffer is None:
            self._host = np.lib.stride_tricks.as_strided(self._host, lengths, self._strides)

    def on_host(self) -> Any:
        """All of it. Data on a device is copied."""
        if self.buffer is None:
            return self._host
        copy = DeviceBuffer(self.buffer).numpy()
        return np.ndarray(self._shape, self.dtype, copy, self._first, self._strides)

    def part(self, device: _native.Device, block: tuple[slice, ...]) -> Values:
        """Data on the host is uploaded, with its repeats left out."""
        if self.buffer is not None:
            skipped = (part.start * step for part, step in zip(block, self._strides, strict=True))
            return Values(self.buffer, self._first + sum(skipped), self._strides)
        distinct = (p if step else slice(1) for p, step in zip(block, self._strides, strict=True))
        host = np.asarray(self._host[(*distinct, ...)], self.dtype, order="C")
        strides = [step * (size > 1) for size, step in zip(host.shape, host.strides, strict=True)]
        return Values(_native.upload(device, host.reshape(-1).view(np.uint8).data), 0, strides)
