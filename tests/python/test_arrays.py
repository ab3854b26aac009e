"""The exchange of arrays with other libraries, as far as it can be tested with no GPU."""

import array
import gzip

import numpy as np
import pytest

import billow

NUMBERS = np.arange(1000, dtype=np.int64)
PACKED = gzip.compress(NUMBERS.tobytes())
CUDA = (2, 0)  # As DLPack names it.


class OnlyDLPack:
    """As a PyTorch tensor on the host, it has no buffer protocol."""

    def __init__(self, host):
        self.__dlpack__ = host.__dlpack__
        self.__dlpack_device__ = host.__dlpack_device__


def test_output_reaches_numpy():
    resident = billow.decompress_to_device(PACKED, device="wgpu")
    assert np.array_equal(np.from_dlpack(resident).view(np.int64), NUMBERS)
    assert np.array_equal(np.asarray(resident).view(np.int64), NUMBERS)
    assert np.asarray(resident[8:10], np.float32).tolist() == [1.0, 0.0]
    assert bytes(resident[5:9]) == NUMBERS.tobytes()[5:9]
    assert not hasattr(resident, "__cuda_array_interface__")


def test_a_copy_that_is_forbidden_or_impossible_is_refused():
    resident = billow.decompress_to_device(PACKED, device="wgpu")
    with pytest.raises(BufferError, match="only as a copy"):
        resident.__dlpack__(copy=False)
    with pytest.raises(BufferError, match="cannot go to"):
        resident.__dlpack__(dl_device=CUDA)
    with pytest.raises(ValueError, match="only as a copy"):
        resident.__array__(copy=False)


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.zeros((2, 1000), np.int64),
        lambda: np.zeros(2000, "datetime64[s]"),
        lambda: np.zeros(2000, ">f8"),
        lambda: array.array("q", [0] * 2000),
        lambda: billow.decompress_to_device(gzip.compress(bytes(16_000))),
    ],
)
def test_any_writable_array_can_be_the_output(make):
    out = make()
    billow.decompress_batch([PACKED] * 2, "gzip", out=out)
    assert np.asarray(out).tobytes() == 2 * NUMBERS.tobytes()


def test_an_array_on_the_host_is_reached_through_dlpack_too():
    host = np.zeros(1000, np.int64)
    billow.decompress_to_device(PACKED, out=OnlyDLPack(host))
    assert np.array_equal(host, NUMBERS)


def test_an_output_that_cannot_be_written_in_place_is_refused():
    spread, frozen = np.zeros(2000, np.int64)[::2], np.frombuffer(bytes(8000))
    for wrong in (spread, OnlyDLPack(spread), frozen, bytes(8000)):
        with pytest.raises(billow.Error, match="not contiguous, writable"):
            billow.decompress_to_device(PACKED, out=wrong)


ON_A_MOCK_GPU = """
import billow, ctypes, numpy as np, pytest, types
memory = np.arange(16, dtype=np.uint8)

def cuda_array(**changes):
    interface = {**memory.__array_interface__, "stream": 77, **changes}
    return types.SimpleNamespace(__cuda_array_interface__=interface)

def output(**options):
    return billow.decompress_batch([], "gzip", **options).data
"""


def test_a_call_follows_the_gpu_of_its_output(machine, run_python):
    machine.describe(gpus="90 90", owner=1)
    script = """
for select in (None, "cuda", "cuda:1", 1):
    assert output(out=cuda_array(), device=select).__dlpack_device__() == (2, 1)
for select in ("cuda:0", "reference"):
    with pytest.raises(billow.Error, match="`out` is not on the device"):
        output(out=cuda_array(), device=select)
for wrong in ({"data": (64, True)}, {"shape": (8,), "strides": (2,)}, {"mask": cuda_array()}):
    with pytest.raises(billow.Error, match="not contiguous, writable"):
        output(out=cuda_array(**wrong))
output(out=cuda_array(shape=(2, 1, 8), strides=(8, 99, 1), stream=None))

exporter = billow.DeviceBuffer(output(device="cuda:1")._native.device().allocate(8))
tensor = types.SimpleNamespace(
    __dlpack__=exporter.__dlpack__, __dlpack_device__=exporter.__dlpack_device__
)
assert repr(output(out=tensor)) == "<billow.DeviceBuffer of 0 bytes on cuda:1>"
"""
    run_python(ON_A_MOCK_GPU + script)
    assert [stream for stream in machine.calls("cuStreamSynchronize") if stream > 1] == [77] * 4


def test_a_buffer_on_cuda_is_shared_unless_a_copy_is_asked_for(machine, run_python):
    script = """
from billow import _native
address = memory.ctypes.data
buffer = billow.DeviceBuffer(output()._native.device().wrap(address, 16))[3:]
interface = buffer.__cuda_array_interface__
assert (interface["data"], interface["shape"]) == ((address + 3, False), (13,))

for copy in (None, False):
    assert _native.take_dlpack(buffer.__dlpack__(copy=copy)).address() == address + 3
twin = _native.take_dlpack(buffer.__dlpack__(copy=True, dl_device=(2, 0), max_version=(1, 0)))
assert twin.address() != address + 3
assert ctypes.string_at(twin.address(), twin.size()) == bytes(range(3, 16))

class OnHost:
    def __dlpack__(self, **request):
        return buffer.__dlpack__(dl_device=(1, 0))

assert np.from_dlpack(OnHost()).tolist() == list(range(3, 16))
for request in ({"dl_device": (1, 0), "copy": False}, {"dl_device": (2, 1)}):
    with pytest.raises(BufferError):
        buffer.__dlpack__(**request)
"""
    run_python(ON_A_MOCK_GPU + script)
