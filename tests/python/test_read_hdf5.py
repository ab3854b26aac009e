import ctypes
import io
import warnings
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import pytest
from arrays import assert_same, flip_byte, random_array, random_chunks, random_selection

import billow

pytestmark = pytest.mark.filterwarnings("error:.*decoded on the CPU")

SAMPLES = sorted((Path(__file__).parents[3] / "shared/containers/hdf5").glob("*.hdf5"))
VALUES = np.random.default_rng(1).integers(1, 50, (90, 100)).astype(np.int32)
FILTERS = [
    {"chunks": None},
    {},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"fletcher32": True},
    hdf5plugin.LZ4(nbytes=100),
    hdf5plugin.Zstd(),
    hdf5plugin.Blosc("lz4"),  # A chunk that it cannot shrink skips the filter.
    hdf5plugin.Bitshuffle(cname="none"),
    hdf5plugin.Bitshuffle(nelems=16, cname="lz4"),
    hdf5plugin.Bitshuffle(cname="zstd"),
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.h5"


def write(path, values=VALUES, **settings):
    """Returns where the chunk at (16, 25) lies."""
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", data=values, chunks=(16, 25), **settings)
        return dataset.id.get_chunk_info_by_coord((16, 25))


@pytest.mark.parametrize("seed", range(30))
def test_any_dataset_reads_as_it_was_written(path, seed):
    random = np.random.default_rng(seed)
    values = random_array(random, least_axes=1)
    settings = {"chunks": random_chunks(random, values.shape), **FILTERS[seed % len(FILTERS)]}
    with h5py.File(path, "w", userblock_size=512 * int(random.integers(2))) as file:
        dataset = file.create_dataset(
            "a/b", values.shape, values.dtype, fillvalue=values.flat[0], **settings
        )
        part = tuple(slice(int(random.integers(size // 2 + 1)), None) for size in values.shape)
        dataset[part] = values[part]
        expected = dataset[...]
    selection = random_selection(random, values.shape)
    assert_same(billow.read_hdf5(path, "a/b"), expected)
    source = io.BytesIO(path.read_bytes()) if seed % 3 == 0 else path
    assert_same(billow.read_hdf5(source, "a/b", selection), expected[selection])


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.stem)
def test_each_numeric_dataset_of_other_writers_equals_h5pys(sample):
    with h5py.File(sample) as file:
        names = []
        file.visit(names.append)
        for dataset in map(file.get, names):
            if getattr(dataset, "shape", None) is None:
                continue
            if dataset.dtype.kind not in "biufc":
                with pytest.raises(billow.Error, match="no form on a device"):
                    billow.read_hdf5(file, dataset.name)
                continue
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*lacks the filter `lzf`")
                assert_same(billow.read_hdf5(file, dataset.name), dataset[()])


@pytest.mark.parametrize("settings", [{"fletcher32": True}, hdf5plugin.Bitshuffle(cname="none")])
def test_a_chunk_may_have_many_blocks_and_an_odd_end(path, settings):
    values = np.random.default_rng(2).integers(200, 256, 300_001, np.uint8)
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=values, chunks=values.shape, **settings)
    assert_same(billow.read_hdf5(path, "x"), values)


def test_chunks_may_skip_a_filter_in_a_file_that_is_being_written(path):
    write(path, compression="gzip", shuffle=True)
    expected = VALUES.copy()
    with h5py.File(path, "r+") as file:
        expected[16:32, 25:50] = VALUES[:16, :25]
        file["x"].id.write_direct_chunk((16, 25), VALUES[:16, :25].tobytes(), filter_mask=3)
        file["x"][0] = expected[0] = 7
        assert_same(billow.read_hdf5(file, "x"), expected)


def test_edge_chunks_may_be_left_unfiltered(path):
    properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    properties.set_chunk((16, 30))
    properties.set_shuffle()
    ctypes.PyDLL(h5py.h5p.__file__).H5Pset_chunk_opts(ctypes.c_int64(properties.id), 2)
    with h5py.File(path, "w", libver="latest") as file:
        space = h5py.h5s.create_simple(VALUES.shape)
        h5py.h5d.create(file.id, b"x", h5py.h5t.STD_I32LE, space, properties)
        file["x"][...] = VALUES
        assert file["x"].id.read_direct_chunk((0, 90))[1][:40] == VALUES[0, 90:].tobytes()
    assert_same(billow.read_hdf5(path, "x"), VALUES)


def test_an_open_file_is_read_although_its_name_is_now_anothers(path):
    write(path)
    with h5py.File(path) as file:
        path.rename(path.with_suffix(".old"))
        write(path, VALUES + 1)
        assert_same(billow.read_hdf5(file, "x"), VALUES)


def test_what_billow_lacks_is_left_to_h5py(path):
    write(path, compression="lzf")
    with pytest.warns(RuntimeWarning, match=r"data.h5: /x .* lacks the filter `lzf` \(32000\)"):
        assert_same(billow.read_hdf5(path, "x", np.s_[::-3, 4:]), VALUES[::-3, 4:])
    odd = h5py.h5t.STD_I32LE.copy()
    odd.set_precision(24)
    odd.set_offset(3)
    with h5py.File(path, "w") as file:
        h5py.h5d.create(file.id, b"x", odd, h5py.h5s.create_simple(VALUES.shape))
        file["x"][...] = VALUES
    with pytest.warns(RuntimeWarning, match="lacks a conversion"):
        assert_same(billow.read_hdf5(path, "x"), VALUES)


@pytest.mark.parametrize(
    ("settings", "offset", "words"),
    [
        ({"compression": "gzip"}, 0, "is corrupt"),
        ({"fletcher32": True}, 70, "has a checksum"),
        (hdf5plugin.LZ4(), 5, "is corrupt"),
        (hdf5plugin.Bitshuffle(), 13, "is truncated"),
    ],
)
def test_a_damaged_chunk_is_named(path, settings, offset, words):
    flip_byte(path, write(path, **settings).byte_offset + offset)
    with pytest.raises(billow.Error, match=rf"data.h5: /x: the chunk at \(16, 25\) {words}"):
        billow.read_hdf5(path, "x")
    assert_same(billow.read_hdf5(path, "x", np.s_[32:]), VALUES[32:])
