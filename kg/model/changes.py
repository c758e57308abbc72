"""Every kind of change that can be proposed to the write path, a file's scan aside."""

from collections.abc import Iterable, Mapping
from typing import Any

from kg.model import names
from kg.model.claims import Triple
from kg.model.events import Change, Payload
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS
from kg.model.names import Ref
from kg.model.vocabulary import Verb

CURRENT_TASK = "task"
TREE_HASH = "tree"


def evidence(
    about: Triple | str,
    kind: str,
    ref: str = "",
    *,
    polarity: str = SUPPORTS,
    weight: float | None = None,
    pin: Mapping[str, str] | None = None,
    witnessed: bool = False,
    detail: Mapping[str, Any] | None = None,
) -> Payload:
    """One item for `add_evidence`, about a triple or about a stored claim's id.

    An import adds `id`, `actor`, `at` and perhaps `withdrawn` to the result.
    """
    item: Payload = {"kind": kind, "ref": ref, "polarity": polarity}
    item["weight"] = EVIDENCE_KINDS[kind].weight if weight is None else weight
    if isinstance(about, str):
        item["claim"] = about
    else:
        item["claim"] = names.fact_id(about.subject.name, about.predicate, about.object.name)
        item["triple"] = [*about.subject, about.predicate, *about.object]
    optional = {"pin": dict(pin or {}), "witnessed": witnessed, "detail": dict(detail or {})}
    return item | {key: value for key, value in optional.items() if value}


def add_evidence(items: Iterable[Payload]) -> Change:
    """An entity that a triple names for the first time becomes a stub."""
    return Change("evidence.added", {"items": list(items)})


def withdraw_evidence(claims_and_ids: Iterable[tuple[str, str]], reason: str) -> Change:
    return Change("evidence.withdrawn", {"items": [list(pair) for pair in claims_and_ids], "reason": reason})


def see_entities(
    refs: Iterable[Ref], hashes: Mapping[str, str] | None = None, *, stub: bool = False
) -> Change:
    """Register entities with no fact about them, and the text that unscanned files now have."""
    return Change(
        "entities.seen", {"refs": [list(ref) for ref in refs], "hashes": dict(hashes or {}), "stub": stub}
    )


def rename_entities(new_by_old: Mapping[str, str]) -> Change:
    """Each new name takes over the old one's notes and its `doc` and `human` evidence."""
    return Change("entities.renamed", {"names": dict(new_by_old)})


def join_stubs(real_by_stub: Mapping[str, str]) -> Change:
    """Each real entity takes over all that its stub had, old ids included."""
    return Change("stubs.joined", {"names": dict(real_by_stub)})


def add_verb(verb: Verb) -> Change:
    return Change("verb.added", verb._asdict())


def change_setting(key: str, value: str) -> Change:
    return Change("setting.changed", {"key": key, "value": value})


def put_record(kind: str, action: str, id_: str, fields: Mapping[str, Any]) -> Change:
    """Make a record or change some of its fields; None removes one. The event's type is `kind.action`."""
    return Change(f"{kind}.{action}", {"id": id_, "fields": dict(fields)})
