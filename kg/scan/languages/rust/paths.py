"""Paths, as the syntax tree has them and as a term names them."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.inference.walk import Scope
from kg.scan.syntax import parts, text_of

# Rust's namespaces.
TYPES, VALUES, MACROS = "types", "values", "macros"
# Starts the name of a field, since a field and a method may share a name.
FIELD = "."

_SEGMENTS = {"identifier", "type_identifier", "self", "super", "crate"}
PATHS = _SEGMENTS | {
    "scoped_identifier",
    "scoped_type_identifier",
    "generic_type",
    "generic_type_with_turbofish",
}


class Path(NamedTuple):
    """A path where it is written. `module` is the prefix of the inline one around it, if any."""

    namespace: str
    module: str
    segments: list[str]

    def text(self) -> str:
        return f"{self.namespace} {self.module} {'::'.join(self.segments)}"

    @staticmethod
    def from_text(text: str) -> "Path":
        namespace, module, written = text.split(" ", 2)
        return Path(namespace, module, written.split("::"))


def name_of(node: Node | None) -> str:
    return text_of(node).removeprefix("r#")


def variable(name: str) -> str:
    """Variables are bound under names of their own, since they hide no module or type."""
    return f"let {name}"


def module_of(scope: Scope) -> str:
    while scope.prefix is None and scope.parent:
        scope = scope.parent
    return scope.prefix or ""


def segments(node: Node | None) -> list[str]:
    """A path's names. A leading `::` gives a first name of "", and anything but a path gives none."""
    found: list[str] = []
    while node is not None and node.type in PATHS:
        if node.type in _SEGMENTS:
            return [name_of(node), *reversed(found)]
        if node.type.startswith("generic"):
            node = node.child_by_field_name("type")
            continue
        found.append(name_of(node.child_by_field_name("name")))
        if (node := node.child_by_field_name("path")) is None:
            return ["", *reversed(found)]
    return []


def use_tree(tree: Node | None) -> Iterator[tuple[str, list[str], Node]]:
    """Each leaf of a `use`: the name that it binds (`*` for a glob), its path and its node."""
    pending: list[tuple[Node | None, list[str]]] = [(tree, [])]
    while pending:
        node, above = pending.pop()
        if node is None:
            continue
        if node.type == "use_list":
            pending += [(child, above) for child in reversed(parts(node))]
        elif node.type == "scoped_use_list":
            pending.append(
                (
                    node.child_by_field_name("list"),
                    above + (segments(node.child_by_field_name("path")) or [""]),
                )
            )
        elif node.type == "use_wildcard":
            yield "*", above + segments(next(iter(parts(node)), None)), node
        else:
            is_aliased = node.type == "use_as_clause"
            own = segments(node.child_by_field_name("path") if is_aliased else node)
            if path := above if above and own == ["self"] else above + own:
                yield name_of(node.child_by_field_name("alias")) if is_aliased else path[-1], path, node
