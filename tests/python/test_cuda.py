"""These need an NVIDIA GPU, PyTorch and CuPy."""

import gc
import zlib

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
