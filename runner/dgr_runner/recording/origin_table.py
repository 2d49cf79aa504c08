"""Turns origins into the flat list that a reply holds."""

from __future__ import annotations

from dgr_runner.loading.project import Project
from dgr_runner.names import vocabulary
from dgr_runner.protocol import OriginRecord, Span, Variable
from dgr_runner.provenance.sizes import Origin, Place, Size


class OriginTable:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._indices: dict[Origin, int] = {}

    def add(self, origin: Origin) -> int:
        for ancestor in origin.ancestry():
            self._indices.setdefault(ancestor, len(self._indices))
        return self._indices[origin]

    def records(self) -> list[OriginRecord]:
        return [self._record(origin) for origin in self._indices]

    def _record(self, origin: Origin) -> OriginRecord:
        parents = [self._indices[parent] for parent in origin.parents if parent in self._indices]
        kind = origin.kind if len(parents) == len(origin.parents) else "unknown"
        record: OriginRecord = {"kind": kind, "value": int(origin.value), "parents": parents}
        if origin.label:
            record["label"] = origin.label
        if origin.site:
            record["site"] = origin.site
        if origin.place:
            record["span"] = self._span(origin.place)
        if origin.scope:
            record["scope"] = [self._variable(text, value) for text, value in origin.scope]
        return record

    def _variable(self, text: str, value: int) -> Variable:
        variable: Variable = {"text": text, "value": int(value)}
        if text.rpartition(".")[2] in vocabulary.INPUT_SIDE:
            variable["isImageSide"] = True
        origin = value.origin if isinstance(value, Size) else None
        # A variable counts as related to a size when it holds a copy of something in that size's history.
        while origin and origin not in self._indices and origin.kind in ("passed", "measured"):
            origin = origin.parents[0]
        if origin in self._indices:
            variable["origin"] = self._indices[origin]
        return variable

    def _span(self, place: Place) -> Span:
        path, line, start, end_line, end = place
        lines = self._project.source(path).split("\n")

        def column(row: int, offset: int) -> int:
            prefix = "".join(lines[row - 1 : row]).encode()[:offset].decode(errors="ignore")
            return len(prefix.encode("utf-16-le")) // 2

        return {
            "path": path,
            "line": line,
            "column": column(line, start),
            "endLine": end_line,
            "endColumn": column(end_line, end),
        }
