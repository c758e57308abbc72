"""The definitions and references of Kotlin."""

import re
from collections import deque
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.kotlin.respelling import Annotation
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.nodes import child, children, field, has_token, name_of
from kg.scan.languages.scoped.records import BUILT_IN, FrameworkUse, Overload, Rules, Step, TypeRecord, join
from kg.scan.languages.scoped.walker import Signature, Walker
from kg.scan.syntax import Syntax, line_of, text_of

_TYPES = ("user_type", "nullable_type", "function_type", "parenthesized_type", "non_nullable_type")
_BODIES = ("class_body", "enum_class_body")
_FLAGS = {"private": "private", "expect": "expected"}
# The standard functions whose lambda has another `this`.
_RECEIVER_BLOCKS = ("with", "buildString", "buildList", "buildMap", "buildSet")
_LONGEST_NARROWING = 2_000


def _flags(node: Node) -> list[str]:
    return [_FLAGS[word] for word in map(text_of, children(child(node, "modifiers"))) if word in _FLAGS]


def _after(node: Node, token: str) -> Node | None:
    """The first named child after a token."""
    start = next((each.end_byte for each in node.children if each.type == token), node.end_byte)
    return next((each for each in children(node) if each.start_byte >= start), None)


def _signature(formals: Node | None, receiver: Node | None = None) -> Signature:
    listed = children(formals, "parameter", "class_parameter")
    holders = [formals, *listed] if formals else []
    modifiers = (each for holder in holders for each in children(holder, "parameter_modifiers", "modifiers"))
    is_open = any("vararg" in text_of(each) for each in modifiers)
    required = len(listed) - sum(each.type == "=" for holder in holders for each in holder.children)
    types = [child(each, *_TYPES) for each in listed]
    if is_open:
        return Signature(types, max(0, required - 1), records.MANY, receiver=receiver)
    return Signature(types, required, len(listed), receiver=receiver)


