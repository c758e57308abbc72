"""One Ruby file: its definitions, requires, and the constants and calls in each lexical scope."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from tree_sitter import Node

from kg.model import limits
from kg.scan.languages.ruby.literals import RUBY, arguments, literal
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, check_nesting, line_of, symbols, text_of

# Starts a required path when that is anchored at the file's own folder.
OWN_FOLDER = "\0"

_CONSTANTS = ("constant", "scope_resolution")
_ATTRIBUTES = ("attr", "attr_reader", "attr_accessor", "define_method", "alias_method", "delegate")
_CLASS_MAKERS = {"Struct.new", "Class.new", "Module.new", "Data.define"}
# Their blocks run with another `self`.
_REBINDERS = frozenset(
    {"instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval", "included", "refine"}
)
_BINDERS = frozenset(
    {
        "method_parameters",
        "block_parameters",
        "lambda_parameters",
        "left_assignment_list",
        "exception_variable",
    }
    | {
        "destructured_parameter",
        "destructured_left_assignment",
        "rest_assignment",
        "array_pattern",
        "as_pattern",
    }
)


Kind = Literal["constant", "base", "send", "own", "super", "require"]


class Use(NamedTuple):
    """A constant, a call or a `require` in the code of `symbol`."""

    kind: Kind
    symbol: str
    line: int
    nesting: int  # an index into the file's nestings
    written: str = ""  # the constant, or the required path
    side: str = ""  # of the receiver, as in `_Scope`
    method: str = ""


class Base(NamedTuple):
    how: str  # superclass, include, prepend or extend
    written: str
    nesting: tuple[str, ...]


class _Scope(NamedTuple):
    nesting: tuple[str, ...]  # the enclosing classes and modules by absolute name, innermost first
    variables: dict[str, str]  # the class that each is made from; "" if it has none, or several
    symbol: str = ""
    side: str = "#"  # what `self` is: "#" an instance, "." the class, "?" not known
    defines: str = "#"  # the side on which a `def` here lands
    method: str = ""


def grammar(path: str) -> Grammar:
    return RUBY


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(RUBY, text)
    file = _File()
    file.read(syntax.root)
    outline = {**file.outline, **{f"bases {owner}": bases for owner, bases in file.bases.items()}}
    references = (list(file.nestings), file.uses)
    return Parsed(
        symbols(syntax, file.definitions), outline, references, sorted(file.declares), syntax.problem()
    )


def _constant(node: Node | None) -> str:
    """`A::B` or `::A`, if every part is a constant."""
    parts: list[str] = []
    while node is not None and node.type == "scope_resolution":
        parts.append(text_of(node.child_by_field_name("name")))
        if (node := node.child_by_field_name("scope")) is None:
            return "::".join(["", *reversed(parts)])
    return (
        "::".join([text_of(node), *reversed(parts)]) if node is not None and node.type == "constant" else ""
    )


def _callee(call: Node) -> str:
    return f"{_constant(call.child_by_field_name('receiver'))}.{text_of(call.child_by_field_name('method'))}"


def _made(node: Node) -> str:
    """The class in `Till.new`."""
    constant, _, method = _callee(node).partition(".") if node.type == "call" else ("", "", "")
    return constant if method == "new" else ""


_Next = list[tuple[Node, _Scope]]


class _File:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.outline: dict[str, str] = {}
        self.bases: dict[str, list[Base]] = {}
        self.declares: set[str] = set()
        self.nestings: dict[tuple[str, ...], int] = {}
        self.uses: list[Use] = []
        self._module_functions: set[str] = set()
        self._on_variables: list[tuple[Node, _Scope, str, str]] = []

    def read(self, root: Node) -> None:
        pending = [(root, _Scope((), {}))]
        while pending:
            node, scope = pending.pop()
            visit = _VISITORS.get(node.type)
            following = (
                visit(self, node, scope) if visit else [(child, scope) for child in node.named_children]
            )
            pending += reversed(following)
        for place, scope, variable, name in self._on_variables:  # last, when all assignments are known
            if made := scope.variables[variable]:
                self._note("send", place, scope, made, "#", name)
            else:
                self._note("own", place, scope, "", "?", name)

    def _note(
        self, kind: Kind, node: Node, scope: _Scope, written: str, side: str = "", method: str = ""
    ) -> None:
        nesting = self.nestings.setdefault(scope.nesting, len(self.nestings))
        self.uses.append(Use(kind, scope.symbol, line_of(node), nesting, written, side, method))

    def _declare(self, written: str, scope: _Scope, role: str) -> str:
        """`role` is "class", "value", or "namespace" for one that is opened only to hold others."""
        first, _, rest = written.partition("::")
        same = next((outer for outer in scope.nesting if rest and outer.rpartition("::")[2] == first), None)
        name = rest if not first else f"{same}::{rest}" if same else "::".join([*scope.nesting[:1], written])
        if self.outline.get(f"constant {name}") in (None, "namespace"):
            self.outline[f"constant {name}"] = role
        if role != "namespace":
            self.declares.add(f"ruby-body:{name}")
        parts = name.split("::")[: limits.DEFINITION_NESTING]
        self.declares.update(f"ruby:{'::'.join(parts[: n + 1])}" for n in range(len(parts)))
        return name

    def _open(
        self, node: Node, name_node: Node, parent: Node | None, body: Node | None, scope: _Scope
    ) -> _Next:
        members = [child for child in (body.named_children if body else []) if child.type != "comment"]
        holds_others = (
            members and parent is None and all(child.type in ("class", "module") for child in members)
        )
        name = self._declare(_constant(name_node), scope, "namespace" if holds_others else "class")
        symbol = name.replace("::", ".")
        self.definitions.append(Definition(symbol, "class", node, name_node))
        inner = _Scope((name, *scope.nesting), {}, symbol, side=".")
        following = [(body, inner)] if body else []
        if parent is not None:
            self._base(parent, "superclass", scope._replace(symbol=symbol), name)
            following.insert(0, (parent, scope._replace(symbol=symbol)))
        return following

    def _base(self, node: Node, how: str, scope: _Scope, owner: str) -> None:
        self.bases.setdefault(owner, []).append(Base(how, _constant(node), scope.nesting))
        self._note("base", node, scope, _constant(node))

    def class_or_module(self, node: Node, scope: _Scope) -> _Next:
        name, parent = node.child_by_field_name("name"), node.child_by_field_name("superclass")
        check_nesting(len(scope.nesting), limits.DEFINITION_NESTING)
        if name is None or not _constant(name):
            return [(child, scope._replace(side="?", defines="?")) for child in node.named_children]
        return self._open(
            node, name, parent and parent.named_child(0), node.child_by_field_name("body"), scope
        )

    def singleton_class(self, node: Node, scope: _Scope) -> _Next:
        side = "." if scope.side == "." and text_of(node.child_by_field_name("value")) == "self" else "?"
        return [
            (child, scope._replace(side="?", defines=side, variables={})) for child in node.named_children
        ]

    def method(self, node: Node, scope: _Scope) -> _Next:
        name_node, receiver = node.child_by_field_name("name"), node.child_by_field_name("object")
        name, owner = text_of(name_node), "".join(scope.nesting[:1])
        side = scope.defines
        if receiver is not None:
            is_own = text_of(receiver) in ("self", owner, owner.rpartition("::")[2])
            side = "." if is_own and owner and scope.side == "." else "?"
        inner = scope._replace(variables={}, side=side, defines="?", method=name)
        if side != "?":
            inner = inner._replace(symbol=f"{owner.replace('::', '.')}.{name}".removeprefix("."))
            form = "method" if owner else "function"
            self.definitions.append(
                Definition(inner.symbol, form, node, name_node, node.child_by_field_name("body"))
            )
            for each in {side, "." if owner in self._module_functions else side}:
                self.outline[f"method {owner}{each}{name}"] = inner.symbol
        return [(child, inner) for child in node.named_children if child != name_node]

    def assignment(self, node: Node, scope: _Scope) -> _Next:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return []
        if left.type == "identifier":
            if scope.variables.setdefault(text_of(left), _made(right)) != _made(right):
                scope.variables[text_of(left)] = ""
        elif left.type in _CONSTANTS and _constant(left):
            if right.type == "call" and _callee(right).lstrip(":") in _CLASS_MAKERS:
                parent = next(iter(arguments(right)), None) if _callee(right).endswith("Class.new") else None
                block = right.child_by_field_name("block")
                return self._open(node, left, parent, block and block.child_by_field_name("body"), scope)
            self._declare(_constant(left), scope, "value")
        elif left.type == "call":  # `till.total = 1` calls `total=`
            return [*self._send(left, scope, "="), (right, scope)]
        else:
            return [(left, scope), (right, scope)]
        return [(right, scope)]

    def binder(self, node: Node, scope: _Scope) -> _Next:
        """Parameters and patterns, whose identifiers are variables."""
        following = []
        for child in node.named_children:
            name = child if child.type == "identifier" else child.child_by_field_name("name")
            if name is not None and name.type == "identifier":
                scope.variables[text_of(name)] = ""
            following.append((child, scope))
        return following

    def pattern(self, node: Node, scope: _Scope) -> _Next:
        """`for x in`, `in x` and `in {x:}` bind too."""
        bound = node.child_by_field_name("pattern") or node.child_by_field_name("value")
        bound = bound or node.child_by_field_name("key")
        if bound is not None and bound.type in ("identifier", "hash_key_symbol"):
            scope.variables[text_of(bound)] = ""
        return [(child, scope) for child in node.named_children]

    def identifier(self, node: Node, scope: _Scope) -> _Next:
        name = text_of(node)
        if name == "module_function":
            self._module_functions.update(scope.nesting[:1])
        elif name not in scope.variables and name not in ("private", "protected", "public"):
            self._note("own", node, scope, "", scope.side, name)
        return []

    def constant(self, node: Node, scope: _Scope) -> _Next:
        if name := _constant(node):
            self._note("constant", node, scope, name)
            return []
        return [(child, scope) for child in node.named_children[:-1]]

    def super_(self, node: Node, scope: _Scope) -> _Next:
        self._note("super", node, scope, "", scope.side, scope.method)
        return []

    def ignored(self, node: Node, scope: _Scope) -> _Next:
        return []

    def call(self, node: Node, scope: _Scope) -> _Next:
        name, receiver = text_of(node.child_by_field_name("method")), node.child_by_field_name("receiver")
        given = arguments(node)
        if name == "super" and receiver is None:
            self.super_(node, scope)
        elif not (
            given
            and (receiver is None or _constant(receiver) == "Kernel")
            and self._directive(name, given, scope)
        ):
            return self._send(node, scope)
        return self._inside(node, scope)

    def _directive(self, name: str, given: list[Node], scope: _Scope) -> bool:
        """Calls that shape the program: requires, mixins, generated methods."""
        owner = "".join(scope.nesting[:1])
        in_body = bool(owner) and not scope.method and scope.defines != "?"
        if name in ("require", "load") or (name == "autoload" and len(given) == 2):
            self._note(
                "require", given[-1], scope, _path(given[-1] if name == "autoload" else given[0]) or ""
            )
            return name != "load"
        if name == "require_relative":
            path = _path(given[0]) or ""
            self._note(
                "require",
                given[0],
                scope,
                path if not path or path[0] == OWN_FOLDER else f"{OWN_FOLDER}/{path}",
            )
        elif name in ("include", "prepend", "extend") and in_body:
            for mixin in reversed(given):
                if mixin.type == "self":
                    self.bases.setdefault(owner, []).append(Base("extend", f"::{owner}", ()))
                else:
                    self._base(mixin, "extend" if scope.defines == "." else name, scope, owner)
        elif name in (*_ATTRIBUTES, "module_function") and in_body:
            for method in filter(None, map(literal, given[:1] if name == "alias_method" else given)):
                if name == "module_function":
                    self.outline[f"method {owner}.{method}"] = self.outline.get(
                        f"method {owner}#{method}", ""
                    )
                else:  # it has no symbol, yet it hides an inherited method
                    self.outline.setdefault(f"method {owner}{scope.defines}{method}", "")
        else:
            return name in ("private", "protected", "public", "private_class_method", "private_constant")
        return True

    def _send(self, node: Node, scope: _Scope, suffix: str = "") -> _Next:
        method_node, receiver = node.child_by_field_name("method"), node.child_by_field_name("receiver")
        name, place = (text_of(method_node) or "call") + suffix, method_node or node
        if receiver is None or receiver.type == "self":
            self._note("own", place, scope, "", scope.side, name)
        elif constant := _constant(receiver):
            self._note("send", place, scope, constant, ".", name)
        elif receiver.type == "identifier" and scope.variables.get(text_of(receiver)):
            self._on_variables.append((place, scope, text_of(receiver), name))
        elif made := _made(receiver):
            self._note("send", place, scope, made, "#", name)
        else:
            self._note("own", place, scope, "", "?", name)
        return [*([(receiver, scope)] if receiver else []), *self._inside(node, scope)]

    def _inside(self, call: Node, scope: _Scope) -> _Next:
        following = [(argument, scope) for argument in arguments(call)]
        if block := call.child_by_field_name("block"):
            name = text_of(call.child_by_field_name("method"))
            # A block given to a class-level macro is usually run later, on something else.
            is_macro = not scope.method and call.child_by_field_name("receiver") is None
            is_rebound = is_macro or name in _REBINDERS or _callee(call).lstrip(":") in _CLASS_MAKERS
            following.append((block, scope._replace(side="?", defines="?") if is_rebound else scope))
        return following


def _path(node: Node, depth: int = 0) -> str | None:
    """The value of a constant path expression, such as `File.expand_path("../x", __FILE__)`."""
    if depth > 20:
        return None
    if node.type in ("identifier", "constant"):
        return {"__dir__": OWN_FOLDER, "__FILE__": f"{OWN_FOLDER}/_"}.get(text_of(node))
    if node.type == "string_content":
        return text_of(node)
    is_call = node.type == "call"
    parts = [_path(part, depth + 1) for part in (arguments(node) if is_call else node.named_children)]
    known = [part for part in parts if part is not None]
    if not known or len(known) < len(parts):
        return None
    if not is_call:
        return "".join(known) if node.type in ("string", "interpolation", "binary") else None
    by_function = {
        "File.join": "/".join(known),
        "File.expand_path": "/".join(reversed(known)),
        "File.dirname": f"{known[0]}/..",
    }
    return by_function.get(_callee(node).lstrip(":"))


_VISITORS: dict[str, Callable[[_File, Node, _Scope], _Next]] = {
    "singleton_class": _File.singleton_class,
    "identifier": _File.identifier,
    "super": _File.super_,
    "call": _File.call,
    **dict.fromkeys(("class", "module"), _File.class_or_module),
    **dict.fromkeys(("method", "singleton_method"), _File.method),
    **dict.fromkeys(("assignment", "operator_assignment"), _File.assignment),
    **dict.fromkeys(("for", "in_clause", "match_pattern", "keyword_pattern"), _File.pattern),
    **dict.fromkeys(("alias", "undef"), _File.ignored),
    **dict.fromkeys(_CONSTANTS, _File.constant),
    **dict.fromkeys(_BINDERS, _File.binder),
}
