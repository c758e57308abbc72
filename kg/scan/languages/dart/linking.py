"""A Dart file's edges: names are looked up in the class, the library, its imports, then what is inherited."""

import posixpath
from collections.abc import Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from kg.model import limits, names
from kg.model.names import Ref
from kg.model.redaction import without_secrets
from kg.scan.languages.ancestry import inherited
from kg.scan.manifests.declared import beside
from kg.scan.manifests.pubspec import local_pubspec
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Sighting, Unresolved


class _Found(NamedTuple):
    """A top-level declaration. An outside one has the kind "outside", and a URI for its path."""

    path: str
    name: str
    kind: str


def link(path: str, references: Any, project: Project) -> Edges:
    libraries = _Libraries(project)
    for keyword, uri, line in references["directives"]:
        target = libraries.file_of(path, uri)
        if target and project.has_file(target):
            yield Sighting(
                names.file(path), "includes" if keyword == "part" else "imports", names.file(target), line
            )
        elif not target and (package := _package(uri)):
            yield Sighting(names.file(path), "depends_on", package, line)
        elif not uri.startswith("dart:"):
            yield Unresolved("imports", without_secrets(uri), line)
    linker = _Linker(path, project, libraries)
    for kind, symbol, line, *rest in references["rows"]:
        yield from getattr(linker, f"on_{kind}")(names.symbol_or_file(path, symbol), line, *rest)


def _package(uri: str) -> Ref | None:
    return names.package("pub", uri[8:].partition("/")[0]) if uri.startswith("package:") else None


class _Libraries:
    def __init__(self, project: Project) -> None:
        self._project = project

    def file_of(self, path: str, uri: str) -> str | None:
        """Where a URI points in this repository, whether or not a file is there."""
        if not uri.startswith("package:"):
            if uri.startswith("/") and "lib/" in path:  # from the root of the package
                return beside(f"{path.rpartition('lib/')[0]}lib/_", f".{uri}")
            return None if ":" in uri else beside(path, unquote(uri))
        package, _, inside = uri[8:].partition("/")
        key = ("pub", posixpath.dirname(path), package)
        pubspec = self._project.memo(key, lambda: local_pubspec(path, package, self._project), None)
        return beside(pubspec, f"lib/{inside}") if pubspec else None

    def _directives(self, library: str, keyword: str) -> list[Any]:
        def located() -> list[Any]:
            entries = (self._project.entry(library, keyword) or ())[: limits.DART_DIRECTIVES]
            return [(self.file_of(library, uri), uri, *rest) for uri, *rest in entries]

        return self._project.memo(("dart", keyword, library), located, [])

    def _parts(self, library: str) -> list[str]:
        return [file for file, *_ in self._directives(library, "part") if file]

    def library_of(self, path: str) -> str:
        def find() -> str:
            uri = self._project.entry(path, "part of")
            if uri or uri is None:
                return (uri and self.file_of(path, uri)) or path
            near = (file for folder in folders_above(path) for file in self._project.files_in(folder))
            return next((file for file in near if file.endswith(".dart") and path in self._parts(file)), path)

        return self._project.memo(("dart library", path), find, path)

    def _declared(self, library: str, name: str) -> _Found | None:
        for file in (library, *self._parts(library)):
            if kind := self._project.entry(file, f"top {name}"):
                return _Found(file, name, kind)
        return None

    def _exported(self, library: str, name: str) -> _Found | None:
        def find() -> _Found | None:
            pending, seen = [library], {library}
            while pending:
                if found := self._declared(current := pending.pop(), name):
                    return found
                for file, uri, _, show, hide in self._directives(current, "export"):
                    if name in hide or (show and name not in show):
                        continue
                    if not file and show:
                        return _Found(uri, name, "outside")
                    if file and file not in seen:
                        seen.add(file)
                        pending.append(file)
            return None

        return self._project.memo(("dart export", library, name), find, None)

    def is_prefix(self, path: str, name: str) -> bool:
        library = self.library_of(path)
        imports = self._directives(library, "import")
        return self._project.memo(
            ("dart prefix", library, name), lambda: any(i[2] == name for i in imports), False
        )

    def find(self, path: str, written: Sequence[str]) -> _Found | None:
        """`Name` or `prefix.Name`, as a file sees it."""
        key = (self.library_of(path), written[0] if len(written) > 1 else "", written[-1])
        return self._project.memo(("dart name", *key), lambda: self._find(*key), None)

    def _find(self, library: str, prefix: str, name: str) -> _Found | None:
        if not prefix and (own := self._declared(library, name)):
            return own
        local: set[_Found] = set()
        shown: list[str] = []
        possible: list[str] = []
        for file, uri, given, show, hide in self._directives(library, "import") if name[0] != "_" else ():
            if given == prefix and name not in hide and (not show or name in show):
                if not file:
                    (shown if show else possible).append(uri)
                elif found := self._exported(file, name):
                    local.add(found)
        if local:
            return local.pop() if len(local) == 1 else None
        # What an outside library exports is not known, so only `show` or a prefix of its own settles it.
        certain = shown or (possible if prefix else [])
        return _Found(certain[0], name, "outside") if len(certain) == 1 else None


