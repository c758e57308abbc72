"""Loading the probe into a project's pytest, and reading what it wrote."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import TypeVar
from zipfile import ZipFile, ZipInfo

from kg.model import names
from kg.model.claims import Entity
from kg.oracles import probe
from kg.oracles.code import Code
from kg.oracles.locating import storable_id
from kg.oracles.measuring.interface import Launch, Request
from kg.oracles.probe import wire
from kg.oracles.probe.parts import digest_of
from kg.oracles.report import FAILED, FLAKY, PASSED, SKIPPED
from kg.oracles.run import Call, Function, Run, Test, Trace
from kg.oracles.runners import is_test_support, recognise
from kg.oracles.whole_run import PYTEST_FOUND_NONE, pytest_folders, pytest_settings
from kg.store.side_files import read_side_file, side_folder, write_side_file

_Item = TypeVar("_Item")


class Pytest:
    name = "pytest"
    needs = "a pytest on Python 3.8 or later that keeps kg's PYTHONPATH and finishes"

    def claims(self, folder: str, argv: Sequence[str]) -> bool:
        found = recognise(argv)
        return found is not None and found.name == self.name

    def launch(self, request: Request) -> Launch:
        path = [write_probe(request.folder, plan_for(request)), os.environ.get("PYTHONPATH")]
        env = {"PYTHONPATH": os.pathsep.join(filter(None, path))}
        # pytest stops if it cannot import a plugin so named, so the folder must be sure to reach it.
        is_sure = self.claims(request.cwd, request.argv) and not drops_path(request.argv)
        if is_sure and not autoloads(request.root, request.argv):
            env["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), wire.MODULE]))
        return Launch(request.argv, env)

    def read(self, request: Request) -> Run | None:
        """A command may start pytest several times."""
        runs = [run_from(request.root, result) for _, result in results_in(request.folder)]
        return _as_one(runs) if runs else None

    def tests_in(self, root: str, code: Code) -> Iterator[str]:
        patterns = [f"{folder}/*" if folder else "*" for folder in pytest_folders(root)]
        tests = filter(code.is_python_test, list(code.hashes))
        return (
            name for name in tests if any(fnmatchcase(f"{names.file_of(name)}/", each) for each in patterns)
        )

    def can_empty(self, function: Entity) -> bool:
        """pytest compiles test files itself."""
        path = names.file_of(function.name)
        return path.endswith(".py") and not is_test_support(path)


PYTEST = Pytest()


def autoloads(root: str, argv: Sequence[str]) -> bool:
    """Whether pytest loads the plugins that are installed."""
    given = [*argv, os.environ.get("PYTEST_ADDOPTS", ""), *pytest_settings(root)]
    return not os.environ.get("PYTEST_DISABLE_PLUGIN_AUTOLOAD") and not any(
        "--disable-plugin-autoload" in text or "PYTEST_DISABLE_PLUGIN_AUTOLOAD" in text for text in given
    )


def drops_path(argv: Sequence[str]) -> bool:
    """Whether a command replaces PYTHONPATH, or has `env` or Python pass it over."""
    return any(word.startswith("PYTHONPATH") or word in ("-I", "-E", "-i") for word in argv)


def write_probe(folder: str, plan: wire.Plan) -> str:
    """Fill a folder, and return what PYTHONPATH must hold. Nothing is added to the project."""
    side_folder(folder, wire.RESULTS)
    for name, content in ((wire.PLAN, json.dumps(plan).encode()), (wire.WHEEL, _wheel())):
        if read_side_file(path := os.path.join(folder, name)) != content:
            write_side_file(path, content)
    return os.path.join(folder, wire.WHEEL)


def _wheel() -> bytes:
    """pytest finds the probe as an entry point, so nothing breaks where PYTHONPATH is not passed on.

    Unlike a folder on that path, a wheel is left out of `pip list` and `pip freeze`.
    """
    source = Path(probe.__file__).parent
    files = {
        f"{wire.MODULE}.py": (source / "loader.py").read_bytes(),
        **{f"{part}.txt": (source / f"{part}.py").read_bytes() for part in probe.PARTS},
        "kg_probe-0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: kg-probe\nVersion: 0\n",
        "kg_probe-0.dist-info/entry_points.txt": f"[pytest11]\n{wire.MODULE} = {wire.MODULE}\n".encode(),
    }
    with ZipFile(packed := BytesIO(), "w") as wheel:
        for name, content in files.items():
            wheel.writestr(ZipInfo(name), content)  # with no time, so that its bytes stay the same
    return packed.getvalue()


def plan_for(request: Request) -> wire.Plan:
    return {
        "root": request.root,
        "traces": request.traces,
        "has_lapsed": request.has_lapsed,
        "settled": dict.fromkeys(request.settled, ""),
        "files": {},
        "only": None if request.only is None else list(request.only),
        "leave_out": list(request.leave_out),
        "emptied": request.emptied.name.split("::", 1) if request.emptied else None,
    }


def results_in(folder: str) -> Iterator[tuple[Path, wire.Result]]:
    """Each finished pytest's result with its file, oldest first. One that a power cut spoiled is removed."""
    for path in sorted(Path(folder, wire.RESULTS).glob("*.json")):
        try:
            yield path, json.loads(read_side_file(str(path)))
        except ValueError:
            path.unlink(missing_ok=True)


