"""Ruby's constants and methods, as lexical scope and ancestry find them."""

import re
from collections.abc import Iterator, Sequence

from kg.model import limits, names
from kg.model.names import Ref
from kg.scan.languages.ruby.gems import CORE_CONSTANTS
from kg.scan.languages.ruby.references import Value
from kg.scan.manifests.declared import squashed
from kg.scan.project import Project

Side = tuple[str, str]  # a class or module, and "#" for its instances or "." for itself

TEST_FOLDERS = ("test", "spec", "tests", "features")
IN_TESTS = re.compile(rf"(?:^|/)(?:{'|'.join(TEST_FOLDERS)}|examples?|benchmarks?)/")


class Constants:
    """The repository's constants. Those defined by tests and examples are seen only by tests and examples."""

    def __init__(self, project: Project, in_tests: bool) -> None:
        self._project = project
        self._in_tests = in_tests

    def _files(self, key: str) -> list[str]:
        def visible() -> list[str]:
            files = self._project.declaring(key)
            return [
                f
                for f in files
                if self._in_tests or not IN_TESTS.search(f.rpartition("lib/")[0] if "lib/" in f else f)
            ]

        return self._project.memo((key, self._in_tests), visible, [])

    def exists(self, name: str) -> bool:
        return name not in CORE_CONSTANTS and bool(self._files(f"ruby:{name}"))

    def home(self, name: str) -> str | None:
        """The file named after a constant, or else the only one that gives it a body."""

        def find() -> str | None:
            openers = [f for f in self._files(f"ruby:{name}") if self._project.entry(f, f"constant {name}")]
            parts = squashed(name).split("::")
            for ending in ("/".join(parts), parts[-1]):
                named = [file for file in openers if squashed(f"/{file}").endswith(f"/{ending}.rb")]
                if len(named) == 1:
                    return named[0]
            bodies = self._files(f"ruby-body:{name}")
            bodies = [file for file in bodies if not IN_TESTS.search(file)] or bodies
            return bodies[0] if len(bodies) == 1 else None

        return self._project.memo(("ruby home", name, self._in_tests), find, None)

    def resolve(self, written: str, nesting: Sequence[str], inherit: bool = True) -> str | None:
        """The absolute name: lexical scopes first, then the innermost one's ancestors, then the top level."""
        first, *rest = written.split("::")
        if not first:
            first, *rest = rest or [""]
            nesting = ()
        found = next((name for outer in nesting if self.exists(name := f"{outer}::{first}")), None)
        if not found and nesting and inherit:
            found = self._inherited(nesting[0], first)
        found = found or (first if self.exists(first) else None)
        for part in rest:
            if found and inherit:
                found = self._inherited(found, part)
            elif found:
                found = f"{found}::{part}" if self.exists(f"{found}::{part}") else None
        return found

    def _inherited(self, owner: str, part: str) -> str | None:
        sides = self._ancestry([(owner, "#")], stops_at_unknown=False)
        return next((f"{name}::{part}" for name, _ in sides if self.exists(f"{name}::{part}")), None)

    def _ancestry(self, start: list[Side | None], stops_at_unknown: bool = True) -> Iterator[Side]:
        """Classes and their bases, depth first. A base of None is unknown: it may hide those after it."""
        pending, seen = start[::-1], set[Side]()
        while pending and len(seen) < limits.ANCESTORS and (pending[-1] or not stops_at_unknown):
            if (side := pending.pop()) and side not in seen:
                seen.add(side)
                yield side
                pending += self.bases(side)[::-1]

    def bases(self, side: Side) -> list[Side | None]:
        """In the order that Ruby looks in them. An outside mixin is taken to hide nothing."""

        def find() -> list[Side | None]:
            mixins: list[Side | None] = []
            parents: list[Side | None] = []
            for file in self._files(f"ruby-body:{side[0]}"):
                for how, written, nesting in self._project.entry(file, f"bases {side[0]}") or ():
                    base = self.resolve(written, nesting, inherit=False)
                    if how == "superclass" and base == side[0]:  # `class Error < Error` means the outer one
                        base = self.resolve(written, nesting[1:], inherit=False)
                    if how == "superclass":
                        parents.append((base, side[1]) if base else None)
                    elif base and (how == "extend") == (side[1] == "."):
                        mixins.insert(0, (base, "#"))
            return mixins + (parents if len(set(parents)) == 1 else [])

        return self._project.memo(("ruby bases", side, self._in_tests), find, [])

    def result(self, start: Side, name: str, near: str) -> tuple[Value, Sequence[str]] | None:
        """What a method gives, with the nesting in which to read that."""
        for owner, side in self._ancestry([start]):
            for file in (near, *self._files(f"ruby-body:{owner}")):
                if self._project.entry(file, f"method {owner}{side}{name}") is not None:
                    result: tuple[Value, Sequence[str]] | None = self._project.entry(
                        file, f"result {owner}{side}{name}"
                    )
                    return result
        return None

    def method(self, start: list[Side | None], name: str, near: str) -> Ref | None:
        def own(side: Side) -> list[tuple[str, str]]:
            key = f"method {side[0]}{side[1]}{name}"
            if (symbol := self._project.entry(near, key)) is not None:
                return [(near, symbol)]

            def definers() -> list[tuple[str, str]]:
                entries = [
                    (file, self._project.entry(file, key)) for file in self._files(f"ruby-body:{side[0]}")
                ]
                return [(file, symbol) for file, symbol in entries if symbol is not None]

            return self._project.memo((key, self._in_tests), definers, [])

        found = next(filter(None, map(own, self._ancestry(start))), [])
        return names.symbol(*found[0]) if len(found) == 1 and found[0][1] else None
