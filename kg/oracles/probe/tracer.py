"""Seeing which line reaches which function, and which files are opened.

From Python 3.12 this uses `sys.monitoring`. On 3.11 it uses the profiler's hook, which debuggers and
coverage.py leave free and which shows calls of C functions too. Before that the profiler's hook would keep
deleted locals alive, so it uses the trace hook, unless that is taken.
"""

from __future__ import annotations

import dis
import inspect
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import FileIO
from itertools import islice
from threading import get_ident
from traceback import walk_tb
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, MethodType
from typing import Dict, NamedTuple  # noqa: UP035

from .library import os, shutil
from .wire import IMPLIED, INDIRECT, MODULE, NO_PATH, OPENED, WRITTEN, Step

_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_FARTHEST_CALLER = 12  # frames
_FARTHEST_CACHE = 4  # of the checkout's functions above an `open`, those that may keep what was read
_WATCHED_EVENTS = frozenset({"open", "sqlite3.connect", "os.fork", "os.system", "subprocess.Popen"})
_SOURCE_READERS = (
    "importlib",
    "_frozen_importlib",
    "_pytest.assertion",
    "_pytest._",
    "tokenize",
    "linecache",
    "coverage",
    MODULE,
)
_NOT_THE_PROJECTS = re.compile(r"(^|/)(site-packages|dist-packages|__pycache__|\.git|\.world-model)/")
_PYTHON_OR_SCRIPT = re.compile(r"(^|[/\\])(python[\d.]*(\.exe)?|uv)$|\.(py|sh)$")
_PLAIN_TYPES = frozenset({str, bytes, list, tuple, dict, set})  # whose methods are no facts
_FREE_TOOL_IDS = (4, 3)  # the others are meant for debuggers, coverage, profilers and optimisers


class Checkout(Dict[object, str]):  # noqa: UP006 - Python 3.8 runs this
    """Each file's name in the checkout, or "", by its path. A dict, since it is asked at every call."""

    def __init__(self, root: str) -> None:
        self.root = root

    def __missing__(self, path: object) -> str:
        name = NO_PATH
        if isinstance(path, str) and not path.startswith("<"):
            real = os.path.realpath(path)
            if real.startswith(self.root + os.sep):
                name = real[len(self.root) + 1 :].replace(os.sep, "/")
        if _NOT_THE_PROJECTS.search(name):
            name = NO_PATH
        self[path] = name
        return name


class _Entry(NamedTuple):
    """What is known of one line's call of one function, and what must be looked at each time."""

    step: int | None = None
    follow: Callable[[FrameType, FrameType, int, set[int]], None] | None = None


def _operation(frame: FrameType) -> str:
    code, offset = frame.f_code.co_code, frame.f_lasti
    while offset > 0 and dis.opname[code[offset]] == "CACHE":
        offset -= 2
    return dis.opname[code[offset]] if offset >= 0 else ""


def _is_mock(namespace: dict[str, object]) -> bool:
    return namespace.get("__name__") in ("unittest.mock", "mock.mock") or "_checksig_" in namespace


def _text(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, (str, bytes, os.PathLike)) else ""


def _frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _raise_if_signalled(error: Exception) -> None:
    """A signal's handler may run inside the tracer. What it raises, such as a timeout, is for the test."""
    if type(error) is not RecursionError:
        handlers = (getattr(each, "func", each) for each in map(signal.getsignal, signal.valid_signals()))
        codes = [getattr(handler, "__code__", None) for handler in handlers]
        if any(frame.f_code in codes for frame, _ in walk_tb(error.__traceback__)):
            raise error


