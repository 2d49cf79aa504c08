"""`python -m dgr_runner [DESCRIPTOR]` reads requests from standard input and answers on the descriptor (default 1)."""

from __future__ import annotations

import os
import sys

from dgr_runner.server.zygote import Zygote


def main() -> None:
    requests = os.dup(0)
    replies = os.dup(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    # Models print and prompt, so they get none of the descriptors that carry the protocol.
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    if len(sys.argv) > 1 and int(sys.argv[1]) > 2:
        os.close(int(sys.argv[1]))
    Zygote(requests, replies).serve()
    os._exit(0)  # a framework's own shutdown takes longer than most jobs


main()
