"""Swift."""

import re
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import blank, child, children, field, has_token, name_of, parse_or_respell
from kg.scan.languages.scoped.records import BUILT_IN, Chain, Rules, Step, TypeRecord
from kg.scan.languages.scoped.swift_modules import SwiftModules
from kg.scan.languages.scoped.walker import Signature, Walker
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

_OPERATIONS = frozenset(
    f"{kind}_expression"
    for kind in (
        "additive",
        "multiplicative",
        "comparison",
        "equality",
        "conjunction",
        "disjunction",
        "nil_coalescing",
    )
)
# The grammar has no empty tuple as a value, and takes directives only between statements.
_EMPTY_TUPLE = re.compile(r"(?:(?<=\()|(?<=[,:=] )|(?<=return )|(?<=\{ ))\(\)(?!\s*(?:->|async|throws|in\b))")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:if|else|elseif|endif|error|warning)\b.*", re.MULTILINE)


def _respell(text: str) -> str:
    return _DIRECTIVE.sub(lambda match: blank(match[0]), _EMPTY_TUPLE.sub("_v", text))


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_swift")


def parse(path: str, text: str) -> Parsed:
    return _Swift(path, parse_or_respell(grammar(path), text, _respell)).read()


link = link_on(SwiftModules())


def _flags(node: Node) -> list[str]:
    words = map(text_of, children(child(node, "modifiers"), "visibility_modifier"))
    return ["private"] if {"private", "fileprivate"} & {*words} else []


def _written_type(node: Node | None) -> Node | None:
    return next((e for e in reversed(children(node)) if e.type.endswith("_type")), None)


