"""One file of `kg-shared/`: a record, or one assertion of a note or a fact, as readable Turtle."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from kg.checkout.git import SHARED_FOLDER
from kg.graph import terms
from kg.graph.document import Document, plain
from kg.graph.incoming import Incoming, IncomingRecord
from kg.graph.terms import PREFIXES
from kg.model import names
from kg.model.errors import Refused
from kg.model.events import canonical
from kg.model.injection import injection_sign
from kg.model.payloads import EvidenceItem
from kg.model.record_types import RECORD_TYPES
from kg.model.records import values_of
from kg.model.words import one_line, words
from kg.sharing.parcels import RecordCopy

LEDGERS = ("dead_end", "decision")  # records that are no claims; each file holds one version
ASSERTED = ("agent_assert", "file_loc", "doc", "human")
_UNSHARED_FIELDS = ("session_id", "flagged", "absent", "local")
_NAME_WORDS = 5
_ID = re.compile(r"[\w.:-]{1,80}", re.ASCII)  # it is shown without quotes


class Entry(TypedDict):
    """What a file says: a note and its evidence, evidence for a fact, or a version of a ledger's record."""

    record: RecordCopy | None
    evidence: EvidenceItem | None
    kinds: dict[str, str]  # of each entity that it names


def name_for(entry: Entry, content: str) -> str:
    """It follows from the content, so two branches never write different files under one name."""
    record, item = entry["record"], entry["evidence"]
    if record:
        told = (record["fields"].get(key) for key in ("text", "attempted_change", "reasoning"))
        kind, subject = record["kind"].replace("_", "-"), next(filter(None, told), "")
    else:
        kind, subject = "fact", " ".join(item["triple"][2::2]) if item else ""
    parts = [kind, *[word[:20] for word in words(subject) if word.isascii() and word.isalnum()][:_NAME_WORDS]]
    ending = "-withdrawn" if item and item.get("withdrawn") else ""
    return f"{SHARED_FOLDER}/{'-'.join(parts).lower()}-{names.digest(content)[:12]}{ending}.ttl"


def as_turtle(entry: Entry, remark: str = "") -> str:
    record, item = entry["record"], entry["evidence"]
    lines = list(
        _record_lines(record, entry["kinds"]) if record else _fact_lines(item["triple"] if item else ())
    )
    if item:
        lines.append("wm:evidence [\n        " + " ;\n        ".join(_evidence_lines(item)) + "\n    ]")
    used = ("wm", "prov", "xsd") if record else ("wm", "prov", "xsd", "rdf")
    heading = [f"# {one_line(remark)}\n"] if remark else []
    prefixes = [f"@prefix {prefix}: <{PREFIXES[prefix]}> .\n" for prefix in used]
    return "".join([*heading, *prefixes, "\n[] ", " ;\n    ".join(lines), " .\n"])


def _entity(kind: str, name: str) -> str:
    return f"[ a wm:{kind.capitalize()} ; wm:name {terms.text(name)} ]"


def _time(at: str) -> str:
    return f"{terms.text(at)}^^xsd:dateTime"


def _fact_lines(triple: Sequence[str]) -> Iterator[str]:
    subject_kind, subject, verb, object_kind, object_ = triple
    yield "a rdf:Statement"
    yield f"rdf:subject {_entity(subject_kind, subject)}"
    yield f"rdf:predicate wm:{verb}"
    yield f"rdf:object {_entity(object_kind, object_)}"


def _record_lines(record: RecordCopy, kinds: Mapping[str, str]) -> Iterator[str]:
    record_type = RECORD_TYPES[record["kind"]]
    yield f"a wm:{record_type.rdf_class}"
    for field in sorted(record_type.fields, key=lambda field: field.holds == "json"):
        for value in values_of(field, record["fields"]) if field.name not in _UNSHARED_FIELDS else ():
            if field.holds == "entity":
                term = _entity(kinds[value], value)
            else:  # JSON writes text and booleans as Turtle does
                term = canonical(canonical(value) if field.holds == "json" else value)
            yield f"wm:{terms.property_of(field)} {term}"
    yield f"wm:id {terms.text(record['id'])}"
    if record["kind"] in LEDGERS:  # a note's evidence says who made it, and when
        yield f"prov:wasAttributedTo {terms.actor(record['actor'])}"
        yield f"prov:generatedAtTime {_time(record['at'])}"
        yield f"wm:changedAt {_time(record['changed_at'])}"


