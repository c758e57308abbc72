"""Vitest, Jest and node:test: loading the probe in `node/` by NODE_OPTIONS, and reading its results."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable, read_text
from kg.model import limits, names
from kg.model.claims import Entity
from kg.model.test_names import is_script, outermost_tests, script_test
from kg.oracles.code import Code
from kg.oracles.locating import storable_id
from kg.oracles.measuring.emptied_script import emptied_text
from kg.oracles.measuring.interface import Launch, Request
from kg.oracles.report import FAILED, PASSED, SKIPPED
from kg.oracles.run import Counts, Entry, Run, Step, Test, Trace
from kg.oracles.runners import Recognised, is_test_support, recognise, unwrapped

_PACKAGE_TESTS = ("npm test", "pnpm test", "yarn test")
# Vitest imports these two. All that they do is in vitest.js.
_HANDLE = 'import inspector from "node:inspector";\nconst kg = inspector[Symbol.for("kg")];\n'
_VITEST_FILES = {
    "vitest_global.mjs": _HANDLE + "export default (project) => kg?.setUpProjects(project);\n",
    "vitest_setup.mjs": _HANDLE + 'import * as vitest from "vitest";\nkg?.setUpFile(vitest);\n',
}


class _FileCounts(TypedDict):
    path: str
    steps: list[list[int]]
    entries: list[list[int]]


class _Stretch(TypedDict):
    tests: list[str]  # the keys of those that were running
    counts: list[_FileCounts]
    opened: list[str]
    spawns: bool


class _Verdict(TypedDict):
    key: str
    titles: list[str]
    verdict: str  # "" if it was left out, or never ended


class FileResult(TypedDict, total=False):
    """Vitest writes a file's verdicts and its stretches apart."""

    file: str
    tests: list[_Verdict]
    broken: bool  # it failed outside its tests
    stretches: list[_Stretch]
    loaded: list[str]
    outdated: list[str]
    concurrent: bool
    problem: str


@dataclass
class NodeRunner:
    name: str
    needs: str

    def claims(self, folder: str, argv: Sequence[str]) -> bool:
        return self._command(folder, argv) is not None

    def _command(self, folder: str, argv: Sequence[str]) -> Recognised | None:
        commands = filter(None, map(recognise, _commands_behind(folder, argv)))
        return next((command for command in commands if command.name == self.name), None)

    def launch(self, request: Request) -> Launch:
        folder, command = Path(request.folder).resolve(), self._command(request.cwd, request.argv)
        # A runner adds up its file filters, so kg's would widen the user's.
        files = () if command and command.operands else set(map(names.file_of, request.only or ()))
        emptied = request.emptied and emptied_text(request.root, request.emptied)
        plan = {
            "runner": self.name,
            "root": request.root,
            "traces": request.traces,
            "only": None if request.only is None else list(request.only),
            "leave_out": list(request.leave_out),
            "files": [os.path.join(request.root, file) for file in sorted(files)],
            "emptied": names.file_of(request.emptied.name) if request.emptied and emptied else None,
        }
        texts = {file.name: file.read_text("utf-8") for file in Path(__file__).with_name("node").glob("*.js")}
        texts |= {"plan.json": json.dumps(plan), "package.json": "{}", "emptied.txt": emptied or ""}
        for name, text in (texts | _VITEST_FILES).items():
            (folder / name).write_bytes(text.encode())
        (folder / "results").mkdir()
        preload = json.dumps(str(folder / "preload.js"), ensure_ascii=False)
        options = f"--require {preload} {os.environ.get('NODE_OPTIONS', '')}".strip()
        return Launch(request.argv, {"NODE_OPTIONS": options, "KG_PROBE": str(folder)})

    def read(self, request: Request) -> Run | None:
        by_file: dict[str, list[FileResult]] = {}
        for path in sorted(Path(request.folder, "results").glob("*.json")):
            result: FileResult = json.loads(path.read_bytes())
            by_file.setdefault(result["file"], []).append(result)
        if not by_file:
            return None
        run = Run(self.name, imports_apart=True, emptied=Path(request.folder, "was-emptied").exists())
        command = self._command(request.cwd, request.argv)
        for file, results in sorted(by_file.items()):
            _TestFile(run, request.root, file, results).add(is_filtered=not (command and command.test_files))
        return run

    def tests_in(self, root: str, code: Code) -> Iterable[str]:
        """Vitest's tests of types are never run."""
        return (name for name in outermost_tests(code.hashes) if "-d.ts::" not in name)

    def can_empty(self, function: Entity) -> bool:
        path = names.file_of(function.name)
        return is_script(path) and not is_test_support(path)


VITEST = NodeRunner("vitest", "Vitest 3 or later, with kg's NODE_OPTIONS kept")
JEST = NodeRunner("jest", "Jest's default test runner, with kg's NODE_OPTIONS kept")
NODE_TEST = NodeRunner("node --test", "Node 20 or later, with a process for each test file")


