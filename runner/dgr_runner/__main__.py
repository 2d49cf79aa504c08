"""`python -m dgr_runner [DESCRIPTOR]` reads requests from standard input and answers on the descriptor (default 1).

With `DESCRIPTOR SOCKET SECONDS` it then stays, and serves that socket until it has been idle for so long.
"""

from __future__ import annotations

import os
import sys

from dgr_runner.server.client import Client, take_descriptors
from dgr_runner.server.resident import Resident
from dgr_runner.server.zygote import Zygote


def main() -> None:
    descriptor, *residence = sys.argv[1:] or ["1"]
    client = Client(*take_descriptors(int(descriptor)))
    zygote = Resident(client, residence[0], float(residence[1])) if residence else Zygote(client)
    try:
        zygote.serve()
    except SystemExit as stop:
        os._exit(1 if stop.code else 0)
    os._exit(0)  # a framework's own shutdown takes longer than most jobs


main()
