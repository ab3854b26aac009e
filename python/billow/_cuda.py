"""The few calls of NVIDIA's driver that the exchange of arrays with other libraries needs."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_int, c_size_t, c_void_p

from billow import _native
from billow._error import Error

# Billow's work goes to it. The driver, DLPack and `__cuda_array_interface__` all call it 1.
LEGACY_DEFAULT_STREAM = 1
_DEVICE_ORDINAL = 9  # CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise Error("no_device", "there is no NVIDIA driver", "pass an array on the host") from None


def _call(name: str, *arguments: object) -> None:
    _native.require_usable_drivers()
    if code := getattr(_driver(), name)(*arguments):
        fix = "check that the array is alive and on a GPU, and that CUDA works in this process"
        raise Error("invalid_argument", f"{name} failed with CUDA's error {code}", fix)


def ordinal_of(address: int) -> int:
    """The GPU whose memory this is."""
    ordinal = c_int()
    _call("cuPointerGetAttribute", byref(ordinal), _DEVICE_ORDINAL, c_void_p(address))
    return ordinal.value


@contextlib.contextmanager
def current_gpu(ordinal: int) -> Iterator[None]:
    """Makes a GPU this thread's current one, for the driver and so for PyTorch and CuPy too."""
    context = c_void_p()
    _call("cuDevicePrimaryCtxRetain", byref(context), ordinal)
    with contextlib.ExitStack() as undo:
        undo.callback(_driver().cuDevicePrimaryCtxRelease_v2, ordinal)
        _call("cuCtxPushCurrent_v2", context)
        undo.callback(_driver().cuCtxPopCurrent_v2, byref(context))
        yield


def wait_for(stream: int) -> None:
    """Waits for the work on a stream of the current GPU."""
    _call("cuStreamSynchronize", c_void_p(stream))


def copy(to: int, source: int, size: int) -> None:
    """Copies bytes on the current GPU, and waits for that."""
    stream = c_void_p(LEGACY_DEFAULT_STREAM)
    _call("cuMemcpyAsync", c_void_p(to), c_void_p(source), c_size_t(size), stream)
    wait_for(LEGACY_DEFAULT_STREAM)
