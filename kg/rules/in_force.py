"""Which rules are in force, and which files they cover. Hooks ask, so this loads no kind of rule."""

from kg.code_graph.records import standing
from kg.model.confidence import VALIDATED, VALIDATED_FROM
from kg.model.events import Json
from kg.model.evidence import REFUTES
from kg.model.patterns import Patterns
from kg.model.records import Record
from kg.rules.patterns import path_test
from kg.store.state import State

OWN_FIELDS = ("name", "kind", "predicate", "message", "severity")


def table_of(record: Record) -> Json:
    """The rule as a `[[rule]]` table."""
    params = record.data.get("params")
    own = {key: record.data[key] for key in OWN_FIELDS if key in record.data}
    return {**(params if isinstance(params, dict) else {}), **own}


def is_validated(record: Record) -> bool:
    return record.normative >= VALIDATED_FROM


def is_lifted(record: Record) -> bool:
    """Whether a person has refuted it."""
    return any(item.live and item.polarity == REFUTES for item in record.evidence)


def standing_rules(state: State) -> list[Record]:
    """Those that nobody has withdrawn, the lifted ones included."""
    return standing(state, "rule")


def live_rules(state: State) -> list[Record]:
    """The rules in force: validated ones first, and otherwise oldest first."""
    found = [record for record in standing_rules(state) if not is_lifted(record)]
    return sorted(found, key=lambda record: record.status != VALIDATED)


def rules_for_file(state: State, path: str) -> list[Record]:
    """The live rules that an edit to this file could break by itself."""
    is_path = path_test(state)

    def covers(texts: object) -> bool:
        texts = texts if isinstance(texts, list) else [texts]
        return Patterns(map(str, texts), is_path, is_path.ontology().members).covers_part_of(path)

    def applies(table: Json) -> bool:
        parts = table.get("layers") or table.get("groups")
        return covers(table.get("from", [])) and (not isinstance(parts, list) or any(map(covers, parts)))

    return [record for record in live_rules(state) if applies(table_of(record))]


def is_general(record: Record) -> bool:
    """Whether a rule speaks of all code, bar exceptions, rather than of some part."""
    table = table_of(record)
    subjects = table.get("from", [])
    named = [
        text for text in (subjects if isinstance(subjects, list) else [subjects]) if str(text)[:1] != "!"
    ]
    return not (named or table.get("layers") or table.get("groups"))
