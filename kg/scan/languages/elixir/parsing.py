"""One Elixir file: its modules and functions, and each name that it uses, with aliases expanded."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tree_sitter import Node

from kg.model import limits
from kg.scan.frameworks.table import table_for
from kg.scan.languages.elixir.literals import ELIXIR, arguments, keywords, literal, pairs, target_of
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, check_nesting, line_of, symbols, text_of

_FUNCTIONS = ("def", "defp", "defmacro", "defmacrop", "defguard", "defguardp", "defdelegate")
_TYPESPECS = frozenset({"spec", "type", "typep", "opaque", "callback", "macrocallback"})
# Written like calls, yet part of the language.
_SYNTAX = frozenset(
    """
    case cond if unless for with try receive fn quote unquote unquote_splicing defstruct defexception super
    """.split()  # noqa: SIM905
)
# The compiler's own attributes, which are no constants.
_RESERVED = frozenset(
    """
    after_compile before_compile behaviour compile deprecated derive describetag dialyzer doc enforce_keys
    external_resource impl moduledoc moduletag on_definition on_load optional_callbacks tag typedoc vsn
    """.split()  # noqa: SIM905
)
_OWN_SCOPE = ("do_block", "stab_clause", "else_block", "rescue_block", "after_block", "catch_block")


Kind = Literal["module", "type", "alias", "directive", "base", "remote", "local", "field"]


class Use(NamedTuple):
    """A module that the code of `symbol` names, or a function that it calls."""

    kind: Kind
    symbol: str
    line: int
    module: str  # for a local call, the module that it is made in
    name: str = ""
    arity: int = 0
    latest_import: int = -1
    texts: Sequence[str] = ()  # for a call that a framework reads: each argument's literal or module, or ""
    prefix: str = ""


class Import(NamedTuple):
    previous: int  # the index of the import that was in force before it, or -1
    module: str
    only: list[str] | None
    but: list[str]


class _Scope:
    """Directives hold from their line to the end of their block."""

    def __init__(self, outer: "_Scope | None" = None) -> None:
        self.module: str = outer.module if outer else ""
        self.symbol: str = outer.symbol if outer else ""
        self.mode: str = outer.mode if outer else "code"  # or "quote", or "type"
        self.aliases: dict[str, str] = outer.aliases if outer else {}
        self.imports: int = outer.imports if outer else -1  # the latest `import` in force
        self.prefix: str = outer.prefix if outer else ""  # of routes, in Phoenix's `scope`
        self.handlers: str = outer.handlers if outer else ""  # and what their modules' names start with
        self._owns_aliases = False

    def alias(self, short: str, module: str) -> None:
        if not self._owns_aliases:
            self.aliases, self._owns_aliases = dict(self.aliases), True
        self.aliases[short] = module

    def inner(self, **changes: str) -> "_Scope":
        scope = _Scope(self)
        vars(scope).update(changes)
        return scope

    def module_of(self, node: Node | None) -> str:
        """The absolute name of a module expression; an Erlang module keeps its colon."""
        if node is None or node.type not in ("alias", "atom", "dot", "identifier"):
            return ""
        first, dot, rest = "".join(text_of(node).split()).partition(".")
        if node.type == "atom":
            return first
        if first == "__MODULE__":
            return self.module + dot + rest if self.module and self.mode != "quote" else ""
        if node.type != "alias":
            return ""
        return rest if first == "Elixir" else self.aliases.get(first, first) + dot + rest


_Next = list[tuple[Node, _Scope]]


def grammar(path: str) -> Grammar:
    return ELIXIR


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(ELIXIR, text)
    file = _File()
    file.read(syntax.root)
    declares = [f"elixir:{key[7:]}" for key in file.outline if key.startswith("module ")]
    references = (file.imports, file.uses)
    return Parsed(symbols(syntax, file.definitions), file.outline, references, declares, syntax.problem())


def _operator(node: Node | None) -> str:
    is_operation = node is not None and node.type.endswith("_operator")
    return text_of(node.child_by_field_name("operator")) if node and is_operation else ""


def _all(nodes: list[Node], scope: _Scope) -> _Next:
    return [(node, scope) for node in nodes]


def _blocks(call: Node) -> list[Node]:
    return [child for child in call.named_children if child.type == "do_block"]


class _File:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.outline: dict[str, str] = {}
        self.imports: list[Import] = []
        self.uses: list[Use] = []
        self._piped: set[int] = set()
        self._fields: dict[str, Definition] = {}  # by their keys in the outline
        self._modules: dict[str, int] = {}  # the index of each one's definition
        self._doc: Node | None = None  # of the next function

    def read(self, root: Node) -> None:
        pending = [(root, _Scope())]
        while pending:
            node, scope = pending.pop()
            pending += reversed(self._visit(node, scope.inner() if node.type in _OWN_SCOPE else scope))
        taken = {definition.name for definition in self.definitions}
        for key, definition in self._fields.items():
            if definition.name not in taken:
                self.definitions.append(definition)
                self.outline[key] = definition.name

    def _note(
        self, kind: Kind, node: Node, scope: _Scope, module: str, name: str = "", arity: int = 0
    ) -> None:
        imports = scope.imports if scope.mode == "code" else -1
        self.uses.append(Use(kind, scope.symbol, line_of(node), module, name, arity, imports))

    def _visit(self, node: Node, scope: _Scope) -> _Next:
        if node.type == "call":
            check_nesting(scope.module.count("."), limits.DEFINITION_NESTING)
            directive = _DIRECTIVES.get(target_of(node)) if arguments(node) and scope.mode != "type" else None
            return directive(self, node, scope) if directive else self._call(node, scope)
        if node.type in ("alias", "dot") and (module := scope.module_of(node)):
            self._note("type" if scope.mode == "type" else "module", node, scope, module)
            return []
        if node.type == "map" and (
            struct := next((c for c in node.named_children if c.type == "struct"), None)
        ):
            module, content = scope.module_of(struct.named_child(0)), node.named_children[-1]
            for holder in (content, *content.named_children[-1:]):
                for key, value in pairs(
                    holder if holder.type == "keywords" else holder.child_by_field_name("right")
                ):
                    self._note("field", value, scope, module, key)
        if node.type == "identifier" and node.id in self._piped:
            self._local(node, scope, text_of(node), 1)
        elif (operator := _operator(node)) == "|>":
            self._piped.add(node.named_children[-1].id)
        elif operator == "@":
            return self._attribute(node.named_children[-1], scope)
        elif operator == "&" and _operator(captured := node.named_children[-1]) == "/":
            function, arity = captured.named_children[0], text_of(captured.named_children[-1])
            if arity.isdecimal() and len(arity) < 4 and function.type in ("identifier", "call"):
                return self._call(function, scope, int(arity))
        return _all(node.named_children, scope)

    def _attribute(self, node: Node, scope: _Scope) -> _Next:
        name = target_of(node)
        if name == "behaviour" and scope.mode == "code":
            self._note("base", node, scope, scope.module_of(next(iter(arguments(node)), None)))
        if name and name not in (*_TYPESPECS, *_RESERVED):
            self._field(f"@{name}", node.parent or node, node.child_by_field_name("target"), scope)
        elif node.type == "identifier" and scope.mode == "code":
            self._note("field", node, scope, scope.module, f"@{text_of(node)}")
        elif name in ("doc", "moduledoc"):
            self._document(name, node, scope)
        inner = scope.inner(mode="type") if name in _TYPESPECS else scope
        return _all(arguments(node), inner) if name else []

    def _document(self, attribute: str, node: Node, scope: _Scope) -> None:
        texts = (
            part for each in arguments(node) for part in each.named_children if part.type == "quoted_content"
        )
        text = next(texts, None)
        if attribute == "doc":
            self._doc = text
        elif (index := self._modules.get(scope.module)) is not None:
            self.definitions[index] = self.definitions[index]._replace(doc=text)

    def _field(self, key: str, node: Node, name: Node | None, scope: _Scope) -> None:
        """Record an attribute, whose key starts with `@`, or a field of the module's struct."""
        if scope.module and scope.mode == "code":
            symbol = f"{scope.module}.{key.removeprefix('@')}"
            self._fields.setdefault(f"field {scope.module}.{key}", Definition(symbol, "field", node, name))

    def struct(self, node: Node, scope: _Scope) -> _Next:
        """`defstruct`, and each field of an Ecto schema."""
        first = arguments(node)[0]
        items = first.named_children if first.type == "list" else [first]
        for item in (
            pair for each in items for pair in (each.named_children if each.type == "keywords" else [each])
        ):
            name = item.named_child(0) if item.type == "pair" else item
            if item.type in ("pair", "atom"):
                self._field(
                    text_of(name).strip(": \n"),
                    item if target_of(node).startswith("def") else node,
                    name,
                    scope,
                )
        return self._call(node, scope)

    def _local(self, node: Node, scope: _Scope, name: str, arity: int) -> None:
        if name not in _SYNTAX and scope.mode != "type":
            # Quoted code runs in whichever module expands it.
            self._note("local", node, scope, scope.module if scope.mode == "code" else "", name, arity)

    def _call(self, node: Node, scope: _Scope, arity: int | None = None) -> _Next:
        given, blocks = arguments(node), _blocks(node)
        if arity is None:
            arity = len(given) + len(blocks) + (node.id in self._piped)
        target = node.child_by_field_name("target") or node
        if target.type == "identifier":
            self._local(node, scope, name := text_of(target), arity)
            self._note_texts(name, given, scope)
            if name == "scope" and blocks and given:
                handlers = (scope.module_of(each) for each in given if each.type == "alias")
                scope = scope.inner(
                    prefix=scope.prefix + literal(given[0]).rstrip("/"),
                    handlers=".".join(filter(None, [scope.handlers, *handlers])),
                )
            if name == "quote" or (name.startswith("unquote") and scope.mode == "quote"):
                scope = scope.inner(mode="quote" if name == "quote" else "code")
            return _all(given + blocks, scope)
        left, right = target.child_by_field_name("left"), target.child_by_field_name("right")
        module = scope.module_of(left) if target.type == "dot" else ""
        if module and scope.mode != "type":
            self._note("remote", right or node, scope, module, text_of(right), arity)
            self._note_texts(text_of(right), given, scope)
        elif scope.mode != "type" and any(child.type == "arguments" for child in node.named_children):
            self._note("remote", node, scope, "", text_of(right)[:60], arity)
        elif scope.mode != "type" and right is not None:
            self._note("field", right, scope, "", text_of(right))
        return _all([left if left is not None and target.type == "dot" else target, *given, *blocks], scope)

    def _note_texts(self, name: str, given: list[Node], scope: _Scope) -> None:
        """Add the arguments to the call that was just noted, if a framework may read them."""
        if table_for("elixir").wants(name) and self.uses and self.uses[-1].name == name:
            modules = [".".join(filter(None, [scope.handlers, scope.module_of(each)])) for each in given]
            texts = [
                module if each.type == "alias" else literal(each)
                for each, module in zip(given, modules, strict=True)
            ]
            self.uses[-1] = self.uses[-1]._replace(texts=texts, prefix=scope.prefix)

    def module(self, node: Node, scope: _Scope) -> _Next:
        first, *rest = arguments(node)
        name, following = scope.module_of(first), []
        if target_of(node) == "defimpl":
            subject = keywords(rest[0]).get("for") if rest else None
            subjects = (
                subject.named_children[:1] if subject is not None and subject.type == "list" else [subject]
            )
            owner = scope.module_of(next(iter(subjects), None)) if subject is not None else scope.module
            name, following = name and owner and f"{name}.{owner}", [first]
        elif scope.module and first.type == "alias" and not text_of(first).startswith("Elixir."):
            head = text_of(first).partition(".")[0]
            name = f"{scope.module}.{text_of(first)}"
            scope.alias(head, f"{scope.module}.{head}")
        if not name or scope.mode == "quote":
            return _all([*following, *rest, *_blocks(node)], scope.inner(module="", mode="quote"))
        name = name.lstrip(":")
        self._modules[name] = len(self.definitions)
        self.definitions.append(
            Definition(
                name,
                "type" if target_of(node) == "defprotocol" else "class",
                node,
                first,
                next(iter(_blocks(node)), None),
            )
        )
        self.outline[f"module {name}"] = name
        inner = scope.inner(module=name, symbol=name)
        if following:
            self._note("base", first, inner, scope.module_of(first))
        return _all([*following, *rest, *_blocks(node)], inner)

    def function(self, node: Node, scope: _Scope) -> _Next:
        head, *rest = arguments(node)
        guards = []
        if _operator(head) == "when":
            head, *guards = head.named_children
        name_node = head.child_by_field_name("target") or head
        name, parameters, inner = text_of(name_node), arguments(head), scope.inner()
        if name_node.type == "identifier" and name != "unquote" and scope.module and scope.mode == "code":
            inner.symbol = f"{scope.module}.{name}"
            body = next(iter([*(c for block in _blocks(node) for c in block.named_children), *rest]), None)
            self.definitions.append(Definition(inner.symbol, "function", node, name_node, body, self._doc))
            self._doc = None
            optional = sum(_operator(parameter) == "\\\\" for parameter in parameters)
            for arity in range(len(parameters) - optional, len(parameters) + 1):
                self.outline[f"function {inner.symbol}/{arity}"] = (
                    "private" if target_of(node)[-1] == "p" else "public"
                )
        elif name_node.type != "identifier":
            parameters = head.named_children if head.type != "call" else [name_node, *parameters]
        if target_of(node) == "defdelegate" and rest and "to" in (given := keywords(rest[-1])):
            real = text_of(given["as"]).lstrip(":") if "as" in given else name
            self._note("remote", node, inner, scope.module_of(given["to"]), real, len(parameters))
        return _all([*parameters, *guards, *rest, *_blocks(node)], inner)

    def directive(self, node: Node, scope: _Scope) -> _Next:
        """`alias`, `import`, `require` and `use`."""
        first, *rest = arguments(node)
        kind, given = target_of(node), keywords(rest[0]) if rest else {}
        modules = [(scope.module_of(first), first)]
        if first.type == "dot" and (group := first.named_children[-1]).type == "tuple":
            base = scope.module_of(first.named_children[0])
            modules = [
                (base and f"{base}.{text_of(part)}", part)
                for part in group.named_children
                if part.type == "alias"
            ]
        for module, place in modules:
            self._note("alias" if kind == "alias" else "directive", place, scope, module)
            if kind == "alias" or (kind == "require" and "as" in given):
                scope.alias(
                    text_of(given.get("as")) or (module or text_of(place)).rpartition(".")[2], module or "?"
                )
            elif kind == "import":
                only, but = (
                    [f"{k}/{text_of(v)}" for k, v in pairs(given.get(key))] for key in ("only", "except")
                )
                is_listed = "only" in given and given["only"].type == "list"
                self.imports.append(Import(scope.imports, module, only if is_listed else None, but))
                scope.imports = len(self.imports) - 1
            elif kind == "use":
                self._note("remote", place, scope, module, "__using__", 1)
        return _all(rest, scope) if kind == "use" else []


_DIRECTIVES = {
    **dict.fromkeys(("defmodule", "defprotocol", "defimpl"), _File.module),
    **dict.fromkeys(
        ("defstruct", "defexception", "field", "belongs_to", "has_one", "has_many"), _File.struct
    ),
    **dict.fromkeys(_FUNCTIONS, _File.function),
    **dict.fromkeys(("alias", "import", "require", "use"), _File.directive),
}
