"""`evidence.added` and `evidence.withdrawn`, with the laws on who may do either."""

from collections.abc import Sequence

from kg.model import limits, names
from kg.model.actors import ONLY_THE_USER, Actor
from kg.model.claims import Triple
from kg.model.errors import Refused
from kg.model.events import canonical
from kg.model.evidence import EVIDENCE_KINDS, ORACLE_KINDS, REFUTES, SUPPORTS, Evidence
from kg.model.names import Ref
from kg.model.ontology import Ontology
from kg.model.payloads import EvidenceAdded, EvidenceItem, EvidenceWithdrawn, triple_of
from kg.model.vocabulary import check_triple
from kg.store.database import LIST, listed
from kg.store.derivation import Derivation
from kg.store.extension import ontology_of
from kg.store.state import SET_ASIDE, SHARED_AS, State


def kinds_mentioned(items: Sequence[EvidenceItem]) -> dict[str, str]:
    """The kind of each entity that the items name. The first mention gives it."""
    triples = filter(None, map(triple_of, reversed(items)))
    return {ref.name: ref.kind for triple in triples for ref in (triple.object, triple.subject)}


def admit_added(state: State, actor: Actor, type_: str, payload: EvidenceAdded) -> EvidenceAdded | None:
    items, ontology = payload["items"], ontology_of(state)
    claims = {item["claim"] for item in items}
    stored = state.evidence_for(claims)
    known = state.existing("claim", claims)
    rules = set(state.column(f"SELECT id FROM record WHERE id IN {LIST} AND kind = 'rule'", listed(claims)))
    kinds = state.kinds_of(kinds_mentioned(items))
    admitted: dict[str, EvidenceItem] = {}
    for item in items:
        _check_values(item)
        if triple := triple_of(item):
            _check_triple(ontology, kinds, triple)
        elif item["claim"] not in known:
            raise Refused("unknown_fact", f"No fact, note or rule has the id {item['claim']!r}.")
        evidence = stored.get(item["claim"], [])
        _check_authority(actor, item, evidence, item["claim"] in rules)
        if not any(_repeats(item, old) for old in evidence):
            admitted[canonical(item)] = item
    return {"items": list(admitted.values())} if admitted else None


def _check_values(item: EvidenceItem) -> None:
    kind, weight = item["kind"], item["weight"]
    if kind not in EVIDENCE_KINDS:
        raise Refused("ontology_violation", f"{kind!r} is not one of: {', '.join(EVIDENCE_KINDS)}.")
    if item["polarity"] != SUPPORTS and (item["polarity"] != REFUTES or kind not in ORACLE_KINDS):
        raise Refused("ontology_violation", f"Only {', '.join(ORACLE_KINDS)} evidence can refute.")
    if not 0 <= weight <= 1:
        raise Refused("bad_confidence", f"A confidence lies between 0 and 1; {weight} does not.")
    if len(item["ref"]) > limits.NAME_CHARS or not names.is_storable(item["ref"]):
        raise Refused("bad_evidence", f"A ref is UTF-8 text of at most {limits.NAME_CHARS:,} characters.")


def _check_triple(ontology: Ontology, kinds: dict[str, str], triple: Triple) -> None:
    """An entity keeps the kind that it has, whatever the proposal calls it."""
    names.check(triple.subject.name)
    names.check(triple.object.name)
    subject = Ref(kinds.setdefault(triple.subject.name, triple.subject.kind), triple.subject.name)
    object_ = Ref(kinds.setdefault(triple.object.name, triple.object.kind), triple.object.name)
    check_triple(ontology.verbs, subject, triple.predicate, object_)
    ontology.check_classes(subject, triple.predicate, object_)


def _check_authority(actor: Actor, item: EvidenceItem, evidence: Sequence[Evidence], is_rule: bool) -> None:
    if actor.is_user:
        return
    if item["kind"] == "human":
        raise Refused("untrusted_channel", f"This channel cannot give `human` evidence. {ONLY_THE_USER}")
    if is_rule and item["kind"] in ORACLE_KINDS and not actor.may_settle_rules:
        raise Refused("untrusted_channel", f"This channel cannot validate or refute a rule. {ONLY_THE_USER}")
    if item.get("witnessed") and "id" in item:
        raise Refused("untrusted_channel", "Imported evidence is never witnessed.")
    asserts_wrong = item["polarity"] == REFUTES and not item.get("witnessed") and not item.get("withdrawn")
    if asserts_wrong and any(
        old.kind == "human" and old.live and old.polarity == SUPPORTS for old in evidence
    ):
        raise Refused(
            "untrusted_channel", f"A person validated this; it cannot be refuted here. {ONLY_THE_USER}"
        )


