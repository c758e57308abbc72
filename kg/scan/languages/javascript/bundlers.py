"""The aliases that a bundler's config states literally. The config is parsed, and never run."""

import posixpath
import re

from tree_sitter import Node

from kg.scan.languages.javascript.nodes import (
    arguments_of,
    callee_of,
    key_node,
    key_of,
    last_name,
    string_of,
    unwrapped,
)
from kg.scan.manifests import npm
from kg.scan.manifests.declared import beside
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project
from kg.scan.syntax import Syntax, parts, text_of

# Declared by each config that has aliases.
ALIASES = "js-aliases"
_CONFIG = re.compile(
    r"(?:^|/)(?:webpack[\w.-]*|(?:vite|vitest|rspack|rsbuild|rollup|vue|nuxt|astro|svelte|craco)(?:\.\w+)*\.config(?:\.\w+)?)\.[cm]?[jt]s$"
)
_OWN_FOLDER = ("__dirname", "import.meta.dirname", "process.cwd()")
_DEEPEST_PATH = 8


def aliases_in(path: str, syntax: Syntax) -> dict[str, list[str]]:
    """In the shape of a tsconfig's `paths`, with targets from the repository's root."""
    if not _CONFIG.search(path):
        return {}
    constants = {
        text_of(node.child_by_field_name("name")): value
        for node in syntax.nodes()
        if node.type == "variable_declarator" and (value := node.child_by_field_name("value"))
    }
    found: dict[str, list[str]] = {}
    for node in syntax.nodes():
        if node.type in ("pair", "shorthand_property_identifier") and key_of(key_node(node)) == "alias":
            listed = node.child_by_field_name("value") or node
            for name, value in _pairs(unwrapped(constants.get(text_of(listed), listed))):
                relative = _path(value, constants, 0)
                # A bare name is another package, except in SvelteKit's config.
                is_bare = relative == string_of(value) and not relative.startswith((".", "/", "src"))
                if not name or not relative or is_bare or (target := beside(path, f"./{relative}")) is None:
                    continue
                key = name.removesuffix("*").removesuffix("/")
                target = target.removesuffix("/*")
                found.setdefault(key.removesuffix("$"), [target])
                if not key.endswith("$"):  # webpack's sign for the name alone
                    found.setdefault(f"{key}/*", [posixpath.join(target, "*")])
    return found


def _pairs(listed: Node) -> list[tuple[str, Node]]:
    """`{ name: target }`, or `[{ find: name, replacement: target }]`."""
    if listed.type != "array":
        pairs = ((key_node(pair), pair.child_by_field_name("value")) for pair in parts(listed))
        return [(string_of(key) or text_of(key), value) for key, value in pairs if value is not None]
    items = [dict(_pairs(item)) for item in parts(listed) if item.type == "object"]
    return [
        (string_of(item.get("find")) or "", item["replacement"]) for item in items if "replacement" in item
    ]


def _path(node: Node, constants: dict[str, Node], depth: int) -> str:
    """A path from the config's folder, or "" if only a run could tell."""
    if text_of(node) in _OWN_FOLDER:
        return "."
    if (literal := string_of(node)) is not None or depth > _DEEPEST_PATH:
        return literal or ""
    name, pieces = last_name(callee_of(node)), arguments_of(node)
    if node.type == "identifier" and text_of(node) in constants:
        pieces = [constants[text_of(node)]]
    elif node.type == "member_expression" and last_name(node) == "pathname":
        pieces = parts(node)[:1]
    elif node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+":
        pieces = parts(node)
    elif name == "URL":
        pieces = pieces[:1]
    elif name not in ("resolve", "join", "fileURLToPath"):
        return ""
    paths = [_path(piece, constants, depth + 1) for piece in pieces[:_DEEPEST_PATH]]
    return "./" + "/".join(paths) if paths and all(paths) else ""


def aliases_for(project: Project, importer: str) -> dict[str, list[str]]:
    """Those of the configs in the importer's own package, or in a folder above it. Near ones win."""
    manifest = nearest(project, importer, npm.MANIFEST)
    found: dict[str, list[str]] = {}
    for config in sorted(project.declaring(ALIASES), key=lambda path: path.count("/")):
        folder = config.rpartition("/")[0]
        if (
            not folder
            or importer.startswith(f"{folder}/")
            or (manifest and nearest(project, config, npm.MANIFEST) == manifest)
        ):
            found |= project.entry(config, "aliases")
    return found
