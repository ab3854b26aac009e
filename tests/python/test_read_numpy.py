import zipfile

import numpy as np
import pytest
from arrays import assert_same, flip_byte, random_array, random_selection

import billow

VALUES = np.random.default_rng(1).integers(1, 50, (7, 150, 100)).astype(">i4")


def random_arrays(random, count):
    arrays = (random_array(random) for _ in range(count))
    return [array.copy(random.choice(["C", "F"])) for array in arrays]


def test_any_selection_of_an_npy_file_equals_numpys(tmp_path):
    random = np.random.default_rng(1)
    for values in [*random_arrays(random, 30), VALUES, VALUES.copy("F")]:
        np.save(tmp_path / "x.npy", values)
        for selection in (..., random_selection(random, values.shape)):
            found = billow.read_npy(tmp_path / "x.npy", selection, memory="64K")
            assert_same(found, values[selection])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_any_archive_equals_numpys(tmp_path, save):
    arrays = [*random_arrays(np.random.default_rng(2), 8), np.zeros((0, 3)), VALUES.copy("F")]
    save(tmp_path / "x.npz", *arrays)
    found = billow.read_npz(tmp_path / "x.npz", memory="2M")
    assert list(found) == [f"arr_{number}" for number in range(len(arrays))]
    for array, expected in zip(found.values(), arrays, strict=True):
        assert_same(array, expected)
    assert list(billow.read_npz(tmp_path / "x.npz", ["arr_3"])) == ["arr_3"]
    with pytest.raises(KeyError, match="no array `other`"):
        billow.read_npz(tmp_path / "x.npz", ["other"])


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_the_crc_is_verified(tmp_path, method):
    with (
        zipfile.ZipFile(tmp_path / "x.npz", "w", method, compresslevel=0) as archive,
        archive.open("x.npy", "w") as member,
    ):
        np.save(member, VALUES)
    flip_byte(tmp_path / "x.npz", 20_000)
    with pytest.raises(billow.DataError, match=r"x\.npz: x\.npy: .* CRC-32"):
        billow.read_npz(tmp_path / "x.npz")
    assert (billow.read_npz(tmp_path / "x.npz", verify=False)["x"].numpy() != VALUES).sum() == 1


def test_another_method_is_left_to_zipfile(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_BZIP2) as archive,
        archive.open("x.npy", "w") as member,
    ):
        np.save(member, VALUES[0])
    with pytest.warns(RuntimeWarning, match="compression method 12"):
        assert_same(billow.read_npz(tmp_path / "x.npz")["x"], VALUES[0])


def test_bad_files_are_refused(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, VALUES)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(billow.TruncatedError, match=r"x\.npy is truncated"):
        billow.read_npy(path)
    with pytest.raises(billow.DataError, match="not a zip file"):
        billow.read_npz(path)
    path.write_text("plain text")
    with pytest.raises(billow.DataError, match="magic"):
        billow.read_npy(path)
    np.save(path, np.array([{}], object))
    with pytest.raises(billow.Error, match="no form on a device"):
        billow.read_npy(path)
