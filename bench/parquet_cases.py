"""Times reads of Parquet from the page cache to tensors on the GPU, beside pyarrow."""

import argparse
import json
import statistics
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from python_cases import load_corpus
from read_cases import working_memory

import billow

ROWS, TEXT_BYTES = 30_000_000, 1 << 30
CODECS = ["snappy", "zstd"]
Row = dict[str, Any]


def zipf(exponent: float, count: int) -> np.ndarray:
    """NumPy is slow at these, so they are drawn in parts, on many threads."""

    def draw(seed: int) -> np.ndarray:
        return np.random.default_rng(seed).zipf(exponent, count // 16 + 1)

    with ThreadPoolExecutor() as pool:
        return np.concatenate(list(pool.map(draw, range(16))))[:count]


def make_numbers() -> Any:
    """Rising times, Zipf ids, prices, a field that walks in rows of 4,096, and 12 kinds."""
    random = np.random.default_rng(1)
    steps = random.normal(0, 0.02, (ROWS // 4096 + 1, 4096))
    columns = {
        "time": 1_700_000_000_000 + random.integers(0, 1000, ROWS).cumsum(),
        "id": zipf(1.3, ROWS),
        "price": random.lognormal(3, 1, ROWS).round(2),
        "field": (280 + steps.cumsum(1)).round(2).astype(np.float32).reshape(-1)[:ROWS],
        "kind": random.integers(0, 12, ROWS, np.int32),
    }
    return pa.table(columns)


def make_text(corpus: np.ndarray) -> Any:
    """The corpus's lines, each with a Zipf token for every 16 of its bytes, up to 1 GiB in all."""
    text = corpus[: TEXT_BYTES * 7 // 8] & 0x7F  # One file is binary, and strings must be UTF-8.
    ends = np.append(0, np.flatnonzero(text == ord("\n")) + 1).astype(np.int32)
    token_ends = ends // 16
    rows = int(np.searchsorted(ends + 4 * token_ends + 8 * np.arange(len(ends)), TEXT_BYTES)) - 1
    tokens = zipf(1.2, int(token_ends[rows])) % 50_000
    lines = pa.StringArray.from_buffers(rows, pa.py_buffer(ends), pa.py_buffer(text[: ends[rows]]))
    lists = pa.ListArray.from_arrays(token_ends[: rows + 1], tokens.astype(np.int32))
    return pa.table({"text": lines, "tokens": lists})


def write_files(folder: Path, case: str, table: Any) -> None:
    def write(codec: str) -> None:
        pq.write_table(table, folder / f"{case}.{codec}.parquet", compression=codec)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, CODECS))


def tensors_of(column: billow.Column) -> list[Any]:
    parts = [column] if column.offsets is None else [column.offsets, column.values]
    return [torch.from_dlpack(part) for part in parts]


def with_billow(path: Path) -> Any:
    table = billow.read_parquet(path)
    return table, [tensors_of(table[name]) for name in table]


def with_pyarrow_and_a_copy(path: Path) -> Any:
    """The chunks are left apart, which spares pyarrow a copy that Billow's result would need."""
    table = pq.read_table(path)
    chunks = [chunk for column in table.columns for chunk in column.chunks]
    # Of each pair of buffers the first is for validity, and there are no nulls.
    buffers = [b for c in chunks for n, b in enumerate(c.buffers()) if n % 2 or c.type == pa.utf8()]
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of memory that is read-only.
        return table, [torch.frombuffer(one, dtype=torch.uint8).cuda() for one in buffers if one]


def seconds_for(read: Callable[[Path], Any], path: Path, expected: Any) -> float:
    """The median of three runs after a first. The last one's table is compared."""
    times = []
    for _ in range(4):
        result = None
        start = time.perf_counter()
        result = read(path)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    if not result or not pa.table(result[0]).equals(expected):
        raise RuntimeError("a reader gave the wrong table")
    return statistics.median(times[1:])


ENGINES: dict[str, Callable[[Path], Any]] = {
    "billow": with_billow,
    "peer": with_pyarrow_and_a_copy,
    "pyarrow": lambda path: (pq.read_table(path), None),
}


def measure(folder: Path, case: str, expected: Any) -> list[Row]:
    rows = []
    for codec in CODECS:
        for engine, read in ENGINES.items():
            seconds = seconds_for(read, folder / f"{case}.{codec}.parquet", expected)
            gbps = round(expected.nbytes / seconds / 1e9, 3)
            print(f"{case:18} {codec:8} {engine:8} {gbps:7.2f} GB/s", flush=True)
            row = {"case": case, "format": codec, "engine": engine, "mode": "file"}
            rows.append(row | {"verify": True, "gbps": gbps})
    return rows


def ten_times(path: Path, result_bytes: int) -> Row:
    """Reads one file ten times over, as one table. It comes first, while Billow's pool is empty."""
    billow.read_parquet(path, [])  # This opens the device.
    memory = working_memory(lambda: billow.read_parquet([path] * 10))
    memory["device_mib"] -= 10 * result_bytes >> 20
    print(f"read-parquet-long  beside the result: {memory}", flush=True)
    row = {"case": "read-parquet-long", "format": "snappy", "engine": "billow", "mode": "file"}
    return row | {"verify": True} | memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a .tar.zst of files")
    parser.add_argument("--json", type=Path, required=True, help="the output of billow-bench")
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    tables = {
        "read-parquet": make_numbers(),
        "read-parquet-text": make_text(load_corpus(arguments.corpus)),
    }
    results["rows"] = [row for row in results["rows"] if not row["case"].startswith("read-parquet")]
    for case, table in tables.items():
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), case, table)
            if case == "read-parquet":
                path = Path(folder, f"{case}.snappy.parquet")
                results["rows"].append(ten_times(path, table.nbytes))
            results["rows"] += measure(Path(folder), case, table)
    arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
