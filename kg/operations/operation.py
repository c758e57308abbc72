"""What an operation is made of, and the one way to run it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from typing import Annotated, Any, Concatenate, Generic, Literal, NamedTuple, ParamSpec, Protocol, TypeVar

from kg.model import describe
from kg.model.events import Json
from kg.sharing.step import in_step
from kg.store.workspace import Workspace

TEXT_LIMIT = 20


class Result(Protocol):
    """What an operation returns. One that can fail a check also has an `exit_code`."""

    def to_json(self) -> Mapping[str, Any]: ...

    def lines(self) -> Iterable[str]: ...


class Reply(NamedTuple):
    """A result that is given as its JSON and its lines of text."""

    data: Mapping[str, Any]
    text: Iterable[str] = ()
    exit_code: int = 0

    def to_json(self) -> Json:
        return dict(self.data)

    def lines(self) -> Iterable[str]:
        return self.text


class Document(NamedTuple):
    """Text in a format of its own, such as CSV, which a door passes on as it is."""

    text: str
    key: str = "content"

    def to_json(self) -> Json:
        return {self.key: self.text}

    def lines(self) -> list[str]:
        return self.text.splitlines()


class FileText(NamedTuple):
    """A text that was given as an argument, with the file that it came from, if any."""

    text: str
    path: str = ""


class Help(NamedTuple):
    """Describes a parameter, inside `Annotated`. One without it is for programs alone.

    On the command line, a keyword-only parameter is an option and any other an argument.
    """

    text: str
    metavar: str = ""
    flags: Sequence[str] = ()  # where they do not follow from its name
    choices: Sequence[str] = ()
    is_count: bool = False  # 0 or more
    shown: int | None = None  # of a limit: its default in text for people, and for an agent
    file_bytes: int = 0  # a person names a file of at most this size, or stdin; the function gets its content
    dash_means: str = ""  # the parameter that takes a `-` given here, and reads stdin
    is_rest: bool = False  # the rest of the command line, flags and all
    writes: bool = False  # giving it makes the call more than a question


def limit(shown: int | None = TEXT_LIMIT) -> Help:
    """Text is short by default; JSON is complete."""
    return Help("show at most N", "N", is_count=True, shown=shown)


Limit = Annotated[int | None, limit()]
File = Annotated[str, Help("a file's path", "FILE")]
ToolSet = Literal["core", "all"]
Freshness = Callable[[Workspace], object]
Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned", covariant=True)
Function = Callable[Concatenate[Workspace, Parameters], Returned]


class Operation(Generic[Parameters, Returned]):
    """A function of a workspace. Its signature gives each door the arguments, and its docstring the help."""

    def __init__(
        self,
        function: Function[Parameters, Returned],
        name: str,
        needs: Freshness | None,
        writes: bool,
        tool: ToolSet | None,
        is_in_step: bool = True,
    ) -> None:
        self.is_in_step = is_in_step
        self.function, self.needs, self.writes, self.tool = function, needs, writes, tool
        self.name = name or function.__name__.strip("_")
        self.description = "\n".join(map(str.strip, (function.__doc__ or "").strip().splitlines()))


class Group(NamedTuple):
    """Operations under one name, such as `kg task`."""

    name: str
    description: str
    operations: Sequence[Operation[..., Result]]


Entry = Operation[..., Result] | Group


def operation(
    *,
    name: str = "",
    needs: Freshness | None = None,
    writes: bool = False,
    tool: ToolSet | None = None,
    is_in_step: bool = True,
) -> Callable[[Function[Parameters, Returned]], Operation[Parameters, Returned]]:
    """Declare an operation.

    `needs` is the function of `freshness.py` that must run first. `writes` says that it does more than
    ask: it changes the store or a file, runs a program, or serves. `tool` makes it an MCP tool, in that
    set of `kg mcp --tools`. A parameter named `as_json` is told whether the door will show the JSON.
    `is_in_step` is false for the few that must meet the store before it takes in what others learned.
    """
    return lambda function: Operation(function, name, needs, writes, tool, is_in_step)


def run(
    chosen: Operation[Parameters, Returned],
    workspace: Workspace,
    /,
    *arguments: Parameters.args,
    **options: Parameters.kwargs,
) -> Returned:
    """Make the model as current as the operation needs it, and call the operation."""
    with in_step(workspace) if chosen.is_in_step else nullcontext():
        if chosen.needs:
            chosen.needs(workspace)
        return chosen.function(workspace, *arguments, **options)


def json_reply(data: Mapping[str, Any]) -> Reply:
    """For an answer that is meant to be saved, and so is JSON as text too."""
    return Reply(data, json.dumps(data, indent=2).splitlines())


def listing(data: Mapping[str, Any], lines: Iterable[str], nothing: str) -> Reply:
    """For a list that a limit may have cut: `data["omitted"]` counts the rest."""
    return Reply(data, [*lines, *describe.omitted(data["omitted"], "raise --limit")] or [nothing])
