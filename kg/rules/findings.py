"""A family of violations as people see it: its facts, its place, its chain, and what to change."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from kg.code_graph.edges import HOLDS, Edge, split_location
from kg.code_graph.facts import by_id
from kg.model import names
from kg.model.claims import Fact
from kg.model.confidence import UNVERIFIED
from kg.model.events import Json
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS, Evidence
from kg.model.records import Record
from kg.model.words import counted, one_line, quoted
from kg.rules.rule import SEVERITIES
from kg.rules.violations import Violation, families, objects_of
from kg.store.state import State

MOST_MEMBERS = 100  # of a longer chain or list, the two ends are kept
_MOST_LINKS = 8
_Item = TypeVar("_Item")


class Finding(NamedTuple):
    """One contradiction, or one violation found by `check` or the gate."""

    id: str
    rule: str
    severity: str
    summary: str
    members: Sequence[Fact]
    location: str
    chain: Sequence[str]  # names, from the subject to the object; empty where the facts form no chain
    fix: str
    message: str = ""  # the rule's own
    open: bool = True
    resolution: str = ""
    subject: str = ""
    places: Mapping[str, str] = {}  # of members that are only proposed, or seen elsewhere since, by id
    repository: str = ""  # given for a finding at an endpoint

    def place_of(self, member: Fact) -> str:
        return self.places.get(member.id) or member.location

    def to_json(self) -> Json:
        shown = self._asdict()
        del shown["places"], shown["subject"]
        if not self.repository:
            del shown["repository"]
        shown["members"] = [{**fact.to_json(), "location": self.place_of(fact)} for fact in self.members]
        return shown | {"chain": list(self.chain)}

    @staticmethod
    def from_lists(fields: Sequence[Any]) -> Finding:
        """A finding that was written as JSON as it is, where every tuple became a list."""
        found = Finding._make(fields)
        facts = map(Fact._make, found.members)
        return found._replace(
            members=[fact._replace(evidence=list(map(Evidence._make, fact.evidence))) for fact in facts]
        )

    def headline(self) -> str:
        return one_line(
            f"{self.location + ': ' if self.location else ''}{self.severity} [{self.rule}] {self.summary}"
        )

    def lines(self) -> Iterator[str]:
        yield self.headline()
        if len(self.members) > 1:
            yield from self._member_lines()
        if self.message:
            yield f"    Why: {quoted(self.message)}"
        yield one_line(f"    Fix: {self.fix}")

    def _member_lines(self) -> Iterator[str]:
        total = max(len(self.members), len(self.chain) - 1 if len(self.members) == MOST_MEMBERS else 0)
        for number, fact in enumerate(_ends(self.members, _MOST_LINKS)):
            if number == _MOST_LINKS // 2 and total > _MOST_LINKS:
                yield f"    … {total - _MOST_LINKS:,} more"
            path, line = split_location(self.place_of(fact))
            if line and path == fact.subject:
                yield one_line(f"    {path}:{line} {fact.predicate} {fact.object}")
            else:
                yield one_line(f"    {fact.sentence}" + (f"  ({self.place_of(fact)})" if path else ""))


def _ends(items: Sequence[_Item], most: int) -> Sequence[_Item]:
    return items if len(items) <= most else [*items[: most // 2], *items[-most // 2 :]]


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Open before closed, then the gravest, then direct before indirect, then by place."""
    return sorted(
        findings,
        key=lambda found: (
            not found.open,
            found.resolution == "defer",
            SEVERITIES.index(found.severity) if found.severity in SEVERITIES else 0,
            len(found.chain) > 2,
            split_location(found.location),
            found.id,
        ),
    )


def entrenchment(fact: Fact) -> tuple[int, float]:
    """How hard a fact is to give up: by its strongest kind of support, then by its normative confidence."""
    support = [item for item in fact.evidence if item.live and item.polarity == SUPPORTS]
    return max((EVIDENCE_KINDS[item.kind].entrenchment for item in support), default=0), fact.normative


