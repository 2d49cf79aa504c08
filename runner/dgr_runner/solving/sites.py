"""The project's own calls of a definition, with each argument written out so that it stands alone."""

from __future__ import annotations

import ast
import builtins
import copy
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass

from dgr_runner.loading.project import Project
from dgr_runner.loading.rewrite import DEFINITIONS, FUNCTIONS
from dgr_runner.reading.syntax import called_name
from dgr_runner.solving.attempts import can_be_had
from dgr_runner.solving.sources import README, Sources, runs_when_imported
from dgr_runner.solving.use import Code
from dgr_runner.solving.writing import Writer

MOST_SITES = 12
DEEPEST = 6
LONGEST = 600


class NotAlone(Exception):
    """The expression needs something that only running its function gives."""


@dataclass
class Site:
    path: str
    module: ast.Module
    scope: ast.AST  # the function or module that holds it
    call: ast.Call


class CallSites:
    def __init__(self, project: Project, sources: Sources, writer: Writer) -> None:
        self._project = project
        self._sources = sources
        self._writer = writer
        self._found: dict[tuple[str, str], list[Site]] = {}
        self._had: dict[str, bool] = {}

    def of(self, name: str, owner: str = "") -> list[Site]:
        """Without a name, the calls of the instances of `owner`."""
        if (name, owner) not in self._found:
            trees = self._sources.trees(owner or name)
            sites = (site for path, tree in trees for site in _sites_in(path, tree, name, owner))
            self._found[name, owner] = list(sites)[:MOST_SITES]
        return self._found[name, owner]

    def arguments(self, site: Site, names: list[str]) -> dict[str, Code]:
        """Those that can be written out."""
        positional = site.call.args
        end = next((at for at, each in enumerate(positional) if isinstance(each, ast.Starred)), len(positional))
        given = {**dict(zip(names, positional[:end])), **{k.arg: k.value for k in site.call.keywords if k.arg}}
        found: dict[str, Code] = {}
        for name, node in given.items():
            try:
                text = ast.unparse(self._alone(node, site, site.call.lineno, 0))
            except NotAlone:
                continue
            if len(text) <= LONGEST and "\n" not in text and self._can_be_had(text):
                found[name] = Code(text)
        return found

    def _can_be_had(self, text: str) -> bool:
        if text not in self._had:
            self._had[text] = can_be_had(Code(text), self._writer)
        return self._had[text]

    def _alone(self, node: ast.expr, site: Site, line: int, depth: int) -> ast.expr:
        if depth > DEEPEST:
            raise NotAlone
        inner = {each.arg for each in ast.walk(node) if isinstance(each, ast.arg)}
        inner |= {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}

        def written_out(name: ast.Name) -> ast.expr:
            return name if name.id in inner else self._meaning(name.id, site, line, depth)

        replacing = type("Replacing", (ast.NodeTransformer,), {"visit_Name": staticmethod(written_out)})
        alone: ast.expr = replacing().visit(copy.deepcopy(node))
        return alone

    def _meaning(self, name: str, site: Site, line: int, depth: int) -> ast.expr:
        for scope in dict.fromkeys([site.scope, site.module]):
            before = line if scope is site.scope else None
            if binding := _last_binding(scope, name, before):
                return self._bound(name, *binding, Site(site.path, site.module, scope, site.call), depth)
        if not hasattr(builtins, name):
            raise NotAlone
        return ast.Name(name, ast.Load())

    def _bound(self, name: str, line: int, node: ast.AST | None, site: Site, depth: int) -> ast.expr:
        if isinstance(node, ast.expr):
            return self._alone(node, site, line, depth + 1)
        module = self._project.module_name(site.path)[1]
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            alias = next(each for each in node.names if (each.asname or each.name.partition(".")[0]) == name)
            if isinstance(node, ast.Import):
                spelled = self._writer.imported(alias.name if alias.asname else name)
            else:
                package = module if site.path.endswith("__init__.py") else module.rpartition(".")[0]
                try:
                    source = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
                except (ImportError, ValueError):
                    raise NotAlone from None
                spelled = self._writer.imported(source, alias.name)
        elif node and site.scope is site.module and self._can_import(site):
            spelled = self._writer.imported(module, name)
        else:
            raise NotAlone
        return ast.parse(spelled, mode="eval").body

    def _can_import(self, site: Site) -> bool:
        is_on_path = self._project.module_name(site.path)[0] in (self._project.root, self._writer.home)
        return is_on_path and site.path != README and not runs_when_imported(site.module)


def _own_nodes(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        yield child
        if not isinstance(child, (*DEFINITIONS, ast.Lambda)):
            yield from _own_nodes(child)


def _calls(node: ast.expr, name: str) -> bool:
    return isinstance(node, ast.Call) and called_name(node) == name


def _sites_in(path: str, tree: ast.Module, name: str, owner: str) -> Iterator[Site]:
    for scope in [tree, *(node for node in ast.walk(tree) if isinstance(node, FUNCTIONS))]:
        nodes = list(_own_nodes(scope))
        builds = [n for n in nodes if isinstance(n, ast.Assign) and not name and _calls(n.value, owner)]
        instances = {ast.unparse(build.targets[0]) for build in builds}
        for call in (node for node in nodes if isinstance(node, ast.Call)):
            if _calls(call, name) if name else instances and ast.unparse(call.func) in instances:
                yield Site(path, tree, scope, call)


def _pairs(target: ast.expr, value: ast.expr | None) -> Iterator[tuple[str, ast.expr | None]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, (ast.Tuple, ast.List)):
        items = getattr(value, "elts", [])
        for index, each in enumerate(target.elts):
            indexed = value and ast.Subscript(value, ast.Constant(index), ast.Load())
            yield from _pairs(each, items[index] if len(items) == len(target.elts) else indexed)


def _last_binding(scope: ast.AST, name: str, before: int | None) -> tuple[int, ast.AST | None] | None:
    """Its line, and the value, import or definition. No node stands for a value that cannot be written out."""
    found: list[tuple[int, ast.AST | None]] = []
    if isinstance(scope, FUNCTIONS):
        given = [*scope.args.args, *scope.args.kwonlyargs]
        defaults = [*[None] * (len(scope.args.args) - len(scope.args.defaults)), *scope.args.defaults]
        pairs = zip(given, [*defaults, *scope.args.kw_defaults])
        found += [(0, default) for argument, default in pairs if argument.arg == name]
    for node in _own_nodes(scope):
        if isinstance(node, (ast.Assign, ast.AnnAssign)):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found += [(node.lineno, value) for t in targets for bound, value in _pairs(t, node.value) if bound == name]
        elif isinstance(node, ast.For):
            first = next(iter(getattr(node.iter, "elts", [])), None)
            found += [(node.lineno, value) for bound, value in _pairs(node.target, first) if bound == name]
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            found += [(node.lineno, node) for a in node.names if (a.asname or a.name.partition(".")[0]) == name]
        elif isinstance(node, DEFINITIONS) and node.name == name:
            found.append((node.lineno, node))
    return next((each for each in reversed(found) if before is None or each[0] < before), None)
