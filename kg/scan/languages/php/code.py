"""The definitions and references of PHP. Each class's name is made absolute here, with dots."""

from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.php import doc_comments
from kg.scan.languages.php.autoloading import Php
from kg.scan.languages.php.includes import constant_path
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part, Shape
from kg.scan.languages.scoped.nodes import child, children, field, has_token
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Given, Rules, Step, join
from kg.scan.languages.scoped.walker import Walker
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
    rules = Rules("php", absolute_names=True, ignores_case=True)
    names = frozenset({"variable_name"})
    chains = frozenset(
        {
            "function_call_expression",
            "object_creation_expression",
            "array_creation_expression",
            *_CALLS,
            *_ACCESSES,
        }
    )
    types = frozenset({"named_type"})
    blocks = frozenset({"compound_statement", "colon_block", "case_statement", "default_statement"})
    literals = {"null": records.NULL}  # noqa: RUF012
    strings = frozenset({"string", "encapsed_string"})
    lists = frozenset({"array_creation_expression"})
    variables_hide_calls = False

    def __init__(self, path: str, syntax: Syntax) -> None:
        super().__init__(path, syntax)
        self._namespace = ""
        self._imported: dict[str, str] = {}  # by alias, in lower case
        self._entered: list[tuple[Node, str, str]] = []  # classes, each with its name and parent

    def _relative_class(self, node: Node, word: str) -> str:
        """The class that `self`, `static` or `parent` means."""
        for definition, own, parent in reversed(self._entered):
            if definition.start_byte <= node.start_byte < definition.end_byte:
                return parent if word == "parent" else own
        return ""

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        if node.type in ("named_type", "optional_type", "union_type", "type_list"):
            allowed = [each for each in children(node) if text_of(each).lower() != "null"]
            return self.type_name(allowed[0]) if len(allowed) == 1 else ("", allowed)
        return self._absolute(_dotted(node), node) if node.type in (*_NAMES, "relative_scope") else "", ()

    def _absolute(self, name: str, node: Node) -> str:
        first, dot, rest = name.partition(".")
        if name.lower() in ("self", "static", "parent"):
            return self._relative_class(node, name.lower())
        if not first or name.lower() in _NOT_CLASSES:
            return rest
        if first.lower() == "namespace":
            return join(self._namespace, rest)
        imported = self._imported.get(first.lower())
        return imported + dot + rest if imported else join(self._namespace, name)

    def shape(self, node: Node) -> Shape:
        is_late = text_of(node).lstrip("?").lower() == "static" and node.type != "name"
        return Shape("this", mode=records.VARIABLE) if is_late else super().shape(node)

    def argument(self, node: Node) -> tuple[str, Node | None]:
        inner = children(node)
        if node.type == "array_element_initializer" and len(inner) == 2:
            return self.text(inner[0]) or "?", inner[1]
        return (text_of(field(node, "name")), inner[-1]) if node.type == "argument" and inner else ("", node)

    def given(self, arguments: Sequence[Node]) -> list[Given]:
        """The items of `['prefix' => 'admin']` count as named arguments."""
        values = (self.argument(each)[1] for each in arguments)
        items = [item for value in values for item in children(value, "array_element_initializer")]
        return super().given([*arguments, *(item for item in items if has_token(item, "=>"))])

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
        arguments = children(child(node, "arguments"))
        if node.type == "object_creation_expression" and inner:
            dotted = self.type_name(inner[0])[0]
            step = Step(dotted, records.NEW, line=line_of(node)) if dotted else UNKNOWN[0]
            return Part(None, step, inner[1:] if dotted else inner)
        if node.type == "function_call_expression":
            step = self._function(inner[0])
            return Part(None, step, inner[1:] if inner[0].type in _NAMES else inner, arguments)
        if node.type == "subscript_expression" and inner:
            return Part(inner[0], Step(records.EACH, records.CALL), inner[1:])
        if node.type == "binary_expression" and text_of(field(node, "operator")) == "??":
            return Part(inner[0], None, inner[1:])
        if node.type == "array_creation_expression" and len(inner) == 2:
            return self._callable(*(child(each) for each in inner))
        if node.type in (*_CALLS, *_ACCESSES) and len(inner) > 1:
            rest = inner[2:] if inner[1].type in ("name", "variable_name") else inner[1:]
            return Part(inner[0], self._member(node, inner[1]), rest, arguments)
        return None

    def _callable(self, holder: Node | None, name: Node | None) -> Part | None:
        """`[$this, 'open']` and `[Till::class, 'open']` name a method."""
        method = self.text(name) if name and name.type in self.strings else None
        if holder is None or name is None or not method or not method.isidentifier():
            return None
        is_class = holder.type == "class_constant_access_expression" and text_of(holder).endswith("::class")
        step = Step(method, records.FUNCTION, line=line_of(name))
        return (
            Part(child(holder) if is_class else holder, step)
            if is_class or text_of(holder) == "$this"
            else None
        )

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
        if access.type == "class_constant_access_expression" and text_of(name) == "class":
            return Step(records.CLASS, records.WRAPPED)
        if name.type != ("variable_name" if is_static_property else "name"):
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
        self._entered.append((node, own, self.type_name(parent)[0] if parent else ""))
        bases = [base for clause in clauses for base in children(clause, *_NAMES)]
        form = "type" if node.type == "interface_declaration" else "class"
        inner = self.define_type(node, self._top_level(block), name, bases, form=form)
        self.visit(children(node, "arguments"), block)
        self.visit(
            [field(node, "attributes"), *(each for each in children(body) if each not in clauses)], inner
        )
        for member in doc_comments.tags(node):  # those that magic methods give
            if member.tag.startswith("property"):
                self.add_value(member.name, inner, self._documented(member.type, node))

    on_interface_declaration = on_trait_declaration = on_class_declaration
    on_enum_declaration = on_anonymous_class = on_class_declaration

    def on_method_declaration(self, node: Node, block: Block) -> None:
        home = block if node.type == "method_declaration" else self._top_level(block)
        name, tags = text_of(field(node, "name")), doc_comments.tags(node)
        documented = {
            each.name: self._documented(each.type, node) for each in tags if each.tag in ("param", "return")
        }
        inner = self.define_function(node, home, name, field(node, "return_type"))
        inner.hides_variables = True
        if (result := documented.get("", UNKNOWN)) != UNKNOWN and inner.owner != block.owner:
            self.set_result(name, home, self._better(inner.result, result))
        for parameter in children(field(node, "parameters")):
            self._parameter(parameter, inner, documented)
        self.descend(node, inner, field(node, "parameters"))

    def _documented(self, text: str, node: Node) -> Chain:
        return doc_comments.value(text, lambda name: self._absolute(name.replace("\\", "."), node))

    def _better(self, declared: Chain, documented: Chain) -> Chain:
        """A doc comment counts where the code names no class, or gives one no type arguments."""
        says_more = declared == UNKNOWN or (documented[0].types and documented[0].name == declared[0].name)
        return documented if says_more else declared

    on_function_definition = on_method_declaration

    def on_anonymous_function(self, node: Node, block: Block) -> None:
        inner = Block(block)
        inner.hides_variables = True
        for name in children(child(node, "anonymous_function_use_clause"), "variable_name"):
            if local := block.local(text_of(name), node.start_byte):
                self.bind(text_of(name), inner, local.value)
        self.refer([Step("", records.LAMBDA)], block, key=node.id)
        self.descend(node, inner)

    def on_arrow_function(self, node: Node, block: Block) -> None:
        inner = self.define_lambda(node, block, (), field(node, "body"))
        for position, parameter in enumerate(children(field(node, "parameters"))):
            self.bind(
                text_of(field(parameter, "name")),
                inner,
                self.value_of(field(parameter, "type"), None, block)
                if field(parameter, "type")
                else self.parameter_of(node.id, position),
            )
            self.descend(parameter, inner)
        self.descend(node, inner, field(node, "parameters"))

    def on_simple_parameter(self, node: Node, block: Block) -> None:
        self._parameter(node, block, {})

    on_variadic_parameter = on_simple_parameter

    def _parameter(self, node: Node, block: Block, documented: Mapping[str, Chain]) -> None:
        name = text_of(field(node, "name")).lstrip("&")
        value = self._better(self.written(field(node, "type"), block), documented.get(name, UNKNOWN))
        if node.type == "variadic_parameter":
            value = records.built_in(records.ARRAY, value)
        self.assign(name, block, value, node.start_byte)
        if node.type == "property_promotion_parameter" and block.parent:
            self.define_value(field(node, "name"), block.parent, value, definition=node)
        self.descend(node, block)

    def on_catch_clause(self, node: Node, block: Block) -> None:
        self._parameter(node, Block(block), {})

    def on_property_declaration(self, node: Node, block: Block) -> None:
        documented = (
            self._documented(each.type, node) for each in doc_comments.tags(node) if each.tag == "var"
        )
        value = self._better(self.written(field(node, "type"), block), next(documented, UNKNOWN))
        elements = children(node, "property_element")
        for each in elements:
            self.define_value(
                field(each, "name"), block, value, definition=node if len(elements) == 1 else each
            )
        self.descend(node, Block(block))

    def on_const_declaration(self, node: Node, block: Block) -> None:
        elements = children(node, "const_element")
        for each in elements:
            name, *initial = children(each) or [each]
            definition = node if len(elements) == 1 else each
            self.define_value(name, block, definition=definition, initial=next(iter(initial), None))
            self.visit(initial, block)

    def on_enum_case(self, node: Node, block: Block) -> None:
        self.define_value(field(node, "name"), block, records.THIS, definition=node)
        self.descend(node, block)

    def on_name(self, node: Node, block: Block) -> None:
        """A name in capitals that stands alone is a constant."""
        if text_of(node).isupper() and node.parent and node.parent.type != "variable_name":
            self.refer([Step(text_of(node), line=line_of(node))], block)

    def on_subscript_expression(self, node: Node, block: Block) -> None:
        holder, *keys = children(node) or [node]
        if holder.type == "variable_name" and text_of(holder).startswith("$_"):
            self.note_use(
                "index", Step(text_of(holder), records.OPAQUE, line=line_of(node)), block, node, keys
            )
        self.descend(node, block)

    def on_assignment_expression(self, node: Node, block: Block) -> None:
        left = field(node, "left")
        if left is not None and left.type == "variable_name":
            tags = doc_comments.tags(node.parent or node)
            documented = (
                self._documented(each.type, node) for each in tags if each.name in ("", text_of(left))
            )
            value = next(documented, None) or self.value_of(None, field(node, "right"), block)
            self.assign(text_of(left), block, value, node.end_byte)
        else:
            self._forget(children(node, "list_literal"), block)
        self.descend(node, block)

    on_reference_assignment_expression = on_augmented_assignment_expression = on_assignment_expression

    def on_foreach_statement(self, node: Node, block: Block) -> None:
        source, *targets = children(node)[:2] or [node]
        self._forget(targets[:], block)
        item = (
            children(targets[0])[-1] if targets and targets[0].type == "pair" else next(iter(targets), None)
        )
        if item and item.type == "variable_name":
            self.assign(text_of(item), block, self.element_of(None, source, block), item.end_byte)
        self.descend(node, block)

    def _forget(self, targets: list[Node], block: Block) -> None:
        while targets:
            if (target := targets.pop()).type == "variable_name":
                self.assign(text_of(target), block, UNKNOWN, target.start_byte)
            targets += target.named_children

    def on_binary_expression(self, node: Node, block: Block) -> None:
        if text_of(field(node, "operator")).lower() == "instanceof":
            self.name_type(field(node, "right"), block)
            self.visit([field(node, "left")], block)
        else:
            self.descend(node, block)

    def on_attribute(self, node: Node, block: Block) -> None:
        name, arguments = child(node), children(field(node, "parameters"))
        covered = node.parent and node.parent.parent and node.parent.parent.parent
        if name and covered:
            self.note_use(
                "decorator",
                Step(self.type_name(name)[0], records.TYPE, line=line_of(node)),
                block,
                covered,
                arguments,
            )
        self.visit(arguments, block)

    def on_include_expression(self, node: Node, block: Block) -> None:
        self.refer([Step(constant_path(child(node)) or "", records.INCLUDE, line=line_of(node))], block)
        self.descend(node, block)

    on_include_once_expression = on_require_expression = on_require_once_expression = on_include_expression
