"""Snappy, Blosc and the framings, as their stock libraries write them."""

import ctypes
import struct
import sys

import google_crc32c
import numcodecs
import pytest

import billow


def snappy(data):
    room = ctypes.c_size_t(2 * len(data) + 32)
    output = ctypes.create_string_buffer(room.value)
    library = ctypes.CDLL(f"{sys.prefix}/lib/libsnappy.so")
    assert (
        library.snappy_compress(data, ctypes.c_size_t(len(data)), output, ctypes.byref(room)) == 0
    )
    return output.raw[: room.value]


def snappy_framed(data):
    crc = google_crc32c.value(data)
    body = struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % (1 << 32)) + snappy(data)
    return b"\xff\x06\0\0sNaPpY" + struct.pack("<I", len(body) << 8) + body


def hadoop(data, block):
    return struct.pack(">II", len(data), len(block)) + block


LZ4 = numcodecs.LZ4().encode
FORMATS = {
    "snappy": (".snappy", snappy),
    "snappy-framed": (".sz", snappy_framed),
    "blosc": (".blosc", numcodecs.Blosc().encode),
    "hadoop-snappy": (".snappy", lambda data: hadoop(data, snappy(data))),
    "hadoop-lz4": (".lz4", lambda data: hadoop(data, LZ4(data)[4:])),
    "lz4-sized": (".jsonlz4", lambda data: b"mozLz40\0" + LZ4(data)),
}


@pytest.mark.parametrize("format", FORMATS)
def test_a_format_works_in_one_call_a_file_and_a_batch(tmp_path, table, format):
    suffix, encode = FORMATS[format]
    parts = [table[:20_000], table[:300]]
    assert format in billow.formats()
    assert billow.decompress(encode(parts[0]), format) == parts[0]

    path = tmp_path / f"table{suffix.upper()}"
    path.write_bytes(encode(parts[0]))
    with billow.open(path) as file:
        assert file.read() == parts[0]

    batch = billow.decompress_batch([*map(encode, parts), encode(parts[0])[:-5]], format)
    assert list(batch[:2]) == parts
    assert batch.statuses[2] != billow.Status.OK
