"""A loop of one's own, what a reward may return, and the messages for mistakes."""

import copy
import gc
import pickle
import weakref

import numpy as np
import pytest
import torch
from support import Custom, assert_same, perceptron, regression, weights, worst_error
from torch import nn

import saltus.torch
from saltus.torch import _noise, _trainer

SHORT = "population: 8 stop { generations: 3 }"


def trained(wrap=lambda reward: reward, dtype=torch.float32, **options):
    model = perceptron(dtype)
    saltus.torch.maximize(model, wrap(regression(model)), SHORT, **options)
    return model


def test_a_loop_of_ones_own_is_the_same_run():
    model = perceptron()
    with saltus.torch.Trainer(model, SHORT, batch=4) as trainer:
        while not trainer.stopped():
            for members in reversed(list(trainer.ask())):
                with members:
                    rewards = regression(model)(members)
                trainer.tell(members, rewards)
            report = trainer.update()
    assert (report.generation, report.stop_reason) == (3, "generations")
    assert pickle.loads(pickle.dumps(trainer.finish())).generations == 3
    assert_same(model, trained(batch=4))


def test_calls_out_of_turn_are_refused_and_change_nothing():
    model = perceptron()
    trainer = saltus.torch.Trainer(model, SHORT, batch=4)
    first, second = trainer.ask()
    assert (first.indices, second.indices, first.seed) == (range(4), range(4, 8), second.seed)
    with first:
        trainer.tell(first, regression(model)(first))
        with pytest.raises(ValueError, match="already stands for other members"), second:
            pass
        with pytest.raises(ValueError, match="leave the `with members:` block"):
            trainer.update()
    with pytest.raises(ValueError, match="only 4 of the 8 members"):
        trainer.update()
    with pytest.raises(ValueError, match="1 rewards each, but others have 16"):
        trainer.tell(second, [0, 1, 2, 3])
    with second:
        trainer.tell(second, regression(model)(second))
    trainer.update()
    for use in (lambda: trainer.tell(first, [0] * 4), first.__enter__, lambda: first.weights(0)):
        with pytest.raises(ValueError, match="generation 0 has ended"):
            use()
    assert next(trainer.ask()).seed != first.seed
    trainer.step(regression(model))
    trainer.step(regression(model))
    trainer.finish()
    with pytest.raises(ValueError, match="the run has ended"):
        trainer.ask()
    assert_same(model, trained(batch=4))


def test_in_a_loop_of_ones_own_the_slow_path_is_ones_own_choice():
    model = nn.GRU(3, 2, batch_first=True)
    with saltus.torch.Trainer(model, SHORT) as trainer:
        (members,) = trainer.ask()
        with pytest.raises(ValueError, match=r"weight_ih_l0 is used in gru.*batch=1"), members:
            model(members.repeat(torch.randn(2, 4, 3)))


@pytest.mark.parametrize(
    "form", [lambda t: t.cpu().numpy(), lambda t: t.tolist(), list, lambda t: t.double()]
)
def test_rewards_in_any_form(form):
    assert_same(trained(lambda reward: lambda members: form(reward(members))), trained())


@pytest.mark.parametrize(
    ("rewards", "message"),
    [
        (None, "it gave None"),
        (["1"] * 8, "it gave '1'"),
        (0.5, r"shape \[8\] or \[8, rows\] for 8 members, but has \[\]"),
        (np.zeros(24), r"\.view\(len\(members\), -1\)"),
        (np.zeros((3, 8)), r"but has \[3, 8\]"),
        (np.zeros((8, 0)), r"but has \[8, 0\]"),
        ([[1]] * 7 + [[1, 2]], "must return numbers"),
    ],
)
def test_a_reward_of_the_wrong_form(rewards, message):
    with pytest.raises(ValueError, match=message):
        trained(lambda reward: lambda members: rewards)


def test_repeat():
    with saltus.torch.Trainer(perceptron(), "population: 2") as trainer:
        (members,) = trainer.ask()
    given = {"a": torch.tensor([[1], [2]]), "b": np.array([3, 4]), "c": ["x", "y"]}
    repeated = members.repeat(given)
    assert repeated["a"].tolist() == [[1], [2], [1], [2]]
    assert repeated["b"].tolist() == [3, 4, 3, 4]
    assert repeated["c"] == ["x", "y", "x", "y"]
    assert members.repeat((given["a"], given["b"]))[1].tolist() == [3, 4, 3, 4]
    with pytest.raises(ValueError, match="and not a str"):
        members.repeat("a prompt")


