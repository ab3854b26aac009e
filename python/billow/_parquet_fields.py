"""Describes columns and their chunks to the native module, from pyarrow's view of the footers."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

from billow._arrow_types import Layout, fields_of, has_views, layout_of, storage_of, width_of
from billow._error import DataError, invalid_argument
from billow._parquet_files import Dataset, File, RowGroup

# Both are in Parquet's order. pyarrow has no name for the older LZ4, and calls LZ4_RAW "LZ4".
_TYPES = [
    *("BOOLEAN", "INT32", "INT64", "INT96", "FLOAT", "DOUBLE"),
    *("BYTE_ARRAY", "FIXED_LEN_BYTE_ARRAY"),
]
_CODECS = ["UNCOMPRESSED", "SNAPPY", "GZIP", "LZO", "BROTLI", "UNKNOWN", "ZSTD", "LZ4"]
# Old releases of parquet-mr left the header of a chunk's dictionary out of its size.
_UNCOUNTED_BYTES = 100


class Chunk(NamedTuple):
    """As `ColumnChunk` in billow/parquet.hpp. An absent one has no `source`."""

    source: int | None
    offset: int
    size: int
    rows: int
    values: int
    compression: int
    row_group: int
    constant: int | None = None


class Field(NamedTuple):
    """As in billow/parquet.hpp."""

    name: str
    layout: Layout
    is_nullable: bool
    width: int
    list_size: int | None
    has_views: bool
    children: "list[Field]"
    type: int
    type_length: int
    chunks: list[Chunk]

    def leaves(self) -> "Iterator[Field]":
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()

    def storage(self) -> tuple[Any, ...]:
        """What must be equal for two files' chunks to be read as one column."""
        return (*self[1:6], self.type, self.type_length, [one.storage() for one in self.children])


def _describe(field: Any, columns: Iterator[Any]) -> Field:
    """It takes a leaf of Parquet's schema from `columns` for each of its own."""
    type = storage_of(field.type)
    children = [_describe(child, columns) for child in fields_of(type)]
    physical_type, type_length = 0, 0
    if not children:
        column = next(columns)
        physical_type = _TYPES.index(column.physical_type)
        type_length = column.length if column.physical_type == _TYPES[-1] else 0
    return Field(
        field.name,
        layout_of(type),
        field.nullable,
        width_of(type),
        getattr(type, "list_size", None),
        has_views(type),
        children,
        physical_type,
        type_length,
        [],
    )


def _count_leaves(type: Any) -> int:
    return sum(_count_leaves(field.type) for field in fields_of(storage_of(type))) or 1


class StoredColumn(NamedTuple):
    """A top-level column as one file has it."""

    field: Any  # pyarrow's.
    leaves: range  # Their numbers in Parquet's schema.
    metadata: Any

    def describe(self) -> Field:
        return _describe(self.field, map(self.metadata.schema.column, self.leaves))


def stored_columns(file: File) -> dict[str, StoredColumn]:
    fields = file.fragment.physical_schema
    starts = [0, *itertools.accumulate(_count_leaves(field.type) for field in fields)]
    return {
        field.name: StoredColumn(field, range(start, end), file.metadata)
        for field, (start, end) in zip(fields, itertools.pairwise(starts), strict=True)
    }


def _chunk_of(group: RowGroup, source: int, rows: int, stored: Any) -> Chunk:
    offset = stored.data_page_offset
    # Some writers give a dictionary that is not there the offset zero.
    if 0 < (dictionary := stored.dictionary_page_offset or 0) < (offset or dictionary + 1):
        offset = dictionary
    size, values = stored.total_compressed_size, stored.num_values
    if min(offset, size, rows, values) < 0:
        problem = f"{group.file.name}: the footer has a negative size in row group {group.number}"
        raise DataError("invalid_data", problem, "get an intact copy of the file")
    if stored.file_path:
        problem = f"{group.file.name} only describes pages that lie in {stored.file_path}"
        raise invalid_argument(problem, "read their folder instead")
    codec = _CODECS.index(stored.compression)
    return Chunk(source, offset, size + _UNCOUNTED_BYTES, rows, values, codec, group.number)


class Describer:
    """Describes some columns of a dataset. Its first file says how they are stored."""

    def __init__(self, dataset: Dataset, schema: Any) -> None:
        self._dataset = dataset
        self._schema = schema
        self._stored = functools.cache(stored_columns)

    def fields(self, groups: list[RowGroup], files: list[File]) -> list[Field]:
        """The source of each chunk is a number in `files`."""
        sources = {file: number for number, file in enumerate(files)}
        footers = [(group, group.metadata) for group in groups]
        fields = []
        for name in self._schema.names:
            field = self._empty_field(name)
            leaves = list(field.leaves())
            numbers = {file: self._leaf_numbers(file, field) for file in files}
            for group, footer in footers:
                rows = footer.num_rows
                for index, leaf in enumerate(leaves):
                    if own := numbers[group.file]:
                        stored = footer.column(own[index])
                        leaf.chunks.append(_chunk_of(group, sources[group.file], rows, stored))
                    else:
                        key = self._dataset.partition_index(group.file, name)
                        leaf.chunks.append(Chunk(None, 0, 0, rows, rows, 0, group.number, key))
            fields.append(field)
        return fields

    def decoded_bytes(self, group: RowGroup) -> int:
        """About how much its columns take, by the footer. Text from dictionaries takes more."""
        stored, footer = self._stored(group.file), group.metadata
        chunks = [
            footer.column(leaf)
            for name in self._schema.names
            if name in stored
            for leaf in stored[name].leaves
        ]
        return sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks)

    def _empty_field(self, name: str) -> Field:
        if name in self._dataset.partitions:
            return Field(name, Layout.FIXED_WIDTH, True, 4, None, False, [], 1, 0, [])
        return self._stored(self._dataset.files[0])[name].describe()

    def _leaf_numbers(self, file: File, field: Field) -> range:
        """It is empty if the file stores no value of the column."""
        first = self._dataset.files[0]
        stored = self._stored(file).get(field.name)
        if stored is None or field.name in self._dataset.partitions:
            return range(0)
        if file is first:
            return stored.leaves
        if layout_of(storage_of(stored.field.type)) == Layout.NULL:
            return range(0)
        wanted = self._schema.field(field.name).type
        if stored.field.type != wanted or stored.describe().storage() != field.storage():
            raise invalid_argument(
                f"column {field.name} is stored as {stored.field.type} in {file.name}, "
                f"and in another way, as {wanted}, in {first.name}",
                "read the two apart, or leave the column out",
            )
        return stored.leaves
