"""setuptools' `setup.py`, which is read as Python too. Only what it states literally is declared."""

from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from kg.scan.languages.python import packages
from kg.scan.languages.python.expressions import parts_of
from kg.scan.languages.python.literals import Literals, string
from kg.scan.manifests import pypi
from kg.scan.manifests.declared import Dependency
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed, Unresolved
from kg.scan.syntax import Syntax, line_of, text_of

_BUILD_TOOLS = frozenset({"setuptools", "distutils", "skbuild"})
# Strongest first: a package that the code and its tests both need is a runtime dependency.
_SCOPES = {
    "install_requires": "runtime",
    "extras_require": "optional",
    "setup_requires": "build",
    "tests_require": "test",
}


def with_declarations(code: Parsed, syntax: Syntax) -> Parsed:
    """Add a setup script's declarations to what the Python reader saw. Any module may be named `setup`."""
    if all(_BUILD_TOOLS.isdisjoint(row.module.split(".")) for row in code.references["imports"]):
        return code
    literals = Literals(syntax)
    given: dict[str | None, list[Node]] = {}
    for call in literals.calls:
        if text_of(call.child_by_field_name("function")).rpartition(".")[2] == "setup":
            for argument in parts_of(call.child_by_field_name("arguments")):
                for keyword, value in literals.entries(argument):
                    given.setdefault(keyword, []).append(value)
    found: dict[str, Dependency] = {}
    computed = []
    for keyword, scope in _SCOPES.items():
        values = given.get(keyword, [])
        if keyword == "extras_require":
            values = [value for extras in values for _, value in literals.entries(extras)]
        for item in (item for value in values for item in literals.items(value)):
            for dependency in _requirements(item, scope):
                if dependency:
                    found.setdefault(packages.normalised(dependency.name), dependency)
                else:
                    computed.append((keyword, line_of(item)))
    names = {string(item) for value in given.get("name", ()) for item in literals.items(value)}
    roots = (
        string(item) or ""
        for folders in given.get("package_dir", ())
        for package, folder in literals.entries(folders)
        if package == ""
        for item in literals.items(folder)
    )
    manifest = pypi.parsed(found.values(), names.pop() if len(names) == 1 else "", roots)
    return code._replace(
        outline={**code.outline, **manifest.outline},
        references={**code.references, "declared": manifest.references, "computed": computed},
        declares=manifest.declares,
    )


def _requirements(item: Node, scope: str) -> Iterator[Dependency | None]:
    """A string holds one on each line. None stands for what cannot be read."""
    if (text := string(item)) is None:
        yield from () if item.type == "none" else (None,)
        return
    for offset, line in enumerate(text.split("\n")):
        if entry := f" {line}".partition(" #")[0].strip():
            yield pypi.requirement(entry, scope, min(line_of(item) + offset, item.end_point[0] + 1))


def link(path: str, references: Any, project: Project, code: Edges) -> Edges:
    """Join the script's imports and declarations: a package in both is one fact, and is declared."""
    declared = list(pypi.link(path, references["declared"], project))
    yield from declared
    yield from (Unresolved("depends_on", keyword, line) for keyword, line in references["computed"])
    facts = {edge[:3] for edge in declared}
    yield from (edge for edge in code if edge[:3] not in facts)
