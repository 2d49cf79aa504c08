import argparse

import torch
import torch.nn.functional as F

from qnet import DuelingQNet
from replay import Replay

parser = argparse.ArgumentParser(description="Teach a snake to eat")
parser.add_argument("--board", type=int, default=20)
parser.add_argument("--frames", type=int, default=2)
parser.add_argument("--batch", type=int, default=6)
parser.add_argument("--updates", type=int, default=2)
parser.add_argument("--gamma", type=float, default=0.99)
args = parser.parse_args()

net = DuelingQNet(args.frames, n_actions=3)
memory = Replay(32, (args.frames, args.board, args.board))
optimizer = torch.optim.RMSprop(net.parameters(), lr=1e-3)

for update in range(args.updates):
    board, action, reward, following = memory.sample(args.batch)
    with torch.no_grad():
        target = reward + args.gamma * net(following).max(dim=1).values
    chosen = net(board).gather(1, action[:, None]).squeeze(1)
    loss = F.smooth_l1_loss(chosen, target)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
