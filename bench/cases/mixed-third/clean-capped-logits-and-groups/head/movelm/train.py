import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader

from movelm import Config, MoveLM
from movelm.games import PAD, collate, random_games

def train(cfg = Config()):
    model = MoveLM(cfg)
    matrices = [p for p in model.parameters() if p.ndim > 1]
    optim = torch.optim.AdamW(matrices, lr = cfg.lr, weight_decay = 0.1)
    optim.add_param_group(dict(params = [p for p in model.parameters() if p.ndim <= 1], weight_decay = 0.))
    for moves, nxt in DataLoader(random_games(cfg, 10), batch_size = 5, collate_fn = collate):
        logits = model(moves)
        loss = F.cross_entropy(logits.transpose(1, 2), nxt, ignore_index = PAD)
        z_loss = logits.logsumexp(dim = -1)[nxt != PAD].square().mean()
        (loss + 1e-4 * z_loss).backward()
        optim.step()
        optim.zero_grad()
        print(f'loss: {loss.item():.3f}')
    return model

if __name__ == '__main__':
    train()
