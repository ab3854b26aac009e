"""The bar chart of resident speeds, beside nvCOMP and the CPU."""

from figures import BATCH_FORMATS, BATCHES, CUDA, FORMATS, WGPU, Results, number


def speed_chart(results: Results) -> str:
    engines = {CUDA: "#1b6ca8", WGPU: "#7fb8e0", "nvcomp": "#5c9400", "cpu": "#777777"}
    legend = ["Billow, CUDA", "Billow, wgpu", "nvCOMP", "CPU libraries"]
    cases = {
        "small-chunks": "16,384 chunks of 64 KiB",
        "large-chunks": "1,024 chunks of 1 MiB",
        "few-chunks": "64 chunks of 1 MiB",
        "stream": "One stream",
    }
    groups = [(case, format_) for case in BATCHES[:3] for format_ in BATCH_FORMATS]
    groups += [("stream", format_) for format_ in FORMATS]
    speeds = [[results.speed(*group, engine) or 0 for engine in engines] for group in groups]
    for row, (case, format_) in zip(speeds, groups, strict=True):
        row[-1] = results.best_cpu(format_, format_ == "deflate") if case == "stream" else row[-1]
    scale = 480 / max(map(max, speeds))
    height = 40 + 56 * len(groups)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}"'
        ' font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="8" y="20">GB/s of output</text>',
    ]
    for place, (name, colour) in enumerate(zip(legend, engines.values(), strict=True)):
        x = 160 + 110 * place
        parts.append(f'<rect x="{x}" y="11" width="10" height="10" fill="{colour}"/>')
        parts.append(f'<text x="{x + 14}" y="20">{name}</text>')
    for place, ((case, format_), row) in enumerate(zip(groups, speeds, strict=True)):
        top = 36 + 56 * place
        parts.append(f'<text x="8" y="{top + 21}" font-weight="bold">{format_}</text>')
        parts.append(f'<text x="8" y="{top + 35}">{cases[case]}</text>')
        for bar, (speed, colour) in enumerate(zip(row, engines.values(), strict=True)):
            y, width = top + 12 * bar, max(round(speed * scale, 1), 1)
            parts.append(f'<rect x="160" y="{y}" width="{width}" height="11" fill="{colour}"/>')
            parts.append(f'<text x="{width + 164:.1f}" y="{y + 10}">{number(speed)}</text>')
    return "\n".join([*parts, "</svg>", ""])
