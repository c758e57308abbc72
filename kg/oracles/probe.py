"""A pytest plugin that writes each test's verdict and lines to a folder, for `kg run --coverage`.

A copy of this file is loaded by the project's own Python (3.8 or later), where kg is not installed. So it
imports nothing of kg's, and leaves the project's coverage settings, data and report as they would be.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import pytest

_SETTINGS = "KG_PROBE"


class Borrowed:
    """Listens to the project's own measurement, which still gets its lines when it asks for them."""

    def __init__(self, collector: Any, listener: Callable[[Any], None]) -> None:
        self._listener = listener
        self._held: dict[str, dict[str, Any]] = {}  # by the method that stores them
        self._data = data = collector.covdata
        self._store = {name: getattr(data, name) for name in ("add_lines", "add_arcs", "add_file_tracers")}
        self._flush, collector.flush_data = collector.flush_data, self._flush_for_project

    def drain(self) -> None:
        # Writing early would make a data file that another of pytest-cov's processes may erase.
        for name in self._store:
            setattr(self._data, name, partial(self._hold, name))
        try:
            self._flush()
        finally:
            for name in self._store:
                delattr(self._data, name)

    def _hold(self, method: str, measured: Any) -> None:
        held = self._held.setdefault(method, {})
        if method == "add_file_tracers":
            held.update(measured)
            return
        for path, items in measured.items():
            held.setdefault(path, set()).update(items)
            self._listener({path: [end for _, end in items] if method == "add_arcs" else items})

    def _flush_for_project(self) -> bool:
        self.drain()
        held, self._held = self._held, {}
        for name, store in self._store.items():
            if name in held:
                store(held[name])
        return bool(held)


