"""Checking a `[[rule]]` table, from `kg.toml` or from any door, and bringing it to its one spelling."""

from collections.abc import Collection, Mapping

from kg.checkout.config import bad_config
from kg.model import names
from kg.model.errors import Refused
from kg.model.events import Json, canonical
from kg.model.ontology import GROUPS
from kg.model.vocabulary import BUILT_IN
from kg.rules.kinds import KINDS, kind
from kg.rules.kinds.kind import Malformed, Table
from kg.rules.rule import SEVERITIES, VIOLATION

BUILT_IN_CHECKS = VANISHED, PERSISTS = "validated-but-gone", "refuted-but-seen"
_NAME_CHARS = 200
_VERB_KEYS = ("predicate", "companion", "predicate_a", "predicate_b")


def _name(value: object) -> str:
    name = kind.words(value).strip()
    if not name.isprintable() or len(name) > _NAME_CHARS:
        raise Malformed(f"must be one line of at most {_NAME_CHARS} characters")
    if name in BUILT_IN_CHECKS:
        raise Malformed("is that of a built-in check")
    return name


def _severity(value: object) -> str:
    if value not in SEVERITIES:
        raise Malformed(f"must be one of: {', '.join(SEVERITIES)}")
    return str(value)


def _ignore(value: object) -> list[str]:
    entries = [] if value == [] else kind.patterns(value)
    for entry in entries:
        if entry.count("->") != 1 or not all(side.strip() for side in entry.split("->")):
            raise Malformed(f'holds {entry!r}; each entry is "SUBJECT -> OBJECT"')
    return entries


_COMMON: dict[str, kind.Checker] = {
    "name": _name,
    "kind": str,
    "message": lambda value: "" if value == "" else kind.words(value),
    "severity": _severity,
    "from": kind.patterns,
    "ignore": _ignore,
    "allow_type_only": kind.switch,
    "allow_lazy": kind.switch,
}


def _checked(table: object, verbs: Collection[str] | None) -> Json:
    if not isinstance(table, Mapping):
        raise Malformed("it must be a table of keys")
    if not isinstance(table.get("kind"), str) or table["kind"] not in KINDS:
        raise Malformed(f"`kind` must be one of: {', '.join(KINDS)}")
    rule_kind = KINDS[table["kind"]]
    checkers = {**_COMMON, **rule_kind.keys}
    checked: Json = {"severity": VIOLATION}
    for key, value in table.items():
        if key not in checkers:
            raise Malformed(f"a `{table['kind']}` rule has no key `{key}`. Its keys: {', '.join(checkers)}")
        try:
            checked[key] = checkers[key](value)
        except Malformed as error:
            raise Malformed(f"`{key}` {error}") from None
        if key in _VERB_KEYS and verbs is not None and checked[key] not in (known := [*verbs, *GROUPS]):
            raise Malformed(f"`{key}` is {value!r}, which is not one of: {', '.join(sorted(known))}")
    if missing := [key for key in ("name", *rule_kind.required) if key not in checked]:
        raise Malformed(f"a `{table['kind']}` rule needs `{missing[0]}`")
    if not names.is_storable(canonical(checked).replace("\\u0000", "\0")):
        raise Malformed("it holds a NUL or bytes that are not UTF-8")
    rule_kind.check(checked)
    return {key: value for key, value in checked.items() if value not in ("", [])}


def _called(table: object, otherwise: str) -> str:
    name = table.get("name") if isinstance(table, Mapping) else None
    return f"rule {name[:_NAME_CHARS]!r}" if isinstance(name, str) and name.strip() else otherwise


def checked_table(table: object, verbs: Collection[str] | None = None) -> Table:
    """Raises `Refused`."""
    try:
        return _checked(table, verbs)
    except Malformed as error:
        raise Refused("bad_rule", f"{_called(table, 'the rule')}: {error}.") from None
    except UnicodeEncodeError:
        raise Refused("bad_rule", "the rule holds bytes that are not UTF-8.") from None


def without_idle_predicate(table: Table) -> Table:
    """A marker and `kg constraint` have a place for a predicate, which people fill whatever the kind."""
    name = table.get("kind")
    if "predicate" not in table or not isinstance(name, str) or name not in KINDS:
        return table
    if "predicate" in KINDS[name].keys and table["predicate"] != "-":
        return table
    return {key: value for key, value in table.items() if key != "predicate"}


def config_tables(config: Table) -> tuple[list[Table], list[Refused]]:
    """The sound rules of a parsed `kg.toml`, and what is wrong with the others."""
    added = [table.get("name") for table in config.get("verb", []) if isinstance(table, Mapping)]
    verbs = [*BUILT_IN, *(name for name in added if isinstance(name, str))]
    sound: dict[str, Table] = {}
    faults = []
    for number, table in enumerate(config.get("rule", []), 1):
        try:
            checked = checked_table(table, verbs)
        except Refused as error:
            faults.append(bad_config(error.detail.replace("the rule:", f"[[rule]] number {number}:", 1)))
            continue
        if sound.setdefault(checked["name"], checked) is not checked:
            faults.append(bad_config(f"two rules are named {checked['name']!r}."))
    return list(sound.values()), faults
