"""The rule book: entering, judging, withdrawing and listing rules. A rule is a claim, with evidence."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches

from kg.checkout.config import config_text, edit_config, parse_config
from kg.checkout.git import CONFIG_FILE
from kg.model import changes, names
from kg.model.actors import CONFIG, ONLY_THE_USER
from kg.model.confidence import STALE
from kg.model.errors import Refused
from kg.model.events import Change
from kg.model.evidence import REFUTES, SUPPORTS
from kg.model.records import Record
from kg.model.words import clipped, one_line, quoted
from kg.rules import memo
from kg.rules.in_force import (
    OWN_FIELDS,
    is_lifted,
    is_validated,
    standing_rules,
    table_of,
)
from kg.rules.kinds import KINDS
from kg.rules.kinds.kind import Table
from kg.rules.rule import id_of
from kg.rules.starter import starter_tables
from kg.rules.tables import checked_table, config_tables, without_idle_predicate
from kg.store.state import State
from kg.store.workspace import Workspace

_VERDICT = "rule"  # one ref for all of a person's verdicts on a rule, so that the latest counts


def origin_of(record: Record) -> str:
    kinds = {item.kind for item in record.evidence if item.live}
    return CONFIG_FILE if "doc" in kinds else "the user" if "human" in kinds else record.actor


def meaning_of(table: Table) -> str:
    """What a rule asks, in a few words."""
    try:
        meaning = one_line(KINDS[table["kind"]].describe(table))
    except (KeyError, TypeError, ValueError, AttributeError):  # an import may hold anything
        return "malformed"
    return clipped(meaning, 240)


def describe_rule(record: Record) -> str:
    """One line, such as `✓ utils-stay-low: shop/utils never imports shop/db. "Why not."`."""
    table = table_of(record)
    glyph = (
        "-" if record.status == STALE else "✗" if is_lifted(record) else "✓" if is_validated(record) else "?"
    )
    severity = "" if table["severity"] == "violation" else f" ({table['severity']})"
    message = f" {quoted(table['message'], 160)}" if table.get("message") and not record.flagged else ""
    return one_line(f"{glyph} {table['name'][:200]}{severity}: {meaning_of(table)}.{message}")


def _entering(table: Table, kind: str, ref: str) -> tuple[str, list[Change]]:
    id_ = id_of(table)
    fields = {key: table.get(key) for key in OWN_FIELDS}
    fields["params"] = {key: value for key, value in table.items() if key not in OWN_FIELDS}
    evidence = changes.add_evidence([changes.evidence(id_, kind, ref)])
    return id_, [changes.put_record("rule", "added", id_, fields), evidence]


def _withdrawing(records: Iterable[Record], reason: str, keeping: Iterable[str] = ()) -> Change:
    kept = set(keeping)
    items = [(record.id, item.id) for record in records for item in record.evidence if item.kind not in kept]
    return changes.withdraw_evidence(items, reason)


def _stored(state: State, id_: str) -> Record:
    record = state.record(id_)
    assert record is not None
    return record


def _named(state: State, name: str) -> list[Record]:
    return [record for record in standing_rules(state) if record.data["name"] == name]


def _is_vouched(record: Record) -> bool:
    return any(item.live and item.kind in ("doc", "human") for item in record.evidence)


def _not_yours(record: Record) -> Refused:
    name = record.data["name"]
    if origin_of(record) == CONFIG_FILE:
        return Refused("untrusted_channel", f"The rule {name!r} is {CONFIG_FILE}'s. Change it in that file.")
    return Refused(
        "untrusted_channel", f"The rule {name!r} is a person's, and cannot be changed here. {ONLY_THE_USER}"
    )


def add_rule(workspace: Workspace, table: Table) -> Record:
    """Enter a rule, in place of any of that name. It is validated only if the user is the actor."""
    store, is_user = workspace.create_store(), workspace.actor.is_user
    workspace.adopt_config_verbs()
    checked = checked_table(without_idle_predicate(table), store.verbs())
    sync_config_rules(workspace)
    id_, entering = _entering(checked, *(("human", _VERDICT) if is_user else ("agent_assert", "")))
    with store.write(workspace.actor) as writer:
        namesakes = _named(store, checked["name"])
        if not is_user and (vouched := list(filter(_is_vouched, namesakes))):
            if any(record.id == id_ for record in vouched):
                return _stored(store, id_)
            raise _not_yours(vouched[0])
        writer.append(_withdrawing((r for r in namesakes if r.id != id_), "replaced", keeping=["doc"]))
        for change in entering:
            writer.append(change)
    return _stored(store, id_)


def find_rules(workspace: Workspace, name: str) -> list[Record]:
    workspace.create_store()
    sync_config_rules(workspace)
    if found := _named(workspace.store, name):
        return found
    known = [record.data["name"] for record in standing_rules(workspace.store)]
    near = "".join(f" Did you mean {other!r}?" for other in get_close_matches(name, known, 1))
    raise Refused("unknown_rule", f"No rule is named {name!r}.{near} `kg rules` lists them.")


def judge_rule(workspace: Workspace, name: str, holds: bool) -> Record:
    """A person's word that a rule is right, or that it is lifted."""
    if not workspace.actor.is_user:
        raise Refused("untrusted_channel", f"This channel cannot validate or refute a rule. {ONLY_THE_USER}")
    records = find_rules(workspace, name)
    polarity = SUPPORTS if holds else REFUTES
    items = [changes.evidence(record.id, "human", _VERDICT, polarity=polarity) for record in records]
    workspace.store.submit(workspace.actor, changes.add_evidence(items))
    return _stored(workspace.store, records[-1].id)


