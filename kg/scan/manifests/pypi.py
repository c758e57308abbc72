"""What Python's manifests share: requirement strings, and what the import resolver learns from them."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any

from kg.model import limits
from kg.model.events import Json
from kg.scan.languages.python import modules, packages
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency
from kg.scan.manifests.workspaces import is_member
from kg.scan.project import Project, folders_above
from kg.scan.reader import Parsed, Sighting, Unresolved

ARCHIVES = (".whl", ".gz", ".zip")
_INSTALLED = "python:installed by path"
# A folder from the project's own, as PDM, Hatch and pip spell it.
_OWN_FOLDER = re.compile(r"(?:file:///\$\{PROJECT_ROOT\}/|\{root:uri\}/|file:(?!/))([^#]+)")
_SCOPES = {"tests": "test", "testing": "test", "development": "dev", "doc": "docs", "main": "runtime"}


def requirement(text: str, scope: str, line: int) -> Dependency | None:
    """A PEP 508 string, or None if it is not one."""
    from packaging.requirements import InvalidRequirement, Requirement

    if len(text) > limits.NAME_CHARS:
        return None
    try:
        found = Requirement(text.strip())
    except InvalidRequirement:
        return None
    if (folder := _OWN_FOLDER.match(found.url or "")) and not folder[1].endswith(ARCHIVES):
        return local_project(folder[1], scope, line)
    typed = re.search(r"[<>=!~][^;()]*", text) if found.specifier else None  # its own text is reordered
    return Dependency("pypi", found.name, typed[0].strip() if typed else found.url or "", scope, line)


def scope_named(group: str) -> str:
    return _SCOPES.get(group.lower(), group.lower())


def local_project(folder: str, scope: str, line: int) -> Dependency:
    return Dependency("pypi", "", "", scope, line, local=folder)


def parsed(
    found: Iterable[Dependency],
    name: object = "",
    roots: Iterable[str] = (),
    problem: str = "",
    members: Iterable[str] = (),
) -> Parsed:
    """A manifest's result, with its own project's name and the folders that its code is imported from.

    `members` are globs of the folders whose projects it installs without naming them as dependencies.
    """
    dependencies = list(found)
    declares = {packages.declaration_key(one.name) for one in dependencies if not one.local}
    declares |= {packages.dotted_key(one.name) for one in dependencies if "." in one.name}
    outline: Json = {}
    if installed := [*members, *(one.local for one in dependencies if one.local)]:
        outline[_INSTALLED] = installed
        declares.add(_INSTALLED)
    if name and isinstance(name, str):
        outline[modules.PROJECT_NAME] = name
        declares.add(_project_key(name))
    folders = (posixpath.normpath(root.replace("\\", "/")) for root in roots)
    if inside := [folder for folder in folders if not folder.startswith((".", "/"))]:
        outline[modules.PROJECT_ROOTS] = list(dict.fromkeys(inside))
    return Parsed(outline=outline, references=dependencies, declares=sorted(declares), problem=problem)


def _project_key(name: str) -> str:
    return f"python project:{packages.normalised(name)}"


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    rows = (Dependency(*row) for row in references or ())
    return declared.link(path, [_located(path, row, project) for row in rows], project)


def _is_meant(project: Project, path: str, folder: str) -> bool:
    """A name alone means PyPI's package, unless its project holds the file or another installs it by path."""
    return folder in folders_above(path) or any(
        is_member(folder, start, project.entry(installer, _INSTALLED))
        for installer in project.declaring(_INSTALLED)
        if not installer.startswith(f"{folder}/")  # any project may say `-e .`
        for start in (posixpath.dirname(installer), "")
    )


def _located(path: str, dependency: Dependency, project: Project) -> Dependency:
    """A dependency on a project of this repository points at that project's manifest."""
    if not dependency.local:
        namesakes = project.declaring(_project_key(dependency.name))
        manifests = [other for other in namesakes if _is_meant(project, path, posixpath.dirname(other))]
        if len({posixpath.dirname(manifest) for manifest in manifests}) != 1:
            return dependency
        return dependency._replace(local="../" * path.count("/") + manifests[0])
    # pip reads a folder from where it is run, which is most often the file's own folder or the root.
    for start in ("", "../" * path.count("/")):
        for name in modules.MANIFESTS:
            local = posixpath.join(start, dependency.local, name)
            if (target := declared.beside(path, local)) and project.has_file(target):
                return dependency._replace(local=local)
    return dependency