def _repeats(item: EvidenceItem, old: Evidence) -> bool:
    if "id" in item:
        return old.id == item["id"]
    same = (item["kind"], item["ref"], item["polarity"], item["weight"], item.get("pin", {}))
    return (
        not old.withdrawn
        and not old.is_shared  # which goes when its file does
        and same == (old.kind, old.ref, old.polarity, old.weight, old.pin)
        and old.witnessed >= item.get("witnessed", False)
    )


def apply_added(derivation: Derivation, payload: EvidenceAdded) -> None:
    state, event, items = derivation.state, derivation.event, payload["items"]
    derivation.ensure_entities(kinds_mentioned(items), stub=True)
    for item in items:
        claim, pin, triple = item["claim"], item.get("pin", {}), triple_of(item)
        stored_pin = canonical(pin) if pin else ""
        derivation.touch(claim, triple.names if triple else None)
        row = (
            claim,
            item.get("id") or names.digest(event.hash, canonical(item)),
            *(item["kind"], item["ref"], item["polarity"], item["weight"]),
            *(item.get("actor", event.actor), item.get("at", event.at)),
            *(item.get("witnessed", False), item.get("withdrawn", False)),
            *(stored_pin, canonical(item["detail"]) if "detail" in item else ""),
            *(item.get("task", derivation.task), event.seq),
        )
        state.run("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, ?, ?, ?, ?, ?)", *row)
        state.run_many("INSERT OR IGNORE INTO pin VALUES (?, ?)", [(name, claim) for name in pin])
        if item["kind"] in ORACLE_KINDS and not item.get("withdrawn"):
            keep_latest_verdict(state, claim, item["kind"], item["ref"], stored_pin)


def keep_latest_verdict(state: State, claim: str, kind: str, ref: str, pin: str) -> None:
    """Per claim, kind, ref and pin, withdraw what the latest verdict disagrees with."""
    slot = "claim = ?1 AND kind = ?2 AND ref = ?3 AND pin = ?4 AND NOT withdrawn"
    latest = f"FROM evidence WHERE {slot} ORDER BY at DESC, seq DESC, id LIMIT 1"
    how = f"(SELECT iif({SHARED_AS} IS NULL, 1, {SET_ASIDE}) {latest})"  # a shared file may leave again
    state.run(
        f"UPDATE evidence SET withdrawn = {how}, live = 0 WHERE {slot} "
        f"AND polarity != (SELECT polarity {latest})",
        *(claim, kind, ref, pin),
    )


def admit_withdrawn(
    state: State, actor: Actor, type_: str, payload: EvidenceWithdrawn
) -> EvidenceWithdrawn | None:
    standing = []
    for claim, id_ in payload["items"]:
        kind = state.value(
            "SELECT kind FROM evidence WHERE claim = ? AND id = ? AND NOT withdrawn", claim, id_
        )
        if kind is None:
            continue
        if kind == "human" and not actor.is_user:
            raise Refused(
                "untrusted_channel", f"This channel cannot withdraw `human` evidence. {ONLY_THE_USER}"
            )
        is_rule = state.value("SELECT kind FROM record WHERE id = ?", claim) == "rule"
        if is_rule and kind in ORACLE_KINDS and not actor.may_settle_rules:
            raise Refused(
                "untrusted_channel", "This channel cannot withdraw a rule of kg.toml. Edit that file."
            )
        standing.append((claim, id_))
    return {**payload, "items": standing} if standing or payload.get("returned") else None


def apply_withdrawn(derivation: Derivation, payload: EvidenceWithdrawn) -> None:
    state, returned, one = derivation.state, payload.get("returned", ()), "claim = ? AND id = ?"
    how = SET_ASIDE if "returned" in payload else 1
    state.run_many(f"UPDATE evidence SET withdrawn = {how}, live = 0 WHERE {one}", payload["items"])
    state.run_many(f"UPDATE evidence SET withdrawn = 0 WHERE {one} AND withdrawn = {SET_ASIDE}", returned)
    for claim, id_ in returned:
        keep_latest_verdict(
            state, claim, *state.row(f"SELECT kind, ref, pin FROM evidence WHERE {one}", claim, id_)
        )
    for claim, _ in (*payload["items"], *returned):
        derivation.touch(claim)
