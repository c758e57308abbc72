"""mix.exs and mix.lock. They are Elixir, so they are parsed and never run: only literal tuples count."""

import re

from tree_sitter import Node

from kg.scan.languages.elixir.literals import ELIXIR, arguments, keywords, literal, target_of
from kg.scan.manifests.declared import Dependency, link
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

__all__ = ["grammar", "link", "parse"]

_SOURCES = frozenset({"git", "github", "path", "in_umbrella", "hex"})
_COMPUTED = ("unary_operator", "call", "identifier")
_REQUIREMENT = re.compile(r"(?:~>|[<>=!]=?)?\s*\d+\.\d+.*")


def grammar(path: str) -> Grammar:
    return ELIXIR


def parse(path: str, text: str) -> Parsed:
    if path.lower().endswith(".lock"):
        locked = re.findall(r'(?m)^(?:%\{)?[ \t]*"(\w+)"(?::| =>) \{:(?:hex, :"?(\w+))?', text)
        return Parsed(outline={"packages": {app: package or app for app, package in locked}})
    syntax = Syntax(ELIXIR, text)
    packages, dependencies = {}, []
    pending = [(syntax.root, False)]
    while pending:
        node, about_deps = pending.pop()
        if node.type == "call" and target_of(node) in ("def", "defp") and arguments(node):
            about_deps = "dep" in target_of(arguments(node)[0]) + text_of(arguments(node)[0])[:40]
        elif node.type == "pair" and text_of(node.child_by_field_name("key")).startswith("deps:"):
            about_deps = True
        elif node.type == "tuple" and (found := _dependency(node, about_deps)):
            dependencies.append(found[1])
            if not found[1].local:
                packages[found[0]] = found[1].name
            continue
        pending += [(child, about_deps) for child in reversed(node.named_children)]
    return Parsed(outline={"packages": packages}, references=dependencies, problem=syntax.problem())


def _dependency(node: Node, about_deps: bool) -> tuple[str, Dependency] | None:
    """The application's name and its declaration, if the tuple has the shape of one."""
    parts = [child for child in node.named_children if child.type != "comment"]
    if not 2 <= len(parts) <= 3 or parts[0].type != "atom" or (app := literal(parts[0])) in ("ok", "error"):
        return None
    given, version = keywords(parts[-1]), literal(parts[1]) if parts[1].type == "string" else ""
    is_listed = about_deps and node.parent is not None and node.parent.type == "list"
    has_operator = _REQUIREMENT.fullmatch(version) and (about_deps or not version[0].isdigit())
    if not (has_operator or _SOURCES & given.keys() or (is_listed and parts[1].type in _COMPUTED)):
        return None
    only = re.findall(r"\w+", text_of(given.get("only")))
    scope = "runtime" if not only or "prod" in only else "dev" if "dev" in only else only[-1]
    if scope == "runtime" and text_of(given.get("optional")) == "true":
        scope = "optional"
    folder = f"../{app}" if "in_umbrella" in given else literal(given.get("path"))
    name = literal(given.get("hex")) or app
    return app, Dependency("hex", name, version, scope, line_of(node), f"{folder}/mix.exs" if folder else "")