def findings_of(
    state: State | None, violations: Iterable[Violation], proposed: Container[Edge] = ()
) -> list[Finding]:
    """One for each family. `proposed` holds the edges of an edit that is not yet made.

    With no state, the violations are another repository's.
    """
    grouped = [(family, _edges_of(family)) for family in families(violations)]
    members = [
        _ends([edge for edge in edges if edge.predicate != HOLDS], MOST_MEMBERS) for _, edges in grouped
    ]
    stored = by_id(state, (edge.id for edges in members for edge in edges)) if state else {}
    findings = []
    for (family, _), edges in zip(grouped, members, strict=True):
        first = family[0]
        facts = [
            stored.get(e.id) or Fact(e.id, e.subject, e.predicate, e.object, UNVERIFIED, 0.0, 0.0)
            for e in edges
        ]
        places = {fact.id: edge.location for fact, edge in zip(facts, edges, strict=True)}
        new = [edge for edge in edges if edge in proposed]
        location = first.location or ((new or edges)[0].location if edges else "")
        if (
            not location
            and state
            and (entity := state.entity(first.subject))
            and entity.kind in (names.FILE, names.SYMBOL)
        ):
            location = Edge("", "", "", names.file_of(entity.name), entity.line).location
        fix = _fix_for_edit(new[0]) if new else _fix(first, facts, places, location)
        chain = [first.subject, *(edge.object for edge in first.edges())] if first.is_chain else []
        rule = first.rule
        found = Finding(first.id, rule.name, rule.severity, _summary(family), facts, location, chain, fix)
        findings.append(found._replace(message=rule.message, subject=first.subject, places=places))
    return findings


def _edges_of(family: list[Violation]) -> list[Edge]:
    """A chain stands alone. Single edges under one key, such as two functions' calls, are shown together."""
    edges = list(family[0].edges())
    if len(edges) == 1:
        edges += [edge for other in family[1:] if other.key == family[0].key for edge in other.edges()]
    return list({edge[:3]: edge for edge in edges}.values())


def _summary(family: list[Violation]) -> str:
    first = family[0]
    if first.indirect:
        others = len(first.objects if len(family) == 1 else set(objects_of(family))) - 1
    else:
        others = len({violation.key for violation in family}) - 1
    if first.rule.kind == "text" and len(family) > 1:
        return f"{first.summary}, {len(family):,} times"
    if others and first.is_chain:
        more = (
            counted(others, "more object")
            if first.indirect
            else f"{counted(others, 'more edge')} in this tangle"
        )
        return f"{first.summary} (and {more})"
    return first.summary


def _fix_for_edit(edge: Edge) -> str:
    return f"Do without `{edge.sentence}` ({edge.location}), or ask the user to change the rule."


def _fix(violation: Violation, facts: Sequence[Fact], places: Mapping[str, str], location: str) -> str:
    rule = violation.rule
    otherwise = "" if rule.validated else f" If the rule is wrong: `kg rules --withdraw {rule.name}`."
    missing = rule.table.get("companion") or (
        violation.object == rule.table.get("predicate") and violation.object
    )
    if not facts:
        change = (
            f"Give {violation.subject} its `{missing}`" if missing else f"Change {location or 'the code'}"
        )
        return f"{change}.{otherwise}"
    weakest = min(facts, key=entrenchment)
    is_seen = any(item.is_sighting and item.live for item in weakest.evidence) or not weakest.evidence
    place = f" at {places[weakest.id]}" if places[weakest.id] else ""
    change = (
        f"Remove `{weakest.sentence}`{place}"
        if is_seen
        else f"Retract `{weakest.sentence}`, which is only asserted"
    )
    if len({entrenchment(fact) for fact in facts}) > 1:
        change += ": it is the least entrenched"
    elif len(facts) > 1 and violation.is_chain and len(violation.edges()) > 1:
        change += ", or another link of the chain"
    elif len(facts) > 1 and len(violation.edges()) == 1:
        change += ", and its like in that file"
    if missing:
        change = f"Give {violation.subject} its `{missing}`, or {change[0].lower()}{change[1:]}"
    return f"{change}.{otherwise}"


def findings_in(state: State, records: Sequence[Record]) -> list[Finding]:
    """Stored contradictions, with their members as they now stand."""
    stored = by_id(state, (id_ for record in records for id_ in record.data.get("members", ())))
    messages = {rule.id: rule.data.get("message") for rule in state.records("rule")}
    return [
        Finding(
            record.id,
            data["rule"],
            data["severity"],
            data["summary"],
            [stored[id_] for id_ in data.get("members", ()) if id_ in stored],
            data.get("location", ""),
            data.get("chain", []),
            data.get("fix", ""),
            messages.get(data.get("rule_id", "")) or "",
            data["open"],
            data.get("resolution", ""),
        )
        for record in records
        for data in [record.data]
    ]
