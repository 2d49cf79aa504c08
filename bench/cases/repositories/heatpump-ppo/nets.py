import torch, torch.nn as nn
from torch.distributions import Categorical


def lin(i, o, gain=1.4):
    l = nn.Linear(i, o)
    nn.init.orthogonal_(l.weight, gain); nn.init.zeros_(l.bias)
    return l


class Agent(nn.Module):
    def __init__(self, n_obs, n_act, h=48):
        super().__init__()
        self.pi = nn.Sequential(lin(n_obs, h), nn.Tanh(), lin(h, h), nn.Tanh(), lin(h, n_act, .01))
        self.vf = nn.Sequential(lin(n_obs, h), nn.Tanh(), lin(h, 1, 1.))

    def value(self, o):
        return self.vf(o).squeeze(-1)

    def forward(self, o, a=None):
        d = Categorical(logits=self.pi(o))
        if a is None:
            a = d.sample()
        return a, d.log_prob(a), d.entropy(), self.value(o)
