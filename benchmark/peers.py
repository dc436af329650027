"""Times one peer on one workload, and prints its work per second as JSON.

Usage: peers.py NAME. Imports, start-up and compilation are left out of the time.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

POPULATION = 256
WIDE_DIMENSION = 1_000_000
ADAM_WEIGHTS = 10_000_000
COLUMNS, BATCH, HIDDEN = 20, 8192, 32  # Of the table and its network.

Step = Callable[[], object]
Timed = tuple[Step, float]  # One step, and the units of work in it.


def evosax_generation(solution: Any, fitness_of: Callable[[Any, Any], Any]) -> Step:
    import jax
    import optax
    from evosax.algorithms import Open_ES

    es = Open_ES(
        POPULATION, solution, optimizer=optax.adam(0.01), std_schedule=optax.constant_schedule(0.1)
    )
    params = es.default_params

    @jax.jit
    def generation(key: Any, state: Any) -> tuple[Any, Any]:
        key, ask_key, score_key, tell_key = jax.random.split(key, 4)
        population, state = es.ask(ask_key, state, params)
        state, _ = es.tell(tell_key, population, fitness_of(score_key, population), state, params)
        return key, state

    carry = [jax.random.key(0), es.init(jax.random.key(1), solution, params)]

    def step() -> None:
        carry[:] = jax.block_until_ready(generation(*carry))

    return step


def evosax_wide() -> Timed:
    import jax.numpy as jnp

    return evosax_generation(jnp.ones(WIDE_DIMENSION), lambda _, x: jnp.sum(x * x, axis=1)), 1


def evosax_pendulum(width: int = 32) -> Timed:
    import jax
    from evosax.problems import GymnaxProblem
    from evosax.problems.networks import MLP

    network = MLP((width, width, 1), output_fn=lambda x, _: 2 * jax.numpy.tanh(x))
    problem = GymnaxProblem("Pendulum-v1", network, use_normalize_obs=False)
    state = problem.init(jax.random.key(0))
    solution = problem.sample(jax.random.key(0))
    step = evosax_generation(solution, lambda key, x: -problem.eval(key, x, state)[0])
    return step, POPULATION * problem.episode_length


def evosax_recurrent() -> Timed:
    """evosax has no recurrent policy, so the rollout is a scan over gymnax's pendulum."""
    import flax.linen as nn
    import gymnax
    import jax
    import jax.numpy as jnp

    env, settings = gymnax.make("Pendulum-v1")
    front = nn.Sequential([nn.Dense(32), nn.tanh, nn.Dense(32), nn.tanh])
    cell, head, key, zeros = nn.GRUCell(32), nn.Dense(1), jax.random.key(0), jnp.zeros(32)
    solution = front.init(key, jnp.zeros(3)), cell.init(key, zeros, zeros), head.init(key, zeros)

    def cost(key: Any, weights: Any) -> Any:
        def advance(carry: Any, _step: None) -> tuple[Any, Any]:
            seen, state, memory = carry
            memory, out = cell.apply(weights[1], memory, front.apply(weights[0], seen))
            seen, state, reward, *_ = env.step_env(
                key, state, 2 * head.apply(weights[2], out), settings
            )
            return (seen, state, memory), reward

        return -jax.lax.scan(advance, (*env.reset(key, settings), zeros), length=200)[1].sum()

    return evosax_generation(solution, jax.vmap(cost, (None, 0))), POPULATION * 200


def evotorch_wide() -> Timed:
    import torch

    # EvoTorch 0.6 calls this under a name that torch has since dropped.
    torch.jit.script = torch.jit._script.script
    from evotorch import Problem
    from evotorch.algorithms import PGPE

    problem = Problem(
        "min",
        lambda x: torch.linalg.vector_norm(x, dim=-1) ** 2,
        solution_length=WIDE_DIMENSION,
        initial_bounds=(1, 1.001),
        vectorized=True,
    )
    search = PGPE(
        problem,
        popsize=POPULATION,
        center_learning_rate=0.01,
        stdev_learning_rate=0.1,
        stdev_init=0.1,
        optimizer="adam",
    )
    return search.step, 1


def torch_adam() -> Timed:
    import torch

    weights = torch.ones(ADAM_WEIGHTS, requires_grad=True)
    weights.grad = torch.randn(ADAM_WEIGHTS)
    return torch.optim.Adam([weights], fused=True).step, ADAM_WEIGHTS


def numpy_table() -> Timed:
    """Only the forward pass and the error."""
    import numpy as np

    generator = np.random.default_rng(1)
    x = generator.normal(size=(COLUMNS, BATCH)).astype(np.float32)
    first = generator.normal(size=(POPULATION, HIDDEN, COLUMNS - 1)).astype(np.float32) / 5
    second = generator.normal(size=(POPULATION, HIDDEN)).astype(np.float32)

    def step() -> None:
        for member in range(POPULATION):
            hidden = first[member] @ x[1:]
            np.square(second[member] @ np.tanh(hidden, out=hidden) - x[0]).mean()

    return step, POPULATION * BATCH


def pycma(size: int) -> Timed:
    """The objective takes a whole generation at once, and nothing checks whether to stop."""
    import cma
    import numpy as np

    scales = 1e6 ** np.linspace(0, 1, size)
    search = cma.CMAEvolutionStrategy(np.ones(size), 0.5, {"verbose": -9, "seed": 1})
    generations = 40

    def step() -> None:
        for _ in range(generations):
            points = search.ask()
            search.tell(points, (np.square(points) @ scales).tolist())

    return step, generations * search.popsize


PEERS: dict[str, Callable[[], Timed]] = {
    **{f"cma_{size}": partial(pycma, size) for size in (10, 100, 1000)},
    "numpy_table": numpy_table,
    "torch_adam": torch_adam,
    "evosax_wide": evosax_wide,
    "evotorch_wide": evotorch_wide,
    "evosax_pendulum": evosax_pendulum,
    "evosax_recurrent": evosax_recurrent,
    "evosax_large": lambda: evosax_pendulum(256),
}


def work_per_second(step: Step, work: float) -> float:
    """From the median of at least three steps, which together fill two seconds."""
    step()
    seconds: list[float] = []
    while len(seconds) < 3 or sum(seconds) < 2:
        start = time.perf_counter()
        step()
        seconds.append(time.perf_counter() - start)
    return work / statistics.median(seconds)


if __name__ == "__main__":
    print(json.dumps({"rate": work_per_second(*PEERS[sys.argv[1]]())}))
