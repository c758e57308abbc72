"""Turns one file's imports, bases and calls into sightings."""

from typing import TypedDict

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.python import packages
from kg.scan.languages.python import values as v
from kg.scan.languages.python.definitions import Base
from kg.scan.languages.python.evaluation import Evaluator
from kg.scan.languages.python.statements import Import
from kg.scan.languages.python.terms import CLOSURE
from kg.scan.languages.python.values import Value
from kg.scan.project import Project
from kg.scan.reader import Edges, Sighting, Unresolved

_TYPE_ONLY = {"type_only": True}
_RUNS_TEXT = frozenset({"eval", "exec"})

_Targets = list[tuple[str, Ref]]


class References(TypedDict):
    imports: list[Import]
    bases: list[Base]
    calls: dict[str, dict[str, list[int]]]  # for each owner, the lines of each `label term`


def sightings(path: str, references: References, project: Project) -> Edges:
    linker = _Linker(path, project)
    yield from linker.imports(references["imports"])
    yield from linker.bases(references["bases"])
    yield from linker.calls(references["calls"])


class _Linker:
    def __init__(self, path: str, project: Project) -> None:
        self._path, self._project = path, project
        self._evaluator = Evaluator(project)

    def _package(self, predicate: str, dotted: str) -> _Targets:
        distribution = packages.distribution(dotted, self._project)
        return [(predicate, names.package("pypi", distribution))] if distribution else []

    def imports(self, imports: list[Import]) -> Edges:
        subject = names.file(self._path)
        for module, name, line, type_only in imports:
            edges = self._imported(module, name)
            if edges is None:
                joint = "." if name and not module.endswith(".") else ""
                yield Unresolved("imports", module + joint + name, line)
            for predicate, target in edges or ():
                if target != subject:
                    yield Sighting(subject, predicate, target, line, _TYPE_ONLY if type_only else None)

    def _imported(self, module: str, name: str) -> _Targets | None:
        modules = self._evaluator.modules
        found = self._evaluator.module(self._path, module)
        if found is None:
            found = modules.holder(self._path, module)
        elif name:
            child = modules.child(found, name)
            if found.kind != v.MODULE or (child and child.kind == v.MODULE):
                found = child
        if found is None or found.parts == ():
            return None
        if found.kind == v.MODULE:
            return [("imports", names.file(found.path))]
        if found.kind == v.OUTSIDE or modules.is_outside(found):
            return self._package("depends_on", found.name)
        return []

    def bases(self, bases: list[Base]) -> Edges:
        for class_, term, label, line in bases:
            subject = names.symbol(self._path, class_)
            found = self._evaluator.evaluate(self._path, term)
            known = [value for value in found if value.kind in (v.CLASS, v.OUTSIDE, v.BUILTIN)]
            if not known:
                yield Unresolved("implements", label, line)
            for base in known:
                target = names.symbol(base.path, base.name) if base.path else names.referent(base.name)
                if target != subject and target.name != "object":
                    yield Sighting(subject, "implements", target, line)

    def calls(self, calls: dict[str, dict[str, list[int]]]) -> Edges:
        known: dict[str, _Targets | None] = {"": None}
        for owner, sites in calls.items():
            subject = names.symbol_or_file(self._path, owner)
            for site, lines in sites.items():
                label, _, term = site.partition(" ")
                if term not in known:
                    try:
                        known[term] = self._called(term)
                    except RecursionError:  # a chain of hundreds of definitions must not cost the whole file
                        known[term] = None
                edges = known[term]
                for line in lines:
                    if edges is None:
                        yield Unresolved("calls", label, line)
                    else:
                        for predicate, target in edges:
                            yield Sighting(subject, predicate, target, line)

    def _called(self, term: str) -> _Targets | None:
        """A call's edges: None if its target is unknown, and empty if it needs none, as a builtin."""
        found = self._evaluator.evaluate(self._path, term)
        getters = [value for value in found if value.kind == v.PROPERTY]
        targets = [self._targets(value) for value in (*getters, *self._evaluator.settled(found))]
        edges = [edge for target in targets for edge in target or ()]
        return edges if edges or (targets and None not in targets) else None

    def _targets(self, value: Value) -> _Targets | None:
        if value.kind in (v.FUNCTION, v.CLASS, v.PROPERTY):
            return [("calls", names.symbol(value.path, value.name))]
        if value.kind == v.INSTANCE:
            methods = self._evaluator.methods(value, "__call__")
            return [("calls", names.symbol(method.path, method.name)) for method in methods] or None
        if value.kind == v.BUILTIN or value.name.startswith("builtins."):
            name = value.name.removeprefix("builtins.")
            return [("uses", names.referent(name))] if name in _RUNS_TEXT else []
        if value.kind == v.OUTSIDE:
            return [("uses", names.referent(value.name)), *self._package("uses", value.name)]
        return [] if value.kind in (v.FOREIGN, CLOSURE) else None
