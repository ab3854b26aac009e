"""Runs auditwheel, which puts the libraries that a wheel needs into it.

auditwheel 6.6 takes zlib-ng's symbol version `ZLIB_NG_2.0.0` for one that the system's zlib has to
offer, and so finds no platform for the wheel. zlib-ng goes into the wheel, and asks no such thing.
"""

import sys
from collections.abc import Iterator
from typing import Any

from auditwheel import elfutils, main, wheel_abi


def versions_needed(elf: Any) -> Iterator[tuple[str, str]]:
    for library, version in elfutils.elf_find_versioned_symbols(elf):
        if not library.startswith("libz-ng"):
            yield library, version


vars(wheel_abi)["elf_find_versioned_symbols"] = versions_needed
sys.exit(main.main())
