"""Cargo.toml: dependencies, targets, and what a crate's name means in a package's code."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.checkout.formats import load_toml
from kg.model import names
from kg.model.events import Json
from kg.model.redaction import without_secrets
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, KeyLines, beside, strings, table
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project, folders_above, in_folder
from kg.scan.reader import Parsed, Sighting, Unresolved

MANIFEST = "Cargo.toml"
_SCOPES = {
    "dependencies": "runtime",
    "build-dependencies": "build",
    "build_dependencies": "build",
    "dev-dependencies": "dev",
    "dev_dependencies": "dev",
}


class Crate(NamedTuple):
    """A local crate by its manifest, or else an outside one by its package. Neither: a path out of reach."""

    manifest: str = ""
    package: str = ""
    version: str = ""


def _source(written: str) -> str:
    """A registry's name or a repository's address, as `[patch]` must name it."""
    return without_secrets(written).rstrip("/").removesuffix(".git").lower()


def _requirement(value: object) -> Json:
    given = {"version": value} if isinstance(value, str) else table(value)
    kept: Json = {
        key: given[key] for key in ("package", "path", "version") if isinstance(given.get(key), str)
    }
    if sources := strings([given.get("git"), given.get("registry")]):
        kept["source"] = _source(sources[0])
    return kept | {key: True for key in ("workspace", "optional") if given.get(key) is True}


def parse(path: str, text: str) -> Parsed:
    data, lines = load_toml(text), KeyLines(text)
    package, library = table(data, "package"), table(data, "lib")
    outline: Json = {"is_workspace": "workspace" in data, "dependencies": {}}
    outline["version"] = "".join(strings(package.get("version")))
    outline["excluded"] = [
        beside(path, folder) for folder in strings(table(data, "workspace").get("exclude"))
    ]
    outline["members"] = [beside(path, folder) for folder in strings(table(data, "workspace").get("members"))]
    if name := "".join(strings(library.get("name", package.get("name")))):
        outline["library"] = [name.replace("-", "_"), "".join(strings(library.get("path"))) or "src/lib.rs"]
        outline["is_2015"] = package.get("edition", "2015") == "2015"
    rows = []
    for section, scope in _SCOPES.items():
        for keys in ((section,), *(("target", platform, section) for platform in table(data, "target"))):
            for key, value in table(data, *keys).items():
                requirement = _requirement(value)
                outline["dependencies"].setdefault(key, requirement)
                rows.append(
                    [
                        key,
                        requirement,
                        "optional" if "optional" in requirement else scope,
                        lines.line(*keys, key),
                    ]
                )
    for key, value in table(data, "workspace", "dependencies").items():
        outline[f"shared:{key}"] = _requirement(value)
    for source, patches in table(data, "patch").items():
        for key, value in table(patches).items():
            patch = _requirement(value)
            outline.setdefault(f"patch:{_source(source)}:{patch.get('package', key)}", []).append(patch)
    for replaced, value in table(data, "replace").items():  # the older form: `"log:0.4.0" = { path = ... }`
        outline.setdefault(f"patch:crates-io:{re.split('[:@]', replaced)[0]}", []).append(_requirement(value))
    for folder in strings(package.get("workspace")):
        outline["workspace"] = beside(path, f"{folder}/{MANIFEST}")
    targets = [
        (target_path, lines.line(kind, "path", target_path))
        for kind in ("lib", "bin", "test", "example", "bench")
        for target in (data[kind] if isinstance(data.get(kind), list) else [data.get(kind)])
        for target_path in strings(table(target).get("path"))
    ]
    outline["targets"] = [target_path for target_path, _ in targets]
    return Parsed(outline=outline, references={"dependencies": rows, "targets": targets})


def link(path: str, references: Json, project: Project) -> Iterator[Sighting | Unresolved]:
    for key, requirement, scope, line in references["dependencies"]:
        crate = _crate(project, path, key, requirement)
        if crate.package:
            yield from declared.link(
                path, [Dependency("cargo", crate.package, crate.version, scope, line)], project
            )
        elif not crate.manifest:
            yield Unresolved("references", key, line)
        elif crate.manifest != path:
            yield Sighting(names.file(path), "references", names.file(crate.manifest), line)
    yield from declared.link(
        path, [Dependency("cargo", "", "", "", line, file) for file, line in references["targets"]], project
    )


def _is_root_for(project: Project, root: str, manifest: str) -> bool:
    def lists(key: str) -> bool:
        return any(manifest.startswith(f"{folder}/") for folder in project.entry(root, key))

    return bool(project.entry(root, "is_workspace")) and (lists("members") or not lists("excluded"))


def _may_meet(version: str, wanted: str) -> bool:
    """A patch holds only if its version fits: `0.3` and `^1.2` keep their first number that is not 0."""
    kept = re.fullmatch(r"[\^~=]?\s*((?:0\.)*[1-9]\d*)[\w.+*-]*", wanted)
    return not (kept and version) or re.match(rf"{re.escape(kept[1])}(?!\d)", version) is not None


def _crate(project: Project, manifest: str, key: str, requirement: Json) -> Crate:
    above = (in_folder(folder, MANIFEST) for folder in folders_above(manifest))
    roots = (found for found in above if _is_root_for(project, found, manifest))
    root = project.entry(manifest, "workspace") or next(roots, manifest)
    if "workspace" in requirement:
        manifest, requirement = root, project.entry(root, f"shared:{key}") or {}
    package = requirement.get("package", key)
    for patch in project.entry(root, f"patch:{requirement.get('source', 'crates-io')}:{package}") or ():
        if "path" not in requirement and "path" in patch:
            offered = project.entry(beside(root, f"{patch['path']}/{MANIFEST}") or "", "version")
            if _may_meet(offered or "", requirement.get("version", "")):
                manifest, requirement = root, patch
    if "path" in requirement:
        local = beside(manifest, f"{requirement['path']}/{MANIFEST}")
        if local and project.has_file(local):
            return Crate(local)
        if "version" not in requirement:
            return Crate()
    return Crate("", package, requirement.get("version", ""))


def library_root(project: Project, manifest: str) -> str | None:
    library = project.entry(manifest, "library")
    root = beside(manifest, library[1]) if library else None
    return root if root and project.has_file(root) else None


def crates(project: Project, path: str) -> dict[str, Crate]:
    """The crates that a source file may name, by the names that its code uses."""
    if not (manifest := nearest(project, path, MANIFEST)):
        return {}
    return project.memo(("cargo crates", manifest), lambda: _crates(project, manifest), {})


def _crates(project: Project, manifest: str) -> dict[str, Crate]:
    exact, likely = {}, {}
    if library_root(project, manifest):
        exact[project.entry(manifest, "library")[0]] = Crate(manifest)
    for key, requirement in sorted((project.entry(manifest, "dependencies") or {}).items()):
        crate = _crate(project, manifest, key, requirement)._replace(version="")
        exact[key.replace("-", "_")] = crate
        if crate.manifest and (library := project.entry(crate.manifest, "library")):
            likely[library[0]] = crate
        elif crate.package:
            # An outside package may name its library otherwise: `md-5` is `md5`, and `rust-ini` is `ini`.
            likely[key.removeprefix("rust-").removesuffix("-rs").replace("-", "").lower()] = crate
    return likely | exact
