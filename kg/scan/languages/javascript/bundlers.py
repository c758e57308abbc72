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
from kg.scan.project import Project, folders_above, in_folder
from kg.scan.syntax import Syntax, parts, text_of

# Declared by each config that has aliases.
ALIASES = "js-aliases"
_CONFIG = re.compile(
    r"(?:^|/)(?:webpack[\w.-]*|(?:vite|vitest|rspack|rsbuild|rollup|vue|nuxt|astro|svelte|craco)(?:\.\w+)*\.config(?:\.\w+)?)\.[cm]?[jt]s$"
)
_OWN_FOLDER = ("__dirname", "import.meta.dirname", "dirname(fileURLToPath(import.meta.url))")
_WORKING_FOLDER = "process.cwd()"
_HERE = "\0"  # stands for the config's folder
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
                choices = parts(value) if value.type == "array" else [value]  # webpack tries each in turn
                targets = [target for choice in choices for target in _targets(path, choice, constants)]
                if not name or not targets:
                    continue
                key = name.removesuffix("*").removesuffix("/")
                found.setdefault(key.removesuffix("$"), targets)
                if not key.endswith("$"):  # webpack's sign for the name alone
                    found.setdefault(f"{key}/*", [posixpath.join(target, "*") for target in targets])
    return found


def _targets(config: str, value: Node, constants: dict[str, Node]) -> list[str]:
    """A path that names no folder to start from starts where the bundler runs: beside its config or above."""
    relative = _path(value, constants, 0)
    # A bare name is another package, except in SvelteKit's config.
    if not relative or (relative == string_of(value) and not relative.startswith((".", "/", "src"))):
        return []
    starts = [config] if _HERE in relative else [in_folder(folder, "_") for folder in folders_above(config)]
    targets = (beside(start, f"./{relative.replace(_HERE, '.')}") for start in starts)
    return [target.removesuffix("/*") for target in targets if target is not None]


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
    """A relative path, or "" if only a run could tell."""
    if text_of(node).removeprefix("path.") in _OWN_FOLDER:
        return _HERE
    if text_of(node) == _WORKING_FOLDER:
        return "."
    if node.type == "string_fragment":
        return text_of(node)
    if (literal := string_of(node)) is not None or depth > _DEEPEST_PATH:
        return literal or ""
    name, pieces = last_name(callee_of(node)), arguments_of(node)
    if node.type == "identifier" and text_of(node) in constants:
        pieces = [constants[text_of(node)]]
    elif node.type == "member_expression" and last_name(node) == "pathname":
        pieces = parts(node)[:1]
    elif node.type.startswith("template_") or text_of(node.child_by_field_name("operator")) == "+":
        pieces = parts(node)
    elif name == "URL":
        relative = _path(pieces[0], constants, depth + 1) if pieces else ""
        return relative and f"{_HERE}/{relative}"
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
