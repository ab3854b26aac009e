"""The tables of the benchmark's results."""

import json
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Row = dict[str, Any]

FORMATS = ["lz4", "deflate", "zstd"]
BATCH_FORMATS = [*FORMATS, "snappy"]
BATCHES = ["small-chunks", "large-chunks", "few-chunks", "tiny-chunks", "shuffled", "runs", "noise"]
ENCODED = ["encode-small", "encode-large", "encode-tiny", "encode-levels", "encode-stream"]
CUDA, WGPU = "billow-cuda", "billow-wgpu"

# How many times each stage must move the input and the output, with sequences left out.
TRAFFIC = {
    "deflate_find": (1, 0),
    "deflate_decode": (1, 0),
    "lz4_decode": (1, 0),
    "zstd_split": (0, 0),
    "zstd_literals": (0.5, 0),
    "zstd_states": (0.5, 0),
    "zstd_sequences": (0.5, 0),
    "lz4_direct": (1, 1),
    "resolve_rows": (0, 1),
    "resolve_job": (0, 1),
    "expand_segments": (0, 4),
    "resolve_cells": (0, 5),
    "sum_crc32": (0, 1),
}


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cells) + " |" for cells in lines)


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def versus(value: float | None, peer: float | None) -> str:
    return f"{number(value)} ({value / peer:.2f}x)" if value and peer else number(value)


def stage_ms(row: Row, kernel: str) -> float:
    times: dict[str, float] = row["kernel_ms"]
    return sum(
        times.get(kernel + variant, 0) for variant in ("", "_narrow", "_wide", "_from_cache")
    )


