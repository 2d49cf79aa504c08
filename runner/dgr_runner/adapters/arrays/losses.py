"""Losses that run without an error and train the wrong thing."""

from __future__ import annotations

import re
from typing import Any

from dgr_runner.adapters.arrays.table import Arrays, Maker, shape_of
from dgr_runner.loading.project import Project
from dgr_runner.opaque import Tensor
from dgr_runner.protocol import Hint, Observation, Site

SQUASHES = ("softmax", "sigmoid")
# Each loss that applies an activation itself, with that activation.
TAKES_LOGITS = {
    **dict.fromkeys(("softmax_cross_entropy", "softmax_cross_entropy_with_integer_labels", "log_softmax"), "softmax"),
    "sigmoid_binary_cross_entropy": "sigmoid",
}
SPELLS_AN_AXIS = re.compile(r"None|newaxis|expand_dims|reshape|keepdims|\.T\b")


class LossWatcher:
    def __init__(self, project: Project, arrays: Arrays) -> None:
        self.observations: list[Observation] = []
        self._project = project
        self._arrays = arrays

    def operation(self, op: str, operands: list[Tensor], site: Site | None, in_model: bool) -> None:
        if not operands or not site:
            return
        maker = self._arrays.maker(operands[0])
        if maker and maker.kind == TAKES_LOGITS.get(op):
            message = f"`{op}` expects logits and gets the output of `{maker.kind}`, which it applies a second time"
            made_at = [maker.site] if maker.site else []
            hint: Hint = {"kind": "squashed", "op": op, "madeBy": maker.kind, "madeAt": made_at}
            self._report("wrong-loss-input", f"{op} of {maker.kind}", message, [maker.site, site], hint)
        if op == "sub" and len(operands) == 2 and not in_model:
            self._difference(operands, site)

    def cross_entropy(
        self, op: str, scores: Tensor, from_logits: bool, recovers_logits: bool, site: Site | None
    ) -> None:
        """`recovers_logits` is whether the framework undoes an activation that the loss did not expect."""
        maker = self._arrays.maker(scores)
        if maker is None:
            return
        hint: Hint = {"kind": "from-logits", "op": op, "madeBy": maker.kind, "site": site, "built": maker.site}
        if maker.kind == "softmax" and shape_of(scores)[-1:] == [1]:
            message, hint = f"`{op}` gets a softmax over one unit, which is always 1", {"kind": "one-unit"}
        elif maker.kind == "logits" and not from_logits:
            message = f"`{op}` expects probabilities and gets logits: the last layer has no activation"
        elif maker.kind in SQUASHES and from_logits and not recovers_logits:
            message = f"`{op}` expects logits and gets the output of `{maker.kind}`, which it applies a second time"
        else:
            return
        self._report("wrong-loss-input", f"{op} of {maker.kind}", message, [maker.site, site], hint)

    def _difference(self, operands: list[Tensor], site: Site) -> None:
        flags = [self._arrays.from_model(operand) for operand in operands]
        prediction, target = operands if flags[0] else operands[::-1]
        short, long = sorted((shape_of(prediction), shape_of(target)), key=len)
        source = self._project.source(site["path"]).split("\n")[site["line"] - 1]
        if sum(flags) != 1 or len(short) != 1 or long != [*short, 1] or short == [1] or SPELLS_AN_AXIS.search(source):
            return
        message = (
            f"`-` broadcasts predictions of shape {shape_of(prediction)} against {shape_of(target)} into {short * 2}, "
            "so predictions meet targets that are not theirs"
        )
        hint: Hint = {
            "kind": "broadcast",
            "op": "sub",
            "prediction": shape_of(prediction),
            "target": shape_of(target),
            "predictionFirst": flags[0],
        }
        maker = self._arrays.maker(prediction)
        sites = [site, maker.site if maker else None]
        self._report("loss-broadcast", site["path"], message, sites, hint)

    def _report(self, rule: str, subject: str, message: str, sites: list[Site | None], hint: Hint) -> None:
        if not any(known["subject"] == subject for known in self.observations):
            places = [site for site in sites if site]
            self.observations.append(
                {"rule": rule, "subject": subject, "message": message, "sites": places, "hint": hint, "alone": True}
            )


def maker_of(op: str, settings: dict[str, Any], site: Site | None) -> Maker:
    """Whether a step gives probabilities or logits, where that is certain."""
    activation = getattr(settings.get("activation"), "__name__", None)
    if op.lower() in SQUASHES or activation in SQUASHES:
        return Maker(str(activation or op.lower()), site)
    is_weighted = op == "Dense" or re.fullmatch(r"Conv\dD", op)
    return Maker("logits" if is_weighted and activation == "linear" else op, site)
