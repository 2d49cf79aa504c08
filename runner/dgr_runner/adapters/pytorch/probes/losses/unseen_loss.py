"""What can be said of a script's loss when the run never got to it."""

from __future__ import annotations

import re

from dgr_runner.adapters.pytorch.probes import graph
from dgr_runner.laws.log import Log
from dgr_runner.opaque import Tensor

ANY_LOSS = re.compile(r"\b(?:nn|F|functional)\.(\w+Loss|\w+_loss|\w*cross_entropy\w*)\(")
# With one of these, the script may turn probabilities back before its loss gets them.
UNDOES = re.compile(r"torch\.log\(|\.log\(\)|\blogit\(")
LOGIT_LOSSES = {
    "CrossEntropyLoss": ("cross_entropy", "Softmax"),
    "cross_entropy": ("cross_entropy", "Softmax"),
    "BCEWithLogitsLoss": ("binary_cross_entropy_with_logits", "Sigmoid"),
    "binary_cross_entropy_with_logits": ("binary_cross_entropy_with_logits", "Sigmoid"),
}


def check_outputs_for_loss(log: Log, outputs: list[Tensor]) -> None:
    """For the only model of a script that names only one loss, and one that takes logits."""
    texts = [log.source.project.source(path) for path in log.source.loaded()]
    names = {name for text in texts for name in ANY_LOSS.findall(text)}
    node = graph.producer(outputs[0]) if len(outputs) == 1 else None
    if node is None or len(names) != 1 or not names <= LOGIT_LOSSES.keys() or any(map(UNDOES.search, texts)):
        return
    (name,) = names
    op, squashing = LOGIT_LOSSES[name]
    if graph.kind_of(node) != squashing:
        return log.sound(f"logits for {op}")
    log.report(
        "wrong-loss-input",
        f"{op} of {squashing.lower()}",
        f"the model now ends in `{squashing.lower()}`, and the script's only loss, `{name}`, expects logits",
        [*graph.sites_of(node), log.source.mention(rf"\.{name}\(")],
        requires=f"logits for {op}",
        alone=False,
        hint={
            "kind": "squashed",
            "op": op,
            "madeBy": squashing.lower(),
            "madeAt": [site for site in graph.sites_of(node) if site],
            "site": log.source.mention(rf"\.{name}\("),
        },
    )
