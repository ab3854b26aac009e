"""Times the device `auto` beside the stock tools, and adds the rows to a file of results."""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import tarfile
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numcodecs

import billow

Row = dict[str, Any]
Words = Sequence[str | Path]

SUFFIXES = {"gzip": ".gz", "zstd": ".zst", "lz4": ".lz4"}
SIZES = {"1 KB": 10**3, "100 KB": 10**5, "10 MB": 10**7, "100 MB": 10**8, "400 MB": 4 * 10**8}
SIZES |= {"1 GB": 10**9, "10 GB": 10**10}
UNIT, LARGE = 10**8, 10**9
SMALL_FILES, SMALL_FILE_BYTES = 2000, 20_000
# These hide every GPU from CUDA and from Vulkan.
NO_GPU = {"CUDA_VISIBLE_DEVICES": "", "VK_DRIVER_FILES": os.devnull}


def row(case: str, format: str, engine: str, seconds: float, size: int, **figures: float) -> Row:
    print(f"{case:22} {format:5} {engine:14} {seconds:10.6f} s", *figures.values(), flush=True)
    return {
        "case": case,
        "format": format,
        "engine": engine,
        "mode": "auto",
        "verify": True,
        "gbps": round(size / seconds / 1e9, 3),
        "seconds": round(seconds, 6),
    } | figures


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()  # It is freed outside the timing.
    seconds = time.perf_counter() - start
    del result
    return seconds


def run(
    words: Words,
    environment: dict[str, str] | None = None,
    output: Any = os.devnull,
    timeout: float | None = None,
) -> float:
    """Every command verifies its checksum, so an exit of zero means the right output."""
    variables = os.environ | (environment or {})
    with open(output, "wb") as file:
        return timed(
            lambda: subprocess.run(words, env=variables, stdout=file, check=True, timeout=timeout)
        )


def median(measure: Callable[[], float], runs: int) -> float:
    return statistics.median(measure() for _ in range(runs))


