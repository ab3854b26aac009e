"""tests/seek has the reader's own tests. Here are Python's files, and other tools' indexes."""

import gzip
import io
import random
import shutil
import struct
import zlib
from pathlib import Path

import numcodecs
import pytest

import billow

pytestmark = pytest.mark.usefixtures("engine")

SAMPLES = Path(__file__).parents[3] / "shared/containers/index"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="there are no shared files")


@pytest.fixture
def path(tmp_path, table):
    encoder = zlib.compressobj(wbits=31, memLevel=5)
    (tmp_path / "table.gz").write_bytes(encoder.compress(table) + encoder.flush())
    return tmp_path / "table.gz"


def damage_start(path):
    with open(path, "r+b") as file:
        file.seek(20)
        file.write(b"\xff" * 50)


class Counted(io.BytesIO):
    count = 0

    def read(self, size):
        self.count += len(data := super().read(size))
        return data


def test_an_index_is_used_if_it_is_named_or_beside_the_file(path, table):
    index = billow.write_index(path, spacing="100K")
    assert index == f"{path}.gzidx"
    damage_start(path)
    after_junk = io.BytesIO(b"junk" + path.read_bytes())
    after_junk.seek(4)
    with open(path, "rb") as opened:
        for source, named in [(path, None), (opened, None), (after_junk, index)]:
            with billow.open(source, index=named) as file:
                assert file.seek(-1000, io.SEEK_END) == len(table) - 1000
                assert file.read() == table[-1000:]
                file.seek(500_000)
                assert file.read(10) == table[500_000:500_010]


def test_zlib_can_start_at_each_point_of_an_index(path, table):
    """It reads GZIDX as indexed_gzip's zran.h describes it."""
    index, packed = Path(billow.write_index(path, spacing="100K")).read_bytes(), path.read_bytes()
    *header, count = struct.unpack_from("<5sBxQQIII", index)
    assert header == [b"GZIDX", 1, len(packed), len(table), 100 << 10, 32768]
    points = list(struct.iter_unpack("<QQB?", index[35 : 35 + 18 * count]))
    windows = io.BytesIO(index[35 + 18 * count :])
    assert (points[0], points[-1][:2]) == ((10, 0, 0, False), (len(packed), len(table)))
    assert count > 5
    for byte, output, bits, has_window in points[:-1]:
        window = windows.read(32768 * has_window)
        assert table[:output].endswith(window)
        rest = int.from_bytes(packed[byte - 1 : byte + 999], "little") >> (8 - bits)
        found = zlib.decompressobj(-15, window).decompress(rest.to_bytes(1000, "little"), 500)
        assert found == table[output : output + 500]
    assert windows.read() == b""


def test_an_open_file_remembers_where_it_has_been():
    original = random.Random(1).randbytes(3000).hex().encode() * 3000
    packed = Counted(b"".join(gzip.compress(original[:900_000], 0) for _ in range(12)))
    with billow.open(packed) as file:
        while file.read(1 << 20):
            pass
        packed.count = 0
        file.seek(10 * 900_000)
        assert file.read(5) == original[:5]
    assert packed.count < 4 << 20


def test_an_index_that_cannot_serve_is_an_error(path, tmp_path):
    index = billow.write_index(path)
    with pytest.raises(billow.Error, match="would replace the file"):
        billow.write_index(path, path)
    with pytest.raises(FileNotFoundError):
        billow.open(path, index=tmp_path / "missing")
    path.write_bytes(gzip.compress(bytes(1 << 20)))
    with pytest.raises(billow.DataError, match="does not fit"):
        billow.open(path, index=index)
    with billow.open(path) as file:  # One that is only found does not matter until a seek.
        assert file.read() == bytes(1 << 20)
        with pytest.raises(billow.DataError, match="does not fit"):
            file.seek(5)


@needs_samples
@pytest.mark.parametrize("name", ["range.bam", "bgzf_boundaries3.bam"])
def test_a_gzi_is_bgzips_own(tmp_path, name):
    written = billow.write_index(shutil.copy(SAMPLES / name, tmp_path))
    assert Path(written).read_bytes() == (SAMPLES / f"{name}.gzi").read_bytes()


@needs_samples
@pytest.mark.parametrize(
    "name",
    ["range.bam", "bgzf_boundaries3.bam", "intercompat-t2sz.zst", "intercompat-zstdseek_v0.zst"],
)
def test_files_of_other_tools_are_read_from_any_offset(name):
    stock = gzip.decompress if name.endswith(".bam") else numcodecs.Zstd().decode
    original = stock((SAMPLES / name).read_bytes())
    with billow.open(SAMPLES / name) as file:
        for offset in range(len(original), 0, -len(original) // 5):
            assert (file.raw.seek(offset), file.raw.read()) == (offset, original[offset:])


@pytest.mark.parametrize("format", ["bgzf", "zstd"])
def test_what_billow_writes_as_seekable_is_so(tmp_path, table, format):
    (tmp_path / "file").write_bytes(billow.compress(table * 3, format, seekable=True))
    damage_start(tmp_path / "file")
    with billow.open(tmp_path / "file") as file:
        file.seek(-10, io.SEEK_END)
        assert file.read() == table[-10:]
