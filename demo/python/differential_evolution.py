"""A strategy of your own: differential evolution (Storn and Price 1997), as rand/1/bin."""

import numpy as np

import saltus


def propose(step: saltus.StrategyStep) -> None:
    n, d = step.population, step.dimension
    if step.generation == 0:
        step.candidates = step.start + step.sigma * step.draw_normal(n, d)
        step.state["parents"] = step.candidates
        step.state["violations"][:] = np.inf
        return
    a, b, offset, forced = (step.draw_uniform(n, 4) * [n, n, n - 1, d]).astype(int).T
    parents = step.state["parents"]
    mutants = parents[a] + step.settings["weight"] * (parents[b] - parents[(b + 1 + offset) % n])
    crosses = step.draw_uniform(n, d) < step.settings["crossover"]
    crosses[np.arange(n), forced] = True
    step.candidates = np.where(crosses, mutants, parents)


def learn(step: saltus.StrategyStep) -> None:
    """A candidate replaces its parent unless it is worse: first by violation, then by fitness."""
    parents, fitness, violations = (step.state[key] for key in ("parents", "fitness", "violations"))
    tied = step.violations == violations
    wins = np.where(tied, step.fitness >= fitness, step.violations < violations)
    parents[wins] = step.candidates[wins]
    fitness[wins] = step.fitness[wins]
    violations[wins] = step.violations[wins]
    step.mean = parents[np.lexsort((-fitness, violations))[0]]


saltus.register_strategy(
    "differential_evolution",
    propose=propose,
    learn=learn,
    state=lambda n, d: {"parents": (n, d), "fitness": n, "violations": n},
    settings={"weight": (0.7, 0, 2), "crossover": (0.9, 0, 1)},
)

if __name__ == "__main__":
    result = saltus.minimize(
        lambda x: 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2,
        [-1.2, 1.0],
        "custom_strategy { name: 'differential_evolution' }",
    )
    print("best point: {:.4f} {:.4f}".format(*result.best))