@dataclass
class Cases:
    folder: Path
    command: Path
    sizes: dict[str, int]
    patience: int

    def file(self, size: int, format: str | None = None) -> Path:
        return self.folder / f"{size}{SUFFIXES[format] if format else ''}"

    def prepare(self, corpus: Path) -> None:
        """As the stock tools write them. A file of over 100 MB repeats the one of 100 MB."""
        with billow.open(corpus, device="host") as packed, tarfile.open(fileobj=packed) as tar:
            members = sorted(tar.getmembers(), key=lambda member: Path(member.name).name)
            joined = b"".join(file.read() for file in map(tar.extractfile, members) if file)
        data = memoryview(joined * (UNIT // len(joined) + 2))
        step = len(joined) // SMALL_FILES
        for size in SIZES.values():
            if size <= UNIT:
                self.file(size).write_bytes(data[:size])
        run(["cat", *[self.file(UNIT)] * (LARGE // UNIT)], output=self.file(LARGE))

        def compress(format: str) -> None:
            for size in sorted({*self.sizes.values(), UNIT, LARGE}):
                words: Words = ["pigz" if format == "gzip" else format, "-c", self.file(size)]
                if size > UNIT:
                    words = ["cat", *[self.file(UNIT, format)] * (size // UNIT)]
                run(words, output=self.file(size, format))
            (self.folder / format).mkdir()
            names = [self.folder / format / f"{number:04}" for number in range(SMALL_FILES)]
            for number, name in enumerate(names):
                name.write_bytes(data[number * step :][:SMALL_FILE_BYTES])
            run([format, "-q", *(["-m"] if format == "lz4" else []), *names])

        list(ThreadPoolExecutor().map(compress, SUFFIXES))

    def ways(self, format: str) -> dict[str, tuple[Words, dict[str, str]]]:
        return {
            "auto": ([self.command], {}),
            "auto-no-gpu": ([self.command], NO_GPU),
            "stock": ([format], {}),
        }

    def one_file(self) -> Iterator[Row]:
        """Long runs that use one core go side by side, and beside those that use the GPU."""

        def measure(name: str, format: str, engine: str) -> Row:
            size = self.sizes[name]
            command, environment = self.ways(format)[engine]
            words = [*command, "-dc", self.file(size, format)]
            limit = self.patience if size > LARGE else None
            runs = 9 if size < UNIT else 3 if size == UNIT else 1
            try:
                seconds = median(partial(run, words, environment, timeout=limit), runs)
            except subprocess.TimeoutExpired:
                return row(name, format, engine, self.patience, size, was_stopped=True)
            return row(name, format, engine, seconds, size)

        cases = list(itertools.product(self.sizes, SUFFIXES, self.ways("gzip")))
        yield from (measure(*case) for case in cases if self.sizes[case[0]] <= UNIT)
        long = [case for case in reversed(cases) if self.sizes[case[0]] > UNIT]
        with ThreadPoolExecutor(max((os.cpu_count() or 1) // 2, 1)) as pool:
            on_one_core = [pool.submit(measure, *case) for case in long if case[2] != "auto"]
            yield from (measure(*case) for case in long if case[2] == "auto")
            yield from (future.result() for future in as_completed(on_one_core))

    def many_files(self) -> Iterator[Row]:
        for format, suffix in SUFFIXES.items():
            names = sorted((self.folder / format).glob("*" + suffix))
            ways = self.ways(format)
            ways["gpu"] = ([self.command, "--device", "gpu"], {})
            for engine, (words, environment) in ways.items():
                several = ["-m"] if engine == "stock" and format == "lz4" else []

                def measure(words: Words, environment: dict[str, str], names: list[Path]) -> float:
                    for name in names:
                        name.with_suffix("").unlink(missing_ok=True)
                    return run([*words, "-dkq", *names], environment)

                seconds = median(partial(measure, [*words, *several], environment, names), 3)
                yield row("2,000 files", format, engine, seconds, SMALL_FILES * SMALL_FILE_BYTES)

    def first_run(self) -> Iterator[Row]:
        """With no kernel in Billow's cache or the driver's, and then with them all."""
        for format in SUFFIXES:
            for engine in ("auto", "gpu"):
                words: Words = [self.command, "--device", engine, "-dc", self.file(LARGE, format)]
                with tempfile.TemporaryDirectory() as cache:
                    cold = run(words, {"BILLOW_CACHE": cache, "CUDA_CACHE_DISABLE": "1"})
                yield row("first run", format, engine, cold, LARGE, warm=round(run(words), 6))

    def in_python(self) -> Iterator[Row]:
        def in_a_loop(path: Path) -> None:
            with billow.open(path) as file:
                while file.read(1 << 20):
                    pass

        original = self.file(LARGE).read_bytes()
        small_ways: dict[str, tuple[bytes, Callable[[bytes], object]]] = {
            "gzip": (zlib.compress(original[:4096], wbits=31), partial(zlib.decompress, wbits=31)),
            "zstd": (numcodecs.Zstd(3).encode(original[:4096]), numcodecs.Zstd().decode),
        }
        for format, (small, stock) in small_ways.items():
            for engine, call in {"auto": billow.decompress, "stock": stock}.items():
                seconds = median(partial(timed, partial(call, small)), 2000)
                yield row("decompress 4 KiB", format, engine, seconds, 4096)
        for format in SUFFIXES:
            path = self.file(LARGE, format)
            decompress = partial(billow.decompress, path.read_bytes())
            if decompress() != original:  # It also leaves the GPU ready.
                raise RuntimeError(f"the output of {format} is wrong")
            ways: dict[str, Callable[[], object]] = {
                "decompress": decompress,
                "open": partial(in_a_loop, path),
            }
            for case, work in ways.items():
                yield row(case, format, "auto", median(partial(timed, work), 3), LARGE)

    def compress(self) -> Iterator[Row]:
        """Each output is then tested by the stock tool."""
        peers = {"zstd": ["zstd", "-T16"], "gzip": ["pigz"], "lz4": ["lz4"]}
        outputs = []
        for format, peer in peers.items():
            ours: Words = [self.command, "compress", "--format", format, "--device"]
            ways = {name: [*ours, name] for name in ("auto", "gpu", "host")} | {"stock": [*peer]}
            for engine, words in ways.items():
                output = self.folder / f"{engine}{SUFFIXES[format]}"
                seconds = run([*words, "-c", self.file(LARGE)], output=output)
                ratio = round(LARGE / output.stat().st_size, 3)
                outputs.append([peer[0], "-tq", output])
                yield row("compress", format, engine, seconds, LARGE, ratio=ratio)
        list(ThreadPoolExecutor().map(run, outputs))


def main() -> None:
    known = ["one_file", "many_files", "first_run", "in_python", "compress"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, required=True, help="a .tar.zst of files")
    parser.add_argument("--json", type=Path, required=True, help="the output of billow-bench")
    parser.add_argument("--command", type=Path, default=Path("build/bin/billow"))
    parser.add_argument("--cases", nargs="*", choices=known, default=known)
    parser.add_argument("--largest", type=float, default=1e10, help="the most bytes in one file")
    parser.add_argument("--patience", type=int, default=100, help="seconds for the largest file")
    parser.add_argument("--inputs", type=Path, help="a folder to keep the inputs in, for next time")
    arguments = parser.parse_args()
    results = json.loads(arguments.json.read_text())
    sizes = {name: size for name, size in SIZES.items() if size <= arguments.largest}
    cases = Cases(
        arguments.inputs or Path(tempfile.mkdtemp()),
        arguments.command.resolve(),
        sizes,
        arguments.patience,
    )
    try:
        if not cases.file(LARGE).exists():
            cases.folder.mkdir(exist_ok=True)
            cases.prepare(arguments.corpus)
        for case in arguments.cases:
            for new in getattr(cases, case)():
                same = {key: new[key] for key in ("mode", "case", "format", "engine")}.items()
                others = [old for old in results["rows"] if not same <= old.items()]
                results["rows"] = [*others, new]
                arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    finally:
        if not arguments.inputs:
            shutil.rmtree(cases.folder)


if __name__ == "__main__":
    main()
