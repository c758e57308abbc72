"""Every tool. A new group of them is a module under `tools/` and a line here."""

import importlib

from kg.mcp.tool import Tool

MODULES = (
    "capture",
    "enforce",
    "verify",
    "upkeep",
    "model",
    "ledgers",
)  # fmt: skip


def tools(*, core_only: bool = False) -> dict[str, Tool]:
    modules = (importlib.import_module(f"kg.mcp.tools.{name}") for name in MODULES)
    found = (value for module in modules for value in vars(module).values() if isinstance(value, Tool))
    return {tool.name: tool for tool in found if tool.core or not core_only}
