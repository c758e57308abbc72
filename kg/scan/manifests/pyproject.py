"""`pyproject.toml`: PEP 621, dependency groups, and the tables of Poetry, PDM, uv, Hatch and setuptools."""

import re
from collections.abc import Iterator

from kg.checkout.formats import load_toml
from kg.model.events import Json
from kg.scan.manifests import pypi
from kg.scan.manifests.declared import Dependency, KeyLines, strings, table
from kg.scan.manifests.pypi import link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]


def parse(path: str, text: str) -> Parsed:
    data, lines = load_toml(text), KeyLines(text)
    found, problem = [], ""
    for keys, scope in _lists(data):
        for entry in strings(table(data, *keys[:-1]).get(keys[-1])):
            line = lines.line(*keys, entry)
            if dependency := pypi.requirement(entry, scope, line):
                found.append(dependency)
            elif not entry.startswith("-e"):  # PDM's way to name the project's own parts
                problem = problem or f"line {line} names no package"
    found += _poetry(data, lines)
    name = table(data, "project").get("name") or table(data, "tool", "poetry").get("name")
    return pypi.parsed(
        found, name, _import_roots(table(data, "tool")), problem, _members(table(data, "tool"))
    )


def _members(tools: Json) -> Iterator[str]:
    for tool in ("uv", "rye"):
        yield from strings(table(tools, tool, "workspace").get("members"))
    yield from (f"!{glob}" for glob in strings(table(tools, "uv", "workspace").get("exclude")))
    for stated in table(tools, "uv", "sources").values():
        for source in stated if isinstance(stated, list) else [stated]:
            yield from strings(table(source).get("path"))
    for group in table(tools, "pdm", "dev-dependencies").values():
        yield from re.findall(r"\$\{PROJECT_ROOT\}/([^#\s]+)", " ".join(strings(group)))


def _lists(data: Json) -> Iterator[tuple[tuple[str, ...], str]]:
    """The keys of each list of requirement strings, and its scope."""
    yield ("project", "dependencies"), "runtime"
    for extra in table(data, "project", "optional-dependencies"):
        yield ("project", "optional-dependencies", extra), "optional"
    for groups in (("dependency-groups",), ("tool", "pdm", "dev-dependencies")):
        for group in table(data, *groups):
            yield (*groups, group), pypi.scope_named(group)
    yield ("tool", "uv", "dev-dependencies"), "dev"
    for environment in table(data, "tool", "hatch", "envs"):
        for key in ("dependencies", "extra-dependencies"):
            yield ("tool", "hatch", "envs", environment, key), "dev"
    yield ("build-system", "requires"), "build"


def _poetry(data: Json, lines: KeyLines) -> Iterator[Dependency]:
    poetry = table(data, "tool", "poetry")
    sections: dict[tuple[str, ...], str] = {("dependencies",): "runtime", ("dev-dependencies",): "dev"}
    sections |= {("group", name, "dependencies"): pypi.scope_named(name) for name in table(poetry, "group")}
    for keys, scope in sections.items():
        for name, stated in table(poetry, *keys).items():
            line = lines.line("poetry", *keys, name)
            choices = [table(c) or {"version": c} for c in (stated if isinstance(stated, list) else [stated])]
            folders = [folder for choice in choices for folder in strings(choice.get("path"))]
            if folders and not folders[0].endswith(pypi.ARCHIVES):
                yield pypi.local_project(folders[0], scope, line)
            elif name.lower() != "python" and pypi.requirement(name, scope, line):
                ranges = (c.get("version") or c.get("git") or c.get("url") for c in choices)
                optional = any(choice.get("optional") is True for choice in choices)
                version = " || ".join(strings(list(ranges)))
                yield Dependency("pypi", name, version, "optional" if optional else scope, line)


def _import_roots(tools: Json) -> Iterator[str]:
    yield from strings(table(tools, "setuptools", "package-dir").get(""))
    yield from strings(table(tools, "setuptools", "packages", "find").get("where"))
    yield from strings(table(tools, "pdm", "build").get("package-dir"))
    yield from strings(table(tools, "maturin").get("python-source"))
    yield from strings(table(tools, "uv", "build-backend").get("module-root"))
    for package in strings(table(tools, "hatch", "build", "targets", "wheel").get("packages")):
        yield package.rstrip("/").rpartition("/")[0]
    included = table(tools, "poetry").get("packages")
    for entry in included if isinstance(included, list) else ():
        yield from strings(table(entry).get("from"))
    for options in (table(tools, "pytest"), table(tools, "pytest", "ini_options")):
        for folders in strings(options.get("pythonpath")):
            yield from folders.split()
