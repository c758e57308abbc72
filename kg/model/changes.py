"""Every kind of change that can be proposed to the write path."""

from collections.abc import Iterable, Mapping, Sequence

from kg.model import names, payloads, scans
from kg.model.claims import Triple
from kg.model.events import Change
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS
from kg.model.names import Ref
from kg.model.payloads import EvidenceItem
from kg.model.vocabulary import Verb

CURRENT_TASK = "task"
TREE_HASH = "tree"
NESTED_REPOSITORIES = "nested"  # their folders, as a JSON list; "" for none


def evidence(
    about: Triple | str,
    kind: str,
    ref: str = "",
    *,
    polarity: str = SUPPORTS,
    weight: float | None = None,
    pin: Mapping[str, str] | None = None,
    witnessed: bool = False,
    detail: Mapping[str, object] | None = None,
) -> EvidenceItem:
    """One item for `add_evidence`, about a triple or about a stored claim's id.

    An import adds `id`, `actor`, `at` and perhaps `withdrawn` to the result.
    """
    claim = about if isinstance(about, str) else names.fact_id(*about.names)
    weight = EVIDENCE_KINDS[kind].weight if weight is None else weight
    item = EvidenceItem(claim=claim, kind=kind, ref=ref, polarity=polarity, weight=weight)
    if not isinstance(about, str):
        item["triple"] = payloads.triple_row(about)
    if pin:
        item["pin"] = dict(pin)
    if witnessed:
        item["witnessed"] = True
    if detail:
        item["detail"] = dict(detail)
    return item


def add_evidence(items: Iterable[EvidenceItem]) -> Change:
    """An entity that a triple names for the first time becomes a stub."""
    return Change("evidence.added", payloads.EvidenceAdded(items=list(items)))


def withdraw_evidence(claims_and_ids: Iterable[tuple[str, str]], reason: str) -> Change:
    return Change("evidence.withdrawn", payloads.EvidenceWithdrawn(items=list(claims_and_ids), reason=reason))


def set_evidence_aside(items: Sequence[tuple[str, str]], returned: Sequence[tuple[str, str]]) -> Change:
    """A withdrawal that can be undone, and the undoing of earlier ones."""
    payload = payloads.EvidenceWithdrawn(items=items, reason="kg-shared/ has changed", returned=returned)
    return Change("evidence.withdrawn", payload)


def see_entities(
    refs: Iterable[Ref], hashes: Mapping[str, str] | None = None, *, stub: bool = False
) -> Change:
    """Register entities with no fact about them, and the text that unscanned files now have."""
    return Change(
        "entities.seen", payloads.EntitiesSeen(refs=list(refs), hashes=dict(hashes or {}), stub=stub)
    )


def rename_entities(new_by_old: Mapping[str, str]) -> Change:
    """Each new name takes over the old one's notes and its `doc` and `human` evidence."""
    return Change("entities.renamed", payloads.NamesMoved(names=dict(new_by_old)))


def join_stubs(real_by_stub: Mapping[str, str]) -> Change:
    """Each real entity takes over all that its stub had, old ids included."""
    return Change("stubs.joined", payloads.NamesMoved(names=dict(real_by_stub)))


def scan_file(scan: scans.FileScan) -> Change:
    return Change(scans.SCANNED, scan.to_payload())


def restore_files(moves: Iterable[tuple[int, int]]) -> Change:
    """Each file leaves one version for another that it has had before."""
    return Change(scans.RESTORED, payloads.FilesRestored(items=list(moves)))


def add_verb(verb: Verb) -> Change:
    return Change("verb.added", verb._asdict())


def change_setting(key: str, value: str) -> Change:
    return Change("setting.changed", payloads.SettingChanged(key=key, value=value))


def put_record(kind: str, action: str, id_: str, fields: Mapping[str, object]) -> Change:
    """Make a record or change some of its fields; None removes one. The event's type is `kind.action`."""
    return Change(f"{kind}.{action}", payloads.RecordPut(id=id_, fields=dict(fields)))