class Meter:
    """Files the lines that coverage.py measures under the context that ran them."""

    def __init__(self, root: str) -> None:
        import coverage

        self.lines: dict[str, dict[str, int]] = {}
        self.borrowed: dict[Any, Borrowed] = {}
        self._contexts = [""]
        self._coverage: Any = coverage.Coverage
        self._own: Any = None
        self._switching = False
        self.failure = ""
        if coverage.version_info < (5, 3):
            raise RuntimeError(f"it is {coverage.__version__}, and kg needs 5.3 or later")
        if self._coverage.current() is None:
            self._own = self._coverage(
                data_file=None, config_file=False, source=[root], concurrency=self._concurrency()
            )
            self._own.set_option("run:disable_warnings", ["no-ctracer", "trace-changed", "already-imported"])
            self._own.get_data().add_lines = self._file  # a row for each context is most of coverage's cost
            self._own.start()
        self.follow_project()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """This leans on private parts of coverage.py. If they change, the tests must go on."""
        try:
            yield
        except Exception as error:
            self.failure = self.failure or f"coverage.py could not be followed ({error!r})"

    def _concurrency(self) -> list[str] | None:
        with suppress(Exception):
            wanted = self._coverage(data_file=None).get_option("run:concurrency")
            return [name for name in wanted if name != "multiprocessing"] or None
        return None

    def follow_project(self) -> None:
        """Only one measurement can run at a time, so where the project has its own, listen to that."""
        with self._guarded():
            current = self._coverage.current()
            if current is not None and current is not self._own and current not in self.borrowed:
                self.borrowed[current] = Borrowed(current._collector, self._file)

    def _file(self, measured: Any) -> None:
        for path, numbers in measured.items():
            lines = self.lines.setdefault(self._contexts[-1], {})
            lines[path] = lines.get(path, 0) | sum(1 << number for number in set(numbers) if number > 0)

    def _switch(self, context: str) -> None:
        if self._switching or self.failure:  # the first, when coverage.py has imported a module
            return
        self._switching = True
        try:
            with self._guarded():
                if self._coverage.current() in self.borrowed:
                    self.borrowed[self._coverage.current()].drain()
                if self._own is not None:
                    self._own.switch_context(context)
        finally:
            self._switching = False

    def enter(self, context: str) -> None:
        self._switch(context)
        self._contexts.append(context)

    def leave(self) -> None:
        self._switch(self._contexts[-2])
        self._contexts.pop()

    def stop(self) -> None:
        self._switch("")
        with self._guarded(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if self._own is not None and self._coverage.current() is self._own:
                self._own.stop()


def _import_lock() -> Any:
    """A private class of importlib, so it is checked before it is built on."""
    with suppress(Exception):
        lock = sys.modules["_frozen_importlib"]._ModuleLockManager
        if isinstance(lock, type) and lock("name")._name == "name":
            return lock
    raise RuntimeError("kg cannot follow the imports of this Python")


def _escapes() -> tuple[object, str]:
    """This changes when a test replaces the tracer, or uses multiprocessing, which no audit event shows."""
    counter = getattr(sys.modules.get("multiprocessing.process"), "_process_counter", "count(1)")
    return sys.gettrace(), str(counter)


class Probe:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._outcomes: dict[str, list[str]] = {}
        self._tests: dict[str, dict[str, Any]] = {}
        self._collected: list[str] = []  # the cases of parametrised tests, chosen to run or not
        self._running: dict[str, Any] = {}
        self._modules: dict[str, str] = {}  # the file of each module whose import is a context
        self._fixtures: dict[str, set[str]] = {}  # for each shared fixture's name, the nodes that define it
        self._meter: Meter | None = None
        self._problem = ""
        try:
            plain_lock = _import_lock()
            self._meter = Meter(settings["root"])
        except ImportError:
            self._problem = f"coverage.py is not installed for {sys.executable}; install `coverage` there"
        except Exception as error:
            self._problem = f"coverage.py could not be used: {error}"
        else:
            self._unwatch_imports = self._watch_imports(self._meter, plain_lock)
            sys.addaudithook(self._watch_processes)

    @contextmanager
    def _context(self, name: str) -> Iterator[None]:
        if self._meter is None:
            yield
            return
        self._meter.follow_project()
        self._meter.enter(name)
        try:
            yield
        finally:
            self._meter.leave()

    def _watch_imports(self, meter: Meter, plain: Any) -> Any:
        """Every import holds this lock. Unlike a wrapper, it adds no frame to warnings and tracebacks."""
        bootstrap: Any = sys.modules["_frozen_importlib"]
        modules, main = self._modules, threading.get_ident()

        class Watched(plain):  # type: ignore[misc]
            def __enter__(self) -> None:
                super().__enter__()
                if threading.get_ident() == main:
                    meter.enter(f"import {self._name}")

            def __exit__(self, *failure: Any) -> None:
                super().__exit__(*failure)
                if threading.get_ident() == main:
                    meter.leave()
                    with suppress(Exception):  # not getattr, which would wake a lazy module
                        path = object.__getattribute__(sys.modules[self._name], "__file__")
                        modules[self._name] = os.fsdecode(path)

        bootstrap._ModuleLockManager = Watched
        return lambda: setattr(bootstrap, "_ModuleLockManager", plain)

    def _watch_processes(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.fork":
            self._running["spawns"] = True
        elif event in ("subprocess.Popen", "os.system"):
            with suppress(Exception):
                if self._may_run_project(arguments[event != "os.system"]):
                    self._running["spawns"] = True

    def _may_run_project(self, command: Any) -> bool:
        """Whether a command is Python, a script that is installed with it, or one of the project's."""
        parts = command if isinstance(command, (list, tuple)) else [command]
        words = [word.strip("'\"") for part in parts for word in os.fsdecode(part).split()]
        if any(re.search(r"(^|[/\\])(python[\d.]*(\.exe)?|uv)$|\.(py|sh)$", word) for word in words):
            return True
        program = os.path.abspath(shutil.which(words[0]) or os.sep)
        if program.startswith(self._settings["root"] + os.sep):
            return True
        is_beside_python = os.path.dirname(program) == os.path.dirname(sys.executable)
        return is_beside_python and not program.startswith(("/usr/bin/", "/bin/"))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        """The processes that tests start must not load the probe. Those that xdist starts must."""
        if not session.config.pluginmanager.has_plugin("dsession"):
            for name, value in self._settings["restore"].items():
                os.environ.pop(name, None)
                os.environ.update({} if value is None else {name: value})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        path = str(getattr(collector, "path", None) or collector.fspath)
        self._modules[path] = path
        with self._context(f"import {path}"):
            outcome = yield
        with suppress(BaseException):  # pytest raises it again. Later reports lack the cases not asked for
            nodes = outcome.get_result().result
            self._collected += [node.nodeid for node in nodes if node.nodeid.endswith("]")]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Iterator[None]:
        """A shared fixture runs once, for every test that asks for it."""
        if fixturedef.scope == "function":
            yield
            return
        self._fixtures.setdefault(fixturedef.argname, set()).add(fixturedef.baseid)
        with self._context(f"fixture {fixturedef.argname} {fixturedef.baseid}"):
            yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        test = self._running = self._tests.setdefault(item.nodeid, {})
        with suppress(Exception):
            test["defined"] = [sys.modules[item.function.__module__].__file__, item.function.__qualname__]
        request = getattr(item, "_request", None)
        before = _escapes()
        with self._context(f"test {item.nodeid}"):
            yield
        if _escapes() != before:
            test["spawns"] = True
        self._running = {}
        test["fixtures"] = [
            f"fixture {name} {node}"
            for name in {*getattr(item, "fixturenames", ()), *getattr(request, "_fixture_defs", ())}
            for node in self._fixtures.get(name, ())
            if item.nodeid.startswith(node) or node == "."
        ]

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._outcomes[report.nodeid] = ["collect failed"]

    def pytest_runtest_logreport(self, report: Any) -> None:
        outcome = "skipped" if hasattr(report, "wasxfail") else report.outcome
        self._outcomes.setdefault(report.nodeid, []).append(f"{report.when} {outcome}")

    @pytest.hookimpl(trylast=True)
    def pytest_unconfigure(self, config: Any) -> None:
        lines = {}
        if self._meter is not None:
            self._unwatch_imports()
            self._meter.stop()
            self._problem = self._meter.failure
            lines = {} if self._problem else self._meter.lines
        result = {
            "root": str(getattr(config, "rootpath", None) or config.rootdir),
            "problem": self._problem,
            "whole_tree": self._meter is not None and not self._meter.borrowed,
            "outcomes": {} if hasattr(config, "workerinput") else self._outcomes,
            "tests": self._tests,
            "collected": self._collected,
            "modules": self._modules,
            "lines": {name: {path: hex(bits) for path, bits in ran.items()} for name, ran in lines.items()},
        }
        path = os.path.join(self._settings["folder"], f"{os.getpid()}-{id(self)}")
        with suppress(OSError):  # kg then says that nothing was measured
            with open(path, "w", encoding="ascii") as stream:
                stream.write(json.dumps(result))
            os.replace(path, f"{path}.json")


@pytest.hookimpl(tryfirst=True)  # other plugins import the project's code in this hook
def pytest_load_initial_conftests(early_config: Any) -> None:
    if _SETTINGS in os.environ:
        early_config.pluginmanager.register(Probe(json.loads(os.environ[_SETTINGS])), "kg-probe")
