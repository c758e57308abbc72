"""Who calls a symbol."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from kg.model import describe, names
from kg.model.words import counted
from kg.scan.build import refresh
from kg.store import lookup
from kg.store.database import LIST, listed
from kg.store.workspace import Workspace

UNSEEN = "Calls on a value of unknown type are not seen."


class Caller(NamedTuple):
    name: str
    location: str
    status: str


class Callers(NamedTuple):
    name: str
    callers: Sequence[Caller]
    omitted: int
    is_method: bool

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "callers": [caller._asdict() for caller in self.callers],
            "omitted": self.omitted,
        }

    def lines(self) -> Iterator[str]:
        yield f"{self.name} has {counted(len(self.callers) + self.omitted, 'known caller')}."
        for name, location, status in self.callers:
            shown = (
                name.partition("::")[2] or "(top level)" if location.startswith(names.file_of(name)) else name
            )
            yield (
                f"{describe.GLYPHS[status]} {location}  {shown}"
                if location
                else f"{describe.GLYPHS[status]} {name}"
            )
        yield from describe.omitted(self.omitted, "raise --limit")
        if self.is_method:
            yield UNSEEN


def callers(workspace: Workspace, name: str, limit: int | None = None) -> Callers:
    """The project's own code comes first. For an outside name or a package, its users."""
    refresh(workspace)
    return known_callers(workspace, name, limit)


def known_callers(workspace: Workspace, name: str, limit: int | None = None) -> Callers:
    """As of the last scan."""
    store = workspace.store
    target = lookup.resolve(workspace, name, (names.SYMBOL,))
    verb = "uses" if target.kind == names.REFERENT else "calls"
    facts = store.facts("object = ? AND predicate = ? AND observed > 0", target.name, verb)
    if target.kind == names.FILE:
        inside = [
            fact for fact in store.facts_touching(target.name) if fact.predicate == verb and fact.observed
        ]
        facts = [fact for fact in inside if names.file_of(fact.subject) != target.name]
    files = listed({names.file_of(fact.subject) for fact in facts})
    marked = {file.name for file in store.entities(f"name IN {LIST} AND mark != ''", files)}
    facts.sort(key=lambda fact: (names.file_of(fact.subject) in marked, fact.subject))
    shown = [Caller(fact.subject, fact.location, fact.status) for fact in store.with_evidence(facts[:limit])]
    entity = store.entity(target.name)
    return Callers(
        target.name, shown, len(facts) - len(shown), entity is not None and entity.form == "method"
    )
