"""These need an NVIDIA GPU, PyTorch and CuPy."""

import gc
import zlib
from types import SimpleNamespace

import numpy as np
import pytest

import billow

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

NUMBERS = np.arange(1 << 20, dtype=np.float32)
PACKED = zlib.compress(NUMBERS.tobytes(), 1)
LONG = 400_000_000  # Cycles of the GPU.


def test_both_libraries_take_the_same_memory():
    data = billow.decompress_to_device(PACKED, device="cuda")
    tensor, array = torch.from_dlpack(data), cupy.from_dlpack(data)
    assert tensor.is_cuda and tensor.data_ptr() == array.data.ptr
    del data, array
    gc.collect()
    billow.decompress_to_device(zlib.compress(bytes(NUMBERS.nbytes)), device="cuda")
    assert np.array_equal(tensor.view(torch.float32).cpu(), NUMBERS)


def test_output_is_not_reused_while_a_stream_still_reads_it():
    zeros = zlib.compress(bytes(NUMBERS.nbytes))
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.from_dlpack(billow.decompress_batch([PACKED], "zlib", device="cuda").data)
        torch.cuda._sleep(LONG)
        copy = tensor.clone()
    del tensor
    billow.decompress_batch([zeros], "zlib", device="cuda")
    torch.cuda.synchronize()
    assert np.array_equal(copy.view(torch.float32).cpu(), NUMBERS)


def test_a_tensor_is_filled_after_the_work_that_is_queued_on_it():
    out = torch.empty((2, len(NUMBERS)), device="cuda")
    billow.decompress_batch([PACKED] * 2, "zlib", out=out, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG)
        out.fill_(-1)
        billow.decompress_batch([PACKED] * 2, "zlib", out=out, device="cuda").check()
    torch.cuda.synchronize()
    assert np.array_equal(out.cpu(), [NUMBERS, NUMBERS])


def test_part_of_a_cupy_array_can_be_the_output():
    out = cupy.zeros(len(NUMBERS) + 2, cupy.float32)
    billow.decompress_to_device(PACKED, out=out[1:-1], device="cuda")
    assert np.array_equal(out.get(), [0, *NUMBERS, 0])
    with pytest.raises(billow.Error, match="contiguous"):
        billow.decompress_to_device(PACKED, out=out[::2], device="cuda")


def test_dlpack_copies_when_it_is_told_to_and_only_then():
    data = billow.decompress_to_device(PACKED, device="cuda")[3:-2]
    shared = torch.from_dlpack(data.__dlpack__(copy=False))
    copied = torch.from_dlpack(data.__dlpack__(copy=True))
    assert shared.data_ptr() == data.__cuda_array_interface__["data"][0] != copied.data_ptr()
    shared.zero_()
    torch.cuda.synchronize()
    assert copied.cpu().numpy().tobytes() == NUMBERS.tobytes()[3:-2]
    assert not np.asarray(data).any()


def test_the_cuda_array_interface_goes_both_ways():
    data = billow.decompress_to_device(PACKED, device="cuda")
    for taken in (cupy.asarray(data).data.ptr, torch.as_tensor(data, device="cuda").data_ptr()):
        assert taken == data.__cuda_array_interface__["data"][0]
    assert np.array_equal(cupy.asarray(data).view(cupy.float32).get(), NUMBERS)

    out = torch.empty(len(NUMBERS), device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(LONG)
        out.fill_(-1)
        stream = torch.cuda.current_stream().cuda_stream
    interface = {**out.__cuda_array_interface__, "version": 3, "stream": stream}
    billow.decompress_to_device(PACKED, out=SimpleNamespace(__cuda_array_interface__=interface))
    torch.cuda.synchronize()
    assert np.array_equal(out.cpu(), NUMBERS)


@pytest.mark.parametrize("ordinal", range(torch.cuda.device_count()))
def test_a_call_follows_the_gpu_of_its_output(ordinal):
    out = torch.empty(len(NUMBERS), device=f"cuda:{ordinal}")
    data = billow.decompress_to_device(PACKED, out=out)
    assert torch.from_dlpack(data).device == out.device
    assert np.array_equal(out.cpu(), NUMBERS)
    billow.decompress_to_device(PACKED, out=out, device=out.device)
    assert torch.cuda.current_device() == 0


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_tensor_on_the_host_can_be_the_output(is_pinned):
    out = torch.empty(len(NUMBERS), pin_memory=is_pinned)
    billow.decompress_to_device(PACKED, out=out)
    assert np.array_equal(out, NUMBERS)
