"""The stored facts as graphs to walk: which files need which, and which symbols."""

from collections.abc import Iterable

from kg.model import names
from kg.model.claims import Fact
from kg.model.vocabulary import FILE_VERBS
from kg.rules.edges import module_around, module_holding
from kg.store.database import LIST, listed
from kg.store.state import State, within

SYMBOL_VERBS = ("calls", "implements", "uses", "reads")
_LINKED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")  # callers include a header, and never these

Edges = dict[str, Fact | None]  # by neighbour; None where no fact is needed, as within a Go package


def files_within(state: State, name: str) -> list[str]:
    condition, parameters = within("name", name)
    return state.column(
        f"SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND {condition}", *parameters
    )


class FileGraph:
    """Imports and includes between files. An import of a module is one of each of its files."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._linked: dict[str, Edges] = {}
        self.forward: dict[str, Edges] = {}
        self.backward: dict[str, Edges] = {}
        self._members: dict[str, list[str]] = {}
        query = "SELECT name FROM entity WHERE kind = 'file' AND NOT gone AND form != '' ORDER BY name"
        for path in state.column(query):
            if module := module_around(path):
                self._members.setdefault(module, []).append(path)
        for fact in sorted(
            state.facts(f"predicate IN {LIST} AND observed > 0", listed(FILE_VERBS)), key=_ends
        ):
            for target in self._members.get(fact.object, [fact.object]):
                if target == fact.object or module_holding(target):
                    self.forward.setdefault(fact.subject, {})[target] = fact
                    self.backward.setdefault(target, {})[fact.subject] = fact

    def dependents(self, path: str) -> Edges:
        found = self.backward.get(path, {})
        if path.lower().endswith(_LINKED_SUFFIXES):
            return {**self._calling(path), **found}
        neighbours = self._members.get(module_holding(path))
        return {**dict.fromkeys(neighbours), **found} if neighbours else found

    def _calling(self, path: str) -> Edges:
        if path not in self._linked:
            condition, parameters = within("object", path)
            calls = self._state.facts(f"{condition} AND predicate = 'calls' AND observed > 0", *parameters)
            self._linked[path] = {names.file_of(fact.subject): fact for fact in sorted(calls, key=_ends)}
            self._linked[path].pop(path, None)
        return self._linked[path]

    def dependencies(self, path: str) -> Edges:
        return self.forward.get(path, {})


def _ends(fact: Fact) -> tuple[str, str]:
    return fact.subject, fact.object


class SymbolGraph:
    """Calls, bases and uses, looked up as they are needed."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._verbs = listed(SYMBOL_VERBS)

    def _facts(self, end: str, name: str, *, stale: bool = False) -> list[Fact]:
        where = f"{end} = ? AND predicate IN {LIST}" + ("" if stale else " AND observed > 0")
        return sorted(self._state.facts(where, name, self._verbs), key=_ends)

    def dependencies(self, name: str) -> Edges:
        return {fact.object: fact for fact in self._facts("subject", name)}

    def dependents(self, name: str, *, removed: bool = False) -> Edges:
        """A method is also reached by calls of what it overrides, and a constructor by calls of its class."""
        targets = [name]
        path, _, qualified = name.partition("::")
        owner, _, member = qualified.rpartition(".")
        if names.is_constructor(name):
            targets.append(names.symbol(path, owner).name)
        elif owner:
            targets += [f"{base}.{member}" for base in self._bases(names.symbol(path, owner).name)]
        return {
            fact.subject: fact
            for target in reversed(targets)
            for fact in self._facts("object", target, stale=removed and target == name)
        }

    def _bases(self, name: str) -> Iterable[str]:
        from kg.rules.traversal import reach

        return list(reach([name], self._state.bases_of).parent)