def run_from(root: str, result: wire.Result) -> Run:
    processes = result["processes"]
    run = Run(
        "pytest", imports_apart=True, whole_tree=True, emptied=any(each["emptied"] for each in processes)
    )
    run.exited_green = None if result["status"] in (None, PYTEST_FOUND_NONE) else result["status"] == 0
    run.excuses_status = result["status"] is None
    run.problems = sorted({each["problem"] for each in processes} - {""})
    run.outdated = {
        path for path, digest in result["digests"].items() if digest_of(os.path.join(root, path)) != digest
    }
    for id_, about in processes[0]["tests"].items():
        if verdict := _verdict(about.get("outcomes", [])):
            file = names.file_of(id_) if names.file_of(id_) in result["digests"] else ""
            run.add_tests([Test(storable_id(id_), verdict, file)])
    reader = _TraceReader()
    for measured in processes:
        run.collected.update(map(storable_id, measured["collected"]))
        reader.add(run, measured)
    reader.share_cached_files(run.tests.values())
    return run


def _as_one(runs: Sequence[Run]) -> Run:
    """The pytests of one command. A threshold excuses its status only if none of them failed otherwise."""
    whole, *others = runs
    has_failed = any(run.exited_green is False for run in runs)
    whole.excuses_status = any(run.excuses_status for run in runs) and not has_failed
    for later in others:
        whole.add_tests(later.tests.values())
        for file, trace in later.at_import.items():
            whole.at_import.setdefault(file, Trace()).add(trace)
        whole.collected |= later.collected
        whole.outdated |= later.outdated
        whole.emptied |= later.emptied
        whole.problems = sorted({*whole.problems, *later.problems})
    return whole


def _verdict(outcomes: Collection[str]) -> str | None:
    """None for a test that was interrupted, or only set up."""
    kinds = {outcome.rpartition(" ")[2] for outcome in outcomes}
    if FAILED in kinds:
        return FAILED
    if "rerun" in kinds:
        return FLAKY
    if SKIPPED in kinds:
        return SKIPPED
    return PASSED if {"call passed", "teardown passed"} <= set(outcomes) else None


class _TraceReader:
    def __init__(self) -> None:
        self._function, self._call = cache(Function), cache(Call)
        self._at: dict[tuple[str, int], Function] = {}
        # By function: the files that were opened while it ran, and the tests in which that happened.
        self._opened_under: dict[tuple[str, int], tuple[set[str], set[str]]] = {}

    def add(self, run: Run, measured: wire.Measured) -> None:
        entered: dict[int, Function] = {}
        calls: dict[int, Call] = {}
        opened: dict[int, wire.Step] = {}
        for number, step in enumerate(map(wire.Step._make, measured["steps"])):
            if step.how == wire.OPENED:
                opened[number] = step
                continue
            callee = self._function(step.target_path, step.target_line, step.target_name)
            if callee.path:
                entered[number] = self._at[callee.path, callee.line] = callee
            if step.path:
                calls[number] = self._call(step.path, step.line, callee, step.how)

        def trace_of(contexts: Iterable[str], test: str = "") -> Trace:
            numbers = set().union(*(measured["contexts"].get(name, ()) for name in contexts))
            files = _among(opened, numbers)
            for step in files if test else ():
                paths, tests = self._opened_under.setdefault((step.path, step.line), (set(), set()))
                paths.add(step.target_path)
                tests.add(test)
            return Trace({}, _among(entered, numbers), _among(calls, numbers), {s.target_path for s in files})

        for id_, about in measured["tests"].items():
            if (test := run.tests.get(storable_id(id_))) and "contexts" in about:
                test.trace = test.trace or Trace()
                test.trace.add(trace_of(about["contexts"], test.id))
                test.defined = about.get("defined", "")
                test.spawns |= "escapes" in about
        for context in measured["contexts"]:
            if context.startswith("import "):
                run.at_import.setdefault(context.removeprefix("import "), Trace()).add(trace_of([context]))

    def share_cached_files(self, tests: Collection[Test]) -> None:
        """A function that opens files for one test and none for another may have kept what it read."""
        for start, (paths, openers) in self._opened_under.items():
            function = self._at.get(start)
            callers = {test.id: test.trace for test in tests if test.trace and function in test.trace.entered}
            if callers.keys() - openers and not is_test_support(start[0]):
                for trace in callers.values():
                    trace.opened |= paths


def _among(table: Mapping[int, _Item], numbers: set[int]) -> set[_Item]:
    return set(map(table.__getitem__, table.keys() & numbers))
