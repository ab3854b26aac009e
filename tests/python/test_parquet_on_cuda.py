"""These need an NVIDIA GPU with 8 GiB, and PyTorch."""

import ctypes

import numpy as np
import pyarrow as pa
import pytest
from parquet_tables import written

import billow

torch = pytest.importorskip("torch")


def test_a_tensor_and_the_device_interface_share_the_columns_memory():
    table = billow.read_parquet(written(pa.table({"n": [4, 5, 6]})), device="cuda")
    tensor = torch.from_dlpack(table["n"])
    assert tensor.is_cuda
    assert tensor.tolist() == [4, 5, 6]

    _, capsule = table["n"].__arrow_c_device_array__()
    pointer_of = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_int64), ctypes.py_object, ctypes.c_char_p
    )
    words = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"arrow_device_array")
    assert words[:5] == [3, 0, 0, 2, 0]  # Its length, nulls, offset, buffers and children.
    assert ctypes.cast(words[5], ctypes.POINTER(ctypes.c_int64))[:2] == [0, tensor.data_ptr()]
    assert (words[10], words[11] & 0xFFFFFFFF) == (tensor.device.index, 2)  # ARROW_DEVICE_CUDA


def test_text_past_4_gib_gets_large_offsets():
    words = np.random.default_rng(1).integers(0, 256, (7, 4099), np.uint8)
    indices = pa.array(np.arange(1_100_000, dtype=np.int32) % 7)
    column = pa.DictionaryArray.from_arrays(indices, [word.tobytes() for word in words])
    file = written(pa.table({"x": column}), store_schema=False)
    found = billow.read_parquet(file, device="cuda")["x"]
    assert found.type == pa.large_binary()
    assert np.array_equal(found.offsets.numpy(), 4099 * np.arange(len(indices) + 1))
    rows = torch.from_dlpack(found.values).reshape(-1, 4099)
    for number, word in enumerate(torch.from_numpy(words).cuda()):
        assert (rows[number::7] == word).all()
