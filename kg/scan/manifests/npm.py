"""package.json: dependencies, entry points, and which packages are part of this repository."""

import re
from collections.abc import Iterator

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.model import names
from kg.model.events import Json
from kg.model.redaction import without_secrets
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, KeyLines, beside, strings, table
from kg.scan.manifests.workspaces import is_member
from kg.scan.project import Project, folders_above, in_folder
from kg.scan.reader import Parsed, Sighting, Unresolved

MANIFEST = "package.json"
# Strongest first: a package that is both a peer and a dev dependency is a peer.
_SCOPES = {
    "optionalDependencies": "optional",
    "dependencies": "runtime",
    "peerDependencies": "peer",
    "devDependencies": "dev",
}
_WORKSPACE_FILES = (MANIFEST, "pnpm-workspace.yaml")
_ENTRY_FIELDS = ("main", "module", "source", "types", "typings")
_PATH_PREFIXES = ("file:", "link:", "portal:", "./", "../")


def parse(path: str, text: str) -> Parsed:
    data = load_json(text)
    if not isinstance(data, dict):
        raise Unreadable("not a JSON object")
    lines = KeyLines(text)
    dependencies: dict[str, Dependency] = {}
    for section, scope in _SCOPES.items():
        for name, version in table(data, section).items():
            version = version.strip() if isinstance(version, str) else ""
            if name:
                dependencies.setdefault(
                    name, Dependency("npm", name, version, scope, lines.line(section, name))
                )
    own_name = "".join(strings(data.get("name")))
    exports = data.get("exports")
    if exports is not None and not any(key.startswith(".") for key in table(exports)):
        exports = {".": exports}
    outline = {
        "name": own_name,
        "entries": [entry for field in _ENTRY_FIELDS for entry in strings(data.get(field))],
        "exports": _subpaths(exports),
        "imports": _subpaths(data.get("imports")),
        "workspaces": strings(table(data, "workspaces").get("packages", data.get("workspaces"))),
    } | {f"dependency:{name}": without_secrets(d.version) for name, d in dependencies.items()}
    return Parsed(
        outline=outline | catalogs(data) | catalogs(table(data, "workspaces")),
        references={
            "dependencies": [d._replace(version=without_secrets(d.version)) for d in dependencies.values()],
            "files": list(_named_files(data, lines)),
        },
        declares=[f"npm:{own_name}"] if own_name else [],
    )


def catalogs(data: Json) -> dict[str, str]:
    """The ranges that a workspace of pnpm or Bun shares, as entries of an outline."""
    named = {"default": table(data, "catalog")} | table(data, "catalogs")
    return {
        f"catalog:{catalog}:{name}": without_secrets(str(version))
        for catalog, entries in named.items()
        for name, version in table(entries).items()
        if isinstance(version, str)
    }


def _subpaths(mapping: object) -> dict[str, list[list[str]]]:
    return {key: list(_targets(value, [])) for key, value in table(mapping).items()}


def _targets(value: object, conditions: list[str]) -> Iterator[list[str]]:
    """Each target of an `exports` or `imports` entry, followed by its conditions, in order of priority."""
    if isinstance(value, str):
        yield [value, *conditions]
    elif isinstance(value, list):
        for item in value:
            yield from _targets(item, conditions)
    elif isinstance(value, dict):
        for condition, item in value.items():
            yield from _targets(item, [*conditions, condition])


def _named_files(data: Json, lines: KeyLines) -> Iterator[tuple[str, int]]:
    for field in (*_ENTRY_FIELDS, "bin"):
        yield from ((entry, lines.line(field)) for entry in strings(data.get(field)))
    for command, entry in table(data, "bin").items():
        yield from ((entry, lines.line("bin", command)) for entry in strings(entry))
    for script, command in table(data, "scripts").items():
        for word in " ".join(strings(command)).split():
            word = word.strip("\"';()")
            if (
                word.endswith((".js", ".mjs", ".cjs", ".ts", ".mts", ".sh", ".py", ".json"))
                and ":" not in word
            ):
                yield word.rpartition("=")[2], lines.line("scripts", script)


