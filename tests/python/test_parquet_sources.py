"""Which files, row groups and columns are read, and what is said of bad ones."""

import base64
import io
import threading

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
import pytest
from parquet_tables import assert_reads, assert_same, written

import billow
from billow import _devices, _parquet_reader

ROWS = pa.table(
    {
        "n": np.arange(1000),
        "word": [f"w{n % 13}" for n in range(1000)],
        "year": 2020 + np.arange(1000) // 400,
        "shop": [["a b", None, "c/d"][n % 3] for n in range(1000)],
    }
)


@pytest.fixture(params=["device", "no device"])
def anywhere(request, monkeypatch):
    def fail(*_):
        raise billow.Error("no_device", "no GPU was found", "install a driver")

    if request.param == "no device":
        monkeypatch.delenv("BILLOW_DEVICE", raising=False)
        monkeypatch.setattr(_devices.registry, "get", fail)


@pytest.fixture
def path(tmp_path):
    pq.write_table(ROWS, tmp_path / "ROWS", row_group_size=100)
    return tmp_path / "ROWS"


def test_columns_and_row_groups_come_in_the_order_asked(path, anywhere):
    expected = pq.ParquetFile(path).read_row_groups([7, 2, 7], ["word", "n"])
    assert_same(billow.read_parquet([path, path], ["word", "n"], [7, 12, 17]), expected)
    assert_same(billow.read_parquet(str(path), row_groups=[]), ROWS.slice(0, 0))
    assert len(pa.table(billow.read_parquet(path, []))) == len(ROWS)


def test_filters_skip_row_groups_and_no_single_rows(path, anywhere):
    found = billow.read_parquet(path, ["word"], filters=[("n", ">=", 250), ("n", "<", 420)])
    assert_same(found, ROWS.select(["word"]).slice(200, 300))
    found = billow.read_parquet(path, row_groups=[9, 1, 0], filters=pa.compute.field("n") > 99)
    assert found["n"].numpy()[::100].tolist() == [900, 100]


def test_a_folder_with_partitions(tmp_path, anywhere):
    pq.write_to_dataset(ROWS, tmp_path, ["year", "shop"])
    (tmp_path / "_SUCCESS").touch()
    assert assert_reads(tmp_path)["year"].dictionary.numpy().tolist() == [2020, 2021, 2022]
    assert billow.read_parquet(tmp_path, partitioning=None).column_names == ["n", "word"]

    filters = [("year", "=", 2021), ("shop", "=", "c/d")]
    expected = pq.read_table(tmp_path, filters=filters)
    next((tmp_path / "year=2022").rglob("*.parquet")).write_bytes(b"It is never opened.")
    assert_same(billow.read_parquet(tmp_path, filters=filters), expected)


def test_a_column_that_a_later_file_lacks_is_null(tmp_path, anywhere):
    pq.write_table(pa.table({"a": [[{"x": "one"}]], "b": ["b"], "c": [1]}), tmp_path / "1")
    pq.write_table(pa.table({"c": [2, 3], "b": [None, None], "d": [0, 0]}), tmp_path / "2")
    assert_reads(tmp_path)


def test_a_column_of_another_type_in_a_later_file_is_refused():
    files = [written(pa.table({"a": values})) for values in ([1], [1.5])]
    with pytest.raises(billow.Error, match=r"column a is stored as double .* as int64"):
        billow.read_parquet(files)


def test_file_objects_and_file_systems(path, anywhere):
    memory = fsspec.filesystem("memory")
    memory.pipe("/billow/year=1/a", written(ROWS.drop_columns("year")).getvalue())
    expected = pq.read_table("/billow", filesystem=memory)
    assert_same(billow.read_parquet("/billow", filesystem=memory), expected)
    memory.rm("/billow", recursive=True)
    with open(path, "rb") as file, fsspec.open(path) as other:
        assert_same(billow.read_parquet([file, other, path]), pa.concat_tables([ROWS] * 3))
        assert not file.closed


