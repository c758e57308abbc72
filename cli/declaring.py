"""Operations as typer's commands."""

import inspect
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand

from kg.operations.operation import Entry, Group, Help, Operation, Result
from kg.operations.signatures import REQUIRED, Parameter, parameters_of

SHARED = (
    Parameter("json", bool, False, True, Help("print one JSON object")),
    Parameter("db", str, None, True, Help("the store's folder (default: $KG_DB, else .world-model)", "DIR")),
)
_SETTINGS = {"help_option_names": ["-h", "--help"], "terminal_width": 100}


class _Command(TyperCommand):
    def format_help_text(self, ctx: Any, formatter: Any) -> None:
        """As it is written: wrapping would run its tables and examples together."""
        formatter.write(f"\n{self.help}\n")


def spelled(chosen: Operation[..., Result]) -> list[tuple[Parameter, Help]]:
    """The parameters that a command line can give."""
    return [(one, one.help) for one in (*parameters_of(chosen).values(), *SHARED) if one.help]


def flags_of(parameter: Parameter, help: Help) -> Sequence[str]:
    return help.flags or [f"--{parameter.name.strip('_').replace('_', '-')}"]


def choices_of(parameter: Parameter, help: Help) -> Sequence[str]:
    return get_args(parameter.type) if get_origin(parameter.type) is Literal else help.choices


def is_list(parameter: Parameter) -> bool:
    return get_origin(parameter.type) is Sequence


def _declared(parameter: Parameter, help: Help) -> inspect.Parameter:
    choices = choices_of(parameter, help)
    type_: Any = list[str] if is_list(parameter) else str if help.file_bytes else parameter.type
    default = ... if parameter.default is REQUIRED else False if type_ is bool else None
    shared: dict[str, Any] = {"help": help.text, "metavar": help.metavar or "|".join(choices) or None}
    shared |= {"min": 0 if help.is_count else None, "show_default": False}
    if parameter.is_option:
        info = typer.Option(default, *flags_of(parameter, help), **shared)
    else:
        info = typer.Argument(default, **shared)
    annotation = Literal[tuple(choices)] if choices else type_
    return inspect.Parameter(
        parameter.name, inspect.Parameter.KEYWORD_ONLY, default=info, annotation=annotation
    )


def _add(app: typer.Typer, chosen: Operation[..., Result]) -> None:
    def declaration() -> None:
        """typer reads this signature. `dispatch` runs the operation itself."""

    parameters = [_declared(*pair) for pair in spelled(chosen)]
    vars(declaration)["__signature__"] = inspect.Signature(parameters)
    settings = _SETTINGS | {"allow_interspersed_args": not any(help.is_rest for _, help in spelled(chosen))}
    app.command(chosen.name, cls=_Command, help=chosen.description, context_settings=settings)(declaration)


@cache
def command_for(chosen: Operation[..., Result]) -> TyperCommand:
    """One command alone, since to build them all costs more than most questions."""
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    _add(app, chosen)
    command = typer.main.get_command(app)
    assert isinstance(command, TyperCommand)
    for declared, (parameter, _) in zip(command.params, spelled(chosen), strict=True):
        if is_list(parameter) and (parts := get_args(get_args(parameter.type)[0])):
            declared.nargs = len(parts)  # typer has no way to declare a list of tuples
    return command


def application(entries: Iterable[Entry]) -> typer.Typer:
    """All the commands, for shell completion."""
    app = typer.Typer(name="kg", rich_markup_mode=None)
    for entry in entries:
        if isinstance(entry, Group):
            app.add_typer(group := typer.Typer(name=entry.name, help=entry.description))
            for member in entry.operations:
                _add(group, member)
        else:
            _add(app, entry)
    return app
