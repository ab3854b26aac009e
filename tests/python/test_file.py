import csv
import gzip
import io
import os
import random
import tarfile

import numcodecs
import pandas as pd
import pytest

import billow

SMALL = 1 << 20

pytestmark = pytest.mark.usefixtures("engine")


@pytest.fixture
def path(tmp_path, table):
    (tmp_path / "table.GZ").write_bytes(gzip.compress(table, 1))
    return tmp_path / "table.GZ"


def test_csv_and_pandas_read_it_as_they_do_gzips(path):
    settings = {"encoding": "utf-8", "newline": ""}
    with billow.open(path, "rt", **settings) as ours, gzip.open(path, "rt", **settings) as theirs:
        assert list(csv.reader(ours)) == list(csv.reader(theirs))
    with billow.open(str(path)) as ours:
        assert pd.read_csv(ours).equals(pd.read_csv(path, compression="gzip"))


@pytest.mark.parametrize("mode", ["r", "r|"])
def test_tarfile_reads_it(table, mode):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name in "ab":
            member = tarfile.TarInfo(name)
            member.size = 200_000
            tar.addfile(member, io.BytesIO(table))
    packed = io.BytesIO(numcodecs.Zstd().encode(archive.getvalue()))
    with billow.open(packed) as file, tarfile.open(fileobj=file, mode=mode) as tar:
        members = tar.getmembers()[::-1] if mode == "r" else tar
        assert [tar.extractfile(member).read() for member in members] == [table[:200_000]] * 2
    assert not packed.closed


def test_seeks_and_reads_agree_with_a_plain_file(path, table):
    choose = random.Random(1)
    plain = io.BytesIO(table)
    with billow.open(path, memory=SMALL) as file:
        for offset, whence in [(500_000, 0), (-70_000, 1), (-10, 2), (3, 0), (300_000, 1)]:
            assert file.seek(offset, whence) == plain.seek(offset, whence)
            count = choose.randrange(100_000)
            assert (file.readline(), file.read(count)) == (plain.readline(), plain.read(count))
        assert file.read() == plain.read()
        assert file.read() == b""


def test_a_fault_comes_after_the_output_before_it_and_stays(table):
    with billow.open(io.BytesIO(gzip.compress(table)[:-5000]), memory=SMALL) as file:
        assert file.read(1000) == table[:1000]
        for _ in range(2):
            with pytest.raises(billow.Error, match="truncated"):
                file.read()


def test_a_pipe_and_an_empty_file_are_read():
    source, sink = os.pipe()
    os.write(sink, gzip.compress(b"abc"))
    os.close(sink)
    with open(source, "rb") as pipe, billow.open(pipe) as file:
        assert file.read() == b"abc"
    assert billow.open(io.BytesIO()).read() == b""


def test_mistakes_are_reported_at_once(path):
    with pytest.raises(FileNotFoundError):
        billow.open(path.with_name("missing"))
    with pytest.raises(billow.Error, match="the mode is"):
        billow.open(path, "rw")


def test_a_process_may_end_with_a_file_half_read(run_python, tmp_path):
    (tmp_path / "zeros").write_bytes(gzip.compress(bytes(30 << 20), 1))
    script = f"import billow; file = billow.open('zeros', memory={SMALL}); print(file.read(1))"
    assert run_python(script) == "b'\\x00'\n"
