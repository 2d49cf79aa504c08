"""Which names in a file stand for imports."""

from __future__ import annotations

from collections import defaultdict

import libcst as cst
from libcst.helpers import get_full_name_for_node
from libcst.metadata import ImportAssignment, MetadataWrapper, ScopeProvider


def bound_by(statement: cst.Import | cst.ImportFrom) -> list[tuple[str, str, cst.ImportAlias]]:
    """For each thing that the statement imports: its local name, its qualified name, and its node."""
    if isinstance(statement.names, cst.ImportStar):
        return []
    prefix = ""
    if isinstance(statement, cst.ImportFrom):
        prefix = f"{'.' * len(statement.relative)}{get_full_name_for_node(statement.module or '')}."
    return [
        (each.evaluated_alias or each.evaluated_name, prefix + each.evaluated_name, each) for each in statement.names
    ]


class Bindings:
    def __init__(self, text: str) -> None:
        wrapper = MetadataWrapper(cst.parse_module(text), unsafe_skip_copy=True)
        self.module = wrapper.module
        self.imports: dict[str, set[str]] = defaultdict(set)  # the qualified names of each local name
        self.uses: set[cst.CSTNode] = set()
        self.unclear: set[str] = set()  # undefined somewhere, or not always just that import

        for scope in {scope for scope in wrapper.resolve(ScopeProvider).values() if scope}:
            for assignment in scope.assignments:
                if isinstance(assignment, ImportAssignment):
                    self._add(assignment.node)
            for access in scope.accesses:
                imported = {isinstance(referent, ImportAssignment) for referent in access.referents}
                if imported == {True}:
                    self.uses.add(access.node)
                elif imported != {False} and isinstance(access.node, cst.Name):
                    self.unclear.add(access.node.value)

    def _add(self, statement: cst.CSTNode) -> None:
        assert isinstance(statement, (cst.Import, cst.ImportFrom))
        for local, qualified, _ in bound_by(statement):
            if "." in local:  # `import torch.nn` binds `torch`, and no alias can say that
                self.unclear.add(local.split(".")[0])
            else:
                self.imports[local].add(qualified)
