"""The hooks that tell pytest's phases apart, choose what to trace, and write the result."""

from __future__ import annotations

import json
import os
import sys
import time
import zlib
from base64 import b64decode
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import cached_property
from itertools import count
from traceback import walk_stack
from typing import TYPE_CHECKING, NamedTuple

import pytest

from .emptying import Emptier
from .parts import digest_of, parts_of
from .tracer import Checkout, tracer_for
from .wire import (
    MODULE,
    PLAN,
    REST,
    RESULTS,
    RUNNING,
    WHEEL,
    WHOLE,
    Measured,
    Plan,
    Result,
    TestResult,
)

if TYPE_CHECKING:
    from pluggy import Result as Outcome

_MOST_WAITING = 200  # results that nobody has taken in


class _Fixture(NamedTuple):
    """One definition of a fixture, as it was last set up."""

    context: str  # "" unless it is shared
    extends: bool  # it asks for the one that it overrides


def _processes_started() -> str:
    """This changes when multiprocessing starts one, which no audit event shows."""
    return str(getattr(sys.modules.get("multiprocessing.process"), "_process_counter", "count(1)"))


def _changed_premises(plan: Plan) -> int:
    """The bits of those that edits have touched since the plan was made."""
    changed = 0
    for name, file in plan["files"].items():
        if digest_of(path := os.path.join(plan["root"], name)) != file["digest"]:
            parts = parts_of(path)
            for part, numbers in file["texts"].items():
                if part == WHOLE or REST not in parts or parts.get(part) != file["parts"].get(part):
                    changed |= sum(1 << number for number in numbers)
    return changed


