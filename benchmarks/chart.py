"""The ratios of some tables, as bars on a logarithmic scale in SVG."""

import math
from html import escape

from timing import LARGEST_RATIO, Race

ROW, LEFT, WIDTH = 18, 130, 480
LEAST = 0.25
STYLE = "text{font:12px sans-serif;fill:#222}line{stroke:#bbb}.ahead{fill:#2a7ab0}.behind{fill:#d0703a}"


def across(ratio: float) -> float:
    return LEFT + WIDTH * math.log(min(max(ratio, LEAST), LARGEST_RATIO) / LEAST, LARGEST_RATIO / LEAST)


def svg(tables: dict[str, list[Race]]) -> str:
    rows, y = [], 2 * ROW
    for title, races in tables.items():
        y += ROW + 8
        rows.append(f'<text x="8" y="{y}" style="font-weight:bold">{escape(title)}</text>')
        for race in races:
            if not (ratio := race.ratio()):
                continue
            y += ROW
            start, end = sorted([across(1), across(ratio)])
            kind = "ahead" if ratio >= 1 else "behind"
            rows += [
                f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(race.name)}</text>',
                f'<rect class="{kind}" x="{start:.0f}" y="{y - 11}" width="{max(end - start, 1):.0f}" height="13"/>',
                f'<text x="{end + 5:.0f}" y="{y}">{ratio:.2f}</text>',
            ]
    axis = [f'<text x="{LEFT}" y="{ROW}">The fastest peer\'s time over heff\'s</text>']
    for mark in [0.25, 0.5, 1, 2, 4, 10]:
        x = f"{across(mark):.0f}"
        axis.append(f'<text x="{x}" y="{2 * ROW}" text-anchor="middle">{mark}</text>')
        axis.append(f'<line x1="{x}" x2="{x}" y1="{2 * ROW + 5}" y2="{y + 6}"/>')
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 60}" height="{y + ROW}">'
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join([opening, f"<style>{STYLE}</style>", paper, *axis, *rows, "</svg>\n"])
