"""pubspec.yaml: a Dart package's name and dependencies, and which of those live in this repository."""

import posixpath
from collections.abc import Iterator
from typing import Any

from kg.model.events import Json
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, table
from kg.scan.manifests.located_yaml import mapping, text_at, texts
from kg.scan.project import Project, folders_above
from kg.scan.reader import Parsed, Sighting, Unresolved

_SCOPES = {"dependencies": "runtime", "dev_dependencies": "dev"}


def parse(path: str, text: str) -> Parsed:
    manifest = mapping(text)
    name = text_at(manifest, "name")
    outline: Json = {"name": name, "workspace": "workspace" in manifest or "melos" in manifest}
    for section in (*_SCOPES, "dependency_overrides"):
        for package, source in table(manifest, section).items():
            if folder := text_at(source, "path"):
                outline[f"path:{package}"] = f"{folder}/pubspec.yaml"
    dependencies = []
    for section, scope in _SCOPES.items():
        sources = table(manifest, section)
        for package in texts(list(sources)):
            source = sources[package]
            version = source if isinstance(source, str) else text_at(source, "version")
            local = outline.get(f"path:{package}", "")
            dependencies.append(Dependency("pub", package, version, scope, package.line, local))
    return Parsed(outline=outline, references=dependencies, declares=[f"pub:{name}"] if name else [])


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    dependencies = [Dependency(*row) for row in references]
    for index, dependency in enumerate(dependencies):
        if not dependency.local and (own := local_pubspec(path, dependency.name, project)):
            relative = "../" * path.count("/") + own
            dependencies[index] = dependency._replace(local=relative)
    return declared.link(path, dependencies, project)


def local_pubspec(path: str, package: str, project: Project) -> str | None:
    """The pubspec that `package:NAME` means in a file, if that package is in this repository."""
    pubspecs = [posixpath.join(folder, "pubspec.yaml") for folder in folders_above(path)]
    nearest = next(filter(project.has_file, pubspecs), None)
    if nearest is None or project.entry(nearest, "name") == package:
        return nearest
    for source in (nearest.replace("pubspec.yaml", "pubspec_overrides.yaml"), nearest):
        if relative := project.entry(source, f"path:{package}"):
            return declared.beside(source, relative)
    for pubspec in pubspecs:
        folder = pubspec.removesuffix("pubspec.yaml")
        if project.entry(pubspec, "workspace") or project.has_file(f"{folder}melos.yaml"):
            members = [other for other in project.declaring(f"pub:{package}") if other.startswith(folder)]
            return members[0] if len(members) == 1 else None
    return None
