"""Input that is not decoded whole, mistaken arguments and Ctrl-C all get a clear exception."""

import gzip
import io
import pickle
import struct
import zlib

import numpy as np
import pytest

import billow
from billow import Status

ONE, TWO = gzip.compress(b"one"), gzip.compress(b"two")
DAMAGED_MAGIC = ONE + bytes([TWO[0] ^ 1]) + TWO[1:] + ONE


def read_file(data, **options):
    return billow.open(io.BytesIO(data), **options).read()


def read_device(data, **options):
    return bytes(billow.decompress_to_device(data, **options))


def read_chunk(data, **options):
    return billow.decompress_batch([data], "gzip", **options).check()[0]


def read_on_host(data, **options):
    return billow.decompress(data, device="host", **options)


STREAMS = [billow.decompress, read_file, read_device, read_on_host]


@pytest.mark.parametrize("read", [*STREAMS, read_chunk])
def test_no_gzip_member_is_lost_in_silence(read):
    assert read(ONE + bytes(512) + TWO + bytes(3)) == b"onetwo"
    with pytest.raises(billow.DataError):
        read(DAMAGED_MAGIC)
    assert read(DAMAGED_MAGIC, allow_stray_bytes=True) == b"one"


@pytest.mark.parametrize("read", STREAMS)
def test_a_second_zlib_stream_is_not_lost_in_silence(read):
    both = zlib.compress(b"one") + zlib.compress(b"two")
    with pytest.raises(billow.DataError):
        read(both)
    assert read(both, allow_stray_bytes=True) == b"one"


def test_a_batch_tells_where_each_chunk_ended():
    first = zlib.compress(b"one")
    batch = billow.decompress_batch([first + zlib.compress(b"two"), first], "zlib")
    assert batch.statuses == [Status.OK] * 2
    assert batch.consumed == [len(first)] * 2


def bgzf_block(data):
    body = zlib.compress(data, wbits=-15) + struct.pack("<II", zlib.crc32(data), len(data))
    return (
        b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 17) + body
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("read", STREAMS)
def test_bgzf_without_its_end_marker_gets_a_warning(read):
    assert read(bgzf_block(b"one") + bgzf_block(b"")) == b"one"
    with pytest.warns(RuntimeWarning, match="no end marker") as caught:
        assert read(bgzf_block(b"one")) == b"one"
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("read", [*STREAMS, read_chunk])
@pytest.mark.parametrize(
    ("data", "kind"), [(ONE[:-3], EOFError), (ONE[:-8] + b"crc!" + ONE[-4:], OSError)]
)
def test_bad_input_raises_what_gzip_raises(read, data, kind):
    with pytest.raises(kind):
        gzip.decompress(data)
    with pytest.raises(kind, match=r"\. Fix: ") as caught:
        read(data)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, billow.Error) and type(copy) is type(caught.value)
    assert (copy.code, str(copy)) == ("invalid_data", str(caught.value))
    assert getattr(copy, "errno", None) is None


@pytest.mark.parametrize(
    ("size", "count"), [("1K", 1024), ("1.5 kib", 1536), ("2KB", 2048), ("900", 900), (1e3, 1000)]
)
def test_a_size_may_have_a_unit(size, count):
    packed = zlib.compress(bytes(3000))
    with pytest.raises(billow.Error, match=f"limit of {count} bytes"):
        billow.decompress(packed, max_output=size)
    assert billow.decompress(packed, memory="256M", max_output=1 << 70) == bytes(3000)


def batch_of_one(**options):
    return billow.decompress_batch([ONE], "gzip", **options)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: billow.decompress(None), "bytes-like"),
        (lambda: billow.decompress_to_device(None), "bytes-like"),
        (lambda: billow.decompress(ONE, None), "no format `None`"),
        (lambda: billow.decompress(ONE, memory="lots"), "`memory` is 'lots'"),
        (lambda: billow.decompress(ONE, memory=-1), "`memory` is -1"),
        (lambda: billow.decompress(ONE, max_output=1.5), "`max_output` must be"),
        (lambda: billow.decompress(ONE, dictionary="text"), "`dictionary` must be"),
        (lambda: billow.decompress(ONE, device="\udc80"), "no device matches"),
        (lambda: billow.decompress(ONE, verfy=False), "no option `verfy`"),
        (lambda: billow.decompress_to_device(ONE, out=3), "`out` must be"),
        (lambda: billow.decompress_to_device(ONE, out=bytearray(2)), "`out` only 2"),
        (lambda: billow.decompress_to_device(ONE, out=np.empty(9, object)), "plain data"),
        (lambda: billow.decompress_to_device(ONE)[0], "only be sliced"),
        (lambda: billow.decompress_batch([None], "gzip"), "bytes-like"),
        (lambda: batch_of_one(sizes=-1), "`sizes` is -1"),
        (lambda: batch_of_one(sizes=[None]), "`sizes` must be"),
        (lambda: batch_of_one(sizes=[[3]]), "`sizes` must be"),
        (lambda: batch_of_one()["0"], "an index or a slice"),
        (lambda: batch_of_one()[1], "no chunk 1 in a batch of 1"),
    ],
)
def test_a_mistaken_argument_is_named_with_no_native_signature(call, words):
    with pytest.raises((TypeError, IndexError, billow.Error), match=words) as caught:
        call()
    assert "_native" not in str(caught.value)


def test_ctrl_c_is_seen_in_the_middle_of_a_call(run_python):
    """Signals that come while none is handled count as one, so three in one place show handling."""
    if billow.devices()[0].kind == "gpu":
        pytest.skip("a GPU would finish first")
    script = """
import billow, gzip, io, os, signal
text = b"".join(b"%d\\n" % (number**2) for number in range(20_000))
packed = gzip.compress(text)
places = []

def on_signal(number, frame):
    places.append((frame.f_code, frame.f_lasti))
    if places[-3:] == [places[-1]] * 3:
        signal.setitimer(signal.ITIMER_REAL, 0)
        raise KeyboardInterrupt

signal.signal(signal.SIGALRM, on_signal)
for call in (
    lambda: billow.decompress(packed * 200),
    lambda: billow.decompress_to_device(packed * 200),
    lambda: billow.decompress_batch([packed] * 200, "gzip", sizes=len(text)),
    lambda: billow.open(io.BytesIO(packed * 200)).read(),
    lambda: billow.open(open(os.pipe()[0], "rb")).read(),
):
    assert billow.decompress(packed) == text
    places.clear()
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        call()
    except KeyboardInterrupt:
        print("interrupted")
"""
    assert run_python(script) == "interrupted\n" * 5
