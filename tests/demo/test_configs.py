from conftest import train


def test_cartpole_is_solved_on_every_seed():
    scores = [train("cartpole", seed, f"seed={seed}")["test_fitness"] for seed in range(1, 11)]
    assert min(scores) >= 475, scores


def test_pendulum_is_solved_on_at_least_8_of_10_seeds():
    scores = [train("pendulum", seed, f"seed={seed}")["test_fitness"] for seed in range(1, 11)]
    assert sum(score >= -180 for score in scores) >= 8, scores
