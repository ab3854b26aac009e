"""These need an NVIDIA GPU with 8 GiB, PyTorch and CuPy."""

import gzip

import numpy as np
import pytest
import zarr
from arrays import DTYPES

import billow
import billow.zarr

torch = pytest.importorskip("torch")
cupy = pytest.importorskip("cupy")

VALUES = np.arange(105).reshape(3, 5, 7) % 3


@pytest.mark.parametrize("dtype", DTYPES)
def test_other_libraries_take_an_array_and_give_one_to_fill(tmp_path, dtype):
    np.save(tmp_path / "x.npy", values := VALUES.astype(dtype))
    found = billow.read_npy(tmp_path / "x.npy", device="cuda")
    tensor, array = torch.from_dlpack(found), cupy.asarray(found)
    assert tensor.data_ptr() == array.data.ptr == cupy.from_dlpack(found).data.ptr
    assert tensor.cpu().numpy().dtype == array.dtype == values.dtype
    assert np.array_equal(tensor.cpu(), values)
    for out in (torch.empty_like(tensor), cupy.zeros((2, *values.shape), dtype)[1]):
        billow.read_npy(tmp_path / "x.npy", np.s_[::-1], out)
        assert np.array_equal(cupy.from_dlpack(out).get(), values[::-1])


def test_a_batch_takes_a_tensor():
    packed = gzip.compress(b"abc" * 9)
    tensor = torch.tensor(list(b"x" + packed), dtype=torch.uint8, device="cuda")
    assert billow.decompress_batch(tensor, "gzip", extents=[(1, len(packed))])[0] == b"abc" * 9


def test_a_tensor_is_compressed_where_it_lies():
    values = np.arange(1 << 20, dtype=np.float32) % 1000
    for array in (torch.from_numpy(values).cuda(), cupy.asarray(values)):
        assert gzip.decompress(billow.compress(array, "gzip")) == values.tobytes()
        batch = billow.compress_batch(array, "gzip", extents=[(3, 70_000)])
        assert gzip.decompress(batch[0]) == values.tobytes()[3:70_003]


def test_a_result_may_pass_four_gibibytes(tmp_path):
    array = zarr.create_array(
        tmp_path, shape=(3, 1 << 29), chunks=(3, 1 << 20), dtype="i4", fill_value=5
    )
    array[:, -1000:] = edge = np.arange(3000).reshape(3, -1)
    tensor = torch.from_dlpack(billow.read_zarr(array, device="cuda"))
    assert np.array_equal(tensor[:, -1000:].cpu(), edge)
    assert (tensor[:, :-1000] == 5).all()


@pytest.mark.parametrize("shards", [None, (2, 4, 7)])
@pytest.mark.parametrize("batch_bytes", [1, 1 << 30])
def test_the_pipeline_leaves_zarrs_gpu_buffers_on_the_device(
    tmp_path, monkeypatch, shards, batch_bytes
):
    zarr.create_array(tmp_path, data=VALUES, chunks=(2, 2, 7), shards=shards)
    monkeypatch.setattr(billow.zarr, "_BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(billow._native.Buffer, "read_into", None)
    with zarr.config.enable_gpu(), zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"}):
        for selection in (np.s_[1:], np.s_[::2, 3, 1::4], np.s_[[2, 0], :]):
            assert np.array_equal(zarr.open_array(tmp_path)[selection].get(), VALUES[selection])


def test_the_blocks_of_a_dask_array_are_cupys(tmp_path):
    billow_dask = pytest.importorskip("billow.dask")
    zarr.create_array(tmp_path, data=VALUES, chunks=(2, 2, 7))
    total = billow_dask.from_zarr(tmp_path, (2, 4, 7)).sum(axis=0).compute()
    assert np.array_equal(total.get(), VALUES.sum(axis=0))


def test_any_view_of_a_tensor_can_be_written(tmp_path):
    array = zarr.create_array(tmp_path, shape=(7, 5), chunks=(2, 3), dtype="f4")
    values = np.arange(105, dtype="f4").reshape(3, 5, 7)
    tensor = torch.tensor(values, device="cuda", requires_grad=True)
    for data, expected in [
        (tensor[1].T, values[1].T),
        (tensor[2, :, 3].expand(7, 5), values[2, :, 3]),
        (cupy.asarray(values)[0, ::-1, ::-1].T, values[0, ::-1, ::-1].T),
    ]:
        billow.write_zarr(array, data)
        assert (array[...] == expected).all()
    with pytest.raises(billow.Error, match="bfloat16"):
        billow.write_zarr(array, tensor[1].T.bfloat16())


def test_a_tensor_that_is_written_may_pass_four_gibibytes(tmp_path):
    array = zarr.create_array(tmp_path, shape=(3, 1 << 29), chunks=(3, 1 << 20), dtype="i4")
    tensor = torch.zeros(array.shape, dtype=torch.int32, device="cuda")
    tensor[:, -1000:] = torch.arange(3000).reshape(3, -1)
    billow.write_zarr(array, tensor)
    assert array.nchunks_initialized == 1
    assert np.array_equal(array[:, -1000:], np.arange(3000).reshape(3, -1))
