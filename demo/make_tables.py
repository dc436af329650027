"""Writes the synthetic tables that the shipped configs train on."""

import math
import random
import sys
from pathlib import Path
from statistics import NormalDist


def normal(generator: random.Random) -> float:
    """From random() alone, which is the same in every version of Python."""
    return NormalDist().inv_cdf(generator.random())


def sine() -> list[str]:
    generator = random.Random(1)
    points = [-3 + 12 * i / 299 for i in range(300)]
    return ["x,y", *(f"{x:.4f},{math.sin(x) + 0.05 * normal(generator):.4f}" for x in points)]


def clinics() -> list[str]:
    generator = random.Random(2)
    lines = ["clinic,age,dose,marker,outcome"]
    for number, clinic in enumerate("ABCDEF"):
        for _ in range(40 + 25 * number):
            age, dose, marker = (normal(generator) for _ in range(3))
            risk = 1.5 * marker + age - dose + 0.8 * (number - 2.5) + 0.4 * normal(generator)
            cells = f"{55 + 12 * age:.0f},{20 + 4 * dose:.1f},{3 + 0.5 * marker:.2f}"
            lines.append(f"{clinic},{cells},{'relapse' if risk > 0 else 'recovery'}")
    return lines


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "configs"
    for table in (sine, clinics):
        (folder / f"{table.__name__}.csv").write_text("\n".join(table()) + "\n")
