"""Fills the parts of the docs that come from examples, the library's tables and measurements.

Such a part lies between `<!-- KIND ARGUMENT -->` and `<!-- end -->`.
"""

import argparse
import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from auto_figures import auto_table
from figures import Results, table
from ratio_chart import ratio_chart
from speed_chart import speed_chart

ROOT = Path(__file__).resolve().parent.parent
CERTIFICATES = ["lavapipe", "h100-wgpu", "h100-cuda"]


def example(argument: str) -> str:
    """`saxpy.cpp kernel` is the code between `// [kernel]` and `// [end]` in that example."""
    name, part = argument.split()
    source = (ROOT / "examples" / name).read_text()
    language = {".py": "python", ".txt": "cmake", ".cpp": "cpp"}[Path(name).suffix]
    mark = "//" if language == "cpp" else "#"
    code = source.split(f"{mark} [{part}]\n")[1].split(f"{mark} [end]")[0]
    return f"```{language}\n{textwrap.dedent(code).rstrip()}\n```"


def listing(*command: str) -> list[list[str]]:
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split("\t") for line in lines.splitlines()]


def format_table(program: str) -> str:
    rows = listing(program, "formats")
    cells = [[f"`{name}`", ", ".join(f"`{s}`" for s in suffixes if s)] for name, *suffixes in rows]
    return table(["Name", "Suffixes"], cells)


def op_reference(program: str) -> str:
    rows = listing(program)
    cells = [[f"`{name}`", f"`{signature}`", *rest] for name, signature, *rest in rows]
    return table(["Op", "Signature", "T", "Effect"], cells)


def float_errors() -> str:
    """The ops that some device did not compute exactly."""
    paths = [ROOT / "bench" / "certificates" / f"{name}.json" for name in CERTIFICATES]
    devices = [{op["name"]: op for op in json.loads(path.read_text())["ops"]} for path in paths]
    rows = []
    for name, op in devices[0].items():
        worst = [device[name].get("worst") for device in devices]
        if any(worst):
            errors = [f"{w['ulps']:.3g} ULP ({w['absolute']:.2g})" if w else "0" for w in worst]
            rows.append([f"`{name}`", op["bound"].replace("|", "\\|"), *errors])
    return table(["Op", "Bound", *CERTIFICATES], rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ops", help="the program billow-ops")
    parser.add_argument("--check", action="store_true", help="fail if anything would change")
    arguments = parser.parse_args()
    results = Results(ROOT / "bench" / "results.json")

    def fill(found: re.Match[str]) -> str:
        kind, argument = found[1], found[2].strip()
        makers = {
            "example": lambda: example(argument),
            "results": lambda: results.table(argument),
            "auto": lambda: auto_table(results, argument),
            "ops": lambda: op_reference(arguments.ops),
            "formats": lambda: format_table(arguments.ops),
            "errors": float_errors,
        }
        return f"<!-- {kind}{found[2]} -->\n{makers[kind]()}\n<!-- end -->"

    part = re.compile(r"<!-- (\w+)([^>]*?) -->\n.*?<!-- end -->", re.DOTALL)
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    wanted = {page: part.sub(fill, page.read_text()) for page in pages}
    wanted[ROOT / "docs" / "performance.svg"] = speed_chart(results)
    wanted[ROOT / "docs" / "compression.svg"] = ratio_chart(results.rows)
    stale = [path for path, text in wanted.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if arguments.check:
            print(f"{path.relative_to(ROOT)} is out of date. Fix: run ./dev docs")
        else:
            path.write_text(wanted[path])
    return 1 if stale and arguments.check else 0


if __name__ == "__main__":
    sys.exit(main())
