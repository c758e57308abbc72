"""What needs what in the code. Every rule and answer asks here, so that they agree.

`dependents` and `dependencies` are each other's mirror, for symbols and for files. Beyond plain edges they
know that a call of a method may land in an override, that a call of a class runs its constructor, that the
files of a Go package come as one, and that a C file is called without being included.
"""

from functools import cache

from kg.code_graph.edges import HOLDS, SHARES_PACKAGE, Edge, EdgeSource, Verbs
from kg.code_graph.traversal import reach
from kg.code_graph.verbs import CALL_VERBS, SYMBOL_VERBS, added_dependencies, under, with_added
from kg.model import names
from kg.model.ontology import Ontology
from kg.model.vocabulary import FILE_VERBS

Ties = dict[str, Edge]  # each neighbour, with the edge that makes it one

_LINKED_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++")  # callers include a header, and never these


class CodeGraph:
    """The edges of a source, and the dependencies that follow from them.

    Reads only what is asked for, and remembers it: make a new one after a write.
    """

    def __init__(self, source: EdgeSource, ontology: Ontology | None = None) -> None:
        """With an ontology, walks also follow the verbs that a team has added to it."""
        self._source, self._ontology = source, ontology or Ontology({})
        self._added = added_dependencies(self._ontology)
        self.import_verbs = under(FILE_VERBS, self._ontology)
        self._loaded: dict[str, list[Edge]] = {}  # by verb
        self._by_subject: dict[tuple[str, ...], dict[str, list[Edge]]] = {}
        self._leaving, self._entering = cache(source.leaving), cache(source.entering)
        self.edges_in, self.files_under = source.edges_in, cache(source.files_under)
        self.symbols_in = cache(source.symbols_in)

    # Plain edges, for rules

    def edges(self, verbs: Verbs) -> list[Edge]:
        """Every edge of these verbs. Those not yet read are read in one pass."""
        if missing := [verb for verb in dict.fromkeys(verbs) if verb not in self._loaded]:
            self._loaded |= {verb: [] for verb in missing}
            for edge in self._source.edges(missing):
                self._loaded[edge.predicate].append(edge)
        return [edge for verb in verbs for edge in self._loaded[verb]]

    def has_read(self, verbs: Verbs) -> bool:
        """Whether `edges` has read all of these verbs, so that no look-up is needed."""
        return self._loaded.keys() >= set(verbs)

    def _own_edges(self, name: str, verbs: tuple[str, ...]) -> list[Edge]:
        if verbs not in self._by_subject and self.has_read(verbs):
            table = self._by_subject[verbs] = {}
            for edge in self.edges(verbs):
                table.setdefault(edge.subject, []).append(edge)
        return (
            self._by_subject[verbs].get(name, []) if verbs in self._by_subject else self._leaving(name, verbs)
        )

    def leaving(self, name: str, verbs: Verbs) -> list[Edge]:
        """An entity's own edges; for a Go package, also one to each file that comes with it."""
        own = self._own_edges(name, tuple(verbs))
        if not name.endswith("/"):
            return own
        return own + [
            Edge(name, HOLDS, path) for path in self._files_of(name) if names.comes_with_package(path)
        ]

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        return self._entering(name, tuple(verbs))

    def leading_to(self, name: str, verbs: Verbs) -> list[str]:
        """The entities from which `leaving` leads to this one."""
        subjects = [edge.subject for edge in self.entering(name, verbs)]
        return [*subjects, names.package_of(name)] if names.comes_with_package(name) else subjects

    # Files

    def _files_of(self, package: str) -> list[str]:
        folder = "" if package == "./" else package.removesuffix("/")
        return [path for path in self.files_under(folder) if names.package_of(path) == package]

    def _package_mates(self, path: str) -> list[str]:
        package = names.package_of(path)
        return [other for other in self._files_of(package) if other != path] if package else []

    def imports_of(self, path: str) -> Ties:
        """The files that a file imports or includes. An import of a package is one of each of its files."""
        found: Ties = {}
        for edge in sorted(self.leaving(path, self.import_verbs)):
            held = self.leaving(edge.object, self.import_verbs) if edge.object.endswith("/") else []
            files = [e.object for e in held if e.predicate == HOLDS] or [names.file_of(edge.object)]
            found |= dict.fromkeys(files, edge)
        return found

    def file_dependencies(self, path: str) -> Ties:
        """The files whose change may break this one."""
        mates = filter(names.comes_with_package, self._package_mates(path))
        found = {mate: Edge(path, SHARES_PACKAGE, mate) for mate in mates}
        for edge in sorted(self.edges_in(path, ["calls"])):
            if _is_linked(target := names.file_of(edge.object)) and target != path:
                found[target] = edge
        for name in (path, *self.symbols_in(path)) if self._added else ():
            added = {names.file_of(edge.object): edge for edge in sorted(self.leaving(name, self._added))}
            found |= {target: edge for target, edge in added.items() if target != path}
        return found | self.imports_of(path)

    def file_dependents(self, path: str) -> Ties:
        """The files that a change to this one may break."""
        edges = sorted(self.entering(path, FILE_VERBS))
        if names.comes_with_package(path):
            mates = [Edge(mate, SHARES_PACKAGE, path) for mate in self._package_mates(path)]
            edges = [*mates, *sorted(self.entering(names.package_of(path), FILE_VERBS)), *edges]
        elif _is_linked(path):
            calls = (edge for name in self.symbols_in(path) for edge in self.entering(name, ["calls"]))
            edges = [*sorted(edge for edge in calls if names.file_of(edge.subject) != path), *edges]
        for name in (path, *self.symbols_in(path)) if self._added else ():
            added = sorted(self.entering(name, self._added))
            edges = [*(edge for edge in added if names.file_of(edge.subject) != path), *edges]
        return {names.file_of(edge.subject): edge for edge in edges}

    # Symbols

    def bases(self, class_: str) -> list[str]:
        """All that a class extends or implements, nearest first."""
        found = reach([class_], lambda name: sorted(e.object for e in self.leaving(name, ["implements"])))
        return list(found.parent)

    def _children(self, class_: str) -> list[str]:
        return sorted(edge.subject for edge in self.entering(class_, ["implements"]))

    def _constructors(self, class_: str) -> list[str]:
        own = (name for name in self.symbols_in(class_) if name.rpartition(".")[0] == class_)
        return list(filter(names.is_constructor, own))

    def _stand_ins(self, name: str) -> list[str]:
        """The other names by which a call reaches this one, nearest first."""
        owner, _, member = name.rpartition(".")
        if names.is_constructor(name):

            def inheriting(class_: str) -> list[str]:
                heirs = self._children(class_)
                return [heir for heir in heirs if not self.symbols_in(f"{heir}.{member}")]

            return list(reach([owner], inheriting).distance)
        return [f"{base}.{member}" for base in self.bases(owner)] if "::" in owner else []

    def _landings(self, name: str) -> list[str]:
        """The other symbols in which a call of this name may land: the mirror of `_stand_ins`."""
        owner, _, member = name.rpartition(".")
        overrides = [f"{heir}.{member}" for heir in reach([owner], self._children).parent]
        constructors = [one for class_ in (name, *self.bases(name)) for one in self._constructors(class_)]
        return [
            other
            for other in (*overrides, *constructors)
            if self.symbols_in(other) and name in self._stand_ins(other)
        ]

    def uses(self, name: str, verbs: Verbs = SYMBOL_VERBS) -> list[Edge]:
        """The edges that reach a name: its own, then those to a base method or to the class."""
        return [
            edge
            for target in (name, *self._stand_ins(name))
            for edge in sorted(self.entering(target, with_added(verbs, self._ontology)))
            # An override's call of its base is no recursion.
            if not edge.in_tests and (target == name or (edge.subject != name and _passes_on(edge, name)))
        ]

    def dependents(self, name: str, verbs: Verbs = SYMBOL_VERBS) -> Ties:
        """What calls, extends or uses a name, each with its most direct edge."""
        found: Ties = {}
        for edge in self.uses(name, verbs):
            found.setdefault(edge.subject, edge)
        return found

    def dependencies(self, name: str) -> Ties:
        verbs = with_added(SYMBOL_VERBS, self._ontology)
        edges = sorted(edge for edge in self.leaving(name, verbs) if not edge.in_tests)
        found = {edge.object: edge for edge in edges}
        for edge in edges:
            for other in self._landings(edge.object):
                if other != name and _passes_on(edge, other):
                    found.setdefault(other, edge)
        return found

    def callers(self, name: str) -> Ties:
        """Who calls a symbol, or uses an outside name."""
        return self.dependents(name, CALL_VERBS)


def _passes_on(edge: Edge, landing: str) -> bool:
    """Whether an edge to a stand-in reaches a symbol. To mention a class is not to run its constructor."""
    return edge.predicate != "mentions" or not names.is_constructor(landing)


def _is_linked(path: str) -> bool:
    return path.lower().endswith(_LINKED_SUFFIXES)
