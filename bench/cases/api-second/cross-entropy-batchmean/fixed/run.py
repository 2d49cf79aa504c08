import torch
import torch.nn as nn

import hparams as hp
from nets.writer import Transliterator


def main():
    model = Transliterator()
    optimizer = torch.optim.Adam(model.parameters(), lr=hp.LEARNING_RATE)
    criterion = nn.CrossEntropyLoss(ignore_index=0, label_smoothing=0.1, reduction="mean")
    word = torch.randint(1, hp.LATIN, (4, 9))
    spelling = torch.randint(1, hp.CYRILLIC, (4, 8))
    logits = model(word, spelling[:, :-1])
    loss = criterion(logits.transpose(1, 2), spelling[:, 1:])
    loss.backward()
    optimizer.step()
    return model


if __name__ == "__main__":
    main()
