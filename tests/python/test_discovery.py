"""Which GPUs and which NVRTC Billow takes, on machines that a mock driver describes."""

import gzip
import shutil
import subprocess

import pytest
from conftest import BUILD

PIP_12 = "nvidia/cuda_nvrtc/lib/libnvrtc.so.12"
PIP_13 = "nvidia/cu13/lib/libnvrtc.so.13"
ONLY_MOCKS = 999  # An architecture for which no real NVRTC on this machine can be chosen.


def command(*words, program=BUILD / "bin" / "billow"):
    return subprocess.run([program, *words], capture_output=True, text=True, timeout=120)


def cuda_lines(**how):
    return [line for line in command("devices", **how).stdout.splitlines() if "cuda" in line]


@pytest.mark.parametrize(("driver", "gpu"), [(12040, 90), (13000, 70)])
def test_nvrtc_12_is_taken_where_13_does_not_suit(machine, driver, gpu):
    machine.describe(version=driver, gpus=gpu)
    machine.install("lib/libnvrtc.so.13", "lib/libnvrtc.so.12")
    [line] = cuda_lines()
    assert line.startswith("0  cuda:0 ") and "NVRTC 12." in line


def test_each_gpu_gets_its_own_nvrtc_or_a_reason(machine):
    machine.describe(gpus="61 70 90")
    machine.install("lib/libnvrtc.so.13", "lib/libnvrtc.so.12")
    volta, hopper, pascal = cuda_lines()
    assert "cuda:1" in volta and "NVRTC 12." in volta
    assert "cuda:2" in hopper and "NVRTC 13." in hopper
    assert "Mock 0 is sm_61, and Billow's CUDA kernels need sm_70 (cuda:0)" in pascal
    assert machine.calls("cuInit") == [0]  # `billow devices` searches once.


def test_the_nvrtc_to_install_is_named(machine):
    machine.describe(version=12040, gpus="998 998")
    machine.install("lib/libnvrtc.so.13", "lib/libnvrtc.so.12")
    [line] = cuda_lines()
    assert "NVRTC 12.99 does not compile for sm_998" in line
    assert "too new for a CUDA 12 driver (cuda:0, cuda:1)" in line
    assert "billow[cu12]" in line


@pytest.mark.parametrize(("file", "version"), [(PIP_12, "12.99"), (PIP_13, "13.99")])
def test_python_finds_nvrtc_in_pips_packages(machine, run_python, file, version):
    machine.describe(gpus=ONLY_MOCKS)
    machine.install(f"packages/{file}")
    script = """
import billow, sys
sys.path.append("packages")
print(billow.use_device("auto").driver)
"""
    assert run_python(script) == f"CUDA 13.0, NVRTC {version}\n"
    assert machine.calls("cuDevicePrimaryCtxRetain") == [0]  # It is opened once.


@pytest.mark.parametrize("folder", ["env/bin", "env/lib/python3.12/site-packages/billow/bin"])
def test_the_command_finds_nvrtc_in_its_environment(machine, tmp_path, folder):
    machine.describe(gpus=ONLY_MOCKS)
    machine.install(f"env/lib/python3.12/site-packages/{PIP_12}")
    (tmp_path / folder).mkdir(parents=True)
    [line] = cuda_lines(program=shutil.copy(BUILD / "bin" / "billow", tmp_path / folder))
    assert "NVRTC 12.99" in line


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (100, "CUDA_ERROR_NO_DEVICE (100), no CUDA-capable"),
        (803, "error 803. Fix: use the libcuda"),
    ],
)
def test_the_code_of_cuinit_is_reported(machine, code, words):
    machine.describe(init=code)
    [line] = cuda_lines()
    assert f"cuInit failed with {words}" in line


def test_the_command_warns_when_cuda_is_passed_over(machine, tmp_path, monkeypatch):
    machine.describe(gpus=61)
    monkeypatch.setenv("BILLOW_HEAD_START", "0")  # It looks for a GPU even for this small file.
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(b"abc"))
    done = command("-dc", path)
    assert (done.returncode, done.stdout) == (0, "abc")
    assert "instead of CUDA: Mock 0 is sm_61" in done.stderr
    assert command("-dcq", path).stderr == ""


@pytest.mark.parametrize(
    ("fault", "words"), [({"init": 803}, "cuInit failed"), ({"context": 2}, "out of memory")]
)
def test_python_warns_unless_the_device_was_named(machine, run_python, fault, words):
    machine.describe(**fault)
    script = """
import billow, warnings
for select in ("wgpu", "auto"):
    with warnings.catch_warnings(record=True, action="always") as caught:
        print(billow.use_device(select).backend, *(warning.message for warning in caught))
"""
    named, automatic = run_python(script).splitlines()
    assert named == "wgpu"
    assert automatic.startswith("wgpu using") and words in automatic


def test_a_gpu_is_named_by_cudas_number(machine, run_python):
    machine.describe(gpus="61 90 90")
    script = """
import billow
for select in ("cuda:2", "CUDA:1", "cuda", 1, "cuda:0", "cuda:3", "cuda:x"):
    try:
        print(billow.use_device(select).name)
    except billow.Error as error:
        print(error.message)
"""
    *opened, too_old, absent, wrong = run_python(script).splitlines()
    assert opened == ["Mock 2", "Mock 1", "Mock 1", "Mock 2"]
    assert "is sm_61" in too_old
    assert "there is no cuda:3, since the NVIDIA driver shows 3 GPUs" in absent
    assert wrong == "no device matches `cuda:x`"
