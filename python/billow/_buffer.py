from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.typing as npt

from billow import _native
from billow._error import Error

# DLPack's numbers.
_CPU, _CUDA = 1, 2
_LEGACY_DEFAULT_STREAM = 1


class DeviceBuffer:
    """Bytes on a device. `torch.from_dlpack` and CuPy take them: from CUDA with no copy."""

    def __init__(self, native: _native.Buffer, owner: object = None) -> None:
        self._native = native
        self._owner = owner

    def __len__(self) -> int:
        return len(self._native)

    def __getitem__(self, part: slice) -> "DeviceBuffer":
        indices = range(len(self))[part]
        if indices.step != 1:
            raise Error("invalid_argument", "a slice of a buffer has a step", "leave it out")
        return DeviceBuffer(self._native.slice(indices.start, len(indices)), self._owner)

    def numpy(self) -> npt.NDArray[np.uint8]:
        """A copy on the host."""
        host = np.empty(len(self), np.uint8)
        self._native.read_into(host.data)
        return host

    def __bytes__(self) -> bytes:
        return self.numpy().tobytes()

    def __dlpack_device__(self) -> tuple[int, int]:
        ordinal = self._native.cuda_ordinal()
        return (_CUDA, ordinal) if ordinal >= 0 else (_CPU, 0)

    def __dlpack__(self, *, stream: Any = None, **request: Any) -> Any:
        # The bytes are complete, so no stream has to wait. Freeing them waits for every stream.
        if self.__dlpack_device__()[0] == _CPU or request.get("dl_device") == (_CPU, 0):
            return self.numpy().__dlpack__(**request)
        return self._native.view_on_cuda(self).__dlpack__(**request)


def filling(
    out: Any, device: _native.Device, decode: Callable[[_native.Buffer | None], _native.Buffer]
) -> DeviceBuffer:
    """Calls `decode`, so that its output ends up at the start of `out` if there is one."""
    if out is None:
        return DeviceBuffer(decode(None))
    is_array = hasattr(out, "__dlpack__")
    if is_array and out.__dlpack_device__()[0] == _CUDA:
        try:
            # This makes Billow's stream wait for the work that the caller has on `out`.
            wrapped = device.wrap(out.__dlpack__(stream=_LEGACY_DEFAULT_STREAM))
        except TypeError:
            raise _not_contiguous() from None
        return DeviceBuffer(decode(wrapped), out)

    view = np.from_dlpack(out).data if is_array else memoryview(out)
    if view.readonly or not view.c_contiguous:
        raise _not_contiguous()
    output = decode(None)
    output.read_into(view)
    return DeviceBuffer(output)


def _not_contiguous() -> Error:
    return Error("invalid_argument", "`out` is not contiguous and writable", "pass one that is")
