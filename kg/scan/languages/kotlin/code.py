"""The definitions and references of Kotlin."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.records import Chain, Rules, Step, TypeRecord, join
from kg.scan.languages.scoped.walker import Part, Walker, child, children, field, has_token, name_of
from kg.scan.syntax import line_of, text_of

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
_BODIES = ("class_body", "enum_class_body")
_FLAGS = {"private": "private", "expect": "expected"}
# The standard functions whose lambda has another `this`.
_RECEIVER_BLOCKS = ("apply", "run", "with", "buildString", "buildList", "buildMap", "buildSet")


def _type_parameters(node: Node) -> list[str]:
    return [name_of(child(each, "identifier")) for each in children(child(node, "type_parameters"))]


def _flags(node: Node) -> list[str]:
    return [_FLAGS[word] for word in map(text_of, children(child(node, "modifiers"))) if word in _FLAGS]


def _after(node: Node, token: str) -> Node | None:
    """The first named child after a token."""
    start = next((each.end_byte for each in node.children if each.type == token), node.end_byte)
    return next((each for each in children(node) if each.start_byte >= start), None)


class CodeWalker(Walker):
    platform = Jvm.name
    rules = Rules(calls_construct=True, extensions=True)
    names = frozenset({"identifier"})
    chains = frozenset({"call_expression", "navigation_expression", "infix_expression", "callable_reference"})
    types = frozenset({"user_type"})
    blocks = frozenset({"block", "when_expression", "for_statement", "getter", "function_type"})
    skipped = frozenset({"this_expression", "super_expression"})

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        if node.type == "nullable_type":
            node = child(node, "user_type") or node
        if node.type not in ("user_type", "qualified_identifier"):
            return "", [node]
        return ".".join(map(name_of, children(node, "identifier"))), children(node, "type_arguments")

    def bare(self, node: Node) -> Step:
        written = self.syntax.source[node.start_byte : node.end_byte]  # and not as it was respelled
        return Step(written.decode("utf-8", "replace").strip("`"), line=line_of(node))

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type in ("this_expression", "super_expression"):
            return Part(
                None, records.UNKNOWN[0] if inner else Step(node.type.partition("_")[0], records.SELF)
            )
        if node.type == "string_literal":
            return Part(None, records.typed("String")[0], inner)
        if not inner:
            return None
        if node.type in ("parenthesized_expression", "unary_expression") and len(inner) == 1:
            return Part(inner[0], None)  # the grammar reads `!ready()` as a call of `!ready`
        if node.type == "as_expression":
            return Part(None, records.typed(self.type_name(inner[-1])[0])[0], inner)
        if node.type == "navigation_expression" and inner[-1].type == "identifier" and len(inner) > 1:
            refers = has_token(node, "::") and name_of(inner[-1]) != "class"
            return Part(
                inner[0], self.bare(inner[-1])._replace(mode=records.CALL if refers else records.NAME)
            )
        if node.type == "callable_reference" and len(inner) == 1:
            return Part(None, self.bare(inner[0])._replace(mode=records.CALL))
        if node.type == "infix_expression" and len(inner) == 3:
            return Part(inner[0], Step(name_of(inner[1]), records.CALL, 1, line=line_of(inner[1])), inner[2:])
        return self._call(node) if node.type == "call_expression" else None

    def _call(self, node: Node) -> Part:
        callee, *rest = children(node)
        if callee.type == "call_expression" and not child(node, "value_arguments"):  # `f(1) { }`
            callee, *first = children(callee)
            rest = [*first, *rest]
        count = sum(
            len(children(r)) if r.type == "value_arguments" else r.type == "annotated_lambda" for r in rest
        )
        return Part(callee, Step("", records.CALL, count), rest)

    def on_source_file(self, node: Node, block: Block) -> None:
        if name := child(child(node, "package_header"), "qualified_identifier"):
            self.set_package(self.type_name(name)[0], block)
        if self.path.endswith(".kts"):  # a script's definitions are its own
            block.in_type = True
        elif child(node, "function_declaration", "property_declaration"):
            self._define_facade(node, block)
        self.descend(node, block, child(node, "package_header"))

    def _define_facade(self, node: Node, block: Block) -> None:
        """Java finds the top-level functions of `Money.kt` in a class `MoneyKt`."""
        annotations = " ".join(map(text_of, children(node, "file_annotation")))
        stem = self.path.rpartition("/")[2].rpartition(".")[0]
        named = re.search(r'JvmName\(\s*"(\w+)"', annotations)
        full_name = join(block.home or "", named[1] if named else f"{stem[:1].upper()}{stem[1:]}Kt")
        flags = ["facade", "partial"] if "JvmMultifileClass" in annotations else ["facade"]
        self.type_records[full_name] = TypeRecord("", "", flags=flags)
        self.publish(full_name, block)

    def on_import(self, node: Node, block: Block) -> None:
        if name := child(node, "qualified_identifier"):
            target = self.type_name(name)[0]
            alias = name_of(child(node, "identifier")) or target.rpartition(".")[2]
            self.add_import(line_of(node), block, "" if has_token(node, "*") else alias, target)

    def on_class_declaration(self, node: Node, block: Block) -> None:
        is_companion = node.type == "companion_object"
        name = name_of(field(node, "name")) or ("Companion" if is_companion else "")
        specifiers = children(child(node, "delegation_specifiers"))
        holders = [
            child(each, "constructor_invocation", "explicit_delegation") or each for each in specifiers
        ]
        bases = [child(holder, *_TYPES) for holder in holders]
        inner = self.define_type(
            node, block, name, bases, parameters=_type_parameters(node), flags=_flags(node)
        )
        if is_companion and (outer := self.type_records.get(block.home or "")):
            self.type_records[block.home or ""] = outer._replace(companion=inner.home or "")
        self.visit(
            children(node, "modifiers", "type_parameters", "type_constraints", "primary_constructor"), inner
        )
        self.visit((each for holder in holders for each in children(holder) if each not in bases), inner)
        self.visit(children(child(node, *_BODIES)), inner)

    on_object_declaration = on_companion_object = on_object_literal = on_class_declaration

    def on_enum_entry(self, node: Node, block: Block) -> None:
        self.define_value(child(node, "identifier"), block, (Step("this", records.SELF),))
        self.visit(children(node, "modifiers", "value_arguments"), block)
        if body := child(node, "class_body"):
            self.visit(children(body), self.define_type(body, block, ""))

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "type" if definition.type == "type_alias" else "name")

    def on_type_alias(self, node: Node, block: Block) -> None:
        name, target = name_of(field(node, "type")), child(node, *_TYPES)
        self.define_type(
            node, block, name, [target], parameters=_type_parameters(node), flags=_flags(node), is_alias=True
        )

    def on_function_declaration(self, node: Node, block: Block) -> None:
        name, formals = field(node, "name"), child(node, "function_value_parameters")
        start = formals.start_byte if formals else node.end_byte
        receiver = next((each for each in children(node, *_TYPES) if each.start_byte < start), None)
        count = len(children(formals, "parameter"))
        spread = any("vararg" in text_of(each) for each in children(formals, "parameter_modifiers"))
        defaults = sum(each.type == "=" for each in formals.children) if formals else 0
        inner = self.define_function(
            node,
            block,
            name_of(name) or "constructor",
            next((each for each in children(node, *_TYPES) if each.start_byte > start), None),
            parameters=_type_parameters(node),
            body=child(node, "function_body", "block"),
            fewest=count - defaults - spread,
            most=records.MANY if spread else count,
            receiver=(self.type_name(receiver)[0] or records.ANY_RECEIVER) if receiver else "",
            flags=_flags(node),
        )
        if receiver:
            self.open_scope(inner, receiver=self.value_of(receiver, None, inner))
        self.descend(node, inner)

    on_secondary_constructor = on_function_declaration

    def on_anonymous_function(self, node: Node, block: Block) -> None:
        self.descend(node, Block(block))

    def on_property_declaration(self, node: Node, block: Block) -> None:
        variable, receiver = child(node, "variable_declaration"), child(node, *_TYPES)
        inner = Block(block)
        inner.types.update(_type_parameters(node))
        written = child(variable, *_TYPES)
        if receiver:  # an extension property is no value of the scope that it is written in
            self.open_scope(inner, receiver=self.value_of(receiver, None, inner))
            if not block.in_type and block.home is not None:
                uncallable = records.Overload(
                    "", block.scope, most=-1, flags=_flags(node)
                )  # found by imports alone
                self.add_overload(name_of(child(variable, "identifier")), block, uncallable)
        else:
            value = self.value_of(written, _after(node, "="), block)
            self.define_value(child(variable, "identifier"), block, value, node.end_byte, _flags(node))
        self.visit([written, child(node, "multi_variable_declaration")], block if not receiver else inner)
        self.descend(node, inner, variable, child(node, "multi_variable_declaration"))

    def on_parameter(self, node: Node, block: Block) -> None:
        name = child(node, "identifier")
        self.define_value(name, block, self.value_of(child(node, *_TYPES), None, block))
        self.descend(node, block, name)

    on_class_parameter = on_variable_declaration = on_parameter

    def on_catch_block(self, node: Node, block: Block) -> None:
        self.on_parameter(node, Block(block))

    on_setter = on_catch_block

    def on_lambda_literal(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self.bind("it", inner)
        if receiver := self._lambda_receiver(node, block):
            self.open_scope(inner, "lambda", receiver=receiver)
        self.descend(node, inner)

    def _lambda_receiver(self, node: Node, block: Block) -> Chain:
        call = node.parent.parent if node.parent and node.parent.type == "annotated_lambda" else None
        if call is None or call.type != "call_expression":
            return ()
        callee, _, rest = self._call(call)
        parts = children(callee) if callee and callee.type == "navigation_expression" else [None, callee]
        name = name_of(parts[-1]) if parts[-1] and parts[-1].type == "identifier" else ""
        if name not in _RECEIVER_BLOCKS or (name in ("apply", "run") and parts[0] is None):
            return ()
        return self.value_of(None, child(child(rest[0])) if name == "with" else parts[0], block)

    def on_type_parameter(self, node: Node, block: Block) -> None:
        self.descend(node, block, child(node, "identifier"))

    on_type_constraint = on_type_parameter

    def on_value_argument(self, node: Node, block: Block) -> None:
        self.descend(node, block, child(node) if has_token(node, "=") else None)

    def on_return_expression(self, node: Node, block: Block) -> None:
        self.descend(node, block, field(node, "label"))
