"""The tree of modules: which file a `mod` loads, and which module and crate a file belongs to.

A module is a file's own, or one written inline, as in `Module("src/lib.rs", "tests.")`.
"""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from kg.scan.languages.inference.values import Module
from kg.scan.manifests import cargo
from kg.scan.manifests.declared import beside
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project


class Parent(NamedTuple):
    module: Module
    by_attribute: bool
    name: str  # of the `mod`, qualified in its file


def key(path: str) -> str:
    """Declared by each file whose `mod` might load `path`."""
    return f"rust-module:{path}"


def method_key(name: str) -> str:
    """Declared by each file that defines `Type.method` or `macro!`, or implements a trait for `Type`."""
    return f"rust-method:{name}"


def _files(
    path: str, name: str, entry: Callable[[str], list[str] | None], owns_folder: bool
) -> list[tuple[str, bool]]:
    """The files that `mod name;` may load, each with whether a `#[path]` names it."""
    *inline, own = name.split(".")
    folder = "." if owns_folder else posixpath.basename(path).removesuffix(".rs")
    for depth, part in enumerate(inline):
        given = (entry(f"mod:{'.'.join(inline[: depth + 1])}") or [""])[0]
        folder = given if given and not depth else f"{folder}/{given or part}"
    found = []
    for given in entry(f"mod:{name}") or ():
        if given:
            found.append((beside(path, f"{folder}/{given}" if inline else given), True))
        else:
            found += [(beside(path, f"{folder}/{own}{ending}"), False) for ending in (".rs", "/mod.rs")]
    return [(file, by_attribute) for file, by_attribute in found if file and file != path]


def candidates(path: str, name: str, entry: Callable[[str], list[str] | None]) -> list[str]:
    """Where a module's file may be, before it is known whether the declaring file is a crate's root."""
    return [file for owns_folder in (True, False) for file, _ in _files(path, name, entry, owns_folder)]


def files_of(project: Project, path: str, name: str) -> dict[str, bool]:
    """The files that a `mod` loads (one for each `cfg`), and whether a `#[path]` names each."""
    above = parent(project, Module(path))
    if path.endswith("/mod.rs") or (above.by_attribute if above else _is_target(project, path)):
        ways = [True]
    else:
        ways = [False] if above else [False, True]
    for owns_folder in ways:
        files = _files(path, name, partial(project.entry, path), owns_folder)
        if found := {file: by_attribute for file, by_attribute in files if project.has_file(file)}:
            return found
    return {}


def parent(project: Project, module: Module) -> Parent | None:
    if module.name:
        outer = module.name[:-1].rpartition(".")[0]
        return Parent(Module(module.home, outer and f"{outer}."), False, module.name[:-1])

    def find() -> Parent | None:
        for path in project.declaring(key(module.home)):
            for name in project.entry(path, "modules") or ():
                if module.home in (loaded := _loaded(project, path, name)):
                    inline = name.rpartition(".")[0]
                    return Parent(Module(path, inline and f"{inline}."), loaded[module.home], name)
        return None

    return project.memo(("rust parent", module.home), find, None)


def _loaded(project: Project, path: str, name: str) -> dict[str, bool]:
    return project.memo(("rust files", path, name), lambda: files_of(project, path, name), {})


def ancestors(project: Project, module: Module) -> list[Module]:
    """A module, and those above it."""
    chain = [module]
    while (above := parent(project, chain[-1])) and above.module not in chain:
        chain.append(above.module)
    return chain


def _is_target(project: Project, path: str) -> bool:
    manifest = nearest(project, path, cargo.MANIFEST) or cargo.MANIFEST
    relative = path[len(manifest) - len(cargo.MANIFEST) :]
    usual = r"(?:.*/)?(?:lib|main)\.rs|build\.rs|(?:src/bin|tests|examples|benches)/[^/]+"
    return bool(re.fullmatch(usual, relative)) or any(
        beside(manifest, target) == path for target in project.entry(manifest, "targets") or ()
    )


def crate_root(project: Project, path: str) -> Module:
    """A file that is no target, and that no visible `mod` loads, counts as part of the library above it."""

    def find() -> Module:
        top = ancestors(project, Module(path))[-1]
        manifest = nearest(project, top.home, cargo.MANIFEST)
        library = manifest and not _is_target(project, top.home) and cargo.library_root(project, manifest)
        return Module(library) if library and top.home.startswith(posixpath.dirname(library)) else top

    return project.memo(("rust root", path), find, Module(path))
