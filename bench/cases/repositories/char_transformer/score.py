import torch
from torch.nn.utils.rnn import pad_sequence


@torch.no_grad()
def score_lines(model, lines):
    """Returns the log-likelihood of each line of text."""
    model.eval()
    tokens = pad_sequence([torch.tensor(list(line.encode())) for line in lines], batch_first=True)
    padding = tokens == 0
    logits, _ = model(tokens[:, :-1], padding_mask=padding[:, :-1])
    picked = logits.log_softmax(-1).gather(2, tokens[:, 1:, None]).squeeze(2)
    return picked.masked_fill(padding[:, 1:], 0).sum(1)
