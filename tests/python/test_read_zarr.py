import importlib.util
import os
import sys

import numcodecs
import numpy as np
import pytest
import zarr
from arrays import assert_same, flip_byte, random_array, random_chunks, random_selection
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ShardingCodec,
    TransposeCodec,
    ZstdCodec,
)
from zarr.codecs.numcodecs import LZ4, Fletcher32, Shuffle, Zlib
from zarr.storage import LocalStore, MemoryStore

import billow

pytestmark = [
    pytest.mark.filterwarnings("error:.*decoded on the CPU"),
    pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning"),
]

VALUES = np.random.default_rng(1).integers(1, 50, (90, 100)).astype(np.int32)


def written(store, values=VALUES, **settings):
    return zarr.create_array(store, data=values, **{"chunks": (16, 25), **settings})


def format_three(random, values, chunks, turn):
    size = values.dtype.itemsize
    compressors = [
        [],
        [ZstdCodec(checksum=True)],
        [GzipCodec(), Crc32cCodec()],
        [BloscCodec(cname="lz4", shuffle="shuffle")],
        [Shuffle(elementsize=size), Zlib()],
        [Fletcher32(), LZ4(), ZstdCodec()],
    ][turn % 6]

    def transposed(shape):
        order = tuple(map(int, random.permutation(len(shape))))
        return TransposeCodec(order=order), tuple(shape[axis] for axis in order)

    outer, inner_shape = transposed(chunks)
    elements = BytesCodec(endian=random.choice(["little", "big"]))
    if not chunks or random.random() < 0.5:
        return dict(chunks=chunks, filters=[outer], serializer=elements, compressors=compressors)
    sharding = ShardingCodec(
        chunk_shape=inner_shape,
        codecs=[transposed(inner_shape)[0], elements, *compressors],
        index_codecs=[BytesCodec(), Crc32cCodec()][: random.integers(1, 3)],
        index_location=random.choice(["start", "end"]),
    )
    shards = tuple(size * int(random.integers(1, 4)) for size in chunks)
    if np.remainder(shards, inner_shape).any():  # Zarr wants them to divide, transposed or not.
        shards = tuple(np.lcm(chunks, inner_shape).tolist())
    return dict(chunks=shards, filters=[outer], serializer=sharding, compressors=None)


def format_two(random, values, chunks, turn):
    compressors = [None, numcodecs.Blosc("zstd", shuffle=2), numcodecs.LZ4(), numcodecs.Zlib()]
    return dict(
        zarr_format=2,
        chunks=chunks,
        order=random.choice(["C", "F"]),
        filters=[numcodecs.Shuffle(values.dtype.itemsize)][: random.integers(2)] or None,
        compressors=compressors[turn % 4],
        chunk_key_encoding={"name": "v2", "separator": random.choice([".", "/"])},
    )


