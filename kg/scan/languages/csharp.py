"""C#. A generic type is looked up with its count of parameters, since `Box` and `Box<T>` are two types."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.dotnet import DotNet
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.nodes import child, children, field, has_token, name_of
from kg.scan.languages.scoped.records import BUILT_IN, UNKNOWN, Chain, Import, Rules, Step
from kg.scan.languages.scoped.walker import Signature, Walker
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

_TYPE_HOLDERS = ("type_argument_list", "explicit_interface_specifier")


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_c_sharp")


def parse(path: str, text: str) -> Parsed:
    return _CSharp(path, Syntax(grammar(path), text)).read()


link = link_on(DotNet())


def _modifiers(node: Node) -> list[str]:
    return [text_of(each) for each in children(node, "modifier")]


def _simple_name(node: Node) -> str:
    if node.type != "generic_name":
        return name_of(node)
    arguments = child(node, "type_argument_list")
    commas = sum(each.type == "," for each in arguments.children) if arguments else 0
    return f"{name_of(child(node, 'identifier'))}`{commas + 1}"


def _signature(formals: Node | None) -> Signature:
    listed = children(formals, "parameter")
    types = [field(each, "type") for each in listed]
    fewest = sum(not has_token(each, "=") and "params" not in _modifiers(each) for each in listed)
    if repeated := field(formals, "type"):  # `params T[] rest` has no node of its own
        return Signature([*types, field(repeated, "type")], fewest, records.MANY)
    return Signature(
        types, fewest, records.MANY if any("params" in _modifiers(e) for e in listed) else len(listed)
    )


def _explicit(written: Node | None) -> Node | None:
    return None if written is None or written.type == "implicit_type" else written


class _CSharp(Walker):
    platform = DotNet.name
    rules = Rules("csharp", relative_names=True, extensions=True, functions_are_values=True)
    names = frozenset({"identifier"})
    chains = frozenset(
        {
            "identifier",
            "member_access_expression",
            "invocation_expression",
            "object_creation_expression",
            "conditional_access_expression",
        }
    )
    types = frozenset({"qualified_name", "generic_name", "alias_qualified_name"})
    blocks = frozenset(
        {"block", "for_statement", "using_statement", "catch_clause", "switch_expression_arm"}
        | {"anonymous_method_expression", "query_expression", "switch_section", "arrow_expression_clause"}
    )
    skipped = frozenset({"goto_statement", "preproc_pragma", "preproc_define", "preproc_undef"})
    hoisted = frozenset({"local_function_statement"})
    type_arguments = "type_argument_list"
    literals = {  # noqa: RUF012
        **dict.fromkeys(
            ("string_literal", "verbatim_string_literal", "interpolated_string_expression"), "string"
        ),
        "character_literal": "char",
        "integer_literal": "int",
        "boolean_literal": "bool",
        "null_literal": records.NULL,
    }

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__(path, syntax)
        self._conditions: dict[int, Node] = {}
        self._global_usings: list[Import] = []

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        parts: list[str] = []
        inside: list[Node] = []
        pending = [node]
        while pending:
            each = pending.pop()
            if each.type in ("identifier", "generic_name"):
                parts.append(_simple_name(each))
                inside += children(each, "type_argument_list")
            elif each.type == "alias_qualified_name":
                alias = name_of(field(each, "alias"))
                parts.append("global::" if alias == "global" else alias)
                pending += children(each)[1:]
            elif each.type in ("qualified_name", "nullable_type", "ref_type", "scoped_type"):
                pending += reversed(children(each))
            elif each.type == "predefined_type":
                parts.append(text_of(each))
            else:
                inside.append(each)
        return ".".join(parts), inside

    def shape(self, node: Node) -> Shape:
        if node.type == "nullable_type" and (inner := field(node, "type")):
            return self.shape(inner)
        if node.type == "array_type":
            return Shape(records.ARRAY, [field(node, "type")], BUILT_IN)
        if node.type == "predefined_type":
            return Shape(text_of(node), mode=BUILT_IN)
        return super().shape(node)

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        listed = children(child(definition, "type_parameter_list"), "type_parameter")
        clauses = {
            name_of(child(each)): each for each in children(definition, "type_parameter_constraints_clause")
        }
        names = (name_of(field(each, "name")) for each in listed)
        return {name: [field(each, "type") for each in children(clauses.get(name))[1:]] for name in names}

    def argument(self, node: Node) -> tuple[str, Node | None]:
        return name_of(field(node, "name")), next(reversed(children(node)), None)

    def descend(self, node: Node, block: Block, *but: Node | None) -> None:
        """The grammar has one node for a type's name and a variable's, and tells them apart by position."""
        written = (
            [*children(node)]
            if node.type in _TYPE_HOLDERS
            else [field(node, "type") or field(node, "returns")]
        )
        if node.type in ("preproc_if", "preproc_elif"):
            but = (*but, field(node, "condition"))
        if node.type in ("is_expression", "as_expression"):
            written = [field(node, "right")]
        for each in written:
            if each not in but and each is not None and each.type != "predefined_type":
                self.name_type(each, block)
        super().descend(node, block, *but, *written)

    def called(self, callee: Step, call: Step) -> Chain:
        return super().called(callee._replace(name=records.plain(callee.name)), call)

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type == "generic_name":
            return Part(
                None, Step(_simple_name(node), line=line_of(node)), inner[1:], types=children(inner[-1])
            )
        if node.type == "alias_qualified_name":
            return Part(None, Step(self.type_name(node)[0], records.TYPE, line=line_of(node)))
        if node.type == "parenthesized_expression" or (node.type == "postfix_unary_expression" and inner):
            return Part(child(node), None)
        if node.type == "await_expression":
            return Part(child(node), Step("await", records.THROUGH))
        if node.type == "element_access_expression":
            return Part(field(node, "expression"), Step("indexer", records.CALL), [field(node, "subscript")])
        if node.type == "typeof_expression":
            return Part(None, Step(records.CLASS, BUILT_IN), [node], types=inner)
        if node.type == "binary_expression" and text_of(field(node, "operator")) == "??":
            return Part(inner[0], None, inner[1:])
        if node.type in ("this", "base"):
            return Part(None, Step("super" if node.type == "base" else "this", records.SELF))
        if node.type in ("cast_expression", "as_expression") and (
            cast := field(node, "type") or field(node, "right")
        ):
            return Part(None, None, [node], written=cast)
        if node.type in ("member_access_expression", "member_binding_expression") and (
            name := field(node, "name")
        ):
            step = Step(_simple_name(name), line=line_of(name))
            owner = self._conditions.get(node.id, node.children[0])
            types = child(name, "type_argument_list")
            return Part(owner, step, [types], types=children(types))
        if node.type == "conditional_access_expression" and len(inner) == 2 and self._join_condition(*inner):
            return Part(inner[1], None)
        if node.type == "invocation_expression" and name_of(field(node, "function")) != "nameof":
            arguments = children(field(node, "arguments"))
            return Part(field(node, "function"), Step("", records.CALL, len(arguments)), arguments, arguments)
        if node.type == "object_creation_expression" and (created := field(node, "type")):
            (dotted, inside), arguments = self.type_name(created), children(field(node, "arguments"))
            step = Step(dotted, records.NEW, len(arguments), line=line_of(created)) if dotted else UNKNOWN[0]
            return Part(None, step, [*inside, *inner[1:]], arguments, self.shape(created).arguments)
        return None

    def _join_condition(self, condition: Node, access: Node) -> bool:
        """In `a?.b.c()`, the grammar puts `a` beside the chain `.b.c()`, and not at its start."""
        while access.type in ("invocation_expression", "member_access_expression"):
            access = access.children[0]
        if access.type == "member_binding_expression":
            self._conditions[access.id] = condition
        return access.id in self._conditions

    def on_using_directive(self, node: Node, block: Block) -> None:
        target = self.type_name(inner[-1])[0] if (inner := children(node)) else ""
        alias = name_of(field(node, "name")) if has_token(node, "=") else ""
        if target:
            self.add_import(line_of(node), block, alias, target)
            self.visit(self.type_name(inner[-1])[1], block)
        if target and has_token(node, "global"):
            self._global_usings.append(Import(alias, target))
            self.outline["usings"] = self._global_usings
            self.declares.add("dotnet-usings")

    def on_namespace_declaration(self, node: Node, block: Block) -> None:
        name, body = field(node, "name"), field(node, "body")
        inner = self.namespace_block(block) if body else block
        for part in self.type_name(name)[0].split(".") if name else ():
            self.open_namespace(inner, part, inner.home or "")
        self.visit(children(body) if body else children(node)[1:], inner)

    on_file_scoped_namespace_declaration = on_namespace_declaration

    def on_class_declaration(self, node: Node, block: Block) -> None:
        parameters, listed = self.type_parameters(node), children(child(node, "base_list"))
        name = name_of(field(node, "name")) + (f"`{len(parameters)}" if parameters else "")
        bases = [
            field(each, "type") if each.type == "primary_constructor_base_type" else each for each in listed
        ]
        bases = [base for base in bases if base and base.type not in ("argument_list", "predefined_type")]
        flags = [
            {"file": "private"}.get(m, m) for m in _modifiers(node) if m in ("partial", "file", "private")
        ]
        form = "type" if node.type == "delegate_declaration" else "class"
        inner = self.define_type(node, block, name, bases, flags=flags, form=form)
        if form == "type":
            self.define_function_type(_signature(field(node, "parameters")), field(node, "type"), inner)
        elif primary := child(node, "parameter_list"):
            self.define_constructor(_signature(primary), inner)
        self.descend(node, inner, child(node, "base_list"))
        self.visit((e if e.type == "argument_list" else child(e, "argument_list") for e in listed), inner)

    on_struct_declaration = on_interface_declaration = on_record_declaration = on_class_declaration
    on_enum_declaration = on_delegate_declaration = on_class_declaration

    def on_method_declaration(self, node: Node, block: Block) -> None:
        formals = field(node, "parameters")
        listed = children(formals, "parameter")
        name = (
            name_of(field(node, "name"))
            if node.type.startswith(("method", "local"))
            else node.type.split("_")[0]
        )
        result, signature = field(node, "returns") or field(node, "type"), _signature(formals)
        inner = self.define_function(node, block, name, result, signature)
        self.give(child(child(node, "arrow_expression_clause")), inner.result)
        if listed and "this" in _modifiers(listed[0]) and block.parent:
            extended, *others = signature.parameters
            most = signature.most if signature.most == records.MANY else signature.most - 1
            signature = Signature(others, signature.fewest - 1, most, receiver=extended)
            overload = self.overload(signature, inner.result, block, inner)
            self.add_overload(name, block.parent, overload._replace(symbol=inner.owner, flags=["unnamed"]))
        self.descend(node, inner)

    on_constructor_declaration = on_destructor_declaration = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration
    on_local_function_statement = on_indexer_declaration = on_method_declaration

    def on_constructor_initializer(self, node: Node, block: Block) -> None:
        self.call_constructor(node, children(child(node, "argument_list")), block, has_token(node, "base"))
        self.descend(node, block)

    def on_lambda_expression(self, node: Node, block: Block) -> None:
        listed, body = field(node, "parameters"), field(node, "body")
        parameters = children(listed) if listed is None or listed.type == "parameter_list" else [listed]
        names = [each if field(each, "type") else field(each, "name") or each for each in parameters]
        returns = children(body, "return_statement") if body and body.type == "block" else None
        inner = self.define_lambda(
            node, block, names, body if returns is None else child(returns[-1] if returns else None)
        )
        self.visit([*(each for each in names if each.named_child_count), body], inner)

    def on_return_statement(self, node: Node, block: Block) -> None:
        self.give(child(node), block.result)
        self.descend(node, block)

    def on_implicit_object_creation_expression(self, node: Node, block: Block) -> None:
        """`new()` makes what the variable or result is declared as."""
        declared = self._expected.get(self._numbers.get(node.id, -1), ())
        self.construct(
            declared if len(declared) == 1 else (), node, children(child(node, "argument_list")), block
        )
        self.descend(node, block)

    def on_initializer_expression(self, node: Node, block: Block) -> None:
        """In `new Till { Cash = 1 }`, the name is the new object's."""
        created = node.parent if node.parent and node.parent.type != "assignment_expression" else None
        for each in children(node):
            name = field(each, "left") if each.type == "assignment_expression" else None
            if name is not None and name.type == "identifier":
                owner = (
                    self.expected(created.id)
                    if created and not field(created, "type")
                    else self.written(field(created, "type"), block)
                )
                self.refer([*owner, self.bare(name)], block)
                self.descend(each, block, name)
            else:
                self.visit([each], block)

    def on_accessor_declaration(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self.bind("value", inner)
        self.descend(node, inner)

    def on_variable_declaration(self, node: Node, block: Block) -> None:
        written = field(node, "type")
        declarators, whole = children(node, "variable_declarator"), node.parent or node
        for each in declarators:
            name, *rest = children(each) or [each]
            initial, definition = rest[-1] if rest else None, whole if len(declarators) == 1 else each
            if name.type == "identifier":
                value = self.value_of(_explicit(written), initial, block)
                self.define_value(name, block, value, definition=definition, initial=initial)
        self.descend(node, block)

    def on_parameter(self, node: Node, block: Block) -> None:
        holder = node.parent.parent if node.parent and node.type == "parameter" else node
        is_member = holder is not None and holder.type in (
            "record_declaration",
            "property_declaration",
            "event_declaration",
        )
        value = self.value_of(_explicit(field(node, "type")), field(node, "value"), block)
        self.define_value(field(node, "name"), block, value, definition=node if is_member else None)
        self.descend(node, block)

    on_property_declaration = on_event_declaration = on_parameter
    on_declaration_expression = on_declaration_pattern = on_catch_declaration = on_parameter
    on_from_clause = on_var_pattern = on_recursive_pattern = on_parameter

    def on_enum_member_declaration(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, records.THIS, definition=node, flags=["constant"])
        self.descend(node, block)

    def on_parameter_list(self, node: Node, block: Block) -> None:
        self.define_value(
            field(node, "name"), block, self.written(field(node, "type"), block)
        )  # after `params`
        self.descend(node, block)

    def on_tuple_pattern(self, node: Node, block: Block) -> None:
        for name in children(node, "identifier"):
            self.define_value(name, block)

    def on_foreach_statement(self, node: Node, block: Block) -> None:
        inner = Block(block)
        value = self.element_of(_explicit(field(node, "type")), field(node, "right"), block)
        if (name := field(node, "left")) and name.type == "identifier":
            self.define_value(name, inner, value)
        self.descend(node, inner)

    def on_invocation_expression(self, node: Node, block: Block) -> None:
        named = (
            child(child(field(node, "arguments"))) if name_of(field(node, "function")) == "nameof" else None
        )
        self.expression(named or node, block)

    def on_attribute(self, node: Node, block: Block) -> None:
        """`[Audit]` means `AuditAttribute`."""
        if name := field(node, "name"):
            dotted, inside = self.type_name(name)
            stem, tick, count = dotted.partition("`")
            full = dotted if stem.endswith("Attribute") else f"{stem}Attribute{tick}{count}"
            arguments = children(child(node, "attribute_argument_list"))
            covered = (node.parent and node.parent.parent) or node
            self.note_use(
                "decorator", Step(full, records.TYPE, line=line_of(name)), block, covered, arguments
            )
            self.visit([*inside, *(self.argument(each)[1] for each in arguments)], block)
