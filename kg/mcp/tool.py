"""An operation as an MCP tool: its signature is the schema, and its docstring the description."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from kg.model.errors import Refused
from kg.model.events import Json
from kg.operations.operation import Operation, run
from kg.operations.signatures import REQUIRED, Parameter, parameters_of
from kg.store.workspace import Workspace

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


def _field(parameter: Parameter) -> tuple[Any, Any]:
    """The tool's description explains what is required; an option brings its help."""
    help, is_required = parameter.help, parameter.default is REQUIRED
    if help is None:
        return parameter.annotation, ... if is_required else parameter.default
    if help.shown:
        return Limit, help.shown
    type_ = Literal[tuple(help.choices)] if help.choices else parameter.annotation
    return type_, Field(
        ... if is_required else parameter.default,
        description=None if is_required else help.text,
        ge=0 if help.is_count else None,
    )


class Tool:
    def __init__(self, operation: Operation[..., Any]) -> None:
        self.operation, self.name = operation, operation.name.replace("-", "_")
        self.description = " ".join(operation.description.split("\n\n")[0].split())
        self._parameters = parameters_of(operation)

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: _field(one)
            for name, one in self._parameters.items()
            if name != "as_json" and not (one.help and (one.help.writes or one.help.file_bytes))
        }
        return create_model(self.name, __config__=ConfigDict(allow_inf_nan=False), **fields)

    @cached_property
    def schema(self) -> Json:
        schema = self._arguments.model_json_schema(schema_generator=_Terse)
        del schema["title"]
        return schema

    def _checked(self, workspace: Workspace, arguments: Mapping[str, Any]) -> Json:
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

    def answer(self, workspace: Workspace, arguments: Mapping[str, Any]) -> Mapping[str, Any] | str:
        """A JSON object, or Markdown."""
        given = self._checked(workspace, arguments)
        if "limit" in given:
            given["limit"] = capped(given["limit"] if given["limit"] is not None else MOST_LISTED)
        if "as_json" in self._parameters:
            given["as_json"] = True
        result = run(self.operation, workspace, **given)
        return result if isinstance(result, Mapping | str) else dict(result.to_json())
