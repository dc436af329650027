"""Trains a torch module on any reward, with forward passes only. docs/torch.md explains it.

`maximize` and `minimize` do a whole run, and `Trainer` is for a loop of your own. `load` applies a
saved run to the weights that it started from.
"""

from saltus.torch._functions import load, maximize, minimize
from saltus.torch._members import Members
from saltus.torch._trainer import Result, Trainer

__all__ = ["Members", "Result", "Trainer", "load", "maximize", "minimize"]

# A pickle names its class by module, and only this one's name is kept.
for _public in (Members, Result, Trainer):
    _public.__module__ = __name__
