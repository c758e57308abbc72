"""MSBuild's `*.csproj`, the `Directory.*` files above it, and `packages.config`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from kg.checkout.formats import load_xml
from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, beside
from kg.scan.manifests.xml_lines import element_lines
from kg.scan.project import Project, folders_above
from kg.scan.reader import Parsed, Sighting, Unresolved

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_IMPORTED = ("Directory.Build.props", "Directory.Packages.props", "Directory.Build.targets")
_IMPLICIT_USINGS = ("", ".Collections.Generic", ".IO", ".Linq", ".Net.Http", ".Threading", ".Threading.Tasks")
_PROPERTY = re.compile(r"\$\((\w+)\)")
_OWN_FOLDER = re.compile(r"\$\(MSBuild(?:ThisFile|Project)Directory\)[\\/]?", re.IGNORECASE)


class Reach(NamedTuple):
    """What a project's code can use, through all the projects that it references."""

    projects: frozenset[str] = frozenset()
    packages: frozenset[str] = frozenset()
    linked: tuple[str, ...] = ()  # how the paths of sources from other folders start
    is_open: bool = False  # a reference could not be followed, so any project may be in reach


def _metadata(item: Element, name: str) -> str:
    """MSBuild takes an item's metadata as an attribute or an element, in any letter case."""
    pairs = (*item.attrib.items(), *((each.tag, each.text or "") for each in item))
    return next((value.strip() for key, value in pairs if key.lower() == name), "")


def _scope(item: Element) -> str:
    is_private = _metadata(item, "privateassets").lower() == "all" or item.tag.lower().startswith("global")
    return "dev" if is_private or _metadata(item, "developmentdependency").lower() == "true" else "runtime"


def parse(path: str, text: str) -> Parsed:
    root = load_xml(text)
    if root.tag.lower() not in ("project", "packages"):
        raise Unreadable(f"not an MSBuild project: its root element is <{root.tag}>, not <Project>")
    lines = element_lines(text, root)
    found: list[Dependency] = []
    outline: Json = {"usings": [], "linked": []}
    for item in root.iter():
        tag = item.tag.lower()
        included = _OWN_FOLDER.sub("", _metadata(item, "id" if tag == "package" else "include"))
        version = _metadata(item, "versionoverride") or _metadata(item, "version")
        if tag == "propertygroup":
            versions = (
                each for each in item if re.fullmatch(r"[\[(]?\d[\w.,*+ -]*[\])]?", (each.text or "").strip())
            )
            outline.update((f"property:{each.tag.lower()}", (each.text or "").strip()) for each in versions)
        elif tag == "implicitusings" and (item.text or "").strip().lower() in ("enable", "true"):
            outline["usings"] += [("", f"System{each}") for each in _IMPLICIT_USINGS]
        elif tag == "packageversion" or (tag == "packagereference" and not included):
            outline[f"version:{(included or _metadata(item, 'update')).lower()}"] = version
        for name in filter(None, map(str.strip, included.split(";"))):
            if tag in ("packagereference", "globalpackagereference", "package"):
                found.append(Dependency("nuget", name, version, _scope(item), lines[item]))
            elif tag == "projectreference":
                found.append(Dependency("nuget", name, "", "runtime", lines[item], name))
            elif tag == "using":
                outline["usings"].append((_metadata(item, "alias"), name))
            elif tag == "compile" and name.startswith(("..", "$")):
                outline["linked"].append(name.partition("*")[0])
    outline["packages"] = sorted({each.name for each in found if not each.local and "$" not in each.name})
    outline["projects"] = sorted({each.local for each in found if each.local})
    is_project = path.lower().endswith(".csproj")
    return Parsed(
        outline=outline,
        references=found,
        declares=[f"csproj-in:{path.rpartition('/')[0]}"] if is_project else [],
    )


def with_imports(project: Project, path: str) -> list[str]:
    """A project file and what adds to it, the nearest first."""
    above = [f"{folder}/{name}".lstrip("/") for folder in folders_above(path) for name in _IMPORTED]
    return [path, *filter(project.has_file, [beside(path, "packages.config") or "", *above])]


def reach(project: Project, path: str) -> Reach:
    def compute() -> Reach:
        projects, pending = {path}, [path]
        packages: set[str] = set()
        linked: list[str | None] = []
        is_open = False
        while pending:
            for source in with_imports(project, pending.pop()):
                packages.update(project.entry(source, "packages") or ())
                linked += (beside(source, each) for each in project.entry(source, "linked") or ())
                for other in (beside(source, each) for each in project.entry(source, "projects") or ()):
                    if not other or not project.has_file(other):
                        is_open = True
                    elif other not in projects:
                        projects.add(other)
                        pending.append(other)
        is_open = is_open or any("$" in (each or "") for each in linked)
        return Reach(frozenset(projects), frozenset(packages), tuple(filter(None, linked)), is_open)

    return project.memo(("msbuild reach", path), compute, Reach())


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    sources = with_imports(project, path)

    def setting(key: str) -> str:
        return next(filter(None, (project.entry(source, key.lower()) for source in sources)), "")

    for each in (Dependency(*row) for row in references):
        if "$" in each.name and not each.local:
            yield Unresolved("depends_on", each.name, each.line)
            continue
        version = each.version or setting(f"version:{each.name}")
        version = _PROPERTY.sub(lambda match: setting(f"property:{match[1]}") or match[0], version)
        yield from declared.link(path, [each._replace(version=version)], project)
