"""What is read equals what pyarrow reads."""

import datetime
import os
import uuid
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from parquet_tables import (
    ENCODINGS,
    LEAVES,
    assert_reads,
    encodings_of,
    random_field,
    random_settings,
    random_table,
    written,
)

import billow

SAMPLES = sorted((Path(__file__).parents[3] / "shared/containers/parquet").glob("*.parquet"))
SEEDS = int(os.environ.get("BILLOW_TABLES", "40"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("options", [{}, {"device": "host"}], ids=["device", "host"])
def test_public_files(path, options):
    assert_reads(path, **options)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_schema_with_any_nulls_encodings_and_pages(seed):
    random = Random(seed)
    fields = [random_field(random, f"c{number}", depth=number) for number in range(5)]
    # pyarrow cannot read some nested tables of one row.
    table = random_table(random, fields, random.choice([0, 9, 33, 700, 700, 1500]))
    file = written(table, **random_settings(random, table))
    # So small a budget cuts a column into many batches.
    found = assert_reads(file, memory=random.choice(["1G", "1M"]))
    assert_reads(file, device="host")
    exported = pa.record_batch(found) if found._rows._device.cuda_ordinal() < 0 else found
    assert pa.table(exported).equals(found.to_arrow())


@pytest.mark.parametrize("choice", ["dictionary", "plain", 0, -1])
def test_each_type_in_each_encoding(choice):
    fields = [pa.field(f"c{number}", type) for number, type in enumerate(LEAVES)]
    table = random_table(Random(str(choice)), fields, 1100)
    schema = pq.read_metadata(written(table)).schema
    leaves = map(schema.column, range(len(schema))) if choice in (0, -1) else []
    encodings = {leaf.path: encodings_of(table, leaf)[choice] for leaf in leaves}
    assert_reads(
        written(table, use_dictionary=choice == "dictionary", column_encoding=encodings or None)
    )


def test_types_that_the_stored_schema_or_a_legacy_setting_decides():
    points = pa.array([[1.5, 2.5], [3.5, None]], pa.list_(pa.float32(), 2))
    columns = {
        "uuid": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
        "json": pa.array(["[1]", None], pa.json_()),
        "points": points,
        "tensor": pa.fixed_shape_tensor(pa.float32(), [1, 2]).wrap_array(points),
        "views": pa.array([[1], None], pa.large_list_view(pa.int8())),
        "time": pa.array([datetime.datetime(1700, 1, 2, 3), None], pa.timestamp("ns")),
    }
    for options in ({}, {"device": "host"}):
        assert_reads(written(pa.table(columns), use_deprecated_int96_timestamps=True), **options)


def test_lists_and_structs_nest_deeply():
    field = pa.field("element", pa.string())
    for depth in range(24):
        field = pa.field("element", pa.struct([field]) if depth % 3 else pa.list_(field))

    def value(type, levels):
        if levels == 0 or type == pa.string():
            return "leaf" if levels else None
        inner = type.field(0).type
        if pa.types.is_struct(type):
            return (value(inner, levels - 1),)
        return [value(inner, levels - 1), None][: levels - 1]

    assert_reads(
        written(pa.table([pa.array([value(field.type, n) for n in range(27)], field.type)], ["x"]))
    )


@pytest.mark.parametrize("encoding", [None, "PLAIN", *ENCODINGS["BYTE_ARRAY"]])
def test_large_pages_are_shared_out(encoding):
    random, rows = np.random.default_rng(1), 150_000
    numbers = random.integers(0, 5000, rows)
    words = pa.array(np.array([f"{n:b}"[: n % 17] for n in range(5000)])[numbers])
    columns = {
        "words": words,
        "sparse": pa.array(numbers, mask=np.repeat(random.random(rows // 10) < 0.5, 10)),
        "zeros": pa.array([bytes(n) for n in (numbers > 4990) * numbers // 100]),
    }
    integers = "DELTA_BINARY_PACKED" if encoding != "PLAIN" else encoding
    encodings = encoding and {"words": encoding, "zeros": encoding, "sparse": integers}
    settings = {"use_dictionary": not encoding, "column_encoding": encodings, "compression": "none"}
    assert_reads(
        written(pa.table(columns), data_page_size=1 << 30, max_rows_per_page=rows, **settings)
    )


def test_prefixes_that_come_from_far_back():
    text = Random(1).randbytes(1500)
    sizes = [*range(1500), *range(1500, 0, -7), *[900] * 500]
    table = pa.table({"x": [text[:size] for size in sizes]})
    assert_reads(written(table, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"))


@pytest.mark.parametrize("memory", ["1G", "256K"])
@pytest.mark.parametrize("encoding", [None, "DELTA_BYTE_ARRAY"])
def test_a_dictionary_stays_one_with_each_value_once(memory, encoding):
    random = Random(1)
    words = [random.choice([None, f"w{random.randrange(row + 1) % 700}"]) for row in range(6000)]
    file = written(
        pa.table({"word": words}),
        row_group_size=2500,
        dictionary_pagesize_limit=2000,  # So each chunk falls back to PLAIN.
        use_dictionary=not encoding,
        column_encoding=encoding,
        write_batch_size=100,
        data_page_size=300,
    )
    column = billow.read_parquet(file, read_dictionary=["word"], memory=memory)["word"]
    expected = pa.array(words).dictionary_encode()
    assert column.to_arrow().equals(expected)
    assert column.dictionary.to_arrow().equals(expected.dictionary)
    assert np.array_equal(column.values.numpy(fill=-1), expected.indices.fill_null(-1))


@pytest.mark.parametrize("options", [{}, {"device": "host"}], ids=["device", "host"])
def test_narrow_indices_are_kept_while_they_are_enough(options):
    def part(first):
        words = pa.array([f"w{n}" for n in range(first + 100, first, -1)])
        indices = pa.array([5, None, 99], pa.int8())
        return written(
            pa.table({"x": pa.DictionaryArray.from_arrays(indices, words, ordered=True)})
        )

    assert assert_reads(part(0))["x"].to_arrow().equals(pq.read_table(part(0))["x"].chunk(0))
    both = billow.read_parquet([part(0), part(100)], **options)["x"]
    assert both.type == pa.dictionary(pa.int32(), pa.string(), ordered=True)
    assert both.to_arrow().to_pylist() == ["w95", None, "w1", "w195", None, "w101"]