class Probe:
    def __init__(self, folder: str, plan: Plan, config: pytest.Config) -> None:
        self._folder, self._plan, self._config = folder, plan, config
        self._started, self._process = time.time(), os.getpid()
        self._checkout = Checkout(plan["root"])
        self._rootdir = _rootdir(config)
        self._tracer = tracer_for(self._checkout)
        self._emptier = None
        if plan["emptied"]:
            path, qualified = plan["emptied"]
            self._emptier = Emptier(os.path.realpath(os.path.join(plan["root"], path)), qualified)
        self._changed = _changed_premises(plan)
        self._has_news = plan["traces"] and bool(self._changed or plan["has_lapsed"] or not plan["settled"])
        self._known_files = {test.partition("::")[0] for test in plan["settled"]}
        self._unsettled: set[str] = set()
        self._collecting, self._has_collected = ExitStack(), False
        self._result_path = os.path.join(folder, RESULTS, f"{time.time_ns()}-{self._process}")
        self._tests: dict[str, TestResult] = {}
        self._collected: list[str] = []
        self._fixtures: dict[str, dict[str, _Fixture]] = {}  # by name, and by the node that defines it
        self._setups = count()
        self._workers: list[Measured] = []
        self._context = ""  # of the test that is running, if it is traced
        self._session: pytest.Session | None = None

    def _id_of(self, node: str) -> str:
        """A node's id from the checkout's root, or "" for one that lies outside."""
        path, joint, name = node.partition("::")
        file = self._checkout[f"{self._rootdir}{os.sep}{path}"]
        return file and file + joint + name

    @contextmanager
    def tracing(self, context: str, wanted: bool = True) -> Iterator[None]:
        is_open = wanted and self._tracer.enter(context)
        try:
            yield
        finally:
            if is_open:
                self._tracer.leave()

    def loading(self) -> AbstractContextManager[None]:
        return self.tracing("import ", self._has_news)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection(self, session: pytest.Session) -> Iterator[None]:
        self._session = session
        if not hasattr(self._config, "workerinput"):
            with suppress(OSError):
                open(self._result_path + RUNNING, "wb").close()
        if self._emptier and session.config.pluginmanager.has_plugin("lfplugin"):
            session.config.pluginmanager.unregister(name="lfplugin")  # these failures are not for `--lf`
        if not session.config.pluginmanager.has_plugin("dsession"):  # xdist's workers must still find it
            _leave_environment()
        yield
        self._has_collected = True
        self._trace_collection(None)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, Outcome[pytest.CollectReport], None]:
        path = self._id_of(collector.nodeid).partition("::")[0]
        is_file = os.path.isfile(os.path.join(self._plan["root"], path))
        is_known = path in self._known_files and not self._has_news
        if is_known or isinstance(collector, pytest.Class):
            self._trace_collection(None)
        else:  # a module's own import is told apart by the tracer
            self._trace_collection(path if is_file and not path.endswith(".py") else "")
        outcome = yield
        self._trace_collection(None)
        with suppress(BaseException):  # pytest raises it again. Later reports lack the tests not asked for
            nodes = outcome.get_result().result
            self._collected += [self._id_of(node.nodeid) for node in nodes if isinstance(node, pytest.Item)]

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        """A folder's conftest.py is loaded between this and its report."""
        if not isinstance(collector, (pytest.File, pytest.Class)):
            self._trace_collection("")

    @pytest.hookimpl(tryfirst=True)
    def pytest_pycollect_makeitem(self) -> None:
        """The file has been imported. To trace pytest as it makes each case would only take time."""
        self._trace_collection(None)

    def _trace_collection(self, path: str | None) -> None:
        self._collecting.close()
        if path is not None and self._plan["traces"] and not self._has_collected:
            self._collecting.enter_context(self.tracing(f"import {path}"))

    def _is_settled(self, id_: str) -> bool:
        premises = self._plan["settled"].get(id_)
        if not (premises and self._changed):
            return premises is not None
        return not int.from_bytes(zlib.decompress(b64decode(premises), -9), "little") & self._changed

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        ids = {item: self._id_of(item.nodeid) for item in items}
        if self._plan["only"] is not None:
            only, leave_out = set(self._plan["only"]), set(self._plan["leave_out"])
            wanted = {
                item
                for item, id_ in ids.items()
                if id_ in only or (id_.partition("::")[0] in only and id_ not in leave_out)
            }
            config.hook.pytest_deselected(items=[item for item in items if item not in wanted])
            items[:] = [item for item in items if item in wanted]
        if self._plan["traces"]:
            self._unsettled = {ids[item] for item in items if ids[item] and not self._is_settled(ids[item])}

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[object]) -> Iterator[None]:
        """A shared fixture runs once, perhaps for a test that is not traced, and serves all that ask."""
        name = fixturedef.argname
        shared = "" if fixturedef.scope == "function" else f"fixture {next(self._setups)}"
        self._fixtures.setdefault(name, {})[fixturedef.baseid] = _Fixture(shared, name in fixturedef.argnames)
        with self.tracing(shared or self._context, bool(self._unsettled if shared else self._context)):
            yield

    def _contexts_of_fixture(self, name: str, test: str) -> Iterator[str]:
        """Of the definitions that a test can see, the nearest counts, with those that it extends."""
        definitions = self._fixtures.get(name, {})
        for node in sorted(definitions, key=len, reverse=True):
            if node in ("", ".") or f"{test}::".startswith((f"{node}/", f"{node}::")):
                yield definitions[node].context
                if not definitions[node].extends:
                    return

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        id_ = self._id_of(item.nodeid)
        if id_ not in self._unsettled:
            self._tracer.rest()
            yield
            return
        test = self._tests.setdefault(id_, {})
        with suppress(Exception):
            function = item.function  # type: ignore[attr-defined]
            test["defined"] = (
                f"{self._checkout[sys.modules[function.__module__].__file__]}::{function.__qualname__}"
            )
        request, processes = getattr(item, "_request", None), _processes_started()
        self._context, self._tracer.escaped = f"test {id_}", False
        yield
        if self._tracer.escaped or _processes_started() != processes:
            test["escapes"] = True
        if self._context in self._tracer.contexts:
            test["contexts"] = [self._context] + [
                context
                for name in {*getattr(item, "fixturenames", ()), *getattr(request, "_fixture_defs", ())}
                for context in self._contexts_of_fixture(name, item.nodeid)
                if context
            ]
        self._context = ""

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        with self.tracing(self._context, bool(self._context)):
            yield

    pytest_runtest_teardown = pytest_runtest_call

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Iterator[None]:
        """Most of this phase is pytest's own work, so only its fixtures are traced where that is enough."""
        is_plain = isinstance(item, pytest.Function) and not self._has_own_setup
        with self.tracing(self._context, bool(self._context) and not is_plain):
            yield

    @cached_property
    def _has_own_setup(self) -> bool:
        hooks = self._config.hook.pytest_runtest_setup.get_hookimpls()
        return any(
            self._checkout[getattr(hook.function, "__globals__", {}).get("__file__")] for hook in hooks
        )

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        id_ = self._id_of(report.nodeid)
        if report.failed and (id_ or _is_in_checkout(self._plan["root"], self._rootdir)):
            self._tests[id_ or "(collection)"] = {"outcomes": ["collect failed"]}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (id_ := self._id_of(report.nodeid)) and not hasattr(self._config, "workerinput"):
            outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
            self._tests.setdefault(id_, {}).setdefault("outcomes", []).append(f"{report.when} {outcome}")
            if self._emptier and outcome == "failed" and self._session:
                self._session.shouldfail = "a test noticed"

    def _measured(self) -> Measured:
        self._tracer.rest()
        return {
            "steps": list(self._tracer.steps),
            "contexts": {name: list(seen) for name, seen in self._tracer.contexts.copy().items()},
            "tests": self._tests,
            "collected": list(filter(None, self._collected)),
            "emptied": bool(self._emptier and self._emptier.has_emptied),
            "problem": self._tracer.problem,
        }

    def pytest_sessionfinish(self) -> None:
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[MODULE] = json.dumps(self._measured())

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: object) -> None:
        if measured := getattr(node, "workeroutput", {}).get(MODULE):
            self._workers.append(json.loads(measured))

    def finish(self) -> None:
        if os.getpid() != self._process or hasattr(self._config, "workerinput"):
            return
        with suppress(Exception):  # kg then says that nothing was measured
            status = int(self._session.exitstatus if self._session else pytest.ExitCode.USAGE_ERROR)
            with open(self._result_path + RUNNING, "w", encoding="ascii") as stream:
                stream.write(json.dumps(self._result(status)))
            os.replace(self._result_path + RUNNING, f"{self._result_path}.json")

    def _result(self, status: int) -> Result:
        processes = [self._measured(), *self._workers]
        paths = {step[2] for measured in processes for step in measured["steps"]}
        paths |= {id_.partition("::")[0] for id_ in self._tests}
        digests = {}
        for name in paths:
            path = os.path.join(self._plan["root"], name)
            if os.path.isfile(path):
                digest, times = digest_of(path), os.stat(path)
                digests[name] = "" if max(times.st_ctime, times.st_mtime) >= self._started else digest
        may_be_threshold = status == 1 and getattr(self._config.option, "cov_fail_under", None)
        return {
            "started": self._started,
            "status": None if may_be_threshold else status,
            "digests": digests,
            "processes": processes,
        }


