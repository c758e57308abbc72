"""The definitions and calls of C and C++. A macro is not expanded: one with parameters is a function."""

import re
from collections.abc import Mapping, Sequence

from tree_sitter import Node

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.expressions import Part
from kg.scan.languages.scoped.nodes import blank, child, children, field, has_token, name_of
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Overload, Rules, Step, join
from kg.scan.languages.scoped.walker import Walker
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
# A name in a macro's text, unless it is in a string or a comment, is a member, or is pasted to another.
_WORD = re.compile(r'"(?:\\.|[^"\\])*"?|/[/*].*|(?:\.|->|#)\s*\w+|\w+\s*#(?=#)|\b([A-Za-z_]\w*)|\w+')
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


def _explicit(written: Node | None) -> Node | None:
    return None if written is None or written.type == "placeholder_type_specifier" else written


def _class_name(block: Block) -> str:
    """The name that a constructor has here; "" outside a class."""
    return (block.home or "").rpartition(".")[2] if block.in_type else ""


class CodeWalker(Walker):
    platform = "c"
    rules = Rules("cpp", relative_names=True, calls_construct=True, functions_are_values=True)
    names = frozenset({"identifier"})
    chains = frozenset(
        {"identifier", "qualified_identifier", "call_expression", "new_expression", "field_expression"}
    )
    types = frozenset({"type_identifier", "template_type"})
    type_arguments = "template_argument_list"
    blocks = frozenset({"compound_statement", "for_statement", "lambda_expression", "catch_clause"})
    skipped = frozenset({"preproc_include", "friend_declaration", "attribute_specifier"})

    def type_name(self, node: Node) -> tuple[str, Sequence[Node]]:
        parts: list[str] = []
        inside: list[Node] = []
        rest: Node | None = field(node, "type") if node.type == "type_descriptor" else node
        while rest is not None and rest.type not in _SIMPLE:
            if rest.type == "qualified_identifier":
                scope = field(rest, "scope")
                parts.append(name_of(field(scope, "name") or scope) if scope else "global::")
            elif rest.type not in (*_TEMPLATES, *_RECORDS):
                return "", ()
            inside += children(rest, "template_argument_list")
            rest = field(rest, "name")
        return (".".join([*parts, "".join(name_of(rest).split())]), inside) if rest else ("", ())

    def type_parameters(self, definition: Node) -> Mapping[str, Sequence[Node | None]]:
        template = (
            definition.parent
            if definition.parent and definition.parent.type == "template_declaration"
            else None
        )
        return {
            name_of(child(each, "type_identifier")): () for each in children(field(template, "parameters"))
        }

    def value_of(self, type_node: Node | None, initial: Node | None, block: Block) -> Chain:
        return super().value_of(_explicit(type_node), initial, block)

    def part(self, node: Node) -> Part | None:
        if node.type == "this":
            return Part(None, Step("this", records.SELF))
        if node.type == "parenthesized_expression" or (
            has_token(node, "&") and node.type == "pointer_expression"
        ):
            return Part(child(node), None, children(node)[1:])
        if node.type == "pointer_expression":
            return Part(child(node), Step("operator*", records.THROUGH))
        if node.type == "subscript_expression":
            return Part(child(node), Step("operator[]", records.THROUGH), children(node)[1:])
        if node.type == "cast_expression":
            return Part(None, None, children(node), written=field(node, "type"))
        if node.type == "template_function":
            return Part(field(node, "name"), None, [field(node, "arguments")])
        if node.type == "field_expression" and (name := field(node, "field")):
            step = self.bare(field(name, "name") or name)
            return Part(field(node, "argument"), step, through="operator->" if has_token(node, "->") else "")
        if node.type == "qualified_identifier" and (dotted := self.type_name(node)[0]):
            return Part(None, Step(dotted, line=line_of(node)), self.type_name(node)[1])
        callee, arguments = field(node, "function") or field(node, "type"), children(field(node, "arguments"))
        if node.type not in ("call_expression", "new_expression") or callee is None:
            return None
        dotted, types, _ = self.shape(callee)
        if dotted in _CASTS:
            return Part(None, UNKNOWN[0], [*types, *arguments], written=types[0] if types else None)
        if node.type == "call_expression":
            return Part(callee, Step("", records.CALL, len(arguments)), arguments, arguments, types)
        step = Step(dotted, records.NEW, line=line_of(callee)) if dotted else UNKNOWN[0]
        return Part(None, step, [*types, *arguments], types=types)

    def without_locals(self, steps: Chain, position: int, block: Block) -> tuple[Chain, str]:
        """`a::b` arrives as one name."""
        first, *others = steps
        if first.mode == records.NAME and "." in first.name:
            steps = [*(first._replace(name=each) for each in first.name.split(".")), *others]
        return super().without_locals(steps, position, block)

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
        names = (name_of(child(each, "type_identifier")) for each in children(field(node, "parameters")))
        inner.types |= {name: (Step(name, records.VARIABLE),) for name in names}
        self.descend(node, inner, field(node, "parameters"))

    def on_class_specifier(self, node: Node, block: Block, name: str = "") -> None:
        if (body := field(node, "body")) is None:
            self.name_type(field(node, "name"), block)
            return
        name = name or self.type_name(node)[0]
        bases = children(
            child(node, "base_class_clause"), "type_identifier", "qualified_identifier", "template_type"
        )
        inner = self.define_type(node, block, name, bases)
        for constant in children(body, "enumerator"):
            self._enumerator(constant, node, inner, block)
        self.visit(children(body), inner)

    def _enumerator(self, constant: Node, enum: Node, inner: Block, outer: Block) -> None:
        """It is a member of its enum. Unless that is an `enum class`, it needs no qualifier."""
        name = field(constant, "name")
        symbol = self.define_value(name, inner if inner.symbol else outer, definition=constant)
        if symbol and inner.symbol and not has_token(enum, "class") and outer.home is not None:
            self.add_value(name_of(name), outer, UNKNOWN, symbol)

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
        name, body = field(node, "name"), field(node, "value")
        if node.type == "preproc_def":
            root.owner = self.define_value(name, root, definition=node if body else None)
        else:
            root = self.define_function(node, root, name_of(name), body=body)
        parameters = set(map(text_of, children(field(node, "parameters"))))
        for offset, line in enumerate(
            text_of(body).split("\n")
        ):  # its text is not parsed, so all are mentions
            for word in sorted({*_WORD.findall(line)} - {"", *parameters}):
                self.refer([Step(word, line=line_of(body or node) + offset)], root)

    on_preproc_def = on_preproc_function_def

    def on_declaration(self, node: Node, block: Block) -> None:
        written = field(node, "type")
        self.visit([written], block)
        declarators = node.children_by_field_name("declarator")
        for declarator in declarators:
            name, parameters = _declared(declarator)
            if name is not None and parameters is not None and block.home is not None:
                self._prototype(node, name, parameters, block)
                self.visit(children(parameters), Block(block))
                continue
            initial = field(declarator, "value") or field(node, "default_value")
            if name is not None and name.type in _SIMPLE and not (parameters and self.path.endswith(".c")):
                self._variable(
                    node,
                    node if len(declarators) == 1 else declarator,
                    name,
                    self.value_of(written, initial, block),
                    block,
                )
            if (parameters or (initial and initial.type == "argument_list")) and not self.path.endswith(".c"):
                self.name_type(written, block, records.NEW)  # `Till till(cash);`
            self.visit([initial], block)

    def _variable(self, declaration: Node, definition: Node, name: Node, value: Chain, block: Block) -> None:
        """An `extern` one is defined elsewhere, and found as a function's body is."""
        storage = [text_of(each) for each in children(declaration, "storage_class_specifier")]
        if "extern" in storage:
            self.define_value(name, block, value, flags=["declared"])
        elif (symbol := self.define_value(name, block, value, definition=definition)) and not block.in_type:
            self._publish_body(declaration, name_of(name), symbol, block)

    on_field_declaration = on_parameter_declaration = on_optional_parameter_declaration = on_declaration

    def on_for_range_loop(self, node: Node, block: Block) -> None:
        inner = Block(block)
        value = self.element_of(_explicit(field(node, "type")), field(node, "right"), block)
        self.define_value(_declared(field(node, "declarator"))[0], inner, value)
        self.visit([field(node, "type"), field(node, "right"), field(node, "body")], inner)

    def _signature(self, node: Node, parameters: Node | None, block: Block) -> Overload:
        listed = [each for each in children(parameters) if text_of(each) != "void"]
        fewest = sum(each.type == "parameter_declaration" for each in listed)
        is_open = not listed or "..." in text_of(parameters)  # C's `f()` takes anything
        result = self.value_of(field(node, "type"), None, block)
        most = records.MANY if is_open and (listed or not block.in_type) else len(listed)
        return Overload(
            "",
            block.scope,
            result,
            fewest,
            most,
            flags=["declared"],
            variables=list(self.type_parameters(node)),
            parameters=[self.written(field(each, "type"), block) for each in listed[:4]],
        )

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
        self.visit(
            [
                field(node, "type"),
                *children(parameters),
                child(node, "field_initializer_list"),
                field(node, "body"),
            ],
            inner,
        )

    def on_field_initializer(self, node: Node, block: Block) -> None:
        """It names a field, or a base whose constructor it calls."""
        if (named := child(node)) and (name := self.type_name(named)[0].rpartition(".")[2]):
            is_base = name[0].isupper() and not name.isupper()
            step = Step(name, records.NEW if is_base else records.NAME, line=line_of(node))
            self.refer([step] if is_base else [*records.THIS, step], block)
        self.visit(children(node)[1:], block)

    def on_initializer_pair(self, node: Node, block: Block) -> None:
        """In `struct till t = {.cash = 1}`, the field is of the declared type."""
        name, listed = child(child(node, "field_designator")), node.parent
        if name and listed:
            self.refer([*self.expected(listed.id), self.bare(name)], block)
        self.visit([field(node, "value")], block)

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
