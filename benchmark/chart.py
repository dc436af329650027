"""Draws the README's chart from the ratios in docs/performance.md."""

import re
from typing import Any

import measure

PAGE = measure.ROOT / "docs" / "performance.md"
CHART = measure.ROOT / "docs" / "speed.svg"
# Each bar's title, and a pattern for the start of its row. The row's first ratio counts.
BARS = {
    "1,000,000 parameters, against evosax": r"`wide` \|[^|]*\| evosax",
    "Pendulum rollouts, against evosax": r"`pendulum` \|[^|]*\| evosax",
    "A large network with rank-1 noise, against evosax's dense noise": r"`large` \|[^|]*\| evosax",
    "A recurrent network, against evosax": r"`recurrent` \|[^|]*\| evosax",
    "CMA-ES in dimension 100, against pycma": r"`cma-100` .*\n[| ]+pycma",
    "A surrogate, against pycma's lq-CMA-ES": r"`surrogate` \|",
    "A front, against pymoo": r"25,000 evaluations \|",
    "An archive, against pyribs": r"200 generations \|",
    "A torch module with rank-1 noise, against vmap's dense noise": r"32 \|[^|]*\| `vmap`",
}
RATIO = r".*?([\d.]+)x \(([\d.]+) to ([\d.]+)\)"


def figures(page: str, start: str) -> tuple[float, ...]:
    found = re.search(rf"^\| {start}{RATIO}", page, re.MULTILINE)
    if found is None:
        raise SystemExit(f"{PAGE} has no row that matches {start}")
    return tuple(map(float, found.groups()))


def chart(_rounds: int) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    page = PAGE.read_text()
    bars = sorted((figures(page, start), title) for title, start in BARS.items())
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "speed", "font.size": 9})
    figure = Figure(figsize=(9, 3.3), layout="constrained")
    panel: Any = figure.subplots()
    for (median, lowest, highest), title in bars:
        spread = [[median - lowest], [highest - median]]
        panel.barh(title, median - 1, left=1, xerr=spread, color="#2f6fed", ecolor="#111827")
        panel.text(1.05 * highest, title, f"{median:.3g}x", verticalalignment="center")
    panel.set(xscale="log", xlim=(1, 1.5 * max(one[2] for one, _ in bars)))
    panel.set_xlabel("Times as fast: the median and the range of the rounds")
    panel.xaxis.set_major_formatter("{x:g}x")
    panel.spines[["top", "right"]].set_visible(False)
    figure.savefig(CHART, metadata={"Date": None})
