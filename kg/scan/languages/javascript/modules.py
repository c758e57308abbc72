"""The part of the walk that finds what a file imports and exports, by ESM or CommonJS."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.inference.terms import UNKNOWN, Op, Term
from kg.scan.languages.inference.walk import Binding, Meaning, Scope, shown
from kg.scan.languages.javascript.definitions import Definitions
from kg.scan.languages.javascript.nodes import (
    bound_names,
    dotted,
    first_argument,
    is_required,
    key_of,
    string_of,
    unwrapped,
)
from kg.scan.languages.javascript.respelling import TYPE_STAND_IN
from kg.scan.syntax import Syntax, line_of, parts, text_of

# The name under which a module exports what `module.exports` is set to.
WHOLE = "="
_REFERENCE_DIRECTIVE = r"""///\s*<reference\s+path\s*=\s*["']([^"']+)"""
_TYPE_POSITIONS = {"type_annotation", "type_query", "type_alias_declaration", "type_arguments", "constraint"}
# An export with one of these for its value is no new symbol: it is another name, or a placeholder.
_NOT_NEW = ("identifier", "member_expression", "assignment_expression", "unary_expression", "undefined")


class Import(NamedTuple):
    line: int
    specifier: str
    type_only: bool
    lazy: bool = False


def _says_type(node: Node) -> bool:
    return any(
        child.type in ("type", "typeof") or (child.is_extra and child.text == TYPE_STAND_IN)
        for child in node.children
    )


def _all_types(specifiers: list[Node]) -> bool:
    return bool(specifiers) and all(_says_type(specifier) for specifier in specifiers)


def _is_in_type(call: Node) -> bool:
    """Whether `import("x")` names a type. The grammar reads it as a call there too."""
    node = call.parent
    while node is not None and node.type == "member_expression":
        node = node.parent
    if node is not None and node.type in ("as_expression", "satisfies_expression"):
        return node.start_byte != call.start_byte
    return node is not None and (node.type in _TYPE_POSITIONS or node.type.endswith("_type"))


def _named(name: str, scope: Scope) -> Term:
    return binding.term() if (binding := scope.find(name)) else UNKNOWN


def _declared_names(declaration: Node) -> list[str]:
    if declaration.type == "ambient_declaration" and (inner := parts(declaration)):
        declaration = inner[0]
    if declaration.type in ("lexical_declaration", "variable_declaration"):
        return [name for item in parts(declaration) for name in bound_names(item.child_by_field_name("name"))]
    name = declaration.child_by_field_name("name") or next(iter(parts(declaration)), None)
    return [text_of(name).partition(".")[0]]


