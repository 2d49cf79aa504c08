import numpy as np

OBS = 5      # indoor, outdoor, price, sin(hour), cos(hour)
LEVELS = 3   # off / eco / boost


class Houses:
    """n one-room houses, stepped together"""

    def __init__(self, n, seed=0):
        self.n = n
        self.rng = np.random.default_rng(seed)

    def reset(self):
        self.hour = self.rng.integers(0, 24, self.n)
        self.temp = self.rng.normal(19, 2, self.n)
        return self.look()

    def outside(self, hour):
        return 4 - 5 * np.cos(hour / 24 * 2 * np.pi)

    def price(self):
        return np.where((self.hour > 15) & (self.hour < 21), 0.4, 0.15)

    def look(self):
        a = self.hour / 24 * 2 * np.pi
        cols = [(self.temp - 20) / 5, self.outside(self.hour) / 10, self.price(), np.sin(a), np.cos(a)]
        return np.stack(cols, 1).astype(np.float32)

    def step(self, level):
        self.temp += 0.08 * (self.outside(self.hour) - self.temp) + 1.1 * level
        r = -np.abs(self.temp - 20.5) * 0.3 - self.price() * level
        self.hour = (self.hour + 1) % 24
        return self.look(), r.astype(np.float32)