def test_torchs_own_generator_is_seeded_inside_the_reward_and_restored_after_it():
    def noisy(reward):
        return lambda members: reward(members) + torch.rand(len(members), 1)

    first, model = trained(noisy), perceptron()
    torch.manual_seed(99)
    state = torch.get_rng_state()
    saltus.torch.maximize(model, noisy(regression(model)), SHORT)
    assert_same(model, first)
    assert torch.equal(torch.get_rng_state(), state)


def test_a_reward_that_is_a_function_of_the_weights_alone():
    model = perceptron()

    def size(members):
        return sum(one.square().sum() for one in model.parameters())

    before = size(None).item()
    saltus.torch.minimize(model, size, "stop { generations: 60 }")
    assert size(None) < before / 2


def test_which_parameters_are_trained():
    def changed(model):
        start = weights(perceptron())
        return [name for name, one in weights(model).items() if not torch.equal(one, start[name])]

    assert changed(trained(parameters=["*.bias", "0.w?ight"])) == ["0.weight", "0.bias", "2.bias"]
    model = perceptron()
    model[0].requires_grad_(False)
    saltus.torch.maximize(model, regression(model), SHORT)
    assert changed(model) == ["2.weight", "2.bias"]
    with pytest.raises(ValueError, match=r"'0.weigth' matches no parameter.* are 0.weight"):
        trained(parameters=["0.weigth"])


def test_a_parameter_that_the_reward_does_not_use_is_mentioned(caplog):
    model = Custom(lambda self, x: self.a(x), a=perceptron(), spare=nn.Linear(2, 2))
    saltus.torch.maximize(model, regression(model), SHORT)
    assert len(caplog.messages) == 1
    assert "did not use spare.weight and 1 more" in caplog.text


@pytest.mark.parametrize(
    ("layer", "harm"),
    [
        (nn.Dropout(0.1), "dropout"),
        (nn.BatchNorm1d(3), "running statistics"),
        (nn.MultiheadAttention(3, 1, dropout=0.1), "dropout"),
    ],
)
def test_training_mode(layer, harm):
    model = nn.Sequential(nn.Linear(5, 3), layer)
    with pytest.raises(ValueError, match=rf"1 \(\w+\) is in training mode.*{harm}.*model.eval\(\)"):
        saltus.torch.maximize(model, regression(model), out="run")
    with saltus.torch.Trainer(model.eval(), out="run") as trainer:
        model.train()
        with pytest.raises(ValueError, match="training mode"):
            trainer.ask()


def with_an_old_view():
    model = Custom(lambda self, x: x @ self.view, w=(3, 5))
    model.view = model.w.detach().T
    return model


def with_a_cache(self, x):
    if not hasattr(self, "kept"):
        self.kept = self.w * 2
    return x @ self.kept


def sharing_memory():
    model = nn.Sequential(nn.Linear(5, 5), nn.Linear(5, 5))
    model[1].weight.data = model[0].weight.data
    return model


REFUSED = {
    "w reaches aten.mm.default where Saltus cannot perturb it": with_an_old_view,
    "clamp_ changes w inside": lambda: Custom(lambda s, x: x @ s.w.data.clamp_(0, 1), w=(5, 3)),
    "w cannot be copied": lambda: Custom(lambda self, x: x @ copy.deepcopy(self.w), w=(5, 3)),
    "a.weight cannot be copied": lambda: Custom(
        lambda self, x: copy.deepcopy(self.state_dict()), a=nn.Linear(5, 3)
    ),
    "data_ptr reads the memory of w": lambda: Custom(lambda s, x: s.w.data_ptr(), w=(5, 3)),
    "its dropout would hide": lambda: Custom(
        lambda self, x: nn.functional.dropout(x @ self.w, 0.5, self.training), w=(5, 3)
    ),
    "computed from w is used after": lambda: Custom(with_a_cache, w=(5, 3)),
    "share memory but are two Parameters": sharing_memory,
    "the model is TorchScript": lambda: torch.jit._script.script(perceptron()),
    "weight has no shape yet": lambda: nn.LazyLinear(3),
    "weight is on the meta device": lambda: nn.Linear(5, 3, device="meta"),
    "torch.complex64": lambda: nn.Linear(5, 3, dtype=torch.complex64),
    "w holds a value that is not finite": lambda: Custom(None, w=nn.Parameter(torch.ones(2) / 0)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused_by_name(message):
    model = REFUSED[message]()
    with pytest.raises(ValueError, match=message):
        saltus.torch.maximize(model, regression(model), SHORT)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch": 0}, "`batch` must be a whole number from 1, not 0"),
        ({"batch": 2.0}, "`batch` must be"),
        ({"test": 3}, "the test must be callable"),
        ({"resume": True}, "needs the run folder"),
        ({"parameters": []}, "no parameter to train"),
        ({"group": "world"}, "must be a process group"),
        ({"config": "cma_es {}"}, "open_es"),
        ({"config": "goal: MINIMIZE"}, "goal"),
        ({"config": "task { module { test_every: 2 } }"}, "you passed no test"),
        ({"config": "task { module { snapshot_every: 2 } }"}, "needs a run folder"),
        ({"config": "optimizer { parameter { name: 'w' frozen: true } }"}, "matches no"),
    ],
)
def test_bad_options(options, message):
    model = perceptron()
    with pytest.raises(ValueError, match=message):
        saltus.torch.maximize(model, regression(model), **options)


