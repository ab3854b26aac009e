"""Seeded tables of any schema, ways to write them, and their comparison with pyarrow's reading."""

import decimal
import io

import pyarrow as pa
import pyarrow.parquet as pq

import billow

INTEGERS = [pa.type_for_alias(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
TIMES = [pa.date32(), pa.time32("ms"), pa.time64("ns"), pa.timestamp("us", "UTC"), pa.duration("s")]
DECIMALS = [pa.decimal32(7, 2), pa.decimal64(15, 3), pa.decimal128(30, 5), pa.decimal256(60, 0)]
TEXTS = [pa.string(), pa.binary(), pa.large_string(), pa.string_view(), pa.binary_view()]
LEAVES = [
    *INTEGERS,
    *TIMES,
    *DECIMALS,
    *TEXTS,
    *(pa.bool_(), pa.float16(), pa.float32(), pa.float64(), pa.null()),
    *(pa.binary(1), pa.binary(7), pa.binary(40), pa.decimal128(4, 1)),
    pa.dictionary(pa.int32(), pa.string()),
]
ENCODINGS = {
    "BOOLEAN": ["RLE"],
    "INT32": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT64": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "INT96": [],
    "FLOAT": ["BYTE_STREAM_SPLIT"],
    "DOUBLE": ["BYTE_STREAM_SPLIT"],
    "BYTE_ARRAY": ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "FIXED_LEN_BYTE_ARRAY": ["DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"],
}


def random_field(random, name, depth):
    """pyarrow cannot write views of text inside other types."""
    kind = random.randrange(7) if depth > 0 else 0
    if kind < 3:
        type = random.choice([type for type in LEAVES if name[0] == "c" or "view" not in str(type)])
    elif kind < 5:
        make = random.choice([pa.list_, pa.list_, pa.large_list, pa.list_view])
        type = make(random_field(random, "element", depth - 1))
    elif kind == 5:
        count = random.randint(1, 3)
        type = pa.struct([random_field(random, f"f{n}", depth - 1) for n in range(count)])
    else:
        type = pa.map_(pa.string(), random_field(random, "value", depth - 1))
    return pa.field(name, type, nullable=type == pa.null() or random.random() < 0.7)


def leaf_maker(random, type):
    if type == pa.null():
        return lambda: None
    if type == pa.bool_():
        return lambda: random.random() < 0.3
    if pa.types.is_floating(type):
        return lambda: random.randrange(-2000, 2000) / 8
    if pa.types.is_decimal(type):
        most = 10 ** random.randint(1, type.precision) - 1
        return lambda: decimal.Decimal(f"{random.randint(-most, most)}e-{type.scale}")
    if pa.types.is_fixed_size_binary(type):
        return lambda: bytes(random.choices(b"\0\0\0\xff", k=type.byte_width))
    if type in TIMES:
        return lambda: random.randrange(1_000_000)
    if type in INTEGERS:
        bits = random.choice([1, 5, type.bit_width - 3, type.bit_width])
        lowest = -(1 << bits - 1) if pa.types.is_signed_integer(type) else 0
        return lambda: lowest + random.getrandbits(bits)
    longest, alphabet = random.choice([1, 14, 90]), random.choice(["\0", "aaaaaaab", "abcdefgé"])
    return lambda: "".join(random.choices(alphabet, k=random.randint(0, longest)))


def value_maker(random, field):
    """Values and nulls come singly, or in long runs."""
    type = field.type
    children = [value_maker(random, type.field(number)) for number in range(type.num_fields)]
    longest = random.choice([1, 3, 6])
    make = None if children else leaf_maker(random, type)
    nulls = random.choice([0, 0.02, 0.3, 0.3, 1]) if field.nullable else 0
    repeats = random.choice([0, 0, 0.9, 0.998])
    last = []

    def fresh():
        if random.random() < nulls:
            return None
        if pa.types.is_struct(type):
            return tuple(child() for child in children)
        return make() if make else [children[0]() for _ in range(random.randint(0, longest))]

    def next_value():
        if not last or random.random() >= repeats:
            last[:] = [fresh()]
        return last[0]

    return next_value


def random_table(random, fields, rows):
    makers = [value_maker(random, field) for field in fields]
    columns = [[make() for _ in range(rows)] for make in makers]
    arrays = [pa.array(values, field.type) for values, field in zip(columns, fields, strict=True)]
    return pa.table(arrays, pa.schema(fields))


def written(table, **settings):
    pq.write_table(table, file := io.BytesIO(), **settings)
    return file


def encodings_of(table, leaf):
    """Those besides PLAIN. pyarrow reads no dictionary from the DELTA encodings."""
    column = table.field(leaf.path.split(".")[0])
    return ["PLAIN"] if "dictionary" in str(column.type) else ENCODINGS[leaf.physical_type]


def random_settings(random, table):
    settings = {"store_decimal_as_integer": random.random() < 0.5}
    schema = pq.read_metadata(written(table.slice(0, 0), **settings)).schema
    with_dictionary, encodings = [], {}
    for leaf in map(schema.column, range(len(schema))):
        if random.random() < 0.35:
            with_dictionary.append(leaf.path)
        else:
            encodings[leaf.path] = random.choice(["PLAIN", *encodings_of(table, leaf)])
    return settings | {
        "use_dictionary": with_dictionary,
        "column_encoding": encodings,
        "compression": random.choice(["none", "none", "snappy", "gzip", "zstd", "lz4"]),
        "data_page_version": random.choice(["1.0", "2.0"]),
        "data_page_size": random.choice([64, 2000, 1 << 20]),
        "dictionary_pagesize_limit": random.choice([200, 1 << 20]),
        "write_batch_size": random.choice([37, 1024]),
        "row_group_size": random.choice([333, 1 << 20]),
        "write_page_checksum": random.random() < 0.3,
    }


def assert_same(found, expected):
    """pyarrow has a dictionary for each chunk, and NaN does not equal itself."""
    table = found.to_arrow()
    table.validate(full=True)
    assert table.schema.equals(expected.schema, check_metadata=True)
    for name in expected.column_names:
        if not table[name].equals(expected[name]):
            assert repr(table[name].to_pylist()) == repr(expected[name].to_pylist()), name


def assert_reads(file, **options):
    found = billow.read_parquet(file, **options)
    assert_same(found, pq.read_table(file))
    return found
