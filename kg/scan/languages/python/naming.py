"""Which symbols a reference names. A variable is named as itself, whatever it holds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.scan.languages.python import terms as t
from kg.scan.languages.python import values as v
from kg.scan.languages.python.evaluation import Evaluator, class_of
from kg.scan.languages.python.values import Value, Values
from kg.scan.project import Project

# In the term of a name that only imports bind, or that has a fallback for when they fail.
_IMPORTED = re.compile(r"@(\S+) \.(\w+)(?= [@^!$|CFP]|$)")
_DEFINED = (t.CLASS, t.FUNCTION, t.PROPERTY)
# Values that may have members which no class statement shows.
_OPEN = frozenset({v.INSTANCE, v.CLASS, v.SUPER, v.MODULE, v.FUNCTION, t.CLOSURE, t.CALLABLE})


class Named(NamedTuple):
    path: str
    name: str
    is_variable: bool


class Naming(NamedTuple):
    symbols: tuple[Named, ...] = ()
    possible: str = ""  # the name, if it may be that of some other symbol
    submodule: str = ""  # the file that the name is, if it is a package's attribute
    package: str = ""  # that package's file


class Names:
    def __init__(self, project: Project, evaluator: Evaluator) -> None:
        self._project, self._evaluator = project, evaluator
        self._holders: dict[tuple[str, str], Values] = {}

    def holders(self, path: str, term: str) -> Values:
        """What a term may be. Few holders stand before most of a file's attributes, so each is kept."""
        if (found := self._holders.get((path, term))) is None:
            found = self._holders[path, term] = self._evaluator.settled(self._evaluator.evaluate(path, term))
        return found

    def of(self, path: str, reference: str) -> Naming:
        holder, _, last = reference.rpartition(" ")
        sign, name = last[:1], last[1:]
        if sign == t.GLOBAL:
            return Naming(self._global(path, name))
        if holder == t.BLANK:
            return Naming(possible=name if sign == t.ATTRIBUTE else "")
        if sign == t.FIXTURE:
            fixtures = self._evaluator.evaluate(path, last)
            return Naming(tuple(Named(fixture.path, fixture.name, False) for fixture in fixtures))
        holders = self.holders(path, holder)
        if sign == t.KEYWORD:
            return Naming(tuple(field for value in holders for field in self._filled_field(value, name)))
        if sign == t.STORED:
            return Naming(tuple(member for value in holders for member in self._members(value, name)))
        found = [self._attribute(value, name) for value in holders]
        if len(found) == 1 and found[0]:
            return Naming(found[0])
        is_open = any(not named and value.kind in _OPEN for value, named in zip(holders, found, strict=True))
        if is_open and len(holders) == 1 and (child := self._submodule(holders[0], name)):
            return Naming(submodule=child.path, package=holders[0].path)
        symbols = tuple(dict.fromkeys(symbol for named in found for symbol in named))
        return Naming(symbols, name if is_open or not holders or v.INHERITED in holders else "")

    def _submodule(self, package: Value, name: str) -> Value | None:
        child = self._evaluator.modules.child(package, name) if package.kind == v.MODULE else None
        return child if child and child.kind == v.MODULE else None

    def _attribute(self, holder: Value, name: str) -> tuple[Named, ...]:
        if holder.kind == v.MODULE:
            return self._global(holder.path, name)
        return self._members(holder, name)[:1]

    def _global(self, path: str, name: str) -> tuple[Named, ...]:
        def compute() -> tuple[Named, ...]:
            term = self._project.entry(path, name)
            if term is not None:
                return tuple(self._bound(path, name, term))
            starred = (self._global(module.path, name) for module in self._evaluator.exporting(path, name))
            return next(filter(None, starred), ())

        return self._project.memo(("python named", path, name), compute, ())

    def _bound(self, path: str, name: str, term: str) -> Iterator[Named]:
        """The symbols behind one entry of an outline: its own, or those that it imports."""
        if term.startswith(t.VARIABLE):
            yield Named(path, name, True)
            return
        for token in term.split(" "):
            if token[1:] == name and token[0] in _DEFINED:
                yield Named(path, name, False)
                break
        for dotted, imported in _IMPORTED.findall(term) if t.IMPORT in term else ():
            module = self._evaluator.module(path, dotted)
            if module and module.kind == v.MODULE:
                yield from self._global(module.path, imported)

    def _members(self, holder: Value, name: str) -> tuple[Named, ...]:
        """The member that a name is, and after a field, those of the bases that are the same slot."""
        if holder.kind not in (v.INSTANCE, v.CLASS, v.SUPER):
            return ()
        class_, skip = class_of(holder), int(holder.kind == v.SUPER)

        def compute() -> tuple[Named, ...]:
            fields: list[Named] = []
            for base, term in self._evaluator.lineage(class_, name, skip):
                if term is None:
                    continue
                for found in self._bound(base.path, f"{base.name}.{name}", term):
                    if not found.is_variable:  # setting a base's property makes no field
                        return (found,) if not fields or term.startswith(t.PROPERTY) else tuple(fields)
                    fields.append(found)
            return tuple(fields)

        return self._project.memo(("python members", class_, name, skip), compute, ())

    def _filled_field(self, callee: Value, keyword: str) -> tuple[Named, ...]:
        """The field that a keyword fills, in a class whose `__init__` is generated, as a dataclass's is."""
        if callee.kind != v.CLASS or self._members(callee, "__init__") or self._members(callee, "__new__"):
            return ()
        return tuple(member for member in self._members(callee, keyword)[:1] if member.is_variable)
