"""Has the operating system confine this process for good, which also stops native code."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from typing import Callable, Literal

from dgr_runner.sandbox.system.policy import Policy

Confinement = Literal["landlock", "bubblewrap", "seatbelt", "none"]
MEANS: dict[Confinement, Callable[[Policy], bool]] = {}
if sys.platform == "linux":
    from dgr_runner.sandbox.system import bubblewrap, landlock

    MEANS = {"landlock": landlock.restrict, "bubblewrap": bubblewrap.restrict}
elif sys.platform == "darwin":
    from dgr_runner.sandbox.system import seatbelt

    MEANS = {"seatbelt": seatbelt.restrict}


def confine(policy: Policy, outside: str) -> Confinement:
    """`outside` is a folder of ours that the policy leaves out. A means counts only if writing there then fails."""
    _start_openmp()
    working = (name for name, restrict in MEANS.items() if restrict(policy) and not _can_write(outside))
    # The Action starts the whole runner under bubblewrap, and says so.
    return next(working, "bubblewrap" if os.environ.get("DGR_UNDER_BUBBLEWRAP") else "none")


def _can_write(folder: str) -> bool:
    trial = os.path.join(folder, f"trial-{os.getpid()}")
    try:
        os.mkdir(trial)
    except OSError:
        return False
    os.rmdir(trial)
    return True


def _start_openmp() -> None:
    """Intel's and LLVM's register each process in /dev/shm as they start, and some releases abort if they cannot."""
    for library in ("libiomp5.so", "libomp.so") if sys.platform == "linux" else ():
        with contextlib.suppress(OSError):
            ctypes.CDLL(library, os.RTLD_NOLOAD).omp_get_max_threads()
