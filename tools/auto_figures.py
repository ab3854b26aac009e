"""The tables of the device `auto` beside the stock tools, from the rows of bench/auto_cases.py."""

from figures import Results, Row, number, table

FORMATS = ["gzip", "zstd", "lz4"]


def duration(row: Row) -> str:
    seconds = row["seconds"]
    if row.get("was_stopped"):
        return f"over {seconds:.0f} s"
    if seconds < 1e-3:
        return f"{1e6 * seconds:.0f} µs"
    return f"{number(1e3 * seconds)} ms" if seconds < 1 else f"{number(seconds)} s"


def auto_table(results: Results, name: str) -> str:
    def find(case: str, format_: str, engine: str) -> Row:
        return results.find(case, format_, engine, mode="auto")

    def times(case: str, format_: str, *engines: str) -> list[str]:
        return [duration(find(case, format_, engine)) for engine in engines]

    def one_file() -> str:
        sizes = results.cases(lambda row: row["mode"] == "auto" and row["case"].endswith("B"))
        sizes = [size for size in sizes if size[0].isdigit()]
        sizes.sort(key=lambda size: ("KMG".index(size[-2]), int(size[:-3])))
        rows = [
            [size, format_, *times(size, format_, "auto", "auto-no-gpu", "stock")]
            for format_ in FORMATS
            for size in sizes
        ]
        return table(["Output", "Format", "`auto`", "`auto`, no GPU", "Stock tool"], rows)

    def many_files() -> str:
        engines = ["auto", "auto-no-gpu", "gpu", "stock"]
        rows = [[format_, *times("2,000 files", format_, *engines)] for format_ in FORMATS]
        return table(["Format", "`auto`", "`auto`, no GPU", "`--device gpu`", "Stock tool"], rows)

    def first_run() -> str:
        def pair(row: Row) -> str:
            return f"{row['seconds']:.2f} and {row['warm']:.2f}"

        rows = [
            [format_, *(pair(find("first run", format_, engine)) for engine in ("auto", "gpu"))]
            for format_ in FORMATS
        ]
        return table(["First and later runs, s", "`auto`", "`--device gpu`"], rows)

    def in_python() -> str:
        def small(format_: str) -> str:
            if not find("decompress 4 KiB", format_, "auto"):
                return ""
            return "{} (stock: {})".format(*times("decompress 4 KiB", format_, "auto", "stock"))

        def speeds(case: str) -> list[str]:
            return [number(find(case, format_, "auto")["gbps"]) for format_ in FORMATS]

        rows = [
            ["`decompress`, 4 KiB", *map(small, FORMATS)],
            ["`decompress`, 1 GB, in GB/s", *speeds("decompress")],
            ["`open(path).read(1 << 20)` in a loop, in GB/s", *speeds("open")],
        ]
        return table(["Python", *FORMATS], rows)

    def compress() -> str:
        def cell(row: Row) -> str:
            return f"{row['seconds']:.2f} ({row['ratio']:.2f})"

        peers = {"gzip": "`pigz`", "zstd": "`zstd -T16`", "lz4": "`lz4`"}
        engines = ["auto", "gpu", "host", "stock"]
        rows = [
            [format_, *(cell(find("compress", format_, engine)) for engine in engines), peer]
            for format_, peer in peers.items()
        ]
        header = [
            "Seconds (ratio)",
            "`auto`",
            "`--device gpu`",
            "`--device host`",
            "Peer",
            "Its command",
        ]
        return table(header, rows)

    makers = (one_file, many_files, first_run, in_python, compress)
    return next(make() for make in makers if make.__name__ == name)
