"""Times the indexing of 10 GB of gzip, and seeks in it, and adds the rows to a file of results."""

import argparse
import ctypes
import json
import random
import statistics
import struct
import subprocess
import tempfile
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import billow

TOTAL = 10**10
READ_BYTES = 4096
SEEKS = 40
Row = dict[str, Any]


def write_gzip(path: Path, text: bytes) -> None:
    """One member at level 6, which repeats `text`."""
    encoder = zlib.compressobj(6, wbits=-15)
    blocks = encoder.compress(text) + encoder.flush(zlib.Z_FULL_FLUSH)
    combine = ctypes.CDLL("libz.so.1").crc32_combine
    combine.argtypes, combine.restype = [ctypes.c_ulong] * 3, ctypes.c_ulong
    repeats, crc, crc_of_text = -(-TOTAL // len(text)), 0, zlib.crc32(text)
    with open(path, "wb") as file:
        file.write(b"\x1f\x8b\x08" + bytes(7))
        for _ in range(repeats):
            file.write(blocks)
            crc = combine(crc, crc_of_text, len(text))
        file.write(encoder.flush() + struct.pack("<II", crc, repeats * len(text) % (1 << 32)))


def new_row(case: str, engine: str, seconds: float, **more: float) -> Row:
    print(f"{case:14} {engine:12} {1000 * seconds:9.1f} ms {more or ''}", flush=True)
    row = {"case": case, "format": "deflate", "engine": engine, "mode": "seek", "verify": True}
    return row | {"seconds": round(seconds, 5), **more}


def time_seeks(case: str, engine: str, read_at: Callable[[int], bytes], text: bytes) -> Row:
    """At random offsets, after a first. Each opens the file and its index anew."""
    times = []
    for offset in random.Random(1).sample(range(TOTAL - READ_BYTES), SEEKS + 1):
        start = time.perf_counter()
        found = read_at(offset)
        times.append(time.perf_counter() - start)
        at = offset % len(text)
        if found != (text[at : at + READ_BYTES] + text[:READ_BYTES])[:READ_BYTES]:
            raise RuntimeError(f"{engine} gave the wrong bytes at {offset}")
    return new_row(case, engine, statistics.median(times[1:]), longest=round(max(times[1:]), 5))


def measure_all(path: Path, text: bytes, command: Path) -> list[Row]:
    def in_python(device: str) -> Callable[[int], bytes]:
        def read_at(offset: int) -> bytes:
            with billow.open(path, device=device) as file:
                file.seek(offset)
                return file.read(READ_BYTES)

        return read_at

    def by_command(offset: int) -> bytes:
        words = [str(command), "-d", "--range", f"{offset}:{READ_BYTES}", str(path)]
        return subprocess.run(words, check=True, capture_output=True).stdout

    start = time.perf_counter()
    subprocess.run([command, "index", "-f", path], check=True)
    return [
        new_row("index", "billow", time.perf_counter() - start),
        time_seeks("seek-command", "billow", by_command, text),
        time_seeks("seek", "billow", in_python("auto"), text),
        time_seeks("seek", "billow-cuda", in_python("cuda"), text),
        time_seeks("seek", "billow-wgpu", in_python("wgpu"), text),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a compressed file")
    parser.add_argument("--command", type=Path, default="build/bin/billow")
    parser.add_argument("--json", type=Path, required=True, help="the output of billow-bench")
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    text = billow.decompress(arguments.corpus.read_bytes())
    with tempfile.TemporaryDirectory() as folder:
        write_gzip(Path(folder, "long.gz"), text)
        rows = measure_all(Path(folder, "long.gz"), text, arguments.command)
    results["rows"] = [row for row in results["rows"] if row["mode"] != "seek"] + rows
    arguments.json.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
