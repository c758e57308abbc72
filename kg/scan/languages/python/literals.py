"""The strings, lists and dictionaries that a script spells out, followed through its variables."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from kg.scan.languages.python.expressions import parts_of
from kg.scan.syntax import Syntax, text_of

_LISTS = frozenset({"list", "tuple", "set", "expression_list"})
_WRAPPERS = frozenset({"parenthesized_expression", "list_splat", "dictionary_splat"})
_SCOPES = frozenset({"module", "function_definition", "class_definition"})
_GROWING = frozenset({"append", "extend", "update"})


def string(node: Node | None) -> str | None:
    """The text of a constant string, else None. A line break is the only escape that is read."""
    if node is not None and node.type == "concatenated_string":
        pieces = [string(part) for part in parts_of(node)]
        return None if None in pieces else "".join(filter(None, pieces))
    if node is None or node.type != "string" or any(part.type == "interpolation" for part in parts_of(node)):
        return None
    text = "".join(text_of(part) for part in parts_of(node) if part.type == "string_content")
    return re.sub(r"\\n", "\n", text.replace("\\\n", ""))


class Literals:
    """What a script's variables may hold. Every branch counts, since no condition is run."""

    def __init__(self, syntax: Syntax) -> None:
        self.calls: list[Node] = []
        self._scope_of: dict[int, Node] = {}
        self._given: dict[tuple[int, str], list[Node]] = {}  # by scope and variable
        self._root = syntax.root
        pending = [(syntax.root, syntax.root)]
        while pending:
            node, scope = pending.pop()
            if node.type == "identifier":
                self._scope_of[node.id] = scope
            elif node.type in ("assignment", "augmented_assignment"):
                self._note_assignment(node, scope)
            elif node.type == "call":
                self._note_call(node, scope)
            scope = node if node.type in _SCOPES else scope
            pending += [(child, scope) for child in reversed(node.named_children)]

    def _note_assignment(self, node: Node, scope: Node) -> None:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        if target is None or source is None:
            return
        if target.type == "subscript":
            self._given.setdefault((scope.id, text_of(target.named_child(0))), []).append(node)
            return
        given = self._given.setdefault((scope.id, text_of(target)), [])
        block = node.parent and node.parent.parent
        always_runs = block in (scope, scope.child_by_field_name("body"))
        if (
            always_runs
            and node.type == "assignment"
            and text_of(target) not in map(text_of, parts_of(source))
        ):
            given.clear()
        given.append(source)

    def _note_call(self, node: Node, scope: Node) -> None:
        self.calls.append(node)
        holder, _, method = text_of(node.child_by_field_name("function")).rpartition(".")
        if method in _GROWING and holder.isidentifier():
            self._given.setdefault((scope.id, holder), []).extend(
                parts_of(node.child_by_field_name("arguments"))
            )

    def _held(self, name: Node) -> list[Node]:
        scopes = dict.fromkeys((self._root.id, self._scope_of[name.id].id))
        held = [self._given.get((scope, text_of(name)), []) for scope in scopes]
        return held[-1] or held[0]

    def items(self, node: Node) -> Iterator[Node]:
        """What a value is made of, with lists flattened. A computed part is given as it stands."""
        pending, seen = [node], set[object]()
        while pending:
            node = pending.pop()
            is_name = node.type == "identifier"
            key = (self._scope_of[node.id].id, text_of(node)) if is_name else node.id
            if key not in seen:
                seen.add(key)
                if (inner := self._held(node) or None if is_name else self._inside(node)) is None:
                    yield node
                else:
                    pending += reversed(inner)

    def _inside(self, node: Node) -> list[Node] | None:
        parts = parts_of(node)
        if node.type in _LISTS or node.type in _WRAPPERS or node.type == "dictionary":
            return parts
        if node.type == "conditional_expression":
            return parts[::2]
        if node.type == "call" and text_of(parts[0]) == "dict":
            return parts_of(parts[-1])
        if node.type == "binary_operator" and text_of(node.child_by_field_name("operator")) in ("+", "|"):
            return None if any(map(self._is_text, parts)) else parts
        return None

    def _is_text(self, node: Node) -> bool:
        """Whether an operand is a piece of a string, which means nothing alone."""
        while node.type in ("binary_operator", "parenthesized_expression") and node.named_child_count:
            node = node.named_children[-1]
        held = self._held(node)[:1] if node.type == "identifier" else [node]
        return any(value.type.endswith("string") for value in held)

    def entries(self, node: Node) -> Iterator[tuple[str | None, Node]]:
        """The keys and values of a dictionary, or of one argument. A computed part has no key."""
        for item in self.items(node):
            parts = parts_of(item)
            if item.type == "pair":
                yield string(parts[0]), parts[-1]
            elif item.type == "keyword_argument":
                yield text_of(parts[0]), parts[-1]
            elif item.type.endswith("assignment") and parts[0].type == "subscript":
                yield string(parts[0].child_by_field_name("subscript")), parts[-1]
            else:
                yield None, item
