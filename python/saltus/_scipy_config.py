"""The config of one attempt at a SciPy problem: the user's, with what the problem adds."""

import re
from dataclasses import dataclass

from saltus._arrays import Array
from saltus._config import Config, ConfigLike
from saltus._scipy_problem import Problem

STRATEGIES = {"cma_es", "open_es", "ars", "pgpe", "snes", "custom_strategy", "optimizer"}
TAKEN = STRATEGIES | {"seed", "population", "threads", "stop", "revision"}


def has(config: Config, field: str) -> bool:
    return re.search(rf"\b{field}\b", str(config)) is not None


def count_in(config: Config, field: str) -> int | None:
    found = re.search(rf"^ *{field}: (\d+)", str(config), re.MULTILINE)
    return int(found[1]) if found else None


@dataclass(frozen=True)
class Settings:
    config: Config
    ftol: float | None
    xtol: float | None
    catol: float | None

    def of_attempt(
        self, problem: Problem, slack: Array, attempt: int, near: bool, maxfev: float
    ) -> Config:
        limits = [
            {"name": f"c{k}", "lower": lower, "upper": upper, "tolerance": slack[k]}
            for k, (lower, upper) in enumerate(zip(problem.lowest, problem.highest, strict=True))
        ]
        config = Config(f"{self.config}\n{Config({'goal': 'MINIMIZE', 'constraint': limits})}")
        config.set("seed", ((count_in(self.config, "seed") or 0) + (attempt << 32)) % 2**64)
        if not has(config, "generations"):
            config.set("stop.generations", 10**15)
        size = int((problem.lower < problem.upper).sum())
        if not fields_of(config) & STRATEGIES:
            # The model's time grows quickly with the variables, so a large one must be needed.
            modelled = size <= 12 or (size <= 64 and maxfev <= 300 * size)
            config.set("cma_es", {"surrogate": {}} if modelled else {})
        if "cma_es" in fields_of(config):
            for field, value in (("tol_fun", self.ftol), ("tol_x", self.xtol)):
                if value is not None:
                    config.set(f"cma_es.{field}", value)
            if not has(config, "relative"):
                config.set("cma_es.relative", False)
            # The default, 0.3, gets a notice about a start near 0. With many variables it is less.
            if not has(config, "sigma") and (near or size <= 1000):
                config.set("cma_es.sigma", 0.03 if near else 0.29)
        return config


def fields_of(config: Config) -> set[str]:
    return set(re.findall(r"^\w+", str(config), re.MULTILINE))


def config_of(given: ConfigLike, seed: int | None) -> Config:
    config = Config(given)
    refused = sorted(fields_of(config) - TAKEN - {"goal"})
    refused += [one for one in ("noisy: true", "goal: MAXIMIZE") if one in str(config)]
    if refused:
        raise ValueError(
            f"the config has `{refused[0]}`, which SciPy's call cannot use; call saltus.minimize"
        )
    if seed is not None:
        config.set("seed", seed)
    return Config(re.sub(r"^goal: .*", "", str(config), flags=re.MULTILINE))
