"""The `[[verb]]` and `[[class]]` tables of `kg.toml`. What kg cannot use is left out, and named."""

import os
import re
from collections.abc import Mapping, Sequence

from kg.checkout.config import bad_config
from kg.model import limits, names
from kg.model.events import Json
from kg.model.ontology import GROUPS, Axioms, EntityClass, Extension, kind_or_class, kinds_in
from kg.model.verb_table import RESERVED_TERMS
from kg.model.vocabulary import BUILT_IN, Verb

_KEYS = {
    "verb": ("name", "domain", "range", "definition", "parent", "inverse", "transitive"),
    "class": ("name", "parent", "members", "definition"),
}


def _texts(value: object) -> list[str] | None:
    """One text or a list of them; None for anything else."""
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list):
        return None
    is_sound = all(isinstance(one, str) and one.strip("! ") and names.is_storable(one) for one in listed)
    return listed if is_sound and all(len(one) <= limits.NAME_CHARS for one in listed) else None


class Declared:
    """`unusable` says of each key, value or class that was left out why it was."""

    def __init__(self, config: Json, root: str) -> None:
        verb_tables, class_tables = config.get("verb", []), config.get("class", [])
        self._root = root
        self.unusable: list[str] = []
        self._classes: dict[str, EntityClass] = {}
        self._read_classes(class_tables)
        self.verbs = list(map(self._verb, verb_tables))
        self._verb_names = {*BUILT_IN, *(verb.name for verb in self.verbs)}
        self._inverses: set[str] = set()
        axioms = {table["name"]: self._axioms(table) for table in verb_tables}
        said = {name: one for name, one in axioms.items() if any(one)}
        self.extension = Extension(said, self._classes)

    def _leave_out(self, section: str, table: Json, why: str) -> None:
        self.unusable.append(f"[[{section}]] {str(table.get('name', ''))[:64]!r}: {why}.")

    def _check_keys(self, section: str, table: Json) -> None:
        for key in sorted(table.keys() - set(_KEYS[section])):
            self._leave_out(section, table, f"there is no key `{key}`. Its keys: {', '.join(_KEYS[section])}")
        if not isinstance(table.get("definition", ""), str):
            self._leave_out(section, table, "`definition` must be text")

    def _read_classes(self, tables: Sequence[object]) -> None:
        by_name: dict[str, Json] = {}
        for table in (one if isinstance(one, dict) else {} for one in tables):
            self._check_keys("class", table)
            name = table.get("name")
            if not isinstance(name, str) or not re.fullmatch(r"[A-Z][A-Za-z0-9_]{0,63}", name):
                self._leave_out("class", table, "write its `name` as `RequestHandler` is written")
            elif name in RESERVED_TERMS.split() or name in by_name:
                self._leave_out("class", table, f"`wm:{name}` already means something else")
            elif _texts(table.get("members", [])) is None:
                self._leave_out("class", table, '`members` must be a list of patterns, such as ["shop/api"]')
            else:
                by_name[name] = table
        parents = {name: kind_or_class(str(one.get("parent")), by_name) for name, one in by_name.items()}
        for name, table in by_name.items():
            if kind := _kind_above(name, parents):
                members, definition = _texts(table.get("members", [])) or [], str(table.get("definition", ""))
                if kind in (names.FILE, names.SYMBOL):
                    members = list(map(self._anchored, members))
                self._classes[name] = EntityClass(parents[name], kind, members, definition)
            else:
                self._leave_out("class", table, f"its `parent` must lead to one of: {', '.join(names.KINDS)}")

    def _anchored(self, pattern: str) -> str:
        """As in a rule, `api` is that folder if there is one, and does not cover `tests/api`."""
        sign, text = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
        is_bare = not text.startswith(("./", "/")) and not text.endswith("/") and "*" not in text
        is_path = is_bare and os.path.lexists(os.path.join(self._root, names.file_of(text)))
        return f"{sign}./{text}" if is_path else pattern

    def _side(self, written: Sequence[object]) -> list[str]:
        return [kind_or_class(str(name), self._classes) for name in written]

    def _verb(self, table: Json) -> Verb:
        match table:
            case {"name": str(name), "domain": list(domain), "range": list(range_)}:
                self._check_keys("verb", table)
                subjects, objects = (kinds_in(self._side(side), self._classes) for side in (domain, range_))
                return Verb(name, subjects, objects, str(table.get("definition", "")))
        raise bad_config("each [[verb]] needs a `name`, and lists of kinds as its `domain` and `range`.")

    def _axioms(self, table: Json) -> Axioms:
        sides = (self._side(table[key]) for key in ("domain", "range"))
        subjects, objects = (side if self._classes.keys() & set(side) else [] for side in sides)
        if not isinstance(transitive := table.get("transitive", False), bool):
            self._leave_out("verb", table, "`transitive` must be true or false")
        return Axioms(self._parents(table), self._inverse(table), transitive is True, subjects, objects)

    def _parents(self, table: Json) -> list[str]:
        allowed = {*GROUPS, *self._verb_names} - {table["name"]}
        written = _texts(table.get("parent", []))
        parents = [parent.removeprefix("wm:") for parent in written or ()]
        if written is None or not allowed.issuperset(parents):
            self._leave_out("verb", table, f"`parent` must be among: {', '.join(sorted(allowed))}")
        return [parent for parent in parents if parent in allowed]

    def _inverse(self, table: Json) -> str:
        if (name := table.get("inverse")) is None:
            return ""
        if not isinstance(name, str) or not re.fullmatch(r"[a-z][A-Za-z0-9_]{0,63}", name):
            self._leave_out("verb", table, "write its `inverse` as `sentBy` or `sent_by` is written")
        elif name in self._verb_names or name in self._inverses or name in RESERVED_TERMS.split():
            self._leave_out("verb", table, f"its `inverse`, `wm:{name}`, already means something else")
        else:
            self._inverses.add(name)
            return name
        return ""


def _kind_above(name: str, parents: Mapping[str, str]) -> str:
    """The kind at the top of a class's parents; "" if they end elsewhere, or run in a circle."""
    for _ in parents:
        if (name := parents.get(name, "")) in names.KINDS or not name:
            return name
    return ""
