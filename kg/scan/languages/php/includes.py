"""The files that PHP's `include` and `require` name."""

from tree_sitter import Node

from kg.model import names
from kg.scan.manifests.declared import beside
from kg.scan.project import Project
from kg.scan.reader import Sighting, Unresolved
from kg.scan.syntax import text_of

_OWN_FOLDER = "\0"  # starts a path that is anchored at the file's own folder


def constant_path(node: Node | None, depth: int = 0) -> str | None:
    """The value of a constant path expression, such as `dirname(__DIR__) . '/boot.php'`."""
    if node is None or depth > 20:
        return None
    parts = node.named_children
    if node.type in ("parenthesized_expression", "argument"):
        return constant_path(node.named_child(0), depth + 1)
    if node.type in ("string", "encapsed_string"):
        return text_of(node)[1:-1] if all(part.type == "string_content" for part in parts) else None
    if node.type == "name":
        known = {"__DIR__": _OWN_FOLDER, "__FILE__": f"{_OWN_FOLDER}/_", "DIRECTORY_SEPARATOR": "/"}
        return known.get(text_of(node).upper())
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == ".":
        left, right = constant_path(parts[0], depth + 1), constant_path(parts[-1], depth + 1)
        return None if left is None or right is None else left + right
    if node.type == "function_call_expression" and text_of(parts[0]).lstrip("\\").lower() == "dirname":
        inner, levels = constant_path(parts[-1].named_child(0), depth + 1), "1"
        if parts[-1].named_child_count > 1:
            levels = text_of(parts[-1].named_children[1])
        return inner + "/.." * int(levels) if inner and levels in list("123456789") else None
    return None


def include_edge(project: Project, path: str, written: str, line: int) -> Sighting | Unresolved:
    if written.startswith(_OWN_FOLDER):
        files = [beside(path, f".{written[1:]}")]
    else:  # the working folder is usually the root, and PHP falls back on the script's own
        files = [beside(path, written), beside("", written)]
    if target := next((file for file in files if file and project.has_file(file)), None):
        return Sighting(names.file(path), "includes", names.file(target), line)
    return Unresolved("includes", written.replace(_OWN_FOLDER, "__DIR__") or "a computed path", line)
