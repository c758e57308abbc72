"""A rule as a standalone SPARQL query: its kind's text in `queries/rules/`, with the holes filled in."""

import os
import re
from functools import cache

from kg.code_graph.graph import CodeGraph
from kg.graph import ontology
from kg.graph.terms import RDF, WM
from kg.rules.conditions import FALSE, TRUE, Conditions, all_of, any_of, names_module
from kg.rules.kinds import KINDS
from kg.rules.kinds.cardinality import bounds
from kg.rules.kinds.kind import BetweenParts
from kg.rules.kinds.objects import standard_modules
from kg.rules.parts import parts_of
from kg.rules.rule import Rule

_PREFIXES = f"PREFIX rdf: <{RDF}>\nPREFIX wm: <{WM}>\n\n"
_SCANNED = ' ; wm:evidence [ wm:evidenceKind "static" ; wm:live true ]'
_ALLOWANCES = {"allow_type_only": "typeOnly", "allow_lazy": "lazyImport"}


@cache
def _templates() -> dict[str, str]:
    paths = ontology.shipped("queries.rules", ".rq")
    return {os.path.basename(path).removesuffix(".rq"): ontology.read(path) for path in paths}


def has_query(rule: Rule) -> bool:
    """Whether its kind is one about edges."""
    return bool(KINDS[rule.kind].predicates(rule))


def query_for(rule: Rule, graph: CodeGraph, *, screened: bool = True) -> str:
    """A SELECT of `?subject ?object`. The graph says which patterns are paths.

    It counts scanned facts alone, unless `screened` is off: that is for a graph with no others.
    """
    writer = _Writer(rule, graph, screened)
    comment, select, rest = writer.filled(writer.template()).partition("SELECT")
    return comment + _PREFIXES + select + rest


def _terms(verbs: list[str], separator: str = " ") -> str:
    return separator.join(f"wm:{verb}" for verb in verbs)


class _Writer:
    """Each `$hole` of a template is the method of that name."""

    def __init__(self, rule: Rule, graph: CodeGraph, screened: bool) -> None:
        self._rule, self._kind, self._screened = rule, KINDS[rule.kind], screened
        self._conditions = Conditions(
            cache(lambda: [path for path in graph.files_under("") if "/" not in path])
        )
        self._boundary = self._kind.boundary(rule) if isinstance(self._kind, BetweenParts) else None

    def template(self) -> str:
        name = self._rule.kind
        if name == "acyclic":
            return "acyclic-groups" if "groups" in self._rule.table else name
        if self._kind.has_chains(self._rule):
            return f"{name}-transitive"
        return "cardinality" if name == "functional" else name

    def filled(self, template: str) -> str:
        lines: list[str] = []
        for line in _templates()[template].splitlines():
            text = re.sub(r"\$(\w+)", lambda hole: getattr(self, hole[1])(), line.lstrip())
            if text not in ("", f"FILTER ({TRUE})"):
                margin = line.removesuffix(line.lstrip())
                lines += (margin + part for part in text.split("\n"))
        return "\n".join(lines)

    # Parts that several queries share

    def edge(self) -> str:
        return self.filled("edge.part")

    def tie(self) -> str:
        return self.filled("tie.part")

    def with_none(self) -> str:
        is_needed = bounds(self._rule.table)[0] and "from" in self._rule.table
        return self.filled("cardinality-none.part") if is_needed else ""

    # Verbs

    def verbs(self) -> str:
        table = self._rule.table
        if self._boundary or self._rule.kind == "acyclic":
            return _terms(list(self._boundary.verbs)) if self._boundary else self.all_verbs()
        return _terms(self._rule.stated(table.get("predicate") or table["predicate_a"]))

    def all_verbs(self) -> str:
        return _terms(self._kind.predicates(self._rule))

    def step(self) -> str:
        """Importing a Go package leads on to its files."""
        verbs = list(self._boundary.carriers) if self._boundary else self._kind.predicates(self._rule)
        return f"{_terms(verbs, '|')}|^wm:comesWith"

    def companions(self) -> str:
        return _terms(self._rule.stated(self._rule.table["companion"]), ", ")

    def second_verbs(self) -> str:
        return _terms(self._rule.stated(self._rule.table["predicate_b"]), ", ")

    def least(self) -> str:
        return str(bounds(self._rule.table)[0])

    def most(self) -> str:
        return str(bounds(self._rule.table)[1])

    # Patterns

    def in_scope(self) -> str:
        return self._conditions.covers("?subject", self._rule.scope)

    def path_in_scope(self) -> str:
        return self._conditions.covers("?path", self._rule.scope)

    def covered(self) -> str:
        covered = self._conditions.covers("?object", self._rule.patterns(self._rule.table["patterns"]))
        modules = standard_modules(self._rule)
        return all_of([covered, names_module("?object", modules)]) if modules else covered

    def subject_part(self) -> str:
        return self._conditions.part("?subject", parts_of(self._rule), numbered=self._rule.kind == "layers")

    def object_part(self) -> str:
        return self._conditions.part("?object", parts_of(self._rule), numbered=self._rule.kind == "layers")

    # Which edges count

    def counted(self) -> str:
        """Of the edge `?s ?verb ?o`. A chain's query passes over `ignore`, as its path must."""
        filters = self._on_fact("?verb", "?o", allowances=True)
        is_path = self.template().endswith("-transitive")
        ignored = any_of(
            all_of([self._conditions.pattern("?subject", left), self._conditions.pattern("?object", right)])
            for left, right in ([] if is_path else self._rule.ignores)
        )
        return filters if ignored == FALSE else f"FILTER (!({ignored}))\n{filters}".rstrip()

    def second_counted(self) -> str:
        return self._on_fact("?second", "?o", allowances=True)

    def companion_seen(self) -> str:
        return self._on_fact("?companion", "?other", allowances=False)

    def _on_fact(self, verb: str, object_: str, *, allowances: bool) -> str:
        fact = f"[] rdf:subject ?s ; rdf:predicate {verb} ; rdf:object {object_}"
        filters = [f"FILTER EXISTS {{ {fact}{_SCANNED} }}"] if self._screened else []
        filters += [
            f"FILTER NOT EXISTS {{ {fact} ; wm:{term} true }}"
            for key, term in _ALLOWANCES.items()
            if allowances and self._rule.table.get(key)
        ]
        return "\n".join(filters)
