"""How a result looks in a notebook: a small version of the report."""

from collections import Counter
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np

from saltus._history import Evaluations

MOST_ROWS = 20
WIDTH, HEIGHT = 420, 120


def text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return escape(np.array2string(value, precision=6, threshold=12, edgeitems=3))
    return escape(f"{value:.6g}" if isinstance(value, float) else str(value))


def table(title: str, rows: Iterable[tuple[Any, Any]]) -> str:
    cells = [f"<tr><td>{text(name)}</td><td>{text(value)}</td></tr>" for name, value in rows]
    if len(cells) > MOST_ROWS:
        cells[MOST_ROWS:] = [f"<tr><td colspan=2>and {len(cells) - MOST_ROWS} more</td></tr>"]
    return f"<table><tr><th colspan=2>{title}</th></tr>{''.join(cells)}</table>" if cells else ""


def figure(drawing: str, caption: str) -> str:
    return (
        f'<figure style="margin:0"><svg viewBox="-2 -2 {WIDTH + 4} {HEIGHT + 4}" width="{WIDTH}">'
        f"{drawing}</svg><figcaption>{caption}</figcaption></figure>"
    )


def progress(history: Evaluations, maximize: bool) -> str:
    """The best feasible objective so far against evaluations, as SVG."""
    name, values = next(iter(history.outputs.items()))
    best = (np.fmax if maximize else np.fmin).accumulate(np.where(history.feasible, values, np.nan))
    rows = np.flatnonzero(np.isfinite(best))
    if len(rows) < 2:
        return ""
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, WIDTH).astype(int))]
    low, high = best[rows].min(), best[rows].max()
    logarithmic = low > 0 and high / 100 > low
    heights = np.log(best[rows]) if logarithmic else best[rows] / 2
    heights = (heights.max() - heights) / (np.ptp(heights) or 1) * HEIGHT
    places = zip(rows * WIDTH / len(history), heights, strict=True)
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
    return figure(
        f'<polyline points="{line}" fill="none" stroke="#2f6fed" stroke-width="2"/>',
        f"The best {text(name)} so far, from {text(best[rows[0]])} to "
        f"{text(best[-1])}{', on a logarithmic scale' * bool(logarithmic)}",
    )


def trade_off(front: Evaluations) -> str:
    """The first two objectives of a front, as SVG."""
    (across, x), (up, y), *_ = front.outputs.items()
    if len(front) < 2:
        return ""
    rows = np.unique(np.linspace(0, len(front) - 1, WIDTH).astype(int))
    lefts, heights = ((v[rows] / 2 - v.min() / 2) / (np.ptp(v / 2) or 1) for v in (x, y))
    dots = "".join(
        f'<circle cx="{left * WIDTH:.1f}" cy="{(1 - height) * HEIGHT:.1f}" r="2"/>'
        for left, height in zip(lefts, heights, strict=True)
    )
    return figure(
        f'<g fill="#2f6fed">{dots}</g>',
        f"{text(up)} from {text(y.min())} to {text(y.max())}, against {text(across)} from "
        f"{text(x.min())} to {text(x.max())}",
    )


def result_html(result: Any, best: Any, heading: str, maximize: bool) -> str:
    point = best if isinstance(best, Mapping) else {} if best is None else {"x": best}
    history = result.history
    causes = Counter(history._failures.values() if history is not None else [])
    busy = "" if np.isnan(result.busy) else f" The workers were {result.busy:.0%} busy."
    parts = [
        trade_off(result.front) if result.front is not None else "",
        table("Best point", point.items()),
        table("Outputs", result.outputs.items()),
        progress(history, maximize) if history is not None else "",
        table("Failures", causes.most_common(5)),
    ]
    return (
        f"<div><p><strong>{heading}{'' if result.feasible else ', not feasible'}</strong> after "
        f"{result.evaluations:,} evaluations of {text(result.strategy)}: "
        f"{text(result.explanation)}.{busy}</p>"
        '<div style="display:flex;flex-wrap:wrap;gap:24px;align-items:flex-start">'
        f"{''.join(parts)}</div></div>"
    )
