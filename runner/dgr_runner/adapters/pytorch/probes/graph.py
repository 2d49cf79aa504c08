"""Reads autograd's graph, in which each node remembers the line that made it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from dgr_runner.adapters.pytorch.probes.watching import Operation, Watcher
from dgr_runner.opaque import GraphNode, Tensor
from dgr_runner.protocol import Site

MOST_NODES = 50_000
REARRANGING = {
    *("View", "UnsafeView", "Reshape", "ReshapeAlias", "Permute", "Transpose", "T", "Squeeze", "Unsqueeze", "Expand"),
    *("Slice", "Select", "Index", "IndexSelect", "MaskedSelect", "Clone", "ToCopy", "Alias", "Unbind", "Split"),
    *("Stack", "Cat", "CopySlices", "_Move"),
}


class NodeMarks(Watcher):
    def operation(self, operation: Operation) -> None:
        for output in operation.outputs[:4]:
            if output.grad_fn is not None:
                output.grad_fn.metadata.setdefault("dgr", (operation.site, operation.built, operation.name))


def kind_of(node: GraphNode) -> str:
    """Such as `Softmax`."""
    return re.sub(r"Backward\d*$", "", type(node).__name__)


def sites_of(node: GraphNode) -> list[Site | None]:
    """Where the layer was made, if it is one, and where it ran."""
    site, built, _ = node.metadata.get("dgr", (None, None, ""))
    return [built, site]


def operation_of(node: GraphNode) -> str:
    return str(node.metadata.get("dgr", (None, None, ""))[2])


def parents_of(node: GraphNode) -> list[Any]:
    return [parent for parent, _ in node.next_functions if parent is not None]


def ancestors(*tensors: Any) -> Iterator[Any]:
    """Nearest first."""
    queue = [tensor.grad_fn for tensor in tensors if tensor.grad_fn is not None]
    seen = set(queue)
    for node in queue:
        yield node
        for parent in parents_of(node) if len(seen) < MOST_NODES else ():
            if parent not in seen:
                seen.add(parent)
                queue.append(parent)


def leaves(*tensors: Any) -> dict[int, Any]:
    """What a backward pass from these tensors gives a gradient to, by id."""
    found = [node.variable for node in ancestors(*tensors) if hasattr(node, "variable")]
    return {id(leaf): leaf for leaf in [*found, *(t for t in tensors if t.is_leaf and t.requires_grad)]}


def producer(tensor: Tensor) -> Any:
    """The node that computed the values, however they were rearranged since. Nothing if they are of several kinds."""
    frontier, found = [tensor.grad_fn] if tensor.grad_fn is not None else [], []
    seen = set(frontier)
    for node in frontier:
        if kind_of(node) not in REARRANGING:
            found.append(node)
        elif len(seen) < MOST_NODES:
            fresh = [parent for parent in parents_of(node) if parent not in seen]
            seen.update(fresh)
            frontier += fresh
    return found[0] if len(set(map(kind_of, found))) == 1 else None


def trail(tensor: Tensor, length: int = 6) -> list[Site | None]:
    """The lines that last worked on a tensor."""
    sites: list[Site | None] = []
    for node in ancestors(tensor):
        sites += [site for site in reversed(sites_of(node)) if site and site not in sites]
        if len(sites) >= length:
            break
    return sites
