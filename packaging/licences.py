"""Copies the licence texts of the libraries in the wheel to a folder, from their conda packages."""

import json
import shutil
import sys
from pathlib import Path

# Each library's conda package. `check` fails if a shared library of the wheel is missing here.
PACKAGES = {
    "libblosc": "blosc",
    "libcrc32c": "libcrc32c",
    "libfmt": "fmt",
    "liblz4": "lz4-c",
    "libsnappy": "snappy",
    "libwgpu_native": "wgpu-native",
    "libxxhash": "xxhash",
    "libz-ng": "zlib-ng",
    "libzstd": "zstd",
    # These are compiled into the command or the Python module.
    "cli11": "cli11",
    "indicators": "indicators",
    "libstdc++": "libstdcxx",
    "nanobind": "nanobind",
    "nlohmann_json": "nlohmann_json",
    "webgpu-headers": "webgpu-headers",
}


def main(destination: Path) -> None:
    records = [json.loads(path.read_text()) for path in Path(sys.prefix).glob("conda-meta/*.json")]
    # Most texts are not installed: they stay where conda unpacked the package, in its cache.
    unpacked = {record["name"]: Path(record["link"]["source"]) for record in records}
    for library, package in PACKAGES.items():
        root = unpacked[package]
        folders = [*root.glob("info/licenses"), *root.glob("share/licenses/*")]
        if not folders:
            sys.exit(
                f"{root} has no licence text. "
                "Fix: if conda's cache was cleaned, remove .env and run ./dev package again"
            )
        for folder in folders:
            shutil.copytree(folder, destination / library, dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
