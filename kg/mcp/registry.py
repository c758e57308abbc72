"""Every tool: the operations of the table that say they are one, and the translations under `tools/`."""

from functools import cache

from kg.mcp.tool import Tool
from kg.mcp.tools import capture, enforce, finding, ledgers, model, upkeep, verify
from kg.operations.operation import Operation
from kg.operations.table import TABLE

_FIRST = ("context", "outline", "refs")  # an agent reaches for what it reads first
_tool = cache(Tool)  # a schema is made once, however many doors are opened


def tools(*, core_only: bool = False) -> dict[str, Tool]:
    translations = (
        vars(module).values() for module in (finding, capture, enforce, verify, upkeep, model, ledgers)
    )
    found = (value for values in (*translations, *TABLE.values()) for value in values)
    wanted = ("core",) if core_only else ("core", "all")
    chosen = (_tool(value) for value in found if isinstance(value, Operation) and value.tool in wanted)
    return {tool.name: tool for tool in sorted(chosen, key=lambda tool: tool.name not in _FIRST)}