def test_an_input_that_was_not_repeated():
    model = perceptron()
    with pytest.raises(ValueError, match=r"shape is \(3, 5\); pass members.repeat"):
        saltus.torch.maximize(model, lambda members: model(torch.randn(3, 5)), SHORT)


def test_the_modules_own_error_reaches_the_caller(caplog):
    model = perceptron()
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        saltus.torch.maximize(model, lambda members: model(torch.randn(len(members), 4)), SHORT)
    assert caplog.messages == []


@pytest.mark.parametrize("change", [nn.init.zeros_, lambda weight: weight.data.clamp_(-0.1, 0.1)])
def test_weights_that_change_behind_the_logs_back_are_refused(change):
    model = perceptron()
    with pytest.raises(ValueError, match=r"0\.weight was changed or moved"):
        saltus.torch.maximize(
            model, regression(model), callback=lambda _: change(model[0].weight), out="run"
        )


def test_a_buffer_that_the_log_cannot_restore_is_mentioned(caplog):
    model = perceptron()
    model.register_buffer("seen", torch.zeros(()))
    saltus.torch.maximize(
        model, regression(model), SHORT, callback=lambda _: model.seen.add_(1), out="run"
    )
    assert len(caplog.messages) == 1
    assert "the buffer seen changed" in caplog.text


def test_a_trainer_that_is_dropped_frees_its_model_and_its_folder():
    model = perceptron()
    model.trainer = saltus.torch.Trainer(model, SHORT, test=lambda _, m=model: 1, out="run")
    model.trainer.step(regression(model))
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None
    assert_same(trained(out="run", resume=True), trained())


def test_a_loop_of_ones_own_may_choose_among_heads():
    heads = nn.ModuleList(nn.Linear(5, 1) for _ in range(2))
    model = Custom(lambda self, x, head: self.heads[head](x), heads=heads)
    with saltus.torch.Trainer(model, SHORT) as trainer:
        (members,) = trainer.ask()
        with members:
            outputs = [model(members.repeat(torch.zeros(1, 5)), head) for head in range(2)]
        for head, output in enumerate(outputs):
            assert torch.equal(output[3], members.weights(3)[f"heads.{head}.bias"])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_noise_that_is_drawn_ahead_is_the_same_noise(monkeypatch, dtype):
    expected = trained(batch=4, dtype=dtype)
    prefetchers = []

    def always(weights):
        prefetchers.append(_noise.Prefetcher(weights))
        return prefetchers[-1]

    monkeypatch.setattr(_trainer, "prefetcher_for", always)
    assert_same(trained(batch=4, dtype=dtype), expected)
    assert len(prefetchers) == 1


def test_nothing_is_made_on_the_default_device():
    """A tensor that does not follow the module's device would land on `meta`, and fail."""
    layers = nn.Embedding(9, 4), nn.Conv1d(3, 3, 1), nn.LayerNorm(4), nn.Linear(4, 2)
    model, ids = nn.Sequential(*layers), torch.randint(9, (2, 3))
    config = f"{SHORT} optimizer {{ lamb {{}} }} task {{ module {{ snapshot_every: 2 }} }}"
    start = copy.deepcopy(model)
    with torch.device("meta"):
        assert worst_error(model, lambda model, repeat: model(repeat(ids)))[0] < 1e-4
        saltus.torch.maximize(
            model, lambda m: model(m.repeat(ids)).view(len(m), -1), config, out="run"
        )
        saltus.torch.load("run", start)
    assert_same(start, model)
