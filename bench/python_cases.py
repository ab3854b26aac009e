"""Times the Python package beside its peers, and adds the rows to a file of results."""

import argparse
import ctypes
import io
import json
import os
import statistics
import tarfile
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numcodecs
import numpy as np
import torch
import zarr

import billow
import billow.zarr

TOTAL = 1 << 30
CHUNK = 64 << 10
Row = dict[str, Any]


def load_corpus(path: Path) -> np.ndarray:
    with tarfile.open(fileobj=io.BytesIO(billow.decompress(path.read_bytes()))) as tar:
        members = sorted(tar.getmembers(), key=lambda member: Path(member.name).name)
        joined = b"".join(file.read() for file in map(tar.extractfile, members) if file)
    return np.resize(np.frombuffer(joined, np.uint8), TOTAL)


def measure(case: str, engine: str, run: Callable[[], Any], is_right: Callable[[Any], bool]) -> Row:
    times = []
    for _ in range(4):  # The first warms up.
        result: Any = None
        start = time.perf_counter()
        result = run()
        times.append(time.perf_counter() - start)
    if not is_right(result):
        raise RuntimeError(f"{engine} gave the wrong output in {case}")
    gbps = round(len(result) / statistics.median(times[1:]) / 1e9, 3)
    print(f"{case:16} {engine:12} {gbps:7.2f} GB/s", flush=True)
    return {
        "case": case,
        "format": "zstd",
        "engine": engine,
        "mode": "python",
        "verify": False,
        "gbps": gbps,
    }


def into_a_tensor(original: np.ndarray) -> list[Row]:
    pool = ThreadPoolExecutor(os.cpu_count())
    chunks = list(pool.map(numcodecs.Zstd(level=3).encode, original.reshape(-1, CHUNK)))
    expected = torch.from_numpy(original).cuda()

    # The peer has every advantage: pinned memory, and one call to libzstd for many chunks.
    libzstd = ctypes.CDLL("libzstd.so.1")
    libzstd.ZSTD_decompress.argtypes = [ctypes.c_void_p, ctypes.c_size_t] * 2
    runs = [b"".join(chunks[first : first + 64]) for first in range(0, len(chunks), 64)]
    pinned = torch.empty(TOTAL, dtype=torch.uint8, pin_memory=True)

    def decode_run(number: int) -> None:
        place = pinned.data_ptr() + number * 64 * CHUNK
        libzstd.ZSTD_decompress(place, 64 * CHUNK, runs[number], len(runs[number]))

    def with_cpu() -> Any:
        list(pool.map(decode_run, range(len(runs))))
        return pinned.cuda()

    def with_billow() -> Any:
        out = torch.empty(TOTAL, dtype=torch.uint8, device="cuda")
        billow.decompress_batch(chunks, "zstd", sizes=CHUNK, out=out).check()
        return out

    def with_dlpack() -> Any:
        return torch.from_dlpack(billow.decompress_batch(chunks, "zstd", sizes=CHUNK).check().data)

    ways = {"billow-dlpack": with_dlpack, "billow-out": with_billow, "cpu": with_cpu}
    return [measure("tensor", name, run, expected.equal) for name, run in ways.items()]


def from_zarr(original: np.ndarray) -> list[Row]:
    rows = []
    pipelines = {"billow": "billow.zarr.Pipeline", "zarr": zarr.config.get("codec_pipeline.path")}
    layouts = {"zarr-chunks": (1 << 20, None), "zarr-shards": (CHUNK, (16 << 20,))}
    for case, (chunk, shards) in layouts.items():
        with tempfile.TemporaryDirectory() as folder:
            zarr.create_array(folder, data=original, chunks=(chunk,), shards=shards)
            for engine, pipeline in pipelines.items():
                with zarr.config.set({"codec_pipeline.path": pipeline}):
                    read = zarr.open_array(folder).get_basic_selection
                    rows.append(
                        measure(case, engine, read, lambda got: np.array_equal(got, original))
                    )
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a .tar.zst of files")
    parser.add_argument("--json", type=Path, required=True, help="the output of billow-bench")
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    original = load_corpus(arguments.corpus)
    others = [row for row in results["rows"] if row["mode"] != "python"]
    results["rows"] = others + into_a_tensor(original) + from_zarr(original[: TOTAL // 4])
    arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
