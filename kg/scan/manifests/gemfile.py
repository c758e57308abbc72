"""Gemfiles and gemspecs. They are Ruby, so they are parsed and never run: only literal calls count."""

import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from kg.scan.languages.ruby.literals import RUBY, arguments, literal, literals, options
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency
from kg.scan.project import Project
from kg.scan.reader import Parsed, Sighting, Unresolved
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

_SPEC_SCOPES = {
    "add_dependency": "runtime",
    "add_runtime_dependency": "runtime",
    "add_development_dependency": "dev",
}
_GROUP_SCOPES = {"development": "dev", "default": "runtime", "production": "runtime"}


def grammar(path: str) -> Grammar:
    return RUBY


def parse(path: str, text: str) -> Parsed:
    if path.lower().endswith(".lock"):  # it names the gems that come with the declared ones
        locked = re.findall(r"(?m)^    ([\w.-]+) \(", text)
        return Parsed(outline={"gems": sorted(set(locked))}, references=[[], []])
    syntax = Syntax(RUBY, text)
    dependencies, computed = [], []
    pending: list[tuple[Node, list[str], str]] = [(syntax.root, [], "")]
    while pending:
        node, groups, folder = pending.pop()
        method = text_of(node.child_by_field_name("method")) if node.type == "call" else ""
        if method == "group":
            groups = [name for argument in arguments(node) for name in literals(argument)]
        elif method == "path" and arguments(node):
            folder = literal(arguments(node)[0]) or ""
        elif (method == "gem" or method in _SPEC_SCOPES) and arguments(node):
            if dependency := _dependency(node, _SPEC_SCOPES.get(method), groups, folder):
                dependencies.append(dependency)
            else:
                computed.append(Unresolved("depends_on", "a computed gem name", line_of(node)))
        pending += [(child, groups, folder) for child in reversed(node.named_children)]
    is_spec = path.lower().endswith(".gemspec")
    return Parsed(
        outline={"gems": sorted({d.name for d in dependencies if not d.local})},
        references=[dependencies, computed],
        declares=[f"gem:{path.rpartition('/')[2].rpartition('.')[0]}"] if is_spec else [],
        problem=syntax.problem(),
    )


def _dependency(call: Node, scope: str | None, groups: list[str], folder: str) -> Dependency | None:
    first, *rest = arguments(call)
    name = literal(first)
    if not name or not re.fullmatch(r"[\w.-]+", name):
        return None
    given = options(call)
    groups = [*groups, *literals(given.get("group")), *literals(given.get("groups"))]
    scopes = [_GROUP_SCOPES.get(group, group) for group in groups] or ["runtime"]
    scope = scope or next((known for known in ("runtime", "dev", "test") if known in scopes), scopes[0])
    folder = literal(given.get("path")) or folder
    version = ", ".join(text for argument in rest for text in literals(argument))
    return Dependency(
        "gem", name, version, scope, line_of(call), f"{folder}/{name}.gemspec" if folder else ""
    )


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    rows, computed = references
    dependencies = [Dependency(*row) for row in rows]
    for index, dependency in enumerate(dependencies):
        # Bundler also looks for the gemspec in folders under the path, and a gemspec's siblings come by name.
        if dependency.local or path.lower().endswith(".gemspec"):
            folder = declared.beside(path, dependency.local.rpartition("/")[0]) if dependency.local else ""
            specs = [s for s in project.declaring(f"gem:{dependency.name}") if s.startswith(folder or "")]
            if folder is not None and len(specs) == 1 and (dependency.local or _is_sibling(specs[0], path)):
                dependencies[index] = dependency._replace(local="../" * path.count("/") + specs[0])
    yield from declared.link(path, dependencies, project)
    yield from (Unresolved(*row) for row in computed)


def _is_sibling(spec: str, path: str) -> bool:
    """Whether two gemspecs are gems of one repository, and one is not a fixture deep inside the other."""
    return spec.count("/") <= path.count("/") + 1
