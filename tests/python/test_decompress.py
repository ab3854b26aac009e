import gzip
import subprocess
import sys
import threading
import zlib

import numcodecs
import numpy as np
import pytest
from conftest import BUILD

import billow
from billow import Status


def test_any_buffer_is_taken(table):
    packed = gzip.compress(table[:5000])
    spread = np.repeat(np.frombuffer(packed, np.uint8), 2)[::2]
    for data in (packed, bytearray(packed), memoryview(packed), spread):
        assert billow.decompress(data) == table[:5000]
    with pytest.raises(TypeError):
        billow.decompress("text")


def test_options_reach_the_decoder(table):
    encoder = zlib.compressobj(wbits=-15, zdict=table[:900])
    packed = encoder.compress(table[:1000]) + encoder.flush()
    assert billow.decompress(packed, "deflate", dictionary=table[:900]) == table[:1000]
    damaged = zlib.compress(b"abc")[:-1] + b"!"
    assert billow.decompress(damaged, verify=False, device="reference") == b"abc"
    with pytest.raises(billow.Error, match="limit of 2 bytes"):
        billow.decompress(damaged, max_output=2, verify=False)
    with pytest.raises(billow.Error, match="choose one of auto, gzip"):
        billow.decompress(damaged, "xz")


@pytest.mark.parametrize("sizes", [None, 3000])
def test_a_bad_chunk_harms_no_other(table, sizes):
    encode = numcodecs.Zstd(checksum=True).encode
    good = encode(table[:3000])
    wrong_sum = good[:-1] + bytes([good[-1] ^ 1])
    batch = billow.decompress_batch(
        [good, good[:-9], b"", wrong_sum, b"not zstd", encode(b"x")], "zstd", sizes=sizes
    )
    assert batch.statuses == [
        Status.OK,
        Status.TRUNCATED,
        Status.OK,
        Status.BAD_CHECKSUM,
        Status.CORRUPT,
        Status.OK,
    ]
    assert [batch[0], batch[2], batch[-1]] == [table[:3000], b"", b"x"]
    with pytest.raises(billow.Error, match="chunk 1 is truncated"):
        batch.check()


def test_chunks_are_gathered_across_transfers():
    parts = [np.random.default_rng(size).bytes(size) for size in (1, 4_500_001, 0, 777)]
    chunks = [zlib.compress(part, 0) for part in parts]
    assert list(billow.decompress_batch(chunks, "zlib", sizes=map(len, parts))) == parts
    assert len(billow.decompress_batch([], "zlib").data) == 0


def test_a_batch_keeps_to_its_sizes_and_its_limit():
    chunks = [zlib.compress(bytes(100))] * 2
    assert billow.decompress_batch(chunks, "zlib", sizes=[100, 99]).statuses[1] == Status.TOO_BIG
    with pytest.raises(billow.Error, match="1 sizes for 2"):
        billow.decompress_batch(chunks, "zlib", sizes=[100])
    with pytest.raises(billow.Error, match="max_output"):
        billow.decompress_batch(chunks, "zlib", max_output=199)


def test_a_slice_of_a_batch_is_a_batch():
    parts = [b"zero", b"one", b"two", b"three"]
    chunks = [*map(zlib.compress, parts), b"junk"]
    batch = billow.decompress_batch(chunks, "zlib")
    for part in (slice(1, 3), slice(3, None, -2), slice(-1), slice(2, 2)):
        assert list(batch[part].check()) == [*parts, None][part]
    assert bytes(batch[1:3].data) == b"onetwo"
    with pytest.raises(billow.Error, match="chunk 2 is corrupt") as caught:
        batch[2:].check()
    assert caught.value.chunk == 2


def test_objects_describe_themselves_briefly():
    batch = billow.decompress_batch(
        [zlib.compress(b"ab")] * 1000 + [b"junk"], "zlib", device="wgpu"
    )
    assert repr(batch.data) == "<billow.DeviceBuffer of 2,000 bytes on wgpu>"
    assert repr(batch) == f"<billow.Batch of 1,001 chunks, 1 bad, in {batch.data!r}>"
    version = subprocess.check_output([BUILD / "bin" / "billow", "--version"], text=True)
    assert version == f"billow {billow.__version__}\n"


def test_every_format_of_the_library_has_its_name():
    assert billow.formats()[:6] == ["gzip", "zlib", "deflate", "zstd", "lz4", "lz4-block"]


def test_the_gil_is_released_during_work(table):
    """With no switch forced, this thread goes on only once the other has let go of the GIL."""
    billow.decompress(gzip.compress(b"opens the device"))
    results = []
    packed = gzip.compress(table)
    worker = threading.Thread(target=lambda: results.append(billow.decompress_to_device(packed)))
    usual = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker.start()
        had_finished = bool(results)
    finally:
        sys.setswitchinterval(usual)
    worker.join()
    assert not had_finished
    assert bytes(results[0]) == table


def test_devices_are_listed_best_first():
    assert billow.devices()[-1].backend == "reference"
    with pytest.raises(billow.Error, match="no device matches"):
        billow.use_device("no such device")


def test_importing_loads_no_driver(run_python):
    libraries = run_python("import billow; print(open('/proc/self/maps').read())")
    assert "_native" in libraries
    assert "libvulkan" not in libraries and "libcuda" not in libraries


def test_use_after_a_fork_is_an_error(run_python):
    script = """
import billow, gzip, io, os
packed = gzip.compress(b"abc")
kept, file = billow.decompress_to_device(packed), billow.open(io.BytesIO(packed))
if os.fork() == 0:
    for use in (lambda: billow.decompress(packed), kept.numpy, file.read, billow.devices):
        try:
            use()
        except billow.Error as error:
            print("spawn" in error.fix)
else:
    print(os.wait()[1], bytes(kept), file.read())
"""
    assert run_python(script) == "True\n" * 4 + "0 b'abc' b'abc'\n"


def test_the_readme_example_runs(run_python, tmp_path):
    (tmp_path / "table.csv.gz").write_bytes(gzip.compress(b"a,b\n1,2\n"))
    run_python("five_lines.py")