class _Linker:
    def __init__(self, path: str, project: Project, libraries: _Libraries) -> None:
        self._path = path
        self._project = project
        self._libraries = libraries

    def _own(self, owner: _Found, name: str) -> tuple[_Found, list[str]] | None:
        member = self._project.entry(owner.path, f"member {owner.name}.{name}")
        return (owner, member) if member else None

    def _bases(self, owner: _Found) -> list[_Found | None]:
        bases = self._project.entry(owner.path, f"bases {owner.name}") or ()
        found = (self._libraries.find(owner.path, base) for base in bases)
        return [base if base and base.kind == "class" else None for base in found]

    def _member(self, start: Sequence[_Found | None], name: str) -> tuple[_Found, list[str]] | None:
        def instance_member(owner: _Found) -> tuple[_Found, list[str]] | None:
            found = self._own(owner, name)
            return found if found and found[1] != ["constructor"] else None

        return inherited(start, instance_member, self._bases)

    def _to_member(self, subject: Ref, line: int, found: tuple[_Found, list[str]] | None, name: str) -> Edges:
        if found and found[1][0] != "variable":
            yield Sighting(subject, "calls", names.symbol(found[0].path, f"{found[0].name}.{name}"), line)
        else:
            yield Unresolved("calls", name, line)

    def on_unknown(self, subject: Ref, line: int, owner: str, name: str) -> Edges:
        yield Unresolved("calls", name, line)

    def on_base(self, subject: Ref, line: int, written: list[str]) -> Edges:
        found = self._libraries.find(self._path, written)
        if found and found.kind != "outside":
            if found.kind in ("class", "type"):
                yield Sighting(subject, "implements", names.symbol(found.path, found.name), line)
        else:  # it compiles, so it is some outside library's
            yield Sighting(
                subject, "implements", _outside(found) if found else names.referent(written[-1]), line
            )

    def on_method(
        self, subject: Ref, line: int, owner: str, written: list[str], name: str, path: str = ""
    ) -> Edges:
        found = self._libraries.find(path or self._path, written) if written else None
        return self._to_member(subject, line, self._member([found], name), name)

    def on_call(self, subject: Ref, line: int, owner: str, chain: list[str]) -> Edges:
        this = _Found(self._path, owner, "class")
        start: list[_Found | None] = [this]
        if chain[0] in ("this", "super"):
            start = start if chain[0] == "this" else self._bases(this)
            chain = chain[1:]
            for named_constructor in (self._own(base, chain[0]) for base in start if base):
                if named_constructor and named_constructor[1] == ["constructor"]:
                    return self._to_member(subject, line, named_constructor, chain[0])
        elif (self._own(this, chain[0]) or (this, ["constructor"]))[1] == ["constructor"]:
            named = 2 if len(chain) > 1 and self._libraries.is_prefix(self._path, chain[0]) else 1
            if found := self._libraries.find(self._path, chain[:named]):
                return self._through_top_level(subject, line, found, chain[named:])
        member = self._member(start, chain[0]) if owner else None
        if member and len(chain) == 2 and member[1][0] == "variable":
            return self.on_method(subject, line, owner, member[1][1:], chain[1], member[0].path)
        return self._to_member(subject, line, member if len(chain) == 1 else None, chain[-1])

    def _through_top_level(self, subject: Ref, line: int, found: _Found, rest: list[str]) -> Edges:
        if found.kind == "outside":
            yield Sighting(subject, "uses", _outside(found, *rest), line)
            if package := _package(found.path):
                yield Sighting(subject, "uses", package, line)
        elif rest in ([], ["new"]) and found.kind != "variable":
            yield Sighting(subject, "calls", names.symbol(found.path, found.name), line)
        else:
            member = self._own(found, rest[0]) if len(rest) == 1 else None
            yield from self._to_member(subject, line, member, (rest or [found.name])[-1])


def _outside(found: _Found, *members: str) -> Ref:
    library = found.path.removeprefix("package:").partition("/")[0].replace(":", ".")
    return names.referent(".".join([library, found.name, *members]))
