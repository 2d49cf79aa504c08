"""Python's own errors, and the words that every framework uses. Each adapter's table ends with these."""

from __future__ import annotations

import re

from dgr_runner.errors.table import Messages, Row, Sign
from dgr_runner.protocol import Fact

PRECISIONS = {"float64": "double|float64", "float16": r"half|\bfloat16", "bfloat16": "bfloat16"}
FIRST_LINE = r"\A\s*.*"

MACHINE_FAULTS = (
    r"CU(BLAS|DNN|SOLVER|SPARSE|RAND|FFT)_(STATUS_)?(ALLOC(ATION)?_FAILED|NOT_INITIALIZED|ARCH_MISMATCH|SUBLIBRARY_\w+)",
    r"CUDNN_STATUS_INTERNAL_ERROR|cuDNN version incompatibility|DNN library initialization failed",
    r"no kernel image is available|driver version is insufficient|compiled with an unsupported toolchain",
    r"busy or unavailable|uncorrectable (ECC|NVLink)|CUDA driver initialization failed|CUDA unknown error",
    r"Cannot re-initialize CUDA|No space left on device",
    r"Failed to find C(\+\+)? compiler|Ninja is required",
)


def dtype_fact(found: re.Match[str]) -> Fact:
    named = [name for name, words in PRECISIONS.items() if re.search(words, found.string, re.IGNORECASE)]
    return {"kind": "dtype", "named": named}


COMMON = Messages(
    rows=(
        Row(r"^NameError:(?:.*?'(\w+)')?", lambda found: {"kind": "undefined-name", "name": found[1] or ""}),
        Row(
            r"^AttributeError: .* has no attribute ['\"](\w+)", lambda found: {"kind": "no-attribute", "name": found[1]}
        ),
        Row(r": .*(None|Absent|required|missing)", {"kind": "missing-value"}),
        Row(r"missing .*arguments?: '(\w+)'", lambda found: {"kind": "missing-argument", "name": found[1]}),
        Row(r"tuple|unpack|return_types", {"kind": "got-tuple"}),
        Row(r"^TypeError: .*float", {"kind": "got-float"}),
        Row(r"(?i): .*(size|shape|dimension|channels|broadcast|permute|dim\b|\b\dD\b)", {"kind": "about-shapes"}),
        Row(r"groups", {"kind": "about-groups"}),
        Row(
            r"\bStrided\b|\b[Ss]parse( coordinate| tensor|Tensor)|[Nn]ested ?[Tt]ensor|[Rr]agged",
            {"kind": "other-layout"},
        ),
    ),
    signs={
        Sign.UNPACKING: r"unpack",
        Sign.GOT_NONE: r"None",
        Sign.MISSING_ARGUMENTS: r"missing \d+ required.*",
        Sign.MISSING_FIELD: r"(?:Config|Args)' object has no attribute '(\w+)'",
        Sign.NUMBER_FOR_OBJECT: r"^'int' object (has no attribute|is not a mapping)",
        Sign.NOT_AN_INTEGER: r"cannot be interpreted as an integer",
        # Any job may meet these, since a project can import a second framework.
        Sign.OUT_OF_MEMORY: FIRST_LINE + r"(out of memory|can't allocate memory)",
        Sign.NO_GPU: FIRST_LINE + r"(CUDA enabled|NVIDIA driver|No CUDA GPUs|CUDA is not available|0 active drivers)",
        Sign.GPU_TAKEN: r"out of memory|busy or unavailable|ALLOC_FAILED",
        Sign.MACHINE_FAILED: FIRST_LINE + f"({'|'.join(MACHINE_FAULTS)})",
        Sign.NO_PROCESS_GROUP: FIRST_LINE + r"(?i:process group)",
        Sign.DENIED: FIRST_LINE + r"(Permission denied|Read-only file system|Operation not permitted)",
    },
)
