import numpy as np


class Rescaled:
    """keeps running moments of what the env emits and hands out z-scores"""

    def __init__(self, env, size, rate=0.02):
        self.env, self.rate = env, rate
        self.mu = np.zeros(size)
        self.var = np.ones(size)

    def scale(self, obs):
        self.mu += self.rate * (obs.mean(0) - self.mu)
        self.var += self.rate * (((obs - self.mu) ** 2).mean(0) - self.var)
        return np.clip((obs - self.mu) / np.sqrt(self.var + 1e-6), -5, 5).astype(np.float32)

    def reset(self):
        return self.scale(self.env.reset())

    def step(self, level):
        obs, r = self.env.step(level)
        return self.scale(obs), r
