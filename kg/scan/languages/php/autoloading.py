"""Where PHP's names come from: the file that Composer would load, a package, or PHP itself."""

import posixpath
from collections.abc import Sequence

from kg.model import names
from kg.model.names import Ref
from kg.scan.languages.php.includes import include_edge
from kg.scan.languages.php.packages import is_built_in, package_of
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Member
from kg.scan.languages.scoped.platform import Home, Origin, Platform
from kg.scan.languages.scoped.records import CALL, UNKNOWN, Step
from kg.scan.manifests.declared import beside
from kg.scan.project import Project, folders_above
from kg.scan.reader import Edges

_STAND_INS = frozenset({"stub", "stubs", "polyfill", "polyfills"})


def _definers(project: Project, dotted: str) -> Sequence[str]:
    """The files that define a name. A polyfill or a stub of a built-in class is not what runs."""
    files = project.declaring(f"php:{dotted.lower()}")
    if is_built_in(dotted.replace(".", "\\")):
        return [
            file
            for file in files
            if _STAND_INS.isdisjoint(file.lower().replace(".", "/").split("/"))
            or project.entry(file, f"function:{dotted.lower()}")
        ]
    return files


def _autoloaded(project: Project, path: str, name: str, files: Sequence[str]) -> list[str]:
    """Of several files that declare a name, the one that the nearest composer.json would load."""
    for folder in folders_above(path):
        manifest = posixpath.join(folder, "composer.json")
        for standard, prefix, root in project.entry(manifest, "autoload") or ():
            rest = name.removeprefix(prefix) if standard == "psr-4" else name.replace("_", "/")
            file = beside(manifest, f"./{root}/{rest}.php")
            if file and name.startswith(prefix) and file in files:
                return [file]
        inside = [file for file in files if file.startswith(f"{folder}/")]
        if inside and project.has_file(manifest):
            return inside
    return []


class Php(Platform):
    name = "php"

    def homes(self, project: Project, path: str, full_name: str) -> list[Home]:
        files = _definers(project, full_name)
        if len(files) > 1:
            files = _autoloaded(project, path, full_name.replace(".", "\\"), files)
        return [Home(files[0], full_name)] if len(files) == 1 else []

    def file_edges(self, project: Project, path: str, step: Step) -> Edges:
        yield include_edge(project, path, step.name, step.line)

    def synonyms(self, step: Step) -> list[Step]:
        """Eloquent's scopes, relations and accessors are methods under other names."""
        if step.mode == CALL:
            return [Step(f"scope{step.name}", CALL)]
        plain = step.name.removeprefix("$").replace("_", "")
        return [Step(plain, CALL), Step(f"get{plain}Attribute", CALL)] if step.name.startswith("$") else []

    def synonym(self, found: Member, is_same_language: bool) -> Member | None:
        """Only one that declares what Eloquent asks for counts. Its caller gets something else than that."""
        name, result = found.name.rpartition(".")[2], records.chain(found.record.result)[0].name
        is_eloquents = name.startswith("scope") or name.endswith("attribute") or ".Eloquent." in result
        return found._replace(record=found.record._replace(result=UNKNOWN)) if is_eloquents else None

    def origin(self, project: Project, path: str, dotted: str, local: bool) -> Ref | Origin:
        name = dotted.replace(".", "\\")
        if _definers(project, dotted) or _definers(project, self.namespace_of(dotted)):
            return Origin.LOCAL
        if is_built_in(name) and name.lower() != "mockery":
            return Origin.STANDARD
        package = package_of(name, path, project)
        for manifest in (posixpath.join(folder, "composer.json") for folder in folders_above(path)):
            roots = project.entry(manifest, "autoload") or ()
            is_claimed = any(prefix and name.startswith(prefix) for _, prefix, _ in roots)
            if is_claimed and package in (None, project.entry(manifest, "name")):
                return Origin.LOCAL
        return names.package("composer", package) if package else Origin.UNKNOWN

    def unimported(self, project: Project, path: str, dotted: str, is_type: bool) -> str:
        return "" if _definers(project, dotted) else dotted.lower()
