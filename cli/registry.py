"""Every command, grouped by task, with the module that holds it. Only the module in use is imported."""

import importlib

from .common import Command, Group

# Each entry is `command:module`. The module has an attribute of that name, with `_` for `-`.
SECTIONS = {
    "Build and ask": (
        "build:building",
        "query:asking",
        "show:asking",
        "callers:asking",
        "impact:reach",
        "co-edits:history",
        "risk:history",
        "path:reach",
        "cycles:reach",
        "stats:upkeep",
    ),
    "Say what is so": (
        "observe:claims",
        "validate:claims",
        "refute:claims",
        "retract:claims",
        "map:claims",
        "note:claims",
    ),
    "Rules": (
        "check:checking",
        "adopt:checking",
        "rules:rules",
        "constraint:rules",
        "contradictions:rules",
        "resolve:rules",
        "consolidate:rules",
    ),
    "Tests": ("run:oracles", "results:oracles"),
    "Agents": (
        "install:agent",
        "uninstall:agent",
        "digest:agent",
        "precall:agent",
        "exec:agent",
        "hook:agent",
        "mcp:mcp",
    ),
    "Ledgers": (
        "decision:capture",
        "correction:capture",
        "dead-end:dead_ends",
        "task:tasks",
        "skills:tasks",
        "lineage:lineage",
        "audit:audit",
    ),
    "RDF and sharing": (
        "sparql:graph",
        "ontology:graph",
        "export:exchange",
        "import:exchange",
        "serve:sharing",
        "push:sharing",
    ),
    "Upkeep": (
        "doctor:upkeep",
        "backup:upkeep",
        "restore:upkeep",
    ),
}
MODULES = dict(entry.split(":") for entries in SECTIONS.values() for entry in entries)


def load(name: str) -> Command | Group:
    """A name that Python reserves, such as `import` or `map`, may end in `_`."""
    module = importlib.import_module(f".{MODULES[name]}", __package__)
    attribute = name.replace("-", "_")
    found: Command | Group = getattr(module, f"{attribute}_", None) or getattr(module, attribute)
    return found
