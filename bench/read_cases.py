"""Times reads and writes of 1 GiB between the page cache and a GPU's tensor, beside CPU tools."""

import argparse
import io
import json
import resource
import shutil
import statistics
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import tensorstore
import torch
import zarr

import billow

ROWS, COLUMNS, CHUNK = 65536, 4096, 512
Row = dict[str, Any]

BYTES = {"name": "bytes", "configuration": {"endian": "little"}}
ZSTD = [BYTES, {"name": "zstd", "configuration": {"level": 3, "checksum": False}}]
BLOSC_SETTINGS = {"cname": "lz4", "clevel": 5, "shuffle": "shuffle", "typesize": 4, "blocksize": 0}
BLOSC = [BYTES, {"name": "blosc", "configuration": BLOSC_SETTINGS}]
SHARD_SETTINGS = {"chunk_shape": [128, 128], "codecs": ZSTD}
SHARDS = [{"name": "sharding_indexed", "configuration": SHARD_SETTINGS}]
LAYOUTS: dict[str, tuple[int, list[Any]]] = {
    "zstd": (CHUNK, ZSTD),
    "blosc": (CHUNK, BLOSC),
    "shards": (COLUMNS, SHARDS),
}


def make_field() -> Any:
    """Rows that walk from 280 by normal steps of 0.02, rounded to 2 decimals."""
    torch.manual_seed(1)
    steps = 0.02 * torch.randn(ROWS, COLUMNS, device="cuda", dtype=torch.float64)
    return (280 + steps.cumsum(1)).round(decimals=2).float()


def zarr_spec(path: Path) -> dict[str, Any]:
    return {"driver": "zarr3", "kvstore": {"driver": "file", "path": str(path)}}


def create_zarr(path: Path, side: int, codecs: list[Any]) -> Any:
    """Like Zarr and Billow, it will not wait for the disk."""
    grid = {"name": "regular", "configuration": {"chunk_shape": [side, side]}}
    metadata = {"shape": [ROWS, COLUMNS], "data_type": "float32", "chunk_grid": grid}
    settings = {"metadata": metadata | {"codecs": codecs}, "context": {"file_io_sync": False}}
    return tensorstore.open(zarr_spec(path) | settings, create=True).result()


def write_hdf5(path: Path, field: np.ndarray) -> None:
    """The chunks are those of h5py's own gzip and shuffle, made on many threads."""

    def encode(corner: tuple[int, int]) -> bytes:
        chunk = field[corner[0] :, corner[1] :][:CHUNK, :CHUNK].copy()
        return zlib.compress(chunk.view(np.uint8).reshape(-1, 4).T.tobytes(), 4)

    corners = [(y, x) for y in range(0, ROWS, CHUNK) for x in range(0, COLUMNS, CHUNK)]
    with h5py.File(path, "w") as file, ThreadPoolExecutor() as pool:
        dataset = file.create_dataset(
            "field", field.shape, "f4", chunks=(CHUNK, CHUNK), compression="gzip", shuffle=True
        )
        for corner, data in zip(corners, pool.map(encode, corners), strict=True):
            dataset.id.write_direct_chunk(corner, data)


def write_npz(path: Path, field: np.ndarray) -> None:
    """The deflate stream of `savez_compressed`, made in 16 parts on many threads."""
    np.save(saved := io.BytesIO(), field)
    data, step = saved.getbuffer(), saved.tell() // 16 + 1

    def deflate(start: int) -> bytes:
        encoder = zlib.compressobj(wbits=-15, zdict=data[max(start - 32768, 0) : start])
        ending = zlib.Z_SYNC_FLUSH if start + step < len(data) else zlib.Z_FINISH
        return encoder.compress(data[start : start + step]) + encoder.flush(ending)

    with zipfile.ZipFile(path, "w") as archive, ThreadPoolExecutor(16) as pool:
        archive.writestr("field.npy", b"".join(pool.map(deflate, range(0, len(data), step))))
        entry = archive.getinfo("field.npy")  # Readers go by this, which is written last.
        entry.compress_type, entry.CRC = zipfile.ZIP_DEFLATED, zlib.crc32(data)
        entry.file_size = len(data)


def write_files(folder: Path, field: np.ndarray) -> None:
    for name, (side, codecs) in LAYOUTS.items():
        create_zarr(folder / name, side, codecs).write(field).result()
    write_hdf5(folder / "field.h5", field)
    write_npz(folder / "field.npz", field)


def seconds_for(read: Callable[[], Any], expected: Any) -> float:
    """The median of seven runs after a first. A first that takes over 3 s stands alone."""
    times: list[float] = []
    while len(times) < 8 and (not times or len(times) > 1 or times[0] < 3):
        start = time.perf_counter()
        tensor = torch.from_dlpack(read()).cuda()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        if not tensor.equal(expected):
            raise RuntimeError("a reader gave the wrong array")
        del tensor
    return statistics.median(times[1:] or times)


def new_row(case: str, format: str, engine: str, gbps: float) -> Row:
    row = {"case": case, "format": format, "engine": engine, "mode": "file"}
    return row | {"verify": True, "gbps": gbps}


def compare(
    case: str, format: str, ours: Callable[[], Any], peer: Callable[[], Any], expected: Any
) -> list[Row]:
    ours()  # This compiles the kernels.
    rows = []
    for engine, read in {"billow": ours, "peer": peer}.items():
        gbps = round(expected.nbytes / seconds_for(read, expected) / 1e9, 3)
        print(f"{case:18} {format:8} {engine:8} {gbps:7.2f} GB/s", flush=True)
        rows.append(new_row(case, format, engine, gbps))
    return rows


def compare_zarr(case: str, format: str, path: Path, expected: Any) -> list[Row]:
    def peer() -> Any:
        return tensorstore.open(zarr_spec(path)).result().read().result()

    return compare(case, format, lambda: billow.read_zarr(path), peer, expected)