class Modules(Definitions):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.top = Scope(None, "")
        self.imports: list[Import] = []
        self.computed: list[tuple[str, int]] = []
        self.directives: list[tuple[str, int]] = []

    def _imported(self, node: Node | None, type_only: bool, lazy: bool = False) -> Term:
        specifier = string_of(node)
        if node is None or not specifier:
            return UNKNOWN
        self.imports.append(Import(line_of(node), specifier, type_only, lazy))
        return self.terms.add(Op.IMPORT, specifier)

    def _export(self, name: str, meaning: Meaning) -> None:
        self.entries[f"export:{name}"] = [Binding(meaning)]

    def import_statement(self, node: Node, scope: Scope) -> None:
        clause = next((child for child in parts(node) if child.type.endswith("_clause")), node)
        items = parts(clause) if clause != node else []
        named = [item for group in items if group.type == "named_imports" for item in parts(group)]
        type_only = _says_type(node) or (len(items) == 1 and _all_types(named))
        module = self._imported(
            node.child_by_field_name("source") or clause.child_by_field_name("source"), type_only
        )
        for item in items:
            if item.type == "identifier":
                is_default = clause.type == "import_clause"
                scope.bind(text_of(item), self.terms.member(module, "default") if is_default else module)
            elif item.type == "namespace_import":
                scope.bind(text_of(item.named_children[-1]), module)
        for item in named:
            name = item.child_by_field_name("name")
            scope.bind(
                text_of(item.child_by_field_name("alias") or name), self.terms.member(module, key_of(name))
            )

    def import_alias(self, node: Node, scope: Scope) -> None:
        if len(inner := parts(node)) > 1:
            scope.bind(text_of(inner[0]), partial(self.value, inner[1], scope))

    def import_call(self, node: Node, scope: Scope) -> None:
        """`require(...)` or `import(...)`."""
        in_type = _is_in_type(node)
        is_lazy = not in_type and (scope.function is not None or node.children[0].type == "import")
        if not self._imported(first_argument(node), in_type, is_lazy):
            self.computed.append((shown(self.syntax, node), line_of(node)))

    def export_statement(self, node: Node, scope: Scope) -> None:
        tokens = {child.type for child in node.children}
        declaration = node.child_by_field_name("declaration")
        export = self._export if scope is self.top else lambda name, meaning: None
        if declaration is not None:
            for name in _declared_names(declaration):
                export("default" if "default" in tokens else name, partial(_named, name, scope))
            self.enter(node, scope)
        elif node.child_by_field_name("source") or "export_clause" in tokens:
            self._export_list(node, scope, export)
        elif scope is self.top and tokens & {"default", "="} and (inner := parts(node)):
            self.visit(inner[:-1], scope)
            self._export_value("default" if "default" in tokens else WHOLE, inner[-1], node, None, scope)
        else:
            self.enter(node, scope)

    def _export_list(self, node: Node, scope: Scope, export: Callable[[str, Meaning], None]) -> None:
        clause = next(
            (child for child in parts(node) if child.type in ("export_clause", "namespace_export")), None
        )
        items = parts(clause)
        module = self._imported(node.child_by_field_name("source"), _says_type(node) or _all_types(items))
        if clause is None:
            if scope is self.top:
                self.record("stars", module)
        elif clause.type == "namespace_export":
            export(key_of(clause.children[-1]), module)
        else:
            for item in items:
                name = key_of(item.child_by_field_name("name"))
                meaning: Meaning = self.terms.member(module, name) if module else partial(_named, name, scope)
                export(key_of(item.child_by_field_name("alias")) or name, meaning)

    def _export_value(
        self, key: str, written: Node, whole: Node, name_node: Node | None, scope: Scope
    ) -> None:
        value = unwrapped(written)
        if key == WHOLE and value.type == "object":
            self._export_properties(value, scope)
            return
        if name_node is None and value.type != "member_expression":
            name_node = value.child_by_field_name("name")
        name, meaning = text_of(name_node) or "default", partial(self.value, value, scope)
        if scope.prefix is not None and self.define_value(name, written, whole, name_node, scope):
            self._export(key, self.local(name))
            return
        if scope.prefix is None or value.type in _NOT_NEW or is_required(value) or scope.binds(name):
            self._export(key, meaning)
            if value.type != "member_expression":  # to export a name is no use of it, but this reads one
                self.pass_over(value)
        else:
            self.define_variable(name, meaning, whole, name_node, True)
            self.note_wrapped(name, value, scope)
            self._export(key, self.local(name))
        self.visit([written], scope)

    def _export_properties(self, literal: Node, scope: Scope) -> None:
        for member in parts(literal):
            value, defined = member.child_by_field_name("value") or member, len(self.definitions)
            if member.type == "spread_element":
                self.record("stars", partial(self.value, member.named_children[-1], scope))
            self.pass_over(value)
            if key := self.property(member, "", scope, UNKNOWN):
                is_new = len(self.definitions) > defined
                self._export(key, self.local(key) if is_new else partial(self.value, value, scope))

    def assign_export(self, left: Node, value: Node, whole: Node, scope: Scope) -> bool:
        """CommonJS exports, and methods set on a function or its prototype. True if the value was visited."""
        name_node, is_top = left.child_by_field_name("property"), scope is self.top
        match dotted(left):
            case ["module", "exports"] if scope.prefix is not None or value.type != "object":
                self._export_value(WHOLE, value, whole, None, scope)
                return True
            case ["module", "exports", key] | ["exports", key]:
                self._export_value(key, value, whole, name_node, scope)
                return True
            case [owner, "prototype", key] if is_top and self._owns_members(owner):
                return self.define_value(
                    f"{owner}.{key}", value, whole, name_node, scope, self.this_of(owner)
                )
            case [owner, key] if is_top and self._owns_members(owner):
                if key == "prototype":
                    return value.type == "object" and self.define_value(owner, value, whole, None, scope)
                return self.define_value(f"{owner}.{key}", value, whole, name_node, scope, self.local(owner))
        return False

    def _owns_members(self, name: str) -> bool:
        return name in self.forms and f"value:{name}" not in self.entries

    def comment(self, node: Node, scope: Scope) -> None:
        is_directive = scope is self.top and self.syntax.source.startswith(b"///", node.start_byte)
        if is_directive and (found := re.match(_REFERENCE_DIRECTIVE, text_of(node))):
            self.directives.append((found[1], line_of(node)))
