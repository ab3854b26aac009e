"""With no device, the formats' own libraries read the arrays."""

import h5py
import hdf5plugin
import numpy as np
import pytest
import zarr
from arrays import assert_same, flip_byte, random_array, random_chunks, random_selection

import billow
import billow.zarr
from billow import _devices

VALUES = np.arange(9000, dtype="i4").reshape(90, 100) % 77


@pytest.fixture(autouse=True)
def no_device(monkeypatch):
    def fail(*_):
        raise billow.Error("no_device", "no GPU was found", "install a driver")

    monkeypatch.delenv("BILLOW_DEVICE", raising=False)
    monkeypatch.setattr(_devices.registry, "get", fail)


def write_each(folder, values, chunks):
    zarr.create_array(folder / "z", data=values, chunks=chunks)
    with h5py.File(folder / "h", "w") as file:
        settings = {"chunks": chunks, "compression": "gzip"} if chunks else {}
        file.create_dataset("x", data=values, **settings)
    np.save(folder / "n.npy", np.array(values, order="F"))
    np.savez_compressed(folder / "n.npz", x=values)


@pytest.mark.parametrize("seed", range(12))
def test_the_readers_give_the_same_arrays(tmp_path, seed):
    random = np.random.default_rng(seed)
    values = random_array(random)
    write_each(tmp_path, values, random_chunks(random, values.shape))
    for selection in (..., random_selection(random, values.shape)):
        assert_same(billow.read_zarr(tmp_path / "z", selection), values[selection])
        assert_same(billow.read_hdf5(tmp_path / "h", "x", selection), values[selection])
        assert_same(billow.read_npy(tmp_path / "n.npy", selection), values[selection])
    assert_same(billow.read_npz(tmp_path / "n.npz")["x"], values)


def test_the_result_has_the_members_of_one_on_a_device(tmp_path):
    np.save(tmp_path / "n.npy", VALUES)
    found = billow.read_npy(tmp_path / "n.npy")
    assert isinstance(found, billow.DeviceArray)
    assert repr(found) == "<billow.DeviceArray of int32, shape (90, 100), on the host>"
    assert (len(found), found.ndim, found.nbytes) == (90, 2, 36000)
    assert bytes(found.data[4:12]) == VALUES.tobytes()[4:12]
    assert np.shares_memory(np.from_dlpack(found), np.asarray(found))
    assert not hasattr(found, "__cuda_array_interface__")
    for out in (found, np.empty_like(VALUES)):
        billow.read_npy(tmp_path / "n.npy", np.s_[::-1], out)
        assert np.array_equal(out, VALUES[::-1])
    assert billow.read_npy(tmp_path / "n.npy", np.s_[5:5]).shape == (0, 100)


def test_a_named_device_is_not_replaced(tmp_path):
    np.save(tmp_path / "n.npy", VALUES)
    with pytest.raises(billow.Error, match="no GPU"):
        billow.read_npy(tmp_path / "n.npy", device="cuda")


def test_damage_is_the_same_kind_of_error(tmp_path):
    write_each(tmp_path, VALUES, (16, 25))
    with h5py.File(tmp_path / "h") as file:
        offset = file["x"].id.get_chunk_info(0).byte_offset
    for name, at in (("z/c/1/1", 0), ("h", offset), ("n.npz", 400)):
        flip_byte(tmp_path / name, at)
    with pytest.raises(billow.DataError, match=tmp_path.name):
        billow.read_zarr(tmp_path / "z")
    with pytest.raises(billow.DataError, match="h: /x"):
        billow.read_hdf5(tmp_path / "h", "x")
    with pytest.raises(billow.DataError, match=r"x\.npy"):
        billow.read_npz(tmp_path / "n.npz")


def test_the_filters_of_hdf5plugin_are_loaded(tmp_path, run_python):
    with h5py.File(tmp_path / "h", "w") as file:
        file.create_dataset("x", data=VALUES, **hdf5plugin.LZ4())
    script = "import billow; print(billow.read_hdf5('h', 'x', device='host').numpy().sum())"
    assert int(run_python(script)) == VALUES.sum()


@pytest.mark.parametrize("shards", [None, (32, 50)])
def test_the_pipeline_leaves_the_work_to_zarr(tmp_path, shards):
    zarr.create_array(tmp_path, data=VALUES, chunks=(16, 25), shards=shards)
    with zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"}):
        assert np.array_equal(zarr.open_array(tmp_path)[3:], VALUES[3:])
