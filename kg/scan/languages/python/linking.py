"""Turns one file's imports, bases, uses and wiring into sightings."""

from collections.abc import Mapping
from typing import NamedTuple, TypedDict

from kg.model import names
from kg.model.names import Ref
from kg.model.vocabulary import IMPORTS_STANDARD
from kg.scan.languages.python import packages
from kg.scan.languages.python import values as v
from kg.scan.languages.python.calls import Import
from kg.scan.languages.python.definitions import Base
from kg.scan.languages.python.evaluation import Evaluator
from kg.scan.languages.python.naming import Names, Naming
from kg.scan.languages.python.terms import ATTRIBUTE, CLOSURE, GLOBAL
from kg.scan.languages.python.values import Value
from kg.scan.languages.python.wired import Wired, Wirer
from kg.scan.project import Project
from kg.scan.reader import TOP_LEVEL, Edges, Possible, Sighting, Unresolved

_RUNS_TEXT = frozenset({"eval", "exec"})

_Targets = list[tuple[str, Ref]]


class References(TypedDict):
    imports: list[Import]
    bases: list[Base]
    # By reference, or for a call by its reference, label and term with tabs between: each owner's lines.
    uses: dict[str, dict[str, list[int]]]
    wired: list[Wired]


class _Meaning(NamedTuple):
    """What one use gives, wherever in the file it stands."""

    edges: _Targets
    naming: Naming
    is_unresolved: bool = False


def sightings(path: str, references: References, project: Project) -> Edges:
    linker = _Linker(path, project)
    yield from linker.imports(references["imports"])
    yield from linker.bases(references["bases"])
    yield from linker.uses(references["uses"])
    for wired in references["wired"]:
        yield from linker.wirer.sightings(wired)


