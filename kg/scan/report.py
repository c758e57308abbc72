"""What a build did."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.model.events import Json
from kg.model.words import counted

_MOST_SKIPPED = 10


class Skipped(NamedTuple):
    path: str
    reason: str
    partial: bool  # the rest of the file was scanned


class BuildReport(NamedTuple):
    files: int
    entities_added: int
    interactions_added: int
    withdrawn: int
    unresolved: int
    skipped: Sequence[Skipped]
    missing: int  # deleted files whose sightings were kept, for want of `prune`
    changed: Sequence[str]  # the files that got an event

    def to_json(self) -> Json:
        skipped = [item._asdict() for item in self.skipped]
        return {**self._asdict(), "skipped": skipped, "changed": len(self.changed)}

    def lines(self) -> Iterator[str]:
        if self.changed:
            entities = counted(self.entities_added, "entity", "entities")
            added = f"{entities} and {counted(self.interactions_added, 'fact')}"
            yield f"Scanned {counted(self.files, 'file')}: {added} added, {self.withdrawn:,} withdrawn."
            if self.unresolved:
                yield f"{counted(self.unresolved, 'reference')} could not be resolved and got no edge."
        else:
            yield f"Scanned {counted(self.files, 'file')}: nothing changed."
        if self.missing:
            advice = "`kg build --prune` withdraws what was seen there"
            yield f"{counted(self.missing, 'deleted file')} still in the model; {advice}."
        for item in self.skipped[:_MOST_SKIPPED]:
            yield f"{'Read in part' if item.partial else 'Skipped'} {item.path}: {item.reason}"
        if len(self.skipped) > _MOST_SKIPPED:
            yield f"… and {len(self.skipped) - _MOST_SKIPPED:,} more; --json lists them."
