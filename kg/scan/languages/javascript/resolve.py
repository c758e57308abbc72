"""Where a specifier leads, by TypeScript's `bundler` resolution and Node's rules for packages."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, TypeVar

from kg.scan.languages.javascript import bundlers
from kg.scan.languages.javascript.platform import builtin
from kg.scan.manifests import npm, tsconfig
from kg.scan.manifests.declared import beside
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project, in_folder

T = TypeVar("T")

_CODE = (".ts", ".tsx", ".js", ".jsx")
_IMPLIED = (*_CODE, ".mjs", ".cjs", ".mts", ".cts", ".json", ".vue", ".svelte", ".astro")
# What a suffix in a specifier may stand for: the source that compiles to it.
_SOURCES = {
    "js": _CODE,
    "jsx": (".tsx", ".ts", ".jsx", ".js"),
    "mjs": (".mts", ".mjs"),
    "cjs": (".cts", ".cjs"),
}
_DECLARATIONS = {"mjs": ".d.mts", "cjs": ".d.cts"}
_DECLARATION_SUFFIX = r"\.d\.([cm]?)ts$"
_PLATFORMS = (".ios", ".android", ".native", ".web")
_BUILD_FOLDERS = ("dist", "lib", "build", "out")


class Module(NamedTuple):
    """Local files, or an outside module by its specifier, with its package unless the host provides it."""

    paths: tuple[str, ...] = ()  # one, or one for each platform
    outside: str = ""
    package: str = ""
    types: str = ""  # the `@types` package, where that alone is declared


def is_code(path: str) -> bool:
    return path.lower().endswith(_IMPLIED) or "." not in path.rpartition("/")[2]


def resolve(project: Project, importer: str, specifier: str) -> Module | None:
    return project.memo(
        ("js module", importer, specifier), lambda: _Resolver(project, importer).resolve(specifier), None
    )


def entry_points(project: Project, manifest: str) -> Iterator[tuple[str, str]]:
    """What may follow a package's name in another package's import, each with the file that it loads."""
    folder, resolver = manifest.removesuffix(npm.MANIFEST), _Resolver(project, manifest)
    inside = [path[len(folder) :] for path in project.all_files() if path.startswith(folder)]
    files = [f"./{path}" for path in inside if path.lower().endswith(_IMPLIED)]
    stems = [path.rpartition(".")[0] for path in files]
    exports = project.entry(manifest, "exports") or {}
    subpaths = {".", *exports, *files, *stems, *(stem.removesuffix("/index") for stem in stems)}
    for pattern in (key for key in exports if "*" in key):
        tails = (stem.split("/", level)[-1] for stem in stems for level in range(1, stem.count("/") + 1))
        subpaths |= {pattern.replace("*", tail) for tail in tails}
    for subpath in sorted(subpaths):
        if "*" not in subpath and (module := resolver.local_package(manifest, subpath)):
            yield from ((subpath[1:], path) for path in module.paths)


def _best_match(patterns: Mapping[str, T], name: str) -> tuple[str, str] | None:
    """The key that takes a name, and what its `*` stands for. An exact key wins, then the longest prefix."""
    if name in patterns:
        return name, ""
    fitting = [
        (len(before), len(key), key, name[len(before) : len(name) - len(after)])
        for key in patterns
        for before, star, after in [key.partition("*")]
        if star and len(name) >= len(key) - 1 and name.startswith(before) and name.endswith(after)
    ]
    return max(fitting)[2:] if fitting else None


def _spellings(path: str, declarations: bool) -> Iterator[str]:
    stem, _, suffix = path.rpartition(".")
    if declarations:
        yield stem + _DECLARATIONS.get(suffix, ".d.ts") if suffix in _SOURCES else f"{path}.d.ts"
        return
    yield from (stem + source for source in _SOURCES.get(suffix, ()))
    if "." in path.rpartition("/")[2]:
        yield path
    yield from (path + implied for implied in _IMPLIED)


def _moved(path: str, old: str, new: str) -> str | None:
    """A path under the folder `old`, moved under `new`."""
    if old and path != old and not path.startswith(f"{old}/"):
        return None
    return in_folder(new, path[len(old) :].lstrip("/"))


class _Resolver:
    def __init__(self, project: Project, importer: str) -> None:
        self.project = project
        self.importer = importer

    @property
    def config(self) -> tsconfig.Config:
        project, importer = self.project, self.importer
        return project.memo(
            ("js config", importer), lambda: tsconfig.governing(project, importer), tsconfig.Config("", {})
        )

    def resolve(self, specifier: str) -> Module | None:
        specifier = specifier.partition("?")[0]  # a bundler's `?raw` or `?worker`
        if specifier in (".", "..") or specifier.startswith(("./", "../")):
            return self._relative(specifier)
        if name := builtin(specifier):
            return self._aliased(specifier) or Module(outside=name)
        if found := self._aliased(specifier) or self._first(
            in_folder(b, specifier) for b in self.config.paths_of("baseUrl")
        ):
            return found
        if specifier.startswith("#"):
            return self._private(specifier)
        if specifier.partition("/")[0] == "$lib" and (
            kit := nearest(self.project, self.importer, "svelte.config.js")
        ):
            return self._first([beside(kit, f"src/{specifier[1:]}")])
        if specifier.startswith("npm:"):  # Deno's `npm:name@range/subpath`
            specifier = re.sub(r"(?<=[^/:])@[^/]*", "", specifier, count=1)[4:]
        return self._package(specifier)

    def _first(self, paths: Iterable[str | None], folder_only: bool = False) -> Module | None:
        """The first path with a module. Code wins over its declarations, unless declarations are asking."""
        order = (True, False) if re.search(_DECLARATION_SUFFIX, self.importer) else (False, True)
        for candidate in paths:
            for declarations in order if candidate is not None else ():
                if found := self._at(candidate or "", declarations, folder_only):
                    return Module(
                        (found, *(self._for_platforms(candidate or "") if self._is_native() else ()))
                    )
            if candidate and (found_for_platforms := self._for_platforms(candidate)):
                return Module(found_for_platforms)
        return None

    def _is_native(self) -> bool:
        declared = (npm.declaration(self.project, self.importer, name) for name in ("react-native", "expo"))
        return any(declared) or "moduleSuffixes" in self.config.settings

    def _for_platforms(self, path: str) -> tuple[str, ...]:
        """`./Buzz` is `Buzz.ios.ts` in one build and `Buzz.android.ts` in another."""
        _, suffixes = self.config.settings.get("moduleSuffixes", ("", _PLATFORMS))
        for stem in (path, in_folder(path, "index")):
            folder = self.project.files_in(stem.rpartition("/")[0])
            spelled = {stem + suffix + code for suffix in suffixes if suffix for code in _CODE}
            if found := tuple(file for file in folder if file in spelled and file != self.importer):
                return found
        return ()

    def _file(self, path: str, declarations: bool) -> str | None:
        return next(filter(self.project.has_file, _spellings(path, declarations)), None) if path else None

    def _at(self, path: str, declarations: bool, folder_only: bool) -> str | None:
        if not folder_only and (found := self._file(path, declarations)):
            return found
        if path and not self.project.has_folder(path):
            return path if self.project.has_file(path) else None
        manifest = in_folder(path, npm.MANIFEST)
        for entry in self.project.entry(manifest, "entries") or ():
            if (candidate := beside(manifest, entry)) is None or (
                entry.endswith(".d.ts") and not declarations
            ):
                continue
            candidate = candidate.removesuffix(".d.ts")
            if found := self._file(candidate, declarations) or self._file(
                in_folder(candidate, "index"), declarations
            ):
                return found
        return self._file(in_folder(path, "index"), declarations)

    def _relative(self, specifier: str) -> Module | None:
        if (candidate := beside(self.importer, specifier)) is None:
            return None
        if found := self._first([candidate], folder_only=specifier.rpartition("/")[2] in ("", ".", "..")):
            return found
        roots = self.config.paths_of("rootDirs")
        return self._first(_moved(candidate, old, new) for old in roots for new in roots)

    def _aliased(self, specifier: str) -> Module | None:
        config = self.config
        aliases: dict[str, list[str]] = self.project.memo(("js aliases", config.path), config.aliases, {})
        folder = self.importer.rpartition("/")[0]
        bundled: dict[str, list[str]] = self.project.memo(
            ("js bundler aliases", folder), lambda: bundlers.aliases_for(self.project, self.importer), {}
        )
        for known in (aliases, bundled):
            match = _best_match(known, specifier)
            if match and (found := self._first(target.replace("*", match[1]) for target in known[match[0]])):
                return found
        return None

    def _targets(self, subpaths: Mapping[str, list[list[str]]], name: str) -> list[str]:
        """An `exports` or `imports` entry's targets, those that this importer's conditions select first."""
        if not (match := _best_match(subpaths, name)):
            return []
        active = {"default", "require" if self.project.entry(self.importer, "commonjs") else "import"}
        ranked = sorted(
            subpaths[match[0]], key=lambda target: ("types" in target, not active.issuperset(target[1:]))
        )
        return [target[0].replace("*", match[1]) for target in ranked]

    def _private(self, specifier: str) -> Module | None:
        if not (manifest := nearest(self.project, self.importer, npm.MANIFEST)):
            return None
        targets = self._targets(self.project.entry(manifest, "imports") or {}, specifier)
        if targets and not targets[0].startswith("./"):
            return Module(outside=name) if (name := builtin(targets[0])) else self._package(targets[0])
        return self._in_package(manifest, targets)

    def _package(self, specifier: str) -> Module | None:
        project, importer = self.project, self.importer
        if not (name := npm.package_of(specifier)) or "!" in specifier:
            return None
        is_declared = npm.declaration(project, importer, name) is not None
        manifest = nearest(project, importer, npm.MANIFEST)
        is_own = (
            manifest
            and project.entry(manifest, "name") == name
            and (not is_declared or project.entry(manifest, "exports"))
        )
        if local := manifest if is_own else npm.local_package(project, importer, name):
            return self.local_package(local, "." + specifier[len(name) :])
        if not is_declared:
            types = "@types/" + name.lstrip("@").replace("/", "__")
            if npm.declaration(project, importer, types):
                return Module(outside=specifier, package=name, types=types)
            if self._may_be_local(specifier, manifest or ""):
                return None
        real = npm.outside_name(project, importer, name)
        return Module(outside=real + specifier[len(name) :], package=real) if real else None

    def local_package(self, manifest: str, subpath: str) -> Module | None:
        # A bundle that is not checked in has no twin among the sources. By custom it is built from this.
        bundled = ["./src/index"] if subpath == "." else []
        if exports := self.project.entry(manifest, "exports"):
            targets = self._targets(exports, subpath)
            return self._in_package(manifest, [targets[0], *bundled, *targets[1:]]) if targets else None
        entries = self.project.entry(manifest, "entries") or [] if subpath == "." else []
        return self._in_package(manifest, [*entries, subpath, *bundled])

    def _may_be_local(self, specifier: str, manifest: str) -> bool:
        """Whether an undeclared name is likely an alias that a bundler's config computes."""
        match = _best_match(self.config.aliases(), specifier)
        if match is not None and match[0] != "*":
            return True
        paths = (beside(manifest, f"{folder}/{specifier.lstrip('@')}") for folder in (".", "src"))
        found = self._first(paths) if "/" in specifier else None
        return found is not None and self.importer not in found.paths

    def _in_package(self, manifest: str, targets: list[str]) -> Module | None:
        paths = [candidate for target in targets if (candidate := beside(manifest, target)) is not None]
        return self._first(
            found for candidate in paths for found in (candidate, *self._sources(manifest, candidate))
        )

    def _sources(self, manifest: str, built: str) -> Iterator[str | None]:
        """What a package's entry point is compiled from, for when the build output is not checked in."""
        folder = manifest.rpartition("/")[0]
        built = re.sub(r"\.(?:d\.[cm]?ts|[cm]js)$", ".js", built)
        source = in_folder(folder, "src")
        configs = [
            *tsconfig.family(self.project, folder),
            tsconfig.load(self.project, in_folder(folder, "tsconfig.build.json")),
        ]
        for config in configs:
            for output in config.paths_of("outDir") + config.paths_of("declarationDir"):
                yield from (
                    _moved(built, output, root) for root in config.paths_of("rootDir") or (source, folder)
                )
        for name in _BUILD_FOLDERS:
            for flavour in ("", "esm", "cjs", "es"):
                yield _moved(built, in_folder(in_folder(folder, name), flavour), source)
