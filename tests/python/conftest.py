import random
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.fixture(scope="session")
def table():
    numbers = random.Random(1)
    rows = (f"{row},{numbers.randrange(1000)},né{row % 7}\r\n" for row in range(60_000))
    return ("row,value,name\r\n" + "".join(rows)).encode()


@pytest.fixture
def run_python(tmp_path):
    """Runs a script, or an example by its name, in a new process. Returns what it prints."""

    def run(script, *arguments):
        words = [EXAMPLES / script] if script.endswith(".py") else ["-c", script]
        done = subprocess.run(
            [sys.executable, *words, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
