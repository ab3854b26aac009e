import gzip
import os
import signal

import dask.array
import h5py
import numpy as np
import pytest
import zarr
from distributed import Client, LocalCluster

import billow.dask
import billow.zarr

VALUES = np.arange(64_000, dtype=np.int32).reshape(640, 100) % 97


@pytest.fixture
def client(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    zarr.create_array(tmp_path / "array", data=VALUES, chunks=(10, 100), shards=(40, 100))
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as connection,
    ):
        yield connection


def test_a_reduction_outlives_a_worker_whose_device_goes_to_the_next(client, tmp_path):
    def backends():
        found = client.run(lambda dask_worker: dask_worker.plugins["billow-device"].device.backend)
        return sorted(found.values())

    def die_once(block, block_id=None):
        if block_id == (7, 0) and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    client.register_plugin(billow.dask.DevicePerWorker(["wgpu", "reference"]))
    assert backends() == ["reference", "wgpu"]
    with zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"}):
        array = dask.array.from_zarr(zarr.open_array(tmp_path / "array"), chunks=(40, 100))
    assert array.map_blocks(die_once, dtype=np.int32).sum().compute() == VALUES.sum()
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2, timeout=60)
    assert backends() == ["reference", "wgpu"]

    chunk = tmp_path / "array" / "c" / "0" / "0"
    chunk.write_bytes(b"junk" + chunk.read_bytes()[4:])
    with pytest.raises(billow.Error, match="is corrupt"):  # So it is Billow that decodes there.
        array.sum().compute()


def test_workers_read_their_blocks_themselves(client, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.create_dataset("x", data=VALUES, chunks=(50, 100), shuffle=True)
    from_zarr = billow.dask.from_zarr(tmp_path / "array", "64 KiB", module="numpy")
    from_hdf5 = billow.dask.from_hdf5(tmp_path / "data.h5", "x", (200, 50), module="numpy")
    assert from_zarr.chunks == ((160,) * 4, (100,))  # Whole shards.
    assert np.array_equal((from_zarr + from_hdf5).compute(), 2 * VALUES)
    assert np.array_equal(from_hdf5[300::7, 3].compute(), VALUES[300::7, 3])

    (tmp_path / "array/c/0/0").write_bytes(b"junk")
    with pytest.raises(billow.Error, match="the index of c/0/0 is truncated"):
        from_zarr.sum().compute()


def test_the_example_sums_an_array(client, run_python):
    assert float(run_python("cluster_sum.py", "array", client.scheduler.address)) == VALUES.sum()


def test_the_example_splits_a_gzip_file(client, run_python, tmp_path, table):
    (tmp_path / "table.gz").write_bytes(gzip.compress(table))
    lines = run_python("split_gzip.py", "table.gz", client.scheduler.address)
    assert int(lines) == table.count(b"\n")


@pytest.mark.parametrize("choices", [None, ["cuda:0", "cuda:1", "cuda:2"]])
def test_workers_whose_gpus_were_rotated_do_not_collide(machine, run_python, monkeypatch, choices):
    machine.describe(gpus="90 90 90")
    monkeypatch.setenv("TMPDIR", ".")
    script = f"""
import billow.dask, os
for visible in ("5,6,7", "6,7,5", "7,5,6", "5,6,7", "5,6,7", "5,6,7"):
    os.environ["CUDA_VISIBLE_DEVICES"] = visible
    plugin = billow.dask.DevicePerWorker({choices})
    plugin.setup(worker=None)
    print(visible.split(",")[int(plugin.device.name.removeprefix("Mock "))], end="")
"""
    assert run_python(script) == "567567"