def _evidence_lines(item: EvidenceItem) -> Iterator[str]:
    if item.get("withdrawn"):
        yield "wm:withdrawn true"
    yield f"wm:evidenceKind {terms.text(item['kind'])} ; wm:polarity {terms.text(item['polarity'])}"
    yield f"wm:weight {plain(terms.decimal(float(item['weight'])))}"
    if item["ref"]:
        yield f"wm:ref {terms.text(item['ref'])}"
    if pin := item.get("pin"):
        yield f"wm:pin {terms.text(canonical(pin))}"
    if author := item.get("detail", {}).get("author"):
        yield f"wm:detail {terms.text(canonical({'author': author}))}"
    yield f"prov:wasAttributedTo {terms.actor(item['actor'])}"
    yield f"prov:generatedAtTime {_time(item['at'])}"
    yield f"wm:id {terms.text(item['id'])}"


def entry_in(data: Document) -> Entry:
    """What a file that conforms to the shapes says, with no more than an agent's authority."""
    incoming = Incoming(data, SHARED_FOLDER)
    records, facts = incoming.records(), list(incoming.statements(()))
    if len(records) + len(facts) != 1 or any(one.type.kind not in ("note", *LEDGERS) for one in records):
        raise Refused("bad_rdf", "A shared file holds one note, dead end, decision or asserted fact.")
    kinds = {ref.name: ref.kind for ref in incoming.entities.values()}
    for name, kind in kinds.items():
        _check_name(kind, name)
    if not all(_ID.fullmatch(one.id) for one in records):
        raise Refused("bad_rdf", "A wm:id is one word, of at most 80 letters, digits and `_.:-`.")
    if facts:
        return Entry(record=None, evidence=_only(incoming.evidence(*facts[0])), kinds=kinds)
    record = _copy(incoming, records[0])
    if record["kind"] in LEDGERS:
        if not (record["at"] and record["changed_at"]):
            raise Refused("bad_rdf", "A shared record needs prov:generatedAtTime and wm:changedAt.")
        return Entry(record=record, evidence=None, kinds=kinds)
    # As for a rule, nothing that an agent says can validate a note.
    item = _only(incoming.evidence(records[0].node, record["id"], of_rule=True))
    record.update({"actor": item["actor"], "at": item["at"], "changed_at": item["at"]})
    return Entry(record=record, evidence=item, kinds=kinds)


def is_in_tree(path: str) -> bool:
    return not os.path.isabs(path) and ".." not in path.split("/")


def _check_name(kind: str, name: str) -> None:
    """A record's text can be flagged and kept from the agent, but a name is shown wherever it is met."""
    names.check(name)
    if sign := injection_sign(name):
        raise Refused("bad_name", f"One of its names {sign}.")
    if kind in (names.FILE, names.SYMBOL) and not is_in_tree(names.file_of(name)):
        raise Refused("bad_name", "It names a file outside the repository.")


def _only(items: Sequence[EvidenceItem]) -> EvidenceItem:
    if len(items) != 1 or items[0]["kind"] not in ASSERTED or not {"actor", "at"} <= items[0].keys():
        raise Refused(
            "bad_rdf",
            f"A shared claim has one piece of evidence ({', '.join(ASSERTED)}), with its maker and time.",
        )
    item, author = items[0], items[0]["detail"].get("author")
    item["task"] = ""
    item["detail"] = {"origin": SHARED_FOLDER} | ({"author": author} if isinstance(author, str) else {})
    return item


def _copy(incoming: Incoming, record: IncomingRecord) -> RecordCopy:
    fields = {name: value for name, value in record.data.items() if name not in _UNSHARED_FIELDS}
    if "about" in fields or record.type.kind == "note":
        fields["about"] = [incoming.entity(node).name for node in fields.get("about", ())]
    return RecordCopy(
        kind=record.type.kind,
        id=record.id,
        fields=fields,
        actor=record.actor or SHARED_FOLDER,
        at=record.at,
        changed_at=record.changed_at,
        task="",
    )
