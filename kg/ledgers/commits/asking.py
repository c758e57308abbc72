"""Co-edits and past fixes, from the stored commits alone. Hooks call this, so it never runs git."""

import json
import os
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from kg.model.words import counted, quoted
from kg.store.state import State
from kg.store.workspace import Workspace

PREFIX = "commit-"
_LEAST_TOGETHER = 2
_HALF_LIFE = 10  # in commits to the file asked about
_MOST_FILES_ASKED = 50


class Change(NamedTuple):
    at: str
    commit: str
    paths: Sequence[str]
    fix: str = ""  # the subject, if it speaks of a fix

    def fix_line(self) -> str:
        return f"{self.commit[:8]} {self.at[:10]} {quoted(self.fix, 100)}"


class CoEdit(NamedTuple):
    name: str
    together: int  # commits that changed both
    out_of: int  # commits that changed the file asked about
    last: str

    def line(self) -> str:
        return f"{self.name}  ({self.together:,} of {counted(self.out_of, 'commit')})"


def changes_to(state: State, paths: Collection[str]) -> list[Change]:
    """The commits that changed any of the paths, newest first."""
    if not (asked := sorted(paths)[:_MOST_FILES_ASKED]):
        return []
    # A cheap first test on the text, which holds a plain name as it is.
    hints = [path if json.dumps(path) == f'"{path}"' else '"paths"' for path in asked]
    found = [
        Change(data["committed_at"], id_.removeprefix(PREFIX), data["paths"], data.get("fix", ""))
        for id_, text in reversed(list(state.record_texts("commit", hints)))
        if not set(asked).isdisjoint((data := json.loads(text)).get("paths", ()))
    ]
    return sorted(found, key=lambda change: change.at, reverse=True)


def companions(history: Sequence[Change], paths: Collection[str]) -> list[CoEdit]:
    """Files that change with these, likeliest first. Recent and small commits count for more."""
    scores: dict[str, float] = {}
    times: dict[str, list[str]] = {}
    for age, change in enumerate(history):
        for other in change.paths:
            if other not in paths:
                scores[other] = scores.get(other, 0.0) + 0.5 ** (age / _HALF_LIFE) / len(change.paths) ** 0.5
                times.setdefault(other, []).append(change.at)
    ranked = sorted(scores, key=lambda name: (-scores[name], name))
    return [
        CoEdit(name, len(times[name]), len(history), times[name][0])
        for name in ranked
        if len(times[name]) >= _LEAST_TOGETHER
    ]


def co_edits(workspace: Workspace, history: Sequence[Change], paths: Collection[str]) -> list[CoEdit]:
    """The companions that still exist."""
    return [found for found in companions(history, paths) if os.path.isfile(workspace.path_of(found.name))]


def fixes(history: Iterable[Change]) -> list[Change]:
    return [change for change in history if change.fix]
