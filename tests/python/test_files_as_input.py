import gzip
import threading

import pytest

import billow
from billow import Status


def files_of(folder, contents):
    paths = [folder / f"{number}.gz" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def test_each_file_is_a_chunk_and_a_bad_one_harms_no_other(tmp_path, table):
    parts = [table[: 7 * number] for number in range(40)]
    paths = files_of(tmp_path, [b"junk" * 9, *map(gzip.compress, parts)])
    batch = billow.decompress_files(paths, align=256)
    assert batch.statuses[0] == Status.CORRUPT
    assert list(batch[1:]) == parts
    assert {offset % 256 for offset in batch.offsets} == {0}
    assert len(billow.decompress_files([])) == 0


@pytest.mark.parametrize("sizes", [None, 300_000])
def test_files_are_read_in_groups_that_fit_the_budget(tmp_path, table, sizes):
    lengths = [20_000] * 9 + [300_000, 200_000, 0, 20_000]  # A group has 64 KiB.
    parts = [table[number:][:length] for number, length in enumerate(lengths)]
    stored = [gzip.compress(part, 0) for part in parts]
    paths = files_of(tmp_path, [*stored, stored[0][:-9]])
    batch = billow.decompress_files(paths, sizes=sizes, memory="1M")
    assert list(batch[:-1]) == parts
    assert batch.consumed[:-1] == list(map(len, stored))
    assert batch.statuses[-1] == Status.TRUNCATED


def test_what_is_not_a_compressed_file_is_named(tmp_path):
    with pytest.raises(billow.Error, match=r"there is no file .*absent"):
        billow.decompress_files([tmp_path / "absent"], "gzip")
    with pytest.raises(billow.Error, match="is not a regular file"):
        billow.decompress_files([tmp_path], "gzip")
    with pytest.raises(billow.DataError, match=r"0\.gz: the input is plain text"):
        billow.decompress_files(files_of(tmp_path, [b"some words\n"]))


def test_a_batch_takes_bytes_that_are_on_the_device():
    parts = [b"one" * 50, b"", b"three"]
    outer = billow.decompress_batch([gzip.compress(gzip.compress(part)) for part in parts], "gzip")
    extents = zip(outer.offsets, outer.sizes, strict=True)
    assert list(billow.decompress_batch(outer.data, "gzip", extents=extents)) == parts
    with pytest.raises(billow.Error, match="past the end"):
        billow.decompress_batch(outer.data, "gzip", extents=[(1, len(outer.data))])
    with pytest.raises(TypeError, match="on a device"):
        billow.decompress_batch(b"on the host", "gzip", extents=[(0, 1)])


def test_slabs_are_the_output_in_order(tmp_path, table):
    whole = gzip.compress(table, 1)
    good, cut, stray = files_of(tmp_path, [whole, whole[:9000], gzip.compress(b"a") + b"junk"])
    slabs = list(billow.slabs(good, memory="2M"))
    assert len(slabs) > 1
    assert b"".join(map(bytes, slabs)) == table
    with pytest.raises(billow.TruncatedError):
        list(billow.slabs(cut))
    with pytest.raises(billow.DataError, match="other bytes"):
        list(billow.slabs(stray))
    assert list(map(bytes, billow.slabs(stray, allow_stray_bytes=True))) == [b"a"]


def test_slabs_that_nobody_takes_end_their_thread(tmp_path, table):
    before = set(threading.enumerate())
    slabs = billow.slabs(*files_of(tmp_path, [gzip.compress(table, 1)]), memory="2M")
    next(slabs)
    [thread] = set(threading.enumerate()) - before
    slabs.close()
    thread.join(60)
    assert not thread.is_alive()
