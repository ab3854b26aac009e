"""The chart of the encoders: for each format, the ratio against the speed of each level."""

import math
from typing import Any

Row = dict[str, Any]

FORMATS = ["lz4", "snappy", "deflate", "zstd"]
ENGINES = {
    "billow-cuda": ("Billow, CUDA", "#1b6ca8"),
    "billow-wgpu": ("Billow, wgpu", "#7fb8e0"),
    "nvcomp": ("nvCOMP", "#5c9400"),
    "cpu": ("Stock library, 16 threads", "#777777"),
}
SPEEDS = [0.3, 1, 3, 10, 30, 100]
FASTEST = 170  # The axis ends here, which leaves room for the last point's label.
WIDTH, HEIGHT = 280, 190


def text(x: float, y: float, words: object, anchor: str = "middle", colour: str = "black") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def line(points: list[tuple[float, float]], colour: str) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}"/>'


def panel(format_: str, rows: list[Row]) -> list[str]:
    """Its origin is the top left of its axes. The speed's axis is logarithmic."""
    low = math.floor(4 * min(row["ratio"] for row in rows)) / 4
    high = math.ceil(4 * max(row["ratio"] for row in rows)) / 4

    def place(speed: float, ratio: float) -> tuple[float, float]:
        across = math.log(speed / SPEEDS[0]) / math.log(FASTEST / SPEEDS[0])
        return WIDTH * across, HEIGHT * (high - ratio) / (high - low)

    parts = [
        f'<g font-weight="bold">{text(0, -12, format_, "start")}</g>',
        text(WIDTH / 2, HEIGHT + 30, "GB/s of input"),
        f'<g transform="rotate(-90)">{text(-HEIGHT / 2, -38, "Compression ratio")}</g>',
    ]
    for speed in SPEEDS:
        x, y = place(speed, low)
        parts += [line([(x, 0), (x, y)], "#e0e0e0"), text(x, y + 14, speed)]
    for quarter in range(round(4 * low), round(4 * high) + 1):
        x, y = place(SPEEDS[0], quarter / 4)
        parts.append(line([(x, y), (WIDTH, y)], "#e0e0e0"))
        parts.append(text(-5, y + 4, f"{quarter / 4:.2f}", "end"))
    for engine, (_, colour) in ENGINES.items():
        own = sorted((r for r in rows if r["engine"] == engine), key=lambda r: r.get("level", 0))
        points = [place(row["gbps"], row["ratio"]) for row in own]
        parts.append(line(points, colour))
        for (x, y), row in zip(points, own, strict=True):
            parts.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>')
            if row.get("level") and engine != "billow-wgpu":
                parts.append(text(x + 4, y - 4, int(row["level"]), "start", colour))
    return parts


def ratio_chart(results: list[Row]) -> str:
    rows = [row for row in results if row["case"] in ("encode-small", "encode-levels")]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" width="700" height="580"'
        ' font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        text(350, 572, "Chunks of 64 KiB. The number beside a point is its level."),
    ]
    for number, (name, colour) in enumerate(ENGINES.values()):
        parts.append(f'<circle cx="{105 + 130 * number}" cy="16" r="4" fill="{colour}"/>')
        parts.append(text(113 + 130 * number, 20, name, "start"))
    for number, format_ in enumerate(FORMATS):
        left, top = 54 + 350 * (number % 2), 60 + 260 * (number // 2)
        own = [row for row in rows if row["format"] == format_]
        parts += [f'<g transform="translate({left},{top})">', *panel(format_, own), "</g>"]
    return "\n".join([*parts, "</svg>", ""])
