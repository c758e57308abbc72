"""C#. A generic type is looked up with its count of parameters, since `Box` and `Box<T>` are two types."""

from collections.abc import Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.dotnet import DotNet
from kg.scan.languages.scoped.linker import link_on
from kg.scan.languages.scoped.records import Chain, Import, Overload, Rules, Step
from kg.scan.languages.scoped.walker import Part, Walker, child, children, field, has_token, name_of
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

_TYPE_HOLDERS = ("type_argument_list", "explicit_interface_specifier")


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_c_sharp")


def parse(path: str, text: str) -> Parsed:
    return _CSharp(path, Syntax(grammar(path), text)).read()


link = link_on(DotNet())


def _type_parameters(node: Node) -> list[str]:
    listed = child(node, "type_parameter_list")
    return [name_of(field(each, "name")) for each in children(listed, "type_parameter")]


def _modifiers(node: Node) -> list[str]:
    return [text_of(each) for each in children(node, "modifier")]


def _simple_name(node: Node) -> str:
    if node.type != "generic_name":
        return name_of(node)
    arguments = child(node, "type_argument_list")
    commas = sum(each.type == "," for each in arguments.children) if arguments else 0
    return f"{name_of(child(node, 'identifier'))}`{commas + 1}"


class _CSharp(Walker):
    platform = DotNet.name
    rules = Rules(relative_names=True, extensions=True)
    names = frozenset({"identifier"})
    chains = frozenset(
        {
            "member_access_expression",
            "invocation_expression",
            "object_creation_expression",
            "conditional_access_expression",
        }
    )
    types = frozenset({"qualified_name", "generic_name", "alias_qualified_name"})
    blocks = frozenset(
        {
            "block",
            "for_statement",
            "using_statement",
            "catch_clause",
            "lambda_expression",
            "switch_expression_arm",
        }
        | {"anonymous_method_expression", "query_expression", "switch_section", "arrow_expression_clause"}
    )
    skipped = frozenset({"goto_statement", "preproc_pragma", "preproc_define", "preproc_undef"})
    hoisted = frozenset({"local_function_statement"})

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

    def descend(self, node: Node, block: Block, *but: Node | None) -> None:
        """The grammar has one node for a type's name and a variable's, and tells them apart by position."""
        written = (
            [*children(node)]
            if node.type in _TYPE_HOLDERS
            else [field(node, "type") or field(node, "returns")]
        )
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
            return Part(None, Step(_simple_name(node), line=line_of(node)), inner[1:])
        if node.type == "alias_qualified_name":
            return Part(None, Step(self.type_name(node)[0], records.TYPE, line=line_of(node)))
        if node.type == "parenthesized_expression" or (node.type == "postfix_unary_expression" and inner):
            return Part(child(node), None)
        if node.type.endswith("string_literal"):
            return Part(None, records.typed("string")[0])
        if node.type in ("this", "base"):
            return Part(None, Step("super" if node.type == "base" else "this", records.SELF))
        if node.type in ("cast_expression", "as_expression") and (
            cast := field(node, "type") or field(node, "right")
        ):
            return Part(None, records.typed(self.type_name(cast)[0])[0], [node])
        if node.type in ("member_access_expression", "member_binding_expression") and (
            name := field(node, "name")
        ):
            step = Step(_simple_name(name), line=line_of(name))
            owner = self._conditions.get(node.id, node.children[0])
            return Part(owner, step, children(name, "type_argument_list"))
        if node.type == "conditional_access_expression" and len(inner) == 2 and self._join_condition(*inner):
            return Part(inner[1], None)
        if node.type == "invocation_expression" and name_of(field(node, "function")) != "nameof":
            arguments = field(node, "arguments")
            return Part(
                field(node, "function"), Step("", records.CALL, len(children(arguments))), [arguments]
            )
        if node.type == "object_creation_expression" and (created := field(node, "type")):
            dotted, inside = self.type_name(created)
            step = Step(dotted, records.NEW, line=line_of(created)) if dotted else records.UNKNOWN[0]
            return Part(None, step, [*inside, *inner[1:]])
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
        parameters, listed = _type_parameters(node), children(child(node, "base_list"))
        name = name_of(field(node, "name")) + (f"`{len(parameters)}" if parameters else "")
        bases = [
            field(each, "type") if each.type == "primary_constructor_base_type" else each for each in listed
        ]
        bases = [base for base in bases if base and base.type not in ("argument_list", "predefined_type")]
        flags = [
            {"file": "private"}.get(m, m) for m in _modifiers(node) if m in ("partial", "file", "private")
        ]
        form = "type" if node.type == "delegate_declaration" else "class"
        inner = self.define_type(node, block, name, bases, parameters=parameters, flags=flags, form=form)
        self.descend(node, inner, child(node, "base_list"))
        self.visit((e if e.type == "argument_list" else child(e, "argument_list") for e in listed), inner)

    on_struct_declaration = on_interface_declaration = on_record_declaration = on_class_declaration
    on_enum_declaration = on_delegate_declaration = on_class_declaration

    def on_method_declaration(self, node: Node, block: Block) -> None:
        formals = field(node, "parameters")
        listed = children(formals, "parameter")
        spread = has_token(formals, "params") or any("params" in _modifiers(each) for each in listed)
        fewest = sum(not has_token(each, "=") and "params" not in _modifiers(each) for each in listed)
        most = records.MANY if spread else len(listed)
        name = (
            name_of(field(node, "name"))
            if node.type.startswith(("method", "local"))
            else node.type.split("_")[0]
        )
        result = field(node, "returns")
        inner = self.define_function(
            node, block, name, result, parameters=_type_parameters(node), fewest=fewest, most=most
        )
        if (
            listed
            and "this" in _modifiers(listed[0])
            and block.parent
            and (first := field(listed[0], "type"))
        ):
            extended = self.type_name(first)[0]
            receiver = records.ANY_RECEIVER if inner.hides_type(extended) else extended or "?"
            value = self.value_of(result, None, inner)
            overload = Overload(
                inner.owner, block.scope, value, fewest - 1, most - 1, "", receiver, ["unnamed"]
            )
            self.add_overload(name, block.parent, overload)
        self.descend(node, inner)

    on_constructor_declaration = on_destructor_declaration = on_method_declaration
    on_operator_declaration = on_conversion_operator_declaration = on_method_declaration
    on_local_function_statement = on_indexer_declaration = on_method_declaration

    def on_accessor_declaration(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self.bind("value", inner)
        self.descend(node, inner)

    def on_variable_declaration(self, node: Node, block: Block) -> None:
        written = field(node, "type")
        for each in children(node, "variable_declarator"):
            name, *initial = children(each)
            self._variable(name, written, initial[-1] if initial else None, block)
        self.descend(node, block)

    def on_parameter(self, node: Node, block: Block) -> None:
        self._variable(field(node, "name"), field(node, "type"), None, block)
        self.descend(node, block)

    on_property_declaration = on_event_declaration = on_parameter
    on_declaration_expression = on_declaration_pattern = on_catch_declaration = on_parameter
    on_from_clause = on_var_pattern = on_recursive_pattern = on_parameter

    def on_enum_member_declaration(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, (Step("this", records.SELF),), flags=["constant"])
        self.descend(node, block)

    def on_parameter_list(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block)  # `params T[] rest` has no node of its own
        self.descend(node, block)

    def on_implicit_parameter(self, node: Node, block: Block) -> None:
        self.define_value(node, block)

    def on_tuple_pattern(self, node: Node, block: Block) -> None:
        for name in children(node, "identifier"):
            self.define_value(name, block)

    def on_foreach_statement(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self._variable(field(node, "left"), field(node, "type"), None, inner)
        self.descend(node, inner)

    def _variable(self, name: Node | None, written: Node | None, initial: Node | None, block: Block) -> None:
        if name is None or name.type != "identifier":
            return
        value = self.value_of(
            None if written is None or written.type == "implicit_type" else written, initial, block
        )
        if initial is not None and initial.type == "implicit_object_creation_expression" and value[0].name:
            self.refer([Step(value[0].name, records.NEW, line=line_of(initial))], block)
        self.define_value(name, block, value)

    def on_identifier(self, node: Node, block: Block) -> None:
        """On its own, a name is a type only in a pattern or in `nameof`."""

    def on_constant_pattern(self, node: Node, block: Block) -> None:
        for each in children(node):
            self.expression(each, block)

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
            self.refer([Step(full, records.TYPE, line=line_of(name))], block)
            self.visit([*inside, child(node, "attribute_argument_list")], block)
