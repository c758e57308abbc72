"""One file's imports, exports, definitions and calls.

The outline has `form:NAME` for a definition, and these, which hold a target: `export:NAME` (`export:=` for
what `module.exports` is set to), `value:OWNER.NAME`, `result:FUNCTION` and `base:CLASS:N`. `stars` lists
the targets whose every name is exported. An empty target means that the name exists, and no more.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import ClassVar, TypedDict

from tree_sitter import Node

from kg.scan.languages.javascript import source
from kg.scan.languages.javascript.definitions import Definitions
from kg.scan.languages.javascript.expressions import (
    IMPORT,
    LOCAL,
    bound_names,
    evaluate,
    first_argument,
    is_import,
    key_of,
    string_of,
    unwrapped,
)
from kg.scan.languages.lexical import (
    INSTANCE,
    Binding,
    Handlers,
    Meaning,
    Reference,
    Scope,
    Target,
    Walk,
    handling,
    shown,
)
from kg.scan.reader import Parsed
from kg.scan.syntax import Syntax, line_of, parts, text_of

_REFERENCE_DIRECTIVE = r"""///\s*<reference\s+path\s*=\s*["']([^"']+)"""
_TYPE_POSITIONS = {"type_annotation", "type_query", "type_alias_declaration", "type_arguments", "constraint"}


class References(TypedDict):
    imports: list[tuple[int, str, bool]]  # line, specifier, and whether it is type-only
    computed: list[tuple[str, int]]
    directives: list[tuple[str, int]]
    calls: list[Reference]
    bases: list[Reference]


def parse(path: str, text: str) -> Parsed:
    syntax, unseen_imports = source.read(path, text)
    walk = _File(syntax)
    walk.run(walk.top)
    walk.forget_reassigned()
    walk.prefer_types()
    declarations_only = re.search(r"\.d\.[cm]?ts$", path) is not None
    imports = walk.imports + unseen_imports
    outline: dict[str, object] = {f"form:{name}": form for name, form in walk.forms.items()}
    outline |= {key: binding.target() or [] for key, binding in walk.entries.items()}
    if stars := [target for binding in walk.stars if (target := binding.target())]:
        outline["stars"] = stars
    if path.endswith((".cjs", ".cts")) or not any(
        n.type in ("import_statement", "export_statement") for n in parts(syntax.root)
    ):
        outline["commonjs"] = True
    references: References = {
        "imports": sorted(
            (line, specifier, types or declarations_only) for specifier, line, types in imports
        ),
        "computed": walk.computed,
        "directives": walk.directives,
        "calls": walk.calls(evaluate),
        "bases": [walk.reference(name, node, evaluate(node, scope)) for name, node, scope in walk.bases],
    }
    return Parsed(walk.symbols(), dict(sorted(outline.items())), references, problem=syntax.problem())


