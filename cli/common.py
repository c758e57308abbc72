"""What a command is made of: its arguments, a function, and the reply that it returns."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from kg.store.workspace import Workspace


class Reply(NamedTuple):
    """`data` is printed for --json and `lines` otherwise. A command that printed by itself gives None."""

    data: Mapping[str, Any] | None
    lines: Iterable[str] = ()
    exit_code: int = 0


class Argument(NamedTuple):
    names: tuple[str, ...]
    options: dict[str, Any]


Run = Callable[[Workspace, Namespace], Reply]


class Command(NamedTuple):
    """`run`'s docstring is the help. An argument called `path` says which repository is meant."""

    run: Run
    arguments: tuple[Argument, ...]

    @property
    def description(self) -> str:
        return "\n".join(line.strip() for line in (self.run.__doc__ or "").splitlines()).strip()


class Group(NamedTuple):
    """A command with sub-commands, such as `kg task`."""

    description: str
    commands: Mapping[str, Command]


def argument(*names: str, help: str, **options: Any) -> Argument:
    """Takes what argparse's `add_argument` takes."""
    return Argument(names, {"help": help, **options})


def flag(*names: str, help: str) -> Argument:
    return argument(*names, help=help, action="store_true")


def command(*arguments: Argument) -> Callable[[Run], Command]:
    """Every command also gets --json and --db."""
    return lambda run: Command(run, arguments)


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


TRIPLE = argument(
    "triple", nargs="+", metavar="S P O", help='subject, verb and object, or one argument "s,p,o"'
)
FILE = argument("file", metavar="FILE", help="a file's path")
LIMIT = argument("--limit", type=count, metavar="N", help="show at most N")
TEXT_LIMIT = 20


def limit_of(options: Namespace, text_default: int = TEXT_LIMIT) -> int | None:
    """Text is short by default; JSON is complete."""
    return options.limit if options.limit is not None or options.json else text_default
