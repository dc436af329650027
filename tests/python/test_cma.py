"""cma_es against the equations of Hansen's tutorial (arXiv 1604.00772, version 2)."""

import pickle

import numpy as np
import pytest

import saltus


class Tutorial:
    """Figure 6 and Table 1. `root` gives a matrix whose product with its transpose is C."""

    def __init__(self, mean, sigma, population, root, haste=1.0, active=True):
        n = self.n = len(mean)
        self.mean, self.sigma, self.root, self.generation = mean, sigma, root, 0
        self.C, self.p_sigma, self.p_c = np.eye(n), np.zeros(n), np.zeros(n)
        raw = np.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
        good, bad = raw[: population // 2], raw[population // 2 :]
        mu = self.mu_eff = good.sum() ** 2 / (good**2).sum()
        self.c_sigma = (mu + 2) / (n + mu + 5)
        self.d_sigma = 1 + 2 * max(0, np.sqrt((mu - 1) / (n + 1)) - 1) + self.c_sigma
        self.c_c = (4 + mu / n) / (n + 4 + 2 * mu / n)
        c_1 = self.c_1 = haste * 2 / ((n + 1.3) ** 2 + mu)
        c_mu = self.c_mu = min(1 - c_1, haste * 2 * (0.25 + mu + 1 / mu - 2) / ((n + 2) ** 2 + mu))
        mu_bad = bad.sum() ** 2 / (bad**2).sum()
        alpha = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu + 2), (1 - c_1 - c_mu) / (n * c_mu))
        self.w = np.concatenate([good / good.sum(), active * alpha * bad / np.abs(bad).sum()])

    def update(self, points, fitness):
        n, w, c_s, c_c = self.n, self.w, self.c_sigma, self.c_c
        y = (points[np.argsort(fitness)] - self.mean) / self.sigma
        white = np.linalg.inv(self.root(self.C))
        y_w = np.maximum(w, 0) @ y
        self.mean = self.mean + self.sigma * y_w
        push = np.sqrt(c_s * (2 - c_s) * self.mu_eff)
        self.p_sigma = (1 - c_s) * self.p_sigma + push * white @ y_w
        ratio = np.linalg.norm(self.p_sigma) / (np.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)))
        self.sigma *= np.exp(c_s / self.d_sigma * (ratio - 1))
        self.generation += 1
        h = self.h = ratio / np.sqrt(1 - (1 - c_s) ** (2 * self.generation)) < 1.4 + 2 / (n + 1)
        self.p_c = (1 - c_c) * self.p_c + h * np.sqrt(c_c * (2 - c_c) * self.mu_eff) * y_w
        w_circle = np.where(w >= 0, w, w * n / np.sum((y @ white.T) ** 2, axis=1))
        decay = 1 + self.c_1 * (1 - h) * c_c * (2 - c_c) - self.c_1 - self.c_mu * w.sum()
        rank_one = self.c_1 * np.outer(self.p_c, self.p_c)
        self.C = decay * self.C + rank_one + self.c_mu * (y.T * w_circle) @ y


def symmetric_root(matrix):
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.sqrt(values) @ vectors.T


def step(engine, f):
    tickets = engine.ask()
    points = engine.sample_batch(tickets)
    fitness = [f(point) for point in points]
    for ticket, value in zip(tickets, fitness, strict=True):
        engine.tell(ticket, value)
    engine.update()
    return points, fitness


def compare(n, population, generations, f, options="", **variant):
    config = f"""goal: MINIMIZE population: {population}
        cma_es {{ sigma: 0.5 {options or "factorize_every: 1"} }}"""
    start = np.linspace(1, 2, n)
    engine, oracle = saltus.Engine(config, start), Tutorial(start, 0.5, population, **variant)
    # Flat fitness leaves a twin as it began, so its candidates show the normal vectors.
    twin = saltus.Engine(config, np.zeros(n))
    stalls = 0
    for _ in range(generations):
        oracle.update(*step(engine, f))
        step(twin, lambda _: 0)
        if "DIAGONAL" in options:
            oracle.C = np.diag(np.diag(oracle.C))
        stalls += not oracle.h
        np.testing.assert_allclose(engine.mean(), oracle.mean, rtol=1e-10, atol=1e-12)
        z = twin.sample_batch(twin.ask()) / 0.5
        expected = oracle.mean + oracle.sigma * z @ np.linalg.cholesky(oracle.C).T
        np.testing.assert_allclose(
            engine.sample_batch(engine.ask()), expected, rtol=1e-9, atol=1e-11
        )
    assert step(engine, f) and engine.report().sigma == pytest.approx(oracle.sigma, rel=1e-10)
    return stalls


def valley(x):
    return float(np.sum(np.cumsum(x) ** 2))


@pytest.mark.parametrize(
    ("n", "population"), [(1, 4), (2, 6), (5, 9), (9, 200), (37, 14), (70, 99)]
)
def test_one_update_is_the_tutorials(n, population):
    compare(n, population, 1, valley, root=symmetric_root)


def test_later_updates_are_too_with_the_cholesky_factor_as_the_root():
    compare(11, 12, 30, valley, root=np.linalg.cholesky)
    compare(3, 7, 10, valley, "active: false", root=np.linalg.cholesky, active=False)
    compare(11, 12, 30, valley, "covariance: DIAGONAL", root=np.linalg.cholesky, haste=13 / 3)


def test_on_a_slope_the_path_of_the_covariance_stalls():
    assert compare(4, 16, 8, lambda x: x[0], root=np.linalg.cholesky) > 0


def test_two_that_tie_for_the_best_count_as_two_whole_parents():
    engine = saltus.Engine("goal: MINIMIZE population: 4 cma_es { sigma: 1 }", np.zeros(1))
    fitness = iter([0, 0, 1, 2])
    points, _ = step(engine, lambda _: next(fitness))
    step(engine, valley)
    rates = Tutorial(np.zeros(1), 1, 4, None)
    length = np.sqrt(rates.c_sigma * (2 - rates.c_sigma) * 2) * abs(points[:2].mean())
    change = rates.c_sigma / rates.d_sigma * (length / (1 - 1 / 4 + 1 / 21) - 1)
    assert engine.report().sigma == pytest.approx(np.exp(change), rel=1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_a_load_after_every_generation_changes_nothing(seed):
    config = f"seed: {seed} population: 12 cma_es {{}}"
    whole, parted = (saltus.Engine(config, np.zeros(5)) for _ in range(2))
    for _ in range(6):
        parted = pickle.loads(pickle.dumps(parted))
        assert (step(whole, sum)[0] == step(parted, sum)[0]).all()
