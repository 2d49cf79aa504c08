import numpy as np
import torch


def run():
    import train
    from landcover import tiles

    model = train.main(epochs=1).eval()
    x = torch.stack([tiles.ToyTiles()[i][0] for i in range(3)])
    out = model(x)
    assert out.shape == (3, len(tiles.CLASSES), tiles.TILE, tiles.TILE) and out.isfinite().all()
    return model, x


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()


def intent():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    assert model(x).shape[1] == 5
