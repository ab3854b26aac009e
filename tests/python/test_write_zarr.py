"""Zarr itself reads back what was written."""

import math
import os

import numcodecs
import numpy as np
import pytest
import zarr
from arrays import flip_byte, random_array, random_chunks, random_selection
from zarr import codecs
from zarr.codecs import numcodecs as wrapped

import billow

pytestmark = [
    pytest.mark.filterwarnings("error:.*encoded on the CPU"),
    pytest.mark.filterwarnings("ignore:Numcodecs codecs are not"),
    pytest.mark.filterwarnings("ignore:Combining a `sharding"),
]

VALUES = np.arange(9000, dtype="i4").reshape(90, 100) % 77 + 1
OF_THREE = [
    lambda: [],
    lambda: [codecs.ZstdCodec()],
    lambda: [codecs.ZstdCodec(checksum=True), codecs.Crc32cCodec()],
    lambda: [codecs.Crc32cCodec(), codecs.GzipCodec()],
    lambda: [codecs.BloscCodec(cname="lz4", shuffle="shuffle")],
    lambda: [codecs.BloscCodec(cname="zstd", shuffle="bitshuffle")],
    lambda: [wrapped.LZ4(), wrapped.Fletcher32()],
]
OF_TWO = [None, numcodecs.Zlib(), numcodecs.Blosc("blosclz", shuffle=-1), numcodecs.Zstd()]


