"""Compiles the mistakes in misuse.cpp, and matches each with the error that its comment gives.

Usage: check.py COMPILER [OPTION...]
"""

import re
import subprocess
import sys
from pathlib import Path


def main() -> int:
    source = Path(__file__).with_name("misuse.cpp")
    command = [*sys.argv[1:], "-fsyntax-only", "-DMISUSE", str(source)]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    errors = re.findall(r"misuse\.cpp:(\d+):\d+: error: (.*)", output)
    marks = [re.search(r"// error: (.*)", line) for line in source.read_text().splitlines()]
    expected = {number: mark[1] for number, mark in enumerate(marks, 1) if mark}

    problems = [
        f"line {line}: unexpected: {text}" for line, text in errors if int(line) not in expected
    ]
    for number, pattern in expected.items():
        found = [text for line, text in errors if int(line) == number]
        if not any(re.search(pattern, text) for text in found):
            problems.append(f"line {number}: wanted an error like {pattern!r}, and got {found}")
    print("\n".join(problems) or f"each of {len(expected)} mistakes got its error")
    return 1 if problems or not expected else 0


if __name__ == "__main__":
    sys.exit(main())
