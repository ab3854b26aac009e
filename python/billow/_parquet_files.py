"""Finds the files and row groups of a read. pyarrow does that, and parses their footers."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset
import pyarrow.fs
import pyarrow.parquet

from billow._error import DataError, Error, invalid_argument

_THREADS = 8
_SIGNATURE_BYTES = 28  # They follow a plain footer if columns are encrypted.


def in_parallel[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    if len(items) <= 1:
        return list(map(work, items))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(work, items))


def _encryption_error(name: str) -> DataError:
    problem = f"{name} uses encryption, which Billow does not read"
    return DataError("invalid_data", problem, "write it again in the clear, with pyarrow")


@contextlib.contextmanager
def translated_errors(name: str) -> Iterator[None]:
    """pyarrow reports bad data as an `OSError` with no number, or as `ArrowInvalid`."""
    try:
        yield
    except (Error, FileNotFoundError):
        raise
    except (OSError, pa.ArrowInvalid) as error:
        if getattr(error, "errno", None) is not None:
            raise
        if "encrypted" in str(error):
            raise _encryption_error(name) from None
        problem = f"{name}: {str(error).strip().rstrip('.')}"
        raise DataError("invalid_data", problem, "pass intact Parquet files") from None


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _name_of(source: Any) -> str:
    if isinstance(source, list):
        return "the list of files"
    if _is_path(source):
        return os.fsdecode(source)
    return str(getattr(source, "name", None) or getattr(source, "path", None) or "the file object")


class File:
    """One file. `fragment` is pyarrow's, and reads the footer when it is first asked."""

    def __init__(self, fragment: Any, name: str) -> None:
        self.fragment = fragment
        self.name = name

    @property
    def local_path(self) -> bytes | None:
        is_local = isinstance(self.fragment.filesystem, pyarrow.fs.LocalFileSystem)
        return os.fsencode(self.fragment.path) if is_local else None

    @functools.cached_property
    def metadata(self) -> Any:
        with translated_errors(self.name):
            metadata = self.fragment.metadata
            stream = self.fragment.open()
            footer_bytes = int.from_bytes(stream.read_at(4, stream.size() - 8), "little")
        # pyarrow would abort the process when asked about an encrypted column.
        if footer_bytes == metadata.serialized_size + _SIGNATURE_BYTES:
            raise _encryption_error(self.name)
        return metadata

    @functools.cached_property
    def partition_keys(self) -> dict[str, Any]:
        return dict(pyarrow.dataset.get_partition_keys(self.fragment.partition_expression))


class RowGroup(NamedTuple):
    file: File
    number: int

    @property
    def metadata(self) -> Any:
        return self.file.metadata.row_group(self.number)


class Dataset:
    """`settings` are keywords of `pyarrow.parquet.ParquetDataset`."""

    def __init__(self, source: Any, **settings: Any) -> None:
        is_many = (
            isinstance(source, Iterable) and not _is_path(source) and not hasattr(source, "read")
        )
        if isinstance(source, bytes | bytearray | memoryview):
            raise TypeError("`source` is bytes; pass a path as `str`, or data in `io.BytesIO`")
        source = list(source) if is_many else source
        if is_many and not source:
            raise invalid_argument("the list of files is empty", "name at least one")
        # pyarrow takes a list only of paths.
        parts = source if is_many and not all(map(_is_path, source)) else [source]
        self.files: list[File] = []
        opened = []
        for part in parts:
            with translated_errors(_name_of(part)):
                opened.append(pyarrow.parquet.ParquetDataset(part, **settings))
            for fragment in opened[-1].fragments:
                name = _name_of(part) if fragment.filesystem is None else fragment.path
                self.files.append(File(fragment, name))
        if not self.files:
            raise invalid_argument(f"{_name_of(source)} holds no files", "check the path")
        self.schema = opened[0].schema
        # The values of each column that the names of folders give.
        self.partitions: dict[str, Any] = {}
        if (partitioning := opened[0].partitioning) is not None:
            found = zip(partitioning.schema.names, partitioning.dictionaries, strict=True)
            self.partitions = {name: values for name, values in found if values is not None}

    def schema_of(self, columns: Iterable[str] | None) -> Any:
        if isinstance(columns, str):
            raise TypeError("`columns` must be a list of names")
        names = self.schema.names if columns is None else list(columns)
        for name in names:
            matches = len(self.schema.get_all_field_indices(name))
            if matches == 0:
                known = ", ".join(self.schema.names)
                raise invalid_argument(f"there is no column `{name}`", f"choose from {known}")
            if matches > 1:
                raise invalid_argument(f"there are {matches} columns `{name}`", "leave them out")
        if len(set(names)) < len(names):
            raise invalid_argument("`columns` has a name twice", "give each once")
        return pa.schema(map(self.schema.field, names), self.schema.metadata)

    def row_groups(self, numbers: Iterable[int] | None, filters: Any) -> list[RowGroup]:
        """`numbers` count through all the files."""
        condition = None if filters is None else pyarrow.parquet.filters_to_expression(filters)
        files = self.files
        if condition is not None and numbers is None:
            files = [file for file in files if self._may_match(file, condition)]
        counts = in_parallel(lambda file: file.metadata.num_row_groups, files)
        groups = [
            RowGroup(f, n) for f, count in zip(files, counts, strict=True) for n in range(count)
        ]
        if numbers is not None:
            groups = [_numbered(groups, number) for number in numbers]
        if condition is None:
            return groups
        kept = {
            file: {group.id for group in file.fragment.subset(condition, self.schema).row_groups}
            for file in {group.file for group in groups}
        }
        return [group for group in groups if group.number in kept[group.file]]

    def partition_index(self, file: File, name: str) -> int | None:
        """That of a file's value of a column among `partitions`, if it has one."""
        key = file.partition_keys.get(name)
        return None if key is None else self._partition_indices[name][key]

    @functools.cached_property
    def _partition_indices(self) -> dict[str, dict[Any, int]]:
        return {
            name: {key: index for index, key in enumerate(keys.to_pylist())}
            for name, keys in self.partitions.items()
        }

    def _may_match(self, file: File, condition: Any) -> bool:
        """By the names of its folders alone, so that its footer need not be read."""
        fragment = file.fragment
        alone = pyarrow.dataset.FileSystemDataset(
            [fragment], self.schema, fragment.format, fragment.filesystem
        )
        return any(True for _ in alone.get_fragments(condition))


def _numbered(groups: list[RowGroup], number: int) -> RowGroup:
    if not 0 <= number < len(groups):
        raise invalid_argument(
            f"there is no row group {number}", f"number them from 0; there are {len(groups)}"
        )
    return groups[number]
