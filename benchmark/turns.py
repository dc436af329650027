"""Takes turns among contestants, and prints their figures as Markdown tables."""

import statistics
from collections.abc import Callable, Sequence

from measure import Measurement

Contestant = Callable[[], Measurement]


def alternate(rounds: int, *contestants: Contestant) -> list[list[Measurement]]:
    """Each contestant's measurements. Taking turns lets drift in the machine reach all alike."""
    turns = [[contestant() for contestant in contestants] for _ in range(rounds)]
    return [list(column) for column in zip(*turns, strict=True)]


def ratio(above: Sequence[Measurement], below: Sequence[Measurement]) -> str:
    """The median of the rounds' ratios of rates, and their range."""
    ratios = [a.rate / b.rate for a, b in zip(above, below, strict=True)]
    figures = (statistics.median(ratios), min(ratios), max(ratios))
    middle, lowest, highest = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in figures)
    return f"{middle}x ({lowest} to {highest})"


def rate(measurements: Sequence[Measurement]) -> str:
    median = statistics.median(m.rate for m in measurements)
    if median >= 1e9:
        return f"{median / 1e9:.3g} G"
    if median >= 1e6:
        return f"{median / 1e6:.3g} M"
    return f"{median / 1e3:.3g} k" if median >= 1e3 else f"{median:.3g}"


def peak(measurements: Sequence[Measurement]) -> str:
    return f"{max(m.peak_mib for m in measurements):,.0f} MiB"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" * len(titles) + "|")
