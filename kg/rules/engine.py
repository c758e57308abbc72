"""Judging a rule: by its SPARQL query, or by its kind's own walk where a query would be too slow.

A query finds the pairs that break the rule. The kind then reads those subjects' edges for lines and chains.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from kg.code_graph.edges import Edge, Verbs
from kg.graph import asking, in_memory
from kg.model import limits, names
from kg.rules import own_queries, own_shapes
from kg.rules.inputs import Code, Model
from kg.rules.kinds import KINDS
from kg.rules.queries import has_query, query_for
from kg.rules.rule import Rule
from kg.rules.violations import Violation

Engine = Literal["auto", "sparql", "native"]
Pairs = set[tuple[str, str]]

# Past any of these, a query may take longer than all the rest of a check. benchmarks/rules.py measures it.
_MOST_EDGES = 20_000
_MOST_STEPS = 200_000
_MOST_QUERY_CHARS = 20_000  # every row is tried against every `ignore`


def judge(rule: Rule, model: Model, engine: Engine = "auto") -> Iterable[Violation]:
    kind = KINDS[rule.kind]
    if rule.kind == "sparql":
        return own_queries.judge(rule, model)
    if rule.kind == "shacl":
        return own_shapes.judge(rule, model)
    if engine == "native" or not has_query(rule):
        return kind.judge(rule, model)
    has_chains = kind.has_chains(rule)
    # A hook cannot wait for Oxigraph to load, and a path cannot be asked about a few files alone.
    if model.workspace.actor.channel == "hook" or (has_chains and model.files is not None):
        return kind.judge(rule, model)
    query = query_for(rule, model.graph, screened=False)
    edges = model.edges(kind.predicates(rule), ("",) if has_chains else tuple(rule.scope.roots()))
    is_slow = len(edges) > _MOST_EDGES or len(query) > _MOST_QUERY_CHARS
    is_slow = is_slow or (has_chains and _most_steps(rule, edges) > _MOST_STEPS)
    if is_slow and engine == "auto":
        return kind.judge(rule, model)
    triples = in_memory.triples(_statements(edges), _entities(rule, model))
    return explained(rule, model, _ask_worker(triples, query) if is_slow else in_memory.pairs(triples, query))


def _most_steps(rule: Rule, edges: Sequence[Edge]) -> int:
    """A path is followed anew from each start, and may run over every edge each time."""
    if rule.kind == "acyclic":
        return len(edges) * len({edge.object for edge in edges})
    return len(edges) * sum(map(rule.scope.covers, {edge.subject for edge in edges}))


def _ask_worker(triples: str, query: str) -> Pairs:
    """Only a process can be stopped in time."""
    answer = asking.ask_worker(asking.Request(query, ["csv"], limits.QUERY_SECONDS, triples=triples))
    _, *rows = csv.reader(io.StringIO(answer.content.decode(), newline=""))
    return {(subject, object_) for subject, object_ in rows}


def outside_inputs(rule: Rule, model: Model) -> list[str]:
    """A digest of what the verdict rests on beyond the journal."""
    return [own_shapes.digest(rule, model.workspace)] if rule.kind == "shacl" else []


def _statements(edges: Sequence[Edge]) -> Iterator[in_memory.Statement]:
    """A fact that several files show is lazy, or for types alone, only if it is so in each."""
    plain = {edge[:3] for edge in edges if not edge.type_only}, {edge[:3] for edge in edges if not edge.lazy}
    for triple in dict.fromkeys(edge[:3] for edge in edges):
        yield in_memory.Statement(*triple, type_only=triple not in plain[0], lazy=triple not in plain[1])


def _entities(rule: Rule, model: Model) -> Iterator[names.Ref]:
    """The code that a query must see even if it has no edge."""
    if rule.table.get("minCount") and "from" in rule.table:
        for path in filter(rule.scope.may_cover_part_of, model.graph.files_under("")):
            yield names.file(path)
            if not rule.scope.covers(path):
                yield from (names.Ref(names.SYMBOL, name) for name in model.graph.symbols_in(path))
    elif KINDS[rule.kind].has_chains(rule):
        yield from map(names.file, filter(names.comes_with_package, model.graph.files_under("")))


class _Chosen(Code):
    def __init__(self, code: Code, subjects: set[str]) -> None:
        super().__init__(code.graph)
        self._code, self._subjects = code, subjects

    def edges(self, verbs: Verbs, roots: tuple[str, ...] = ("",)) -> list[Edge]:
        return [edge for edge in self._code.edges(verbs, roots) if edge.subject in self._subjects]


def explained(rule: Rule, code: Code, pairs: Pairs) -> list[Violation]:
    """The rows of a rule's query as violations. A chain's row is dropped if no counted chain bears it out."""
    kind, subjects = KINDS[rule.kind], {subject for subject, _ in pairs}
    lacking = (rule.table.get("companion"), rule.table.get("predicate"))  # these stand in for an object
    found = [
        violation
        for violation in (kind.judge(rule, _Chosen(code, subjects)) if pairs else ())
        if (violation.subject, violation.object) in pairs
        or (violation.subject in subjects and violation.object in lacking)
    ]
    told = subjects if kind.has_chains(rule) else {violation.subject for violation in found}
    return found + [
        Violation(rule, *pair, (names.file_of(pair[0]), pair[1]), f"its query returns {' '.join(pair)}")
        for pair in sorted(pair for pair in pairs if pair[0] not in told)
    ]
