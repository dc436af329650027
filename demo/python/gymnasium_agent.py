"""Trains an agent for Gymnasium's CartPole in two processes, and then lets it play."""

import gymnasium

import saltus

config = {
    "population": 64,
    "optimizer": {"learning_rate": 0.03},
    "stop": {"target": 500, "generations": 150},
    "task": {"control": {"network": {"hidden": [20]}, "test_every": 5, "test_episodes": 64}},
}
result = saltus.train(config, lambda: gymnasium.make("CartPole-v1"), workers=2)

env = gymnasium.make("CartPole-v1")
observation, _ = env.reset(seed=0)
result.policy.reset()
steps, done = 0, False
while not done:
    observation, _, terminated, truncated, _ = env.step(result.policy(observation))
    steps, done = steps + 1, terminated or truncated
print(f"test return {result.test_fitness:.0f}; it balanced for {steps} steps")
