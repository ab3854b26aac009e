"""How other libraries take the columns, and the examples."""

import gc
import importlib.util

import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from parquet_tables import written

import billow

ROWS = pa.table(
    {
        "price": [1.5, 2.5, 3.5],
        "count": pa.array([7, None, 9], pa.int16()),
        "flag": [True, None, False],
        "time": pa.array([5, None, -7], pa.timestamp("ms")),
        "text": ["one", None, "three"],
        "tokens": [[1, 2], None, [3]],
        "point": pa.array([[1, 2], [3, 4], [5, 6]], pa.list_(pa.float32(), 2)),
        "pair": [{"a": 1}, {"a": 2}, {"a": 3}],
    }
)


@pytest.fixture(params=[{}, {"device": "host"}], ids=["device", "host"])
def table(request):
    return billow.read_parquet(written(ROWS), **request.param)


def taken(array):
    return np.from_dlpack(array, device="cpu").tolist()


def test_dlpack_takes_numbers_offsets_and_values(table):
    assert taken(table["price"]) == [1.5, 2.5, 3.5]
    assert taken(table["point"]) == [[1, 2], [3, 4], [5, 6]]
    assert taken(table["pair"]["a"]) == [1, 2, 3]
    assert taken(table["tokens"].offsets) == [0, 2, 2, 3]
    assert taken(table["tokens"].values) == [1, 2, 3]
    assert taken(table["text"].offsets) == [0, 3, 3, 8]
    assert bytes(taken(table["text"].values)) == b"onethree"
    assert taken(table["text"].validity)[0] & 7 == 0b101
    with pytest.raises(billow.Error, match="take its `values`"):
        taken(table["text"])


def test_nulls_need_a_fill(table):
    with pytest.raises(billow.Error, match=r"has 1 nulls.*to_array\(fill="):
        taken(table["count"])
    assert taken(table["count"].to_array(fill=-1)) == [7, -1, 9]
    assert taken(table["time"].to_array(fill=-(1 << 40))) == [5, -(1 << 40), -7]
    assert taken(table["flag"].to_array(fill=True)) == [True, True, False]
    for fill in (1 << 15, 0.5, float("nan"), "1", [1]):
        with pytest.raises(billow.Error, match="is not a value of int16"):
            table["count"].to_array(fill)


def test_pyarrow_and_polars_take_a_table_and_a_column(table):
    expected = pq.read_table(written(ROWS))
    assert pa.table(table) == expected
    assert pa.schema(table) == expected.schema
    assert pa.array(table["tokens"]) == expected["tokens"].chunk(0)
    assert polars.DataFrame(table).equals(polars.from_arrow(expected))
    assert polars.Series(table["text"]).to_list() == ["one", None, "three"]


@pytest.mark.parametrize("device", ["wgpu", "host"])
def test_the_device_interface_outlives_the_table(device):
    table = billow.read_parquet(written(ROWS), read_dictionary=["text"], device=device)
    expected = table.to_arrow()
    capsules = table.__arrow_c_device_array__()
    with pytest.raises(NotImplementedError, match="later"):
        table.__arrow_c_device_array__(later=1)
    del table
    gc.collect()
    assert pa.table(pa.RecordBatch._import_from_c_device_capsule(*capsules)) == expected


def test_the_example_reads_a_folder(tmp_path, run_python):
    rows = {"year": [2023, 2024, 2025], "price": [1.0, 2.0, 4.0], "note": ["a", "bc", "d"]}
    pq.write_to_dataset(pa.table(rows), tmp_path / "sales", ["year"])
    assert float(run_python("read_table.py")) == 6


@pytest.mark.parametrize("module", ["numpy", "torch"])
def test_the_example_trains_a_model(tmp_path, run_python, module):
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"{module} is not installed")
    features = np.random.default_rng(1).standard_normal((8192, 4), np.float32)
    weights = np.float32([1, -2, 0.5, 3])
    lists = pa.FixedSizeListArray.from_arrays(features.ravel(), 4)
    rows = pa.table({"features": lists, "label": features @ weights})
    pq.write_table(rows, tmp_path / "rows", row_group_size=1024, compression="none")
    device = "cuda" if module == "torch" else "wgpu"  # NumPy takes only what is on the host.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BILLOW_DEVICE", device)
        found = run_python("train_on_parquet.py", "rows", module).split()
    assert np.allclose(np.float32(found), weights, atol=0.01)


def test_the_example_spreads_row_groups_over_workers(tmp_path, run_python, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setenv("TMPDIR", str(tmp_path))
    rows = pa.table({"n": [*range(2000), None]})
    pq.write_table(rows, tmp_path / "rows", row_group_size=100, compression="none")
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster:
        found = run_python("cluster_parquet.py", "rows", "n", cluster.scheduler_address)
    assert float(found) == sum(range(2000))
