"""The Python API: a thin door onto the same library as the command line."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

from kg.answers import callers, impact, search, stats, whole_model
from kg.claims import facts, notes
from kg.model.actors import Actor
from kg.model.claims import Fact
from kg.model.errors import KgError, Refused, StoreError
from kg.model.evidence import Evidence
from kg.model.records import Record
from kg.rules import check
from kg.scan import build
from kg.store.workspace import Workspace

__all__ = ["Evidence", "Fact", "KgError", "Record", "Refused", "StoreError", "WorldModel", "open"]

StrPath = str | os.PathLike[str]


class WorldModel:
    """One repository's model. Names may be short, as on the command line.

    It holds nothing open between calls, so threads and processes may share it. Reports come as the
    dictionaries that the command of the same name prints for `--json`.
    """

    def __init__(self, path: StrPath = ".", *, db: StrPath | None = None, actor: str = "") -> None:
        self._actor = Actor("api", actor)
        workspace = Workspace(os.fspath(path), self._actor, None if db is None else os.fspath(db))
        self._path, self._db = workspace.cwd, None if db is None else workspace.folder

    def _workspace(self) -> Workspace:
        return Workspace(self._path, self._actor, self._db, warn=warnings.warn)

    def build(self, *, prune: bool = False) -> dict[str, Any]:
        """Scan the working tree. `prune` also withdraws what was seen in deleted files."""
        with self._workspace() as workspace:
            return whole_model.build(workspace, build.Options(prune)).to_json()

    def observe(
        self,
        subject: str,
        predicate: str,
        object: str,
        *,
        evidence: str | None = None,
        conf: float | None = None,
    ) -> Fact:
        """Say that a fact exists, perhaps at `evidence`, a `FILE:LINE`. It stays unverified."""
        with self._workspace() as workspace:
            return facts.observe(workspace, subject, predicate, object, location=evidence, weight=conf)

    def validate(self, subject: str, predicate: str, object: str, *, by: str) -> Fact:
        """Say that an oracle, such as `test:tests/test_pay.py::test_refund`, backs a fact."""
        with self._workspace() as workspace:
            return facts.judge(workspace, subject, predicate, object, by, holds=True)

    def refute(self, subject: str, predicate: str, object: str, *, by: str) -> Fact:
        """Say that an oracle finds a fact wrong."""
        with self._workspace() as workspace:
            return facts.judge(workspace, subject, predicate, object, by, holds=False)

    def retract(self, subject: str, predicate: str, object: str) -> Fact:
        """Withdraw what was asserted about a fact."""
        with self._workspace() as workspace:
            return facts.retract(workspace, subject, predicate, object)

    def note(self, text: str, *, about: Sequence[str] = ()) -> Record:
        """Keep a note about some entities."""
        with self._workspace() as workspace:
            return notes.add_note(workspace, text, _names(about))

    def show(self, subject: str, predicate: str, object: str) -> Fact:
        """One fact with all its evidence, even if it is stale."""
        with self._workspace() as workspace:
            return facts.find_fact(workspace, subject, predicate, object)

    def query(
        self,
        text: str = "",
        *,
        touching: str | None = None,
        status: str | None = None,
        as_of: str | int | None = None,
        limit: int | None = None,
    ) -> search.Found:
        """The matching `facts`, `notes` and other `records`, best first."""
        with self._workspace() as workspace:
            when = None if as_of is None else str(as_of)
            return search.query(workspace, text, touching=touching, status=status, as_of=when, limit=limit)

    def callers(self, name: str) -> dict[str, Any]:
        """Who calls something, after bringing the scan up to date."""
        with self._workspace() as workspace:
            return callers.callers(workspace, name).to_json()

    def impact(self, *names: str, diff: str | None = None) -> dict[str, Any]:
        """What depends on some entities, or on what differs from the commit `diff`."""
        with self._workspace() as workspace:
            return impact.impact(workspace, names, diff=diff).to_json()

    def check(self) -> dict[str, Any]:
        """Judge the working tree against `kg.toml`. A rule that could not be judged raises `StoreError`."""
        with self._workspace() as workspace:
            report = check.check(workspace)
        if report.failures:  # an empty list of violations must not look like a pass
            raise StoreError("not_judged", " ".join(f"[{rule}] {detail}" for rule, detail in report.failures))
        return report.to_json()

    def sparql(self, query: str, *, bind: Mapping[str, str] | None = None) -> list[dict[str, str]]:
        """The rows of a read-only SELECT, as text by variable."""
        with self._workspace() as workspace:
            result = whole_model.ask(workspace, query, bind, ("json",))
        if b'"boolean"' in result.content[:40]:
            raise Refused("bad_query", "This takes a SELECT. For an ASK, select with LIMIT 1.")
        return result.rows()

    def stats(self) -> dict[str, Any]:
        """The model in numbers."""
        with self._workspace() as workspace:
            return stats.stats(workspace)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """There is nothing to close; `with` is allowed because `open` suggests it."""


def _names(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def open(path: StrPath = ".", *, db: StrPath | None = None, actor: str = "") -> WorldModel:
    """The model of the repository that holds `path`. The store is made on the first write."""
    return WorldModel(path, db=db, actor=actor)
