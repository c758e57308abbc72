"""Suggest rules for real projects, check them, and compare them with a project's own contracts.

    python benchmarks/suggestions.py [--show] [PROJECT...]

A contract is compared by the imports that it forbids: of all pairs of the project's files for which a lone
import would break it, the share for which that import would also break a suggested rule. For a contract
against cycles, it is the imports that reverse one of today's.
"""

import argparse
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path

from pinned_projects import clone, workspace_of

from kg.answers.suggesting.choosing import suggested
from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.operations import rules
from kg.operations.freshness import scanned
from kg.operations.operation import run
from kg.rules.book import meaning_of, write_config_rules
from kg.rules.check import check
from kg.rules.inputs import Code, Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.store.workspace import Workspace

PROJECTS = ("immerjs/immer", "square/javapoet", "gin-gonic/gin", "pallets/flask", "seddonym/import-linter")


class Imports:
    """An `EdgeSource` of a few edges."""

    def __init__(self, edges: Iterable[Edge]) -> None:
        self._edges = list(edges)
        self.edges_in = self.leaving
        self.files_under = self.symbols_in = lambda name: []

    def edges(self, verbs: Verbs) -> list[Edge]:
        return [edge for edge in self._edges if edge.predicate in verbs]

    def leaving(self, name: str, verbs: Verbs) -> list[Edge]:
        return [edge for edge in self.edges(verbs) if edge.subject == name]

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        return [edge for edge in self.edges(verbs) if edge.object == name]


def compare(workspace: Workspace, config: Path, ours: list[Rule]) -> None:
    today = Model(workspace, scanned_only=True).graph.edges(["imports"])
    files = sorted({path for edge in today for path in (edge.subject, edge.object)})

    def breaks(rule: Rule, pairs: list[tuple[str, str]]) -> bool:
        graph = CodeGraph(Imports(Edge(a, "imports", b, a, 1) for a, b in pairs))
        return any(True for _ in KINDS[rule.kind].judge(rule, Code(graph)))

    for table in run(rules.adopt, workspace, str(config)).to_json()["rules"]:
        theirs = Rule(checked_table(table), path_test(workspace.store))
        if theirs.kind == "acyclic":
            tried = [[(e.subject, e.object), (e.object, e.subject)] for e in today]
        else:
            tried = [[pair] for pair in permutations(files, 2)]
        forbidden = [pairs for pairs in tried if breaks(theirs, pairs)]
        found = sum(any(breaks(rule, pairs) for rule in ours) for pairs in forbidden)
        print(f"  its own {theirs.name!r}: {found} of {len(forbidden)} forbidden imports are caught")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=PROJECTS)
    parser.add_argument("--show", action="store_true", help="print each rule")
    options = parser.parse_args()
    for project in options.projects:
        with clone(project) as root, workspace_of(root) as workspace:
            scanned(workspace)
            tables = suggested(workspace)
            write_config_rules(workspace, tables)
            report = check(workspace)
            print(f"{project}: {report.summary()} Notes: {len(list(report.notes()))}.", flush=True)
            for table in tables if options.show else ():
                print(f"  {table['name']}: {meaning_of(table)}\n      {table['message']}")
            if (root / ".importlinter").exists():
                compare(workspace, root / ".importlinter", list(report.rules))


if __name__ == "__main__":
    main()
