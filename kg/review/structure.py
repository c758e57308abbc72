"""What a change does to the shape of the code: new packages, new cycles and new ties between top folders."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from kg.answers.suggesting.layout import Layout, is_among_tests
from kg.checkout.ignoring import folders_above
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.code_graph.traversal import shortest_chain
from kg.model import names
from kg.model.vocabulary import FILE_VERBS
from kg.oracles.runners import is_test_support
from kg.review.surfaces import is_code
from kg.rules.proposal import Proposal

_TOP_LEVELS = 2  # of folders that branch
_MOST_CYCLES = 10
# To name a type is to import it there, and the types of one package often name each other.
_TYPES_IMPORT = (".java", ".kt", ".scala", ".cs", ".swift", ".rs")
_PASSED_ON = ("pkg:maven/", "pkg:nuget/")  # one project's manifest speaks for those that use it


class NewPackage(NamedTuple):
    name: str
    declared: bool
    location: str  # its first import, or else its declaration


class NewCycle(NamedTuple):
    files: list[str]  # from the file with the new import, back to it
    location: str


class NewTie(NamedTuple):
    importer: str
    imported: str
    location: str
    is_mutual: bool  # the other folder imports this one too


def _is_manifest(path: str) -> bool:
    return not is_code(path) or path.rpartition("/")[2] in ("setup.py", "mix.exs", "Package.swift")


def new_packages(proposal: Proposal) -> Iterator[NewPackage]:
    added = proposal.added(["depends_on"], lambda path: True)
    for package in sorted({edge.object for edge in added if names.is_package(edge.object)}):
        before = proposal.before.entering(package, ["depends_on"])
        edges = sorted(proposal.after.entering(package, ["depends_on"]), key=lambda e: _is_manifest(e.file))
        homes = {_home_of(edge.file) for edge in edges if _is_manifest(edge.file)}
        is_declared = package.startswith("pkg:generic/") or bool(homes and package.startswith(_PASSED_ON))
        imports = (edge for edge in edges if not _is_manifest(edge.file))
        undeclared = [e for e in imports if not is_declared and homes.isdisjoint(folders_above(e.file))]
        if edges and not before:
            yield NewPackage(package, not undeclared, (undeclared or edges)[0].location)


def _home_of(manifest: str) -> str:
    """The folder that a manifest speaks for."""
    return f"/{manifest}".rpartition("/")[0].removesuffix("/requirements").removeprefix("/")


def new_imports(proposal: Proposal, successors: Mapping[str, str]) -> list[Edge]:
    """Those of the project's own code, but for the ones that a moved file took along."""
    was = {new: old for old, new in successors.items()}
    marked = proposal.after.snapshot.workspace.store.marked_files()
    return [
        edge
        for edge in proposal.added(FILE_VERBS, lambda path: path not in marked and not is_test_support(path))
        if was.keys().isdisjoint((edge.subject, edge.object))
        or was.get(edge.object, edge.object)
        not in proposal.before.graph.imports_of(was.get(edge.subject, edge.subject))
    ]


def new_cycles(proposal: Proposal, added: list[Edge]) -> list[NewCycle]:
    """Of imports that run on loading, between files that did not yet reach each other both ways."""

    @cache
    def loads(graph: CodeGraph, path: str) -> list[str]:
        return [
            other for other, edge in graph.imports_of(path).items() if not edge.type_only and not edge.lazy
        ]

    def chain(graph: CodeGraph, start: str, goal: str) -> list[str] | None:
        return shortest_chain([start], {goal}, lambda path: loads(graph, path))

    found: list[NewCycle] = []
    before, after = proposal.before.graph, proposal.after.graph
    for edge in (edge for edge in added if not edge.type_only and not edge.lazy):
        start, goal = edge.object, edge.subject
        if len(found) == _MOST_CYCLES or any({start, goal} <= set(cycle.files) for cycle in found):
            continue
        targets = [path for path, tie in after.imports_of(goal).items() if tie.object == start]
        way_back = next(filter(None, (chain(after, target, goal) for target in targets)), None)
        if way_back is None or (chain(before, way_back[0], goal) and chain(before, goal, way_back[0])):
            continue
        if not goal.endswith(_TYPES_IMPORT) or len({path.rpartition("/")[0] for path in way_back}) > 1:
            found.append(NewCycle([goal, *way_back], edge.location))
    return found


def new_ties(proposal: Proposal, added: list[Edge]) -> list[NewTie]:
    leaving = [edge for edge in added if edge.subject.rpartition("/")[0] != edge.object.rpartition("/")[0]]
    if not leaving:
        return []
    layout = Layout(filter(is_code, proposal.after.files_under("")))

    def ties(edges: list[Edge]) -> dict[tuple[str, str], Edge]:
        found: dict[tuple[str, str], Edge] = {}
        for edge in edges:
            if not is_among_tests(edge.subject) and (parting := layout.parting(edge.subject, edge.object)):
                folder, importer, imported = parting
                if layout.depth(folder) < _TOP_LEVELS and importer[-1] == imported[-1] == "/":
                    found.setdefault((importer, imported), edge)
        return found

    if not (candidates := ties(leaving)):
        return []
    old, now = (ties(tree.graph.edges(FILE_VERBS)) for tree in (proposal.before, proposal.after))
    return [
        NewTie(importer, imported, edge.location, (imported, importer) in now)
        for (importer, imported), edge in sorted(candidates.items())
        if (importer, imported) not in old
    ]
