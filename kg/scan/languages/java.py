"""Java."""

from collections.abc import Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.records import Overload, Rules, Step
from kg.scan.languages.scoped.walker import (
    Part,
    Walker,
    child,
    children,
    dotted_name,
    field,
    has_token,
    name_of,
)
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_java")


def parse(path: str, text: str) -> Parsed:
    return _Java(path, Syntax(grammar(path), text)).read()


link = link_on(Jvm())


def _type_parameters(node: Node) -> list[str]:
    return [name_of(child(each, "type_identifier")) for each in children(field(node, "type_parameters"))]


def _flags(node: Node) -> list[str]:
    return ["private"] if has_token(child(node, "modifiers"), "private") else []


class _Java(Walker):
    platform = Jvm.name
    rules = Rules()
    names = frozenset({"identifier"})
    chains = frozenset(
        {"field_access", "method_invocation", "method_reference", "object_creation_expression"}
    )
    types = frozenset({"type_identifier", "scoped_type_identifier", "generic_type"})
    blocks = frozenset(
        {"block", "constructor_body", "for_statement", "catch_clause", "try_with_resources_statement"}
    )
    skipped = frozenset({"requires_module_directive", "exports_module_directive", "opens_module_directive"})
    variables_hide_calls = False

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        branches = ("scoped_type_identifier", "scoped_identifier", "generic_type", "annotated_type")
        return dotted_name(node, ("type_identifier", "identifier"), branches)

    def part(self, node: Node) -> Part | None:
        if node.type in ("this", "super"):
            return Part(None, Step(node.type, records.SELF))
        if node.type == "parenthesized_expression":
            return Part(child(node), None)
        if node.type == "cast_expression" and (cast := field(node, "type")):
            return Part(None, records.typed(self.type_name(cast)[0])[0], children(node))
        if node.type == "field_access" and (name := field(node, "field")):
            return Part(field(node, "object"), None if name.type == "this" else self.bare(name))
        if node.type == "method_invocation" and (name := field(node, "name")):
            arguments = field(node, "arguments")
            step = Step(name_of(name), records.CALL, len(children(arguments)), line=line_of(name))
            if len(children(node, "super")) and field(node, "object") != child(
                node, "super"
            ):  # `Base.super.m()`
                return Part(field(node, "object"), step, [arguments])
            return Part(field(node, "object"), step, [field(node, "type_arguments"), arguments])
        if node.type == "method_reference":
            return self._method_reference(node)
        if node.type == "object_creation_expression" and (created := field(node, "type")):
            dotted, inside = self.type_name(created)
            rest = [each for each in children(node) if each != created]
            if node.children[0].type != "new":  # `outer.new Inner()` looks `Inner` up in `outer`
                return Part(None, records.UNKNOWN[0], [*inside, *rest])
            return Part(None, Step(dotted, records.NEW, line=line_of(created)), [*inside, *rest])
        return None

    def _method_reference(self, node: Node) -> Part:
        owner, *others = children(node)
        dotted, inside = self.type_name(owner)
        if has_token(node, "new"):
            return Part(None, Step(dotted, records.NEW, line=line_of(node)) if dotted else None, inside)
        return Part(owner, Step(name_of(node.children[-1]), records.CALL, line=line_of(node)), others[:-1])

    def on_identifier(self, node: Node, block: Block) -> None:
        """On its own, a name is a variable or a label, and never a type."""

    def on_scoped_identifier(self, node: Node, block: Block) -> None:
        if node.parent and node.parent.type.endswith("module_directive"):
            self.name_type(node, block)

    def on_package_declaration(self, node: Node, block: Block) -> None:
        if name := child(node, "scoped_identifier", "identifier"):
            self.set_package(self.type_name(name)[0], block)
        self.descend(node, block)

    def on_import_declaration(self, node: Node, block: Block) -> None:
        if name := child(node, "scoped_identifier", "identifier"):
            target = self.type_name(name)[0]
            self.add_import(
                line_of(node), block, "" if child(node, "asterisk") else target.rpartition(".")[2], target
            )

    def on_annotation(self, node: Node, block: Block) -> None:
        self.name_type(field(node, "name"), block)
        self.visit([field(node, "arguments")], block)

    on_marker_annotation = on_annotation

    def on_record_pattern(self, node: Node, block: Block) -> None:
        self.name_type(child(node), block)
        self.visit(children(node)[1:], block)

    def on_class_declaration(self, node: Node, block: Block) -> None:
        clauses = children(node, "superclass", "super_interfaces", "extends_interfaces")
        bases = [base for clause in clauses for base in children(child(clause, "type_list") or clause)]
        name = name_of(field(node, "name"))
        inner = self.define_type(
            node, block, name, bases, parameters=_type_parameters(node), flags=_flags(node)
        )
        header = Block(block)
        header.owner, header.types = inner.owner, inner.types
        self.visit(children(node, "modifiers", "type_parameters", "permits"), header)
        self.visit([field(node, "parameters"), *children(field(node, "body"))], inner)
        for component in children(field(node, "parameters"), "formal_parameter"):
            result = self.value_of(field(component, "type"), None, inner)
            self.add_overload(
                name_of(field(component, "name")), inner, Overload("", inner.scope, result, 0, 0)
            )

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def on_class_body(self, node: Node, block: Block) -> None:
        """The body of an anonymous class."""
        created = field(node.parent, "type")
        self.visit(children(node), self.define_type(node, block, "", [created]))

    def on_enum_constant(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, (Step("this", records.SELF),))
        self.descend(node, block)

    def on_method_declaration(self, node: Node, block: Block) -> None:
        formals = children(field(node, "parameters"), "formal_parameter", "spread_parameter")
        spread = any(formal.type == "spread_parameter" for formal in formals)
        name = "constructor" if "constructor" in node.type else name_of(field(node, "name"))
        inner = self.define_function(
            node,
            block,
            name,
            field(node, "type"),
            parameters=_type_parameters(node),
            fewest=len(formals) - spread,
            most=records.MANY if spread else len(formals),
        )
        self.descend(node, inner)

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def on_lambda_expression(self, node: Node, block: Block) -> None:
        inner, parameters = Block(block), field(node, "parameters")
        for name in children(node, "identifier")[:1] + children(parameters, "identifier"):
            if name != field(node, "body"):
                self.define_value(name, inner)
        self.descend(node, inner)

    def on_enhanced_for_statement(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self.visit([field(node, "value")], block)
        self._variable(field(node, "name"), field(node, "type"), None, inner)
        self.descend(node, inner, field(node, "value"))

    def on_field_declaration(self, node: Node, block: Block) -> None:
        for each in children(node, "variable_declarator"):
            written = None if node.type == "spread_parameter" else field(node, "type")
            self._variable(field(each, "name"), written, field(each, "value"), block)
        self.descend(node, block)

    on_local_variable_declaration = on_constant_declaration = on_spread_parameter = on_field_declaration

    def on_formal_parameter(self, node: Node, block: Block) -> None:
        caught = children(child(node, "catch_type"))
        written = field(node, "type") or field(node, "right") or (caught[0] if len(caught) == 1 else None)
        self._variable(field(node, "name"), written, field(node, "value"), block)
        self.descend(node, block)

    on_resource = on_catch_formal_parameter = on_instanceof_expression = on_formal_parameter

    def on_type_pattern(self, node: Node, block: Block) -> None:
        self._variable(child(node, "identifier"), child(node), None, block)
        self.descend(node, block)

    on_record_pattern_component = on_type_pattern

    def _variable(self, name: Node | None, written: Node | None, initial: Node | None, block: Block) -> None:
        value = self.value_of(None if name_of(written) == "var" else written, initial, block)
        self.define_value(name, block, value)
