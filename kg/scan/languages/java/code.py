"""The definitions and references of Java."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.java import lombok
from kg.scan.languages.java.respelling import LATE_SUPER, LATE_THIS
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.nodes import child, children, dotted_name, field, has_token, name_of
from kg.scan.languages.scoped.records import BUILT_IN, Chain, Overload, Rules, Step
from kg.scan.languages.scoped.walker import Signature, Walker
from kg.scan.syntax import line_of, text_of

_PRIMITIVES = ("integral_type", "floating_point_type", "boolean_type", "void_type")
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=", "&&", "||", "!")
_OBJECT_METHODS = ("equals", "hashCode", "toString")


def _flags(node: Node) -> list[str]:
    return ["private"] if has_token(child(node, "modifiers"), "private") else []


def _written_type(parameter: Node) -> Node | None:
    if parameter.type == "spread_parameter":
        return next((each for each in children(parameter) if each.type != "modifiers"), None)
    written = field(parameter, "type")
    return None if name_of(written) == "var" else written


def _signature(formals: Node | None) -> Signature:
    listed = children(formals, "formal_parameter", "spread_parameter")
    types = [each if field(each, "dimensions") else _written_type(each) for each in listed]
    if listed and listed[-1].type == "spread_parameter":
        return Signature(types, len(listed) - 1, records.MANY)
    return Signature(types, len(listed), len(listed))


class CodeWalker(Walker):
    platform = Jvm.name
    rules = Rules("java", exact_arguments=True)
    names = frozenset({"identifier"})
    chains = frozenset(
        {"identifier", "field_access", "method_invocation", "method_reference", "object_creation_expression"}
    )
    types = frozenset({"type_identifier", "scoped_type_identifier", "generic_type"})
    blocks = frozenset(
        {"block", "constructor_body", "for_statement", "catch_clause", "try_with_resources_statement"}
        | {"switch_rule"}
    )
    skipped = frozenset(
        {"requires_module_directive", "exports_module_directive", "opens_module_directive"}
        | {"break_statement", "continue_statement", "inferred_parameters"}
    )
    literals = {  # noqa: RUF012
        "string_literal": "String",
        "character_literal": "char",
        "null_literal": records.NULL,
        **dict.fromkeys(("true", "false"), "boolean"),
    }
    lists = frozenset({"element_value_array_initializer"})
    variables_hide_calls = False

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        branches = (
            "scoped_type_identifier",
            "scoped_identifier",
            "generic_type",
            "annotated_type",
            "field_access",
        )
        return dotted_name(node, ("type_identifier", "identifier"), branches)

    def shape(self, node: Node) -> Shape:
        if node.type in _PRIMITIVES:
            return Shape(text_of(node), mode=BUILT_IN)
        if node.type in ("wildcard", "annotated_type") and (inner := children(node)):
            return self.shape(inner[-1])
        if node.type in ("array_type", "formal_parameter"):  # `Till tills[]`
            return Shape(records.ARRAY, [field(node, "element") or field(node, "type")], BUILT_IN)
        return super().shape(node)

    def written(self, node: Node | None, block: Block, depth: int = 0) -> Chain:
        value = super().written(node, block, depth)
        is_nested = (
            node is not None
            and node.type == "array_type"
            and text_of(field(node, "dimensions")).count("[") > 1
        )
        return records.built_in(records.ARRAY, value) if is_nested else value

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        listed = children(field(definition, "type_parameters"))
        return {
            name_of(child(each, "type_identifier")): children(child(each, "type_bound")) for each in listed
        }

    def argument(self, node: Node) -> tuple[str, Node | None]:
        is_pair = node.type == "element_value_pair"
        return (name_of(field(node, "key")), field(node, "value")) if is_pair else ("", node)

    def part(self, node: Node) -> Part | None:
        match node.type:
            case "this" | "super":
                return Part(None, Step(node.type, records.SELF))
            case "field_access" if name := field(node, "field"):
                return Part(field(node, "object"), None if name.type == "this" else self.bare(name))
            case "method_invocation" if name := field(node, "name"):
                arguments, listed = children(field(node, "arguments")), field(node, "type_arguments")
                step = Step(name_of(name), records.CALL, len(arguments), line=line_of(name))
                return Part(field(node, "object"), step, [listed, *arguments], arguments, children(listed))
            case "method_reference":
                return self._method_reference(node)
            case "object_creation_expression" if created := field(node, "type"):
                dotted, inside = self.type_name(created)
                rest = [*inside, *(each for each in children(node) if each != created)]
                arguments, types = children(field(node, "arguments")), self.shape(created).arguments
                step = Step(dotted, records.NEW, len(arguments), line=line_of(created))
                outer = node.children[0] if node.children[0].type != "new" else None  # `outer.new Inner()`
                return Part(outer, step, [each for each in rest if each != outer], arguments, types)
        return self._operand(node)

    def _operand(self, node: Node) -> Part | None:
        """An expression that gives no edge of its own, but has a type."""
        inner, operator = children(node), text_of(field(node, "operator"))
        match node.type:
            case "parenthesized_expression" | "assignment_expression" | "update_expression" if inner:
                return Part(inner[0], None, inner[1:])
            case "cast_expression":
                return Part(None, None, [node], written=field(node, "type"))
            case "class_literal":
                return Part(None, Step(records.CLASS, BUILT_IN), inner, types=inner)
            case "array_creation_expression":
                return Part(None, Step(records.ARRAY, BUILT_IN), inner, types=[field(node, "type")])
            case "array_access" if inner:
                return Part(inner[0], Step(records.EACH, records.CALL), inner[1:])
            case "ternary_expression" if len(inner) == 3:
                taken = inner[2] if inner[1].type == "null_literal" else inner[1]
                return Part(taken, None, [each for each in inner if each != taken])
            case "binary_expression" | "unary_expression" | "instanceof_expression" if inner:
                if operator in _COMPARISONS or not operator:
                    return Part(None, Step("boolean", BUILT_IN), [node])
                if operator == "+" and inner[-1].type == "string_literal":
                    return Part(None, Step("String", BUILT_IN), [node])
                return Part(inner[0], None, inner[1:])
        if node.type.endswith(("integer_literal", "floating_point_literal")):
            whole = "long" if text_of(node)[-1] in "lL" else "int"
            fraction = "float" if text_of(node)[-1] in "fF" else "double"
            return Part(None, Step(whole if "integer" in node.type else fraction, BUILT_IN))
        return None

    def _method_reference(self, node: Node) -> Part:
        owner, *others = children(node)
        dotted, inside = self.type_name(owner)
        if has_token(node, "new"):
            step = Step(dotted, records.NEW, line=line_of(node)) if dotted else None
            return Part(None, step, inside, is_function=True)
        step = Step(name_of(node.children[-1]), records.CALL, line=line_of(node))
        return Part(owner, step, others[:-1], is_function=True)

    def on_scoped_identifier(self, node: Node, block: Block) -> None:
        if node.parent and node.parent.type.endswith("module_directive"):
            self.name_type(node, block)

    def on_package_declaration(self, node: Node, block: Block) -> None:
        if name := child(node, "scoped_identifier", "identifier"):
            self.set_package(self.type_name(name)[0], block)
        self.descend(node, block, name)

    def on_import_declaration(self, node: Node, block: Block) -> None:
        if name := child(node, "scoped_identifier", "identifier"):
            target = self.type_name(name)[0]
            alias = "" if child(node, "asterisk") else target.rpartition(".")[2]
            self.add_import(line_of(node), block, alias, target)

    def on_annotation(self, node: Node, block: Block) -> None:
        name, arguments = field(node, "name"), children(field(node, "arguments"))
        step = Step(self.type_name(name)[0] if name else "", records.TYPE, line=line_of(node))
        self.note_use("decorator", step, block, (node.parent and node.parent.parent) or node, arguments)
        for keyword, value in map(self.argument, arguments):
            self.refer(
                [step._replace(line=0), Step(keyword or "value", records.FUNCTION, line=step.line)], block
            )
            self.visit([value], block)

    on_marker_annotation = on_annotation

    def on_record_pattern(self, node: Node, block: Block) -> None:
        if "$" in (name := text_of(child(node))):  # respelled
            self.refer([Step(name.replace("$", "."), records.TYPE, line=line_of(node))], block)
        else:
            self.name_type(child(node), block)
        self.visit(children(node)[1:], block)

    def on_class_declaration(self, node: Node, block: Block) -> None:
        clauses = children(node, "superclass", "super_interfaces", "extends_interfaces")
        bases = [base for clause in clauses for base in children(child(clause, "type_list") or clause)]
        inner = self.define_type(node, block, name_of(field(node, "name")), bases, flags=_flags(node))
        self.superclasses[inner.home or ""] = self.written(child(child(node, "superclass")), inner)
        header = Block(block)
        header.owner, header.types = inner.owner, inner.types
        self.visit(children(node, "modifiers", "type_parameters", "permits"), header)
        self.visit([field(node, "parameters"), *children(field(node, "body"))], inner)
        if node.type == "interface_declaration":
            self._define_function_type(children(field(node, "body"), "method_declaration"), inner)
        elif node.type == "enum_declaration":
            own = (Step(inner.home or "", records.LOCAL_TYPE),)
            self.add_bases(inner.home or "", [records.built_in("Enum", own)])
        elif node.type == "record_declaration":
            self.define_constructor(_signature(field(node, "parameters")), inner)

    on_interface_declaration = on_enum_declaration = on_class_declaration
    on_record_declaration = on_annotation_type_declaration = on_class_declaration

    def _define_function_type(self, methods: list[Node], block: Block) -> None:
        """A lambda may stand for an interface that leaves one method open."""
        open_ = [
            m for m in methods if not field(m, "body") and name_of(field(m, "name")) not in _OBJECT_METHODS
        ]
        if len(open_) == 1:
            self.define_function_type(
                _signature(field(open_[0], "parameters")), field(open_[0], "type"), block
            )

    def on_class_body(self, node: Node, block: Block) -> None:
        """The body of an anonymous class."""
        inner = self.define_type(node, block, "")
        if created := field(node.parent, "type"):
            self.add_bases(inner.home or "", [self.written(created, block)])
        elif block.in_type:  # of an enum's constant
            self.add_bases(inner.home or "", [(Step(block.home or "", records.LOCAL_TYPE),)])
        self.visit(children(node), inner)

    def on_enum_constant(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, records.THIS, definition=node)
        if arguments := children(field(node, "arguments")):
            self.call_constructor(node, arguments, block, of_base=False)
        self.descend(node, block)

    def on_method_declaration(self, node: Node, block: Block) -> None:
        flags = ["constructor"] if "constructor" in node.type else []
        name = "constructor" if flags else name_of(field(node, "name"))
        signature = _signature(field(node, "parameters"))
        self.descend(
            node, self.define_function(node, block, name, field(node, "type"), signature, flags=flags)
        )

    on_constructor_declaration = on_compact_constructor_declaration = on_method_declaration
    on_annotation_type_element_declaration = on_method_declaration

    def on_explicit_constructor_invocation(self, node: Node, block: Block) -> None:
        of_base = text_of(field(node, "constructor") or field(node, "name")) in ("super", LATE_SUPER)
        self.call_constructor(node, children(field(node, "arguments")), block, of_base)
        self.descend(node, block)

    def on_method_invocation(self, node: Node, block: Block) -> None:
        if text_of(field(node, "name")) in (LATE_SUPER, LATE_THIS):
            self.on_explicit_constructor_invocation(node, block)
        else:
            self.expression(node, block)

    def on_lambda_expression(self, node: Node, block: Block) -> None:
        listed, body = field(node, "parameters"), field(node, "body")
        is_one_name = listed is not None and listed.type == "identifier"
        returns = children(body, "return_statement") if body and body.type == "block" else None
        result = body if returns is None else child(returns[-1] if returns else None)
        inner = self.define_lambda(
            node, block, [listed] if listed and is_one_name else children(listed), result
        )
        self.visit([None if is_one_name else listed, body], inner)

    def on_return_statement(self, node: Node, block: Block) -> None:
        self.give(child(node), block.result)
        self.descend(node, block)

    def on_assignment_expression(self, node: Node, block: Block) -> None:
        right = field(node, "right")
        if right is not None and right.type in ("lambda_expression", "method_invocation"):
            self.give(right, self.value_of(None, field(node, "left"), block))
        self.descend(node, block)

    def on_ternary_expression(self, node: Node, block: Block) -> None:
        for branch in (field(node, "consequence"), field(node, "alternative")):
            if branch is not None and branch.type == "lambda_expression":
                self.give(branch, self.expected(node.id))
        self.descend(node, block)

    def on_cast_expression(self, node: Node, block: Block) -> None:
        self.value_of(field(node, "type"), field(node, "value"), block)
        self.descend(node, block)

    def on_labeled_statement(self, node: Node, block: Block) -> None:
        self.visit(children(node)[1:], block)

    def on_switch_expression(self, node: Node, block: Block) -> None:
        """A bare `case` label may be a constant of the enum that is switched on."""
        labels = (
            label for group in children(field(node, "body")) for label in children(group, "switch_label")
        )
        for name in (name for label in labels for name in children(label, "identifier")):
            self.refer([*self.value_of(None, field(node, "condition"), block), self.bare(name)], block)
        self.descend(node, Block(block))

    def on_enhanced_for_statement(self, node: Node, block: Block) -> None:
        inner, source = Block(block), field(node, "value")
        self.visit([source], block)
        self.define_value(field(node, "name"), inner, self.element_of(_written_type(node), source, block))
        self.descend(node, inner, source)

    def on_field_declaration(self, node: Node, block: Block) -> None:
        declarators, written, flags = children(node, "variable_declarator"), _written_type(node), _flags(node)
        is_instance_field = block.in_type and not has_token(child(node, "modifiers"), "static")
        annotations = lombok.annotations_of(self, node) if is_instance_field else []
        for each in declarators:
            name, initial = field(each, "name"), field(each, "value")
            value = self.value_of(written, initial, block)
            if field(each, "dimensions") or node.type == "spread_parameter":
                value = records.built_in(records.ARRAY, value)
            definition = node if len(declarators) == 1 else each
            symbol = self.define_value(
                name, block, value, definition=definition, initial=initial, flags=flags
            )
            lombok.add_members(self, annotations, block, name_of(name), Overload(symbol, block.scope, value))
        self.descend(node, block)

    on_local_variable_declaration = on_constant_declaration = on_spread_parameter = on_field_declaration

    def on_formal_parameter(self, node: Node, block: Block) -> None:
        caught, name = children(child(node, "catch_type")), field(node, "name")
        written = _written_type(node) or field(node, "right") or (caught[0] if len(caught) == 1 else None)
        value = self.value_of(node if field(node, "dimensions") else written, field(node, "value"), block)
        if symbol := self.define_value(name, block, value, definition=node):  # a record's component
            self.add_overload(
                name_of(name), block, Overload(symbol, block.scope, value, 0, 0, flags=["accessor"])
            )
            lombok.add_members(
                self,
                lombok.annotations_of(self, node),
                block,
                name_of(name),
                Overload(symbol, block.scope, value),
            )
        self.descend(node, block)

    on_resource = on_catch_formal_parameter = on_instanceof_expression = on_formal_parameter

    def on_type_pattern(self, node: Node, block: Block) -> None:
        name = child(node, "identifier")
        self.define_value(name, block, self.written(child(node), block))
        self.descend(node, block, name)

    on_record_pattern_component = on_type_pattern
