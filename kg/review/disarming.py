"""Rules that a move or a removal has left matching nothing."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kg.model.patterns import Pattern
from kg.model.words import quoted
from kg.rules.inputs import Model
from kg.rules.rule import Rule
from kg.rules.unmatched import unmatched_in
from kg.store.workspace import Workspace


class Disarmed(NamedTuple):
    rule: str
    key: str
    pattern: str
    covered: str  # something that it matched, and that is gone

    def line(self) -> str:
        return (
            f"[{self.rule}] {quoted(self.pattern)} in `{self.key}` matches nothing now that {self.covered} "
            "is gone, so the rule no longer guards that code."
        )


def disarmed_by(workspace: Workspace, rules: Sequence[Rule], gone: Collection[str]) -> list[Disarmed]:
    """`gone` holds the files and symbols that the change removed."""
    found = []
    for rule, key, text in unmatched_in(rules, Model(workspace, scanned_only=True)) if gone else ():
        covers = Pattern(text, lambda path: any(f"{one}/".startswith(f"{path}/") for one in gone)).covers
        if key != "ignore" and (covered := next(filter(covers, sorted(gone)), "")):
            found.append(Disarmed(rule, key, text, covered))
    return found
