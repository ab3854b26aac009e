"""Reads row groups into a table: on a device, or with pyarrow where there is none."""

import bisect
import itertools
from typing import Any

import numpy as np
import pyarrow as pa

from billow import _native
from billow._arrow_import import from_native, from_pyarrow, struct_of
from billow._arrow_types import Layout, widened
from billow._parquet_fields import Describer, Field
from billow._parquet_files import Dataset, File, RowGroup, in_parallel, translated_errors
from billow._table import Column, Table

# Chunks this close are fetched together, up to this size.
_GAP_BYTES = 64 << 10
_REQUEST_BYTES = 32 << 20


def _joined(ranges: list[tuple[int, int]]) -> list[tuple[int, int]]:
    requests: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if requests and (start == requests[-1][0] or _can_join(requests[-1], start, end)):
            requests[-1] = (requests[-1][0], max(requests[-1][1], end))
        else:
            requests.append((start, end))
    return requests


def _can_join(request: tuple[int, int], start: int, end: int) -> bool:
    return start <= request[1] + _GAP_BYTES and end - request[0] <= _REQUEST_BYTES


def _fetch(file: File, requests: list[tuple[int, int]]) -> list[memoryview]:
    stream = file.fragment.open()
    size = stream.size()

    def read(request: tuple[int, int]) -> memoryview:
        start, end = (min(at, size) for at in request)
        return memoryview(stream.read_at(end - start, start))

    return in_parallel(read, requests)


def _sources_for(files: list[File], fields: list[Field]) -> tuple[list[Any], list[str]]:
    """With their names. What only pyarrow can read is fetched, and its chunks are pointed there."""
    sources: list[Any] = [file.local_path or memoryview(b"") for file in files]
    names = [file.name.encode(errors="replace").decode() for file in files]
    places: dict[int, list[tuple[Field, int]]] = {}
    for leaf in itertools.chain.from_iterable(field.leaves() for field in fields):
        for index, chunk in enumerate(leaf.chunks):
            if chunk.source is not None and isinstance(sources[chunk.source], memoryview):
                places.setdefault(chunk.source, []).append((leaf, index))
    for number, own in places.items():
        chunks = [leaf.chunks[index] for leaf, index in own]
        requests = _joined([(chunk.offset, chunk.offset + chunk.size) for chunk in chunks])
        for (leaf, index), chunk in zip(own, chunks, strict=True):
            found = bisect.bisect_right(requests, chunk.offset, key=lambda one: one[0]) - 1
            offset = chunk.offset - requests[found][0]
            leaf.chunks[index] = chunk._replace(source=len(sources) + found, offset=offset)
        sources += _fetch(files[number], requests)
        names += [names[number]] * len(requests)
    return sources, names


def _in_one_piece(column: Any) -> Any:
    """As on a device, indices and offsets grow only if they must."""
    for layout, width in ((Layout.DICTIONARY, 4), (Layout.TEXT, 8)):
        try:
            return column.combine_chunks()
        except (pa.ArrowInvalid, pa.ArrowCapacityError):
            column = column.cast(widened(column.type, layout, width))
    return column.combine_chunks()


class Reader:
    """With no `decoder`, pyarrow does the work."""

    def __init__(self, dataset: Dataset, schema: Any, decoder: _native.Decoder | None) -> None:
        self._dataset = dataset
        self._schema = schema
        self._decoder = decoder
        self._describer = Describer(dataset, schema)

    def batches(self, groups: list[RowGroup], batch_bytes: int) -> list[list[RowGroup]]:
        batches: list[list[RowGroup]] = []
        room = -1
        for group in groups:
            size = self._describer.decoded_bytes(group)
            if size > room:
                batches.append([])
                room = batch_bytes
            batches[-1].append(group)
            room -= size
        return batches

    def read(self, groups: list[RowGroup]) -> Table:
        decoder = self._decoder
        columns = self._on_host(groups) if decoder is None else self._on_device(groups, decoder)
        pairs = zip(self._schema, columns, strict=True)
        fields = [field.with_type(column.type) for field, column in pairs]
        length = sum(group.metadata.num_rows for group in groups)
        rows = struct_of(fields, length, columns, None if decoder is None else decoder.device())
        return Table(pa.schema(fields, self._schema.metadata), rows)

    def _on_device(self, groups: list[RowGroup], decoder: _native.Decoder) -> list[Column]:
        files = list(dict.fromkeys(group.file for group in groups))
        fields = self._describer.fields(groups, files)
        read = _native.read_parquet_columns(decoder, *_sources_for(files, fields), fields)
        return [
            from_native(field.type, one, decoder.device(), self._dataset.partitions.get(field.name))
            for field, one in zip(self._schema, read, strict=True)
        ]

    def _on_host(self, groups: list[RowGroup]) -> list[Column]:
        stored = [name for name in self._schema.names if name not in self._dataset.partitions]

        def read(group: RowGroup) -> Any:
            with translated_errors(f"{group.file.name}: row group {group.number}"):
                part = group.file.fragment.subset(row_group_ids=[group.number])
                return part.to_table(self._dataset.schema, columns=stored)

        # Two readers of one file object would move each other's position.
        has_file_objects = any(group.file.fragment.filesystem is None for group in groups)
        tables = list(map(read, groups)) if has_file_objects else in_parallel(read, groups)
        table = pa.concat_tables(tables or [self._schema.empty_table()])
        arrays = [
            _in_one_piece(table[name]) if name in stored else self._partition_column(name, groups)
            for name in self._schema.names
        ]
        return [from_pyarrow(array, None) for array in arrays]

    def _partition_column(self, name: str, groups: list[RowGroup]) -> Any:
        keys = [self._dataset.partition_index(group.file, name) for group in groups]
        rows = [group.metadata.num_rows for group in groups]
        indices = pa.array(keys, pa.int32()).take(np.repeat(np.arange(len(groups)), rows))
        return pa.DictionaryArray.from_arrays(indices, self._dataset.partitions[name])
