"""Tunes a PyTorch classifier on its F1 score, which has no gradient."""

import torch

import saltus.torch

torch.manual_seed(0)
points, held_out = torch.randn(2, 2000, 2)
model = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))


def f1_score(flagged: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """One score for each row of flags. The rare class lies near the origin."""
    rare = points.norm(dim=1) < 0.6
    return 2 * (flagged & rare).sum(-1) / (flagged.sum(-1) + rare.sum())


def reward(members: saltus.torch.Members) -> torch.Tensor:
    return f1_score(model(members.repeat(points)).view(len(members), -1) > 0, points)


def test(model: torch.nn.Module) -> torch.Tensor:
    return f1_score(model(held_out).squeeze(1) > 0, held_out)


before = test(model)
config = "optimizer { learning_rate: 0.05 adam {} } stop { generations: 200 }"
result = saltus.torch.maximize(model, reward, config, test=test)
print(f"F1 score on held-out points: {before:.2f} before, {result.test_fitness:.2f} after")
