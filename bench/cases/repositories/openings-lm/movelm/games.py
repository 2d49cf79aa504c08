import torch
from torch.nn.utils.rnn import pad_sequence

PAD = 0

def random_games(cfg, count):
    # placeholder until the PDN reader lands
    return [torch.randint(1, cfg.n_moves, (cfg.max_plies - 3 * (i % 4),)) for i in range(count)]

def collate(games):
    moves = pad_sequence(games, batch_first = True, padding_value = PAD)
    return moves[:, :-1], moves[:, 1:]
