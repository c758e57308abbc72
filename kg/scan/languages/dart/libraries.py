"""Dart's libraries: which files make one, and what their imports and exports let each see."""

import posixpath
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from kg.model import limits, names
from kg.model.names import Ref
from kg.model.redaction import without_secrets
from kg.scan.languages.scoped.platform import Home, Origin, Platform
from kg.scan.languages.scoped.records import INCLUDE, Overload, Step
from kg.scan.manifests.declared import beside
from kg.scan.manifests.pubspec import local_pubspec
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges, Sighting, Unresolved


class Directive(NamedTuple):
    """An `import`, `export` or `part`, as an outline holds it."""

    uri: str
    prefix: str
    show: Sequence[str]
    hide: Sequence[str]

    def lets_through(self, name: str) -> bool:
        return name not in self.hide and (not self.show or name in self.show)


def _library_name(uri: str) -> str:
    """How an outside library starts the names of its members: `http`, or `dart.math`."""
    return uri.removeprefix("package:").partition("/")[0].replace(":", ".")


class Dart(Platform):
    name = "dart"
    types_import = False

    def homes(self, project: Project, path: str, full_name: str) -> list[Home]:
        prefix, _, name = full_name.rpartition(".")
        libraries = _Libraries(project)
        home = libraries.find(path, prefix, name)
        homes = [home] if home and project.has_file(home.path) else []
        for other in project.declaring(f"dart:on {full_name}"):  # an extension's member
            extensions = {
                Overload(*each).symbol.partition(".")[0]
                for each in project.entry(other, f"function:on {name}")
            }
            is_imported = any(libraries.find(path, "", each) == Home(other, each) for each in extensions)
            if is_imported or libraries.library_of(other) == libraries.library_of(path):
                homes.append(Home(other, f"on {name}"))
        return homes

    def file_edges(self, project: Project, path: str, step: Step) -> Edges:
        file, uri, target = names.file(path), step.name, _Libraries(project).file_of(path, step.name)
        if target and project.has_file(target):
            yield Sighting(
                file, "includes" if step.mode == INCLUDE else "imports", names.file(target), step.line
            )
        elif not target and uri.startswith("package:"):
            yield Sighting(file, "depends_on", names.package("pub", _library_name(uri)), step.line)
        elif not uri.startswith("dart:"):
            yield Unresolved("imports", without_secrets(uri), step.line)

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        home, _ = _Libraries(project).first_name(path, dotted)
        is_package = home and home.path.startswith("package:")
        return names.package("pub", _library_name(home.path)) if home and is_package else Origin.UNKNOWN

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        home, members = _Libraries(project).first_name(path, dotted)
        if home is None:  # a base that compiles is some outside library's
            return dotted.rpartition(".")[2] if is_type else ""
        return (
            "" if project.has_file(home.path) else ".".join([_library_name(home.path), home.name, *members])
        )


class _Libraries:
    """The home of an outside name has its library's URI for a path."""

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

    def _directives(self, library: str, keyword: str) -> list[tuple[str | None, Directive]]:
        """Each with the file that it names, if that is in this repository."""

        def located() -> list[tuple[str | None, Directive]]:
            stored = (self._project.entry(library, keyword) or ())[: limits.DART_DIRECTIVES]
            directives = (Directive(*each) for each in stored)
            return [(self.file_of(library, each.uri), each) for each in directives]

        return self._project.memo(("dart", keyword, library), located, [])

    def _parts(self, library: str) -> list[str]:
        return [file for file, _ in self._directives(library, "part") if file]

    def library_of(self, path: str) -> str:
        def find() -> str:
            uri = self._project.entry(path, "part of")
            if uri or uri is None:
                return (uri and self.file_of(path, uri)) or path
            near = (file for folder in folders_above(path) for file in self._project.files_in(folder))
            return next((file for file in near if file.endswith(".dart") and path in self._parts(file)), path)

        return self._project.memo(("dart library", path), find, path)

    def _declared(self, library: str, name: str) -> Home | None:
        declaring = self._project.declaring(f"dart:{name}")
        return next(
            (Home(file, name) for file in (library, *self._parts(library)) if file in declaring), None
        )

    def _exported(self, library: str, name: str) -> Home | None:
        def find() -> Home | None:
            pending, seen = [library], {library}
            while pending:
                if found := self._declared(current := pending.pop(), name):
                    return found
                for file, export in self._directives(current, "export"):
                    if not file and export.show and export.lets_through(name):
                        return Home(export.uri, name)
                    if file and file not in seen and export.lets_through(name):
                        seen.add(file)
                        pending.append(file)
            return None

        return self._project.memo(("dart export", library, name), find, None)

    def first_name(self, path: str, dotted: str) -> tuple[Home | None, list[str]]:
        """The home of the `Name` or `prefix.Name` that starts a dotted name, and the members after it."""
        first, *rest = dotted.split(".")
        if rest and (home := self.find(path, first, rest[0])):
            return home, rest[1:]
        return self.find(path, "", first), rest

    def find(self, path: str, prefix: str, name: str) -> Home | None:
        key = (self.library_of(path), prefix, name)
        return self._project.memo(("dart name", *key), lambda: self._find(*key), None)

    def _find(self, library: str, prefix: str, name: str) -> Home | None:
        if not prefix and (own := self._declared(library, name)):
            return own
        local: set[Home] = set()
        shown: list[str] = []
        possible: list[str] = []
        for file, each in () if name.startswith("_") else self._directives(library, "import"):
            if each.prefix == prefix and each.lets_through(name):
                if not file:
                    (shown if each.show else possible).append(each.uri)
                elif found := self._exported(file, name):
                    local.add(found)
        if local:
            return local.pop() if len(local) == 1 else None
        # What an outside library exports is not known, so only `show` or a prefix of its own settles it.
        certain = shown or (possible if prefix else [])
        return Home(certain[0], name) if len(certain) == 1 else None
