"""Which engine serves a call from host to host, and how its output gets into `bytes`."""

import gzip
import io
import tracemalloc

import numcodecs
import pytest

import billow
from billow._devices import registry

PACKED = gzip.compress(b"abc")
CALLS = [
    lambda **options: billow.decompress(PACKED, **options),
    lambda **options: billow.open(io.BytesIO(PACKED), **options).read(),
    lambda **options: billow.compress(b"abc", **options),
    lambda **options: billow.open(io.BytesIO(), "wb", **options).write(b"abc"),
]


@pytest.mark.parametrize("call", CALLS)
def test_the_tests_run_on_kernels_and_the_host_uses_none(call):
    """If it fails, the other tests have not tested the kernels."""
    device = registry.get(None)
    before = device.uploaded_bytes()
    call(device="host")
    assert device.uploaded_bytes() == before
    call()
    assert device.uploaded_bytes() > before


def test_small_work_loads_no_driver_and_goes_on_after_a_fork(run_python, monkeypatch):
    monkeypatch.delenv("BILLOW_DEVICE")
    script = """
import billow, os
packed = billow.compress(b"abc")
print(billow.decompress(packed), "libvulkan" in open("/proc/self/maps").read(), flush=True)
billow.use_device("auto")
if os.fork() == 0:
    print(billow.decompress(packed))
else:
    os.wait()
"""
    assert run_python(script) == "b'abc' False\nb'abc'\n"


def test_the_host_refuses_work_that_stays_on_a_device():
    with pytest.raises(billow.Error, match="needs kernels"):
        billow.decompress_to_device(PACKED, device="host")


def test_a_device_takes_over_from_the_host(run_python, monkeypatch, kernel_device, tmp_path, table):
    monkeypatch.setenv("BILLOW_DEVICE", f"auto:{kernel_device}")
    monkeypatch.setenv("BILLOW_HEAD_START", "0")
    (tmp_path / "a.gz").write_bytes(gzip.compress(table[:700_000], 1))
    script = """
import billow, gzip, io, subprocess
from billow._devices import registry
packed = open("a.gz", "rb").read()
original = gzip.decompress(packed)

def in_steps(file):
    with billow.open(file) as reader:
        return b"".join(iter(lambda: reader.read(100_000), b""))

for read in (
    lambda: billow.decompress(packed),
    lambda: in_steps("a.gz"),
    lambda: in_steps(io.BytesIO(packed)),
    lambda: in_steps(subprocess.Popen(["cat", "a.gz"], stdout=subprocess.PIPE).stdout),
):
    before = registry.get(None).uploaded_bytes()
    print(read() == original, registry.get(None).uploaded_bytes() - before >= len(packed))
"""
    assert run_python(script) == "True True\n" * 4


@pytest.mark.parametrize("zeros", [0, 1, 262_144, 262_145, 20_000_000])
def test_output_of_any_ratio_ends_up_in_bytes_of_its_own_size(table, zeros):
    original = table[:zeros] + bytes(zeros)
    packed = numcodecs.Zstd().encode(original)
    tracemalloc.start()
    output = billow.decompress(packed, device="host")
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert type(output) is bytes and output == original
    assert held < len(original) + 10_000
