"""One Ruby file: its definitions, requires, and the constants and calls in each lexical scope."""

from collections.abc import Callable, Sequence

from tree_sitter import Node

from kg.model import limits
from kg.scan.languages.ruby import macros
from kg.scan.languages.ruby.literals import RUBY, arguments, callee_of, constant_of, literal
from kg.scan.languages.ruby.macro_reading import MacroReader
from kg.scan.languages.ruby.macros import Routing
from kg.scan.languages.ruby.paths import OWN_FOLDER, required_path
from kg.scan.languages.ruby.references import Base, Kind, References, Use, Value
from kg.scan.languages.ruby.scope import Scope
from kg.scan.languages.ruby.values import Values
from kg.scan.reader import Parsed
from kg.scan.syntax import Definition, Grammar, Syntax, check_nesting, line_of, symbols, text_of

_CONSTANTS = ("constant", "scope_resolution")
_HIDDEN_METHODS = ("define_method", "alias_method", "delegate")
_CLASS_MAKERS = {"Struct.new", "Class.new", "Module.new", "Data.define"}
# Their blocks run with another `self`.
_REBINDERS = frozenset(
    {"instance_eval", "instance_exec", "class_eval", "class_exec", "module_eval", "included", "refine"}
)
_BINDERS = (
    *("method_parameters", "block_parameters", "lambda_parameters", "destructured_parameter"),
    *("left_assignment_list", "destructured_left_assignment", "rest_assignment"),
    *("exception_variable", "array_pattern", "as_pattern"),
)
_DECLARATIONS = (
    *("attr", "attr_reader", "attr_accessor"),
    *("private", "protected", "public", "private_class_method", "private_constant"),
)


def grammar(path: str) -> Grammar:
    return RUBY


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(RUBY, text)
    file = _File()
    file.read(syntax.root, Routing() if "config/routes/" in path else None)
    outline = {
        **file.outline,
        **file.results,
        **{f"bases {owner}": bases for owner, bases in file.bases.items()},
    }
    references = References(list(file.nestings), file.uses, file.macros.found)
    return Parsed(
        symbols(syntax, file.definitions), outline, references, sorted(file.declares), syntax.problem()
    )


_Next = list[tuple[Node, Scope]]


