import pickle

import numcodecs
import numpy as np
import pytest
import zarr
from zarr.codecs import BloscCodec, GzipCodec, ZstdCodec
from zarr.codecs.numcodecs import LZ4

import billow
import billow.zarr
from billow import _gather

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")

VALUES = np.random.default_rng(1).integers(1, 50, (90, 100)).astype(np.int32)


def written(path, values=VALUES, **settings):
    zarr.create_array(path, data=values, **{"chunks": (16, 25), **settings})
    return path


def through_billow(path, mode="r"):
    with zarr.config.set({"codec_pipeline.path": "billow.zarr.Pipeline"}):
        return zarr.open_array(path, mode=mode)


@pytest.fixture
def batches(monkeypatch):
    """The number of chunks in each batch."""
    counts = []

    def counting(chunks, *arguments, **options):
        counts.append(len(chunks))
        return billow.decompress_batch(chunks, *arguments, **options)

    monkeypatch.setattr(_gather, "decompress_batch", counting)
    return counts


@pytest.mark.parametrize("shards", [None, (32, 25)])
@pytest.mark.parametrize("make", [lambda: ZstdCodec(checksum=True), GzipCodec, LZ4])
def test_a_read_is_one_batch(tmp_path, batches, make, shards):
    array = pickle.loads(
        pickle.dumps(through_billow(written(tmp_path, compressors=make(), shards=shards)))
    )
    assert np.array_equal(array[:], VALUES)
    assert np.array_equal(array[10:40, 3], VALUES[10:40, 3])
    assert batches == [24, 3]


@pytest.mark.parametrize("compressor", [numcodecs.Zstd(), numcodecs.Zlib(), numcodecs.LZ4()])
def test_arrays_of_format_two_are_read_and_written(tmp_path, batches, compressor):
    written(
        tmp_path, compressors=compressor, filters=[numcodecs.Delta("i4")], zarr_format=2, order="F"
    )
    array = through_billow(tmp_path, "r+")
    assert np.array_equal(array[:], VALUES)
    assert batches == [24]
    array[3:20] = 7
    assert (zarr.open_array(tmp_path)[3:20] == 7).all()


@pytest.mark.parametrize("shards", [None, (32, 50)])
def test_what_is_written_is_stock_zarr(tmp_path, shards):
    array = through_billow(written(tmp_path, shards=shards), "r+")
    metadata = (tmp_path / "zarr.json").read_text()
    expected = VALUES.copy()
    array[5:70, 10:] = expected[5:70, 10:] = 0  # Zarr drops the chunks that this empties.
    array.update_attributes({})
    assert np.array_equal(zarr.open_array(tmp_path)[:], expected)
    assert np.array_equal(array[:], expected)
    assert (tmp_path / "zarr.json").read_text() == metadata


def test_chunks_of_unknown_size_and_other_codecs_are_read(tmp_path):
    words = np.array(["word" * count for count in range(50)], dtype=np.dtypes.StringDType())
    assert np.array_equal(through_billow(written(tmp_path / "a", words, chunks=(20,)))[:], words)
    mixed = written(tmp_path / "b", compressors=[BloscCodec(), GzipCodec(), ZstdCodec()])
    assert np.array_equal(through_billow(mixed)[:], VALUES)


@pytest.mark.parametrize("shards", [None, (32, 50)])
def test_a_damaged_chunk_is_an_error(tmp_path, shards):
    chunk = written(tmp_path, shards=shards) / "c" / "1" / "1"
    chunk.write_bytes(b"junk" + chunk.read_bytes()[4:])
    with pytest.raises(billow.Error, match="is corrupt"):
        through_billow(tmp_path)[:]
