"""Whether the cited facts support one statement, or the graph contradicts it."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.answers.grounding.sentences import PROJECT, Name, Statement
from kg.code_graph.facts import matching
from kg.model import names
from kg.model.claims import Entity, Fact
from kg.model.evidence import REFUTES
from kg.store import lookup
from kg.store.state import State

SUPPORTED, CONTRADICTED, UNSUPPORTED = "supported", "contradicted", "unsupported"
_CODE = ("calls", "imports", "includes", "implements", "depends_on", "uses")


class Finding(NamedTuple):
    verdict: str
    reason: str
    fact_id: str = ""


def entities_called(state: State, text: str) -> list[Entity]:
    """As a command would take the name, or else as a dotted module."""
    if not text.strip() or not names.is_storable(text):
        return []
    path = text.replace(".", "/")
    spellings = (text, f"{path}.py", f"{path}/__init__.py") if "." in text else (text,)
    return next(filter(None, (lookup.matches(state, spelling) for spelling in spellings)), [])


def _is_kind(entity: Entity, kind: str) -> bool:
    if kind in ("package", "library"):
        return names.is_package(entity.name)
    if kind in ("file", "module"):
        return entity.kind in (names.FILE, kind)
    return not kind or entity.form == kind or (kind, entity.form) == ("function", "method")


def doubt(fact: Fact) -> str:
    """Why a fact cannot be cited; "" if it can."""
    sightings = [item.live for item in fact.evidence if item.is_sighting]
    if not fact.observed or (sightings and not any(sightings)):
        return "is stale"
    return "is refuted" if any(item.live and item.polarity == REFUTES for item in fact.evidence) else ""


def _says(fact: Fact, verb: str) -> bool:
    """Everyday words are wider than the verbs: code imports a package, and calls an outside name."""
    if fact.predicate == verb or (verb in ("uses", "depends_on") and fact.predicate in _CODE):
        return True
    in_code = any(item.is_sighting and not item.detail.get("declared") for item in fact.evidence)
    if verb == "imports":
        return in_code and fact.predicate == "depends_on"
    return in_code and (verb, fact.predicate) == ("calls", "uses") and not names.is_package(fact.object)


def _lines(fact: Fact) -> set[str]:
    places = {item.ref for item in fact.evidence if item.live and item.kind == "file_loc"}
    for item in fact.evidence:
        if item.is_sighting and item.live:
            places |= {f"{item.detail['file']}:{line}" for line in item.detail["lines"]}
    return places


class _Reading:
    def __init__(self, state: State, statement: Statement, cited: Sequence[Fact]) -> None:
        self.state, self.statement = state, statement
        self._cited_symbols = {end for fact in cited for end in (fact.subject, fact.object) if "::" in end}
        self.subjects, self.objects = self._meant(statement.subject), self._meant(statement.object)
        self.classes = tuple(
            f"{name}." for name in self._meant(statement.subject._replace(kind="class")) & self.subjects
        )

    def _meant(self, name: Name) -> set[str]:
        """A command would prefer one namesake to another, but a sentence may mean the one that it cites."""
        cited = (one for one in self._cited_symbols if one.endswith((f"::{name.text}", f".{name.text}")))
        called = [*entities_called(self.state, name.text), *filter(None, map(self.state.entity, cited))]
        found = {entity.name for entity in called if _is_kind(entity, name.kind)}
        if not name.file:
            return found
        files = {entity.name for entity in entities_called(self.state, name.file)}
        return {entity for entity in found if "::" in entity and names.file_of(entity) in files}

    def has_subject(self, name: str) -> bool:
        """What a function does, its file and its class do too."""
        if self.statement.subject.text == PROJECT:
            return self.statement.verb in _CODE and not names.is_package(name)
        if self.statement.verb in ("calls", "uses", "depends_on") and name.startswith(self.classes):
            return True
        return name in self.subjects or (
            self.statement.verb in _CODE and names.file_of(name) in self.subjects
        )

    def _reaches_into(self, fact: Fact) -> bool:
        """What calls into another file depends on that file."""
        file = names.file_of(fact.object)
        is_wide = self.statement.verb in ("uses", "depends_on")
        return is_wide and file in self.objects and file != names.file_of(fact.subject)

    def fits(self, fact: Fact) -> bool:
        ends = self.has_subject(fact.subject) and (fact.object in self.objects or self._reaches_into(fact))
        return ends and _says(fact, self.statement.verb)

    def is_placed(self, fact: Fact) -> bool:
        """A place beside a name may be that of its definition."""
        said = self.statement
        ends = ((said.subject, fact.subject), (said.object, fact.object))
        return _is_at(fact, said.place) and all(
            (_is_at(fact, name.place) or self._is_defined_at(entity, name.place))
            and (not name.defined_at or self._is_defined_at(entity, name.defined_at))
            for name, entity in ends
        )

    def _is_defined_at(self, name: str, place: str) -> bool:
        definitions = matching(self.state, None, ["provides"], [name], stale=True)
        return any(_is_at(fact, place) for fact in self.state.with_evidence(definitions))

    def stored(self) -> list[Fact]:
        facts = matching(self.state, objects=self.objects, stale=True)
        near = [fact for fact in facts if self.has_subject(fact.subject)]
        return list(filter(self.fits, self.state.with_evidence(near)))


def _is_at(fact: Fact, place: str) -> bool:
    return not place or any(
        f"/{seen}".endswith(place if place[0] == ":" else f"/{place}") for seen in _lines(fact)
    )


def check(state: State, statement: Statement, cited: Sequence[Fact]) -> Finding:
    reading = _Reading(state, statement, cited)
    fitting = list(filter(reading.fits, cited))
    live = [fact for fact in fitting or reading.stored() if not doubt(fact)]
    if statement.negated:
        if live:
            return Finding(CONTRADICTED, f"the graph has `{live[0].sentence}`", live[0].id)
        return Finding(UNSUPPORTED, "no fact can show that something is absent")
    if fitting and not live:
        return Finding(CONTRADICTED, f"the cited fact {doubt(fitting[0])}", fitting[0].id)
    if live and not fitting:
        return Finding(UNSUPPORTED, f"the graph has it as {live[0].id}, which is not cited")
    if placed := [fact for fact in live if reading.is_placed(fact)]:
        is_seen = any(item.live and item.is_sighting for item in placed[0].evidence)
        caveat = "" if is_seen else ", which no scan saw"
        return Finding(SUPPORTED, f"{placed[0].status} fact{caveat}", placed[0].id)
    if live:
        return Finding(CONTRADICTED, f"it is seen at {live[0].location or 'no known line'}", live[0].id)
    if statement.verb == "imports" and any("::" in name for name in reading.objects):
        return Finding(UNSUPPORTED, "the graph holds imports of files and packages, not of single names")
    for fact in (fact for fact in cited if _says(fact, statement.verb) and not doubt(fact)):
        if fact.subject in reading.objects and fact.object in reading.subjects:
            return Finding(CONTRADICTED, f"it is the other way round: `{fact.sentence}`", fact.id)
        are_known = reading.subjects and reading.objects
        if are_known and (fact.subject in reading.subjects or fact.object in reading.objects):
            return Finding(CONTRADICTED, f"the cited fact says `{fact.sentence}`", fact.id)
    return Finding(UNSUPPORTED, "no cited fact says so")
