import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import billow

BUILD = Path(billow.__file__).parents[2]
EXAMPLES = Path(__file__).parents[2] / "examples" / "python"


@pytest.fixture(scope="session")
def kernel_device():
    """The name of the device that the tests' kernels run on."""
    named = os.environ.get("BILLOW_DEVICE", "auto")
    return billow.devices()[0].backend if named == "auto" else named


@pytest.fixture(autouse=True)
def on_kernels(kernel_device, monkeypatch):
    """`auto` would give the tests' small inputs to the host, so each test has its device named."""
    monkeypatch.setenv("BILLOW_DEVICE", kernel_device)


@pytest.fixture(params=["kernels", "host"])
def engine(request, monkeypatch):
    """Runs a test on the host engine too."""
    if request.param == "host":
        monkeypatch.setenv("BILLOW_DEVICE", "host")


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


class Machine:
    """What the processes that a test starts find in place of NVIDIA's libraries."""

    def __init__(self, folder, monkeypatch):
        self._folder = folder
        self._monkeypatch = monkeypatch
        monkeypatch.setenv("LD_LIBRARY_PATH", str(folder / "lib"), prepend=os.pathsep)
        monkeypatch.delenv("BILLOW_DEVICE", raising=False)
        self.install("lib/libcuda.so.1")
        self.describe(version=13000, gpus=90, log=folder / "calls")

    def describe(self, **settings):
        """tools/mock_cuda.cpp lists the settings."""
        for name, value in settings.items():
            self._monkeypatch.setenv(f"MOCK_CUDA_{name.upper()}", str(value))

    def install(self, *files):
        for file in files:
            (self._folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(BUILD / "tools" / "libbillow_mock_cuda.so", self._folder / file)

    def calls(self, name):
        """The argument of each call of this function of the driver."""
        lines = (self._folder / "calls").read_text().splitlines()
        return [int(argument) for called, argument in map(str.split, lines) if called == name]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)
