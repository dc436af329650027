"""Every way to use a parameter gives each member the output of its own weights."""

import logging

import pytest
import torch
from support import Custom, perceptron, worst_error
from torch import nn
from torch.nn import functional as F
from torch.nn.utils import parametrizations


def trained_statistics(norm):
    norm.running_mean.normal_()
    norm.running_var.uniform_(0.5, 2)
    return norm


def convolutional():
    return nn.Sequential(
        *(nn.Conv2d(3, 6, 3, padding=1), trained_statistics(nn.BatchNorm2d(6)), nn.ReLU(True)),
        *(nn.Conv2d(6, 6, 3, stride=2, groups=6, bias=False), nn.GroupNorm(2, 6), nn.PReLU(6)),
        *(
            nn.Conv2d(6, 4, 2, padding="same", dilation=2, groups=2),
            nn.InstanceNorm2d(4, affine=True),
        ),
        *(nn.Flatten(), nn.Linear(36, 2)),
    )


def encoder(batch_first, **settings):
    return nn.TransformerEncoderLayer(8, 2, 16, batch_first=batch_first, **settings)


def patches(self, x):
    tokens = torch.cat([self.first.expand(len(x), -1, -1), self.patch(x).flatten(2).mT], 1)
    return self.block(tokens + self.places)[:, 0]


def positions(self, x):
    ids = (x[..., 0].abs() * 3).long().clamp(max=9)
    tokens = self.words(ids) + self.places(torch.arange(ids.shape[1], device=x.device))
    return tokens @ self.words.weight.T


def added_in_place(self, x):
    x = x.clone()
    x += self.shift
    return x.mul_(self.scale)


def chunked(self, x):
    first, second = self.weight.chunk(2)
    return F.linear(x, first) * F.linear(x, second)


def cross_attention(self, x):
    hidden = torch.zeros(x.shape[:2], dtype=torch.bool, device=x.device)
    hidden[:, 0] = True
    return self.heads(x, x[..., :5], x[..., :6], key_padding_mask=hidden)[0]


def sorted_routing(self, x):
    order = (x[:, 0] > 0).int().argsort(stable=True)
    low, high = x[order].tensor_split([int((x[:, 0] <= 0).sum())])
    return torch.cat([self.a(low), self.b(high)])[order.argsort()]


ROWS, TOKENS, IMAGES = (3, 8), (2, 16, 8), (2, 3, 8, 8)
BATCHED = {
    "linear": (lambda: nn.Linear(8, 4), ROWS),
    "one output": (lambda: nn.Linear(8, 1), ROWS),
    "one input": (lambda: nn.Linear(1, 4), (3, 1)),
    "convolutions": (convolutional, IMAGES),
    "channels last": (lambda: convolutional().to(memory_format=torch.channels_last), IMAGES),
    "one dimension": (lambda: nn.Conv1d(16, 3, 3, padding=1, padding_mode="circular"), TOKENS),
    "three dimensions": (lambda: nn.Conv3d(2, 3, 2), (2, 2, 3, 3, 3)),
    "transposed convolution": (lambda: nn.ConvTranspose2d(3, 2, 2, stride=2), IMAGES),
    "encoder": (lambda: encoder(True), TOKENS),
    "encoders": (lambda: nn.TransformerEncoder(encoder(True), 2), (1, 8, 8)),
    "sequence first inside": (
        lambda: Custom(lambda self, x: self.a(x.transpose(0, 1)).transpose(0, 1), a=encoder(False)),
        TOKENS,
    ),
    "cross attention": (
        lambda: Custom(
            cross_attention, heads=nn.MultiheadAttention(8, 2, kdim=5, vdim=6, batch_first=True)
        ),
        TOKENS,
    ),
    "norms": (lambda: nn.Sequential(nn.RMSNorm(8), nn.LayerNorm((16, 8))), TOKENS),
    "vision transformer": (
        lambda: Custom(
            patches,
            patch=nn.Conv2d(3, 8, 4, 4),
            first=(1, 1, 8),
            places=(1, 5, 8),
            block=encoder(True),
        ),
        IMAGES,
    ),
    "positions and a tied head": (
        lambda: Custom(positions, words=nn.Embedding(10, 6), places=nn.Embedding(16, 6)),
        TOKENS,
    ),
    "sliced table": (lambda: Custom(lambda self, x: x + self.w[: x.shape[1]], w=(20, 8)), TOKENS),
    "indexed table": (
        lambda: Custom(lambda self, x: self.w[x.long().clamp(-2, 2)], w=(5, 4)),
        TOKENS,
    ),
    "scalar": (lambda: Custom(lambda self, x: x * self.heat.exp(), heat=()), ROWS),
    "in place": (lambda: Custom(added_in_place, shift=(8,), scale=(8,)), ROWS),
    "chunks": (lambda: Custom(chunked, weight=(6, 8)), ROWS),
    "einsum": (
        lambda: Custom(lambda self, x: torch.einsum("btd,hde->bthe", x, self.w), w=(2, 8, 3)),
        TOKENS,
    ),
    "two factors": (
        lambda: Custom(lambda self, x: x @ (self.a @ self.b), a=(8, 2), b=(2, 4)),
        ROWS,
    ),
    "masked": (lambda: Custom(lambda self, x: F.linear(x, self.w.tril()), w=(8, 8)), ROWS),
    "weight norm": (lambda: parametrizations.weight_norm(nn.Linear(8, 4)), ROWS),
    "data": (lambda: Custom(lambda self, x: x.type_as(self.w) @ self.w.data.t(), w=(3, 8)), ROWS),
    "bilinear": (lambda: Custom(lambda self, x: self.a(x, x), a=nn.Bilinear(8, 8, 2)), ROWS),
    "penalty": (lambda: Custom(lambda self, x: x - self.w.square().sum(), w=(3, 8)), ROWS),
}
SLOW = {
    "lstm": (
        lambda: Custom(lambda self, x: self.a(x)[0], a=nn.LSTM(8, 4, 2, batch_first=True)),
        TOKENS,
    ),
    "rows that mix": (
        lambda: Custom(lambda self, x: self.a(x).softmax(0), a=nn.Linear(8, 4)),
        ROWS,
    ),
    "a branch on a weight": (
        lambda: Custom(lambda self, x: x * self.w.sum().item(), w=(3,)),
        ROWS,
    ),
    "sorted rows": (lambda: Custom(sorted_routing, a=nn.Linear(8, 2), b=nn.Linear(8, 2)), (12, 8)),
    "routed rows": (
        lambda: Custom(
            lambda self, x: x.index_put((x[:, 0] > 0,), self.a(x[x[:, 0] > 0])), a=nn.Linear(8, 8)
        ),
        (12, 8),
    ),
}


