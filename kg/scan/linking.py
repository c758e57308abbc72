"""The second half of a scan: one parsed file, linked against the rest into merged sightings."""

import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from kg.model import limits, names
from kg.model.names import Ref
from kg.model.vocabulary import FILE_VERBS
from kg.scan import registry
from kg.scan.parsing import TOO_DEEP, reader_fault
from kg.scan.project import Project
from kg.scan.reader import TOP_LEVEL, Edge, Parsed, Possible, Sighting, Symbol, Unresolved

_MAY_LOOP = ("calls", "mentions")  # a symbol's uses of itself are sites too


class Seen(NamedTuple):
    """A fact as one file shows it. Its first line is the one to report."""

    subject: Ref
    predicate: str
    object: Ref
    lines: list[int]
    detail: Mapping[str, Any]


class Linked(NamedTuple):
    path: str
    symbols: Sequence[Symbol]
    seen: dict[str, Seen]  # by fact id
    unresolved: list[Unresolved]
    questions: bytes = b""  # the look-ups that this result depends on
    problem: str = ""
    possible: Sequence[Possible] = ()


def link_file(path: str, reader: str, parsed: Parsed, project: Project) -> Linked:
    asked = project.start_file()
    symbols, file = [], names.file(path)
    found: list[Edge] = []
    for symbol in parsed.symbols:
        if _is_name((provided := names.symbol(path, symbol.name)).name):
            symbols.append(symbol)
            found.append(Sighting(file, "provides", provided, symbol.line))
    problem = ""
    try:
        found += list(registry.load(reader).link(path, parsed.references, project)) if reader else []
    except RecursionError:
        problem = TOO_DEEP
    except Exception as error:
        problem = reader_fault(reader, error)
    seen = _merge(item for item in found if isinstance(item, Sighting))
    unresolved = [item for item in found if isinstance(item, Unresolved)]
    found += (_possible_import(item) for item in unresolved if item.predicate in FILE_VERBS)
    possible = list(dict.fromkeys(item for item in found if isinstance(item, Possible)))
    return Linked(path, symbols, seen, unresolved, array("I", asked).tobytes(), problem, possible)


def _possible_import(failed: Unresolved) -> Possible:
    """An import that led nowhere may mean any file or top-level symbol of its last name."""
    last = re.split(r"[/\\:]", failed.text.rstrip("/"))[-1]
    word = last.partition(".")[0] if registry.reader_for(last) else last.rpartition(".")[2]
    return Possible(TOP_LEVEL + word, "imports", "", failed.line)


def _is_name(name: str) -> bool:
    return 0 < len(name) <= limits.NAME_CHARS and names.is_storable(name)


def _strongest_first(sighting: Sighting) -> tuple[bool, bool, int]:
    """The first sighting of a fact decides its detail, so lazy ones come later and type-only ones last."""
    detail = sighting.detail or {}
    return bool(detail.get("type_only")), bool(detail.get("lazy")), sighting.line


def _merge(sightings: Iterable[Sighting]) -> dict[str, Seen]:
    merged: dict[tuple[Ref, str, Ref], Seen] = {}
    for subject, predicate, object_, line, detail in sorted(sightings, key=_strongest_first):
        seen = merged.get((subject, predicate, object_))
        if seen is None:
            kept = {key: value for key, value in detail.items() if value} if detail else {}
            merged[subject, predicate, object_] = Seen(subject, predicate, object_, [line], kept)
        elif line != seen.lines[-1]:
            seen.lines.append(line)
    return {
        names.fact_id(subject.name, predicate, object_.name): seen
        for (subject, predicate, object_), seen in merged.items()
        if _is_name(object_.name)
        and _is_name(subject.name)
        and (subject != object_ or predicate in _MAY_LOOP)
    }
