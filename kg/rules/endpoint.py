"""`kg check --endpoint`: one set of rules, judged on each repository that was pushed to an outside store."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, cached_property, partial

from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.graph import asking, remote
from kg.graph.connection import Connection, checked_url
from kg.graph.repository import iris_of
from kg.model import limits
from kg.model.errors import KgError, Refused
from kg.rules import engine, own_queries
from kg.rules.check import CheckReport, Failure, config_rules
from kg.rules.findings import Finding, findings_of, ranked
from kg.rules.inputs import Code, Model
from kg.rules.queries import has_query, query_for
from kg.rules.rule import Rule
from kg.rules.violations import Violation
from kg.scan.build import refresh
from kg.store.workspace import Workspace

Ask = Callable[..., asking.Result]

_SCANNED = (
    "SELECT ?name { ?entity a wm:%s ; wm:form [] ; wm:name ?name FILTER NOT EXISTS { ?entity wm:gone [] } }"
)
_EDGES = """SELECT ?subject ?object ?file ?line ?type_only ?lazy {
  ?fact rdf:predicate wm:%s ; rdf:subject [ wm:name ?subject ] ; rdf:object [ wm:name ?object ] ;
        wm:evidence [ a wm:Scan ; wm:ref ?file ] ; wm:line ?line .
  OPTIONAL { ?fact wm:typeOnly ?type_only } OPTIONAL { ?fact wm:lazyImport ?lazy }
}"""


class _PushedEdges:
    """An `EdgeSource` of one pushed repository's scanned facts. A verb is fetched when it is first needed."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._of_verb, self._by_subject = cache(self._fetch), cache(self._index)

    def _rows(self, query: str) -> list[dict[str, str]]:
        return self._ask(query).rows()

    def _fetch(self, verb: str) -> list[Edge]:
        return [
            Edge(row["subject"], verb, row["object"], row["file"], int(row["line"]))._replace(
                type_only="type_only" in row, lazy="lazy" in row
            )
            for row in self._rows(_EDGES % verb)
        ]

    def _index(self, verb: str) -> dict[str, list[Edge]]:
        found: dict[str, list[Edge]] = {}
        for edge in self._of_verb(verb):
            found.setdefault(edge.subject, []).append(edge)
        return found

    @cached_property
    def _files(self) -> list[str]:
        return sorted(row["name"] for row in self._rows(_SCANNED % "File"))

    @cached_property
    def _symbols(self) -> list[str]:
        return sorted(row["name"] for row in self._rows(_SCANNED % "Symbol"))

    def edges(self, verbs: Verbs) -> list[Edge]:
        return [edge for verb in verbs for edge in self._of_verb(verb)]

    def leaving(self, name: str, verbs: Verbs) -> list[Edge]:
        return [edge for verb in verbs for edge in self._by_subject(verb).get(name, ())]

    def entering(self, name: str, verbs: Verbs) -> list[Edge]:
        return [edge for edge in self.edges(verbs) if edge.object == name]

    def edges_in(self, path: str, verbs: Verbs) -> list[Edge]:
        return [edge for edge in self.edges(verbs) if edge.file == path]

    def files_under(self, root: str) -> list[str]:
        return [path for path in self._files if not root or f"{path}/".startswith(f"{root}/")]

    def symbols_in(self, name: str) -> list[str]:
        near = self._symbols[bisect_left(self._symbols, name) : bisect_left(self._symbols, f"{name};")]
        return [symbol for symbol in near if f"{symbol}.".startswith((f"{name}::", f"{name}."))]


def check_pushed(workspace: Workspace, endpoint: str) -> CheckReport:
    """Judge the rules of `kg.toml` on every repository in an outside store.

    No baseline applies. `text` and `shacl` rules have no query, so they judge the working tree.
    """
    url, rules = checked_url(endpoint), config_rules(workspace)
    workspace.adopt_config_verbs()
    found: list[Finding] = []
    failures: list[Failure] = []

    def collect(rule: Rule, repository: str, judge: Callable[[], Sequence[Violation]]) -> None:
        try:
            found.extend(one._replace(repository=repository) for one in findings_of(None, judge()))
        except KgError as error:
            failures.append(Failure(rule.name, f"In {repository}: {error.detail}"))

    asked = [rule for rule in rules if has_query(rule) or rule.kind == "sparql"]
    with closing(Connection(workspace.warn, limits.QUERY_SECONDS)) as connection:
        if not (repositories := remote.pushed_to(connection, url)):
            raise Refused("unknown_name", "No repository was pushed to that store. `kg push` sends one.")
        for repository in repositories:
            ask = partial(remote.ask_in_full, connection, url, repository)
            code = Code(CodeGraph(_PushedEdges(ask)))
            for rule in asked:
                collect(rule, repository, partial(_judge, rule, code, ask))
    if local := [rule for rule in rules if rule not in asked]:
        refresh(workspace)
        model = Model(workspace, scanned_only=True)
        for rule in local:
            collect(rule, iris_of(workspace).repository, lambda: list(engine.judge(rule, model)))  # noqa: B023
    in_order = sorted(ranked(found), key=lambda one: one.repository)
    return CheckReport(rules, in_order, 0, [], [], failures, [], repositories=repositories)


def _judge(rule: Rule, code: Code, ask: Ask) -> list[Violation]:
    """Which patterns are paths differs from one repository to the next."""
    rule = rule.in_tree(lambda path: bool(path and code.graph.files_under(path)))
    if rule.kind == "sparql":
        asking.check(rule.table["query"])
        return list(own_queries.violations_in(rule, None, ask(rule.table["query"], infer=True)))
    rows = ask(query_for(rule, code.graph)).rows()
    return engine.explained(rule, code, {(row["subject"], row.get("object", "")) for row in rows})
