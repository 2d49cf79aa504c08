import argparse
import numpy as np
import torch

from house import Houses, OBS, LEVELS
from nets import Agent

p = argparse.ArgumentParser()
p.add_argument('--iters', type=int, default=2)
p.add_argument('--envs', type=int, default=4)
p.add_argument('--horizon', type=int, default=12)
p.add_argument('--mb', type=int, default=16)
p.add_argument('--hidden', type=int, default=48)
p.add_argument('--lr', type=float, default=3e-4)
p.add_argument('--gamma', type=float, default=0.95)
p.add_argument('--clip', type=float, default=0.2)
args = p.parse_args()

torch.manual_seed(1)
env = Houses(args.envs)
agent = Agent(OBS, LEVELS, args.hidden)
opt = torch.optim.Adam(agent.parameters(), lr=args.lr)


@torch.no_grad()
def collect():
    O, A, LP, R, V = [], [], [], [], []
    obs = env.reset()
    for t in range(args.horizon):
        o = torch.from_numpy(obs)
        a, lp, _, v = agent(o)
        obs, r = env.step(a.numpy())
        O.append(o); A.append(a); LP.append(lp); V.append(v); R.append(torch.from_numpy(r))
    g, G = agent.value(torch.from_numpy(obs)), []
    for r in R[::-1]:
        g = r + args.gamma * g
        G.insert(0, g)
    return [torch.cat(x) for x in (O, A, LP, G, V)]


def update(o, a, old_lp, ret, old_v):
    adv = ret - old_v
    for idx in torch.randperm(len(o)).split(args.mb):
        _, lp, ent, v = agent(o[idx], a[idx])
        ratio = (lp - old_lp[idx]).exp()
        w = adv[idx]
        pg = -torch.min(ratio * w, ratio.clamp(1 - args.clip, 1 + args.clip) * w).mean()
        vl = (v - ret[idx]).pow(2).mean()
        loss = pg + 0.5 * vl - 0.01 * ent.mean()
        opt.zero_grad()
        loss.backward()
        opt.step()
    return loss.item()


if __name__ == '__main__':
    for it in range(args.iters):
        batch = collect()
        print(it, 'loss', update(*batch))
