"""The readers of Parquet. They import pyarrow when they are first called."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Literal, Unpack, cast

from billow._devices import device_or_none
from billow._error import require
from billow._options import Options, make_decoder, to_size
from billow._read import ReadOptions
from billow._table import Table

if TYPE_CHECKING:
    from billow._parquet_files import RowGroup
    from billow._parquet_reader import Reader


class ParquetOptions(ReadOptions, total=False):
    """The first four mean what they do to `pyarrow.parquet.read_table`, except as noted."""

    filters: Any  # They skip whole files and row groups, and no single rows.
    read_dictionary: list[str]
    filesystem: Any
    partitioning: Literal["hive"] | None


def _open(
    source: Any,
    columns: Iterable[str] | None,
    row_groups: Iterable[int] | None,
    options: ParquetOptions,
) -> "tuple[Reader, list[RowGroup]]":
    if unknown := options.keys() - ParquetOptions.__optional_keys__:
        known = ", ".join(ParquetOptions.__annotations__)
        raise TypeError(f"there is no option `{min(unknown)}`; the options are {known}")
    if (partitioning := options.get("partitioning", "hive")) not in ("hive", None):
        raise TypeError("`partitioning` must be 'hive' or None")
    require("pyarrow", "parquet")
    from billow._parquet_files import Dataset
    from billow._parquet_reader import Reader

    dataset = Dataset(
        source,
        filesystem=options.get("filesystem"),
        partitioning=partitioning,
        read_dictionary=options.get("read_dictionary"),
        page_checksum_verification=bool(options.get("verify", True)),
    )
    schema = dataset.schema_of(columns)
    groups = dataset.row_groups(row_groups, options.get("filters"))
    decoder = None
    if (device := device_or_none(options.get("device"))) is not None:
        shared = {name: one for name, one in options.items() if name in ReadOptions.__annotations__}
        decoder = make_decoder("auto", cast(Options, shared), device)
    return Reader(dataset, schema, decoder), groups


def read_parquet(
    source: Any,
    columns: Iterable[str] | None = None,
    row_groups: Iterable[int] | None = None,
    **options: Unpack[ParquetOptions],
) -> Table:
    """Reads Parquet into Arrow columns on the device.

    `source` is a path or a URL, a binary file object, a list of either, or a folder with Hive's
    partitions. `row_groups` count through all the files, and are read in the order given.
    """
    reader, groups = _open(source, columns, row_groups, options)
    return reader.read(groups)


def _prefetched(reader: "Reader", batches: "list[list[RowGroup]]") -> Iterator[Table]:
    with ThreadPoolExecutor(1) as thread:
        ahead = [thread.submit(reader.read, batch) for batch in batches[:1]]
        for number in range(1, len(batches) + 1):
            ahead += [thread.submit(reader.read, batch) for batch in batches[number : number + 1]]
            yield ahead.pop(0).result()  # No name holds it here, so the caller can free it.


def parquet_batches(
    source: Any,
    columns: Iterable[str] | None = None,
    row_groups: Iterable[int] | None = None,
    *,
    batch_bytes: int | str = "1G",
    **options: Unpack[ParquetOptions],
) -> Iterator[Table]:
    """The same as a table for each batch of row groups. The next is read while one is in use.

    A batch has whole row groups, at least one, which decode to about `batch_bytes`.
    """
    most = to_size("batch_bytes", batch_bytes)
    reader, groups = _open(source, columns, row_groups, options)
    return _prefetched(reader, reader.batches(groups, most))