def test_only_the_chosen_chunks_of_a_file_object_are_fetched():
    class Counting(io.BytesIO):
        count = 0

        def read(self, size=-1):
            self.count += len(data := super().read(size))
            return data

    noise = np.random.default_rng(1).random((2, 200_000))
    table = pa.table({"a": noise[0], "b": noise[1]})
    file = Counting(written(table, row_group_size=50_000, use_dictionary=False).getvalue())
    found = billow.read_parquet(file, ["b"], [3, 1])["b"].numpy()
    assert np.array_equal(found, noise[1].reshape(4, -1)[[3, 1]].ravel())
    assert file.count < 1.3 * found.nbytes


def test_batches_hold_whole_row_groups(path, anywhere):
    tables = list(billow.parquet_batches(path, ["n"], batch_bytes=3000))
    assert [len(table) for table in tables] == [300, 300, 300, 100]
    assert pa.concat_tables(map(pa.table, tables)) == ROWS.select(["n"])
    assert len(list(billow.parquet_batches(path, batch_bytes=0))) == 10
    assert not list(billow.parquet_batches(path, filters=[("n", "<", 0)]))


def test_one_batch_is_read_ahead(path, monkeypatch):
    started, read = threading.Semaphore(0), _parquet_reader.Reader.read
    monkeypatch.setattr(
        _parquet_reader.Reader, "read", lambda *given: (started.release(), read(*given))[1]
    )
    batches = billow.parquet_batches(path, batch_bytes=0)
    next(batches)
    assert started.acquire(timeout=30)
    assert started.acquire(timeout=30)
    batches.close()
    assert not started.acquire(blocking=False)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"columns": ["m"]}, "there is no column `m`. Fix: choose from n, word"),
        ({"columns": ["n", "n"]}, "a name twice"),
        ({"columns": "n"}, "must be a list"),
        ({"row_groups": [10]}, "there is no row group 10"),
        ({"row_groups": [-1]}, "there is no row group -1"),
        ({"filter": []}, "there is no option `filter`"),
    ],
)
def test_mistakes_are_named(path, arguments, words):
    with pytest.raises((billow.Error, TypeError), match=words):
        billow.read_parquet(path, **arguments)


def test_what_is_not_parquet_is_named(path, anywhere):
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(billow.DataError, match=r"ROWS.*magic bytes"):
        billow.read_parquet(path)
    with pytest.raises(FileNotFoundError):
        billow.read_parquet(path.with_name("absent"))


def test_a_damaged_page_is_named(path):
    settings = {"row_group_size": 500, "max_rows_per_page": 100, "use_dictionary": False}
    pq.write_table(ROWS, path, compression="none", write_page_checksum=True, **settings)
    data = path.read_bytes()
    path.write_bytes(data.replace((777).to_bytes(8, "little"), bytes(8)))
    with pytest.raises(billow.DataError, match="ROWS: column n, row group 1, page 2: its CRC"):
        billow.read_parquet(path)
    assert billow.read_parquet(path, verify=False)["n"].numpy()[776:779].tolist() == [776, 0, 778]


def test_brotli_is_refused_by_name():
    file = written(ROWS, compression={"word": "brotli"})
    with pytest.raises(billow.DataError, match=r"column word.*does not read Brotli"):
        billow.read_parquet(file)
    assert len(billow.read_parquet(file, ["n"])) == len(ROWS)


@pytest.mark.parametrize("has_plain_footer", [False, True])
def test_encryption_is_refused_by_name(path, has_plain_footer, anywhere):
    class Keys(encryption.KmsClient):
        def wrap_key(self, key, _):
            return base64.b64encode(key)

    settings = encryption.EncryptionConfiguration(
        footer_key="f", column_keys={"c": ["n"]}, plaintext_footer=has_plain_footer
    )
    factory = encryption.CryptoFactory(lambda _: Keys())
    properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), settings)
    pq.write_table(ROWS, path, encryption_properties=properties)
    with pytest.raises(billow.DataError, match="ROWS uses encryption"):
        billow.read_parquet(path)
