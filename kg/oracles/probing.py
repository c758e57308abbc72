"""Loading the probe into a project's pytest, and reading what it wrote."""

import json
import os
import shutil
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from kg.checkout.git import relative_to
from kg.oracles.locating import storable_id
from kg.oracles.report import FAILED, FLAKY, PASSED, SKIPPED, Lines, add_lines, combined
from kg.oracles.run import Run, Test
from kg.oracles.whole_run import pytest_settings

_MODULE = "_kg_probe"
_LOADER = f"""import sys

if sys.version_info >= (3, 8):
    from {_MODULE}_hooks import pytest_load_initial_conftests
"""
_NO_AUTOLOAD = "--disable-plugin-autoload"


def _write_plugin(folder: str) -> None:
    shutil.copy(os.path.join(os.path.dirname(__file__), "probe.py"), f"{folder}/{_MODULE}_hooks.py")
    Path(folder, f"{_MODULE}.py").write_text(_LOADER)
    (about := Path(folder, "kg_probe-1.dist-info")).mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: kg-probe\nVersion: 1\n")
    (about / "entry_points.txt").write_text(f"[pytest11]\n{_MODULE} = {_MODULE}\n")


def _autoloads(root: str, argv: Sequence[str]) -> bool:
    given = [*argv, os.environ.get("PYTEST_ADDOPTS", ""), *pytest_settings(root)]
    return not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") and not any(
        _NO_AUTOLOAD in text or "PYTEST_DISABLE_PLUGIN_AUTOLOAD" in text for text in given
    )


def environment_for(root: str, folder: str, argv: Sequence[str]) -> dict[str, str]:
    """Copies the probe to an empty folder. Nothing is added to the project or to its environment."""
    _write_plugin(folder)
    added = {
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), folder])),
        "COVERAGE_CORE": "ctrace",  # the default from Python 3.14 reports each line only once
    }
    # A last resort: pytest stops if it cannot import a plugin so named, as when a Makefile sets PYTHONPATH.
    if not _autoloads(root, argv):
        added["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), _MODULE]))
    restore = {name: os.environ.get(name) for name in (*added, "KG_PROBE")}
    return {
        **os.environ,
        **added,
        "KG_PROBE": json.dumps({"root": root, "folder": folder, "restore": restore}),
    }


def read_probes(root: str, folder: str) -> tuple[Run | None, list[str]]:
    """What all of the run's processes wrote, and what kept any of them from measuring."""
    outputs = []
    for name in sorted(os.listdir(folder)):
        if name.endswith(".json"):
            with open(os.path.join(folder, name), encoding="ascii") as stream:
                outputs.append(_Output(root, json.load(stream)))
    run = Run("pytest", imports_apart=True, whole_tree=all(output.data["whole_tree"] for output in outputs))
    for output in outputs:
        output.add_verdicts(run)
    for output in outputs:
        output.add_lines(run)
    return run if outputs else None, sorted({output.data["problem"] for output in outputs} - {""})


def _verdict(outcomes: list[str]) -> str | None:
    """None for a test that was interrupted, or only set up."""
    kinds = {outcome.rpartition(" ")[2] for outcome in outcomes}
    if FAILED in kinds:
        return FAILED
    if "rerun" in kinds:
        return FLAKY
    if SKIPPED in kinds:
        return SKIPPED
    return PASSED if {"call passed", "teardown passed"} <= set(outcomes) else None


class _Output:
    def __init__(self, root: str, data: dict[str, Any]) -> None:
        self.data = data
        self._name_of = cache(lambda path: relative_to(root, os.path.join(data["root"], path)) or "")

    def _test(self, node: str) -> tuple[str, str]:
        path, joint, name = node.partition("::")
        file = self._name_of(path)
        return storable_id(file + joint + name if file else node or "(collection)"), file

    def _lines(self, context: str) -> Lines:
        measured = self.data["lines"].get(context, {})
        return {name: int(bits, 16) for path, bits in measured.items() if (name := self._name_of(path))}

    def add_verdicts(self, run: Run) -> None:
        run.collected.update(self._test(node)[0] for node in self.data["collected"])
        for node, outcomes in self.data["outcomes"].items():
            if verdict := _verdict(outcomes):
                id_, file = self._test(node)
                test = run.tests.setdefault(id_, Test(id_, verdict, file))
                test.verdict = combined(test.verdict, verdict)

    def add_lines(self, run: Run) -> None:
        for node, about in self.data["tests"].items():
            if not (test := run.tests.get(self._test(node)[0])):
                continue
            for context in (f"test {node}", *about.get("fixtures", ())):
                add_lines(test.lines, self._lines(context))
            test.spawns = test.spawns or "spawns" in about
            if "defined" in about and about["defined"][0]:
                test.defined = f"{self._name_of(about['defined'][0])}::{about['defined'][1]}"
        for context in self.data["lines"]:
            if not context.startswith(("test ", "fixture ")) and (lines := self._lines(context)):
                path = self.data["modules"].get(context.removeprefix("import "))
                add_lines(run.at_import.setdefault(self._name_of(path) if path else "", {}), lines)
