import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from movelm import Config, MoveLM
from movelm.games import PAD, collate, random_games

def train(cfg = Config()):
    model = MoveLM(cfg)
    optim = torch.optim.AdamW(model.parameters(), lr = cfg.lr)
    for moves, nxt in DataLoader(random_games(cfg, 10), batch_size = 5, collate_fn = collate):
        logits = model(moves)
        loss = F.cross_entropy(logits.transpose(1, 2), nxt, ignore_index = PAD)
        loss.backward()
        optim.step()
        optim.zero_grad()
        print(f'loss: {loss.item():.3f}')
    return model

if __name__ == '__main__':
    train()
