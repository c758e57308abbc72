"""Maven's `pom.xml`, with the properties and managed versions of its parents in the repository."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kg.checkout.formats import load_xml
from kg.checkout.text import Unreadable
from kg.model import limits, names
from kg.model.redaction import without_secrets
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency, beside
from kg.scan.manifests.xml_lines import element_lines
from kg.scan.project import Project
from kg.scan.reader import Parsed, Sighting, Unresolved

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PLACEHOLDER = re.compile(r"\$\{([^${}]+)\}")
_SECRET = re.compile(r"passw|passphrase|secret|token|credential|key$|login", re.IGNORECASE)


def _text(element: Element | None, tag: str) -> str:
    return (element.findtext(tag) or "").strip() if element is not None else ""


def _name(element: Element, group: str = "") -> str:
    return f"{_text(element, 'groupId') or group}/{_text(element, 'artifactId')}"


def _scope(dependency: Element) -> str:
    scope = _text(dependency, "scope").lower()
    if scope not in ("", "compile", "runtime"):
        return scope
    return "optional" if _text(dependency, "optional").lower() == "true" else "runtime"


def _properties(root: Element) -> dict[str, str]:
    parent = root.find("parent")
    found = {
        each.tag: without_secrets((each.text or "").strip())
        for each in (*root.iterfind("profiles/profile/properties/*"), *root.iterfind("properties/*"))
        if not _SECRET.search(each.tag) or "version" in each.tag.lower()
    }
    for tag in ("groupId", "artifactId", "version"):
        found[f"project.parent.{tag}"] = found[f"parent.{tag}"] = _text(parent, tag)
        found[f"project.{tag}"] = found[f"pom.{tag}"] = _text(root, tag) or _text(parent, tag)
    return found


def parse(path: str, text: str) -> Parsed:
    root = load_xml(text)
    if root.tag != "project":
        raise Unreadable(f"not a Maven project: its root element is <{root.tag}>, not <project>")
    lines = element_lines(text, root)

    def dependency(element: Element, scope: str, group: str = "") -> Dependency:
        line = lines[next(element.iterfind("artifactId"), element)]
        return Dependency(
            "maven", _name(element, group), without_secrets(_text(element, "version")), scope, line
        )

    parent = root.find("parent")
    found = [dependency(parent, "parent")] if parent is not None else []
    managed: list[Dependency] = []
    for section in (*root.iterfind("profiles/profile"), root):
        found += [dependency(each, _scope(each)) for each in section.iterfind("dependencies/dependency")]
        found += [
            dependency(e, "build", "org.apache.maven.plugins")
            for e in section.iterfind("build/plugins/plugin")
        ]
        for each in section.iterfind("dependencyManagement/dependencies/dependency"):
            (found if _scope(each) == "import" else managed).append(dependency(each, _scope(each)))
        for each in section.iterfind("build/pluginManagement/plugins/plugin"):
            managed.append(dependency(each, "build", "org.apache.maven.plugins"))
        for each in section.iterfind("modules/module"):
            folder = (each.text or "").strip()
            pom = folder if folder.endswith(".xml") else f"{folder}/pom.xml"
            found.append(Dependency("maven", folder, "", "module", lines[each], pom))
    properties = _properties(root)
    outline = {
        "parent": _name(parent) if parent is not None else "",
        "properties": properties,
        "managed": [(each.name, each.version, each.scope) for each in managed],
        "packages": sorted(
            {each.name for each in found if each.scope not in ("build", "import", "module", "parent")}
        ),
    }
    own = _expand(f"{properties['project.groupId']}/{_text(root, 'artifactId')}", properties)
    return Parsed(outline=outline, references=found, declares=["jvm-build", f"pom:{own}"])


def _expand(text: str, properties: dict[str, str]) -> str:
    for _ in range(limits.MAVEN_PROPERTY_NESTING):
        expanded = _PLACEHOLDER.sub(lambda m: properties.get(m[1], m[0])[: limits.NAME_CHARS], text)
        if expanded == text or len(expanded) > limits.NAME_CHARS:
            break
        text = expanded
    return text


def _local_pom(project: Project, path: str, name: str) -> str:
    poms = [other for other in project.declaring(f"pom:{name}") if other != path]
    above = beside(path, "../pom.xml")
    return poms[0] if len(poms) == 1 else above if above and above in poms else ""


def _ancestry(project: Project, path: str) -> list[str]:
    """The topmost parent first, so that each heir overrides."""
    poms = [path]
    while (parent := _local_pom(project, poms[0], project.entry(poms[0], "parent"))) and parent not in poms:
        poms.insert(0, parent)
    return poms


def _inherited_properties(project: Project, poms: Sequence[str]) -> dict[str, str]:
    return {key: value for pom in poms for key, value in (project.entry(pom, "properties") or {}).items()}


def packages(project: Project, path: str) -> list[str]:
    """The outside artifacts on a module's class path, as `group/artifact`."""
    poms = _ancestry(project, path)
    properties = _inherited_properties(project, poms)
    found = (_expand(name, properties) for pom in poms for name in project.entry(pom, "packages") or ())
    return [name for name in found if "${" not in name and not project.declaring(f"pom:{name}")]


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    poms = _ancestry(project, path)
    properties = _inherited_properties(project, poms)
    managed = {
        _expand(name, properties): (version, scope)
        for pom in poms
        for name, version, scope in project.entry(pom, "managed") or ()
    }
    for each in (Dependency(*row) for row in references):
        name = _expand(each.name, properties)
        if each.local:
            yield from declared.link(path, [each], project)
        elif "${" in name or "" in name.split("/"):
            yield Unresolved("depends_on", name, each.line)
        elif local := _local_pom(project, path, name):
            yield Sighting(names.file(path), "references", names.file(local), each.line)
        else:
            version, scope = managed.get(name, ("", each.scope))
            version = _expand(each.version or version, properties)
            scope = scope if each.scope == "runtime" else each.scope
            yield from declared.link(path, [each._replace(name=name, version=version, scope=scope)], project)
