"""Pipenv's `Pipfile`."""

from kg.checkout.formats import load_toml
from kg.scan.manifests import pypi
from kg.scan.manifests.declared import Dependency, KeyLines, strings, table
from kg.scan.manifests.pypi import link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

# Any other table is a category of packages.
_SETTINGS = ("source", "requires", "scripts", "pipenv", "pipfile")
_SCOPES = {"packages": "runtime"}


def parse(path: str, text: str) -> Parsed:
    data, lines = load_toml(text), KeyLines(text)
    found, problem = [], ""
    for category in (key for key in data if key not in _SETTINGS):
        scope = _SCOPES.get(category) or pypi.scope_named(category.removesuffix("-packages"))
        for name, stated in table(data, category).items():
            line = lines.line(category, name)
            if dependency := _dependency(name, table(stated) or {"version": stated}, scope, line):
                found.append(dependency)
            else:
                problem = problem or f"line {line} names no package"
    return pypi.parsed(found, problem=problem)


def _dependency(name: str, stated: dict[str, object], scope: str, line: int) -> Dependency | None:
    path = "".join(strings(stated.get("path") or stated.get("file"))[:1])
    if path and "://" not in path and not path.endswith(pypi.ARCHIVES):
        return pypi.local_project(path.removeprefix("file:"), scope, line)
    sources = strings([*(stated.get(key) for key in ("version", "git", "hg", "svn", "bzr")), path])
    named = pypi.requirement(name, scope, line)
    return named and named._replace(version=sources[0])
