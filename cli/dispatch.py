"""Running one command, and printing its result or its failure in the one way that all commands share."""

import io
import json
import os
import sys

from kg import __version__
from kg.checkout.watcher import Watcher
from kg.model.actors import Actor, host_of_shell
from kg.model.errors import KgError
from kg.operations.operation import Document, Reply, run
from kg.operations.signatures import parameters_of
from kg.store.workspace import Workspace

from . import terminal
from .declaring import application, spelled
from .parsing import Call, by_name, parse

_COMPLETION = ("--install-completion", "--show-completion")


def dispatch(arguments: list[str], *, watcher: Watcher | None = None) -> int:
    """Run a command line, and return its exit code. With a watcher, an unchanged tree is not looked at."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    first = arguments[0] if arguments else ""
    try:
        if first == "--version":
            return terminal.show(Reply({"version": __version__}, [f"kg {__version__}"]), as_json)
        if first in _COMPLETION or (not arguments and "_KG_COMPLETE" in os.environ):
            application(by_name().values())(arguments, prog_name="kg")
        call = parse(arguments)
        return terminal.show(Document(call), False) if isinstance(call, str) else _answer(call, watcher)
    except SystemExit as done:  # typer has served the shell
        return done.code if isinstance(done.code, int) else 2
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except KgError as error:
        return _fail(error, as_json)
    except Exception as error:
        if os.environ.get("KG_DEBUG"):
            raise
        return _fail(KgError.unexpected(error), as_json)


def is_question(arguments: list[str]) -> bool:
    """Whether a command line only asks, so that another process may answer it.

    It then changes nothing but the model's freshness, reads no file that it names and no stdin, runs no
    program of the user's, and needs no terminal.
    """
    try:
        call = parse(arguments)
    except KgError:
        return False
    if isinstance(call, str) or call.operation.writes:
        return False
    return not any(
        help.writes or help.file_bytes for one, help in spelled(call.operation) if one.name in call.given
    )


def _answer(call: Call, watcher: Watcher | None) -> int:
    given, actor = dict(call.given), Actor("cli", os.environ.get("KG_ACTOR") or host_of_shell(os.environ))
    for parameter, help in spelled(call.operation):
        if help.file_bytes and parameter.name in given:
            given[parameter.name] = terminal.read_as(parameter.type, given[parameter.name], help.file_bytes)
        elif help.shown and not call.as_json:
            given.setdefault(parameter.name, help.shown)
    where = given.get("path") or "."  # an argument of this name says which repository is meant
    with Workspace(where, actor, call.db, warn=terminal.warn, watcher=watcher) as workspace:
        with terminal.showing_progress():
            offered = {"as_json": call.as_json, "db": call.db}
            given |= {name: offered[name] for name in offered.keys() & parameters_of(call.operation)}
            result = run(call.operation, workspace, **given)
        return terminal.show(result, call.as_json)


def _fail(error: KgError, as_json: bool) -> int:
    if as_json:
        print(json.dumps(error.to_json()))
    else:
        for line in f"kg: {error.detail} [{error.code}]".splitlines():
            terminal.warn(line)
    return error.exit_code
