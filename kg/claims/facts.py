"""Observing, validating, refuting and retracting facts, by names as people type them."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from kg.claims import pins, refs
from kg.claims.notes import signed
from kg.code_graph.facts import matching
from kg.model import changes, names
from kg.model.actors import ONLY_THE_USER
from kg.model.claims import Fact, Triple
from kg.model.errors import Refused
from kg.model.evidence import EVIDENCE_KINDS, REFUTES, SUPPORTS
from kg.model.names import Ref
from kg.model.redaction import is_url, without_secrets
from kg.model.vocabulary import Verb, check_triple, verb_named
from kg.scan import registry
from kg.store import lookup
from kg.store.extension import ontology_of
from kg.store.workspace import Workspace


def split_triple(parts: Sequence[str]) -> tuple[str, str, str]:
    """Three arguments, or one as `s,p,o`."""
    pieces = [piece.strip() for piece in parts[0].split(",")] if len(parts) == 1 else parts
    if len(pieces) != 3:
        raise Refused("bad_triple", 'A triple is three arguments, SUBJECT VERB OBJECT, or one as "s,p,o".')
    return pieces[0], pieces[1], pieces[2]


def _as_stated(workspace: Workspace, *triple: str) -> tuple[str, Verb, str]:
    workspace.adopt_config_verbs()
    ontology = ontology_of(workspace.store)
    subject, predicate, object_ = ontology.as_stated(*triple)
    return subject, verb_named(ontology.verbs, predicate), object_


def _only_resembles_code(workspace: Workspace, typed: str) -> bool:
    """Whether a word such as `go` matches nothing but symbols, by their short names."""
    found = lookup.matches(workspace.store, typed) if "::" not in typed and names.is_storable(typed) else []
    return bool(found) and all(entity.kind == names.SYMBOL for entity in found)


def _find_or_stub(workspace: Workspace, typed: str, kinds: Sequence[str], *, is_object: bool) -> Ref:
    typed = without_secrets(typed)
    if found := lookup.find(workspace, typed, kinds):
        return found
    path = names.file_of(typed)
    is_path = bool(registry.reader_for(path)) and ("." in path or "/" in path)
    return lookup.stub_for(workspace, typed, kinds, is_object=is_object, is_path=is_path)


def observe(
    workspace: Workspace,
    subject: str,
    predicate: str,
    object_: str,
    *,
    location: str | None = None,
    weight: float | None = None,
) -> Fact:
    """Say that a fact exists. This never says that it is right."""
    store = workspace.create_store()
    subject, verb, object_ = _as_stated(workspace, subject, predicate, object_)
    predicate = verb.name
    if weight is not None and not 0 <= weight <= 1:
        raise Refused("bad_confidence", f"A confidence lies between 0 and 1; {weight} does not.")
    is_namesake = verb.name == "realizes" and _only_resembles_code(workspace, object_)
    ends = (
        _find_or_stub(workspace, subject, verb.domain, is_object=False),
        names.referent(object_)
        if is_namesake
        else _find_or_stub(workspace, object_, verb.range, is_object=True),
    )
    triple = Triple(ends[0], predicate, ends[1])
    check_triple(store.verbs(), *triple)
    if location is None:
        item = changes.evidence(triple, "agent_assert", weight=weight, detail=signed(workspace))
    else:
        pins.bring_texts_up_to_date(workspace, ends)
        pin = pins.pin_for(workspace, ends)
        item = changes.evidence(
            triple,
            "file_loc",
            _location(workspace, location),
            weight=weight,
            pin=pin,
            detail=signed(workspace),
        )
    on_disk = [ref for ref in ends if ref.kind == names.FILE and workspace.name_of(ref.name) == ref.name]
    stubs = [ref for ref in dict.fromkeys(ends) if ref not in on_disk and not store.entity(ref.name)]
    store.submit(workspace.actor, changes.see_entities(on_disk), changes.add_evidence([item]))
    for ref in stubs:
        workspace.warn(f"Nothing was called {ref.name!r}, so it is now a stub {ref.kind}.")
    return _stored(workspace, item["claim"])


def _location(workspace: Workspace, typed: str) -> str:
    if is_url(typed):
        return without_secrets(typed)
    if not typed.strip():
        raise Refused("bad_evidence", "A location is FILE:LINE.")
    path = re.sub(r":[\d:-]*$", "", typed)
    return (workspace.name_of(path) or path) + typed[len(path) :]


def map_to(workspace: Workspace, name: str, referent: str) -> Fact:
    """Tie code to the outside thing that it stands for."""
    return observe(workspace, name, "realizes", referent)


def find_fact(workspace: Workspace, subject: str, predicate: str, object_: str) -> Fact:
    """A stored fact, stale or not. Where one short name is ambiguous, the other end may settle it."""
    subject, verb, object_ = _as_stated(workspace, subject, predicate, object_)
    predicate, store = verb.name, workspace.store
    try:
        ends = (
            lookup.resolve(workspace, subject, verb.domain),
            lookup.resolve(workspace, without_secrets(object_), verb.range),
        )
    except Refused as error:
        subjects, objects = ([e.name for e in lookup.matches(store, end)] for end in (subject, object_))
        is_ambiguous = error.code == "ambiguous_name"
        candidates = matching(store, subjects, [predicate], objects, stale=True) if is_ambiguous else []
        if len(candidates) != 1:
            raise
        return _stored(workspace, candidates[0].id)
    if fact := store.fact(names.fact_id(ends[0].name, predicate, ends[1].name)):
        return fact
    check_triple(store.verbs(), ends[0], predicate, ends[1])
    raise _unknown_fact(workspace, ends[0].name, predicate, ends[1].name)


def _unknown_fact(workspace: Workspace, subject: str, predicate: str, object_: str) -> Refused:
    sentence = f"{subject} {predicate} {object_}"
    known = matching(workspace.store, [subject, object_], stale=True)
    known += matching(workspace.store, objects=[object_], stale=True)
    near = get_close_matches(sentence, {fact.sentence for fact in known[:2000]}, 3, 0.5)
    hint = f" Near it: {'; '.join(near)}." if near else ""
    return Refused("unknown_fact", f"The model has no fact `{sentence}`.{hint} `kg observe` adds one.")


def judge(workspace: Workspace, subject: str, predicate: str, object_: str, by: str, *, holds: bool) -> Fact:
    """Validate or refute a fact, on the word of a test, CI, a doc or (on the user's channel) a person."""
    kind, ref = refs.parse_oracle(workspace, by)
    if kind == "human" and not workspace.actor.is_user:
        raise Refused("untrusted_channel", f"This channel cannot give `human` evidence. {ONLY_THE_USER}")
    fact, store = find_fact(workspace, subject, predicate, object_), workspace.store
    pin = {}
    if EVIDENCE_KINDS[kind].pinned:
        pinned = [entity.ref for name in (fact.subject, fact.object) if (entity := store.entity(name))]
        pinned += filter(None, [pins.entity_of_test(workspace, ref)])
        pins.bring_texts_up_to_date(workspace, pinned)
        pin = pins.pin_for(workspace, pinned)
    if kind == "test":
        refs.check_test_exists(workspace, ref)
    polarity = SUPPORTS if holds else REFUTES
    item = changes.evidence(
        store.current_id(fact.id), kind, ref, polarity=polarity, pin=pin, detail=signed(workspace)
    )
    store.submit(workspace.actor, changes.add_evidence([item]))
    return _stored(workspace, fact.id)


def retract(workspace: Workspace, subject: str, predicate: str, object_: str) -> Fact:
    return retract_fact(workspace, find_fact(workspace, subject, predicate, object_))


def retract_fact(workspace: Workspace, fact: Fact) -> Fact:
    """Withdraw the evidence that was asserted for a fact. The journal keeps it."""
    with workspace.store.write(workspace.actor) as writer:
        fact = _stored(workspace, fact.id)
        if any(item.is_sighting and item.live for item in fact.evidence):
            raise Refused(
                "still_observed",
                f"The scanner sees this at {fact.location}. "
                "Change the code, or say it is wrong with `kg refute`.",
            )
        standing = [(fact.id, item.id) for item in fact.evidence if not item.withdrawn]
        writer.append(changes.withdraw_evidence(standing, "retracted"))
    return _stored(workspace, fact.id)


def _stored(workspace: Workspace, id_: str) -> Fact:
    fact = workspace.store.fact(id_)
    assert fact is not None
    return fact
