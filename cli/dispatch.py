"""Running one command, and printing its reply or its failure in the one way that all commands share."""

import io
import json
import os
import sys

from kg import __version__
from kg.model.actors import Actor
from kg.model.errors import KgError
from kg.model.words import one_line
from kg.store.workspace import Workspace

from . import parsing, registry
from .common import Group, Reply

_HELP = ("-h", "--help", "help")


def dispatch(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    as_json = "--json" in (arguments[: arguments.index("--")] if "--" in arguments else arguments)
    try:
        return _run(arguments, as_json)
    except SystemExit as done:  # argparse has printed a command's help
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


def _run(arguments: list[str], as_json: bool) -> int:
    if arguments[:1] == ["--db"] and len(arguments) > 2:
        arguments = _with_db_after_command(arguments)
    name, *rest = arguments or ["--help"]
    if name in _HELP:
        return _print(Reply(None, parsing.overview()), as_json=False)
    if name == "--version":
        return _print(Reply({"version": __version__}, [f"kg {__version__}"]), as_json)
    if name not in registry.MODULES:
        raise parsing.unknown_command(name, list(registry.MODULES))
    command = registry.load(name)
    if isinstance(command, Group):
        child, *rest = rest or ["--help"]
        if child in _HELP:
            return _print(Reply(None, parsing.group_overview(name, command)), as_json=False)
        if child not in command.commands:
            raise parsing.unknown_command(child, list(command.commands), f"kg {name}")
        name, command = f"{name} {child}", command.commands[child]
    options = parsing.parse(name, command, rest)
    actor = Actor("cli", os.environ.get("KG_ACTOR", ""))
    with Workspace(getattr(options, "path", None) or ".", actor, options.db, warn=warn) as workspace:
        return _print(command.run(workspace, options), options.json)


def _with_db_after_command(arguments: list[str]) -> list[str]:
    db, rest = arguments[:2], arguments[2:]
    is_group = rest[0] in registry.MODULES and isinstance(registry.load(rest[0]), Group)
    return [*rest[: 1 + is_group], *db, *rest[1 + is_group :]]


def _print(reply: Reply, as_json: bool) -> int:
    if as_json and reply.data is not None:
        print(json.dumps(reply.data))
    else:
        sys.stdout.write("".join(f"{one_line(line)}\n" for line in reply.lines))
    sys.stdout.flush()
    return reply.exit_code


def warn(message: str) -> None:
    print(one_line(message), file=sys.stderr)


def _fail(error: KgError, as_json: bool) -> int:
    if as_json:
        print(json.dumps(error.to_json()))
    else:
        for line in f"kg: {error.detail} [{error.code}]".splitlines():
            warn(line)
    return error.exit_code
