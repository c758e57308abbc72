"""The definitions and calls of C and C++. A macro is not expanded: one with parameters is a function."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.records import Overload, Rules, Step, join
from kg.scan.languages.scoped.walker import (
    Part,
    Walker,
    blank,
    child,
    children,
    field,
    has_token,
    name_of,
)
from kg.scan.syntax import line_of, text_of

# `class EXPORT Till {` and `int count GUARDED_BY(lock);`, which would cost the parser the whole class.
_DECORATION = re.compile(
    r"(?:(?<=\bclass )|(?<=\bstruct ))[A-Z][A-Z0-9_]+(?:\([^()\n]*\))?"
    r"(?= +(?!final\b)\w+(?: final)?\s*(?:\{|:(?!:)))"
    r"|\b[A-Z_]*(?:GUARDED_BY|LOCKS_REQUIRED|LOCKS_EXCLUDED|LOCK_FUNCTION)\([^()\n]*\)(?=\s*[;={])"
    r"|^[ \t]*(?:[A-Z][A-Z0-9]*_){1,4}(?:API|EXPORT|EXTERN|INLINE|PUBLIC)(?= +\w+[ *&:<]+\w)"
    r"|^[ \t]*(?:Q_OBJECT|\w{0,40}_(?:BEGIN|END)_(?:DECLS|NAMESPACE)|\w{1,40}_NAMESPACE_(?:BEGIN|END))$",
    re.MULTILINE,
)
_RECORDS = ("class_specifier", "struct_specifier", "union_specifier", "enum_specifier")
_SIMPLE = (
    "identifier",
    "type_identifier",
    "field_identifier",
    "namespace_identifier",
    "destructor_name",
    "operator_name",
)
_TEMPLATES = ("template_type", "template_function", "template_method")
_SMART_POINTERS = ("std.unique_ptr", "std.shared_ptr", "unique_ptr", "shared_ptr")
_CASTS = ("static_cast", "dynamic_cast", "reinterpret_cast", "const_cast", "defined")


def without_macros(text: str) -> str:
    return _DECORATION.sub(lambda match: blank(match[0]), text)


def _declared(declarator: Node | None) -> tuple[Node | None, Node | None]:
    """The name in a declarator, and its list of parameters if that name is a function's."""
    parameters = None
    while declarator is not None and declarator.type.endswith("declarator"):
        if declarator.type == "function_declarator":
            parameters = field(declarator, "parameters")
        elif declarator.type in ("pointer_declarator", "array_declarator", "reference_declarator"):
            parameters = None
        declarator = field(declarator, "declarator") or next(reversed(children(declarator)), None)
    return declarator, parameters


def _class_name(block: Block) -> str:
    """The name that a constructor has here; "" outside a class."""
    return (block.home or "").rpartition(".")[2] if block.in_type else ""


