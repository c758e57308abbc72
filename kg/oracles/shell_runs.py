"""Keeping the probe for the agent's shell in the store, and taking in the runs that it measured."""

import json
import os
import shutil
from base64 import b64encode
from contextlib import suppress

from kg.model import names
from kg.model.bits import packed
from kg.oracles import shell_folder
from kg.oracles.due import Standing, standing_of
from kg.oracles.measuring.interface import Request
from kg.oracles.measuring.pytest_runner import PYTEST, plan_for, results_in, run_from, write_probe
from kg.oracles.probe import wire
from kg.oracles.probe.parts import digest_of, parts_of
from kg.oracles.recording import record
from kg.oracles.run import is_source
from kg.oracles.summary import notes_on_measuring
from kg.scan.listing import list_files
from kg.store.locks import LONG_WAIT, locked
from kg.store.side_files import read_side_file, side_folder
from kg.store.workspace import Workspace


def keep_probe(workspace: Workspace) -> str:
    """Write the probe, and return its path for PYTHONPATH. A plan that is there stays: it notices edits."""
    plan = _last_plan(workspace) or _plan(workspace, Standing(has_lapsed=True), {})
    return write_probe(side_folder(workspace.folder, shell_folder.NAME), plan)


def remove(workspace: Workspace) -> None:
    shutil.rmtree(shell_folder.path_of(workspace), ignore_errors=True)


def take_in(workspace: Workspace) -> list[str]:
    """Record each run that waits, oldest first. Returns why any proved less than it could."""
    notes: list[str] = []
    if not shell_folder.has_results(workspace):
        return notes
    with locked(workspace.folder, shell_folder.NAME, LONG_WAIT):
        for path, result in results_in(shell_folder.path_of(workspace)):
            path.unlink()  # first, so that a result which cannot be recorded holds up no other
            run = run_from(workspace.root, result)
            if run.tests:
                run.outdated |= _written_since(workspace, result)
                summary = record(workspace, run)
                notes += [*summary.notes, *notes_on_measuring(run)]
                if summary.outdated:
                    notes.append("Code changed while or after the tests ran. Run them after the last edit.")
        keep_plan(workspace)
    return list(dict.fromkeys(notes))


def _written_since(workspace: Workspace, result: wire.Result) -> set[str]:
    """The code that may not be as the tests found it. Of what they loaded, the probe knows the content."""
    written = set()
    for path in list_files(workspace.root, workspace.folder).stamps.keys() - result["digests"].keys():
        with suppress(OSError):
            if is_source(path) and os.lstat(workspace.path_of(path)).st_ctime >= result["started"]:
                written.add(path)
    return written


def keep_plan(workspace: Workspace) -> None:
    """Tell the probe which tests now have proof. The scan must be current."""
    if shell_folder.is_placed(workspace):
        last = _last_plan(workspace)
        write_probe(
            shell_folder.path_of(workspace),
            _plan(workspace, standing_of(workspace, PYTEST), last["files"] if last else {}),
        )


def _last_plan(workspace: Workspace) -> wire.Plan | None:
    with suppress(ValueError, TypeError):
        plan: wire.Plan = json.loads(read_side_file(os.path.join(shell_folder.path_of(workspace), wire.PLAN)))
        if set(plan) == set(wire.Plan.__annotations__) and plan["root"] == workspace.root:
            return plan
    return None


def _plan(workspace: Workspace, standing: Standing, earlier: dict[str, wire.WatchedFile]) -> wire.Plan:
    root = workspace.root
    plan = plan_for(Request(root, root, shell_folder.path_of(workspace), (), has_lapsed=standing.has_lapsed))
    plan["settled"] = {test: b64encode(packed(bits)).decode() for test, bits in standing.settled.items()}
    for number, name in standing.texts.items():
        path, _, inner = name.partition("::")
        if path not in plan["files"]:
            digest = digest_of(workspace.path_of(path))
            is_same = path in earlier and earlier[path]["digest"] == digest
            parts = earlier[path]["parts"] if is_same else parts_of(workspace.path_of(path))
            plan["files"][path] = {"digest": digest, "parts": parts, "texts": {}}
        file = plan["files"][path]
        part = wire.WHOLE if name == path else inner if inner in file["parts"] else wire.REST
        file["texts"].setdefault(part, []).append(number)
    # A test that rests on the whole tree is unsettled by any edit, which the probe cannot see.
    if whole := plan["files"].pop(names.WHOLE_TREE, None):
        mask = sum(1 << number for number in whole["texts"][wire.WHOLE])
        plan["settled"] = {
            test: bits for test, bits in plan["settled"].items() if not standing.settled[test] & mask
        }
    return plan
