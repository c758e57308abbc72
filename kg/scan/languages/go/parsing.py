"""One Go file's imports, declarations and calls.

A target starts with a name that no function binds. The outline has `form:NAME` for each declaration, and
targets under `value:NAME` (a variable, field or alias), `result:NAME`, `element:NAME`
and, as a list, `embeds:NAME`.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import ClassVar, TypedDict

from tree_sitter import Node

from kg.scan.languages.lexical import (
    INSTANCE,
    MAX_STEPS,
    RESULT,
    UNWRAP,
    WRAP,
    Binding,
    Handlers,
    Reference,
    Scope,
    Target,
    Walk,
    handling,
    step,
)
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, line_of, parts, text_of

_WRAPPERS = {
    "pointer_type",
    "parenthesized_type",
    "parenthesized_expression",
    "generic_type",
    "unary_expression",
}
_NEEDS_NO_EDGE = {"func_literal", "channel_type", "interface_type", "function_type"}
_CONTAINERS = {"slice_type", "array_type", "implicit_length_array_type", "map_type"}
_SYSTEMS = "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|windows"


class References(TypedDict):
    imports: list[tuple[str, str, int]]  # alias, path and line
    calls: list[Reference]
    bases: list[Reference]
    assertions: list[tuple[Target, Target | None, int]]  # implementer, interface and line


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_go")


def declaration_key(folder: str, name: str) -> str:
    return f"go:{folder}:{name}"


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(grammar(path), text if text.endswith("\n") else text + "\n")
    walk = _File(syntax)
    walk.run(Scope(None, ""))
    system = re.search(rf"_({_SYSTEMS})(?:_[a-z0-9]+)?(?:_test)?\.go$", path)
    outline: dict[str, object] = {
        "package": walk.package,
        "constraint": system[1] if system else walk.constraint,
        "imports": sorted([alias, import_path] for alias, import_path, _ in walk.imports),
    }
    outline |= {f"form:{name}": form for name, form in walk.forms.items()}
    outline |= {key: binding.target() or [] for key, binding in walk.entries.items()}
    bases = [walk.reference(name, node, _evaluate(node, scope)) for name, node, scope in walk.embedded]
    embeds: dict[str, list[Target | None]] = {}
    for base in bases:
        embeds.setdefault(f"embeds:{base.subject}", []).append(base.target)
    outline |= embeds
    references: References = {
        "imports": walk.imports,
        "calls": walk.calls(_evaluate),
        "bases": bases,
        "assertions": walk.assertions,
    }
    declares = [declaration_key(path.rpartition("/")[0], name) for name in walk.forms]
    return Parsed(walk.symbols(), dict(sorted(outline.items())), references, declares, syntax.problem())


def _evaluate(node: Node | None, scope: Scope, depth: int = 0) -> Target | None:
    if node is None or depth > MAX_STEPS:
        return None
    kind, inner = node.type, parts(node)
    if kind in ("identifier", "type_identifier", "package_identifier"):
        binding = scope.find(text_of(node), node.start_byte)
        return binding.target() if binding else [text_of(node)]
    if kind in _NEEDS_NO_EDGE:
        return []
    if not inner or (kind == "unary_expression" and node.children[0].type == "<-"):
        return None
    if kind in _WRAPPERS:
        return _evaluate(inner[0], scope, depth + 1)
    if kind in _CONTAINERS:
        return step(_evaluate(inner[-1], scope, depth + 1), INSTANCE, WRAP)
    if kind in ("index_expression", "slice_expression"):
        return step(_evaluate(inner[0], scope, depth + 1), UNWRAP if kind == "index_expression" else INSTANCE)
    if kind in ("selector_expression", "qualified_type"):
        return step(_evaluate(inner[0], scope, depth + 1), text_of(inner[-1]))
    if kind in ("composite_literal", "type_assertion_expression"):
        return _instance(node.child_by_field_name("type"), scope)
    if kind in ("call_expression", "type_conversion_expression"):
        callee = _evaluate(inner[0], scope, depth + 1)
        if callee in (["new"], ["make"]):
            return _instance(next(iter(parts(inner[-1])), None), scope, depth + 1)
        return step(callee, RESULT)
    return None


def _instance(type_node: Node | None, scope: Scope, depth: int = 0) -> Target | None:
    return step(_evaluate(type_node, scope, depth), INSTANCE)


def _then(meaning: Callable[[], Target | None], *steps: str) -> Target | None:
    return step(meaning(), *steps)


class _File(Walk):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.package = self.constraint = ""
        self.imports: list[tuple[str, str, int]] = []
        self.forms: dict[str, str] = {}
        self.entries: dict[str, Binding] = {}
        self.embedded: list[tuple[str, Node, Scope]] = []
        self.assertions: list[tuple[Target, Target | None, int]] = []

    def _define(self, name: str, form: str, node: Node) -> None:
        if name != "_":
            self.forms[name] = form
            name_node, body = node.child_by_field_name("name"), node.child_by_field_name("body")
            self.definitions.append(Definition(name, form, node, name_node, body))

    def package_clause(self, node: Node, scope: Scope) -> None:
        self.package = text_of(next(iter(parts(node)), None))

    def comment(self, node: Node, scope: Scope) -> None:
        if not self.package and (found := re.match(r"//(?:go:build| \+build) (.*)", text_of(node))):
            self.constraint = self.constraint or found[1].strip()

    def import_spec(self, node: Node, scope: Scope) -> None:
        if import_path := text_of(node.child_by_field_name("path"))[1:-1]:
            self.imports.append((text_of(node.child_by_field_name("name")), import_path, line_of(node)))

    def function(self, node: Node, scope: Scope) -> None:
        inner, body = Scope(scope), node.child_by_field_name("body")
        for field in ("type_parameters", "receiver", "parameters", "result"):
            for parameter in parts(node.child_by_field_name(field)):
                meaning = partial(_instance, parameter.child_by_field_name("type"), inner)
                if parameter.type != "parameter_declaration":
                    meaning = partial(_then, meaning, WRAP)
                since = body.start_byte if body and field != "type_parameters" else 0
                for name_node in parameter.children_by_field_name("name"):
                    inner.bind(text_of(name_node), meaning, since)
        if node.type != "func_literal":
            receiver = next(iter(parts(node.child_by_field_name("receiver"))), None)
            owner = _evaluate(receiver.child_by_field_name("type"), scope) if receiver else None
            self._signature(owner[0] if owner else "", node, inner)
        self.visit([body], inner)

    def _signature(self, owner: str, node: Node, scope: Scope) -> None:
        name = f"{owner}.{text_of(node.child_by_field_name('name'))}".lstrip(".")
        self._define(name, "method" if owner else "function", node)
        result = node.child_by_field_name("result")
        if result is not None and result.type == "parameter_list":
            result = next((first.child_by_field_name("type") for first in parts(result)), None)
        if result is not None:
            self.entries[f"result:{name}"] = Binding(partial(_instance, result, scope))

    def type_spec(self, node: Node, scope: Scope) -> None:
        name, shape = text_of(node.child_by_field_name("name")), node.child_by_field_name("type")
        if scope.prefix is None or shape is None:
            scope.bind(name, [], node.start_byte)
            return
        self._define(name, "class" if shape.type == "struct_type" else "type", node)
        inner = Scope(scope)
        for parameter in parts(node.child_by_field_name("type_parameters")):
            for name_node in parameter.children_by_field_name("name"):
                inner.bind(text_of(name_node), None)
        if node.type == "type_alias":
            self.entries[f"value:{name}"] = Binding(partial(_evaluate, shape, inner))
        elif shape.type in _CONTAINERS:
            self.entries[f"element:{name}"] = Binding(partial(_instance, parts(shape)[-1], inner))
        elif shape.type == "struct_type":
            for field in (field for fields in parts(shape) for field in parts(fields)):
                self._field(name, field, inner)
        elif shape.type == "interface_type":
            for member in parts(shape):
                if member.type == "method_elem":
                    self._signature(name, member, inner)
                elif len(only := parts(member)) == 1 and only[0].type != "negated_type":
                    self.embedded.append((name, only[0], inner))

    def _field(self, owner: str, node: Node, scope: Scope) -> None:
        field_type = node.child_by_field_name("type")
        field_names = [text_of(name) for name in node.children_by_field_name("name")]
        if not field_names and field_type is not None:
            self.embedded.append((owner, field_type, scope))
            field_names = (_evaluate(field_type, scope) or [])[-1:]
        for name in field_names:
            self.entries[f"value:{owner}.{name}"] = Binding(partial(_instance, field_type, scope))

    def variables(self, node: Node, scope: Scope) -> None:
        declared = node.child_by_field_name("type")
        values = parts(node.child_by_field_name("value") or node.child_by_field_name("right"))
        targets = node.children_by_field_name("name") or parts(node.child_by_field_name("left"))
        for index, name in enumerate(text_of(target) for target in targets if target.is_named):
            value = values[index] if index < len(values) else None
            meaning = partial(_instance, declared, scope) if declared else partial(_evaluate, value, scope)
            if name == "_":
                if declared is not None and (
                    implementer := _evaluate(value, scope)
                ):  # var _ Reader = (*File)(nil)
                    self.assertions.append((implementer, _evaluate(declared, scope), line_of(node)))
            elif scope.prefix is not None:
                self.forms[name] = "variable"
                self.entries[f"value:{name}"] = Binding(meaning)
            elif not scope.binds(name):  # `:=` on a name of the same scope assigns to it
                scope.bind(name, partial(_then, meaning, INSTANCE), node.end_byte)
        self.visit(values, scope)

    def range_or_receive(self, node: Node, scope: Scope) -> None:
        if any(child.type == ":=" for child in node.children):
            element = partial(_then, partial(_evaluate, node.child_by_field_name("right"), scope), UNWRAP)
            for index, name in enumerate(parts(node.child_by_field_name("left"))):
                scope.bind(
                    text_of(name), element if index and node.type == "range_clause" else None, node.end_byte
                )
        self.enter(node, scope)

    def type_switch(self, node: Node, scope: Scope) -> None:
        outer = Scope(scope)
        for child in reversed(parts(node)):
            inner = Scope(outer) if child.type.endswith("_case") else outer
            types = [found for found in child.children_by_field_name("type") if found.is_named]
            for name in parts(node.child_by_field_name("alias")) if inner is not outer else ():
                inner.bind(text_of(name), partial(_instance, types[0], outer) if len(types) == 1 else None)
            self.visit([child], inner)

    def call(self, node: Node, scope: Scope) -> None:
        callee = node.child_by_field_name("function") or node.child_by_field_name("type")
        if callee is not None and callee.type == "index_expression":  # F[int](), unless F is a variable
            callee = callee.child_by_field_name("operand")
        self.called(callee, scope)
        self.enter(node, scope)

    handlers: ClassVar[Handlers] = handling(
        ("package_clause", package_clause),
        ("comment", comment),
        ("import_spec", import_spec),
        ("function_declaration method_declaration func_literal", function),
        ("type_spec type_alias", type_spec),
        ("var_spec const_spec short_var_declaration", variables),
        ("range_clause receive_statement", range_or_receive),
        ("type_switch_statement", type_switch),
        ("call_expression type_conversion_expression", call),
        ("block if_statement for_statement expression_switch_statement", Walk.block),
        ("expression_case type_case default_case communication_case", Walk.block),
    )
