"""What `billow.open` asks of the file objects that it reads, and when."""

import gzip
import io
import os
import random
import socket
import tarfile
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import billow

SMALL = 1 << 20

pytestmark = pytest.mark.usefixtures("engine")


class OnlyRead:
    """Has no other method, gives at most `most` bytes at a time, and notes who calls it."""

    def __init__(self, data, most):
        self._file = io.BytesIO(data)
        self._most = most
        self.threads = set()

    def read(self, size):
        self.threads.add(threading.get_ident())
        return self._file.read(min(size, self._most))


def test_a_file_needs_only_read_and_is_read_only_inside_the_callers_calls(table):
    source = OnlyRead(gzip.compress(table[:100_000]), 10_000)
    with billow.open(source) as file:
        assert not source.threads
        assert file.read() == table[:100_000]
        with pytest.raises(io.UnsupportedOperation, match="cannot seek back"):
            file.seek(0)
    assert source.threads == {threading.get_ident()}


def test_members_of_one_tar_file_are_read_together():
    originals = [random.Random(seed).randbytes(200_000) for seed in range(8)]
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for number, packed in enumerate(map(gzip.compress, originals)):
            member = tarfile.TarInfo(f"{number}.gz")
            member.size = len(packed)
            tar.addfile(member, io.BytesIO(packed))
    archive.seek(0)
    with tarfile.open(fileobj=archive) as tar:
        files = [billow.open(tar.extractfile(member), memory=SMALL) for member in tar]
        starts = [file.read(1000) for file in files]
        assert [start + file.read() for start, file in zip(starts, files, strict=True)] == originals
    archive.seek(0)
    with tarfile.open(fileobj=archive, mode="r|") as tar:  # Its members' `seekable` raises.
        assert billow.open(tar.extractfile(tar.next())).read() == originals[0]


@pytest.mark.parametrize("is_blocking", [True, False])
@pytest.mark.parametrize("buffering", [0, -1])
def test_each_line_of_a_live_pipe_comes_before_the_next_is_written(is_blocking, buffering):
    source, sink = os.pipe()
    os.set_blocking(source, is_blocking)
    encoder = zlib.compressobj(wbits=31)
    with (
        open(source, "rb", buffering) as pipe,
        billow.open(pipe, "rt") as file,
        ThreadPoolExecutor(1) as reader,
        open(sink, "wb", 0) as writer,
    ):
        for line in ("one\n", "two\n", "three\n"):
            coming = reader.submit(file.readline)
            with pytest.raises(TimeoutError):  # An empty pipe is not the end.
                coming.result(timeout=0.1)
            writer.write(encoder.compress(line.encode()) + encoder.flush(zlib.Z_SYNC_FLUSH))
            assert coming.result(timeout=60) == line
        writer.write(encoder.flush())
        writer.close()
        assert file.read() == ""


def test_a_socket_with_a_timeout_gives_what_has_come_and_then_its_own_error():
    ours, theirs = socket.socketpair()
    with ours, theirs, billow.open(ours.makefile("rb")) as file:
        ours.settimeout(0.2)
        theirs.sendall(gzip.compress(b"one\n"))
        assert file.readline() == b"one\n"
        with pytest.raises(TimeoutError):
            file.readline()
        with pytest.raises(io.UnsupportedOperation, match="an earlier read was interrupted"):
            file.readline()


def test_a_file_that_can_seek_goes_on_after_its_own_error():
    original = random.Random(1).randbytes(1_500_000)

    class Flaky(io.BytesIO):
        fails = False

        def read(self, size):
            if self.fails:
                raise ConnectionResetError
            return super().read(size)

    source = Flaky(gzip.compress(original, 1))
    with billow.open(source, memory=SMALL) as file:
        pieces = [file.read1()]
        source.fails = True
        with pytest.raises(ConnectionResetError):
            while piece := file.read1():
                pieces.append(piece)
        source.fails = False
        assert b"".join(pieces) + file.read() == original


def test_a_bad_source_is_not_taken_for_an_empty_one():
    inner = billow.open(io.BytesIO(b"\x1f\x8b\x08junk"))
    with pytest.raises(billow.Error):
        billow.open(inner).read()
    with pytest.raises(TypeError, match="mode 'rb'"):
        billow.open(io.StringIO("text")).read()
    with pytest.raises(TypeError, match="must be a path or have `read`"):
        billow.open(None)


def test_a_process_may_end_with_a_quiet_pipe_open(run_python):
    script = """
import billow, gzip, os
source, sink = os.pipe()
os.write(sink, gzip.compress(b"one\\n"))
file = billow.open(open(source, "rb"))
print(file.readline())
"""
    assert run_python(script) == "b'one\\n'\n"


def test_a_process_may_end_while_daemon_threads_decode(run_python):
    script = """
import billow, gzip, io, threading
packed = gzip.compress(b"abc")

def repeat(read, has_read):
    while read() == b"abc":
        has_read.set()

for read in (lambda: billow.decompress(packed), lambda: billow.open(io.BytesIO(packed)).read()):
    has_read = threading.Event()
    threading.Thread(target=repeat, args=(read, has_read), daemon=True).start()
    print(has_read.wait(100))
"""
    assert run_python(script) == "True\n" * 2
