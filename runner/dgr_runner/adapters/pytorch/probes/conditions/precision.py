"""Precision: a model runs, and stays finite, in the half precision that the project uses."""

from __future__ import annotations

import ast
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from dgr_runner.adapters.pytorch.autocast import USES_AUTOCAST
from dgr_runner.adapters.pytorch.messages import PYTORCH
from dgr_runner.adapters.pytorch.probes.non_finite import NonFinite
from dgr_runner.adapters.pytorch.probes.subject import ModuleSubject
from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.adapters.pytorch.tensors import map_tensors, tensors_in
from dgr_runner.errors.table import Sign
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Args, Function
from dgr_runner.protocol import Hint, Site
from dgr_runner.reading.source import says

SLOWEST_FLOPS = 1_000_000_000  # half precision is emulated on most CPUs
# A GPU runs these in single precision under autocast, and the CPU does not.
WIDENED = {
    *("softmax", "log_softmax", "layer_norm", "group_norm", "normalize", "norm", "sum", "cumsum", "prod", "cumprod"),
    *("exp", "expm1", "log", "log1p", "log2", "log10", "pow", "rpow", "rsqrt", "reciprocal", "rtruediv", "rdiv"),
    *("softplus", "softmin", "cosine_similarity", "cdist", "acos", "asin", "tan", "sinh", "cosh", "logsumexp"),
}


class _LikeGpu(TorchFunctionMode):
    def __torch_function__(self, function: Function, types: object, args: Args = (), kwargs: Any = None) -> Any:
        if getattr(function, "__name__", "").removeprefix("__").removesuffix("__") in WIDENED:
            args = map_tensors(args, lambda t: t.float() if t.dtype in (torch.float16, torch.bfloat16) else t)
        return function(*args, **(kwargs or {}))


def check(subject: ModuleSubject) -> None:
    source, log = subject.log.source, subject.log
    used_at = source.mention(USES_AUTOCAST)
    device = tensors_in(subject.inputs)[0].device.type
    if used_at is None or (device == "cpu" and subject.flops > SLOWEST_FLOPS):
        return log.sound("half precision") if used_at is None else None
    is_brain = source.mention(r"bfloat16|bf16") and not source.mention(r"(?<!b)float16|GradScaler|(?<!bf)16-mixed")
    name = "bfloat16" if is_brain else "float16"
    overflow = NonFinite(Log(source), certain=False)
    try:
        with torch.autocast(device, getattr(torch, name)), _LikeGpu():
            outputs = subject.run(True, [overflow])
    except (RuntimeError, ValueError) as error:
        frames = source.project.frames(error.__traceback__)
        overflows = PYTORCH.states(error, "overflow")
        # The CPU lacks kernels that a GPU has, so only these are the model's own fault.
        is_own_fault = overflows or PYTORCH.shows(error, Sign.MIXED_PRECISIONS)
        if frames and (device != "cpu" or (is_own_fault and not _is_in_layer(error))):
            message = f"`{subject.name}` fails under {name} autocast: {str(error).splitlines()[0]}"
            _report(
                subject,
                message,
                [*reversed(frames), used_at],
                {"kind": "overflow" if overflows else "mixed-precisions"},
            )
        else:
            log.unchecked("the law `precision`", f"this machine cannot run it under {name} autocast")
        return None
    overflow.check_outputs(outputs)
    for found in overflow.log.result()["observations"]:
        sites: list[Site | None] = list(found["sites"])
        # No guard against a zero mends what only half precision spoils.
        hint: Hint = {"kind": "non-finite", "op": "", "atZero": False}
        return _report(subject, f"under {name} autocast, {found['message']}", [*sites, used_at], hint)
    return log.sound("half precision")


def _is_in_layer(error: BaseException) -> bool:
    """The framework's own layers work under a GPU's autocast, whatever they do on this CPU."""
    traceback = error.__traceback__
    names = []
    while traceback:
        names.append(traceback.tb_frame.f_code.co_filename)
        traceback = traceback.tb_next
    last = next(name for name in reversed(names) if "dgr_runner" not in name and "overrides" not in name)
    return "/torch/nn/" in last.replace("\\", "/")


def _report(subject: ModuleSubject, message: str, sites: list[Site | None], hint: Hint) -> None:
    subject.log.report(
        "autocast-failure", subject.name, message, sites, "half precision", hint["kind"] == "overflow", hint=hint
    )


class UnsafeUnderAutocast(Watcher):
    """A GPU refuses `binary_cross_entropy` under autocast, which is off when the script runs on a CPU."""

    def operation(self, operation: Operation) -> None:
        if operation.name != "binary_cross_entropy":
            return
        source = self.log.source
        for caller in source.callers():
            for node in reversed(source.enclosing(caller)):
                header = " ".join(map(ast.unparse, node.items)) if isinstance(node, ast.With) else ""
                if "autocast" in header:
                    if not says(r"enabled=False|'cpu'", header):
                        message = (
                            "`binary_cross_entropy` raises under autocast on a GPU; its `with_logits` form is safe"
                        )
                        block: Site = {"path": caller["path"], "line": node.lineno}
                        sites = [operation.site, operation.built, block]
                        self.log.report(
                            "autocast-failure", "binary_cross_entropy", message, sites, hint={"kind": "unsafe"}
                        )
                    return
