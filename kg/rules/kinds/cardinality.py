"""`cardinality` and `functional`: how many objects a subject has."""

from collections.abc import Collection, Iterable, Iterator
from functools import partial
from typing import ClassVar

from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.model import names
from kg.model.words import counted
from kg.rules import violations
from kg.rules.inputs import Code, Edit
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Keys, Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.violations import Violation

_ANY_NUMBER = 10**9


def bounds(table: Table) -> tuple[int, int]:
    most = 1 if table["kind"] == "functional" else table.get("maxCount", _ANY_NUMBER)
    return table.get("minCount", 0), most


class Functional(Kind):
    keys: ClassVar[Keys] = {"predicate": kind.verb}
    required = ("predicate",)

    def describe(self, table: Table) -> str:
        least, most = bounds(table)
        limits = [f"at least {least}" if least else "", f"at most {most}" if most != _ANY_NUMBER else ""]
        count = " and ".join(filter(None, limits))
        return f"in {kind.subjects_in_words(table)}, each subject {table['predicate']} {count}"

    def judge(self, rule: Rule, code: Code) -> Iterator[Violation]:
        verb, (least, most) = rule.table["predicate"], bounds(rule.table)
        least = least if code.is_finished else 0
        by_subject: dict[str, dict[str, Edge]] = {}
        for edge in violations.by_line(rule.in_scope(code.edges(self.predicates(rule)))):
            by_subject.setdefault(edge.subject, {}).setdefault(edge.object, edge)
        if least and "from" in rule.table:
            by_subject = {name: {} for name in _expected(rule, code.graph, by_subject)} | by_subject
        for subject, objects in sorted(by_subject.items()):
            if least <= len(objects) <= most:
                continue
            has, members = f"{subject} {verb} {counted(len(objects), 'object')}", list(objects.values())[::-1]
            broken = partial(Violation, rule, subject, family=(subject,))
            if len(objects) < least:
                summary, place = f"{has}, and needs {least}", "" if members else names.file_of(subject)
                yield broken(verb, summary=summary, edges=partial(list, members), location=place)
            else:
                for edge in members:
                    led = partial(_led_by, edge, members)
                    yield broken(edge.object, summary=f"{has}, and may have {most}", edges=led)


class Cardinality(Functional):
    keys: ClassVar[Keys] = {"predicate": kind.verb, "minCount": kind.number, "maxCount": kind.number}
    reads_more = True

    def check(self, table: Table) -> None:
        least, most = bounds(table)
        if not least and most == _ANY_NUMBER:
            raise Malformed("it needs `maxCount`, or a `minCount` above 0")
        if least > most:
            raise Malformed("`minCount` is above `maxCount`")

    def files_at_risk(self, rule: Rule, edit: Edit) -> Collection[str]:
        return super().files_at_risk(rule, edit) if "maxCount" in rule.table else ()

    def affected(self, rule: Rule, graph: CodeGraph, subjects: set[str]) -> None:
        return None


def _led_by(first: Edge, edges: list[Edge]) -> list[Edge]:
    return [first, *(edge for edge in edges if edge != first)]


def _expected(rule: Rule, graph: CodeGraph, having: Iterable[str]) -> Iterator[str]:
    """What `from` names must have the verb: each file, itself or by a symbol, and each symbol named alone."""
    settled = set(map(names.file_of, having))
    for path in filter(rule.scope.may_cover_part_of, graph.files_under("")):
        if not rule.scope.covers(path):
            yield from filter(rule.scope.covers, graph.symbols_in(path))
        elif path not in settled:
            yield path
