import torch


def works():
    import run

    model = run.main()
    assert model(torch.randint(1, 30, (3, 6)), torch.randint(1, 36, (3, 5))).shape == (3, 5, 36)


def intent():
    from nets.writer import Transliterator

    model = Transliterator()
    assert model.reader.gru.num_layers == 2
