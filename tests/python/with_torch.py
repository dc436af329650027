"""Checks the installed package beside PyTorch, which is too heavy for the ordinary tests.

Run it with a Python that has both, such as that of scripts/benchmark.
"""

import subprocess
import sys
from pathlib import Path


def python(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], check=True, stdout=subprocess.PIPE, text=True
    ).stdout


for imports in ("saltus, torch", "torch, saltus"):
    code = f"""import {imports}
f = lambda x: (torch.from_numpy(x) ** 2).sum()
print(saltus.minimize(f, torch.ones(99999), 'threads: 2 stop {{ generations: 3 }}').generations)"""
    assert python("-c", code) == "3\n"

line = python(Path(__file__).parents[2] / "demo/python/torch_reward.py")
print(line, end="")
assert float(line.split()[-2]) > 0.9
