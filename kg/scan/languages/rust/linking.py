"""Edges: modules, uses and calls, by Rust's rules for paths."""

from collections.abc import Iterator
from typing import Any

from kg.model import names
from kg.scan.languages.rust import modules
from kg.scan.languages.rust.resolve import (
    BUILT_IN,
    ITEM,
    MODULE,
    OUTSIDE,
    TYPES,
    VALUES,
    VARIANT,
    Names,
    Value,
)
from kg.scan.manifests.declared import beside
from kg.scan.project import Project
from kg.scan.reader import Sighting, Unresolved


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    here, known = names.file(path), Names(project)
    for name, line in references["modules"]:
        if not (files := modules.files_of(project, path, name)):
            yield Unresolved("imports", f"mod {name}", line)
        yield from (Sighting(here, "imports", names.file(file), line) for file in files)
    for macro, relative, line in references["includes"]:
        predicate = "includes" if macro == "include" else "references"
        if relative and (target := beside(path, relative)) and project.has_file(target):
            yield Sighting(here, predicate, names.file(target), line)
        else:
            yield Unresolved(predicate, f"{macro}!({relative})", line)
    yield from _imports(path, references, known)
    for caller, target, text, line in references["calls"]:
        if (edges := _call_edges(known.follow(path, target, VALUES))) is None:
            yield Unresolved("calls", text, line)
        for predicate, entity in edges or ():
            yield Sighting(names.symbol_or_file(path, caller), predicate, entity, line)
    yield from _bases(path, references, known)


def _imports(path: str, references: Any, known: Names) -> Iterator[Sighting | Unresolved]:
    """A path depends on the last module that it names, in a `use` or written out in code."""
    for key in ("uses", "paths"):
        for target, line in references[key]:
            if not target:
                continue
            source = known.last_module(path, target)
            if source is None:
                if key == "uses":
                    yield Unresolved("imports", target[1], line)
            elif source.origin == MODULE and source.home != path:
                yield Sighting(names.file(path), "imports", names.file(source.home), line)
            elif source.origin == OUTSIDE and source.home:
                yield Sighting(names.file(path), "depends_on", names.package("cargo", source.home), line)


def _call_edges(value: Value | None) -> list[tuple[str, names.Ref]] | None:
    if value and value.wrappers:  # a method of the standard container around it
        return []
    if value is None or value.is_instance or value.origin == MODULE:
        return None
    if value.origin == OUTSIDE:
        package = [names.package("cargo", value.home)] if value.home else []
        return [("uses", entity) for entity in (names.referent(value.name), *package)]
    return [("calls", names.symbol(value.home, value.name))] if value.origin in (ITEM, VARIANT) else []


def _bases(path: str, references: Any, known: Names) -> Iterator[Sighting | Unresolved]:
    for own, target, text, line in references["bases"]:
        implementer, trait = known.follow(path, own, TYPES), known.follow(path, target, TYPES)
        # A file's facts are about its own symbols, so an `impl` for another file's type is the file's.
        is_own = implementer is not None and implementer.origin == ITEM and implementer.home == path
        subject = names.symbol_or_file(path, implementer.name if implementer and is_own else "")
        if trait is None:
            yield Unresolved("implements", text, line)
        elif trait.origin == ITEM:
            yield Sighting(subject, "implements", names.symbol(trait.home, trait.name), line)
        elif trait.origin in (OUTSIDE, BUILT_IN) and trait.name:
            yield Sighting(subject, "implements", names.referent(trait.name), line)
