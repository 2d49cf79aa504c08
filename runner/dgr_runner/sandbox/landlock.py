"""Has the Linux kernel refuse writes and TCP, which also stops native code that Python's audit hooks never see."""

from __future__ import annotations

import ctypes
import os
import struct
import sys

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
PR_SET_NO_NEW_PRIVS = 38
WRITE_FILE = 1 << 1
REMOVE_AND_MAKE = 0b1_1111_1111 << 4
REFER, TRUNCATE = 1 << 13, 1 << 14
BIND_AND_CONNECT_TCP = 0b11


def restrict(writable: list[str], write_only: list[str]) -> None:
    """In `write_only` folders no file may be made or removed. Does nothing where the kernel has no Landlock."""
    if sys.platform != "linux":
        return
    libc = ctypes.CDLL(None)
    abi = libc.syscall(CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if abi < 1:
        return
    writes = WRITE_FILE | REMOVE_AND_MAKE | (REFER if abi >= 2 else 0) | (TRUNCATE if abi >= 3 else 0)
    handled = struct.pack("QQ", writes, BIND_AND_CONNECT_TCP) if abi >= 4 else struct.pack("Q", writes)
    ruleset = libc.syscall(CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0)
    if ruleset < 0:
        return
    for folder in filter(os.path.isdir, [*writable, *write_only]):
        allowed = writes & (WRITE_FILE | TRUNCATE) if folder in write_only else writes
        descriptor = os.open(folder, os.O_PATH)
        libc.syscall(ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
        os.close(descriptor)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    libc.syscall(RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