def withdraw_rule(workspace: Workspace, name: str) -> Record:
    records = find_rules(workspace, name)
    for record in filter(_is_vouched, records):
        if origin_of(record) == CONFIG_FILE or not workspace.actor.is_user:
            raise _not_yours(record)
    workspace.store.submit(workspace.actor, _withdrawing(records, "withdrawn"))
    return _stored(workspace.store, records[-1].id)


def _documented(state: State) -> list[str]:
    """The ids of the rules that the journal has from `kg.toml`."""
    return sorted(rule.id for rule in standing_rules(state) if origin_of(rule) == CONFIG_FILE)


def sync_config_rules(workspace: Workspace) -> bool:
    """Make the journal hold the rules of `kg.toml`, and say if that changed it. A mistake is refused."""
    source = config_text(workspace.root)
    if not source and not workspace.has_store:
        return False
    store = workspace.create_store()
    before = _documented(store)
    if (not source and not before) or memo.recall(store.folder, "config", names.digest(source)) == before:
        return False
    workspace.config = parse_config(source)
    tables, faults = config_tables(workspace.config)
    if faults:
        raise faults[0]
    workspace.adopt_config_verbs()
    entries = dict(_entering(table, "doc", CONFIG_FILE) for table in tables)
    taken = {table["name"] for table in tables}
    with store.write(CONFIG) as writer:
        replaced = [
            record
            for record in standing_rules(store)
            if record.id not in entries and (record.id in before or record.data["name"] in taken)
        ]
        writer.append(_withdrawing(replaced, f"{CONFIG_FILE} changed", keeping=["human"]))
        for change in (change for entering in entries.values() for change in entering):
            writer.append(change)
    memo.keep(store.folder, "config", sorted(entries), names.digest(source))
    return sorted(entries) != before


def write_config_rules(workspace: Workspace, tables: Iterable[Table]) -> list[str]:
    """Append rules to `kg.toml`, and return their names. One whose name is there already is left out."""
    import tomlkit

    written: list[str] = []

    def append(document: tomlkit.TOMLDocument) -> None:
        present = {table.get("name") for table in document.get("rule", []) if isinstance(table, Mapping)}
        for table in tables:
            checked_table(table)
            if table["name"] in present:
                continue
            rules = document.setdefault("rule", tomlkit.aot())
            entry = tomlkit.table() if isinstance(rules, tomlkit.items.AoT) else tomlkit.inline_table()
            for key, value in table.items():
                entry[key] = value
                if isinstance(value, list) and len(str(value)) > 90:
                    entry[key].multiline(True)
            rules.append(entry)
            written.append(table["name"])

    edit_config(workspace.root, append)
    workspace.__dict__.pop("config", None)
    return written


def enable_starter_pack(workspace: Workspace) -> list[str]:
    """Write the starter rules to `kg.toml`, where a team can change them. Returns the names that are new."""
    written = write_config_rules(workspace, starter_tables())
    sync_config_rules(workspace)
    return written
