import json
from pathlib import Path

import gymnasium
import numpy as np
from conftest import train
from record_gymnasium import recording
from safetensors.numpy import load_file


def test_the_recorded_steps_are_gymnasiums():
    stored = json.loads(Path(__file__).with_name("gymnasium_steps.json").read_text())
    for name, fresh in recording().items():
        for old, new in zip(stored[name]["steps"], fresh["steps"], strict=True):
            for key, value in new.items():
                np.testing.assert_allclose(old[key], value, atol=1e-6)


def test_saved_weights_balance_gymnasiums_own_cartpole():
    train("cartpole", "run", "stop.generations=60")
    w = load_file("run/weights.safetensors")
    environment = gymnasium.make("CartPole-v1")
    for seed in range(5):
        observation, _ = environment.reset(seed=seed)
        for _ in range(500):
            hidden = np.tanh(w["layers.0.weight"] @ observation + w["layers.0.bias"])
            action = np.argmax(w["layers.1.weight"] @ hidden + w["layers.1.bias"])
            observation, _, fell, _, _ = environment.step(int(action))
            assert not fell
