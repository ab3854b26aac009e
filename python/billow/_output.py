"""Puts a call's output into the array that the caller gave as `out`."""

import ctypes
import math
from collections.abc import Buffer, Callable
from typing import Any, NamedTuple

import numpy as np

from billow import _cuda, _native
from billow._buffer import DeviceArray, DeviceBuffer, DLPackDevice
from billow._devices import registry
from billow._error import Error, invalid_argument
from billow._options import Format, Options, make_decoder

type Decode = Callable[[_native.Decoder, _native.Buffer | None], _native.Buffer]


class _Memory(NamedTuple):
    address: int
    size: int
    keeper: object  # The address is valid while this lives.


def fill(
    out: Any, format: Format, options: Options, decode: Decode, device: _native.Device | None = None
) -> DeviceBuffer:
    """Calls `decode`, so that its output ends up at the start of `out` if there is one.

    `device` is the one that holds the input, if one does.
    """
    device = device and agreed_device(device, options.get("device"), "the input")
    if out is None:
        return DeviceBuffer(decode(make_decoder(format, options, device), None))
    if isinstance(out, DeviceBuffer | DeviceArray):
        decoder = make_decoder(
            format, options, agreed_device(out._native.device(), options.get("device"))
        )
        return DeviceBuffer(decode(decoder, out._native), out)
    if (ordinal := gpu_of(out)) is not None:
        return _fill_on_cuda(out, ordinal, format, options, decode)
    host = host_bytes(out)
    output = decode(make_decoder(format, options, device), None)
    if len(output) > len(host):
        problem = f"the output has {len(output)} bytes, and `out` only {len(host)}"
        raise invalid_argument(problem, "make it larger")
    output.read_into(host)
    return DeviceBuffer(output)


def is_resident(data: Any) -> bool:
    """Whether it is an array on a device."""
    return hasattr(data, "_native") or gpu_of(data) is not None


def resident(data: Any) -> DeviceBuffer:
    """The bytes of an array that is on a device, with no copy."""
    if isinstance(data, DeviceBuffer | DeviceArray):
        return DeviceBuffer(data._native, data)
    if (ordinal := gpu_of(data)) is None:
        raise TypeError(f"`extents` needs an array on a device, not {type(data).__name__}")
    with _cuda.current_gpu(ordinal):
        memory = _on_cuda(data, "the input")
    device = registry.get(f"cuda:{ordinal}")
    return DeviceBuffer(device.wrap(memory.address, memory.size), memory.keeper)


def gpu_of(out: Any) -> int | None:
    if hasattr(out, "__dlpack_device__"):
        kind, ordinal = out.__dlpack_device__()
        return int(ordinal) if kind in (DLPackDevice.CUDA, DLPackDevice.CUDA_MANAGED) else None
    if hasattr(out, "__cuda_array_interface__"):
        address, _ = out.__cuda_array_interface__["data"]
        return _cuda.ordinal_of(address) if address else 0  # An empty array is on no GPU.
    return None


def agreed_device(
    device: _native.Device, select: str | int | None, what: str = "`out`"
) -> _native.Device:
    """`device`, which holds `what`, unless the caller has asked for another."""
    allows_any = select in (None, "auto", device.describe()[1])
    if not allows_any and not registry.get(select).is_same(device):
        raise invalid_argument(f"{what} is not on the device `{select}`", "leave out `device`")
    return device


def settle_after(failure: BaseException, ordinal: int) -> None:
    """After Ctrl-C, say, kernels may still be using an array that the caller now frees."""
    if not isinstance(failure, Error) or failure.code not in ("device_lost", "timeout"):
        with _cuda.current_gpu(ordinal):
            _cuda.wait_for(_cuda.LEGACY_DEFAULT_STREAM)


def _fill_on_cuda(
    out: Any, ordinal: int, format: Format, options: Options, decode: Decode
) -> DeviceBuffer:
    device = agreed_device(registry.get(f"cuda:{ordinal}"), options.get("device"))
    decoder = make_decoder(format, options, device)
    # PyTorch exports only tensors of the current GPU, and "the current stream" is that GPU's.
    with _cuda.current_gpu(ordinal):
        memory = _on_cuda(out)
        try:
            output = decode(decoder, device.wrap(memory.address, memory.size))
        except BaseException as failure:
            settle_after(failure, ordinal)
            raise
    return DeviceBuffer(output, memory.keeper)


def _on_cuda(array: Any, what: str = "`out`") -> _Memory:
    """It makes Billow's stream wait for the work that the caller has on the array."""
    if hasattr(array, "__dlpack_device__"):
        return _from_dlpack(array.__dlpack__(stream=_cuda.LEGACY_DEFAULT_STREAM), what)
    return _from_cuda_array_interface(array, what)


def _from_dlpack(capsule: object, what: str = "`out`") -> _Memory:
    array = _native.take_dlpack(capsule)
    if array is None:
        raise _not_writable(what)
    return _Memory(array.address(), array.size(), array)


def _from_cuda_array_interface(out: Any, what: str) -> _Memory:
    interface = out.__cuda_array_interface__
    address, is_read_only = interface["data"]
    shape, item_size = interface["shape"], np.dtype(interface["typestr"]).itemsize
    size = math.prod(shape) * item_size
    has_gaps = size > 0 and any(
        shape[axis] > 1 and stride != math.prod(shape[axis + 1 :]) * item_size
        for axis, stride in enumerate(interface.get("strides") or ())
    )
    if is_read_only or has_gaps or interface.get("mask") is not None:
        raise _not_writable(what)
    if stream := interface.get("stream"):
        _cuda.wait_for(stream)
    return _Memory(address or 0, size, out)


def host_bytes(out: Any) -> memoryview:
    # `np.from_dlpack` would not do: before NumPy 2.2.5, all that it returns is read-only.
    if isinstance(out, np.ndarray):  # Not every dtype has the buffer protocol.
        if not out.flags.writeable or not out.flags.c_contiguous or out.dtype.hasobject:
            raise _not_writable()
        return np.asarray(out).reshape(-1).view(np.uint8).data
    if isinstance(out, Buffer):
        view = memoryview(out)
        if view.readonly or not view.c_contiguous:
            raise _not_writable()
        return np.frombuffer(view, np.uint8).data
    if not hasattr(out, "__dlpack__"):
        raise TypeError(f"`out` must be an array or a writable buffer, not {type(out).__name__}")
    if out.__dlpack_device__()[0] not in (DLPackDevice.CPU, DLPackDevice.CUDA_HOST):
        raise invalid_argument("`out` is on a device other than CUDA", "pass an array on the host")
    memory = _from_dlpack(out.__dlpack__())
    elements: Any = (ctypes.c_ubyte * memory.size).from_address(memory.address)
    elements.keeper = memory.keeper
    return memoryview(elements)


def _not_writable(what: str = "`out`") -> Error:
    return invalid_argument(
        f"{what} is not contiguous, writable plain data", "pass an array that is"
    )
