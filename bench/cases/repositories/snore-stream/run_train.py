import torch
from hparams import hp
from model import SnoreNet
from nights import chunks


def main():
    net = SnoreNet()
    crit = torch.nn.BCEWithLogitsLoss()
    optimizer = torch.optim.RMSprop(net.parameters(), lr=hp.lr)
    net.train()
    for i, (feats, lab) in enumerate(chunks()):
        optimizer.zero_grad()
        out = net(feats)
        loss = crit(out, lab)
        loss.backward()
        optimizer.step()
        print("chunk {} loss {:.4f}".format(i, loss.item()))
    return net


if __name__ == "__main__":
    main()
