import sys

import numpy as np
import torch


def run():
    sys.argv = ["train.py"]
    import signs
    import train

    images = np.random.randint(0, 255, (7, 45, 51, 3), dtype=np.uint8)
    data = signs.Signs(images, np.arange(7) * 7, train.args.img_size, augment=True)
    loader = torch.utils.data.DataLoader(data, 4)
    assert np.isfinite(train.train(loader))
    train.validate(loader)
    x, _ = next(iter(loader))
    model = train.model.eval()
    assert model(x).shape == (4, 43)
    return model, x


def works():
    torch.manual_seed(0)
    np.random.seed(0)
    model, x = run()
    assert torch.equal(model(x), model(x))
