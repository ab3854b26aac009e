"""Sums a Zarr array on a Dask cluster: `python cluster_sum.py ARRAY [SCHEDULER]`."""

import sys
from pathlib import Path

import dask.array
import zarr
from distributed import Client

import billow.dask
import billow.zarr

# [zarr]
zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"})
# [end]


# [cluster]
def total(client: Client, path: Path) -> float:
    client.register_plugin(billow.dask.DevicePerWorker())
    array = zarr.open_array(path.resolve(), mode="r")  # The workers may be in other folders.
    # A task reads many of Zarr's chunks, which makes them one batch.
    return float(dask.array.from_zarr(array, chunks="auto").sum().compute())
    # [end]


if __name__ == "__main__":
    with Client(*sys.argv[2:]) as connection:
        print(total(connection, Path(sys.argv[1])))
