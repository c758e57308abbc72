"""Command lines and help, from the commands' own declarations."""

import argparse
from collections.abc import Iterator
from typing import NoReturn

from kg.model.errors import Refused

from . import registry
from .common import Command, Group


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=30, width=100)  # a fixed width needs no terminal look-up


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refused("bad_usage", f"{message}. See `{self.prog} --help`.")


def parser_for(name: str, command: Command) -> argparse.ArgumentParser:
    parser = _Parser(
        f"kg {name}", description=command.description, formatter_class=_Formatter, allow_abbrev=False
    )
    for names, options in command.arguments:
        parser.add_argument(*names, **options)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--db", metavar="DIR", help="the store's folder (default: $KG_DB, else .world-model)")
    return parser


def parse(name: str, command: Command, arguments: list[str]) -> argparse.Namespace:
    parser = parser_for(name, command)
    # Intermixed parsing lets flags stand between a triple's parts, but it mishandles `--`.
    if "--" in arguments or any(
        options.get("nargs") == argparse.REMAINDER for _, options in command.arguments
    ):
        return parser.parse_args(arguments)
    return parser.parse_intermixed_args(arguments)


def _summary(name: str, command: Command | Group) -> str:
    return f"  {name:<15} {command.description.splitlines()[0]}"


def overview() -> Iterator[str]:
    yield "usage: kg COMMAND [--json] [--db DIR] ..."
    yield ""
    yield "A world model of your code: what is seen, what is proved, and why. Start with `kg build`."
    for section, entries in registry.SECTIONS.items():
        yield from ("", f"{section}:")
        names = [entry.partition(":")[0] for entry in entries]
        yield from (_summary(name, registry.load(name)) for name in names)
    yield from ("", "`kg COMMAND --help` says more. Exit 0: done. 1: a check found something. 2: refused.")
    yield "3: the store is missing, busy or damaged."


def group_overview(name: str, group: Group) -> Iterator[str]:
    yield from (f"usage: kg {name} COMMAND ...", "", *group.description.splitlines(), "")
    yield from (_summary(child, command) for child, command in group.commands.items())


def unknown_command(typed: str, known: list[str], prefix: str = "kg") -> Refused:
    from difflib import get_close_matches

    near = "".join(f" Did you mean `{prefix} {name}`?" for name in get_close_matches(typed, known, 1))
    return Refused("bad_usage", f"{typed!r} is not a command.{near} See `{prefix} --help`.")
