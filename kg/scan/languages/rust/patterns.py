"""The variables that a pattern binds, and what each holds."""

from collections.abc import Callable, Iterator
from functools import partial

from tree_sitter import Node

from kg.scan.languages.lexical import UNWRAP, Scope, Target, step
from kg.scan.languages.rust.expressions import FIELD, name_of, path_target, segments
from kg.scan.syntax import parts

# Asked only once every name that it may mention is bound.
Holds = Callable[[], Target | None]

_TRANSPARENT = {"match_pattern", "or_pattern", "ref_pattern", "mut_pattern", "reference_pattern"}
_HOLDS_NO_BINDING = {"scoped_identifier", "scoped_type_identifier", "token_tree", "range_pattern"}


def unwrapped(holds: Holds) -> Target | None:
    return step(holds(), UNWRAP)


def _field(path: list[str], scope: Scope, name: str) -> Target | None:
    return step(path_target(path, scope, -1), FIELD + name)


def bindings(pattern: Node | None, whole: Holds | None, scope: Scope) -> Iterator[tuple[str, Holds | None]]:
    """`whole` is what the pattern is matched against. A capitalised name is a constant or a variant."""
    pending = [(pattern, whole)] if pattern else []
    while pending:
        node, holds = pending.pop()
        if node.type in ("identifier", "shorthand_field_identifier"):
            if not (name := name_of(node))[:1].isupper():
                yield name, holds
        elif node.type in ("tuple_struct_pattern", "struct_pattern"):
            pending += _fields(node, holds, scope)
        elif node.type not in _HOLDS_NO_BINDING:
            guard, same = node.child_by_field_name("condition"), node.type in _TRANSPARENT
            pending += [(child, holds if same else None) for child in parts(node) if child != guard]


def _fields(pattern: Node, holds: Holds | None, scope: Scope) -> Iterator[tuple[Node, Holds | None]]:
    path, index, is_counted = segments(pattern.child_by_field_name("type")), 0, True
    # `_` is not a named node, so fields are counted by their commas.
    for child in pattern.children[1:]:
        index += child.type == ","
        is_counted = is_counted and child.type != "remaining_field_pattern"
        if child.type == "field_pattern" and (name := child.child_by_field_name("name")):
            yield child.child_by_field_name("pattern") or name, partial(_field, path, scope, name_of(name))
        elif path in (["Some"], ["Ok"]):
            yield child, holds and partial(unwrapped, holds)
        else:
            yield child, partial(_field, path, scope, str(index)) if is_counted else None