def _rootdir(config: pytest.Config) -> str:
    return str(getattr(config, "rootpath", None) or config.rootdir)  # type: ignore[attr-defined]


def _is_in_checkout(root: str, start: str) -> bool:
    """A worktree or another repository inside the checkout is no part of it."""
    folder = os.path.realpath(start)
    while folder != root:
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def _may_start_workers(config: pytest.Config) -> bool:
    asked = vars(config.known_args_namespace)
    return bool(asked.get("numprocesses") or asked.get("tx")) and not _is_worker()


def _is_worker() -> bool:
    """By what runs this pytest: xdist's variables also reach a pytest that a worker's test starts."""
    return any(frame.f_globals.get("__name__") == "__channelexec__" for frame, _ in walk_stack(None))


def _leave_environment() -> None:
    """The tests, and the processes that they start, get the environment that they would have had."""
    sys.path[:] = [entry for entry in sys.path if not str(entry).endswith(WHEEL)]
    for name, separator, own in (("PYTHONPATH", os.pathsep, WHEEL), ("PYTEST_PLUGINS", ",", MODULE)):
        entries = os.environ.get(name, "").split(separator)
        if any(entry.endswith(own) for entry in entries):
            os.environ[name] = separator.join(entry for entry in entries if not entry.endswith(own))
            if not os.environ[name]:
                del os.environ[name]


def starter(folder: str) -> Callable[[pytest.Config], Generator[None, Outcome[None], None]]:
    """The hook with which the probe starts: other plugins and conftest.py import the project's code in it."""

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, Outcome[None], None]:
        probe = None
        with suppress(Exception), open(os.path.join(folder, PLAN), encoding="ascii") as stream:
            plan: Plan = json.load(stream)
            rootdir = os.path.realpath(_rootdir(early_config))
            is_below = f"{rootdir}{os.sep}".startswith(plan["root"] + os.sep)  # settings may lie elsewhere
            is_here = _is_in_checkout(plan["root"], rootdir if is_below else os.getcwd())
            if is_here and len(os.listdir(os.path.join(folder, RESULTS))) < _MOST_WAITING:
                probe = Probe(folder, plan, early_config)
                early_config.pluginmanager.register(probe, "kg-probe")
                early_config.add_cleanup(probe.finish)  # which runs even if a conftest.py cannot be loaded
        if probe is None or not _may_start_workers(early_config):
            _leave_environment()
        with probe.loading() if probe else nullcontext():
            yield

    return pytest_load_initial_conftests