class Tracer:
    """Files each step under the context that is open. A subclass attaches it to the interpreter."""

    def __init__(self, checkout: Checkout) -> None:
        self.steps: dict[Step, int] = {}
        self.contexts: dict[str, set[int]] = {}
        self.escaped = False  # since this was last reset, project code may have run unseen
        self.problem = ""
        self._checkout = checkout
        self._open: list[set[int]] = []
        self._seen: set[int] = set()
        self._imports: dict[int, list[tuple[FrameType, set[int]]]] = {}  # under way, by thread
        self._entries: dict[tuple[object, ...], _Entry] = {}
        self._outside_calls: dict[tuple[str, int, int], int] = {}
        self._constructions: dict[tuple[int, str, str], int] = {}
        self._decorators: dict[str, set[int]] = {}  # their lines, by path
        self._written: set[str] = set()
        self._is_auditing = False

    def attach(self) -> bool:
        raise NotImplementedError

    def detach(self) -> None:
        """Stop tracing, between two contexts."""

    def rest(self) -> None:
        """Called when no context will be open for a while."""

    def enter(self, context: str) -> bool:
        """False if nothing can be seen, and `leave` must then not be called."""
        try:
            if not self._is_auditing:
                sys.addaudithook(self._audit_hook())
                self._is_auditing = True
            if not self._open and not self.attach():
                return False
        except Exception as error:
            self.problem = f"this Python would not be traced ({error!r})"
            return False
        self._seen = self.contexts.setdefault(context, set())
        self._open.append(self._seen)
        return True

    def leave(self) -> None:
        self._open.pop()
        self._seen = self._open[-1] if self._open else set()
        if not self._open:
            self.detach()
            self._imports.clear()

    def _number(self, step: Step) -> int:
        return self.steps.setdefault(step, len(self.steps))

    def _context_of(self, frame: FrameType) -> set[int]:
        """What runs while a module is imported belongs to that import, whichever test set it off."""
        imports = self._imports.get(get_ident(), [])
        while imports and imports[-1][0] not in _frames_from(frame):
            imports.pop()
        if imports:
            return imports[-1][1]
        self._imports.pop(get_ident(), None)
        return self._seen

    def entered(self, frame: FrameType, file: object, caller: FrameType) -> None:
        # Reading `f_code` raises an audit event, which costs more than all of this key.
        key = (
            file,
            frame.f_lineno,
            frame.f_lasti,
            caller.f_globals.get("__file__"),
            caller.f_lineno,
            caller.f_lasti,
        )
        try:
            step, follow = self._entries[key]
        except KeyError:
            step, follow = self._entries[key] = self._describe(frame, caller)
        seen = self._context_of(caller) if self._imports else self._seen
        if step is not None:
            seen.add(step)
            if follow:
                follow(frame, caller, step, seen)

    def _describe(self, frame: FrameType, caller: FrameType) -> _Entry:
        code, operation = frame.f_code, _operation(caller)
        path, target = self._checkout[caller.f_code.co_filename], self._checkout[code.co_filename]
        resumable = bool(code.co_flags & _RESUMABLE)
        if resumable and (operation == "POP_TOP" or _operation(frame) == "RETURN_GENERATOR"):
            return _Entry()  # it is being closed, and may never have started
        is_written = bool(path) and "CALL" in operation and not resumable and code.co_name != "__del__"
        constructs = is_written and code.co_name in ("__init__", "__new__") and code.co_argcount > 0
        follow = self._add_construction if constructs else None
        line = caller.f_lineno if path else 0
        if not target:
            if not is_written or _is_mock(frame.f_globals):
                return _Entry()
            return _Entry(self._number(Step(path, line, NO_PATH, 0, code.co_name, WRITTEN)), follow)
        is_relayed = not path or bool(set(caller.f_code.co_freevars) - {"__class__"})
        if code.co_name == "<module>":
            follow = self._begin_import if frame.f_globals.get("__name__") != "__main__" else None
        elif is_relayed and code.co_name[0] != "<" and (resumable or self._is_decorated(code)):
            follow = follow or self._add_indirect_callers
        how = WRITTEN if is_written else IMPLIED
        return _Entry(self._number(Step(path, line, target, code.co_firstlineno, code.co_name, how)), follow)

    def _is_decorated(self, code: CodeType) -> bool:
        """Its code then starts at the decorator."""
        if code.co_filename not in self._decorators:
            lines = self._decorators[code.co_filename] = set()
            with suppress(OSError), FileIO(code.co_filename) as stream:  # `open` may be a mock
                numbered = enumerate(stream.readall().splitlines(), 1)
                lines.update(number for number, line in numbered if line.lstrip().startswith(b"@"))
        return code.co_firstlineno in self._decorators[code.co_filename]

    def _begin_import(self, frame: FrameType, caller: FrameType, step: int, seen: set[int]) -> None:
        inner = self.contexts.setdefault("import " + self._checkout[frame.f_code.co_filename], set())
        self._imports.setdefault(get_ident(), []).append((frame, inner))

    def _add_construction(self, frame: FrameType, caller: FrameType, step: int, seen: set[int]) -> None:
        code = frame.f_code
        first = frame.f_locals[code.co_varnames[0]]
        made = first if code.co_name == "__new__" else type(first)
        key = (step, made.__module__, made.__qualname__)  # not the class, which must be free to go
        if key not in self._constructions:
            path = self._checkout[caller.f_globals.get("__file__")]
            self._constructions[key] = self._number(self._class_step(path, caller.f_lineno, made))
        seen.add(self._constructions[key])

    def _class_step(self, path: str, line: int, made: type) -> Step:
        """A class that is local to a function stands for its nearest base in the checkout."""
        for base in made.__mro__:
            module = sys.modules.get(base.__module__)
            target = (
                self._checkout[object.__getattribute__(module, "__dict__").get("__file__")] if module else ""
            )
            if target and "<" not in base.__qualname__:
                return Step(path, line, target, 0, base.__qualname__, WRITTEN)
        return Step(path, line, NO_PATH, 0, made.__name__, WRITTEN)

    def _add_indirect_callers(self, frame: FrameType, caller: FrameType, step: int, seen: set[int]) -> None:
        code, above = frame.f_code, caller.f_back
        for _ in range(_FARTHEST_CALLER):
            if above is None:
                return
            if path := self._checkout[above.f_globals.get("__file__")]:
                target = self._checkout[code.co_filename]
                how = IMPLIED if code.co_flags & _RESUMABLE else INDIRECT
                seen.add(
                    self._number(Step(path, above.f_lineno, target, code.co_firstlineno, code.co_name, how))
                )
                if not above.f_code.co_freevars:
                    return
            above = above.f_back

    def called(self, caller: FrameType, path: str, callee: object) -> None:
        """A line of the checkout calls something whose own frame will not be seen."""
        key = (path, caller.f_lineno, caller.f_lasti)
        if isinstance(callee, type):
            step = self._number(self._class_step(path, key[1], callee))
        elif (known := self._outside_calls.get(key)) is not None:
            step = known
        else:
            name = getattr(callee, "__name__", "")
            step = self._outside_calls[key] = self._number(Step(path, key[1], NO_PATH, 0, name, WRITTEN))
        (self._context_of(caller) if self._imports else self._seen).add(step)

    def _audit_hook(self) -> Callable[[str, tuple[object, ...]], None]:
        def audited(event: str, arguments: tuple[object, ...]) -> None:
            if event in _WATCHED_EVENTS and self._open:
                try:
                    self._note_event(event, arguments, sys._getframe(1))
                except Exception as error:
                    _raise_if_signalled(error)

        return audited

    def _note_event(self, event: str, arguments: tuple[object, ...], frame: FrameType) -> None:
        if event in ("open", "sqlite3.connect"):
            flags = arguments[2] if event == "open" else 0
            if not (path := _text(arguments[0])):
                return
            if isinstance(flags, int) and flags & (os.O_WRONLY | os.O_TRUNC):
                self._written.add(os.path.abspath(path))
            elif os.path.abspath(path) not in self._written:  # what the tests made is no input of theirs
                self._add_opened(os.path.abspath(path), frame)
        elif event == "os.fork" or self._may_run_project(arguments[event != "os.system"]):
            self.escaped = True

    def _add_opened(self, path: str, frame: FrameType) -> None:
        readers = (above.f_globals.get("__name__", "") for above in islice(_frames_from(frame), 3))
        is_import = path.endswith(".py") and any(name.startswith(_SOURCE_READERS) for name in readers)
        if is_import or not (target := self._checkout[path]):
            return
        seen = self._context_of(frame)
        seen.add(self._number(Step(NO_PATH, 0, target, 0, "", OPENED)))
        own = (above.f_code for above in _frames_from(frame) if self._checkout[above.f_code.co_filename])
        for code in islice(own, _FARTHEST_CACHE):
            start = (self._checkout[code.co_filename], code.co_firstlineno)
            seen.add(self._number(Step(*start, target, 0, "", OPENED)))

    def _may_run_project(self, command: object) -> bool:
        """Whether a command is Python, a script that is installed with it, or one of the project's."""
        parts = command if isinstance(command, (list, tuple)) else [command]
        words = [word.strip("'\"") for part in parts for word in _text(part).split()]
        if any(map(_PYTHON_OR_SCRIPT.search, words)):
            return True
        program = os.path.abspath(shutil.which(words[0]) or os.sep)
        if program.startswith(self._checkout.root + os.sep):
            return True
        is_beside_python = os.path.dirname(program) == os.path.dirname(sys.executable)
        return is_beside_python and not program.startswith(("/usr/bin/", "/bin/"))


