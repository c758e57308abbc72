"""Facts, records and their evidence as short lines for people and agents."""

from collections.abc import Iterator

from kg.model import confidence
from kg.model.claims import Fact
from kg.model.evidence import EVIDENCE_KINDS, REFUTES, Evidence
from kg.model.record_types import RECORD_TYPES
from kg.model.records import Record, values_of
from kg.model.words import as_name, one_line, quoted

GLYPHS = {"validated": "✓", "unverified": "?", "contradicted": "✗", "stale": "-"}
_MOST_EVIDENCE = 8


def fact_line(fact: Fact) -> str:
    place = fact.location
    if place and fact.subject.partition("::")[0] == place.rpartition(":")[0]:
        place = f"line {place.rpartition(':')[2]}"
    remarks = [place, "claimed" if fact.claimed else "", "stale" if fact.status == confidence.STALE else ""]
    remark = ", ".join(filter(None, remarks))
    sentence = fact.sentence
    if any(item.is_shared for item in fact.evidence):
        sentence = f"{as_name(fact.subject)} {fact.predicate} {as_name(fact.object)}"
    return one_line(f"{GLYPHS[fact.status]} {sentence}" + (f"  ({remark})" if remark else ""))


def record_line(record: Record) -> str:
    own_line = RECORD_TYPES[record.kind].line
    line = one_line(f"• {own_line(record)}") if own_line else _searched_line(record)
    line += drift_remark(record)
    return line + (f"  (flagged: the text {record.flagged})" if record.flagged else "")


def drift_remark(note: Record) -> str:
    return {"changed": "  (the code has changed since)", "gone": "  (the code is gone)"}.get(note.drift, "")


def _searched_line(record: Record) -> str:
    fields = [field for field in RECORD_TYPES[record.kind].fields if field.searched]
    text = " ".join(
        str(value) for field in fields if field.holds == "text" for value in values_of(field, record.data)
    )
    about = [name for field in fields if field.holds == "entity" for name in values_of(field, record.data)]
    line = f"{GLYPHS.get(record.status, '•')} {record.id} {quoted(text)}"
    shown = [*about[:3], "…"] if len(about) > 3 else about
    return one_line(f"{line}  (about {', '.join(map(as_name, shown))})" if about else line)


def belief(fact: Fact) -> str:
    return f"{fact.status}: observed {fact.observed:.2f}, normative {fact.normative:.2f}"


def evidence_line(item: Evidence) -> str:
    if item.is_shared:
        item = item._replace(ref=as_name(item.ref), actor=as_name(item.actor))
    source = f"{item.kind} {item.ref} {item.detail.get('test', '')}".strip()
    commit = f" at commit {item.detail['commit'][:10]}" if item.detail.get("commit") else ""
    if not item.live and not item.withdrawn:
        said = "seen" if not EVIDENCE_KINDS[item.kind].normative else "validated"
        return f"{'refuted' if item.polarity == REFUTES else said} by {source}{commit}; changed since"
    state = ("no longer seen" if item.is_sighting else "withdrawn") if item.withdrawn else ""
    standing = "witnessed" if item.witnessed and not item.is_sighting else ""
    who = (
        f"{quoted(author, 60)} by {item.actor}"
        if (author := str(item.detail.get("author", "")))
        else item.actor
    )
    remarks = ", ".join(filter(None, [f"{who} on {item.at[:10]}{commit}", standing, state]))
    return f"{item.weight:.2f} {'against: ' if item.polarity == REFUTES else ''}{source}  ({remarks})"


def _formula(weights: dict[str, float]) -> str:
    if len(weights) < 2:
        return f"{confidence.noisy_or(weights):.2f}"
    factors = [f"(1 − {weight:.2f})" for weight in sorted(weights.values(), reverse=True)]
    shown = [*factors[:4], f"{len(factors) - 4} more"] if len(factors) > 4 else factors
    return f"[1 − {' × '.join(shown)}]"


def explanation(fact: Fact) -> Iterator[str]:
    """Each confidence, worked out from the evidence behind it."""
    live = [(item.kind, item.ref, item.polarity, item.weight) for item in fact.evidence if item.live]
    seen, support, refutation = confidence.sources(live)
    yield fact_line(fact)
    yield f"  {fact.status}" + ("; claimed, since no witness and no person backs it" if fact.claimed else "")
    yield f"  observed {fact.observed:.2f}" + (f" = {_formula(seen)}" if len(seen) > 1 else "")
    yield from _evidence_lines(fact, normative=False)
    if refutation:
        how = f" = {_formula(support)} × (1 − {_formula(refutation)})"
    elif support:
        how = f" = {_formula(support)}" if len(support) > 1 else ""
    else:
        how = ": no test, CI run, doc or person backs it now"
    yield f"  normative {fact.normative:.2f}{how}"
    yield from _evidence_lines(fact, normative=True)


def _evidence_lines(fact: Fact, *, normative: bool) -> Iterator[str]:
    items = [item for item in reversed(fact.evidence) if EVIDENCE_KINDS[item.kind].normative == normative]
    items.sort(key=lambda item: (not item.live, item.withdrawn, -item.weight))
    yield from (f"    {evidence_line(item)}" for item in items[:_MOST_EVIDENCE])
    if len(items) > _MOST_EVIDENCE:
        yield f"    … and {len(items) - _MOST_EVIDENCE} more"


def omitted(number: int, hint: str = "") -> list[str]:
    """The line that counts what a list leaves out, if it leaves out anything."""
    return [f"… and {number:,} more{f'; {hint}' if hint else ''}"] if number > 0 else []
