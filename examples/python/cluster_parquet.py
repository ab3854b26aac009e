"""Sums a column on a Dask cluster: `python cluster_parquet.py FILE COLUMN [SCHEDULER]`."""

import sys
from pathlib import Path

import pyarrow.parquet
from distributed import Client

import billow
import billow.dask

GROUPS_PER_TASK = 8


# [cluster]
def partial_sum(row_groups: range, path: Path, name: str) -> float:
    column = billow.read_parquet(path, [name], row_groups)[name]
    return float(column.numpy(fill=0).sum())  # Or, on the GPU, cupy.from_dlpack(...).sum().


def total(client: Client, path: Path, name: str) -> float:
    client.register_plugin(billow.dask.DevicePerWorker())
    groups = range(pyarrow.parquet.read_metadata(path).num_row_groups)
    shares = [groups[first : first + GROUPS_PER_TASK] for first in groups[::GROUPS_PER_TASK]]
    tasks = client.map(partial_sum, shares, path=path.resolve(), name=name)
    return float(sum(client.gather(tasks)))
    # [end]


if __name__ == "__main__":
    with Client(*sys.argv[3:]) as connection:
        print(total(connection, Path(sys.argv[1]), sys.argv[2]))