@pytest.mark.parametrize("seed", range(36))
def test_any_array_reads_as_it_was_written(tmp_path, seed):
    random = np.random.default_rng(seed)
    values = random_array(random)
    make = format_three if seed < 24 else format_two
    settings = make(random, values, random_chunks(random, values.shape), seed)
    fill = values.flat[0]
    store = tmp_path if random.random() < 0.6 else MemoryStore()
    array = zarr.create_array(
        store, name="a/b", shape=values.shape, dtype=values.dtype, fill_value=fill, **settings
    )
    part = tuple(slice(int(random.integers(size // 2 + 1)), None) for size in values.shape)
    array[part] = values[part]
    expected = np.asarray(array[...])
    for selection in (..., random_selection(random, values.shape)):
        assert_same(billow.read_zarr(array, selection), expected[selection])


@pytest.mark.parametrize("shards", [None, (32, 50)])
def test_a_small_budget_makes_many_groups(tmp_path, shards):
    for store in (tmp_path, MemoryStore()):
        written(store, shards=shards, compressors=Crc32cCodec())
        assert_same(billow.read_zarr(store, memory="80K"), VALUES)


def test_only_the_touched_chunks_are_read(tmp_path):
    written(tmp_path)
    (tmp_path / "c/1/1").write_bytes(b"junk")
    for selection in (np.s_[:16], np.s_[::32, 30], np.s_[20, ::-45], np.s_[5:5]):
        assert_same(billow.read_zarr(tmp_path, selection), VALUES[selection])


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_path_gives_the_array_that_is_there_now(tmp_path, zarr_format):
    for values in (VALUES, VALUES[:50].astype("f4"), VALUES + 1):
        written(tmp_path, values, zarr_format=zarr_format, overwrite=True)
        assert_same(billow.read_zarr(str(tmp_path)), values)
    zarr.create_group(tmp_path, zarr_format=zarr_format, overwrite=True)
    with pytest.raises(billow.Error, match="is a group"):
        billow.read_zarr(tmp_path)


def test_a_store_gets_one_request_for_neighbours_in_a_shard(tmp_path):
    requests = []

    class Counted(LocalStore):
        async def get(self, key, *arguments, **options):
            requests.append(key)
            return await super().get(key, *arguments, **options)

    written(tmp_path, shards=(96, 100))
    assert_same(billow.read_zarr(Counted(tmp_path, read_only=True)), VALUES)
    assert requests.count("c/0/0") == 2  # One is for the index.


def test_a_result_may_be_larger_than_a_binding(tmp_path):
    # lavapipe binds 128 MiB, and each chunk here reaches across more than that.
    array = zarr.create_array(tmp_path, shape=(3, 9 << 20), chunks=(3, 1 << 20), dtype="u8")
    array[:, -1000:] = edge = np.arange(3000).reshape(3, -1)
    found = billow.read_zarr(array).numpy()
    assert np.array_equal(found[:, -1000:], edge)
    assert not found[:, :-1000].any()


def test_out_is_filled(tmp_path):
    written(tmp_path)
    out = np.zeros((10, 100), np.int32)
    billow.read_zarr(tmp_path, np.s_[:10], out)
    assert np.array_equal(out, VALUES[:10])
    resident = billow.read_zarr(tmp_path, np.s_[:10])
    billow.read_zarr(tmp_path, np.s_[80:], out=resident)
    assert np.array_equal(np.from_dlpack(resident, device="cpu"), VALUES[80:])
    for wrong in (out.T.copy(), out.astype("f4"), out.astype(">i4")):
        with pytest.raises(billow.Error, match=r"make them \(10, 100\) and int32"):
            billow.read_zarr(tmp_path, np.s_[:10], wrong)


@pytest.mark.parametrize(
    ("selection", "error"),
    [(90, IndexError), ((0, 0, 0), IndexError), ([1, 2], TypeError), (True, TypeError)],
)
def test_a_bad_selection_is_refused(tmp_path, selection, error):
    with pytest.raises(error):
        billow.read_zarr(written(tmp_path), selection)


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_group_is_refused_with_the_name_of_an_array(tmp_path, zarr_format):
    zarr.create_group(tmp_path, zarr_format=zarr_format).create_array("rain", shape=3, dtype="f4")
    for call in (billow.read_zarr, lambda path: billow.write_zarr(path, 1)):
        with pytest.raises(billow.Error, match=f"is a group.*{tmp_path}/rain"):
            call(tmp_path)
    with pytest.raises(FileNotFoundError):
        billow.read_zarr(tmp_path / "snow")


@pytest.mark.parametrize(
    ("module", "extra", "call"),
    [
        ("zarr", "zarr", lambda: billow.read_zarr("a")),
        ("zarr", "zarr", lambda: billow.write_zarr("a", 1)),
        ("h5py", "hdf5", lambda: billow.read_hdf5("a", "b")),
        ("pyarrow", "parquet", lambda: billow.read_parquet("a")),
    ],
)
def test_a_missing_library_is_named_by_its_extra(monkeypatch, module, extra, call):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ModuleNotFoundError, match=rf"billow\[{extra}\]"):
        call()


def test_a_codec_that_billow_lacks_is_left_to_zarr(tmp_path):
    written(tmp_path, zarr_format=2, filters=[numcodecs.Delta("i4")])
    with pytest.warns(RuntimeWarning, match="lacks the codec `delta`") as warnings:
        assert_same(billow.read_zarr(tmp_path, np.s_[70:3:-7, 5]), VALUES[70:3:-7, 5])
    assert len(warnings) == 1


def test_a_dtype_with_no_device_form_is_an_error(tmp_path):
    with pytest.raises(billow.Error, match=r"datetime64.*no form on a device"):
        billow.read_zarr(written(tmp_path, VALUES.astype("M8[s]")))


@pytest.mark.parametrize(
    ("settings", "damage", "words"),
    [
        ({}, lambda path: flip_byte(path, 0), "the chunk c/1/1 is corrupt"),
        ({}, lambda path: path.write_bytes(path.read_bytes()[:-9]), "the chunk c/1/1 is truncated"),
        ({}, lambda path: path.write_bytes(b""), "the chunk c/1/1 is truncated"),
        ({"compressors": None}, lambda path: path.write_bytes(bytes(1601)), "c/1/1 is corrupt"),
        ({"compressors": Crc32cCodec()}, lambda path: flip_byte(path, 99), "c/1/1 has a checksum"),
        ({"shards": (32, 50)}, lambda path: flip_byte(path, 0), r"at \(0, 0\) of c/1/1 is corrupt"),
        ({"shards": (32, 50)}, lambda path: flip_byte(path, -9), "index of c/1/1 has a checksum"),
        ({"shards": (32, 50)}, lambda path: path.write_bytes(b"x"), "index of c/1/1 is truncated"),
    ],
)
def test_damage_is_named_by_its_store_and_key(tmp_path, settings, damage, words):
    written(tmp_path, **settings)
    damage(tmp_path / "c/1/1")
    with pytest.raises(billow.Error, match=f"{tmp_path.name}: .*{words}") as caught:
        billow.read_zarr(tmp_path)
    assert caught.value.code == "invalid_data"


def test_the_example_reads_each_kind_of_file(tmp_path, run_python, monkeypatch):
    import h5py

    written(tmp_path / "weather.zarr", name="temperature")
    with h5py.File(tmp_path / "weather.nc", "w") as file:
        file["temperature"] = VALUES
    np.savez(tmp_path / "weather.npz", temperature=VALUES)
    if importlib.util.find_spec("torch") is None:  # NumPy takes DLPack by the same call.
        (tmp_path / "torch.py").write_text("from numpy import from_dlpack")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    assert int(run_python("read_arrays.py")) == VALUES.sum()


def test_a_missing_chunk_is_an_error_if_the_array_says_so(tmp_path):
    array = zarr.create_array(tmp_path, shape=4, dtype="i4", config={"read_missing_chunks": False})
    with pytest.warns(RuntimeWarning, match="read_missing"), pytest.raises(billow.DataError):
        billow.read_zarr(array)
