"""The definitions and references of PHP. Each class's name is made absolute here, with dots."""

from collections.abc import Sequence

from tree_sitter import Node

from kg.scan.languages.php.autoloading import Php
from kg.scan.languages.php.includes import constant_path
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Rules, Step, join
from kg.scan.languages.scoped.walker import Part, Walker, child, children, field
from kg.scan.syntax import Syntax, line_of, text_of

_NAMES = ("name", "qualified_name", "relative_name")
_NOT_CLASSES = frozenset({"mixed", "never", "object", "iterable", "null", "false", "true"})
# They are written like calls.
_CONSTRUCTS = frozenset({"isset", "empty", "unset", "exit", "die", "list", "array"})
_CALLS = ("member_call_expression", "nullsafe_member_call_expression", "scoped_call_expression")
_ACCESSES = (
    "member_access_expression",
    "nullsafe_member_access_expression",
    "scoped_property_access_expression",
    "class_constant_access_expression",
)


def _dotted(node: Node | None) -> str:
    return text_of(node).replace("\\", ".")


class CodeWalker(Walker):
    platform = Php.name
    rules = Rules(absolute_names=True, ignores_case=True)
    names = frozenset({"variable_name"})
    chains = frozenset({"function_call_expression", "object_creation_expression", *_CALLS, *_ACCESSES})
    types = frozenset({"named_type"})
    blocks = frozenset(
        {"compound_statement", "colon_block", "case_statement", "default_statement", "arrow_function"}
    )
    variables_hide_calls = False

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__(path, syntax)
        self._namespace = ""
        self._imported: dict[str, str] = {}  # by alias, in lower case
        self._classes: list[tuple[Node, str, str]] = []  # those entered so far, each with its name and parent

    def _relative_class(self, node: Node, word: str) -> str:
        """The class that `self`, `static` or `parent` means."""
        for definition, own, parent in reversed(self._classes):
            if definition.start_byte <= node.start_byte < definition.end_byte:
                return parent if word == "parent" else own
        return ""

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        if node.type in ("named_type", "optional_type", "union_type", "type_list"):
            allowed = [each for each in children(node) if text_of(each).lower() != "null"]
            return self.type_name(allowed[0]) if len(allowed) == 1 else ("", allowed)
        name = _dotted(node) if node.type in (*_NAMES, "relative_scope") else ""
        first, dot, rest = name.partition(".")
        if name.lower() in ("self", "static", "parent"):
            return self._relative_class(node, name.lower()), ()
        if not first or name.lower() in _NOT_CLASSES:
            return rest, ()
        if first.lower() == "namespace":
            return join(self._namespace, rest), ()
        imported = self._imported.get(first.lower())
        return imported + dot + rest if imported else join(self._namespace, name), ()

    def bare(self, node: Node) -> Step:
        return Step("this", records.SELF) if text_of(node) == "$this" else Step(text_of(node))

    def without_locals(self, steps: Chain, position: int, block: Block) -> tuple[Chain, str]:
        if steps[0].name.startswith("$") and not block.local(steps[0].name, position):
            return [*UNKNOWN, *steps[1:]], block.scope
        return super().without_locals(steps, position, block)

    def part(self, node: Node) -> Part | None:
        inner = children(node)
        if node.type in (*_NAMES, "relative_scope"):  # before `::`
            line = 0 if node.type == "relative_scope" else line_of(node)
            return Part(None, records.typed(self.type_name(node)[0])[0]._replace(line=line))
        if node.type in ("parenthesized_expression", "clone_expression"):
            return Part(child(node), None)
        if node.type == "object_creation_expression" and inner:
            dotted = self.type_name(inner[0])[0]
            step = Step(dotted, records.NEW, line=line_of(node)) if dotted else UNKNOWN[0]
            return Part(None, step, inner)
        if node.type == "function_call_expression":
            return Part(None, self._function(inner[0]), inner)
        if node.type in (*_CALLS, *_ACCESSES) and len(inner) > 1:
            return Part(inner[0], self._member(node, inner[1]), inner[1:])
        return None

    def _function(self, callee: Node) -> Step:
        name = _dotted(callee) if callee.type in _NAMES else ""
        if not name or name.lower() in _CONSTRUCTS:
            return UNKNOWN[0]
        # Only a bare name is looked up in scopes, so a full one keeps a leading dot.
        return Step(
            f".{self.type_name(callee)[0]}" if "." in name else name, records.CALL, line=line_of(callee)
        )

    def _member(self, access: Node, name: Node) -> Step:
        is_static_property = access.type == "scoped_property_access_expression"
        if name.type != ("variable_name" if is_static_property else "name") or text_of(name) == "class":
            return UNKNOWN[0]
        if access.type in _CALLS:
            return Step(text_of(name), records.CALL, line=line_of(name))
        sigil = "$" if access.type.endswith("member_access_expression") else ""
        return Step(sigil + text_of(name), line=line_of(name))

    def on_program(self, node: Node, block: Block) -> None:
        self.descend(node, self.namespace_block(block))

    def on_namespace_definition(self, node: Node, block: Block) -> None:
        self._namespace, self._imported = _dotted(field(node, "name")), {}
        block.scope = ""
        self.open_namespace(block, self._namespace, "")
        self.visit(children(field(node, "body")), block)

    def on_namespace_use_declaration(self, node: Node, block: Block) -> None:
        prefix = _dotted(child(node, "namespace_name"))
        for clause in children(field(node, "body") or node, "namespace_use_clause"):
            name = join(prefix, _dotted(child(clause))).lstrip(".")
            alias = text_of(field(clause, "alias")) or name.rpartition(".")[2]
            if field(clause, "type") or field(node, "type"):  # a function or a constant
                self.add_import(line_of(clause), block, alias, name)
            else:
                self._imported[alias.lower()] = name
                self.refer([Step(name, records.IMPORT, line=line_of(clause))], block)

    def _top_level(self, block: Block) -> Block:
        """Classes and functions are global even when they are nested."""
        outer = Block(block)
        outer.home, outer.symbol = self._namespace, ""
        return outer

    def on_class_declaration(self, node: Node, block: Block) -> None:
        name, body = text_of(field(node, "name")), field(node, "body")
        clauses = [
            *children(body, "use_declaration"),
            *children(node, "base_clause", "class_interface_clause"),
        ]
        parent = child(child(node, "base_clause"))
        own = join(self._namespace, name) if name else ""
        self._classes.append((node, own, self.type_name(parent)[0] if parent else ""))
        bases = [base for clause in clauses for base in children(clause, *_NAMES)]
        form = "type" if node.type == "interface_declaration" else "class"
        inner = self.define_type(node, self._top_level(block), name, bases, form=form)
        self.visit(children(node, "arguments"), block)
        self.visit([field(node, "attributes"), *children(body)], inner)

    on_interface_declaration = on_trait_declaration = on_class_declaration
    on_enum_declaration = on_anonymous_class = on_class_declaration

    def on_method_declaration(self, node: Node, block: Block) -> None:
        home = block if node.type == "method_declaration" else self._top_level(block)
        inner = self.define_function(node, home, text_of(field(node, "name")), field(node, "return_type"))
        inner.hides_variables = True
        self.descend(node, inner)

    on_function_definition = on_method_declaration

    def on_anonymous_function(self, node: Node, block: Block) -> None:
        inner = Block(block)
        inner.hides_variables = True
        for name in children(child(node, "anonymous_function_use_clause"), "variable_name"):
            self.bind(text_of(name), inner, self.value_of(None, name, block))
        self.descend(node, inner)

    def on_simple_parameter(self, node: Node, block: Block) -> None:
        name = text_of(field(node, "name")).lstrip("&")
        value = self.value_of(None if node.type == "variadic_parameter" else field(node, "type"), None, block)
        block.assign(name, value, node.start_byte)
        if node.type == "property_promotion_parameter" and block.parent:
            self.add_value(name, block.parent, value)
        self.descend(node, block)

    on_variadic_parameter = on_property_promotion_parameter = on_simple_parameter

    def on_catch_clause(self, node: Node, block: Block) -> None:
        self.on_simple_parameter(node, Block(block))

    def on_property_declaration(self, node: Node, block: Block) -> None:
        for element in children(node, "property_element"):
            self.add_value(
                text_of(field(element, "name")), block, self.value_of(field(node, "type"), None, block)
            )
        self.descend(node, Block(block))

    def on_assignment_expression(self, node: Node, block: Block) -> None:
        left = field(node, "left")
        if left is not None and left.type == "variable_name":
            block.assign(text_of(left), self.value_of(None, field(node, "right"), block), node.end_byte)
        else:
            self._forget(children(node, "list_literal"), block)
        self.descend(node, block)

    on_reference_assignment_expression = on_augmented_assignment_expression = on_assignment_expression

    def on_foreach_statement(self, node: Node, block: Block) -> None:
        self._forget(children(node)[1:2], block)
        self.descend(node, block)

    def _forget(self, targets: list[Node], block: Block) -> None:
        while targets:
            if (target := targets.pop()).type == "variable_name":
                block.assign(text_of(target), UNKNOWN, target.start_byte)
            targets += target.named_children

    def on_binary_expression(self, node: Node, block: Block) -> None:
        if text_of(field(node, "operator")).lower() == "instanceof":
            self.name_type(field(node, "right"), block)
        self.descend(node, block)

    def on_attribute(self, node: Node, block: Block) -> None:
        self.name_type(child(node), block)
        self.descend(node, block)

    def on_include_expression(self, node: Node, block: Block) -> None:
        self.refer([Step(constant_path(child(node)) or "", records.INCLUDE, line=line_of(node))], block)
        self.descend(node, block)

    on_include_once_expression = on_require_expression = on_require_once_expression = on_include_expression
