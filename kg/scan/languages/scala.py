"""Scala 2 and 3. A class and its companion object are one symbol."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.jvm import Jvm
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import child, children, dotted_name, field, has_token, name_of
from kg.scan.languages.scoped.records import BUILT_IN, Chain, Rules, Scope, Step
from kg.scan.languages.scoped.walker import Signature, Walker
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

_NAMES = ("identifier", "operator_identifier")
_TYPES = ("type_identifier", "stable_type_identifier", "generic_type", "projected_type")


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_scala")


def parse(path: str, text: str) -> Parsed:
    return _Scala(path, Syntax(grammar(path), text)).read()


link = link_on(Jvm())


def _signature(node: Node, receiver: Node | None = None) -> Signature:
    """Counts of arguments are not checked, since lists may be implicit or left out."""
    lists = children(node, "parameters", "class_parameters")
    types = [field(each, "type") for listed in lists for each in children(listed)]
    repeats = any(each and each.type == "repeated_parameter_type" for each in types)
    return Signature(types, most=records.MANY if repeats else len(types), receiver=receiver)


class _Scala(Walker):
    platform = Jvm.name
    rules = Rules(
        "scala",
        relative_names=True,
        chained_imports=True,
        calls_construct=True,
        names_call=True,
        extensions=True,
    )
    names = frozenset(_NAMES)
    chains = frozenset(
        {
            *_NAMES,
            "call_expression",
            "field_expression",
            "infix_expression",
            "instance_expression",
            "stable_identifier",
        }
    )
    types = frozenset(_TYPES)
    blocks = frozenset({"block", "indented_block", "for_expression"})
    skipped = frozenset({"access_modifier", "end_marker"})
    hoisted = frozenset({"function_definition", "object_definition", "class_definition"})
    literals = {"string": "String", "integer_literal": "int", "boolean_literal": "boolean"}  # noqa: RUF012
    strings = frozenset({"string"})
    no_parameters = records.ANY_COUNT

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        branches = (*_TYPES, "stable_identifier", "package_identifier")
        return dotted_name(node, ("type_identifier", *_NAMES), branches)

    def shape(self, node: Node) -> Shape:
        if node.type == "function_type":
            types = [*children(field(node, "parameter_types")), field(node, "return_type")]
            return Shape(records.FUNCTION_TYPE, types, BUILT_IN)
        if node.type == "repeated_parameter_type":
            return Shape("Seq", [field(node, "type")], BUILT_IN)
        return (
            self.shape(inner)
            if node.type == "lazy_parameter_type" and (inner := child(node))
            else super().shape(node)
        )

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        bounds: dict[str, list[Node | None]] = {}
        name = ""
        for each in (each for listed in children(definition, "type_parameters") for each in children(listed)):
            for part in children(each) if each.type.endswith("variant_type_parameter") else [each]:
                if part.type == "identifier":
                    bounds[name := name_of(part)] = []
                elif part.type == "upper_bound" and name:
                    bounds[name].append(field(part, "type"))
        return bounds

    def argument(self, node: Node) -> tuple[str, Node | None]:
        if node.type == "assignment_expression":
            return name_of(field(node, "left")), field(node, "right")
        inner = children(node)
        return "", inner[0] if node.type == "block" and len(inner) == 1 else node

    def bare(self, node: Node) -> Step:
        step = super().bare(node)
        return step._replace(mode=records.SELF) if step.name in ("this", "super") else step

    def called(self, callee: Step, call: Step) -> Chain:
        """A second list of arguments belongs to the same call."""
        if callee.mode == records.CALL:
            return [callee._replace(values=[*callee.values, *call.values])]
        return super().called(callee, call)

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type == "parenthesized_expression" and len(inner) == 1:
            return Part(inner[0], None)
        if node.type == "generic_function":
            return Part(field(node, "function"), None, [field(node, "type_arguments")])
        if node.type == "wildcard":
            return Part(None, Step("_"))
        if node.type in ("field_expression", "stable_identifier") and len(inner) == 2:
            return Part(inner[0], None if text_of(inner[1]) == "this" else self.bare(inner[1]))
        if node.type == "call_expression":
            given, callee = field(node, "arguments"), field(node, "function")
            arguments = children(given) if given is None or given.type == "arguments" else [given]
            return Part(
                callee,
                Step("", records.CALL),
                inner[1:],
                arguments,
                children(field(callee, "type_arguments")),
            )
        if node.type == "infix_expression" and len(inner) == 3:
            left, operator, right = inner
            if name_of(operator).endswith(":"):  # a method of its right side
                left, right = right, left
            # An operator is mostly arithmetic, so one that is not found is no lost call.
            mode = records.CALL if operator.type == "identifier" else records.NAME
            return Part(left, Step(name_of(operator), mode, line=line_of(operator)), [right], [right])
        if node.type == "instance_expression" and inner and inner[0].type in _TYPES:
            dotted, inside = self.type_name(inner[0])
            step, arguments = (
                Step(dotted, records.NEW, line=line_of(node)),
                children(field(node, "arguments")),
            )
            return Part(None, step, [*inside, *inner[1:]], arguments, self.shape(inner[0]).arguments)
        return None

    def expression(self, node: Node, block: Block) -> None:
        """An argument such as `_.total` is a lambda."""
        start = node
        while start.type in ("field_expression", "call_expression") and (inner := child(start)):
            start = inner
        if start.type == "wildcard" and node.id in self._numbers:
            block, number = Block(block), self._numbers.pop(node.id)
            self.bind("_", block, (Step("", records.EXPECTED, number), Step("", records.PARAMETER, 0)))
            function = Step("", records.LAMBDA, values=[self.number(node.id)])
            self._references[number] = records.Reference(block.scope, None, [function])
        super().expression(node, block)

    def on_package_clause(self, node: Node, block: Block) -> None:
        name, body = field(node, "name"), field(node, "body")
        inner = self.namespace_block(block) if body else block
        self.scopes[""] = Scope(None)  # a named package does not see the unnamed one
        self.open_namespace(inner, self.type_name(name)[0] if name else "", block.home or "")
        self.visit(children(body), inner)

    def on_package_object(self, node: Node, block: Block) -> None:
        inner, name = self.namespace_block(block), name_of(field(node, "name"))
        inner.symbol = inner.owner = self.add_symbol(name, "class", node, block)
        self.open_namespace(inner, name, block.home or "")
        self.visit([field(node, "extend"), *children(field(node, "body"))], inner)

    def on_import_declaration(self, node: Node, block: Block) -> None:
        clauses: list[list[Node]] = [[]]
        for each in node.children:
            if each.type == ",":
                clauses.append([])
            elif each.is_named and not each.type.endswith("comment"):
                clauses[-1].append(each)
        for *parents, last in filter(None, clauses):
            selectors = children(last) if last.type == "namespace_selectors" else [last]
            self._import(".".join(map(name_of, parents)), selectors, block)

    on_export_declaration = on_import_declaration

    def _import(self, parent: str, selectors: list[Node], block: Block) -> None:
        renamed = [name_of(field(each, "name")) for each in selectors if field(each, "alias")]
        on_variable = block.local(parent.partition(".")[0], selectors[0].start_byte) if selectors else None
        for selector in selectors if not on_variable else ():
            name = name_of(field(selector, "name") or selector)
            alias = name_of(field(selector, "alias")) or name
            if selector.type == "namespace_wildcard":
                self.add_import(line_of(selector), block, "", parent, renamed)
            elif selector.type in _NAMES or (field(selector, "alias") and alias != "_"):
                self.add_import(line_of(selector), block, alias, records.join(parent, name))

    def on_class_definition(self, node: Node, block: Block) -> None:
        clause = field(node, "extend")
        bases = (
            clause.children_by_field_name("type") if clause else node.children_by_field_name("return_type")
        )
        bases = [base for base in reversed(bases) if base.is_named]  # the last trait overrides the first
        name = name_of(field(node, "name"))
        inner = self.define_type(node, block, name, bases)
        if child(node, "class_parameters"):
            self.define_constructor(_signature(node), inner)
        self.visit(children(clause, "arguments"), inner)
        self.descend(node, inner, clause, field(node, "body"), *bases)
        self.visit(children(field(node, "body")), inner)

    on_object_definition = on_trait_definition = on_enum_definition = on_full_enum_case = on_class_definition

    def on_given_definition(self, node: Node, block: Block) -> None:
        self.define_value(
            field(node, "name"), block, self.written(field(node, "return_type"), block), definition=node
        )
        self.descend(node, self.generic_block(node, block))

    def on_template_body(self, node: Node, block: Block) -> None:
        """The body of an anonymous class."""
        holder = child(node.parent, "compound_type") or node.parent
        self.visit(children(node), self.define_type(node, block, "", children(holder, *_TYPES)))

    on_with_template_body = on_template_body

    def on_self_type(self, node: Node, block: Block) -> None:
        alias, *types = children(node)
        self.bind(name_of(alias), block, records.THIS)
        mixed = [
            each
            for type_ in types
            for each in (children(type_) if type_.type == "compound_type" else [type_])
        ]
        self.add_bases(block.home or "", self.name_bases(mixed, block, records.TYPE))

    def on_simple_enum_case(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, records.THIS, definition=node)
        self.descend(node, block)

    def on_type_definition(self, node: Node, block: Block) -> None:
        name, target = name_of(field(node, "name")), field(node, "type")
        inner = self.define_type(node, block, name, [target], is_alias=True)
        self.descend(node, inner, target)

    def on_function_definition(self, node: Node, block: Block) -> None:
        self._function(node, block)

    on_function_declaration = on_function_definition

    def _function(self, node: Node, block: Block, receiver: Node | None = None) -> None:
        name = name_of(field(node, "name"))
        name = "constructor" if name == "this" else name
        result, body = field(node, "return_type"), field(node, "body")
        inner = self.define_function(node, block, name, result, _signature(node, receiver), returned=body)
        self.descend(node, inner)

    def on_extension_definition(self, node: Node, block: Block) -> None:
        inner = self.generic_block(node, block)
        inner.home, inner.symbol, inner.in_type = block.home, block.symbol, block.in_type
        extended = child(child(node, "parameters"), "parameter")
        written = field(extended, "type")
        self.bind(name_of(field(extended, "name")), inner, self.value_of(written, None, inner))
        self.visit([written], inner)
        for each in children(node, "function_definition", "function_declaration"):
            self._function(each, inner, written)

    def on_val_definition(self, node: Node, block: Block) -> None:
        pattern = field(node, "pattern") or field(node, "name")
        if pattern is not None and pattern.type in _NAMES:
            self.define_value(
                pattern,
                block,
                self.value_of(field(node, "type"), field(node, "value"), block),
                definition=node,
            )
        else:
            self._pattern(pattern, block)
        self.descend(node, block, pattern)

    on_var_definition = on_val_declaration = on_var_declaration = on_val_definition

    def on_parameter(self, node: Node, block: Block) -> None:
        value = self.written(field(node, "type"), block)
        self.define_value(
            field(node, "name"), block, value, definition=node if node.type == "class_parameter" else None
        )
        self.descend(node, block)

    on_class_parameter = on_binding = on_parameter

    def on_type_parameters(self, node: Node, block: Block) -> None:
        self.descend(node, block, *node.children_by_field_name("name"))

    def on_annotation(self, node: Node, block: Block) -> None:
        self.visit(children(node), block)

    def on_lambda_expression(self, node: Node, block: Block) -> None:
        listed = field(node, "parameters")
        parameters = children(listed) if listed is None or listed.type == "bindings" else [listed]
        names = [each if field(each, "type") else field(each, "name") or each for each in parameters]
        inner = self.define_lambda(node, block, names, next(reversed(children(node)), None))
        self.visit((each for each in names if each.named_child_count), inner)
        self.descend(node, inner, listed)

    def on_case_clause(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self._pattern(field(node, "pattern"), inner)
        self.descend(node, inner, field(node, "pattern"))

    def on_enumerator(self, node: Node, block: Block) -> None:
        first, *others = children(node)
        if others and first.type == "identifier":
            value = self.value_of(None, others[0], block)
            self.define_value(
                first,
                block,
                value if has_token(node, "=") else records.implied(value, records.EACH),
                others[0].end_byte,
            )
        elif others:
            self._pattern(first, block)
        self.visit(others or [first], block)

    def _pattern(self, pattern: Node | None, block: Block) -> None:
        """A name in lower case binds a variable; any other is compared with."""
        pending = [pattern] if pattern else []
        while pending:
            node = pending.pop()
            name = field(node, "pattern") if node.type == "typed_pattern" else node
            if (
                name is not None
                and name.type == "identifier"
                and (text_of(name)[0].islower() or name != node)
            ):
                self.define_value(name, block, self.value_of(field(node, "type"), None, block))
                self.visit([field(node, "type")], block)
            elif node.type.endswith("pattern") or node.type == "identifiers":
                pending += children(node)
            else:
                self.visit([node], block)

    def on_assignment_expression(self, node: Node, block: Block) -> None:
        names_argument = node.parent is not None and node.parent.type == "arguments"
        self.descend(node, block, field(node, "left") if names_argument else None)

    def on_interpolated_string_expression(self, node: Node, block: Block) -> None:
        self.descend(node, block, field(node, "interpolator"))
