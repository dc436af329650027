"""What a user hears after a usual mistake."""

import pytest
import torch
from support import perceptron, regression

import saltus.torch


def run(reward=None, config="", generations=6, **options):
    model = perceptron()
    usual = regression(model)
    score = usual if reward is None else lambda members: reward(usual(members))
    config += f" population: 8 stop {{ generations: {generations} }}"
    return saltus.torch.maximize(model, score, config, **options)


def test_a_column_for_each_member_is_to_be_transposed():
    with pytest.raises(ValueError, match=r"has \[3, 8\]; .*transpose it with \.T"):
        run(lambda _: torch.zeros(3, 8))


def test_rewards_that_never_differ_get_one_notice(caplog):
    run()
    assert "same rewards" not in caplog.text
    run(lambda _: torch.ones(8, 2), generations=12)
    assert caplog.text.count("the same rewards for 5 generations") == 1


def test_a_problem_that_fails_every_member_is_named(caplog):
    run(lambda _: torch.tensor([[member, torch.nan] for member in range(8)]), generations=2)
    assert caplog.text.count("column 1 of the rewards is not finite") == 1


@pytest.mark.parametrize(
    ("config", "advice"),
    [
        ("optimizer { weight_decay: 101 decay_toward: START }", "past its start"),
        ("prior { path: 'old' }", "load earlier weights"),
        ("objective { name: 'a' } objective { name: 'b' }", "add a penalty"),
        ("descriptor { name: 'a' lower: 0 upper: 1 }", "add a penalty"),
        ("open_es {} federation {}", "share its population"),
        ("repeats: 2", "several rewards"),
    ],
)
def test_a_refusal_advises_what_a_module_can_do(config, advice):
    with pytest.raises(ValueError, match=advice):
        run(config=config)


def test_an_unknown_argument_is_named_beside_the_known_ones():
    with pytest.raises(TypeError, match="unknown argument 'workers'; there are parameters"):
        run(workers=2)


def test_signs_move_each_weight_by_sigma():
    model = perceptron()
    with saltus.torch.Trainer(model, "open_es { sigma: 0.25 noise: SIGNS }") as trainer:
        moved = next(trainer.ask()).weights(3)
    for name, start in model.named_parameters():
        torch.testing.assert_close((moved[name] - start).abs(), torch.full_like(start, 0.25))
