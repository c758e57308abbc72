"""From the words of a command line to an operation and its arguments, or to a page of help."""

import re
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple

import typer

from kg.model.errors import Refused
from kg.operations.operation import Entry, Group, Help, Operation, Result
from kg.operations.signatures import REQUIRED, Parameter

from .declaring import choices_of, command_for, spelled

_HELP = ("-h", "--help", "help")
# A negative number, or a sentence such as "- an item", is no flag.
_DASHED_TEXT = re.compile(r"-\d*\.?\d+\Z|(?!--[\w-]+=)-.* ", re.DOTALL)
_SHIELD = "\0"  # no real argument holds it
# What other tools call a command, where no spelling would lead to kg's.
_CALLED_ELSEWHERE = {
    **dict.fromkeys(("init", "index", "scan", "sync"), "build"),
    **dict.fromkeys(("search", "find", "grep", "explore"), "context"),
    **dict.fromkeys(("references", "usages", "uses"), "refs"),
    "diff": "review",
    "test": "run",
    "version": "--version",
}


class Call(NamedTuple):
    operation: Operation[..., Result]
    given: dict[str, Any]  # by parameter; a file is still its name
    as_json: bool
    db: str | None


def parse(words: list[str]) -> Call | str:
    """The call that a command line stands for, or the help that it asks for."""
    db = words[:2] if words[:1] == ["--db"] and len(words) > 2 else []
    name, *rest = words[len(db) :] or ["--help"]
    known = _commands_with(name)
    if name in _HELP:
        return parse([*rest, "--help"]) if rest and rest[0] in known else "\n".join(_overview())
    entry, typed = _named(name, known, "kg"), f"kg {name}"
    while isinstance(entry, Group):
        name, *rest = rest or ["--help"]
        if name in _HELP:
            return "\n".join(
                [f"Usage: {typed} COMMAND ...", "", entry.description, "", *_listed(entry.operations)]
            )
        entry, typed = _named(name, {one.name: one for one in entry.operations}, typed), f"{typed} {name}"
    try:
        return _call(entry, typed, [*db, *rest])
    except typer.TyperException as error:
        said = " ".join(getattr(error, "format_message", error.__str__)().split())
        raise Refused("bad_usage", f"{said.rstrip('.')}. See `{typed} --help`.") from None


def sections() -> dict[str, list[Entry]]:
    """Every command, by heading."""
    from . import commands

    return commands.sections()


def by_name() -> dict[str, Entry]:
    return {entry.name: entry for entries in sections().values() for entry in entries}


def _commands_with(name: str) -> dict[str, Entry]:
    """A question that is asked often loads only its own module. The rest would add half to its time."""
    if name in ("refs", "callers"):
        from kg.operations import uses

        return {"refs": uses.refs, "callers": uses.callers}
    if name in ("context", "outline"):
        from kg.operations import finding

        return {"context": finding.context, "outline": finding.outline}
    return by_name()


def _named(name: str, known: Mapping[str, Entry], prefix: str) -> Entry:
    if name not in known:
        is_usual = prefix == "kg" and name in _CALLED_ELSEWHERE
        others = [_CALLED_ELSEWHERE[name]] if is_usual else get_close_matches(name, known, 1)
        near = "".join(f" Did you mean `{prefix} {other}`?" for other in others)
        raise Refused("bad_usage", f"{name!r} is not a command.{near} See `{prefix} --help`.")
    return known[name]


def _call(chosen: Operation[..., Result], typed: str, words: list[str]) -> Call | str:
    command = command_for(chosen)
    context = typer.Context(command, info_name=typed, **command.context_settings)
    words = _with_functions_flagged(words) if chosen.name == "run" else words
    shielded = [_SHIELD + word if _DASHED_TEXT.match(word) else word for word in words]
    found, extra, _ = command.make_parser(context).parse_args(shielded)
    if found.get("help"):
        return context.get_help()
    if extra:
        is_flag = any(f"--{extra[0]}" in declared.opts for declared in command.params)
        way_out = f". Write --{extra[0]} for the flag" if is_flag else ""
        context.fail(f"There are too many arguments: {' '.join(_unshielded(extra))}{way_out}")
    given: dict[str, Any] = {}
    for declared, (parameter, help) in zip(command.params, spelled(chosen), strict=True):
        if parameter.is_option and _took_a_flag(found.get(parameter.name), words):
            context.fail(f"{declared.opts[-1]} needs a value")
        value = _unshielded(found.get(parameter.name))
        if value not in (None, []):
            plain = _plain(value, parameter, help)
            given[parameter.name] = declared.process_value(context, value) if plain is None else plain
        elif parameter.default is REQUIRED:
            context.fail(f"Give {declared.opts[-1] if parameter.is_option else declared.metavar}")
    for parameter, help in spelled(chosen):
        if help.dash_means and given.get(parameter.name) in ("-", ["-"]) and help.dash_means not in given:
            del given[parameter.name]
            given[help.dash_means] = "-"
    return Call(chosen, given, given.pop("json", False), given.pop("db", None))


def _with_functions_flagged(words: list[str]) -> list[str]:
    """In `run --mutate A B -- COMMAND`, the parser would take A for the start of the command."""
    flagged = []
    for before, word in pairwise(["", *words[: words.index("--")]] if "--" in words else []):
        is_bare = not word.startswith("-") and before not in ("--db", "--function")
        if is_bare and "--mutate" not in flagged:
            return words
        flagged.append(f"--function={word}" if is_bare else word)
    return flagged + words[len(flagged) :]


def _took_a_flag(value: object, words: list[str]) -> bool:
    """The parser takes any next word as an option's value: `--db --json` would make a store of that name."""
    if isinstance(value, list | tuple):
        return any(_took_a_flag(part, words) for part in value)
    return isinstance(value, str) and value.startswith("-") and value != "-" and value in words


def _unshielded(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_unshielded, value))
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value


def _plain(value: Any, parameter: Parameter, help: Help) -> object:
    """A value that is plainly right, else None. typer checks the rest with pydantic, a slow import."""
    if choices := choices_of(parameter, help):
        return value if value in choices else None
    if parameter.type is int:
        return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else None
    return None if parameter.type is float else value


def _listed(entries: Iterable[Entry]) -> Iterator[str]:
    return (f"  {entry.name:<15} {entry.description.splitlines()[0]}" for entry in entries)


def _overview() -> Iterator[str]:
    yield from ("Usage: kg COMMAND [--json] [--db DIR] ...", "")
    yield "A world model of your code: what is seen, what is proved, and why. It scans by itself."
    yield 'Start with `kg outline`, `kg context "a task in words"` or `kg install`.'
    for heading, entries in sections().items():
        yield from ("", f"{heading}:", *_listed(entries))
    yield from ("", "`kg COMMAND --help` says more. `kg --install-completion` sets up your shell.")
    yield "Exit 0: done. 1: a check found something. 2: refused. 3: the store is missing, busy or damaged."
