"""The Python API: a door onto the same operations as the command line."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Self

from kg.answers.context import BUDGET
from kg.answers.search import Found
from kg.graph.query_text import keyword_of
from kg.model.actors import Actor
from kg.model.claims import Fact
from kg.model.errors import KgError, Refused, StoreError
from kg.model.events import Json
from kg.model.evidence import Evidence
from kg.model.records import Record
from kg.operations import code, facts, finding, graph, rules, upkeep, uses
from kg.operations.operation import Operation, Parameters, Returned, run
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

    def _run(
        self,
        chosen: Operation[Parameters, Returned],
        *arguments: Parameters.args,
        **options: Parameters.kwargs,
    ) -> Returned:
        with Workspace(self._path, self._actor, self._db, warn=warnings.warn) as workspace:
            return run(chosen, workspace, *arguments, **options)

    def build(self, *, prune: bool = False) -> Json:
        """Scan the working tree. `prune` also withdraws what was seen in deleted files."""
        return self._run(upkeep.build, prune=prune).to_json()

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
        return self._run(facts.observe, (subject, predicate, object), evidence=evidence, conf=conf).fact

    def validate(self, subject: str, predicate: str, object: str, *, by: str) -> Fact:
        """Say that a source, such as `test:tests/test_pay.py::test_refund`, backs a fact."""
        return self._run(facts.back, (subject, predicate, object), by=by).fact

    def refute(self, subject: str, predicate: str, object: str, *, by: str) -> Fact:
        """Say that a test, CI or a doc finds a fact wrong."""
        return self._run(facts.refute, (subject, predicate, object), by=by).fact

    def retract(self, subject: str, predicate: str, object: str) -> Fact:
        """Withdraw what was asserted about a fact."""
        return self._run(facts.retract, (subject, predicate, object)).fact

    def note(self, text: str, *, about: Sequence[str] = (), local: bool = False) -> Record:
        """Keep a note about some entities. A `local` one is never shared."""
        return self._run(
            facts.note, text, about=[about] if isinstance(about, str) else about, local=local
        ).record

    def show(self, subject: str, predicate: str, object: str) -> Fact:
        """One fact with all its evidence, even if it is stale."""
        return self._run(facts.show, (subject, predicate, object)).fact

    def query(
        self,
        text: str = "",
        *,
        touching: str | None = None,
        status: str | None = None,
        as_of: str | int | None = None,
        limit: int | None = None,
    ) -> Found:
        """The matching `facts`, `notes` and other `records`, best first."""
        when = None if as_of is None else str(as_of)
        return self._run(facts.query, [text], touching=touching, status=status, as_of=when, limit=limit)

    def context(self, text: str, *, budget: int = BUDGET) -> Json:
        """The files and symbols that a task is about, with their source and what is known of them."""
        return self._run(finding.context, [text], budget=budget).to_json()

    def outline(self, name: str = "") -> Json:
        """A file's or class's symbols, or a folder's layout."""
        return self._run(finding.outline, name).to_json()

    def callers(self, name: str) -> Json:
        """Who calls something, and where."""
        return self._run(uses.callers, name).to_json()

    def refs(self, name: str) -> Json:
        """Every use of something, and whether the list is complete."""
        return self._run(uses.refs, name).to_json()

    def impact(self, *names: str, diff: str | None = None) -> Json:
        """What depends on some entities, or on what differs from the commit `diff`."""
        return self._run(code.impact, names, diff=diff).to_json()

    def check(self) -> Json:
        """Judge the working tree against `kg.toml`. A rule that could not be judged raises `StoreError`."""
        report = self._run(rules.report)
        if report.failures:  # an empty list of violations must not look like a pass
            raise StoreError("not_judged", " ".join(f"[{rule}] {detail}" for rule, detail in report.failures))
        return report.to_json()

    def sparql(self, query: str, *, bind: Mapping[str, str] | None = None) -> list[dict[str, str]]:
        """The rows of a read-only SELECT, as text by variable."""
        result = self._run(graph.ask, query, bind, ("json",))
        if keyword_of(query) == "ASK":
            raise Refused("bad_query", "This takes a SELECT. For an ASK, select with LIMIT 1.")
        return result.rows()

    def stats(self) -> Json:
        """The model in numbers."""
        return self._run(upkeep.stats).to_json()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """There is nothing to close; `with` is allowed because `open` suggests it."""


def open(path: StrPath = ".", *, db: StrPath | None = None, actor: str = "") -> WorldModel:
    """The model of the repository that holds `path`. The store is made on the first write."""
    return WorldModel(path, db=db, actor=actor)
