"""Which term each name has at the point that the reader has reached."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from kg.scan.languages.python import terms as t

MODULE, CLASS, FUNCTION, COMPREHENSION = range(4)


class Scope:
    def __init__(self, kind: int, parent: Scope | None = None, class_: str = "") -> None:
        self.kind = kind
        self.parent = parent
        self.class_ = class_  # whose body this is, unless that is local to a function
        self.is_in_function: bool = kind == FUNCTION or bool(parent and parent.is_in_function)
        self.imported: dict[str, str] = {}  # the term that an import gave each name
        self.names: dict[str, str] = {}
        self.declared: dict[str, str] = {}  # by annotations
        self.shared: dict[str, str] = {}  # each name that is `global` or `nonlocal` here, and which
        self.free: set[str] = set()  # looked up here, and found further out
        self.results: list[str] = []
        self.yields: list[str] = []
        self._undo: list[dict[str, str | None]] = []

    def find(self, name: str) -> tuple[str, str]:
        """A name's term and its reference (see `uses`)."""
        term = self.names.get(name)
        if term is not None:
            return term, self._reference(name)
        scope, runs_later = self, False
        while scope.parent is not None:
            if scope.kind == FUNCTION:
                runs_later = True
                scope.free.add(name)
                if scope.shared.get(name) == "global" and name not in scope.names:
                    break
            scope = scope.parent
            if scope.kind >= FUNCTION and name in scope.names:
                return scope.names[name], scope._reference(name)
        return t.GLOBAL + name if runs_later else scope.names.get(name, t.UNBOUND + name), t.GLOBAL + name

    def find_type(self, name: str) -> tuple[str, str]:
        """The term and reference of a name in an annotation, which may be defined further down."""
        scope = self
        while scope.parent is not None:
            term = scope.names.get(name)
            if term is not None and (scope.kind != CLASS or (scope is self and _names_type(term))):
                return term, scope._reference(name)
            scope = scope.parent
        return t.GLOBAL + name, t.GLOBAL + name

    def _reference(self, name: str) -> str:
        if self.kind == MODULE or self.shared.get(name) == "global":
            return t.GLOBAL + name
        if self.class_:
            return f"{t.CLASS}{self.class_} {t.ATTRIBUTE}{name}"
        imported = self.imported.get(name, "")
        return imported if " " in imported and imported in self.names[name] else ""

    def bind(self, name: str, term: str) -> None:
        if self._undo:
            self._undo[-1].setdefault(name, self.names.get(name))
        self.names[name] = term

    def start_branch(self, assumed: Mapping[str, str]) -> None:
        self._undo.append({})
        for name, term in assumed.items():
            self.bind(name, term)

    def end_branch(self) -> dict[str, str]:
        """Put the names back as they were, and return what the branch had bound."""
        bound = {}
        for name, before in self._undo.pop().items():
            bound[name] = self.names[name]
            if before is None:
                del self.names[name]
            else:
                self.names[name] = before
        return bound

    def merge(self, branches: Sequence[Mapping[str, str]]) -> None:
        """Go on from the end of any one of the branches."""
        found: dict[str, list[str]] = {}
        for branch in branches:
            for name, term in branch.items():
                found.setdefault(name, []).append(term)
        for name, alternatives in found.items():
            if len(alternatives) < len(branches) and name in self.names:
                alternatives.insert(0, self.names[name])
            self.bind(name, t.either(alternatives) or self.declared.get(name, t.UNKNOWN))


def _names_type(term: str) -> bool:
    return term.startswith(t.CLASS) or term.endswith(f" {t.TYPE}")
