"""Checking a store from its journal upwards, and rebuilding whatever is derived."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from kg.graph import view
from kg.graph.position import read_copy
from kg.model.errors import StoreError
from kg.model.events import Json
from kg.model.words import counted
from kg.scan.build import forget_parses
from kg.scan.cache import CacheDamaged, ScanCache, has_cache
from kg.store import faults, journal, layout, progress, repair, salvage
from kg.store.workspace import Workspace

_MOST_FAULT_KINDS = 5
_QUICK_TO_CHECK = 5_000  # entities, which take about two seconds


class Finding(NamedTuple):
    part: str
    ok: bool
    detail: str
    repaired: bool = False
    warning: bool = False  # worth a look, though nothing is damaged

    @property
    def glyph(self) -> str:
        return "✗" if not self.ok else "!" if self.warning else "✓"


class Diagnosis(NamedTuple):
    findings: Sequence[Finding]

    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.findings)

    def to_json(self) -> Json:
        return {"ok": self.ok, "checks": [finding._asdict() for finding in self.findings]}

    def lines(self) -> Iterator[str]:
        return (f"{finding.glyph} {finding.part}: {finding.detail}" for finding in self.findings)


def doctor(workspace: Workspace) -> Diagnosis:
    """Damage counts even when it was repaired, so that a script learns of it."""
    findings: list[Finding] = []
    try:
        findings.append(_journal(workspace))
        if findings[0].ok:  # nothing is rebuilt from a journal that cannot be trusted
            findings += [_state(workspace), *_scan_cache(workspace), _graph(workspace), *_spool(workspace)]
        else:
            findings += _salvage(workspace)
    except StoreError as error:
        if error.code != "store_damaged":
            raise
        cause = error.detail.partition(". ")[0]
        saved = list(_salvage(workspace))
        lost = "It holds the only copy of your notes, rules and evidence."
        advice = lost if saved else layout.what_is_lost(workspace.folder)
        findings += [Finding("database", False, f"{cause}. {advice}"), *saved]
    return Diagnosis([*findings, *_hook_faults(workspace)])


def _announce(workspace: Workspace, step: str) -> None:
    if workspace.store.entity_count() > _QUICK_TO_CHECK:
        progress.report(step)


def _journal(workspace: Workspace) -> Finding:
    store = workspace.store
    if broken := journal.first_break(store):
        advice = "Events before it are intact. Restore a backup with `kg restore FILE`."
        return Finding("journal", False, f"broken at event {broken.seq}: {broken.reason}. {advice}")
    return Finding("journal", True, f"the chain holds over {counted(journal.head(store).seq, 'event')}")


def _salvage(workspace: Workspace) -> Iterator[Finding]:
    """How much came after the saved events is known only from the graph's position."""
    if not (last := salvage.salvage(workspace.folder)).seq:
        return
    position = read_copy(workspace.folder)
    if position and position.seq > last.seq:
        lost = f"That leaves out at least {counted(position.seq - last.seq, 'later event')}"
    else:
        lost = "No later event is known, though there may have been some"
    path = os.path.join(workspace.folder, salvage.FILE)
    yield Finding(
        "salvage",
        False,
        f"events 1 to {last.seq}, the last made at {last.at}, are intact and were saved. {lost}. "
        f"Unless you have a newer backup, go on from them with `kg restore {path}`.",
    )


def _scan_cache(workspace: Workspace) -> Iterator[Finding]:
    if not has_cache(workspace.folder):
        return
    try:
        with closing(ScanCache(workspace.folder)) as cache:
            cache.verify()
    except CacheDamaged:
        forget_parses(workspace)
        yield Finding("scan cache", False, "was damaged; the next scan makes it again", True)


def _state(workspace: Workspace) -> Finding:
    store = workspace.store
    _announce(workspace, "Checking the state against a replay of the journal.")
    if (verdict := store.value("PRAGMA integrity_check(1)")) != "ok":
        raise StoreError("store_damaged", f"{store.path}: {' '.join(verdict.split())}")
    if wrong := repair.mend_state(store):
        forget_parses(workspace)  # scans compared the tree with a wrong state
        return Finding("state", False, f"differed from the journal in {', '.join(wrong)}; rebuilt", True)
    return Finding("state", True, "equals a replay of the journal")


def _graph(workspace: Workspace) -> Finding:
    if read_copy(workspace.folder):
        _announce(workspace, "Checking the RDF graph against the state.")
    if problem := view.check(workspace):
        view.rebuild(workspace)
        return Finding("graph", False, f"{problem}; rebuilt", True)
    return Finding("graph", True, "equals the state")


def _spool(workspace: Workspace) -> Iterator[Finding]:
    spool = workspace.store.spool
    if refused := spool.waiting(".refused"):
        advice = f"Read and delete them in {spool.folder}."
        yield Finding(
            "spool", False, f"{counted(len(refused), 'hook write')} could not be taken in. {advice}"
        )


def _hook_faults(workspace: Workspace) -> Iterator[Finding]:
    """The latest fault of each kind, newest first."""
    if not (logged := faults.logged_faults(workspace.folder)):
        return
    path = faults.log_path(workspace.folder)
    summary = f"{counted(len(logged), 'fault')} logged, and the agent went on. Delete {path}* to clear."
    yield Finding("hooks", True, summary, warning=True)
    times = Counter((fault.hook, fault.code) for fault in logged)
    latest = sorted({(fault.hook, fault.code): fault for fault in logged}.values(), reverse=True)
    for at, hook, code, detail in latest[:_MOST_FAULT_KINDS]:
        said = f"{hook}, {counted(times[hook, code], 'time')}, last at {at}: {detail} [{code}]"
        yield Finding("hook fault", True, said, warning=True)
