"""The path that a Ruby `require` is given, where the code itself tells."""

from tree_sitter import Node

from kg.scan.languages.ruby.literals import arguments, callee_of
from kg.scan.syntax import text_of

# Starts a required path when that is anchored at the file's own folder.
OWN_FOLDER = "\0"
_DEEPEST = 20


def required_path(node: Node, depth: int = 0) -> str | None:
    """The value of a constant path expression, such as `File.expand_path("../x", __FILE__)`."""
    if depth > _DEEPEST:
        return None
    if node.type in ("identifier", "constant"):
        return {"__dir__": OWN_FOLDER, "__FILE__": f"{OWN_FOLDER}/_"}.get(text_of(node))
    if node.type == "string_content":
        return text_of(node)
    is_call = node.type == "call"
    parts = [required_path(part, depth + 1) for part in (arguments(node) if is_call else node.named_children)]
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
    return by_function.get(callee_of(node).lstrip(":"))
