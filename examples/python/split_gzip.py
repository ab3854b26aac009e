"""Counts a gzip file's lines on a Dask cluster: `python split_gzip.py FILE [SCHEDULER]`."""

import io
import os
import sys

from distributed import Client

import billow


# [split]
def lines_in(path: str, index: str, start: int, stop: int) -> int:
    count = 0
    with billow.open(path, index=index) as file:
        file.seek(start)
        while piece := file.read(min(stop - file.tell(), 1 << 24)):
            count += piece.count(b"\n")
    return count


def count_lines(client: Client, path: str, parts: int = 8) -> int:
    index = billow.write_index(path)  # Once for each file; `billow index` does the same.
    with billow.open(path, index=index) as file:
        size = file.seek(0, io.SEEK_END)
    cuts = [size * part // parts for part in range(parts + 1)]
    counts = client.map(lines_in, [path] * parts, [index] * parts, cuts[:-1], cuts[1:])
    return sum(client.gather(counts))
    # [end]


if __name__ == "__main__":
    with Client(*sys.argv[2:]) as connection:
        print(count_lines(connection, os.path.abspath(sys.argv[1])))
