"""`Package.swift`: its dependencies, the products that it takes from them, and the folders of its targets."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from kg.model.events import Json
from kg.model.redaction import without_secrets
from kg.scan.manifests.declared import Dependency, link
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

__all__ = ["grammar", "link", "parse"]

_TARGETS = ("target", "executableTarget", "testTarget", "macro", "plugin", "systemLibrary", "binaryTarget")
_FOLDERS = ("Sources", "Source", "src", "srcs", "Tests", "Plugins")


def grammar(path: str) -> Grammar:
    return Grammar("tree_sitter_swift")


def _calls(syntax: Syntax) -> Iterator[tuple[str, dict[str, Node], Node]]:
    """The last name of each callee, with its arguments by label."""
    for node in syntax.nodes():
        if node.type == "value_arguments" and node.parent and (callee := node.parent.prev_named_sibling):
            name = syntax.source[max(callee.start_byte, callee.end_byte - 40) : callee.end_byte]
            arguments = {
                text_of(each.child_by_field_name("name")): value
                for each in node.named_children
                if (value := each.child_by_field_name("value"))
            }
            yield name.decode("utf-8", "replace").rpartition(".")[2], arguments, node


def _string(node: Node | None) -> str:
    is_literal = node is not None and node.type == "line_string_literal" and "\\(" not in text_of(node)
    return text_of(node).strip('"') if is_literal else ""


def _dependency(arguments: dict[str, Node], node: Node) -> Dependency:
    if folder := _string(arguments.get("path")):
        return Dependency("swift", folder, "", "runtime", line_of(node), f"{folder}/Package.swift")
    source = arguments.get("url") or arguments.get("id")
    address = re.sub(r"^\w+://|^[\w.-]+@", "", without_secrets(_string(source))).replace(":", "/")
    name = address.rstrip("/").removesuffix(".git")
    requirement = [
        f"{label}: {text_of(value)}" if label else text_of(value)
        for label, value in arguments.items()
        if label not in ("url", "id", "name", "traits")
    ]
    version = " ".join(" ".join(requirement).replace('"', "").split())
    # With no written address, it stands as a local package that is never found, and so is unresolved.
    return Dependency(
        "swift", name, version, "runtime", line_of(source or node), "" if name else "(computed)"
    )


def parse(path: str, text: str) -> Parsed:
    syntax = Syntax(grammar(path), text)
    found: list[Dependency] = []
    packages: dict[str, str] = {}
    products: dict[str, str] = {}
    folders: dict[str, str] = {}
    for callee, arguments, node in _calls(syntax):
        name = _string(arguments.get("name"))
        if callee == "package":
            found.append(each := _dependency(arguments, node))
            if not each.local:
                short = each.name.rpartition("/")[2]
                packages.update({short.lower(): each.name, (name or short).lower(): each.name})
                products.setdefault(name or short, short)
        elif callee == "product" and name:
            products[name] = _string(arguments.get("package"))
        elif callee in _TARGETS and name:
            module = re.sub(r"\W", "_", name)
            written = _string(arguments.get("path"))
            for folder in [posixpath.normpath(written)] if written else [f"{top}/{name}" for top in _FOLDERS]:
                folders["" if folder == "." else f"{folder}/"] = module
    outline: Json = {f"product:{name}": packages.get(source.lower()) for name, source in products.items()}
    declares = sorted({f"swift-target:{module}" for module in folders.values()})
    return Parsed((), {**outline, "targets": folders}, found, declares, syntax.problem())