def error_of(build, shape, *config, **options):
    model, x = build().double(), torch.randn(shape, dtype=torch.float64)
    return worst_error(model, lambda model, repeat: model(repeat(x)), *config, **options)


@pytest.mark.parametrize(
    "noise", ["", "low_rank: 3", "mirrored: false"], ids=["usual", "rank 3", "unmirrored"]
)
@pytest.mark.parametrize("name", BATCHED)
def test_these_share_one_call(name, noise, caplog):
    error, shared = error_of(*BATCHED[name], f"population: 8 open_es {{ sigma: 0.02 {noise} }}")
    assert caplog.messages == []
    assert error < 1e-9
    assert shared == 8


@pytest.mark.parametrize("name", BATCHED)
def test_one_member_at_a_time_gives_the_same(name):
    error, shared = error_of(*BATCHED[name], "population: 2", batch=1)
    assert error < 1e-9
    assert shared == 1


@pytest.mark.parametrize("name", SLOW)
def test_these_take_the_slow_path_and_say_so(name, caplog):
    error, shared = error_of(*SLOW[name])
    assert error < 1e-9
    assert shared == 1
    assert [record.levelno for record in caplog.records] == [logging.WARNING]
    assert "one at a time, which is slow, because" in caplog.text


@pytest.mark.parametrize("shape", [(1, 8, 8), (2, 16, 8), (3, 5, 8)])
def test_a_sequence_first_layer_takes_its_rows_in_the_second_dimension(shape):
    x = torch.randn(shape, dtype=torch.float64)

    def call(model, repeat):
        return model(repeat(x).transpose(0, 1)).transpose(0, 1)

    for model in (encoder(False), nn.Linear(8, 3)):
        assert worst_error(model.double(), call)[0] < 1e-9


@pytest.mark.parametrize("pattern", ["*.bias", "0.*", "*.weight", "9.weight"])
def test_only_some_parameters(pattern):
    error, shared = error_of(convolutional, IMAGES, parameters=pattern)
    assert error < 1e-9
    assert shared == 8


@pytest.mark.parametrize(("population", "batch"), [(10, 4), (10, 5), (6, 2), (64, 64)])
def test_any_division_of_the_population(population, batch):
    for noise in ("", "mirrored: false"):
        config = f"population: {population} open_es {{ {noise} }}"
        assert error_of(*BATCHED["positions and a tied head"], config, batch=batch)[0] < 1e-9


def test_noise_that_is_not_kept_is_drawn_again():
    def build():
        return nn.Sequential(nn.Embedding(4000, 4), nn.Linear(4, 3000))

    ids = torch.randint(4000, (3, 5))
    error, shared = worst_error(build().double(), lambda m, r: m(r(ids)), noise_memory=5000)
    assert error < 1e-9
    assert shared == 8


@pytest.mark.parametrize("body", [lambda s, x: s.a(x), lambda s, x: x @ s.a.weight.T])
def test_a_matrix_that_is_too_large_to_copy_for_the_check(body):
    error, shared = error_of(lambda: Custom(body, a=nn.Linear(600, 700)), (2, 600))
    assert error < 1e-9
    assert shared == 8


def test_autocast():
    x = torch.randn(3, 3, 8, 8)

    def call(model, repeat):
        with torch.autocast(x.device.type, torch.bfloat16):
            return model(repeat(x))

    error, shared = worst_error(convolutional(), call, "population: 8 open_es { sigma: 0.1 }")
    assert error < 0.05
    assert shared == 8


def test_inference_mode():
    x = torch.randn(3, 5)
    error, shared = worst_error(perceptron(), torch.inference_mode()(lambda m, r: m(r(x))))
    assert error < 1e-4
    assert shared == 8


def test_a_compiled_module_runs_eagerly():
    x = torch.randn(3, 5)
    model = perceptron()
    model.compile(backend="eager")
    error, shared = worst_error(model, lambda model, repeat: model(repeat(x)))
    assert error < 1e-4
    assert shared == 8
