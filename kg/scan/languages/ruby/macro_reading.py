"""Finding a Ruby file's macros: the calls that a framework reads, and the members that they generate."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from kg.model import names
from kg.scan.frameworks import wiring
from kg.scan.frameworks.table import table_for
from kg.scan.languages.ruby import macros
from kg.scan.languages.ruby.literals import arguments, constant_of, literal
from kg.scan.languages.ruby.macros import Macro
from kg.scan.languages.ruby.references import Value
from kg.scan.languages.ruby.scope import Scope
from kg.scan.syntax import line_of


class Generated(NamedTuple):
    """A field that a macro makes, as `has_many :boats` does."""

    name: str
    node: Node
    name_node: Node
    members: list[str]  # those that stand for it, each with its side
    result: Value | None  # of the first of them


class MacroReader:
    """Collects one file's macros. `nesting_of` gives a scope's index among the file's nestings."""

    def __init__(self, nesting_of: Callable[[Scope], int]) -> None:
        self.found: list[Macro] = []
        self._nesting_of = nesting_of
        self._frameworks = table_for("ruby")

    def subscript(self, node: Node, scope: Scope) -> None:
        holder, *keys = node.named_children
        if self._frameworks.wants(name := constant_of(holder).lstrip(":")):
            nesting = self._nesting_of(scope)
            self.found.append(Macro(True, "", name, scope.symbol, line_of(node), nesting, macros.given(keys)))

    def call(self, call: Node, name: str, scope: Scope) -> list[Generated]:
        """Record a call if a framework reads it, and give the fields that it generates."""
        if not self._frameworks.wants(name):
            return []
        receiver, given, prefix = call.child_by_field_name("receiver"), macros.given(arguments(call)), ""
        is_bare = receiver is None and not scope.method
        holder = constant_of(receiver).lstrip(":") or ("class" if is_bare else "?")
        if scope.routing and receiver is None:
            holder, (given, prefix) = macros.ROUTES, macros.route(name, given, scope.routing)
        elif call.child_by_field_name("block"):
            given.append(wiring.Argument("block"))
        if not self._frameworks.rows("call", holder, name):
            return []
        macro = Macro(
            False, holder, name, scope.symbol, line_of(call), self._nesting_of(scope), given, prefix
        )
        self.found.append(macro)
        return list(self._generated(macro, call, scope)) if scope.nesting and scope.defines != "?" else []

    def _generated(self, macro: Macro, call: Node, scope: Scope) -> Iterator[Generated]:
        named = [each for each in arguments(call) if each.type == "simple_symbol"]
        for node in named:
            field = literal(node) or ""
            given = [wiring.Argument("", [field])]
            usage = wiring.Usage("call", macro.holder, macro.name, names.file(""), 0, given)
            generated = wiring.generated_members(self._frameworks, usage)
            if members := [each if each[0] == "." else scope.defines + each for each in generated]:
                whole = call if len(named) == 1 else node
                yield Generated(field, whole, node, members, self._result(macro, field))

    def _result(self, macro: Macro, field: str) -> Value | None:
        """An association gives a record or a relation, which answers as the class does. So does a scope."""
        result = None
        for row in self._frameworks.rows("call", "class", macro.name):
            if row.gives in ("instance", "same") and row.target_named:
                usual = macros.singular(field) if row.gives == "same" else field
                named = macros.option(macro.arguments, "class_name") or usual
                result = Value(macros.camelized(named), "#" if row.gives == "instance" else ".")
            elif row.gives == "same":
                result = Value("", ".")
        return result