class HookTracer(Tracer):
    """Traces by the profiler's hook or the trace hook. For Python before 3.12."""

    def __init__(self, checkout: Checkout) -> None:
        super().__init__(checkout)
        profiles = sys.version_info >= (3, 11)
        self._get = sys.getprofile if profiles else sys.gettrace
        self._set = sys.setprofile if profiles else sys.settrace
        self._set_for_threads = threading.setprofile if profiles else threading.settrace
        self._rival = "a profiler" if profiles else "a debugger or coverage.py"
        entered, called = self.entered, self.called

        def hook(frame: FrameType, event: str, callee: BuiltinFunctionType) -> None:
            if event == "return" or event == "c_return":
                return
            try:
                if event == "call":
                    caller, file = frame.f_back, frame.f_globals.get("__file__")
                    if caller and (checkout[file] or checkout[caller.f_globals.get("__file__")]):
                        entered(frame, file, caller)
                elif (
                    event == "c_call"
                    and type(callee.__self__) not in _PLAIN_TYPES
                    and (path := checkout[frame.f_globals.get("__file__")])
                ):
                    called(frame, path, callee)
            except Exception as error:
                self.escaped = True
                _raise_if_signalled(error)

        self._hook = hook

    def attach(self) -> bool:
        if self._get() is not None:
            self.problem = f"{self._rival} was at work, and this Python has room for only one tracer"
            return False
        self._set_for_threads(self._hook)
        self._set(self._hook)
        return True

    def detach(self) -> None:
        if self._get() is self._hook:
            self._set(None)
            self._set_for_threads(None)
        else:
            self.escaped = True


