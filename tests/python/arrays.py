"""Random arrays and selections, for the tests of the readers."""

import numpy as np

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]


def random_array(random, most_axes=4, least_axes=0):
    """Its elements compress, and differ in every byte."""
    dtype = np.dtype(random.choice(DTYPES)).newbyteorder(random.choice(["<", ">"]))
    rank = int(random.integers(least_axes, most_axes + 1))
    shape = tuple(map(int, random.integers(1, [2, 300, 40, 14, 8][rank], rank)))
    palette = random.integers(0, 2 if dtype.kind == "b" else 120, 5 * dtype.itemsize, np.uint8)
    return palette.view(dtype)[random.integers(0, 5, shape), ...]


def random_chunks(random, shape):
    return tuple(int(random.integers(max(size // 4, 1), size + 1)) for size in shape)


def random_selection(random, shape):
    def along(size):
        if random.random() < 0.2:
            return int(random.integers(-size, size))
        low, high = sorted(map(int, random.integers(0, size + 2, 2)))
        step = int(random.choice([1, 1, 2, 3, 11, -1, -4]))
        return (
            slice(low, high + 1, step) if step > 0 else slice(high, low - 1 if low else None, step)
        )

    return tuple(map(along, shape[: random.integers(len(shape) // 2, len(shape) + 1)]))


def assert_same(found, expected):
    """Compares a `DeviceArray` bit for bit."""
    expected = np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("<"))
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.numpy().tobytes() == expected.tobytes()


def flip_byte(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x55
    path.write_bytes(data)