def _says_type(node: Node) -> bool:
    return any(
        child.type in ("type", "typeof") or (child.is_extra and child.text == source.TYPE_STAND_IN)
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


def _dotted(node: Node) -> list[str]:
    """The names in `a.b.c`, or nothing for any other expression."""
    names: list[str] = []
    while node.type == "member_expression" and (inner := parts(node)):
        names.append(text_of(inner[-1]))
        node = inner[0]
    return [text_of(node), *reversed(names)] if node.type in ("identifier", "this") else []


def _named(name: str, scope: Scope) -> Target | None:
    return binding.target() if (binding := scope.find(name)) else None


class _File(Definitions):
    def __init__(self, syntax: Syntax) -> None:
        super().__init__(syntax)
        self.top = Scope(None, "", is_function=True)
        self.imports: list[tuple[str, int, bool]] = []
        self.computed: list[tuple[str, int]] = []
        self.directives: list[tuple[str, int]] = []
        self.stars: list[Binding] = []
        self._reassigned: list[tuple[str, Scope]] = []
        self._assigned_fields: list[tuple[str, Node | None, Scope]] = []

    def forget_reassigned(self) -> None:
        """A name that is assigned again may hold anything, unless its type is declared."""
        for name, scope in self._reassigned:
            if (binding := scope.find(name)) and binding not in self.typed:
                binding.meaning = None
        for name, value, scope in self._assigned_fields:
            this = _named("this", scope)
            if not this or this[2:] != [INSTANCE] or f"{this[1]}.{name}" in self.forms:
                continue
            target = evaluate(value, scope)
            known = self.entries.setdefault(f"value:{this[1]}.{name}", Binding(target))
            if known not in self.typed and known.target() != target:
                known.meaning = None

    def prefer_types(self) -> None:
        """Where a type and a constant share a name, the type is the symbol that stands for both."""
        for name, form in self.forms.items():
            if form == "type" and self.top.binds(name):
                self.top.bind(name, [LOCAL, name])

    def _imported(self, node: Node | None, type_only: bool) -> str:
        specifier = string_of(node) or ""
        if node is not None and specifier:
            self.imports.append((specifier, line_of(node), type_only))
        return specifier

    def _export(self, name: str, meaning: Meaning) -> None:
        self.entries[f"export:{name}"] = Binding(meaning)

    def import_statement(self, node: Node, scope: Scope) -> None:
        clause = next((child for child in parts(node) if child.type.endswith("_clause")), node)
        items = parts(clause) if clause != node else []
        named = [item for group in items if group.type == "named_imports" for item in parts(group)]
        type_only = _says_type(node) or (len(items) == 1 and _all_types(named))
        origin = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module = [IMPORT, self._imported(origin, type_only)]
        for item in items:
            if item.type == "identifier":
                scope.bind(text_of(item), module if clause.type != "import_clause" else [*module, "default"])
            elif item.type == "namespace_import":
                scope.bind(text_of(item.named_children[-1]), module)
        for item in named:
            name = item.child_by_field_name("name")
            scope.bind(text_of(item.child_by_field_name("alias") or name), [*module, key_of(name)])

    def import_alias(self, node: Node, scope: Scope) -> None:
        if len(inner := parts(node)) < 2:
            return
        scope.bind(text_of(inner[0]), partial(evaluate, inner[1], scope))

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
            self._export_value("default" if "default" in tokens else "=", inner[-1], node, None, scope)
        else:
            self.enter(node, scope)

    def _export_list(self, node: Node, scope: Scope, export: Callable[[str, Meaning], None]) -> None:
        clause = next(
            (child for child in parts(node) if child.type in ("export_clause", "namespace_export")), None
        )
        items = parts(clause)
        specifier = self._imported(node.child_by_field_name("source"), _says_type(node) or _all_types(items))
        if clause is None:
            if scope is self.top:
                self.stars.append(Binding([IMPORT, specifier]))
        elif clause.type == "namespace_export":
            export(key_of(clause.children[-1]), [IMPORT, specifier])
        else:
            for item in items:
                name = key_of(item.child_by_field_name("name"))
                meaning: Meaning = [IMPORT, specifier, name] if specifier else partial(_named, name, scope)
                export(key_of(item.child_by_field_name("alias")) or name, meaning)

    def _export_value(self, key: str, value: Node, whole: Node, name_node: Node | None, scope: Scope) -> None:
        value = unwrapped(value)
        if key == "=" and value.type == "object":
            for member in parts(value):
                name, meaning = self.property(member, "", scope, None)
                if name:
                    self._export(name, meaning)
                elif member.type == "spread_element":
                    self.stars.append(Binding(partial(evaluate, member.named_children[-1], scope)))
            return
        if name_node is None and value.type != "member_expression":
            name_node = value.child_by_field_name("name")
        name = text_of(name_node) or "default"
        if scope.prefix is not None and self.define_value(name, value, whole, name_node, scope):
            self._export(key, [LOCAL, name])
        else:
            self._export(key, partial(evaluate, value, scope))
            self.visit([value], scope)

    def assignment(self, node: Node, scope: Scope) -> None:
        left, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        self._reassigned += [(name, scope) for name, _ in bound_names(left)]
        if left is None or value is None or not self._assign_member(_dotted(left), left, value, node, scope):
            self.enter(node, scope)

    def _assign_member(self, names: list[str], left: Node, value: Node, whole: Node, scope: Scope) -> bool:
        """CommonJS exports, and methods set on a function or its prototype. True if the value was visited."""
        name_node = left.child_by_field_name("property")
        match names:
            case ["this", field]:
                if value.type not in ("null", "undefined"):
                    self._assigned_fields.append((field, value, scope))
            case ["module", "exports"] if scope.prefix is not None or value.type != "object":
                self._export_value("=", value, whole, None, scope)
                return True
            case ["module", "exports", key] | ["exports", key]:
                self._export_value(key, value, whole, name_node, scope)
                return True
            case [owner, "prototype", key] if scope is self.top and owner in self.forms:
                return self.define_value(
                    f"{owner}.{key}", value, whole, name_node, scope, [LOCAL, owner, INSTANCE]
                )
            case [owner, key] if scope is self.top and owner in self.forms:
                if key == "prototype":
                    return value.type == "object" and self.define_value(owner, value, whole, None, scope)
                return self.define_value(f"{owner}.{key}", value, whole, name_node, scope, [LOCAL, owner])
        return False

    def call(self, node: Node, scope: Scope) -> None:
        callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
        if not is_import(node):
            self.called(callee, scope)
            if callee is not None and self.syntax.source.endswith(b"__exportStar", 0, callee.end_byte):
                self.stars.append(Binding(partial(evaluate, first_argument(node), scope)))
        elif not self._imported(first_argument(node), _is_in_type(node)):
            self.computed.append((shown(self.syntax, node), line_of(node)))
        self.enter(node, scope)

    def element(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        if name is not None and (name.type == "member_expression" or text_of(name)[:1].isupper()):
            self.called(name, scope)
        self.enter(node, scope)

    def decorator(self, node: Node, scope: Scope) -> None:
        self.called(next((child for child in parts(node) if child.type != "call_expression"), None), scope)
        self.enter(node, scope)

    def comment(self, node: Node, scope: Scope) -> None:
        is_directive = scope is self.top and self.syntax.source.startswith(b"///", node.start_byte)
        if is_directive and (found := re.match(_REFERENCE_DIRECTIVE, text_of(node))):
            self.directives.append((found[1], line_of(node)))

    handlers: ClassVar[Handlers] = handling(
        ("import_statement", import_statement),
        ("import_alias", import_alias),
        ("export_statement", export_statement),
        ("assignment_expression augmented_assignment_expression", assignment),
        ("call_expression new_expression", call),
        ("jsx_opening_element jsx_self_closing_element", element),
        ("decorator", decorator),
        ("comment", comment),
        ("lexical_declaration variable_declaration", Definitions.variables),
        (
            "function_declaration generator_function_declaration function_signature",
            Definitions.function_declaration,
        ),
        ("function_expression generator_function arrow_function method_definition", Definitions.function),
        (
            "class_declaration abstract_class_declaration interface_declaration",
            Definitions.class_declaration,
        ),
        ("class", Definitions.class_body),
        ("type_alias_declaration enum_declaration", Definitions.type_declaration),
        ("internal_module module", Definitions.namespace),
        ("for_in_statement catch_clause", Definitions.loop_or_catch),
        ("statement_block for_statement switch_body", Walk.block),
        ("string", Walk.skip),
    )


def _declared_names(declaration: Node) -> list[str]:
    if declaration.type == "ambient_declaration" and (inner := parts(declaration)):
        declaration = inner[0]
    if declaration.type in ("lexical_declaration", "variable_declaration"):
        return [
            name for item in parts(declaration) for name, _ in bound_names(item.child_by_field_name("name"))
        ]
    name = declaration.child_by_field_name("name") or next(iter(parts(declaration)), None)
    return [text_of(name).partition(".")[0]]