class _Swift(Walker):
    platform = SwiftModules.name
    rules = Rules("swift", calls_construct=True, functions_are_values=True)
    names = frozenset({"simple_identifier"})
    chains = frozenset(
        {"simple_identifier", "call_expression", "navigation_expression", "constructor_expression"}
    )
    types = frozenset({"user_type"})
    blocks = frozenset({"statements", "switch_entry", "catch_block", "computed_property"})
    skipped = frozenset({"value_argument_label", "directive", "statement_label"})
    hoisted = frozenset({"function_declaration"})
    literals = {"line_string_literal": "String"}  # noqa: RUF012
    strings = frozenset({"line_string_literal"})
    no_parameters = records.ANY_COUNT

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__(path, syntax)
        self._modules: list[str] = []
        self._exported: list[str] = []
        self.outline |= {"modules": self._modules, "exported": self._exported}

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        while node.type in ("optional_type", "existential_type", "opaque_type") and (inner := child(node)):
            node = inner
        if node.type != "user_type":
            return "", [node]
        return ".".join(map(name_of, children(node, "type_identifier"))), children(node, "type_arguments")

    def shape(self, node: Node) -> Shape:
        inner = [each for each in children(node) if each.type.endswith("_type")]
        if node.type in ("array_type", "dictionary_type"):
            return Shape(records.ARRAY if node.type == "array_type" else "Dictionary", inner, BUILT_IN)
        if node.type == "function_type" and inner:
            return Shape(records.FUNCTION_TYPE, [*children(inner[0], "tuple_type_item"), inner[-1]], BUILT_IN)
        if node.type in ("optional_type", "tuple_type_item") and inner:
            return self.shape(inner[-1])
        if node.type == "tuple_type" and len(children(node)) == 1:  # brackets
            return self.shape(children(node)[0])
        return Shape("this", mode=records.VARIABLE) if text_of(node) == "Self" else super().shape(node)

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        listed = children(child(definition, "type_parameters"))
        return {name_of(child(each, "type_identifier")): [_written_type(each)] for each in listed}

    def argument(self, node: Node) -> tuple[str, Node | None]:
        """Labels keep their order, so each argument counts by position."""
        return "", field(node, "value") if node.type == "value_argument" else node

    def bare(self, node: Node) -> Step:
        return Step("this", records.SELF) if text_of(node) == "Self" else super().bare(node)

    def called(self, callee: Step, call: Step) -> Chain:
        if callee.mode == records.CALL:  # a trailing closure
            return [callee._replace(values=[*callee.values, *call.values])]
        return super().called(callee, call)

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type in ("self_expression", "super_expression"):
            return Part(None, Step("super" if node.type == "super_expression" else "this", records.SELF))
        if node.type in ("try_expression", "await_expression", "postfix_expression") and inner:
            return Part(field(node, "expr") or field(node, "target"), None)
        if (
            node.type == "prefix_expression" and node.children[0].type == "bang"
        ):  # `!ready()` is read as `(!ready)()`
            return Part(field(node, "target"), None)
        if node.type == "navigation_expression" and (name := field(field(node, "suffix"), "suffix")):
            return Part(inner[0], self.bare(name) if name.type == "simple_identifier" else records.UNKNOWN[0])
        if node.type == "prefix_expression" and has_token(node, ".") and len(inner) == 1:
            return Part(None, self.bare(inner[0]), is_expected=True)  # a member of the type that is asked for
        if node.type == "as_expression" and (cast := _written_type(node)):
            return Part(None, None, inner, written=cast)
        if node.type == "user_type":
            dotted, inside = self.type_name(node)
            return Part(None, Step(dotted, records.TYPE, line=line_of(node)), inside)
        if node.type == "constructor_expression" and inner[0].type == "user_type":
            dotted, inside = self.type_name(inner[0])
            return Part(None, Step(dotted, records.NEW, line=line_of(node)), [*inside, *inner[1:]])
        if node.type == "call_expression" and len(inner) == 2:
            return self._call(*inner)
        return None

    def _call(self, callee: Node, suffix: Node) -> Part:
        brackets = child(suffix, "value_arguments")
        closures = children(suffix, "lambda_literal")
        if has_token(brackets, "[") or (callee.type == "simple_identifier" and text_of(callee) == "defer"):
            return Part(callee, Step("subscript", records.CALL), [brackets, *closures])
        arguments, operands = children(brackets, "value_argument"), []
        while callee.type in _OPERATIONS and (inner := children(callee)):  # `a + f()` is read as `(a + f)()`
            operands += inner[:-1]
            callee = inner[-1]
        labels = " ".join(name_of(field(each, "name")) or "_" for each in arguments)
        given = [*arguments, *closures]
        return Part(
            callee, Step("", records.CALL, len(given), labels), [*operands, brackets, *closures], given
        )

    def on_call_expression(self, node: Node, block: Block) -> None:
        callee, keys = child(node), child(child(node, "call_suffix"), "value_arguments")
        if has_token(keys, "[") and (name := field(field(callee, "suffix"), "suffix")):
            self.note_use(
                "index", Step(name_of(name), records.OPAQUE, line=line_of(name)), block, node, children(keys)
            )
        self.expression(node, block)

    def on_prefix_expression(self, node: Node, block: Block) -> None:
        if has_token(node, "."):
            self.expression(node, block)
        else:
            self.descend(node, block)

    def on_lambda_literal(self, node: Node, block: Block) -> None:
        listed = children(child(field(node, "type"), "lambda_function_type_parameters"))
        names = [each if _written_type(each) else child(each) or each for each in listed]
        statements = children(child(node, "statements"))
        inner = self.define_lambda(node, block, names, statements[0] if len(statements) == 1 else None)
        for position in range(0 if listed else 2):
            self.bind(f"${position}", inner, self.parameter_of(node.id, position))
        self.visit(
            [*(each for each in names if each.named_child_count), _written_type(field(node, "type"))], inner
        )
        self.descend(node, inner, field(node, "type"))

    def on_for_statement(self, node: Node, block: Block) -> None:
        inner, item = Block(block), field(node, "item")
        name = field(item, "bound_identifier")
        self.define_value(name, inner, self.element_of(None, field(node, "collection"), block))
        self.descend(node, inner, item if name else None)

    def on_control_transfer_statement(self, node: Node, block: Block) -> None:
        self.give(field(node, "result"), block.result)
        self.descend(node, block)

    def on_assignment(self, node: Node, block: Block) -> None:
        self.give(field(node, "result"), self.value_of(None, child(field(node, "target")), block))
        self.descend(node, block)

    def on_equality_expression(self, node: Node, block: Block) -> None:
        self.give(field(node, "rhs"), self.value_of(None, field(node, "lhs"), block))
        self.descend(node, block)

    def on_import_declaration(self, node: Node, block: Block) -> None:
        if module := name_of(child(child(node, "identifier"))):
            self.refer([Step(module, records.MODULE, line=line_of(node))], block)
            self._modules.append(module)
            if "@_exported" in text_of(child(node, "modifiers")):
                self._exported.append(module)
                self.declares.add("swift-exports")

    def on_class_declaration(self, node: Node, block: Block) -> None:
        name, specifiers = field(node, "name"), children(node, "inheritance_specifier")
        bases = [field(each, "inherits_from") for each in specifiers]
        if name is not None and name.type != "type_identifier":
            inner = self._extension(name, bases, block)
        else:
            inner = self.define_type(node, block, name_of(name), bases, flags=_flags(node))
        self.descend(node, inner, name, *specifiers)

    on_protocol_declaration = on_class_declaration

    def _extension(self, name: Node, bases: list[Node | None], block: Block) -> Block:
        self.name_type(name, block)
        extended = self.shape(name).name or records.ARRAY
        inner = Block(block)
        inner.home = inner.symbol = extended
        inner.in_type = True
        record = self.type_records.setdefault(extended, TypeRecord("", block.scope, flags=["extension"]))
        inner.owner = record.symbol  # with none, the file itself implements the protocols
        self.add_bases(extended, self.name_bases(bases, Block(inner), records.BASE))
        self.declares.add(f"swift-extension:{extended}")
        self.open_scope(inner, f"{extended}+", receiver=records.typed(extended))
        return inner

    def add_symbol(
        self,
        name: str,
        form: str,
        node: Node,
        block: Block,
        body: Node | None = None,
        named: Node | None = None,
    ) -> str:
        symbol = super().add_symbol(name, form, node, block, body, named)
        key = self.full_name(name, block)
        if form == "class" and (extension := self.type_records.get(key)):  # extended before it is defined
            self.type_records[key] = extension._replace(symbol=symbol, flags=_flags(node))
        return symbol

    def on_typealias_declaration(self, node: Node, block: Block) -> None:
        self.define_type(
            node,
            block,
            name_of(field(node, "name")),
            [_written_type(node)],
            flags=_flags(node),
            is_alias=True,
        )

    on_associatedtype_declaration = on_typealias_declaration

    def on_function_declaration(self, node: Node, block: Block) -> None:
        formals, name = children(node, "parameter"), field(node, "name")
        if block.in_type and name_of(name)[:1].isupper():
            self.declares.add(f"swift-method:{name_of(name)}")
        labels = [name_of(child(each, "simple_identifier")) for each in formals]
        spread = any(has_token(each, "...") for each in formals)
        signature = Signature(
            [_written_type(each) for each in formals],
            fewest=len(formals) - len(node.children_by_field_name("default_value")) - spread,
            most=records.MANY if spread else len(formals),
            labels=" ".join([*labels, "_"] if spread else labels),
        )
        own_name = name_of(name) if "function" in node.type else node.type.partition("_")[0]
        inner = self.define_function(
            node, block, own_name, _written_type(node), signature, flags=_flags(node)
        )
        self.descend(node, inner)

    on_protocol_function_declaration = on_init_declaration = on_function_declaration
    on_deinit_declaration = on_subscript_declaration = on_function_declaration

    def on_parameter(self, node: Node, block: Block) -> None:
        names = children(node, "simple_identifier")
        self.define_value(
            names[-1] if names else None, block, self.value_of(_written_type(node), None, block)
        )
        self.descend(node, block, *names)

    on_lambda_parameter = on_parameter

    def on_property_declaration(self, node: Node, block: Block) -> None:
        patterns = children(node, "pattern")
        simple = [pattern for pattern in patterns if field(pattern, "bound_identifier")]
        value = records.UNKNOWN
        if len(patterns) == 1:
            value = self.value_of(_written_type(child(node, "type_annotation")), field(node, "value"), block)
        for pattern in simple:
            definition = node if len(patterns) == 1 else pattern
            self.define_value(
                field(pattern, "bound_identifier"),
                block,
                value,
                node.end_byte,
                definition=definition,
                flags=_flags(node),
            )
        self.descend(node, block, *simple)

    on_protocol_property_declaration = on_property_declaration

    def on_enum_entry(self, node: Node, block: Block) -> None:
        names = children(node, "simple_identifier")
        for name in names:
            self.define_value(name, block, records.THIS, definition=node if len(names) == 1 else name)
        self.descend(node, block, *names)

    def on_pattern(self, node: Node, block: Block) -> None:
        """Its bare names are variables or enum cases, and either way hide what else has that name."""
        names = children(node, "simple_identifier")
        for name in names:
            self.define_value(name, block)
            if (dot := name.prev_sibling) and dot.type == "." and not dot.prev_named_sibling:
                self.refer([*self._switched(node, block), self.bare(name)], block)
        self.descend(node, block, *names)

    def _switched(self, pattern: Node, block: Block) -> Chain:
        """The value that a pattern of a `switch` is compared with."""
        entry = pattern.parent.parent if pattern.parent and pattern.parent.type == "switch_pattern" else None
        return self.value_of(None, field(entry and entry.parent, "expr"), block)

    def on_switch_statement(self, node: Node, block: Block) -> None:
        self.value_of(None, field(node, "expr"), block)  # so that its value is recorded when it is visited
        self.descend(node, block)

    def on_enum_type_parameters(self, node: Node, block: Block) -> None:
        self.descend(node, block, *children(node, "simple_identifier"))

    on_tuple_type_item = on_enum_type_parameters

    def on_tuple_expression(self, node: Node, block: Block) -> None:
        self.descend(node, block, *node.children_by_field_name("name"))

    def on_if_statement(self, node: Node, block: Block) -> None:
        inner = block if node.type == "guard_statement" else Block(block)
        names = node.children_by_field_name("bound_identifier")
        for name in names:
            sign = name.next_sibling
            if sign is not None and sign.type == "=" and (initial := sign.next_sibling):
                self.bind(name_of(name), inner, self.value_of(None, initial, inner), initial.end_byte)
            elif sign is not None and sign.type in ("type_annotation", ")"):
                self.bind(name_of(name), inner, self.value_of(_written_type(sign), None, inner))
        cases = [
            each
            for each in children(node, "simple_identifier")
            if (dot := each.prev_sibling) and dot.type == "."
        ]
        self.descend(node, inner, *names, *cases)

    on_guard_statement = on_while_statement = on_if_statement