class CodeWalker(Walker):
    platform = "c"
    rules = Rules(relative_names=True, calls_construct=True)
    names = frozenset({"identifier"})
    chains = frozenset({"call_expression", "new_expression"})
    types = frozenset()
    blocks = frozenset({"compound_statement", "for_statement", "lambda_expression", "catch_clause"})
    skipped = frozenset({"identifier", "preproc_include", "friend_declaration", "attribute_specifier"})

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        parts: list[str] = []
        rest: Node | None = node
        while rest is not None and rest.type not in _SIMPLE:
            if rest.type == "qualified_identifier":
                scope = field(rest, "scope")
                parts.append(name_of(field(scope, "name") or scope) if scope else "global::")
            elif rest.type not in (*_TEMPLATES, *_RECORDS):
                return "", ()
            rest = field(rest, "name")
        return (".".join([*parts, "".join(name_of(rest).split())]), ()) if rest else ("", ())

    def value_of(self, type_node: Node | None, initial: Node | None, block: Block) -> records.Chain:
        if type_node is not None and type_node.type == "placeholder_type_specifier":
            type_node = None
        elif type_node is not None and self.type_name(type_node)[0] in _SMART_POINTERS:
            template = field(type_node, "name") if type_node.type == "qualified_identifier" else type_node
            return super().value_of(field(child(field(template, "arguments")), "type"), None, block)
        return super().value_of(type_node, initial, block)

    def part(self, node: Node) -> Part | None:
        if node.type == "this":
            return Part(None, Step("this", records.SELF))
        if node.type in ("parenthesized_expression", "pointer_expression"):
            return Part(child(node), None)
        if node.type == "template_function":
            name = field(node, "name")
            return Part(name, None) if name_of(name) not in _CASTS else Part(None, records.UNKNOWN[0])
        if node.type == "field_expression" and (name := field(node, "field")):
            return Part(field(node, "argument"), self.bare(field(name, "name") or name))
        if node.type == "qualified_identifier" and (dotted := self.type_name(node)[0]):
            return Part(None, Step(dotted, line=line_of(node)))
        if node.type == "call_expression":
            arguments = field(node, "arguments")
            return Part(
                field(node, "function"), Step("", records.CALL, len(children(arguments))), [arguments]
            )
        if node.type == "new_expression" and (created := field(node, "type")):
            dotted = self.type_name(created)[0]
            step = Step(dotted, records.NEW, line=line_of(created)) if dotted else records.UNKNOWN[0]
            return Part(None, step, [field(node, "arguments")])
        return None

    def called(self, callee: Step, call: Step) -> records.Chain:
        """`a::b::f()` arrives as one name."""
        *scopes, name = callee.name.split(".") if callee.mode == records.NAME else [callee.name]
        return [
            *(callee._replace(name=each) for each in scopes),
            *super().called(callee._replace(name=name), call),
        ]

    def publish(self, full_name: str, block: Block, flags: Sequence[str] = ()) -> None:
        """Members too, so that a call of one that was not settled is never taken for an outside name."""
        super().publish(full_name, block, flags)
        self.declares.add(f"c-name:{full_name.rpartition('.')[2]}")

    def name_node(self, definition: Node) -> Node | None:
        return field(definition, "name") or _declared(field(definition, "declarator"))[0]

    def on_namespace_definition(self, node: Node, block: Block) -> None:
        name = text_of(field(node, "name"))
        inner = self.namespace_block(block)
        inner.owns_scope, inner.in_type = False, block.in_type
        for part in name.split("::") if name and not has_token(node, "inline") else ():
            self.open_namespace(inner, part.strip(), inner.home or "")
        if not name:
            self._private_until = max(self._private_until, node.end_byte)
        self.visit(children(field(node, "body")), inner)

    _private_until = 0  # the end of the unnamed namespace that the walk is in

    def on_using_declaration(self, node: Node, block: Block) -> None:
        if (named := children(node)) and (target := self.type_name(named[-1])[0]) and not block.in_type:
            self.add_import(
                line_of(node),
                block,
                "" if has_token(node, "namespace") else target.rpartition(".")[2],
                target,
            )

    def on_template_declaration(self, node: Node, block: Block) -> None:
        inner = self.namespace_block(block)
        inner.in_type = block.in_type
        listed = children(field(node, "parameters"))
        inner.types.update(name_of(child(each, "type_identifier")) for each in listed)
        self.descend(node, inner, field(node, "parameters"))

    def on_class_specifier(self, node: Node, block: Block, name: str = "") -> None:
        if (body := field(node, "body")) is None:
            return
        name = name or self.type_name(node)[0]
        bases = children(
            child(node, "base_class_clause"), "type_identifier", "qualified_identifier", "template_type"
        )
        self.visit(children(body), self.define_type(node, block, name, bases))

    on_struct_specifier = on_union_specifier = on_enum_specifier = on_class_specifier

    def on_type_definition(self, node: Node, block: Block) -> None:
        target = field(node, "type")
        target = field(target, "type") if node.type == "alias_declaration" else target
        tag = self.type_name(target)[0] if target else ""
        declared = [_declared(each)[0] for each in node.children_by_field_name("declarator")] or [
            field(node, "name")
        ]
        aliases = [name_of(each) for each in declared if each is not None]
        if target is not None and target.type in _RECORDS and field(target, "body"):
            tag = tag or "".join(aliases[:1])
            self.on_class_specifier(target, block, tag)
            aliases = [alias for alias in aliases if alias != tag]
        for alias in aliases:
            if alias != tag:  # `typedef struct till till;` says nothing new
                self.define_type(node, block, alias, [target], is_alias=True)

    on_alias_declaration = on_type_definition

    def on_preproc_function_def(self, node: Node, block: Block) -> None:
        root = Block(None)  # a macro belongs to no namespace or function
        if node.type == "preproc_def":
            self.define_value(field(node, "name"), root)
        else:
            self.define_function(node, root, name_of(field(node, "name")), body=field(node, "value"))

    on_preproc_def = on_preproc_function_def

    def on_declaration(self, node: Node, block: Block) -> None:
        written = field(node, "type")
        self.visit([written], block)
        for declarator in node.children_by_field_name("declarator"):
            name, parameters = _declared(declarator)
            if name is not None and parameters is not None and block.home is not None:
                self._prototype(node, name, parameters, block)
                continue
            initial = field(declarator, "value") or field(node, "default_value")
            if name is not None and name.type in _SIMPLE and not (parameters and self.path.endswith(".c")):
                self.define_value(name, block, self.value_of(written, initial, block))
            if (parameters or (initial and initial.type == "argument_list")) and not self.path.endswith(".c"):
                self.name_type(written, block, records.NEW)  # `Till till(cash);`
            self.visit([initial], block)

    on_field_declaration = on_parameter_declaration = on_optional_parameter_declaration = on_declaration

    def on_for_range_loop(self, node: Node, block: Block) -> None:
        inner = Block(block)
        self.on_declaration(node, inner)
        self.visit([field(node, "right"), field(node, "body")], inner)

    def _signature(self, node: Node, parameters: Node | None, block: Block) -> Overload:
        listed = [each for each in children(parameters) if text_of(each) != "void"]
        fewest = sum(each.type == "parameter_declaration" for each in listed)
        is_open = not listed or "..." in text_of(parameters)  # C's `f()` takes anything
        result = self.value_of(field(node, "type"), None, block)
        most = records.MANY if is_open and (listed or not block.in_type) else len(listed)
        return Overload("", block.scope, result, fewest, most, flags=["declared"])

    def _prototype(self, node: Node, name: Node, parameters: Node, block: Block) -> None:
        dotted = self.type_name(name)[0]
        if dotted and "." not in dotted and dotted != _class_name(block):
            is_pure = text_of(field(node, "default_value")) == "0"  # so it has no body anywhere
            symbol = self.add_symbol(dotted, "method", node, block) if is_pure else ""
            self.add_overload(dotted, block, self._signature(node, parameters, block)._replace(symbol=symbol))

    def on_function_definition(self, node: Node, block: Block) -> None:
        name, parameters = _declared(field(node, "declarator"))
        dotted = self.type_name(name)[0].removeprefix("global::.") if name else ""
        inner = Block(block)
        if parameters is None and block.home is not None:  # misread, as in `MACRO namespace a {}`
            self.visit(children(field(node, "body")), block)
            return
        owner, _, short = dotted.rpartition(".")
        is_constructor = short == (owner.rpartition(".")[2] or _class_name(block))
        if not field(node, "body"):
            if name and parameters and block.home is not None:
                self._prototype(node, name, parameters, block)
            return
        if not field(node, "type") and not owner and not block.in_type:  # `TEST(Till, Opens) { }`
            if short in ("TEST_F", "TEST_P"):  # a method of the fixture
                self.open_scope(inner, receiver=records.typed(name_of(child(parameters))))
            self.visit([field(node, "body")], inner)
            return
        form = "method" if owner or block.in_type else "function"
        symbol = self.add_symbol(
            join(owner, "constructor" if is_constructor else short), form, node, block, field(node, "body")
        )
        inner.owner = symbol or block.owner
        if symbol and not is_constructor:
            self._publish_body(node, dotted, symbol, block)
            if not owner:
                self.add_overload(
                    short, block, self._signature(node, parameters, block)._replace(symbol=symbol, flags=())
                )
        if owner:
            self.open_scope(inner, f"{join(block.home or '', owner)}+", receiver=records.typed(owner))
        self.visit([*children(parameters), child(node, "field_initializer_list"), field(node, "body")], inner)

    def _publish_body(self, node: Node, dotted: str, symbol: str, block: Block) -> None:
        """After `using namespace shop`, `Till::open` may be `shop::Till::open`."""
        homes = [block.home or ""]
        if "." in dotted:
            homes += [each.target for imports in self.imports.values() for each in imports if not each.alias]
        is_static = "static" in map(text_of, children(node, "storage_class_specifier")) and not block.in_type
        for home in homes:
            self.outline[f"body:{join(home, dotted)}"] = symbol
            if not is_static and node.start_byte >= self._private_until:
                self.declares.add(f"c-body:{join(home, dotted)}")