def link(path: str, references: Json, project: Project) -> Iterator[Sighting | Unresolved]:
    for dependency in (Dependency(*row) for row in references["dependencies"]):
        written = _from_catalog(project, path, dependency.name, dependency.version)
        name, version = _unaliased(dependency.name, written)
        if local := local_package(project, path, dependency.name):
            if local != path:
                yield Sighting(names.file(path), "references", names.file(local), dependency.line)
        elif version.startswith(("workspace:", *_PATH_PREFIXES)):
            yield Unresolved("references", f"{name}@{version}", dependency.line)
        else:
            yield from declared.link(path, [dependency._replace(name=name, version=version)], project)
    for relative, line in references["files"]:
        if (target := beside(path, relative)) and target != path and project.has_file(target):
            yield Sighting(names.file(path), "references", names.file(target), line)


def _from_catalog(project: Project, path: str, name: str, version: str) -> str:
    if not version.startswith("catalog:"):
        return version
    key = f"catalog:{version.removeprefix('catalog:').strip() or 'default'}:{name}"
    roots = (in_folder(folder, file) for folder in folders_above(path) for file in _WORKSPACE_FILES)
    return next(filter(None, (project.entry(root, key) for root in roots if project.has_file(root))), version)


def _unaliased(name: str, version: str) -> tuple[str, str]:
    """The package and range behind `"name": "npm:other@1"`. Yarn's `npm:1.2` is only a range."""
    if jsr := re.fullmatch(
        r"jsr:(?:@([^/]+)/([^@]+)@?)?(.*)", version
    ):  # by the name that JSR gives it on npm
        scope, _, package = name[1:].partition("/")
        return f"@jsr/{jsr[1] or scope}__{jsr[2] or package}", jsr[3]
    if not re.match(r"npm:(?:[@a-zA-Z]|\d[\w.-]*@)", version):
        return name, version
    real, _, wanted = version[5:].partition("@")
    return version[4] + real, wanted


def declaration(project: Project, importer: str, name: str) -> tuple[str, str] | None:
    """The nearest manifest above a file that declares a package, and its range."""
    for folder in folders_above(importer):
        manifest = in_folder(folder, MANIFEST)
        if (
            project.has_file(manifest)
            and (version := project.entry(manifest, f"dependency:{name}")) is not None
        ):
            return manifest, _from_catalog(project, manifest, name, version)
    return None


def outside_name(project: Project, importer: str, name: str) -> str | None:
    """The registry's name for a package. None if it is declared as a local one."""
    _, version = declaration(project, importer, name) or ("", "")
    return None if version.startswith(("workspace:", *_PATH_PREFIXES)) else _unaliased(name, version)[0]


def local_package(project: Project, importer: str, name: str) -> str | None:
    """The manifest of the package that `name` means for a file, if it is in this repository."""
    declaring, version = declaration(project, importer, name) or ("", "")
    location = version.removeprefix("workspace:")
    if location.startswith(_PATH_PREFIXES):
        folder = beside(declaring, location.split(":", 1)[-1])
        return (
            manifest
            if folder is not None and project.has_file(manifest := in_folder(folder, MANIFEST))
            else None
        )
    if version.startswith("npm:"):
        return None
    if version.startswith("workspace:") and "@" in location[1:]:
        name = location.rpartition("@")[0]
    if not (candidates := project.declaring(f"npm:{name}")):
        return None
    for folder in folders_above(importer):
        patterns = [
            pattern
            for root in (in_folder(folder, file) for file in _WORKSPACE_FILES)
            if project.has_file(root)
            for pattern in project.entry(root, "workspaces") or ()
        ]
        if version.startswith("workspace:") and patterns:
            patterns.append(".")
        members = [found for found in candidates if is_member(found.rpartition("/")[0], folder, patterns)]
        if len(members) == 1:
            return members[0]
    return None


def package_of(specifier: str) -> str:
    """The package that a specifier starts with, or "" if no package could have that name."""
    found = re.match(r"(?a)(?:@\w[\w.-]*/[\w.-]+|[^\W_][\w.-]*)(?=/|$)", specifier)
    return found[0] if found else ""
