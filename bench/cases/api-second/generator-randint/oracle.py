import torch


def works():
    import runpy
    import sys

    sys.argv = ["train.py"]
    run = runpy.run_path("train.py")
    args = run["args"]
    for n in (2, 5):
        assert run["net"](torch.rand(n, args.frames, args.board, args.board)).shape == (n, 3)

    from replay import Replay

    assert Replay(4, (1,)).explore(1, 1.0) in (0, 1, 2)


def intent():
    from replay import Replay

    memory = Replay(4, (1,))
    assert {memory.explore(1, 1.0) for _ in range(60)} == {0, 1, 2}
