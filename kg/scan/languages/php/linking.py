"""A PHP file's edges: classes as Composer would load them, members through traits and parents."""

import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.ancestry import inherited
from kg.scan.languages.php.packages import is_built_in, package_of
from kg.scan.languages.php.parsing import OWN_FOLDER
from kg.scan.manifests.declared import beside
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Sighting, Unresolved

# They are written like calls.
_CONSTRUCTS = frozenset({"isset", "empty", "unset", "exit", "die", "list", "array"})


class _Home(NamedTuple):
    """Where a class or function is defined."""

    path: str
    key: str  # its absolute name in lower case, since PHP ignores case


def link(path: str, references: Any, project: Project) -> Edges:
    linker = _Linker(path, project)
    for kind, symbol, line, *rest in references:
        yield from getattr(linker, f"on_{kind}")(names.symbol_or_file(path, symbol), line, *rest)


class _Linker:
    def __init__(self, path: str, project: Project) -> None:
        self._path = path
        self._project = project
        self._reported: set[str] = set()

    def _home(self, kind: str, name: str, seen_from: str = "") -> _Home | None:
        key, seen_from = name.lower(), seen_from or self._path
        files = self._project.declaring(f"php:{kind} {key}")
        if self._project.entry(seen_from, f"{kind} {key}"):
            return _Home(seen_from, key)
        if len(files) > 1:
            files = self._autoloaded(name, files, seen_from)
        # A polyfill or a stub of a built-in stands in a file of another name, and is not what runs.
        elif files and kind == "class" and is_built_in(name) and _is_stand_in(files[0]):
            return None
        return _Home(files[0], key) if len(files) == 1 else None

    def _autoloaded(self, name: str, files: Sequence[str], seen_from: str) -> list[str]:
        """Of several files that declare a name, the one that the nearest composer.json would load."""
        for folder in folders_above(seen_from):
            manifest = posixpath.join(folder, "composer.json")
            for standard, prefix, root in self._project.entry(manifest, "autoload") or ():
                rest = name.removeprefix(prefix) if standard == "psr-4" else name.replace("_", "/")
                file = beside(manifest, f"./{root}/{rest}.php")
                if file and name.startswith(prefix) and file in files:
                    return [file]
            inside = [file for file in files if file.startswith(f"{folder}/")]
            if inside and self._project.has_file(manifest):
                return inside
        return []

    def _symbol(self, kind: str, home: _Home) -> Ref:
        return names.symbol(home.path, self._project.entry(home.path, f"{kind} {home.key}"))

    def _bases(self, home: _Home, which: str = "bases") -> list[_Home | None]:
        bases = self._project.entry(home.path, f"{which} {home.key}") or ()
        return [self._home("class", base, home.path) for base in bases]

    def _member(self, start: list[_Home | None], kind: str, name: str) -> tuple[str, str] | None:
        def own(home: _Home) -> tuple[str, str] | None:
            found = self._project.entry(home.path, f"{kind} {home.key}::{name}")
            return (home.path, found) if found else None

        return inherited(start, own, self._bases)

    def _import(self, kind: str, name: str, line: int) -> Edges:
        """The file's edge to wherever a name lives."""
        subject = names.file(self._path)
        if home := self._home(kind, name):
            if home.path != self._path:
                yield Sighting(subject, "imports", names.file(home.path), line)
        elif package := self._package(kind, name):
            yield Sighting(subject, "depends_on", package, line)
        elif not is_built_in(name) and name not in self._reported:
            self._reported.add(name)
            yield Unresolved("imports", name, line)

    def _is_outside(self, kind: str, name: str) -> bool:
        """Neither defined here nor under a namespace that the project's own autoloader claims."""
        if not name or not all(map(_is_stand_in, self._project.declaring(f"php:{kind} {name.lower()}"))):
            return False
        for folder in folders_above(self._path):
            manifest = posixpath.join(folder, "composer.json")
            roots = self._project.entry(manifest, "autoload") or ()
            if any(prefix and name.startswith(prefix) for _, prefix, _ in roots):
                own = self._project.entry(manifest, "name")
                return package_of(name, self._path, self._project) not in (None, own)
        return True

    def _package(self, kind: str, name: str) -> Ref | None:
        if (is_built_in(name) and name.lower() != "mockery") or not self._is_outside(kind, name):
            return None
        package = package_of(name, self._path, self._project)
        return names.package("composer", package) if package else None

    def _outside_call(self, subject: Ref, line: int, kind: str, name: str, method: str = "") -> Edges:
        shown = ".".join(filter(None, [*name.split("\\"), method]))
        if not self._is_outside(kind, name):
            yield Unresolved("calls", shown or "a computed name", line)
            return
        yield Sighting(subject, "uses", names.referent(shown), line)
        if package := self._package(kind, name):
            yield Sighting(subject, "uses", package, line)

    def _call(self, subject: Ref, line: int, start: list[_Home | None], method: str) -> Edges:
        if found := self._member(start, "method", method.lower()):
            yield Sighting(subject, "calls", names.symbol(*found), line)
        else:
            yield Unresolved("calls", method or "a computed name", line)

    def on_use(self, subject: Ref, line: int, kind: str, name: str) -> Edges:
        return self._import(kind, name, line)

    def on_class(self, subject: Ref, line: int, name: str) -> Edges:
        return self._import("class", name, line)

    def on_base(self, subject: Ref, line: int, name: str) -> Edges:
        if home := self._home("class", name):
            yield Sighting(subject, "implements", self._symbol("class", home), line)
        elif self._is_outside("class", name):
            yield Sighting(subject, "implements", names.referent(name.replace("\\", ".")), line)
        else:
            yield Unresolved("implements", name, line)

    def on_new(self, subject: Ref, line: int, name: str) -> Edges:
        yield from self._import("class", name, line)
        if home := self._home("class", name):
            yield Sighting(subject, "calls", self._symbol("class", home), line)
        else:
            yield from self._outside_call(subject, line, "class", name)

    def on_function(self, subject: Ref, line: int, candidates: list[str]) -> Edges:
        for name in candidates:
            if home := self._home("function", name):
                yield from self._import("function", name, line)
                yield Sighting(subject, "calls", self._symbol("function", home), line)
                return
        name = candidates[-1] if "\\" in candidates[-1] else candidates[-1].lower()
        if name not in _CONSTRUCTS:
            yield from self._import("function", name, line)
            yield from self._outside_call(subject, line, "function", name)

    def on_static(self, subject: Ref, line: int, name: str, method: str) -> Edges:
        yield from self._import("class", name, line)
        yield from self.on_method(subject, line, name, "", method)

    def on_parent(self, subject: Ref, line: int, owner: str, method: str) -> Edges:
        return self._call(subject, line, self._bases(_Home(self._path, owner.lower()), "parent"), method)

    def on_method(self, subject: Ref, line: int, name: str, property_: str, method: str) -> Edges:
        seen_from = self._path
        if property_:
            seen_from, name = self._member([self._home("class", name)], "property", property_) or ("", "")
        home = self._home("class", name, seen_from)
        if home or not name or not method:
            return self._call(subject, line, [home], method)
        return self._outside_call(subject, line, "class", name, method)

    def on_include(self, subject: Ref, line: int, written: str | None) -> Edges:
        if written is None:
            yield Unresolved("includes", "a computed path", line)
            return
        if written.startswith(OWN_FOLDER):
            places = [beside(self._path, f".{written[1:]}")]
        else:  # the working folder is usually the root, and PHP falls back on the script's own
            places = [beside(self._path, written), beside("", written)]
        if target := next((place for place in places if place and self._project.has_file(place)), None):
            yield Sighting(names.file(self._path), "includes", names.file(target), line)
        else:
            yield Unresolved("includes", written.replace(OWN_FOLDER, "__DIR__"), line)


def _is_stand_in(path: str) -> bool:
    return not {"stub", "stubs", "polyfill", "polyfills"}.isdisjoint(
        path.lower().replace(".", "/").split("/")
    )