def one_chunk(folder: Path, format: str) -> Row:
    """Reads each of 256 chunks by itself, and by the array's path."""
    times = []
    for row in range(0, ROWS, CHUNK):
        for column in (0, CHUNK):
            start = time.perf_counter()
            billow.read_zarr(folder / format, np.s_[row : row + CHUNK, column : column + CHUNK])
            times.append(time.perf_counter() - start)
    seconds = statistics.median(times)
    print(f"read-chunk         {format:8} billow   {1000 * seconds:7.2f} ms", flush=True)
    gbps = round(4 * CHUNK * CHUNK / seconds / 1e9, 3)
    return new_row("read-chunk", format, "billow", gbps) | {"microseconds": round(1e6 * seconds)}


def working_memory(read: Callable[[], Any]) -> Row:
    """The most that a read adds to what the driver and the system say is in use, in MiB."""

    def in_use() -> tuple[int, int]:
        free, total = torch.cuda.mem_get_info()
        resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
        return total - free, resident_pages * resource.getpagesize()

    samples = [in_use()]
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(read)
        while not reading.done():
            samples.append(in_use())
            time.sleep(0.002)
        reading.result()
    device, host = np.max([*samples, in_use()], axis=0) - samples[0]
    return {"device_mib": int(device) >> 20, "host_mib": int(host) >> 20}


def ten_times(folder: Path, expected: Any) -> Row:
    """Reads the zstd array ten times over, as one. It comes first, while Billow's pool is empty."""
    metadata = json.loads((folder / "zstd/zarr.json").read_text()) | {"shape": [10 * ROWS, COLUMNS]}
    (folder / "long/c").mkdir(parents=True)
    (folder / "long/zarr.json").write_text(json.dumps(metadata))
    for row in range(10 * ROWS // CHUNK):
        (folder / f"long/c/{row}").symlink_to(folder / f"zstd/c/{row % (ROWS // CHUNK)}")
    out = torch.empty(10 * ROWS, COLUMNS, device="cuda")
    billow.read_zarr(folder / "long", 0)  # This opens the device.
    memory = working_memory(lambda: billow.read_zarr(folder / "long", out=out))
    out.zero_()
    start = time.perf_counter()
    billow.read_zarr(folder / "long", out=out)
    gbps = round(out.nbytes / (time.perf_counter() - start) / 1e9, 3)
    if not all(part.equal(expected) for part in out.split(ROWS)):
        raise RuntimeError("Billow gave the wrong array")
    print(f"read-zarr-long     zstd     billow   {gbps:7.2f} GB/s, {memory}", flush=True)
    return new_row("read-zarr-long", "zstd", "billow", gbps) | memory


def compare_writes(case: str, format: str, path: Path, layout: str, field: Any) -> list[Row]:
    """The median of three writes after a first, each to an empty array. tensorstore checks one."""
    writers: dict[str, Callable[[Any], Any]] = {
        "billow": lambda _: billow.write_zarr(zarr.open_array(path, mode="r+"), field),
        "peer": lambda store: store.write(field.cpu().numpy()).result(),
    }
    rows = []
    for engine, write in writers.items():
        times = []
        for _ in range(4):
            shutil.rmtree(path, ignore_errors=True)
            store = create_zarr(path, *LAYOUTS[layout])
            start = time.perf_counter()
            write(store)
            times.append(time.perf_counter() - start)
        if engine == "billow" and not field.equal(torch.from_numpy(store.read().result()).cuda()):
            raise RuntimeError("Billow wrote the wrong array")
        gbps = round(field.nbytes / statistics.median(times[1:]) / 1e9, 3)
        ratio = round(field.nbytes / sum(file.stat().st_size for file in path.rglob("c/*/*")), 3)
        print(f"{case:18} {format:8} {engine:8} {gbps:7.2f} GB/s, ratio {ratio}", flush=True)
        rows.append(new_row(case, format, engine, gbps) | {"ratio": ratio})
    return rows


def measure_writes(path: Path, field: Any) -> list[Row]:
    return [
        *compare_writes("write-zarr", "zstd", path, "zstd", field),
        *compare_writes("write-zarr", "blosc", path, "blosc", field),
        *compare_writes("write-zarr-shards", "zstd", path, "shards", field),
    ]


def measure_reads(folder: Path, expected: Any) -> list[Row]:
    hdf5, npz = folder / "field.h5", folder / "field.npz"

    def with_h5py() -> Any:
        with h5py.File(hdf5) as file:
            return file["field"][...]

    def with_numpy() -> Any:
        with np.load(npz) as archive:
            return archive["field"]

    return [
        ten_times(folder, expected),
        *compare_zarr("read-zarr", "zstd", folder / "zstd", expected),
        *compare_zarr("read-zarr", "blosc", folder / "blosc", expected),
        *compare_zarr("read-zarr-shards", "zstd", folder / "shards", expected),
        *compare(
            "read-hdf5", "deflate", lambda: billow.read_hdf5(hdf5, "field"), with_h5py, expected
        ),
        *compare(
            "read-npz", "deflate", lambda: billow.read_npz(npz)["field"], with_numpy, expected
        ),
        one_chunk(folder, "zstd"),
        one_chunk(folder, "blosc"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, required=True, help="the output of billow-bench")
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    expected = make_field()
    with tempfile.TemporaryDirectory() as folder:
        write_files(Path(folder), expected.cpu().numpy())
        rows = measure_reads(Path(folder), expected)
        rows += measure_writes(Path(folder, "written"), expected)
    cases = {row["case"] for row in rows}
    results["rows"] = [row for row in results["rows"] if row["case"] not in cases] + rows
    arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
