"""Saltus: fast, exactly repeatable evolution strategies.

`minimize`, `maximize` and `train` do a whole run. `Engine` and `Optimizer` are for a loop of your
own. A caller's mistake raises `ValueError`.
"""

from saltus._config import Config, ConfigLike
from saltus._core import version as __version__
from saltus._engine import Engine, LogEntry, Ticket
from saltus._functions import maximize, minimize
from saltus._history import Evaluations, load_history, load_members
from saltus._optimizer import Optimizer
from saltus._policy import Policy, load_policy
from saltus._results import Report, Result, TrainResult
from saltus._runs import report
from saltus._strategy import StrategyStep, register_strategy
from saltus._train import train

__all__ = [
    "Config",
    "ConfigLike",
    "Engine",
    "Evaluations",
    "LogEntry",
    "Optimizer",
    "Policy",
    "Report",
    "Result",
    "StrategyStep",
    "Ticket",
    "TrainResult",
    "__version__",
    "load_history",
    "load_members",
    "load_policy",
    "maximize",
    "minimize",
    "register_strategy",
    "report",
    "train",
]

# A pickle names its class by module, and only this one's name is kept.
for _public in (
    Config,
    Engine,
    Evaluations,
    LogEntry,
    Optimizer,
    Policy,
    Report,
    Result,
    Ticket,
    TrainResult,
):
    _public.__module__ = __name__
