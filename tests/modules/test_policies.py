"""A policy's layers against torch's, with weights that move both ways."""

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces
from safetensors.torch import load_file, save_file
from torch import nn

import saltus


class Camera(gymnasium.Env):
    observation_space = spaces.Dict(
        arm=spaces.Box(-1, 1, (2,)),
        eye=spaces.Box(0, 255, (9, 8, 3), np.uint8),
        leg=spaces.Box(-1, 1, (1,)),
    )
    action_space = spaces.Box(-np.inf, np.inf, (3,))

    def reset(self, seed=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action[0]), True, False, {}


class Twin(nn.Module):
    def __init__(self, cell, activation):
        super().__init__()
        self.convolutions = nn.ModuleList([nn.Conv2d(3, 10, 3, 2), nn.Conv2d(10, 4, 2)])
        self.layers = nn.ModuleList([nn.Linear(4 * 3 * 2 + 3, 7), nn.Linear(12, 3)])
        self.recurrent, self.activation, self.state = cell(7, 12), activation, None

    def forward(self, seen):
        seen = {name: torch.as_tensor(value) for name, value in seen.items()}
        x = seen["eye"].permute(2, 0, 1) / 255
        for convolution in self.convolutions:
            x = self.activation(convolution(x))
        x = self.activation(self.layers[0](torch.cat([x.flatten(), seen["arm"], seen["leg"]])))
        self.state = self.recurrent(x, self.state)
        return self.layers[1](self.state[0] if isinstance(self.state, tuple) else self.state)


@pytest.mark.parametrize("cell", ["GRU", "LSTM"])
@pytest.mark.parametrize("activation", ["tanh", "relu"])
@torch.no_grad()
def test_a_policy_follows_torch_for_100_steps(cell, activation):
    twin = Twin(getattr(nn, f"{cell}Cell"), getattr(torch, activation))
    for weights in twin.parameters():
        weights *= 2
    save_file(twin.state_dict(), "start.safetensors")
    config = f"""start_weights: 'start.safetensors' population: 4 task {{ control {{ network {{
        convolution {{ channels: 10 kernel: 3 stride: 2 }} convolution {{ channels: 4 kernel: 2 }}
        hidden: 7 recurrent {{ cell: {cell} size: 12 }} activation: {activation.upper()} }} }} }}"""
    for generations in (0, 3):
        saltus.train(
            config + f"stop {{ generations: {generations} }}", Camera, out=f"{generations}"
        )
        if generations:
            twin.load_state_dict(load_file("3/weights.safetensors"))
        policy, twin.state = saltus.load_policy(f"{generations}"), None
        Camera.observation_space.seed(1)
        for seen in (Camera.observation_space.sample() for _ in range(100)):
            np.testing.assert_allclose(policy(seen), twin(seen).cpu(), atol=1e-5, rtol=0)
