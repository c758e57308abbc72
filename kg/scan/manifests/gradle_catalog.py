"""A Gradle version catalog. It only names artifacts: the build script that uses one declares it."""

import re
from collections.abc import Iterable
from typing import Any

from kg.checkout.formats import load_toml
from kg.model.events import Json
from kg.scan.manifests.declared import strings, table
from kg.scan.project import Project
from kg.scan.reader import Parsed, Sighting


def accessor_of(alias: str) -> str:
    return re.sub(r"[-_]", ".", alias).lower()


def _version(value: object, versions: Json) -> str:
    if isinstance(reference := table(value).get("ref"), str):
        value = versions.get(reference)
    bounds = [value, *(table(value).get(key) for key in ("strictly", "require", "prefer"))]
    return next(iter(strings(bounds)), "")


def _artifact(value: object, versions: Json, is_plugin: bool) -> list[tuple[str, str]]:
    fields = table(value)
    written = [
        value,
        fields.get("module"),
        fields.get("id"),
        ":".join(strings([fields.get("group"), fields.get("name")])),
    ]
    parts = strings(written)[0].split(":")
    if is_plugin:
        parts.insert(1, f"{parts[0]}.gradle.plugin")
    if len(parts) < 2 or not parts[0]:
        return []
    return [("/".join(parts[:2]), "".join(parts[2:3]) or _version(fields.get("version"), versions))]


def parse(path: str, text: str) -> Parsed:
    data = load_toml(text)
    versions = table(data, "versions")
    outline = {
        accessor_of(alias): _artifact(each, versions, False)
        for alias, each in table(data, "libraries").items()
    }
    for alias, members in table(data, "bundles").items():
        rows = [row for member in strings(members) for row in outline.get(accessor_of(member), ())]
        outline[f"bundles.{accessor_of(alias)}"] = rows
    for alias, each in table(data, "plugins").items():
        outline[f"plugins.{accessor_of(alias)}"] = _artifact(each, versions, True)
    return Parsed(outline=outline)


def link(path: str, references: Any, project: Project) -> Iterable[Sighting]:
    return ()