class Results:
    def __init__(self, path: Path) -> None:
        self.rows: list[Row] = json.loads(path.read_text())["rows"]

    def find(self, case: str, format_: str, engine: str, **more: object) -> Row:
        """The first row that matches, or an empty one."""
        wanted = {"case": case, "format": format_, "engine": engine, **more}
        return next((row for row in self.rows if wanted.items() <= row.items()), {})

    def speed(self, case: str, format_: str, engine: str, **more: object) -> float | None:
        return self.find(case, format_, engine, **more).get("gbps")

    def cases(self, keep: Callable[[Row], bool]) -> list[str]:
        return list(dict.fromkeys(row["case"] for row in self.rows if keep(row)))

    def table(self, name: str) -> str:
        text: str = getattr(self, name)()
        return text

    def beside_nvcomp(self, case: str, format_: str) -> list[str]:
        nvcomp = self.speed(case, format_, "nvcomp")
        ours = [self.speed(case, format_, engine, mode="resident") for engine in (CUDA, WGPU)]
        return [*(versus(speed, nvcomp) for speed in ours), number(nvcomp)]

    def best_cpu(self, format_: str, verify: bool) -> float:
        peers = [self.speed("stream", format_, e, verify=verify) for e in ("cpu", "rapidgzip")]
        return max(speed for speed in peers if speed)

    def batches(self) -> str:
        rows = [
            [
                f"`{case}`",
                format_,
                *self.beside_nvcomp(case, format_),
                number(self.speed(case, format_, "cpu")),
            ]
            for case in BATCHES
            for format_ in BATCH_FORMATS
        ]
        return table(["Case", "Format", "CUDA", "wgpu", "nvCOMP", "16 CPU threads"], rows)

    def host_batches(self) -> str:
        def row(title: str, engine: str) -> list[str]:
            speeds = (self.speed(BATCHES[0], f, engine, mode="host") for f in BATCH_FORMATS)
            return [title, *map(number, speeds)]

        return table(["", *BATCH_FORMATS], [row("CUDA", CUDA), row("wgpu", WGPU)])

    def files(self) -> str:
        rows = [
            [case.removeprefix("file:"), format_, *self.beside_nvcomp(case, format_)]
            for case in self.cases(lambda row: row["case"].startswith("file:"))
            for format_ in BATCH_FORMATS
        ]
        return table(["File", "Format", "CUDA", "wgpu", "nvCOMP"], rows)

    def streams(self) -> str:
        rows = []
        for mode in ("resident", "host"):
            for format_ in FORMATS:
                verify = mode == "host" or format_ == "deflate"
                cpu = self.best_cpu(format_, verify)
                ours = [
                    versus(self.speed("stream", format_, engine, mode=mode, verify=verify), cpu)
                    for engine in (CUDA, WGPU)
                ]
                nvcomp = number(self.speed("stream", format_, "nvcomp", mode=mode))
                rows.append([mode, format_, "on" if verify else "off", *ours, number(cpu), nvcomp])
        return table(["Mode", "Format", "Checksum", "CUDA", "wgpu", "Best CPU", "nvCOMP"], rows)

    def headline(self) -> str:
        def row(title: str, case: str, engine: str) -> list[str]:
            return [title, *(number(self.speed(case, f, engine)) for f in BATCH_FORMATS)]

        def multiple(case: str, format_: str) -> float:
            ours, theirs = (self.find(case, format_, e)["gbps"] for e in (CUDA, "nvcomp"))
            return float(ours / theirs)

        multiples = [[multiple(case, format_) for case in BATCHES] for format_ in BATCH_FORMATS]
        ranges = [f"{number(min(some))} to {number(max(some))}" for some in multiples]
        means = [number(statistics.geometric_mean(some)) for some in multiples]
        rows = [
            row("Decompressing chunks of 64 KiB: Billow, CUDA", BATCHES[0], CUDA),
            row("The same through WebGPU", BATCHES[0], WGPU),
            row("The same with nvCOMP", BATCHES[0], "nvcomp"),
            ["CUDA as a multiple of nvCOMP, from the worst batch to the best", *ranges],
            ["The geometric mean of that over seven shapes of batch", *means],
            row("Decompressing one stream: Billow, CUDA", "stream", CUDA),
            row("The same with nvCOMP", "stream", "nvcomp"),
            row("Compressing chunks of 64 KiB: Billow, CUDA", ENCODED[0], CUDA),
            row("The same with nvCOMP", ENCODED[0], "nvcomp"),
        ]
        return table(["GB/s", *BATCH_FORMATS], rows)

    def awkward(self) -> str:
        def row(case: str) -> list[str]:
            zlib = self.speed(case, "deflate", "cpu")
            ours = [versus(self.speed(case, "deflate", e), zlib) for e in (CUDA, WGPU)]
            return [f"`{case}`", *ours, number(zlib)]

        others = [*BATCHES, "stream", *ENCODED]
        cases = self.cases(lambda r: r["mode"] == "host" and r["case"] not in others)
        return table(["Stream", "CUDA", "wgpu", "zlib"], map(row, cases))

    def commands(self) -> str:
        """The size at which two tools are level comes from a line through their two times."""
        cases = self.cases(lambda row: row["mode"] == "command")
        small, large = (int(case.removeprefix("command-").removesuffix("M")) for case in cases)
        rows = []
        for format_, tool in zip(FORMATS, ["lz4", "rapidgzip", "zstd"], strict=True):
            peer = [self.find(c, format_, tool if tool == "rapidgzip" else "cpu") for c in cases]
            rows.append([f"`{tool}`", *(f"{run['seconds']:.2f}" for run in peer), "", "", ""])
            for engine in (CUDA, WGPU):
                ours = [self.find(case, format_, engine) for case in cases]
                lag = [a["seconds"] - b["seconds"] for a, b in zip(ours, peer, strict=True)]
                level = small + (large - small) * lag[0] / (lag[0] - lag[1])
                rows.append(
                    [
                        f"`billow`, {'CUDA' if engine == CUDA else 'wgpu'}",
                        *(f"{run['seconds']:.2f}" for run in ours),
                        f"{level / 1024:.1f} GiB" if lag[1] < lag[0] else "never",
                        *(
                            " and ".join(f"{run[memory]:.0f}" for run in ours)
                            for memory in ("device_mib", "host_mib")
                        ),
                    ]
                )
        header = ["Command", f"{small} MiB, s", f"{large} MiB, s", "Faster from"]
        return table([*header, "Peak device MiB", "Peak host MiB"], rows)

    def stages(self) -> str:
        bandwidth = self.speed("copy", "", CUDA) or 1
        rows = []
        for case in (BATCHES[0], "stream"):
            for format_ in FORMATS:
                cuda, wgpu = (self.find(case, format_, e, mode="resident") for e in (CUDA, WGPU))
                for kernel, (inputs, outputs) in TRAFFIC.items():
                    if max(stage_ms(cuda, kernel), stage_ms(wgpu, kernel)) >= 0.3:
                        mib = inputs * cuda["input_mib"] + outputs * cuda["output_mib"]
                        times = [number(stage_ms(row, kernel) or None) for row in (cuda, wgpu)]
                        floor = number(mib * 2**20 / bandwidth / 1e6)
                        rows.append([f"`{case}`", format_, f"`{kernel}`", *times, floor])
        return table(["Case", "Format", "Kernel", "CUDA, ms", "wgpu, ms", "Floor, ms"], rows)

    def runtime(self) -> str:
        def row(title: str, case: str, figure: str) -> list[str]:
            engines = (CUDA, WGPU, "wgpu-by-hand")
            return [title, *(number(self.find(case, "", e).get(figure)) for e in engines)]

        rows = [
            row("Dispatch and read one word, microseconds", "dispatch", "microseconds"),
            row("Copy kernel, GB/s read and written", "copy", "gbps"),
            row("Upload of 256 MiB, GB/s", "upload", "gbps"),
            row("Download of 256 MiB, GB/s", "download", "gbps"),
        ]
        return table(["", "CUDA", "wgpu", "wgpu by hand"], rows)

    def slow(self, mode: str = "slow") -> str:
        def runs(case: str, engine: str) -> list[Row]:
            wanted = {"case": case, "engine": engine, "mode": mode}
            return [row for row in self.rows if wanted.items() <= row.items()]

        def pair(case: str, engine: str, figure: str, digits: int) -> str:
            return " and ".join(f"{run[figure]:.{digits}f}" for run in runs(case, engine))

        def longest(case: str) -> str:
            both = runs(case, CUDA) + runs(case, WGPU)
            return f"{max(run['longest_dispatch'] for run in both):.3f}"

        rows = [
            [
                f"`{case}`",
                pair(case, CUDA, "input_mb", 1),
                *(pair(case, engine, "seconds", 2) for engine in (CUDA, WGPU)),
                pair(case, CUDA, "device_mib", 0),
                longest(case),
            ]
            for case in self.cases(lambda row: row["mode"] == mode)
        ]
        header = ["Input", "MB", "CUDA, s", "wgpu, s", "Device MiB", "Longest dispatch, s"]
        return table(header, rows)

    def slow_batches(self) -> str:
        return self.slow("slow-batch")

    def algorithms(self) -> str:
        def row(title: str, case: str) -> list[str]:
            cub = self.speed(case, "", "cub")
            return [
                title,
                *(versus(self.speed(case, "", e), cub) for e in (CUDA, WGPU)),
                number(cub),
            ]

        rows = [
            row("Reduce", "reduce"),
            row("Inclusive scan", "scan"),
            row("Sort", "sort"),
            row("Sort by key, GB/s of keys", "sort-by-key"),
            row("Search for 32 strings", "search-32"),
            row("Search for 10,000 strings", "search-10000"),
        ]
        return table(["GB/s of input", "CUDA", "wgpu", "CUB"], [r for r in rows if any(r[1:])])

    def grep(self) -> str:
        commands = {
            CUDA: "`billow grep -c`, CUDA",
            WGPU: "`billow grep -c`, wgpu",
            "rapidgzip": "`rapidgzip -P16` piped into `rg -F -c`",
            "ripgrep": "`rg -z -F -c`",
        }
        rows = [
            [name, number(self.find("grep", "deflate", e)["seconds"])]
            for e, name in commands.items()
        ]
        return table(["Command", "Seconds"], rows)

    def python(self) -> str:
        def row(title: str, case: str, engine: str, peer: str) -> list[str]:
            theirs = self.speed(case, "zstd", peer)
            return [title, versus(self.speed(case, "zstd", engine), theirs), number(theirs)]

        rows = [
            row("Into a tensor, by `torch.from_dlpack`", "tensor", "billow-dlpack", "cpu"),
            row("Into a tensor, by `out=`", "tensor", "billow-out", "cpu"),
            row("Zarr, chunks of 1 MiB", "zarr-chunks", "billow", "zarr"),
            row("Zarr, shards of 16 MiB with chunks of 64 KiB", "zarr-shards", "billow", "zarr"),
        ]
        return table(["Case", "Billow, CUDA", "Peer"], rows)

    def arrays(self) -> str:
        def row(title: str, case: str, format_: str, peer: str) -> list[str]:
            theirs = self.speed(case, format_, "peer")
            return [
                title,
                versus(self.speed(case, format_, "billow"), theirs),
                peer,
                number(theirs),
            ]

        rows = [
            row("Zarr, zstd", "read-zarr", "zstd", "tensorstore"),
            row("Zarr, Blosc with LZ4 and shuffle", "read-zarr", "blosc", "tensorstore"),
            row("Zarr shards, zstd", "read-zarr-shards", "zstd", "tensorstore"),
            row("HDF5, gzip and shuffle", "read-hdf5", "deflate", "h5py"),
            row("npz", "read-npz", "deflate", "NumPy"),
        ]
        return table(["File", "Billow, CUDA", "Peer", "Peer and a copy"], rows)

    def parquet(self) -> str:
        def row(case: str, format_: str) -> list[str]:
            ours, peer, alone = (
                self.speed(case, format_, e) for e in ("billow", "peer", "pyarrow")
            )
            return [f"`{case}`", format_, versus(ours, peer), number(peer), number(alone)]

        cases = ["read-parquet", "read-parquet-text"]
        rows = [row(case, format_) for case in cases for format_ in ("snappy", "zstd")]
        header = ["Case", "Codec", "Billow, CUDA", "pyarrow and a copy", "pyarrow alone"]
        text = table(header, rows)
        if long := self.find("read-parquet-long", "snappy", "billow"):
            text += f"\n\nAt ten times the size, the first takes {long['device_mib']} MiB"
            text += " of device memory beside its result."
        return text

    def array_limits(self) -> str:
        long = self.find("read-zarr-long", "zstd", "billow")
        chunks = [self.find("read-chunk", f, "billow")["microseconds"] for f in ("zstd", "blosc")]
        rows = [
            [
                "One chunk, by the array's path: zstd, Blosc",
                f"{chunks[0] / 1e3:.1f}, {chunks[1] / 1e3:.1f} ms",
            ],
            ["The zstd array at ten times the size, into `out`", f"{number(long['gbps'])} GB/s"],
            [
                "Its memory beside the result: device, host",
                f"{long['device_mib']}, {long['host_mib']} MiB",
            ],
        ]
        return table(["Read", "Billow, CUDA"], rows)

    def array_writes(self) -> str:
        def row(title: str, case: str, format_: str) -> list[str]:
            ours, theirs = (self.find(case, format_, engine) for engine in ("billow", "peer"))
            speeds = [versus(ours["gbps"], theirs["gbps"]), number(theirs["gbps"])]
            return [title, *speeds, f"{ours['ratio']:.2f}", f"{theirs['ratio']:.2f}"]

        cases = [
            ("Zarr, zstd", "write-zarr", "zstd"),
            ("Zarr, Blosc with LZ4 and shuffle", "write-zarr", "blosc"),
            ("Zarr shards, zstd", "write-zarr-shards", "zstd"),
        ]
        header = ["File", "Billow, CUDA", "A copy and tensorstore", "Billow's ratio", "Its ratio"]
        return table(header, (row(*case) for case in cases if self.speed(*case[1:], "peer")))

    def seeking(self) -> str:
        def row(title: str, case: str, engine: str) -> list[str]:
            found = self.find(case, "deflate", engine)
            times = (found.get(figure) for figure in ("seconds", "longest"))
            return [title, *(number(seconds and 1000 * seconds) for seconds in times)]

        rows = [
            row("`billow index`, once", "index", "billow"),
            row("`billow -d --range`, the whole process", "seek-command", "billow"),
            row("Python, `auto`", "seek", "billow"),
            row("Python, CUDA", "seek", CUDA),
            row("Python, wgpu", "seek", WGPU),
        ]
        return table(["Job", "Median, ms", "Longest, ms"], (row for row in rows if row[1]))

    def speed_and_ratio(self, case: str, format_: str, engine: str) -> str:
        row = self.find(case, format_, engine)
        return f"{number(row['gbps'])} at {row['ratio']:.2f}"

    def encoders(self) -> str:
        rows = [
            [
                f"`{case}`",
                format_,
                *self.beside_nvcomp(case, format_)[:2],
                f"{self.find(case, format_, CUDA)['ratio']:.2f}",
                *(self.speed_and_ratio(case, format_, peer) for peer in ("nvcomp", "cpu")),
                " and ".join(
                    f"{self.find(case, format_, e)['scratch_mib']:.0f}" for e in (CUDA, "nvcomp")
                ),
            ]
            for case in ENCODED[:3]
            for format_ in BATCH_FORMATS
        ]
        peers = ["nvCOMP", "16 CPU threads", "Scratch MiB: Billow and nvCOMP"]
        return table(["Case", "Format", "CUDA", "wgpu", "Ratio", *peers], rows)

    def encoded_streams(self) -> str:
        row = [self.speed_and_ratio("encode-stream", format_, CUDA) for format_ in FORMATS]
        return table(["", "lz4", "gzip", "zstd"], [["Billow, CUDA", *row]])

    def encoder_stages(self) -> str:
        runs = [self.find("encode-small", format_, CUDA)["kernel_ms"] for format_ in BATCH_FORMATS]
        rows = []
        for format_, times in zip(BATCH_FORMATS, runs, strict=True):
            matching = sum(time for name, time in times.items() if name.startswith("find_matches"))
            shared = [times["link_chains"], matching]
            packing = times[f"{format_}_lay_out"] + times["pack_pieces"]
            coding = sum(times.values()) - sum(shared) - packing
            rows.append([format_, *map(number, [*shared, coding, packing])])
        return table(["ms", "Chain", "Match", "Code", "Lay out and pack"], rows)