def _commands_behind(folder: str, argv: Sequence[str], depth: int = 3) -> Iterator[Sequence[str]]:
    """The command itself, and for `npm test` and its like each command of the script."""
    yield argv
    found = recognise(argv)
    if not (depth and found and found.name in _PACKAGE_TESTS):
        return
    name = next((word for word in argv if word.startswith("test:")), "test")
    given = [word for word in unwrapped(argv)[2:] if word not in ("--", "--shard=")]
    parts = re.split(r"&&|\|\||;", _script(folder, name))
    for part in parts:
        try:
            words = shlex.split(part)
        except ValueError:
            continue
        yield from _commands_behind(folder, [*words, *given] if part == parts[-1] else words, depth - 1)


def _script(folder: str, name: str) -> str:
    manifests = (above / "package.json" for above in (Path(folder), *Path(folder).parents))
    try:
        manifest = next(path for path in manifests if path.exists())
        return str(load_json(read_text(str(manifest), limits.SOURCE_BYTES))["scripts"][name])
    except (StopIteration, Unreadable, KeyError, TypeError):
        return ""


class _TestFile:
    """Adds one file's tests to a run."""

    def __init__(self, run: Run, root: str, file: str, results: list[FileResult]) -> None:
        self._run, self._root, self._file, self._results = run, root, file, results
        self._loaded = {path for result in results for path in result.get("loaded", ())}
        self._stretches = [stretch for result in results for stretch in result.get("stretches", ())]
        self._by_key: dict[str, list[_Stretch]] = {}
        for stretch in self._stretches:
            for key in stretch["tests"] or [""]:
                self._by_key.setdefault(key, []).append(stretch)

    def add(self, *, is_filtered: bool) -> None:
        run, file, results = self._run, self._file, self._results
        problems = {result.get("problem", "") for result in results} - {""}
        run.problems = sorted({*run.problems, *problems})
        run.outdated.update(path for result in results for path in result.get("outdated", ()))
        if problems:
            self._stretches, self._by_key = [], {}
        tests = [self._test(each) for result in results for each in result.get("tests", ())]
        if any(result.get("broken") for result in results):
            run.add_tests([*(test for test in tests if test.is_red), Test(file, FAILED, file)])
            return
        if not is_filtered:
            run.collected.update(test.id for test in tests)
        # A runner reports a test that a filter left out as skipped.
        tests = [test for test in tests if test.verdict and not (is_filtered and test.verdict == SKIPPED)]
        if self._stretches:
            self._add_loading()
            if any(result.get("concurrent") for result in results):
                tests = self._pooled(tests)
        run.add_tests(tests)

    def _test(self, reported: _Verdict) -> Test:
        file, titles = self._file, reported["titles"]
        id_ = storable_id(f"{file}::{' '.join(' > '.join(titles).split())}")
        test = Test(id_, reported["verdict"], file, f"{file}::{script_test(titles)}")
        if stretches := self._by_key.get(reported["key"]):
            test.trace = self._trace(stretches)
            test.spawns = any(stretch["spawns"] for stretch in (*stretches, *self._by_key.get("", ())))
        if test.verdict == SKIPPED:  # by anything in its file, such as another's `.only`
            test.trace = test.trace or Trace()
            test.trace.opened.add(file)
        return test

    def _trace(self, stretches: Iterable[_Stretch]) -> Trace:
        trace = Trace()
        for stretch in stretches:
            trace.opened |= set(stretch["opened"]) - self._loaded
            for each in stretch["counts"]:
                steps, entries = map(Step._make, each["steps"]), map(Entry._make, each["entries"])
                trace.count(Counts(each["path"], tuple(steps), tuple(entries)))
        return trace

    def _add_loading(self) -> None:
        """All of a file's tests rest on what ran between them, such as imports and `beforeAll`."""
        between = self._trace(self._by_key.get("", ()))
        between.loaded = self._loaded
        folder, _, name = self._file.rpartition("/")
        snapshots = f"{folder}/__snapshots__/{name}.snap".removeprefix("/")
        between.opened.update(path for path in [snapshots] if Path(self._root, path).exists())
        for path in self._loaded:
            self._run.at_import.setdefault(path, Trace())
        self._run.at_import.setdefault(self._file, Trace()).add(between)

    def _pooled(self, tests: list[Test]) -> list[Test]:
        """Tests that overlap cannot be told apart: each rests on all, and the file is the witness."""
        ran = [test for test in tests if test.trace and test.trace.entered]
        whole = self._trace(stretch for stretch in self._stretches if stretch["tests"])
        spawns = any(stretch["spawns"] for stretch in self._stretches)
        for test in ran:
            test.trace, test.spawns = replace(whole, counts=[]), spawns
        verdict = PASSED if ran and all(test.verdict == PASSED for test in ran) else SKIPPED
        if any(test.is_red for test in tests):
            verdict = FAILED
        return [*tests, Test(self._file, verdict, self._file, trace=whole, spawns=spawns)]
