"""Training through Gymnasium's NumPy CartPole with 256 copies, beside stepping it bare."""

import time
from functools import partial
from typing import Any

import measure
import numpy as np
from measure import Measurement
from turns import alternate, header, rate, ratio, row

COPIES = 256
CONFIG = f"""population: {COPIES} open_es {{ sigma: 0.1 }} optimizer {{ learning_rate: 0.05 }}
    task {{ control {{ network {{ hidden: [16] }} final_test_episodes: 0 test_every: 1000 }} }}"""


def cartpoles() -> Any:
    import gymnasium

    return gymnasium.make_vec("CartPole-v1", COPIES, vectorization_mode="vector_entry_point")


def bare() -> Measurement:
    env, steps = cartpoles(), 10_000
    actions = np.random.default_rng(1).integers(0, 2, (steps, COPIES))
    env.reset(seed=1)
    start = time.perf_counter()
    for action in actions:
        env.step(action)
    return Measurement(actions.size / (time.perf_counter() - start), 0)


def training(generations: int) -> Measurement:
    result = measure.package().train(CONFIG + f"stop {{ generations: {generations} }}", cartpoles)
    return Measurement(result.steps / result.seconds, 0)


def vector(rounds: int) -> None:
    """Early on, most copies end long before the last one, and their further steps do not count."""
    header("`vector`", "Steps that count, a second", "Bare steps", "Ratio")
    lengths = (5, 50)
    theirs, *ours = alternate(rounds, bare, *(partial(training, one) for one in lengths))
    for generations, own in zip(lengths, ours, strict=True):
        row(f"The first {generations} generations", rate(own), rate(theirs), ratio(own, theirs))
