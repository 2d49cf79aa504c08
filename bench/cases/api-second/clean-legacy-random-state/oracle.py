import torch


def works():
    import runpy
    import sys

    sys.argv = ["train.py"]
    run = runpy.run_path("train.py")
    args = run["args"]
    for n in (2, 5):
        assert run["net"](torch.rand(n, args.frames, args.board, args.board)).shape == (n, 3)

    from replay import Explorer

    assert Explorer(1).moves(4).shape == (4,)
