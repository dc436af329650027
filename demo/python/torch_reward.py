"""Tunes a PyTorch classifier on its F1 score, which has no gradient."""

import numpy as np
import torch
from numpy.typing import NDArray

import saltus

torch.manual_seed(0)
torch.set_num_threads(1)
points = torch.randn(2000, 2)
rare = points.norm(dim=1) < 0.6
model = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))


@torch.no_grad()
def f1_score(weights: dict[str, NDArray[np.float32]]) -> float:
    tensors = {name: torch.from_numpy(values) for name, values in weights.items()}
    flagged = torch.func.functional_call(model, tensors, points).squeeze(1) > 0
    return float(2 * (flagged & rare).sum() / (flagged.sum() + rare.sum()))


start = {name: values.detach().numpy() for name, values in model.named_parameters()}
before = f1_score(start)
result = saltus.maximize(
    f1_score, start, "optimizer { learning_rate: 0.05 } stop { generations: 200 }"
)
model.load_state_dict({name: torch.from_numpy(values) for name, values in result.mean.items()})
print(f"F1 score: {before:.2f} before, {f1_score(result.mean):.2f} after")