class CodeWalker(Walker):
    platform = Jvm.name
    rules = Rules(
        "kotlin", calls_construct=True, extensions=True, implicit_receivers=True, own_companions=True
    )
    names = frozenset({"identifier"})
    chains = frozenset(
        {"identifier", "call_expression", "navigation_expression", "infix_expression", "callable_reference"}
    )
    types = frozenset({"user_type"})
    blocks = frozenset({"block", "when_expression", "for_statement", "getter", "function_type"})
    skipped = frozenset({"this_expression", "super_expression"})
    literals = {"string_literal": "String", "multiline_string_literal": "String", "character_literal": "char"}  # noqa: RUF012
    no_parameters = records.ANY_COUNT

    def __init__(self, path: str, syntax: Syntax, annotations: Sequence[Annotation]) -> None:
        super().__init__(path, syntax)
        self._annotations = deque(annotations)  # those that no definition has taken yet

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        if node.type == "nullable_type":
            node = child(node, "user_type") or node
        if node.type not in ("user_type", "qualified_identifier"):
            return "", [node]
        return ".".join(map(name_of, children(node, "identifier"))), children(node, "type_arguments")

    def shape(self, node: Node) -> Shape:
        if node.type in ("type_projection", "nullable_type", "parenthesized_type", "parameter") and child(
            node, *_TYPES
        ):
            return self.shape(children(node, *_TYPES)[-1])
        if node.type != "function_type":
            return super().shape(node)
        *receiver, result = children(node, *_TYPES) or [node]
        types = [*receiver, *children(child(node, "function_type_parameters")), result]
        return Shape(records.RECEIVER_FUNCTION_TYPE if receiver else records.FUNCTION_TYPE, types, BUILT_IN)

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        listed = [
            *children(child(definition, "type_parameters")),
            *children(child(definition, "type_constraints")),
        ]
        return {name_of(child(each, "identifier")): children(each, *_TYPES) for each in listed}

    def argument(self, node: Node) -> tuple[str, Node | None]:
        inner = children(node)
        return name_of(inner[0]) if has_token(node, "=") and inner else "", inner[-1] if inner else None

    def bare(self, node: Node) -> Step:
        written = self.syntax.source[node.start_byte : node.end_byte]  # and not as it was respelled
        if written in (b"null", b"true", b"false"):
            return Step(records.NULL if written == b"null" else "boolean", BUILT_IN)
        return Step(written.decode("utf-8", "replace").strip("`"), line=line_of(node))

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type in ("this_expression", "super_expression"):
            return Part(None, Step(node.type.partition("_")[0], records.SELF, labels=name_of(child(node))))
        if node.type == "number_literal":
            return Part(None, Step("long" if text_of(node).endswith("L") else "int", BUILT_IN))
        match node.type if inner else "":
            case "parenthesized_expression" | "unary_expression" if len(inner) == 1:
                return Part(inner[0], None)  # the grammar reads `!ready()` as a call of `!ready`
            case "binary_expression" if text_of(field(node, "operator")) == "?:":
                return Part(inner[0], None, inner[1:])
            case "as_expression":
                return Part(None, None, inner, written=inner[-1])
            case "index_expression":
                return Part(inner[0], Step("get", records.CALL, len(inner) - 1), inner[1:])
            case "navigation_expression" if inner[-1].type == "identifier" and len(inner) > 1:
                if not has_token(node, "::"):
                    return Part(inner[0], self.bare(inner[-1]))
                if name_of(inner[-1]) == "class":
                    return Part(inner[0], Step(records.CLASS, records.WRAPPED))
                return Part(inner[0], self.bare(inner[-1])._replace(mode=records.CALL), is_function=True)
            case "callable_reference" if len(inner) == 1:
                return Part(None, self.bare(inner[0])._replace(mode=records.CALL), is_function=True)
            case "infix_expression" if len(inner) == 3:
                return Part(
                    inner[0], Step(name_of(inner[1]), records.CALL, 1, line=line_of(inner[1])), inner[2:]
                )
            case "call_expression":
                return self._call(node)
        return None

    def _call(self, node: Node) -> Part:
        callee, *rest = children(node)
        if callee.type == "call_expression" and not child(node, "value_arguments"):  # `f(1) { }`
            callee, *first = children(callee)
            rest = [*first, *rest]
        arguments = [each for holder in rest if holder.type == "value_arguments" for each in children(holder)]
        arguments += [each for each in rest if each.type == "annotated_lambda"]
        types = [each for holder in rest if holder.type == "type_arguments" for each in children(holder)]
        return Part(callee, Step("", records.CALL, len(arguments)), rest, arguments, types)

    def _take_annotations(self, node: Node | None, block: Block) -> None:
        """Record the annotations up to a definition's name, or all that are left."""
        named = field(node, "name") or child(node, "variable_declaration", "identifier") or node
        while self._annotations and (named is None or self._annotations[0].start < named.start_byte):
            _, line, dotted, types, arguments = self._annotations.popleft()
            number = self.refer([Step(dotted, records.TYPE, line=line)], block)
            for name in types:
                self.refer([Step(part, line=line) for part in name.split(".")], block)
            if node and self._frameworks.wants(dotted.rpartition(".")[2]):
                is_on_type = node.type in ("class_declaration", "object_declaration")
                self.framework_uses.append(
                    FrameworkUse("decorator", number, 0, arguments, node.byte_range, is_on_type)
                )

    def on_annotation(self, node: Node, block: Block) -> None:
        """The respelling has listed it."""

    def on_source_file(self, node: Node, block: Block) -> None:
        if name := child(child(node, "package_header"), "qualified_identifier"):
            self.set_package(self.type_name(name)[0], block)
        if self.path.endswith(".kts"):  # a script's definitions are its own
            block.in_type = True
        elif child(node, "function_declaration", "property_declaration"):
            self._define_facade(node, block)
        self.descend(node, block, child(node, "package_header"))

    def finish(self) -> None:
        self._take_annotations(None, Block(None))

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
        inner = self.define_type(node, block, name, bases, flags=_flags(node))
        self._take_annotations(node, inner)
        members = children(child(node, *_BODIES))
        if primary := child(child(node, "primary_constructor"), "class_parameters"):
            self.define_constructor(_signature(primary), inner)
        if child(node, "enum_class_body"):
            self.add_bases(
                inner.home or "", [records.built_in("Enum", (Step(inner.home or "", records.LOCAL_TYPE),))]
            )
        if "data" in map(text_of, children(child(node, "modifiers"))):
            self.add_overload("copy", inner, Overload("", inner.scope, records.OWN_TYPE))
        if has_token(node, "fun") and (
            method := next((m for m in members if m.type == "function_declaration"), None)
        ):
            self.define_function_type(
                _signature(child(method, "function_value_parameters")), child(method, *_TYPES), inner
            )
        for base, holder in zip(bases, holders, strict=True):
            if holder.type == "constructor_invocation":
                arguments = children(child(holder, "value_arguments"))
                self.construct(self.written(base, inner), holder, arguments, inner)
        if is_companion and (outer := self.type_records.get(block.home or "")):
            self.type_records[block.home or ""] = outer._replace(companion=inner.home or "")
        self.visit(
            children(node, "modifiers", "type_parameters", "type_constraints", "primary_constructor"), inner
        )
        self.visit((each for holder in holders for each in children(holder) if each not in bases), inner)
        self.visit(members, inner)

    on_object_declaration = on_companion_object = on_object_literal = on_class_declaration

    def on_enum_entry(self, node: Node, block: Block) -> None:
        self.define_value(child(node, "identifier"), block, records.THIS, definition=node)
        self.visit(children(node, "modifiers", "value_arguments"), block)
        if body := child(node, "class_body"):
            self.visit(children(body), self.define_type(body, block, ""))

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "type" if definition.type == "type_alias" else "name")

    def body_node(self, definition: Node) -> Node | None:
        return child(definition, *_BODIES)

    def on_type_alias(self, node: Node, block: Block) -> None:
        name, target = name_of(field(node, "type")), child(node, *_TYPES)
        self.define_type(node, block, name, [target], flags=_flags(node), is_alias=True)

    def on_function_declaration(self, node: Node, block: Block) -> None:
        name, formals = field(node, "name"), child(node, "function_value_parameters")
        start = formals.start_byte if formals else node.end_byte
        receiver = next((each for each in children(node, *_TYPES) if each.start_byte < start), None)
        body = child(node, "function_body", "block")
        inner = self.define_function(
            node,
            block,
            name_of(name) or "constructor",
            next((each for each in children(node, *_TYPES) if each.start_byte > start), None),
            _signature(formals, receiver),
            body=body,
            returned=child(body) if has_token(body, "=") else None,
            flags=_flags(node),
        )
        self._take_annotations(node, inner)
        if receiver:
            self.open_scope(inner, receiver=self.written(receiver, inner))
        self.descend(node, inner)

    on_secondary_constructor = on_function_declaration

    def on_constructor_delegation_call(self, node: Node, block: Block) -> None:
        self.call_constructor(node, children(child(node, "value_arguments")), block, has_token(node, "super"))
        self.descend(node, block)

    def on_anonymous_function(self, node: Node, block: Block) -> None:
        self.descend(node, Block(block))

    def on_property_declaration(self, node: Node, block: Block) -> None:
        variable, receiver = child(node, "variable_declaration"), child(node, *_TYPES)
        inner, name, written = (
            self.generic_block(node, block),
            child(variable, "identifier"),
            child(variable, *_TYPES),
        )
        getter = child(child(node, "getter"), "function_body")
        initial = _after(node, "=") or (child(getter) if has_token(getter, "=") else None)
        value = self.value_of(written, initial, inner)
        if not written and (delegate := child(child(node, "property_delegate"))):
            value = records.implied(self.value_of(None, delegate, block), "getValue")
        self._take_annotations(node, block)
        if receiver and name and block.home is not None:  # an extension is no value of the scope around it
            form = "field" if block.in_type else "variable"
            symbol = self.add_symbol(name_of(name), form, node, block, named=name)
            overload = self.overload(Signature(receiver=receiver), value, block, inner)
            self.add_overload(
                name_of(name), block, overload._replace(symbol=symbol, flags=[*_flags(node), "property"])
            )
            self.open_scope(inner, receiver=self.written(receiver, inner))
        else:
            self.define_value(name, block, value, node.end_byte, definition=node, flags=_flags(node))
        self.visit([written, child(node, "multi_variable_declaration")], block if not receiver else inner)
        self.descend(node, inner, variable, child(node, "multi_variable_declaration"))

    def on_parameter(self, node: Node, block: Block) -> None:
        name = child(node, "identifier")
        is_property = has_token(node, "val") or has_token(node, "var")
        value, before = self.written(child(node, *_TYPES), block), node.prev_named_sibling
        if before and before.type == "parameter_modifiers" and "vararg" in text_of(before):
            value = records.built_in(records.ARRAY, value)
        self.define_value(name, block, value, definition=node if is_property else None)
        self.descend(node, block, name)

    on_class_parameter = on_variable_declaration = on_parameter

    def on_catch_block(self, node: Node, block: Block) -> None:
        self.on_parameter(node, Block(block))

    on_setter = on_catch_block

    def on_for_statement(self, node: Node, block: Block) -> None:
        inner, variable = Block(block), child(node, "variable_declaration")
        value = self.element_of(child(variable, *_TYPES), _after(node, "in"), block)
        self.define_value(child(variable, "identifier"), inner, value)
        self.visit(children(variable, *_TYPES), block)
        self.descend(node, inner, variable)

    def on_is_expression(self, node: Node, block: Block) -> None:
        """After `x is Till`, the variable also has the members of a till."""
        if (tested := field(node, "left")) and tested.type == "identifier":
            self._narrow(tested, field(node, "right"), block, node.end_byte)
        self.descend(node, block)

    def on_when_entry(self, node: Node, block: Block) -> None:
        inner, tests = Block(block), children(node, "type_test")
        subject = child(child(node.parent, "when_subject"))
        subject = (
            child(subject, "identifier") if subject and subject.type == "variable_declaration" else subject
        )
        if len(tests) == 1 and subject and subject.type == "identifier":
            self._narrow(subject, child(tests[0]), inner, node.start_byte)
        self.descend(node, inner)

    def _narrow(self, name: Node, tested: Node | None, block: Block, start: int) -> None:
        local = block.local(name_of(name), start)
        if local and local.value and len(repr(local.value)) < _LONGEST_NARROWING:
            both = (Step("", records.VARIABLE, types=(local.value, self.written(tested, block))),)
            self.bind(name_of(name), block, both, start)

    def on_lambda_literal(self, node: Node, block: Block) -> None:
        parameters, last = children(child(node, "lambda_parameters")), children(node)[-1:]
        names = [each if child(each, *_TYPES) else child(each, "identifier") or each for each in parameters]
        inner = self.define_lambda(node, block, names, next(iter(last), None))
        if not parameters:
            self.bind("it", inner, self.parameter_of(node.id, 0))
        receiver = (*self.expected(node.id), Step("", records.RECEIVER))
        self.open_scope(inner, "receiver" if self._has_receiver(node) else "lambda", receiver=receiver)
        self.visit((each for each in names if each.named_child_count), inner)
        self.descend(node, inner, child(node, "lambda_parameters"))

    def _has_receiver(self, node: Node) -> bool:
        """Whether a lambda is known to have a `this` of its own, of whatever type."""
        call = node.parent.parent if node.parent and node.parent.type == "annotated_lambda" else None
        callee = self._call(call).inner if call and call.type == "call_expression" else None
        if callee and callee.type == "navigation_expression":
            return name_of(children(callee)[-1]) in ("apply", "run")
        return callee is not None and callee.type == "identifier" and name_of(callee) in _RECEIVER_BLOCKS

    def on_type_parameter(self, node: Node, block: Block) -> None:
        self.descend(node, block, child(node, "identifier"))

    on_type_constraint = on_type_parameter

    def on_value_argument(self, node: Node, block: Block) -> None:
        self.descend(node, block, child(node) if has_token(node, "=") else None)

    def on_return_expression(self, node: Node, block: Block) -> None:
        self.give(_after(node, "return"), block.result)
        self.descend(node, block, field(node, "label"))
