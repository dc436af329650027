import pytest
from conftest import train


def test_cartpole_is_solved_on_every_seed():
    scores = [train("cartpole", seed, f"seed={seed}")["test_fitness"] for seed in range(1, 11)]
    assert min(scores) >= 475, scores


def test_pendulum_is_solved_on_at_least_8_of_10_seeds():
    scores = [train("pendulum", seed, f"seed={seed}")["test_fitness"] for seed in range(1, 11)]
    assert sum(score >= -180 for score in scores) >= 8, scores


@pytest.mark.parametrize(("name", "least"), [("acrobot", -90), ("mountain_car", 90)])
def test_the_median_of_five_seeds_solves_it(name, least):
    scores = [train(name, seed, f"seed={seed}")["test_fitness"] for seed in range(1, 6)]
    assert sorted(scores)[2] >= least, scores


def test_only_a_network_with_memory_balances_a_pole_whose_speeds_are_hidden():
    name = "cartpole_positions"
    scores = [train(name, seed, f"seed={seed}")["test_fitness"] for seed in range(1, 6)]
    assert sorted(scores)[1] >= 475, scores
    forgetful = "task.control.network={hidden: 16 normalize: true}"
    assert train(name, "forgetful", forgetful)["test_fitness"] < 100
