"""open_es with `noise: SIGNS`."""

import numpy as np
import pytest

import saltus

START = {"w": np.zeros((5, 70), np.float32), "b": np.zeros(3, np.float32)}


def flat(point):
    return np.concatenate([tensor.ravel() for tensor in point.values()])


@pytest.mark.parametrize("more", ["", "mirrored: false", "low_rank: 1"])
def test_each_value_moves_by_sigma_and_the_step_is_the_estimate_from_the_candidates(more):
    engine = saltus.Engine(
        f"population: 6 open_es {{ sigma: 0.5 noise: SIGNS shaping: NONE {more} }}"
        "optimizer { learning_rate: 1 sgd {} }",
        START,
    )
    points = [engine.sample(ticket) for ticket in engine.ask()]
    signs = np.array([flat(point) for point in points]) / 0.5
    assert set(signs.ravel()) == {-1, 1}
    assert np.linalg.matrix_rank(points[0]["w"]) == (1 if "low_rank" in more else 5)
    assert np.array_equal(signs[0], -signs[1]) == ("mirrored" not in more)
    fitness = np.array([3, 1, 4, 1, 5, 9])
    for ticket, value in zip(engine.ask(), fitness, strict=True):
        engine.tell(ticket, value)
    engine.update()
    expected = (fitness - fitness.mean()) @ signs / (6 * 0.5)
    np.testing.assert_allclose(flat(engine.mean()), expected, atol=1e-5)


def test_a_run_keeps_its_noise_and_normal_is_the_default():
    def run(noise, folder, generations):
        config = f"open_es {{ {noise} }} stop {{ generations: {generations} }}"
        return saltus.minimize(lambda x: x @ x, np.ones(9), config, out=folder, resume=True).mean

    run("", "normal", 2)
    assert np.array_equal(run("noise: NORMAL", "normal", 4), run("", "whole", 4))
    run("noise: SIGNS", "signs", 2)
    for noise, folder in (("noise: NORMAL", "signs"), ("noise: SIGNS", "normal")):
        with pytest.raises(ValueError, match=r"open_es\.noise"):
            run(noise, folder, 6)
    assert np.array_equal(run("", "signs", 4), run("noise: SIGNS", "signs_whole", 4))


@pytest.mark.parametrize(
    "variable",
    ["lower: 0 upper: 9 integer: true", "lower: 0 upper: 9 step: 3", "choice: ['a', 'b']"],
)
def test_values_that_jump_are_refused(variable):
    config = f"open_es {{ noise: SIGNS }} variable {{ name: 'n' {variable} }}"
    with pytest.raises(ValueError, match=r"open_es\.noise = SIGNS.*use NORMAL"):
        saltus.minimize(lambda _: pytest.fail("it was evaluated"), config=config)


def test_it_finds_a_corner_and_stays_within_the_bounds():
    def inside(x):
        assert ((x >= 2) & (x <= 3)).all()
        return x[0] - x[1]

    result = saltus.minimize(inside, [3, 2], "open_es { noise: SIGNS }", lower=2, upper=3)
    assert result.mean == pytest.approx([2, 3], abs=0.01)
