import asyncio
import gzip
import pickle
import tracemalloc

import numcodecs
import numpy as np
import pytest
import zarr
from arrays import random_array, random_chunks, random_selection
from zarr.codecs import BloscCodec, BytesCodec, GzipCodec, ShardingCodec, TransposeCodec, ZstdCodec
from zarr.codecs.numcodecs import BZ2, LZ4
from zarr.storage import LocalStore, MemoryStore

import billow
import billow.zarr
from billow import _gather

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning")

VALUES = np.random.default_rng(1).integers(1, 50, (90, 100)).astype(np.int32)
EVERY_ROW = list(range(90))  # Zarr itself runs the codecs for a list.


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
@pytest.mark.parametrize("make", [lambda: ZstdCodec(checksum=True), GzipCodec, LZ4, BloscCodec])
def test_a_read_by_a_list_of_indices_is_one_batch(tmp_path, batches, make, shards):
    array = pickle.loads(
        pickle.dumps(through_billow(written(tmp_path, compressors=make(), shards=shards)))
    )
    assert np.array_equal(array[EVERY_ROW], VALUES)
    assert np.array_equal(array[EVERY_ROW[10:40], 3], VALUES[10:40, 3])
    assert np.array_equal(array[10:40, 3], VALUES[10:40, 3])
    assert batches == [24, 3]


@pytest.mark.parametrize("seed", range(16))
def test_integers_and_slices_go_to_the_reader_of_arrays(tmp_path, batches, monkeypatch, seed):
    random = np.random.default_rng(seed)
    values = random_array(random)
    chunks = random_chunks(random, values.shape)
    settings = [
        {},
        {"shards": tuple(2 * size for size in chunks) or None},
        {"zarr_format": 2, "order": "F"},
        {"compressors": BloscCodec()},
    ][seed % 4]
    store = MemoryStore() if seed % 3 == 0 else tmp_path
    stock = zarr.create_array(
        store, shape=values.shape, dtype=values.dtype, chunks=chunks, fill_value=1, **settings
    )
    part = tuple(slice(size // 3, None) for size in values.shape)
    stock[part] = values[part]
    monkeypatch.setattr(billow.zarr, "_BATCH_BYTES", values.nbytes // (1 + seed % 5))
    ascending = tuple(
        slice(index.stop, index.start, -index.step)
        if isinstance(index, slice) and index.step < 0
        else index
        for index in random_selection(random, values.shape)
    )
    for selection in (..., ascending):
        found, expected = through_billow(store)[selection], zarr.open_array(store)[selection]
        assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())
    assert batches == []


def test_a_missing_chunk_is_an_error_where_zarr_is_told_so(tmp_path):
    (written(tmp_path) / "c/1/1").unlink()
    with (
        zarr.config.set({"array.read_missing_chunks": False}),
        pytest.raises(Exception, match="c/1/1"),
    ):
        through_billow(tmp_path)[:]


@pytest.mark.parametrize(
    "compressor", [numcodecs.Zstd(), numcodecs.Zlib(), numcodecs.LZ4(), numcodecs.Blosc()]
)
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
    mixed = written(tmp_path / "b", compressors=[BZ2(), GzipCodec(), ZstdCodec()])
    assert np.array_equal(through_billow(mixed)[:], VALUES)


def test_a_scalar_takes_little_memory(tmp_path):
    array = through_billow(written(tmp_path, np.array(7, np.int64), chunks=()))
    tracemalloc.start()
    try:
        assert array[()] == 7
        assert tracemalloc.get_traced_memory()[1] < 10 << 20
    finally:
        tracemalloc.stop()


class Watched(LocalStore):
    """Counts the fetches that are under way at once."""

    now = most = 0

    async def get(self, *arguments, **options):
        Watched.now += 1
        Watched.most = max(Watched.most, Watched.now)
        try:
            await asyncio.sleep(0.005)
            return await super().get(*arguments, **options)
        finally:
            Watched.now -= 1


@pytest.mark.parametrize("shards", [None, (16, 50)])
@pytest.mark.parametrize(("batch_bytes", "expected"), [(1 << 30, [24]), (19_200, [12, 12])])
def test_a_read_keeps_to_zarrs_concurrency(
    tmp_path, batches, monkeypatch, shards, batch_bytes, expected
):
    array = through_billow(Watched(written(tmp_path, shards=shards), read_only=True))
    monkeypatch.setattr(billow.zarr, "_BATCH_BYTES", batch_bytes)
    Watched.most = 0
    with zarr.config.set({"async.concurrency": 3}):
        assert np.array_equal(array[EVERY_ROW], VALUES)
        assert np.array_equal(array[:], VALUES)
    assert (Watched.most, batches) == (3, expected)


SHARDS_BEHIND_A_FILTER = {
    "chunks": (32, 32),
    "filters": [TransposeCodec(order=(1, 0))],
    "serializer": ShardingCodec(chunk_shape=(16, 16), codecs=[BytesCodec(), ZstdCodec()]),
    "compressors": None,
}


@pytest.mark.parametrize(
    ("settings", "key", "place"),
    [
        ({}, "c/1/1", "c/1/1"),
        ({"zarr_format": 2}, "1.1", "1.1"),
        ({"shards": (32, 50)}, "c/1/1", "c/1/1: at (0, 0)"),
        (SHARDS_BEHIND_A_FILTER, "c/1/1", "c/1/1: at (0, 0)"),
    ],
)
def test_a_damaged_chunk_is_named_by_its_key(tmp_path, settings, key, place):
    chunk = written(tmp_path, **settings) / key
    chunk.write_bytes(b"junk" + chunk.read_bytes()[4:])
    for rows in (slice(None), EVERY_ROW):
        with pytest.raises(billow.DataError) as caught:
            through_billow(tmp_path)[rows]
        assert caught.value.message == f"{place}: the chunk is corrupt"


@pytest.mark.parametrize(("shards", "row"), [(None, 17), ((32, 25), 33)])
def test_a_write_names_the_damaged_chunk_that_it_reads(tmp_path, shards, row):
    chunk = written(tmp_path, shards=shards) / "c/1/1"
    chunk.write_bytes(b"junk" + chunk.read_bytes()[4:])
    with pytest.raises(billow.DataError, match=r"^c/1/1: "):
        through_billow(tmp_path, "r+")[row] = 1


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: b"", "is truncated"),
        (lambda data: data + b"junk", "is corrupt"),
        (lambda data: gzip.compress(bytes(8)), "holds 8 bytes instead of 1600"),
    ],
)
def test_a_chunk_of_the_wrong_size_is_named_too(tmp_path, damage, words):
    chunk = written(tmp_path, compressors=GzipCodec()) / "c/2/3"
    chunk.write_bytes(damage(chunk.read_bytes()))
    with pytest.raises(billow.Error, match=f"^c/2/3: the chunk {words}"):
        through_billow(tmp_path)[EVERY_ROW]
    with pytest.raises(billow.Error, match=r"^c/2/3: the chunk is"):
        through_billow(tmp_path)[:]


def test_a_zarr_outside_the_tested_range_is_pointed_out(run_python):
    script = """
import importlib, warnings, zarr
warnings.simplefilter("error")
for zarr.__version__ in ("3.2.9", "4.0.0", zarr.__version__):
    try:
        importlib.import_module("billow.zarr")
        print("fine")
    except (ImportError, RuntimeWarning) as problem:
        print(type(problem).__name__, "billow[zarr]" in str(problem))
"""
    assert run_python(script) == "ImportError True\nRuntimeWarning True\nfine\n"
