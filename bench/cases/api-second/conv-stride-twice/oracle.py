import torch


def works():
    import runpy
    import sys

    sys.argv = ["train.py"]
    run = runpy.run_path("train.py")
    args = run["args"]
    for n in (2, 5):
        assert run["net"](torch.rand(n, args.frames, args.board, args.board)).shape == (n, 3)


def intent():
    import runpy
    import sys

    sys.argv = ["train.py"]
    run = runpy.run_path("train.py")
    conv = run["net"].eyes[2]
    assert conv.bias is None and conv.stride == (2, 2) and conv.kernel_size == (3, 3)
