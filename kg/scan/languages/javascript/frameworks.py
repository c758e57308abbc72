"""The part of the walk that keeps whatever a row of the frameworks' table may apply to."""

from collections.abc import Iterator
from functools import partial

from tree_sitter import Node

from kg.scan.languages.inference.terms import UNKNOWN, Op, Term
from kg.scan.languages.inference.usages import Candidate, Given
from kg.scan.languages.inference.walk import Scope
from kg.scan.languages.javascript.modules import Modules
from kg.scan.languages.javascript.nodes import (
    FUNCTIONS,
    METHODS,
    arguments_of,
    callee_of,
    key_node,
    key_of,
    last_name,
    pattern_parts,
    string_of,
    unwrapped,
)
from kg.scan.syntax import parts, text_of

_MOST_ARGUMENTS = 32


def _literals(node: Node) -> list[str]:
    return list(filter(None, map(string_of, parts(node) if node.type == "array" else [node])))


def _owner_name(node: Node) -> str:
    owner = node.child_by_field_name("object")
    return text_of(owner) if owner is not None and owner.type == "meta_property" else last_name(owner)


class Frameworks(Modules):
    def note_call(self, node: Node, callee: Node, scope: Scope) -> None:
        name, parent = last_name(callee), node.parent if self.wiring.table.wants(last_name(callee)) else None
        if parent is None:
            return
        is_decorator = parent.type == "decorator"
        self.wiring.candidates.append(
            Candidate(
                "decorator" if is_decorator else "call",
                name,
                callee.child_by_field_name("property") or callee,
                _owner_name(callee),
                partial(self.value, callee, scope),
                partial(self._arguments, node, scope),
                partial(self.value, node, scope),
            )
        )

    def _arguments(self, call: Node, scope: Scope) -> Iterator[Given]:
        """The keys of an object literal are keywords."""
        for argument in arguments_of(call)[:_MOST_ARGUMENTS]:
            yield Given("", _literals(argument), self._code(argument, scope))
            for member in parts(argument)[:_MOST_ARGUMENTS] if argument.type == "object" else ():
                value = member.child_by_field_name("value") or member
                if key := key_of(key_node(member)):
                    yield Given(key, _literals(value), self._code(value, scope))

    def _code(self, node: Node, scope: Scope) -> Term:
        """The code that an argument names, through `wrap(handler)`, `handler.bind(this)` and `make()`."""
        node = unwrapped(node)
        while node.type == "call_expression" and (callee := callee_of(node)):
            given = [
                one
                for one in arguments_of(node)
                if one.type in (*FUNCTIONS, "identifier", "member_expression")
            ]
            if last_name(callee) == "bind":
                node = parts(callee)[0]
            elif given and (
                given[-1].type in FUNCTIONS
                or self.terms.rows[self.value(given[-1], scope)].op in (Op.LOCAL, Op.MEMBER)
            ):
                node = given[-1]
            else:
                node = callee
        is_code = node.type in (
            *FUNCTIONS,
            *METHODS,
            "identifier",
            "shorthand_property_identifier",
            "member_expression",
        )
        return self.value(node, scope) if is_code else UNKNOWN

    def note_key(self, node: Node, holder: Node, scope: Scope) -> None:
        """`holder.KEY` or `holder["KEY"]`."""
        if holder.type == "member_expression" and self.wiring.table.wants(last_name(holder)):
            self._note_member(parts(node)[-1], holder, scope)

    def note_destructured(self, declaration: Node, scope: Scope) -> None:
        """`const { KEY } = holder`."""
        for declarator in parts(declaration):
            holder = declarator.child_by_field_name("value")
            if (
                holder is not None
                and holder.type == "member_expression"
                and self.wiring.table.wants(last_name(holder))
            ):
                for part in pattern_parts(declarator.child_by_field_name("name")):
                    if part.is_key:
                        self._note_member(part.node, holder, scope)

    def _note_member(self, key: Node, holder: Node, scope: Scope) -> None:
        given = [Given("", [key_of(key)])]
        callee = partial(self.value, holder, scope)
        self.wiring.candidates.append(
            Candidate("member", last_name(holder), key, _owner_name(holder), callee, lambda: given)
        )

    def note_exports(self, path: str) -> None:
        """An export that a framework finds by its name and its file's path."""
        defined = {definition.name: definition for definition in self.definitions}
        for key, (binding, *_) in self.entries.items():
            name = key.removeprefix("export:")
            if name != key and any(
                row.on == "file" and any(row.texts([path])) for row in self.wiring.table.named(name)
            ):
                op, own, _ = self.terms.rows[binding.term()]
                if op == Op.LOCAL and own in defined:
                    given, node = [Given("", [path])], defined[own].name_node or defined[own].node
                    self.wiring.candidates.append(
                        Candidate("file", name, node, "", lambda: UNKNOWN, given.copy, subject=own)
                    )