def of_format_two(store, random, values, seed):
    filters = [numcodecs.Shuffle(values.itemsize)] if random.random() < 0.5 else None
    return zarr.create_array(
        store,
        shape=values.shape,
        dtype=values.dtype,
        chunks=random_chunks(random, values.shape),
        fill_value=values.flat[0],
        zarr_format=2,
        order=random.choice(["C", "F"]),
        filters=filters,
        compressors=OF_TWO[seed // 3 % len(OF_TWO)],
    )


def of_format_three(store, random, values, seed):
    chunks = random_chunks(random, values.shape)
    order = random.permutation(values.ndim).tolist()
    inner = [codecs.BytesCodec(endian=random.choice(["little", "big"])), *OF_THREE[seed % 7]()]
    if seed % 3 == 2 and values.ndim:
        sharding = codecs.ShardingCodec(
            chunk_shape=random.choice([2, 3, 6], values.ndim).tolist(),
            codecs=inner,
            index_location=random.choice(["start", "end"]),
        )
        chunks, inner = tuple(6 * (side // 6 + 1) for side in chunks), [sharding]
    return zarr.create(
        values.shape,
        store=store,
        dtype=values.dtype.newbyteorder("<"),
        chunks=chunks,
        fill_value=values.flat[0],
        codecs=[codecs.TransposeCodec(order=order), *inner] if order else inner,
    )


def on_device(values, folder):
    np.save(folder / "values.npy", values)
    return billow.read_npy(folder / "values.npy")


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("seed", range(30))
def test_zarr_reads_what_was_written_and_what_was_there(tmp_path, seed):
    random = np.random.default_rng(seed)
    values = random_array(random)
    store = zarr.storage.MemoryStore() if seed % 4 == 0 else tmp_path / "array"
    array = (of_format_three if seed % 3 else of_format_two)(store, random, values, seed)
    corner = tuple(slice(size // 2 + 1) for size in values.shape)
    array[corner] = values[corner]
    expected = np.array(array[...])
    for step, selection in enumerate(
        [*(random_selection(random, values.shape) for _ in "ab"), ...]
    ):
        data = expected[selection] = random.choice(values.reshape(-1), expected[selection].shape)
        source = on_device(data, tmp_path) if (seed + step) % 2 else data
        billow.write_zarr(array, source, selection, memory="256K" if seed % 5 < 2 else "1G")
        assert np.array(array[...], expected.dtype).tobytes() == expected.tobytes()


@pytest.mark.parametrize("shards", [None, (32, 50)])
def test_chunks_of_the_fill_value_are_not_stored(tmp_path, shards):
    array = zarr.create_array(tmp_path, data=VALUES, chunks=(16, 25), shards=shards)
    billow.write_zarr(array, 0, np.s_[:, :-1])
    billow.write_zarr(tmp_path, [0], np.s_[1:, -1])
    assert files_in(tmp_path) == ["c/0/1" if shards else "c/0/3", "zarr.json"]
    assert array[...].sum() == VALUES[0, -1]
    billow.write_zarr(array.with_config({"write_empty_chunks": True}), 0)
    assert len(files_in(tmp_path)) == 1 + math.prod((3, 2) if shards else (6, 4))


def test_data_is_broadcast_and_converted_as_by_numpy(tmp_path):
    array = zarr.create_array(tmp_path / "a", data=VALUES, chunks=(16, 25))
    expected = VALUES.copy()
    for data, selection in [
        (np.arange(100.0)[::-1], np.s_[3:40]),
        (VALUES.T[:50, 7:8], np.s_[:50, ::-3]),
        (VALUES[None, :1, :90], np.s_[:, 5]),
        (on_device(VALUES[:1], tmp_path), np.s_[60:]),
        ([], np.s_[4:4, 0]),
    ]:
        billow.write_zarr(array, data, selection)
        expected[selection] = data
    assert np.array_equal(array[...], expected)


def test_what_cannot_be_written_changes_nothing(tmp_path):
    array = zarr.create_array(tmp_path / "a", data=VALUES, chunks=(16, 25))
    for target, data, words in [
        (array, VALUES[1:], r"the shape \(89, 100\)"),
        (array, on_device(VALUES.astype("f4"), tmp_path), "the dtype float32"),
        (zarr.open_array(tmp_path / "a", mode="r"), 0, "read-only"),
    ]:
        with pytest.raises(billow.Error, match=words):
            billow.write_zarr(target, data)
    assert np.array_equal(array[...], VALUES)


@pytest.mark.parametrize(
    ("shards", "at", "words"), [(None, 0, "chunk"), ((16, 50), -1, "index of")]
)
def test_damage_is_an_error_only_where_its_values_are_needed(tmp_path, shards, at, words):
    array = zarr.create_array(tmp_path, data=VALUES, chunks=(16, 25), shards=shards)
    flip_byte(tmp_path / "c/1/1", at)
    with pytest.raises(billow.DataError, match=f"the {words} c/1/1"):
        billow.write_zarr(array, 5, 17)
    billow.write_zarr(array, VALUES[16:32], np.s_[16:32])
    assert np.array_equal(array[...], VALUES)


def test_a_file_that_cannot_be_written_whole_is_left_as_it_was(tmp_path, run_python):
    array = zarr.create_array(tmp_path / "a", data=VALUES, chunks=(90, 100), compressors=None)
    script = """
import billow, pytest, resource, signal
billow.use_device("reference")  # The memory of other devices may be in files.
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))
with pytest.raises(billow.Error, match="cannot write .*c/0/0: File too large"):
    billow.write_zarr("a", 5)
"""
    run_python(script)
    assert os.listdir(tmp_path / "a/c/0") == ["0"]
    assert np.array_equal(array[...], VALUES)


def test_zarr_encodes_what_billow_lacks_and_with_no_device(tmp_path):
    array = zarr.create_array(
        tmp_path / "a", data=VALUES, chunks=(16, 25), compressors=wrapped.BZ2()
    )
    with pytest.warns(RuntimeWarning, match="encoded on the CPU, since Billow lacks .*bz2"):
        billow.write_zarr(array, on_device(VALUES[0], tmp_path), np.s_[::-1, ::-1])
    billow.write_zarr(array, 0, 5, device="host")
    assert np.array_equal(array[4:6], [VALUES[0, ::-1], [0] * 100])
