"""The benchmark's table and plot."""

import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

BEGIN, END = "<!-- make bench -->\n", "<!-- end -->\n"


@dataclass
class Row:
    what: str
    ours: float
    beside: str
    theirs: float
    target: float | None = None

    @property
    def ratio(self):
        return self.ours / self.theirs

    def __str__(self):
        target = (
            "" if self.target is None else f"{self.target:g}, " + ("met" if self.ratio <= self.target else "**missed**")
        )
        return (
            f"| {self.what} | {show(self.ours)} | {self.beside} | {show(self.theirs)} | {self.ratio:.2f} | {target} |"
        )


def show(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def plot(rows):
    def x(ratio):
        return round(700 + 40 * max(-4, min(4, math.log2(max(ratio, 1e-9)))))

    height = 18 * len(rows) + 40
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 900 {height}" font-family="sans-serif" font-size="11">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for ratio, label in ((1 / 16, "1/16"), (1 / 4, "1/4"), (1, "the same time"), (4, "4"), (16, "16")):
        parts.append(f'<path d="M{x(ratio)} 22V{height}" stroke="#ccc"/>')
        parts.append(f'<text x="{x(ratio)}" y="14" text-anchor="middle">{label}</text>')
    for at, row in enumerate(rows):
        y, colour = 32 + 18 * at, "#2a7f62" if row.ratio <= 1 else "#c8553d"
        words = escape(f"{row.what}, beside {row.beside}".replace("`", ""))
        parts.append(
            f'<text x="530" y="{y + 4}" text-anchor="end">{words}</text>'
            f'<path d="M{x(1)} {y}H{x(row.ratio)}" stroke="{colour}" stroke-width="11"/>'
        )
    return "\n".join([*parts, "</svg>\n"])


def write(rows, page: Path):
    head = ["| What | Belay | Beside | Its time | Ratio | Target |", "| --- | --- | --- | --- | --- | --- |"]
    before, rest = page.read_text().split(BEGIN)
    page.write_text(before + BEGIN + "\n".join([*head, *map(str, rows)]) + "\n" + END + rest.split(END)[1])
    page.with_suffix(".svg").write_text(plot(rows))
