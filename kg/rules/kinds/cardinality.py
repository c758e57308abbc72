"""`cardinality` and `functional`: how many objects a subject has."""

from collections.abc import Iterable, Iterator
from functools import partial

from kg.code_graph import entities
from kg.code_graph.edges import Edge
from kg.model import names
from kg.model.words import counted
from kg.rules import violations
from kg.rules.inputs import Edit, Judgement, Model
from kg.rules.kinds import kind
from kg.rules.kinds.kind import Kind, Malformed, Table
from kg.rules.rule import Rule
from kg.rules.selection import Role, select
from kg.rules.violations import Violation

_ANY_NUMBER = 10**9


def _bounds(table: Table) -> tuple[int, int]:
    most = 1 if table["kind"] == "functional" else table.get("maxCount", _ANY_NUMBER)
    return table.get("minCount", 0), most


def _judge(
    rule: Rule, edges: Iterable[Edge], least: int, expected: Iterable[str] = ()
) -> Iterator[Violation]:
    verb, most = rule.table["predicate"], _bounds(rule.table)[1]
    by_subject: dict[str, dict[str, Edge]] = {name: {} for name in expected}
    for edge in violations.by_line(rule.in_scope(edges)):
        by_subject.setdefault(edge.subject, {}).setdefault(edge.object, edge)
    if not by_subject:
        return
    # Subjects with equally many objects share one verdict.
    samples = {len(objects): subject for subject, objects in by_subject.items()}.values()
    sample_edges = [edge for subject in samples for edge in by_subject[subject].values()]
    roles = dict.fromkeys(samples, Role(in_scope=True))
    rows = select("cardinality", sample_edges, roles, predicate=verb, least=least, most=most)
    wrong_counts = {len(by_subject[subject]) for (subject,) in rows}
    for subject, objects in sorted(by_subject.items()):
        if len(objects) not in wrong_counts:
            continue
        has, members = f"{subject} {verb} {counted(len(objects), 'object')}", list(objects.values())[::-1]
        if len(objects) < least:
            summary, place = f"{has}, and needs {least}", "" if members else names.file_of(subject)
            yield Violation(rule, subject, verb, (subject,), summary, partial(list, members), location=place)
        else:
            summary = f"{has}, and may have {most}"
            for edge in members:
                yield Violation(
                    rule, subject, edge.object, (subject,), summary, partial(_led_by, edge, members)
                )


def _led_by(first: Edge, edges: list[Edge]) -> list[Edge]:
    return [first, *(edge for edge in edges if edge != first)]


def _judge_model(rule: Rule, model: Model) -> Iterator[Violation]:
    edges, least = model.edges([rule.table["predicate"]]), _bounds(rule.table)[0]
    return _judge(rule, edges, least, _expected(rule, model, edges) if least and "from" in rule.table else ())


def _expected(rule: Rule, model: Model, edges: list[Edge]) -> list[str]:
    """What `from` names must have the verb: each file, itself or by a symbol, and each symbol named alone."""
    having = {names.file_of(edge.subject) for edge in rule.in_scope(edges)}
    expected = [
        path for path in model.graph.files_under("") if rule.scope.covers(path) and path not in having
    ]
    return expected + [
        name
        for name in entities.names_of(model.workspace.store, names.SYMBOL, stubs=not model.scanned_only)
        if rule.scope.covers(name) and not rule.scope.covers(names.file_of(name))
    ]


def _foresee(rule: Rule, edit: Edit) -> Judgement | None:
    """Too many only: half-done work has too few."""
    verbs = [rule.table["predicate"]]
    files = sorted({edge.file for edge in rule.in_scope(edit.added(verbs, rule.may_speak_of))})
    if not files or _bounds(rule.table)[1] == _ANY_NUMBER:
        return None
    return lambda tree: _judge(rule, (edge for path in files for edge in tree.graph.edges_in(path, verbs)), 0)


def _describe(table: Table) -> str:
    least, most = _bounds(table)
    bounds = [f"at least {least}" if least else "", f"at most {most}" if most != _ANY_NUMBER else ""]
    count = " and ".join(filter(None, bounds))
    return f"in {kind.subjects_in_words(table)}, each subject {table['predicate']} {count}"


def _check(table: Table) -> None:
    least, most = _bounds(table)
    if not least and most == _ANY_NUMBER:
        raise Malformed("it needs `maxCount`, or a `minCount` above 0")
    if least > most:
        raise Malformed("`minCount` is above `maxCount`")


CARDINALITY = Kind(
    keys={"predicate": kind.verb, "minCount": kind.number, "maxCount": kind.number},
    required=("predicate",),
    describe=_describe,
    predicates=lambda table: [table["predicate"]],
    judge=_judge_model,
    foresee=_foresee,
    check=_check,
    reads_more=True,
)
FUNCTIONAL = CARDINALITY._replace(keys={"predicate": kind.verb}, reads_more=False, affected=kind.themselves)