class _File:
    def __init__(self) -> None:
        self.definitions: list[Definition] = []
        self.outline: dict[str, str] = {}
        self.bases: dict[str, list[Base]] = {}
        self.declares: set[str] = set()
        self.nestings: dict[tuple[str, ...], int] = {}
        self.uses: list[Use] = []
        self.macros = MacroReader(self._nesting)
        self.results: dict[str, tuple[Value, tuple[str, ...]]] = {}  # of methods, each with its nesting
        self._module_functions: set[str] = set()
        # By symbol, each with its keys in the outline.
        self._fields: dict[str, tuple[Definition, list[str]]] = {}
        self._sends: list[tuple[Node, Node, Scope, str]] = []
        self._returned: dict[str, tuple[Node, Scope]] = {}
        self._values = Values()

    def read(self, root: Node, routing: Routing | None) -> None:
        pending = [(root, Scope((), {}, routing=routing))]
        while pending:
            node, scope = pending.pop()
            visit = _VISITORS.get(node.type)
            following = (
                visit(self, node, scope) if visit else [(child, scope) for child in node.named_children]
            )
            pending += reversed(following)
        # These come last, when all assignments and methods are known.
        for place, receiver, scope, name in self._sends:
            written, side, via = self._values.of(receiver, scope) or Value("", "?")
            self._note("send" if written or via else "own", place, scope, written, side, name, via)
        for key, (node, scope) in self._returned.items():
            if value := self._values.of(node, scope):
                self.results[f"result {key}"] = value, scope.nesting
        taken = {definition.name for definition in self.definitions}
        for symbol, (definition, keys) in self._fields.items():
            for key in keys:  # with no symbol, a member still hides an inherited one
                self.outline.setdefault(key, "" if symbol in taken else symbol)
            if symbol not in taken:
                self.definitions.append(definition)
                self.outline[f"field {symbol}"] = symbol

    def _nesting(self, scope: Scope) -> int:
        return self.nestings.setdefault(scope.nesting, len(self.nestings))

    def _note(
        self,
        kind: Kind,
        node: Node,
        scope: Scope,
        written: str,
        side: str = "",
        method: str = "",
        via: Sequence[str] = (),
    ) -> None:
        self.uses.append(
            Use(kind, scope.symbol, line_of(node), self._nesting(scope), written, side, method, via)
        )

    def _add_field(
        self, name: str, node: Node, name_node: Node, scope: Scope, members: Sequence[str]
    ) -> None:
        """Record a field with the members that stand for it, each with its side."""
        symbol = f"{scope.nesting[0].replace('::', '.')}.{name}"
        _, keys = self._fields.setdefault(symbol, (Definition(symbol, "field", node, name_node), []))
        keys += [f"method {scope.nesting[0]}{member}" for member in members]

    def _declare(self, written: str, scope: Scope, role: str) -> str:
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
        self, node: Node, name_node: Node, parent: Node | None, body: Node | None, scope: Scope
    ) -> _Next:
        members = [child for child in (body.named_children if body else []) if child.type != "comment"]
        holds_others = (
            members and parent is None and all(child.type in ("class", "module") for child in members)
        )
        name = self._declare(constant_of(name_node), scope, "namespace" if holds_others else "class")
        symbol = name.replace("::", ".")
        self.definitions.append(Definition(symbol, "class", node, name_node))
        inner = Scope((name, *scope.nesting), {}, symbol, side=".")
        following = [(body, inner)] if body else []
        if parent is not None:
            self._base(parent, "superclass", scope._replace(symbol=symbol), name)
            following.insert(0, (parent, scope._replace(symbol=symbol)))
        return following

    def _base(self, node: Node, how: str, scope: Scope, owner: str) -> None:
        self.bases.setdefault(owner, []).append(Base(how, constant_of(node), scope.nesting))
        self._note("base", node, scope, constant_of(node))

    def class_or_module(self, node: Node, scope: Scope) -> _Next:
        name, parent = node.child_by_field_name("name"), node.child_by_field_name("superclass")
        check_nesting(len(scope.nesting), limits.DEFINITION_NESTING)
        if name is None or not constant_of(name):
            return [(child, scope._replace(side="?", defines="?")) for child in node.named_children]
        return self._open(
            node, name, parent and parent.named_child(0), node.child_by_field_name("body"), scope
        )

    def singleton_class(self, node: Node, scope: Scope) -> _Next:
        side = "." if scope.side == "." and text_of(node.child_by_field_name("value")) == "self" else "?"
        return [
            (child, scope._replace(side="?", defines=side, variables={})) for child in node.named_children
        ]

    def method(self, node: Node, scope: Scope) -> _Next:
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
            if body := node.child_by_field_name("body"):
                last = (
                    body.named_children[-1] if body.type == "body_statement" and body.named_children else body
                )
                self._returned[f"{owner}{side}{name}"] = last, inner
        return [(child, inner) for child in node.named_children if child != name_node]

    def assignment(self, node: Node, scope: Scope) -> _Next:
        left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
        if left is None or right is None:
            return []
        if left.type == "identifier":
            scope.variables.setdefault(text_of(left), []).append(right)
        elif left.type == "instance_variable" and scope.nesting and scope.side != "?":
            self._values.assign(text_of(left), right, scope)
            self._add_field(text_of(left)[1:], node, left, scope, [scope.side + text_of(left)])
            return [(left, scope), (right, scope)]
        elif left.type in _CONSTANTS and constant_of(left):
            if right.type == "call" and callee_of(right).lstrip(":") in _CLASS_MAKERS:
                parent = (
                    next(iter(arguments(right)), None) if callee_of(right).endswith("Class.new") else None
                )
                block = right.child_by_field_name("block")
                return self._open(node, left, parent, block and block.child_by_field_name("body"), scope)
            symbol = self._declare(constant_of(left), scope, "value").replace("::", ".")
            self._fields.setdefault(
                symbol, (Definition(symbol, "field" if "." in symbol else "variable", node, left), [])
            )
        elif left.type == "call":  # `till.total = 1` calls `total=`
            return [*self._send(left, scope, "="), (right, scope)]
        else:
            return [(left, scope), (right, scope)]
        return [(right, scope)]

    def binder(self, node: Node, scope: Scope) -> _Next:
        """Parameters and patterns, whose identifiers are variables."""
        following = []
        for child in node.named_children:
            name = child if child.type == "identifier" else child.child_by_field_name("name")
            if name is not None and name.type == "identifier":
                scope.variables[text_of(name)] = [None]
            following.append((child, scope))
        return following

    def pattern(self, node: Node, scope: Scope) -> _Next:
        """`for x in`, `in x` and `in {x:}` bind too."""
        bound = node.child_by_field_name("pattern") or node.child_by_field_name("value")
        bound = bound or node.child_by_field_name("key")
        if bound is not None and bound.type in ("identifier", "hash_key_symbol"):
            scope.variables[text_of(bound)] = [None]
        return [(child, scope) for child in node.named_children]

    def identifier(self, node: Node, scope: Scope) -> _Next:
        name = text_of(node)
        if name == "module_function":
            self._module_functions.update(scope.nesting[:1])
        elif name not in scope.variables and name not in ("private", "protected", "public"):
            self._note("own", node, scope, "", scope.side, name)
        return []

    def constant(self, node: Node, scope: Scope) -> _Next:
        if name := constant_of(node):
            self._note("constant", node, scope, name)
            return []
        return [(child, scope) for child in node.named_children[:-1]]

    def instance_variable(self, node: Node, scope: Scope) -> _Next:
        if scope.nesting and scope.side != "?":
            self._note("field", node, scope, "", scope.side, text_of(node))
        return []

    def element_reference(self, node: Node, scope: Scope) -> _Next:
        self.macros.subscript(node, scope)
        return [(child, scope) for child in node.named_children]

    def super_(self, node: Node, scope: Scope) -> _Next:
        self._note("super", node, scope, "", scope.side, scope.method)
        return []

    def ignored(self, node: Node, scope: Scope) -> _Next:
        return []

    def call(self, node: Node, scope: Scope) -> _Next:
        name, receiver = text_of(node.child_by_field_name("method")), node.child_by_field_name("receiver")
        given = arguments(node)
        for field in self.macros.call(node, name, scope):
            self._add_field(field.name, field.node, field.name_node, scope, field.members)
            if field.result:
                self.results[f"result {scope.nesting[0]}{field.members[0]}"] = field.result, scope.nesting
        if name == "super" and receiver is None:
            self.super_(node, scope)
        elif not (
            given
            and (receiver is None or constant_of(receiver) == "Kernel")
            and self._directive(name, given, scope)
        ):
            return self._send(node, scope)
        return self._inside(node, scope)

    def _directive(self, name: str, given: list[Node], scope: Scope) -> bool:
        """Calls that shape the program: requires, mixins, generated methods."""
        owner = "".join(scope.nesting[:1])
        in_body = bool(owner) and not scope.method and scope.defines != "?"
        if name in ("require", "load") or (name == "autoload" and len(given) == 2):
            path = required_path(given[-1] if name == "autoload" else given[0]) or ""
            self._note("require", given[-1], scope, path)
            return name != "load"
        if name == "require_relative":
            path = required_path(given[0]) or ""
            anchored = path if not path or path[0] == OWN_FOLDER else f"{OWN_FOLDER}/{path}"
            self._note("require", given[0], scope, anchored)
        elif name in ("include", "prepend", "extend") and in_body:
            for mixin in reversed(given):
                if mixin.type == "self":
                    self.bases.setdefault(owner, []).append(Base("extend", f"::{owner}", ()))
                else:
                    self._base(mixin, "extend" if scope.defines == "." else name, scope, owner)
        elif name in (*_HIDDEN_METHODS, "module_function") and in_body:
            for method in filter(None, map(literal, given[:1] if name == "alias_method" else given)):
                if name == "module_function":
                    self.outline[f"method {owner}.{method}"] = self.outline.get(
                        f"method {owner}#{method}", ""
                    )
                else:  # it has no symbol, yet it hides an inherited method
                    self.outline.setdefault(f"method {owner}{scope.defines}{method}", "")
        else:
            return name in _DECLARATIONS
        return True

    def _send(self, node: Node, scope: Scope, suffix: str = "") -> _Next:
        method_node, receiver = node.child_by_field_name("method"), node.child_by_field_name("receiver")
        name, place = (text_of(method_node) or "call") + suffix, method_node or node
        if receiver is None or receiver.type == "self":
            self._note("own", place, scope, "", scope.side, name)
        else:
            self._sends.append((place, receiver, scope, name))
        return [*([(receiver, scope)] if receiver else []), *self._inside(node, scope)]

    def _inside(self, call: Node, scope: Scope) -> _Next:
        following = [(argument, scope) for argument in arguments(call)]
        if block := call.child_by_field_name("block"):
            name = text_of(call.child_by_field_name("method"))
            # A block given to a class-level macro is usually run later, on something else.
            is_macro = not scope.method and call.child_by_field_name("receiver") is None
            is_rebound = is_macro or name in _REBINDERS or callee_of(call).lstrip(":") in _CLASS_MAKERS
            if scope.routing:
                scope = scope._replace(routing=macros.inside(name, call, scope.routing))
            elif name in ("draw", "append") and text_of(call.child_by_field_name("receiver")).endswith(
                "routes"
            ):
                scope = scope._replace(routing=Routing())
            following.append((block, scope._replace(side="?", defines="?") if is_rebound else scope))
        return following


_VISITORS: dict[str, Callable[[_File, Node, Scope], _Next]] = {
    "singleton_class": _File.singleton_class,
    "identifier": _File.identifier,
    "super": _File.super_,
    "call": _File.call,
    "instance_variable": _File.instance_variable,
    "element_reference": _File.element_reference,
    **dict.fromkeys(("class", "module"), _File.class_or_module),
    **dict.fromkeys(("method", "singleton_method"), _File.method),
    **dict.fromkeys(("assignment", "operator_assignment"), _File.assignment),
    **dict.fromkeys(("for", "in_clause", "match_pattern", "keyword_pattern"), _File.pattern),
    **dict.fromkeys(("alias", "undef"), _File.ignored),
    **dict.fromkeys(_CONSTANTS, _File.constant),
    **dict.fromkeys(_BINDERS, _File.binder),
}
