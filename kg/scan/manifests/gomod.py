"""go.mod and go.work: required modules, and which folder an import path leads to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kg.checkout.text import Unreadable
from kg.model import names
from kg.model.events import Json
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, beside
from kg.scan.manifests.workspaces import nearest
from kg.scan.project import Project, in_folder
from kg.scan.reader import Parsed, Sighting, Unresolved

_TOKEN = r'//.*|"[^"]*"|`[^`]*`|=>|[()]|(?:[^\s()"`/=]|/(?!/)|=(?!>))+'
# On these hosts, a module's path starts with the host, an owner and a repository.
_FORGE_MODULE = (
    r"(?:github\.com|bitbucket\.org|codeberg\.org|golang\.org)/[^/]+/[^/]+(?:/v(?:[2-9]|\d\d)(?=/|$))?"
)


class Package(NamedTuple):
    """A folder of this repository, or else a part of an outside module or of the standard library."""

    folder: str | None = None
    module: str = ""


def _directives(text: str) -> Iterator[tuple[str, list[str], str, int]]:
    """Each directive's verb, arguments, comment and line, with blocks spelled out."""
    block = ""
    for line, content in enumerate(text.split("\n"), 1):
        words = re.findall(_TOKEN, content)
        comment = words.pop()[2:] if words and words[-1].startswith("//") else ""
        words = [word.strip('"`') for word in words]
        if words == [")"] and block:
            block = ""
        elif words[1:] == ["("] and not block:
            block = words[0]
        elif words and words[1:] != ["(", ")"]:
            verb, *arguments = [block, *words] if block else words
            if (
                not arguments
                or "(" in words
                or (verb == "require" and len(arguments) != 2)
                or not verb.isalpha()
            ):
                raise Unreadable(f"not a valid directive at line {line}")
            yield verb, arguments, comment, line
    if block:
        raise Unreadable(f"the `{block} (` block is not closed")


def parse(path: str, text: str) -> Parsed:
    outline: Json = {}
    required, local = [], []
    for verb, words, comment, line in _directives(text):
        if verb == "module":
            outline["module"] = words[0]
        elif verb == "require":
            scope = "indirect" if re.match(r"\s*indirect\s*(;|$)", comment) else "runtime"
            required.append(Dependency("golang", words[0], words[1], scope, line))
            outline[f"require:{words[0]}"] = words[1]
        elif verb == "use":
            outline.setdefault("use", []).append(words[0])
            local.append((words[0], line))
        elif verb == "replace":
            if "=>" not in words[1:-1]:
                raise Unreadable(f"not a valid directive at line {line}")
            # A folder alone, or another module and its version.
            arrow = words.index("=>")
            replacement = outline[f"replace:{'@'.join(words[:arrow])}"] = words[arrow + 1 :]
            if len(replacement) == 1:
                local.append((replacement[0], line))
    return Parsed(outline=outline, references={"required": required, "local": local})


def link(path: str, references: Json, project: Project) -> Iterator[Sighting | Unresolved]:
    for dependency in (Dependency(*row) for row in references["required"]):
        found = _module(project, path, dependency.name) or Package()
        if found.folder is not None:
            yield Sighting(
                names.file(path), "references", names.file(in_folder(found.folder, "go.mod")), dependency.line
            )
        elif found.module:
            version = "".join(_replacement(project, path, dependency.name)[1][1:2]) or dependency.version
            yield from declared.link(path, [dependency._replace(name=found.module, version=version)], project)
    folders = [
        Dependency("golang", "", "", "", line, f"{folder}/go.mod") for folder, line in references["local"]
    ]
    yield from declared.link(path, folders, project)


def _replacement(project: Project, manifest: str, module: str) -> tuple[str, list[str]]:
    """The file that replaces a module, and with what. A line that names a version holds for it alone."""
    version = project.entry(manifest, f"require:{module}")
    for source in _built_with(project, manifest):
        for replaced in (f"{module}@{version}", module):
            if replacement := project.entry(source, f"replace:{replaced}"):
                return source, replacement
    return manifest, []


def _built_with(project: Project, manifest: str) -> list[str]:
    """The files that decide a module's build, strongest first: its go.work, itself, and the other members."""
    if not (work := nearest(project, manifest, "go.work")):
        return [manifest]
    used = [beside(work, f"{folder}/go.mod") for folder in project.entry(work, "use") or ()]
    return list(dict.fromkeys([work, manifest, *filter(None, used)])) if manifest in used else [manifest]


def _workspace(project: Project, manifest: str) -> dict[str, str]:
    """The folders of the modules that are built together with this one, by module path."""
    return {
        module: member.rpartition("/")[0]
        for member in _built_with(project, manifest)
        if (module := project.entry(member, "module"))
    }


def _module(project: Project, manifest: str, module: str) -> Package | None:
    """What a module path means to a go.mod. An empty package is one replaced by a folder out of reach."""
    members: dict[str, str] = project.memo(
        ("go workspace", manifest), lambda: _workspace(project, manifest), {}
    )
    if module in members:
        return Package(members[module])
    source, replacement = _replacement(project, manifest, module)
    if len(replacement) == 1:
        folder = beside(source, replacement[0])
        return Package(
            folder if folder is not None and project.has_file(in_folder(folder, "go.mod")) else None
        )
    if project.entry(manifest, f"require:{module}"):
        return Package(module=replacement[0] if replacement else module)
    return None


def locate(project: Project, importer: str, import_path: str) -> Package | None:
    """Where an import path leads. The longest module path that it starts with decides."""
    if import_path.startswith("."):
        folder = beside(importer, import_path)
        return Package(folder) if folder is not None and project.has_folder(folder) else None
    manifest = nearest(project, importer, "go.mod") or "go.mod"
    return project.memo(
        ("go package", manifest, import_path), lambda: _locate(project, manifest, import_path), None
    )


def _locate(project: Project, manifest: str, import_path: str) -> Package | None:
    module, is_local = import_path, False
    while module:
        if (found := _module(project, manifest, module)) and found.module:
            return found
        if found is not None:
            is_local = True
            folder = in_folder(found.folder or "", import_path[len(module) + 1 :])
            if found.folder is not None and any(path.endswith(".go") for path in project.files_in(folder)):
                return Package(folder)
        module = module.rpartition("/")[0]
    if is_local:
        return None
    if "." not in import_path.partition("/")[0]:
        # The standard library's own tree calls itself `std`, and imports its folders by their bare paths.
        own = in_folder(manifest.rpartition("/")[0], import_path)
        return Package(
            own if project.entry(manifest, "module") == "std" and project.has_folder(own) else None
        )
    forge = re.match(_FORGE_MODULE, import_path)
    return Package(module=forge[0] if forge else import_path)
