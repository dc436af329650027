"""Steps on the device, against the Engine, which keeps its own weights and has its own kernels."""

import numpy as np
import pytest
import torch
from support import Custom, assert_same, perceptron, regression, weights
from torch import nn

import saltus
import saltus.torch

RULES = [
    "sgd {}",
    "sgd { momentum: 0.8 dampening: 0.1 }",
    "sgd { momentum: 0.8 nesterov: true } weight_decay: 0.3 decay_mode: L2",
    "sgd {} weight_decay: 0.3 loss_scale: 2 clip { max_norm: 0.5 name: '0.*' }",
    "sgd {} schedule { warmup: 3 kind: COSINE steps: 15 }",
    "sgd {} parameter { name: '0.w*' frozen: true } parameter { name: '*.bias' learning_rate: 0 }",
    "adam {}",
    "adam { bias_correction: false } weight_decay: 0.3",
    "adam {} parameter { name: '2.*' adam { beta1: 0.5 } }",
    "adamax {} clip { max_norm: 0.5 }",
    "lamb {} weight_decay: 0.1",
    "lamb { max_weight_norm: 0.5 }",
    "adagrad { momentum: 0.5 }",
    "rmsprop { centered: true momentum: 0.3 }",
    "rmsprop { tensorflow: true }",
    "adadelta { momentum: 0.3 }",
    "clip_up {}",
    "clip_up { max_speed: 0.015 } weight_decay: 0.3 parameter { name: '2.bias' learning_rate: 0 }",
]
SEARCHES = [
    "low_rank: 3",
    "low_rank: 1 mirrored: false",
    "low_rank: 1 shaping: NONE",
    "low_rank: 1 shaping: CENTERED_RANKS",
    "low_rank: 1 sigma: 0.2 schedule { kind: EXPONENTIAL steps: 10 factor: 0.5 }",
]


@pytest.mark.parametrize(
    ("search", "rule"),
    [("low_rank: 1 shaping: Z_SCORE", rule) for rule in RULES] + [(s, "sgd {}") for s in SEARCHES],
)
def test_twenty_generations_agree_with_the_engine(search, rule):
    config = f"""seed: 5 population: 12 stop {{ generations: 20 }} open_es {{ {search} }}
        optimizer {{ learning_rate: 0.01 {rule} }}"""
    model = perceptron()
    x, y = torch.randn(16, 5), torch.randn(16, 3)
    start = {name: one.cpu().numpy() for name, one in weights(model).items()}

    engine = saltus.Engine(f"goal: MINIMIZE {config}", start)
    for _ in range(20):
        for ticket in engine.ask():
            point = {name: torch.tensor(one) for name, one in engine.sample(ticket).items()}
            engine.tell(
                ticket, (torch.func.functional_call(model, point, x) - y).square().mean().item()
            )
        last = engine.update()

    def loss(members):
        errors = model(members.repeat(x)) - members.repeat(y)
        return errors.square().view(len(members), -1).mean(1)

    result = saltus.torch.minimize(model, loss, config, batch=8)
    assert (result.generations, result.evaluations) == (20, 240)
    assert result.best_fitness == pytest.approx(last.best_ever, rel=1e-4)
    moved = max(np.abs(engine.mean()[name] - start[name]).max() for name in start)
    for name, values in weights(model).items():
        assert np.abs(values.cpu().numpy() - engine.mean()[name]).max() < 1e-4 * moved + 1e-6, name


def flat(members):
    return [1.0] * len(members)


@pytest.mark.parametrize("rule", ["sgd {}", "adam {}", "sgd { momentum: 0.5 } decay_mode: L2"])
def test_decay_toward_the_start_leaves_the_start_alone(rule):
    model = perceptron()
    before = weights(model)
    optimizer = f"optimizer {{ {rule} learning_rate: 0.1 weight_decay: 2 decay_toward: START }}"
    saltus.torch.maximize(model, flat, f"{optimizer} stop {{ generations: 3 }}")
    assert_same(model, before)


def test_decay_toward_the_start_takes_back_its_share_of_the_way():
    model = perceptron(torch.float64)
    start = model[0].weight.detach().clone()
    config = "optimizer { learning_rate: 0.1 weight_decay: 2 decay_toward: START }"
    with saltus.torch.Trainer(model, config) as trainer:
        trainer.step(regression(model))
        way = model[0].weight.detach() - start
        trainer.step(flat)
        trainer.step(flat)
    assert way.abs().min() > 0
    torch.testing.assert_close(model[0].weight.detach() - start, 0.8 * 0.8 * way)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_master_adds_up_steps_that_half_precision_would_lose(dtype):
    config = """optimizer { learning_rate: 1e-4 weight_decay: 1 }
        stop { generations: 200 flat_generations: 0 }"""
    model = Custom(None, w=nn.Parameter(torch.ones(3, 4, dtype=dtype)))
    saltus.torch.maximize(model, flat, config)
    assert model.w.dtype == dtype
    assert (model.w == torch.tensor(0.9999**200).to(dtype)).all()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_the_defaults_learn(dtype):
    model = perceptron(dtype)
    reports = []
    saltus.torch.maximize(
        model, regression(model), "stop { generations: 150 }", callback=reports.append
    )
    assert reports[0].fitness_mean < -0.5
    assert reports[-1].fitness_mean > -0.15


def test_a_row_that_is_easy_or_hard_for_everyone_changes_nothing():
    config = "population: 16 open_es { shaping: NONE mirrored: false } stop { generations: 3 }"
    plain, shifted = perceptron(torch.float64), perceptron(torch.float64)
    saltus.torch.maximize(plain, regression(plain), config)
    offsets = torch.arange(16, dtype=torch.float64) * 100
    saltus.torch.maximize(shifted, lambda members: regression(shifted)(members) + offsets, config)
    torch.testing.assert_close(weights(shifted), weights(plain))


def test_failed_members_are_counted_and_the_others_still_teach():
    model = perceptron()
    before = weights(model)

    def reward(members):
        table = regression(model)(members)
        table[0, 3] = torch.nan
        return table

    result = saltus.torch.maximize(model, reward, "population: 16 stop { generations: 4 }", batch=8)
    assert result.failures == 8
    assert model[0].weight.isfinite().all()
    assert not torch.equal(model[0].weight, before["0.weight"])


@pytest.mark.parametrize("rule", ["sgd {}", "adam {}"])
def test_a_step_that_would_overflow_is_not_taken(rule):
    model = perceptron(torch.float16)
    before = weights(model)
    config = f"optimizer {{ learning_rate: 1e6 {rule} }} stop {{ generations: 5 }}"
    result = saltus.torch.maximize(model, regression(model), config, out="run")
    assert (result.stop_reason, result.generations) == ("diverged", 1)
    assert_same(model, before)
    assert_same(saltus.torch.load("run", perceptron(torch.float16)), before)


def test_a_large_model_gets_steps_that_suit_its_weights(caplog):
    model = nn.Linear(1100, 1000, bias=False)
    nn.init.normal_(model.weight, std=0.02)
    with saltus.torch.Trainer(model) as trainer:
        assert trainer.report().sigma == 0.001
        assert "learning_rate: 1e-06" in str(trainer.config())
    assert "to suit a large model" in caplog.text