class _Linker:
    def __init__(self, path: str, project: Project) -> None:
        self._path, self._project, self._file = path, project, names.file(path)
        self._evaluator = Evaluator(project)
        self._names = Names(project, self._evaluator)
        self._imported: dict[str, Mapping[str, bool] | None] = {path: None}  # each with its import's detail
        self.wirer = Wirer(path, self._evaluator, self._names)

    def _package(self, predicate: str, dotted: str) -> _Targets:
        distribution = packages.distribution(dotted, self._project)
        return [(predicate, names.package("pypi", distribution))] if distribution else []

    def imports(self, imports: list[Import]) -> Edges:
        for module, name, line, type_only, lazy in imports:
            edges = self._import_edges(module, name)
            if edges is None:
                joint = "." if name and not module.endswith(".") else ""
                yield Unresolved("imports", module + joint + name, line)
            detail = {"type_only": type_only, "lazy": lazy} if type_only or lazy else None
            for predicate, target in edges or ():
                if target != self._file:
                    self._imported[target.name] = self._imported.get(target.name, detail) and detail
                    yield Sighting(self._file, predicate, target, line, detail)

    def _import_edges(self, module: str, name: str) -> _Targets | None:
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
            standard = [(IMPORTS_STANDARD, names.standard(one)) for one in packages.standard(module, name)]
            return self._package("depends_on", found.name) or standard
        return []

    def bases(self, bases: list[Base]) -> Edges:
        for class_, term, reference, label, line in bases:
            subject = names.symbol(self._path, class_)
            known = [
                names.symbol(base.path, base.name) if base.path else names.referent(base.name)
                for base in self._evaluator.evaluate(self._path, term)
                if base.kind in (v.CLASS, v.OUTSIDE, v.BUILTIN)
            ]
            variables = _variables(self._names.of(self._path, reference)) if reference else []
            if not known and not variables:
                yield Unresolved("implements", label, line)
            for target in known or variables:
                if target != subject and target.name != "object":
                    yield Sighting(subject, "implements", target, line)
            for variable in variables if known else ():
                yield Sighting(subject, "mentions", variable, line)

    def uses(self, uses: dict[str, dict[str, list[int]]]) -> Edges:
        for use, owners in uses.items():
            reference, _, call = use.partition("\t")
            label, _, term = call.partition("\t")
            try:
                meaning = self._call(reference, term) if call else self._mention(reference)
            except RecursionError:  # a chain of hundreds of definitions must not cost the whole file
                meaning = _Meaning([], Naming(), bool(call))
            edges, (_, possible, submodule, package), is_unresolved = meaning
            if submodule and package != self._path and not self._is_on_an_import(submodule):
                # `import shop`, then `shop.db`: it is as lazy or as type-only as the package's import.
                first = min(line for lines in owners.values() for line in lines)
                yield Sighting(
                    self._file, "imports", names.file(submodule), first, self._imported.get(package)
                )
            for owner, lines in owners.items() if edges or possible or is_unresolved else ():
                subject = names.symbol_or_file(self._path, owner)
                for line in lines:
                    for predicate, target in edges:
                        yield Sighting(subject, predicate, target, line)
                    if possible:
                        yield Possible(possible, "calls" if call else "mentions", owner, line)
                    if is_unresolved:
                        yield Unresolved("calls", label, line)

    def _is_on_an_import(self, module: str) -> bool:
        """Whether an import statement names a file, or runs through it as `import a.b.c` does through `b`."""
        folder, _, name = module.rpartition("/")
        below = (path for path in self._imported if path != self._path and path.startswith(f"{folder}/"))
        return module in self._imported or (name.startswith("__init__.") and any(below))

    def _mention(self, reference: str) -> _Meaning:
        naming = self._names.of(self._path, reference)
        return _Meaning([("mentions", names.symbol(path, name)) for path, name, _ in naming.symbols], naming)

    def _call(self, reference: str, term: str) -> _Meaning:
        """A variable is what is called, as one that a factory made, unless it is known to hold a symbol."""
        naming = self._names.of(self._path, reference) if reference else Naming()
        holder, _, last = reference.rpartition(" ")
        if holder and term == reference and last[0] == ATTRIBUTE:
            found = self._evaluator.attribute_of(
                self._path, self._names.holders(self._path, holder), last[1:]
            )
        else:
            found = self._evaluator.evaluate(self._path, term)
        getters = [value for value in found if value.kind == v.PROPERTY]
        targets = [self._targets(value) for value in (*getters, *self._evaluator.settled(found))]
        edges = [edge for target in targets for edge in target or ()]
        verb = "mentions" if any(predicate == "calls" for predicate, _ in edges) else "calls"
        edges += [(verb, variable) for variable in _variables(naming)]
        is_unresolved = not edges and (not targets or None in targets)
        if is_unresolved and not holder and last.startswith(GLOBAL) and not naming.symbols:
            naming = Naming(possible=TOP_LEVEL + last[1:])
        return _Meaning(edges, naming, is_unresolved)

    def _targets(self, value: Value) -> _Targets | None:
        """The edges of a call of a value: None if that is unknown, and empty if it needs none."""
        if value.kind in (v.FUNCTION, v.CLASS, v.PROPERTY):
            return [("calls", names.symbol(value.path, value.name))]
        if value.kind == v.INSTANCE:
            methods = self._evaluator.methods(value, "__call__")
            return [("calls", names.symbol(method.path, method.name)) for method in methods] or None
        if value.kind == v.FOREIGN:
            return []
        if value.kind == v.BUILTIN or value.name.startswith("builtins."):
            name = value.name.removeprefix("builtins.")
            return [("uses", names.referent(name))] if name in _RUNS_TEXT else []
        if value.kind == v.OUTSIDE:
            return [("uses", names.referent(value.name)), *self._package("uses", value.name)]
        return [] if value.kind == CLOSURE else None


def _variables(naming: Naming) -> list[Ref]:
    return [names.symbol(path, name) for path, name, is_variable in naming.symbols if is_variable]
