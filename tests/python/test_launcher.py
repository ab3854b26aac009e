"""The wheel starts its command through a script, which must leave no trace of Python."""

import shutil
import subprocess
import sys
from pathlib import Path

LAUNCHER = Path(__file__).parents[2] / "packaging" / "launcher.py"


def test_the_command_gets_its_name_its_arguments_and_the_signals_of_its_parent(tmp_path):
    (tmp_path / "billow" / "bin").mkdir(parents=True)
    (tmp_path / "billow" / "__init__.py").write_text("raise AssertionError('it is slow to import')")
    command = shutil.copy(shutil.which("grep"), tmp_path / "billow" / "bin" / "billow")
    (tmp_path / "zcat").symlink_to(LAUNCHER)

    def run(*words):
        return subprocess.check_output(words, cwd=tmp_path, env={"PYTHONPATH": "."}, text=True)

    signals = ["^Sig[IB]", "/proc/self/status"]  # Those that are ignored or blocked.
    assert run(sys.executable, "zcat", *signals) == run(command, *signals)
    assert run(sys.executable, "zcat", "-z", "", "/proc/self/cmdline").startswith("zcat\0-z\0\0")