if sys.version_info >= (3, 12):

    class MonitoringTracer(Tracer):
        """It stays attached from one traced test to the next, since each change makes Python rewrite code."""

        def __init__(self, checkout: Checkout) -> None:
            super().__init__(checkout)
            self._tool: int | None = None
            self._watched: dict[tuple[object, ...], CodeType] = {}

        def attach(self) -> bool:
            monitoring, events = sys.monitoring, sys.monitoring.events
            if self._tool is None:
                self._tool = next((id_ for id_ in _FREE_TOOL_IDS if not monitoring.get_tool(id_)), None)
                if self._tool is None:
                    self.problem = "other tools hold all the free ids of sys.monitoring"
                    return False
                monitoring.use_tool_id(self._tool, "kg")
                monitoring.register_callback(self._tool, events.PY_START, self._on_start)
                monitoring.register_callback(self._tool, events.PY_RESUME, self._on_start)
                monitoring.register_callback(self._tool, events.CALL, self._on_call)
                monitoring.set_events(self._tool, events.PY_START | events.PY_RESUME)
            return True

        def rest(self) -> None:
            if self._tool is not None:
                sys.monitoring.set_events(self._tool, 0)
                for code in self._watched.values():
                    sys.monitoring.set_local_events(self._tool, code, 0)
                sys.monitoring.free_tool_id(self._tool)
                self._tool, self._watched = None, {}

        def _on_start(self, code: CodeType, offset: int) -> object:
            try:
                if not self._checkout[code.co_filename]:
                    return sys.monitoring.DISABLE
                key = (code.co_filename, code.co_firstlineno, code.co_name)
                if self._watched.get(key) is not code and self._tool is not None:
                    self._watched[key] = code
                    sys.monitoring.set_local_events(self._tool, code, sys.monitoring.events.CALL)
                frame = sys._getframe(1)
                self.entered(frame, code.co_filename, frame.f_back or frame)
            except Exception as error:
                self.escaped = True
                _raise_if_signalled(error)
            return None

        def _on_call(self, code: CodeType, offset: int, callee: object, first: object) -> object:
            try:
                function = callee.__func__ if type(callee) is MethodType else callee
                if type(function) is FunctionType:
                    if self._checkout[function.__code__.co_filename] or _is_mock(function.__globals__):
                        return None
                elif type(function).__module__ in ("unittest.mock", "mock.mock"):
                    return None
                elif type(function).__module__ != "builtins" and not issubclass(type(function), type):
                    if self._class_step("", 0, type(function)).target_path:
                        return None  # its `__call__` will be seen
                    function = type(function).__call__  # asking an object for its name could run its code
                self.called(sys._getframe(1), self._checkout[code.co_filename], function)
            except Exception as error:
                self.escaped = True
                _raise_if_signalled(error)
            return None


def tracer_for(checkout: Checkout) -> Tracer:
    if sys.version_info >= (3, 12):
        return MonitoringTracer(checkout)
    return HookTracer(checkout)
