"""What Billow compresses, other libraries read."""

import gzip
import io
import tarfile
import zlib

import numcodecs
import numpy as np
import pytest

import billow

READERS = {
    "zstd": numcodecs.Zstd().decode,
    "gzip": gzip.decompress,
    "bgzf": gzip.decompress,
    "zlib": zlib.decompress,
    "lz4-sized": numcodecs.LZ4().decode,
    "blosc": numcodecs.Blosc().decode,
}


@pytest.mark.parametrize("format", READERS)
def test_one_call(engine, table, format):
    packed = billow.compress(table[:50_000], format)
    assert len(packed) < 40_000
    assert bytes(READERS[format](packed)) == table[:50_000]


def test_options_reach_the_encoder(engine):
    values = np.arange(5000, dtype=np.int32)
    packed = billow.compress(values, "blosc", codec="zstd", shuffle="bits", element_bytes=4)
    assert (packed[2] >> 5, packed[2] & 5, packed[3]) == (4, 4, 4)
    assert numcodecs.Blosc().decode(packed) == values.tobytes()
    assert len(billow.compress(values)) == len(billow.compress(values, checksum=False)) + 4
    assert billow.compress(values, seekable=True).endswith(b"\xb1\xea\x92\x8f")
    assert gzip.decompress(billow.compress(b"", "gzip", 9)) == b""


def test_reproducible_output_is_the_kernels(table):
    data = table[:2000]
    expected = billow.compress(data, "gzip", device="reference")
    assert billow.compress(data, "gzip", device="auto", reproducible=True) == expected
    with pytest.raises(billow.Error, match="reproducible"):
        billow.compress(data, device="host", reproducible=True)


def test_a_batch_and_an_array_on_a_device(table):
    parts = [table[:3000], b"", np.frombuffer(table[:800], np.uint16)]
    batch = billow.compress_batch(parts, "gzip")
    assert [gzip.decompress(chunk) for chunk in batch] == list(map(bytes, parts))
    assert len(batch.data) == sum(batch.sizes)
    assert len(billow.compress_batch([], "gzip")) == 0

    resident = billow.decompress_to_device(batch[0])
    assert gzip.decompress(billow.compress(resident, "gzip")) == parts[0]
    again = billow.compress_batch(resident, "gzip", extents=[(1, 5), (0, 3000)])
    assert [gzip.decompress(chunk) for chunk in again] == [table[1:6], parts[0]]


def test_a_file_is_written_and_appended_to(engine, tmp_path):
    path = tmp_path / "lines.GZ"
    with billow.open(path, "wt", encoding="utf-8", level=1) as file:
        print("né", file=file)
    unnamed = path.rename(tmp_path / "lines")
    with billow.open(unnamed, "ab") as file:
        assert (file.write(np.array([2609], "<u2")), file.tell()) == (2, 2)
    assert gzip.decompress(unnamed.read_bytes()) == "né\n1\n".encode()
    with pytest.raises(ValueError, match="closed"):
        file.write(b"late")


@pytest.mark.filterwarnings("error")
def test_bgzf_stays_whole_when_it_is_appended_to_and_zlib_cannot_be(tmp_path):
    for name, mode in (("a.bgz", "wb"), ("a", "ab")):
        with billow.open(tmp_path / name, mode, device="host") as file:
            file.write(mode.encode())
        (tmp_path / name).rename(tmp_path / "a")
    assert billow.open(tmp_path / "a", device="host").read() == b"wbab"
    for options in ({"format": "zlib"}, {"seekable": True}):
        with pytest.raises(billow.Error, match="cannot be appended"):
            billow.open(io.BytesIO(), "ab", **options)


def test_tarfile_writes_through_it_and_a_flush_can_be_read(engine, table):
    packed = io.BytesIO()
    with billow.open(packed, "wb", format="gzip") as file:
        with tarfile.open(fileobj=file, mode="w") as tar:
            member = tarfile.TarInfo("a")
            member.size = 20_000
            tar.addfile(member, io.BytesIO(table))
        file.flush()
        assert len(zlib.decompressobj(31).decompress(packed.getvalue())) == file.tell()
    packed.seek(0)
    with tarfile.open(fileobj=packed) as tar:
        assert tar.extractfile("a").read() == table[:20_000]


@pytest.mark.parametrize(
    ("mode", "options", "words"),
    [
        ("wb", {"level": 10}, "`level` is 10"),
        ("wb", {"format": "hadoop-lz4"}, "choose one of"),
        ("wb", {"dictionary": b""}, "no option `dictionary`"),
        ("wb", {"device": "absent"}, "no device matches"),
        ("wt", {"encoding": "absent"}, "unknown encoding"),
        ("ab", {"format": "zstd"}, "holds gzip, not zstd"),
        ("ab", {"format": "bgzf"}, "holds gzip, not bgzf"),
        ("xb", {}, "exists"),
        ("r+b", {}, "the mode is"),
    ],
)
def test_a_mistake_leaves_the_file_as_it_was(tmp_path, mode, options, words):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(b"old"))
    with pytest.raises((billow.Error, TypeError, LookupError, OSError), match=words):
        billow.open(path, mode, **options)
    assert gzip.decompress(path.read_bytes()) == b"old"


def test_a_file_with_a_gap_is_never_finished():
    class Flaky(io.BytesIO):
        fails = False

        def write(self, data):
            if self.fails:
                raise ConnectionResetError
            return super().write(data)

    sink = Flaky()
    with billow.open(sink, "wb", device="host") as file:
        file.write(b"one")
        file.flush()
        sink.fails = True
        file.write(b"two")
        with pytest.raises(ConnectionResetError):
            file.flush()
        sink.fails = False
        with pytest.raises(billow.Error, match="an earlier write"):
            file.write(b"three")
    with pytest.raises(EOFError):
        billow.decompress(sink.getvalue(), device="host")
