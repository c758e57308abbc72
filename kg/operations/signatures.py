"""An operation's parameters, as the doors read them from its function."""

import inspect
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from kg.operations.operation import Help, Operation

REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    name: str
    annotation: Any
    default: object
    is_option: bool
    help: Help | None

    @property
    def type(self) -> Any:
        """The annotation without its help, and without `| None`."""
        bare = get_args(self.annotation)[0] if get_origin(self.annotation) is Annotated else self.annotation
        if get_origin(bare) in (Union, UnionType):
            return next(member for member in get_args(bare) if member is not NoneType)
        return bare


@cache
def parameters_of(chosen: Operation[..., object]) -> dict[str, Parameter]:
    """By name, without the workspace."""
    _, *declared = inspect.signature(chosen.function, eval_str=True).parameters.values()
    return {
        one.name: Parameter(
            one.name,
            one.annotation,
            one.default,
            one.kind is one.KEYWORD_ONLY,
            next((extra for extra in get_args(one.annotation) if isinstance(extra, Help)), None),
        )
        for one in declared
    }
