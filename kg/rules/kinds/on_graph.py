"""`sparql` and `shacl`: what a team writes for the RDF graph. `kg.rules.engine` judges them."""

import re
from collections.abc import Collection, Iterable
from typing import ClassVar

from kg.code_graph.graph import CodeGraph
from kg.rules.inputs import Code, Edit
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.violations import Violation

# Only a first look, quick enough for a hook. The parser reads the query when it is entered or run.
_ASKS = r"(?i)(?:\s|#.*+|(?:PREFIX|BASE)(?:[^<#]|#.*+)*+<[^>]*+>)*+(?:SELECT|ASK)"


def _query(value: object) -> str:
    if not re.match(_ASKS, kind.words(value)):
        raise Malformed("must be a SELECT or an ASK")
    return str(value)


def _path(value: object) -> str:
    path = kind.words(value).strip().replace("\\", "/")
    if re.match(r"/|[^/]*:", path) or ".." in path.split("/"):
        raise Malformed("must be the path of a file in the repository, from its root")
    return path


class OnGraph(Kind):
    """A kind that may read anything in the graph, so that no walk over edges can judge it."""

    reads_more = True

    def predicates(self, rule: Rule) -> list[str]:
        return []

    def judge(self, rule: Rule, code: Code) -> Iterable[Violation]:
        raise TypeError(f"A `{rule.kind}` rule is judged by kg.rules.engine.")

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        return ()

    def affected(self, rule: Rule, graph: CodeGraph, subjects: set[str]) -> None:
        return None


class Sparql(OnGraph):
    keys: ClassVar[Keys] = {"query": _query}
    required = ("query",)

    def describe(self, table: Table) -> str:
        return "a SPARQL query of the team's own returns no row"


class Shacl(OnGraph):
    keys: ClassVar[Keys] = {"shapes": _path}
    required = ("shapes",)

    def describe(self, table: Table) -> str:
        return f"{kind.subjects_in_words(table)} conforms to the shapes in {table['shapes']}"
