"""Evidence: one reason to believe that a claim exists, or that it is right or wrong."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kg.model.events import Json

SUPPORTS = "supports"
REFUTES = "refutes"


class EvidenceKind(NamedTuple):
    normative: bool
    weight: float
    entrenchment: int
    pinned: bool = False


EVIDENCE_KINDS = {
    "agent_assert": EvidenceKind(False, 0.5, 0),
    "file_loc": EvidenceKind(False, 0.7, 1, pinned=True),
    "commit": EvidenceKind(False, 0.7, 1),
    "runtime": EvidenceKind(False, 0.8, 1),
    "static": EvidenceKind(False, 0.9, 1),
    "doc": EvidenceKind(True, 0.7, 2),
    "test": EvidenceKind(True, 0.8, 3, pinned=True),
    "ci": EvidenceKind(True, 0.8, 3, pinned=True),
    "human": EvidenceKind(True, 0.95, 4),
}
ORACLE_KINDS = tuple(name for name, kind in EVIDENCE_KINDS.items() if kind.normative)


class Evidence(NamedTuple):
    id: str
    kind: str
    ref: str
    polarity: str
    weight: float
    actor: str
    at: str
    live: bool
    witnessed: bool
    withdrawn: bool = False  # when False and not live, it has lapsed and may return
    pin: Mapping[str, str] = {}  # name -> hash of the text that it holds for
    detail: Mapping[str, Any] = {}  # `lines` and a reader's detail for a sighting; `commit`, `origin`
    task: str = ""

    @property
    def is_shared(self) -> bool:
        """Whether a file of `kg-shared/` brought it."""
        return "shared_as" in self.detail

    @property
    def is_sighting(self) -> bool:
        """Whether this store's own scanner gave it. Imported `static` evidence is not witnessed."""
        return self.kind == "static" and self.witnessed

    def to_json(self) -> Json:
        fields = ("kind", "ref", "polarity", "weight", "actor", "at", "live", "witnessed", "withdrawn")
        return {name: getattr(self, name) for name in fields} | (
            {"detail": self.detail} if self.detail else {}
        )


def sighting(path: str, ref: str, actor: str, at: str) -> Evidence:
    """The live evidence that a scan of one file gives."""
    weight = EVIDENCE_KINDS["static"].weight
    return Evidence(f"scan:{path}", "static", ref, SUPPORTS, weight, actor, at, live=True, witnessed=True)
