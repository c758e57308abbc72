"""What a tool is: a function of a workspace, whose signature is its schema and docstring its description."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from kg.model.errors import Refused
from kg.model.events import Json
from kg.store.workspace import Workspace

Run = Callable[..., Mapping[str, Any] | str]
MOST_LISTED = 200
Limit = Annotated[int, Field(ge=0)]


def said(description: str) -> Any:
    """For `Annotated`, where an argument's name does not say enough."""
    return Field(description=description)


def capped(limit: int) -> int:
    """No list is longer than this, whatever limit a client asks for."""
    return min(limit, MOST_LISTED)


class _Terse(GenerateJsonSchema):
    """Every byte of a schema is paid for in every conversation."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> Any:
        inner = self.generate_inner(schema["schema"])
        return inner | {"default": schema["default"]} if schema.get("default") else inner

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])


@dataclass(frozen=True)
class Tool:
    run: Run
    core: bool
    writes: bool
    scans: bool

    @property
    def name(self) -> str:
        return self.run.__name__

    @property
    def description(self) -> str:
        return " ".join((self.run.__doc__ or "").split())

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.run, eval_str=True).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(allow_inf_nan=False), **fields)

    @cached_property
    def schema(self) -> Json:
        schema = self._arguments.model_json_schema(schema_generator=_Terse)
        del schema["title"]
        return schema

    def checked(self, workspace: Workspace, arguments: Mapping[str, Any]) -> Json:
        """A null counts as an argument left out. One that the tool lacks is ignored, with a notice."""
        known = self._arguments.model_fields
        usage = ", ".join(name if field.is_required() else f"[{name}]" for name, field in known.items())
        try:
            given = self._arguments.model_validate({k: v for k, v in arguments.items() if v is not None})
        except ValidationError as error:
            faults = [f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}." for fault in error.errors()]
            raise Refused("bad_arguments", f"{' '.join(faults[:5])} Call {self.name}({usage}).") from None
        if unknown := sorted(arguments.keys() - known.keys()):
            workspace.warn(f"Ignored {', '.join(unknown)[:200]}: the arguments are {usage or 'none'}.")
        return dict(given)


def tool(*, core: bool = False, writes: bool = False, scans: bool = False) -> Callable[[Run], Tool]:
    """`core` tools are served by `--tools core`. `scans` brings the scan up to date before the call.

    The function takes the workspace and then its arguments, and returns a JSON object or Markdown.
    """
    return lambda run: Tool(run, core, writes, scans)
