"""The TypeScript imports that the compiler drops although they do not say `type`.

dependency-cruiser does not see those, unless it is asked to. kg does, so an adopted rule ignores today's.
"""

import re
from collections.abc import Iterator
from functools import cache, partial

from kg.checkout.text import Unreadable, read_text
from kg.model import limits
from kg.model.events import Json
from kg.rules.inputs import Model
from kg.rules.kinds import KINDS
from kg.rules.patterns import path_test
from kg.rules.rule import Rule
from kg.rules.tables import checked_table
from kg.scan.syntax import Grammar, Syntax, line_of, parts, text_of
from kg.store.workspace import Workspace

_TYPE_POSITIONS = ("type_query", "nested_type_identifier")


def ignoring_type_uses(workspace: Workspace, table: Json) -> Json:
    """The store must have been brought up to date."""
    model, dropped = Model(workspace, scanned_only=True), cache(partial(_dropped_lines, workspace))
    while True:  # a chain may find another way round
        rule = Rule(checked_table(table), path_test(workspace.store))
        edges = (edge for violation in KINDS[rule.kind].judge(rule, model) for edge in violation.edges())
        known = set(table.get("ignore", ()))
        found = {f"{edge.subject} -> {edge.object}" for edge in edges if edge.line in dropped(edge.file)}
        if found <= known:
            return table
        table = table | {"ignore": sorted(known | found)}


def _dropped_lines(workspace: Workspace, path: str) -> set[int]:
    if not path.endswith((".ts", ".tsx", ".mts", ".cts")):
        return set()
    grammar = Grammar("tree_sitter_typescript", "language_tsx" if path[-1] == "x" else "language_typescript")
    try:
        syntax = Syntax(grammar, read_text(workspace.path_of(path), limits.SOURCE_BYTES))
    except Unreadable:
        return set()
    imports = [node for node in parts(syntax.root) if node.type == "import_statement"]
    values = set(_value_names(syntax))
    lines: dict[str, list[int]] = {}
    run = set()
    for statement in imports:
        if source := statement.child_by_field_name("source"):
            names = re.findall(r"[\w$]+(?![\w$]|\s+as\b)", text_of(parts(statement)[0]))
            lines.setdefault(text_of(source), []).append(line_of(source))
            if parts(statement)[0] == source or values.intersection(names):
                run.add(text_of(source))
    return {line for specifier, found in lines.items() if specifier not in run for line in found}


def _value_names(syntax: Syntax) -> Iterator[str]:
    pending = [node for node in parts(syntax.root) if node.type != "import_statement"]
    for node in pending:
        if node.type in ("identifier", "shorthand_property_identifier"):
            yield text_of(node)
        elif node.type.startswith("jsx_"):
            yield "React"
        pending += parts(node) if node.type not in _TYPE_POSITIONS else []
