"""Entities and facts, as the store returns them."""

from collections.abc import Sequence
from typing import NamedTuple

from kg.model.confidence import VALIDATED
from kg.model.events import Json
from kg.model.evidence import EVIDENCE_KINDS, SUPPORTS, Evidence
from kg.model.names import Ref


class Entity(NamedTuple):
    name: str
    kind: str
    stub: bool  # named by someone, and not yet found by a scan
    gone: bool  # found once, and since removed from the tree
    form: str  # of a symbol: class, function, method or type
    mark: str  # vendored, generated or ""
    hash: str  # of its text; "" if unknown or gone
    line: int
    end_line: int
    body_line: int
    body_hash: str
    reader: str = ""  # of a file: the name of the reader that takes it, if any does

    @property
    def ref(self) -> Ref:
        return Ref(self.kind, self.name)


class Triple(NamedTuple):
    subject: Ref
    predicate: str
    object: Ref

    @property
    def names(self) -> tuple[str, str, str]:
        return self.subject.name, self.predicate, self.object.name


class Fact(NamedTuple):
    id: str
    subject: str
    predicate: str
    object: str
    status: str
    observed: float
    normative: float
    evidence: Sequence[Evidence] = ()

    @property
    def sentence(self) -> str:
        return f"{self.subject} {self.predicate} {self.object}"

    @property
    def location(self) -> str:
        """`file:line` of where it is seen, or else was last seen; "" if nowhere."""
        located = [item for item in self.evidence if item.kind in ("static", "file_loc")]
        return max(located, key=lambda item: (item.live, item.kind == "static")).ref if located else ""

    @property
    def claimed(self) -> bool:
        return self.status == VALIDATED and only_claimed(self.evidence)

    def to_json(self) -> Json:
        evidence = [item.to_json() for item in self.evidence]
        return {**self._asdict(), "evidence": evidence, "location": self.location, "claimed": self.claimed}


def only_claimed(evidence: Sequence[Evidence]) -> bool:
    """Whether no witness and no person stands behind the live support."""
    return not any(
        item.witnessed or item.kind == "human"
        for item in evidence
        if item.live and item.polarity == SUPPORTS and EVIDENCE_KINDS[item.kind].normative
    )
