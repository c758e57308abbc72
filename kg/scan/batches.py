"""Linking a batch of cached files, here or in a worker, into what the store and the cache will hold."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from kg.scan.cache import PackedPossible, ScanCache, pack_possible
from kg.scan.linking import Linked, link_file
from kg.scan.parsing import pack_part
from kg.scan.project import Project
from kg.scan.reader import Symbol

_JOURNALED = Symbol._fields.index("signature")  # the places that follow stay in the cache


class Scanned(NamedTuple):
    """Its rows are those of a `file.scanned` event. They are plain tuples, which unpickle far quicker."""

    path: str
    symbols: list[tuple[Any, ...]]
    sightings: dict[str, tuple[Any, ...]]  # by fact id
    unresolved: bytes  # packed
    unresolved_count: int
    questions: bytes
    problem: str
    possible: PackedPossible


def _as_rows(linked: Linked) -> Scanned:
    sightings = {
        claim: (*subject, predicate, *object_, ",".join(map(str, lines)), detail)
        for claim, (subject, predicate, object_, lines, detail) in linked.seen.items()
    }
    symbols, unresolved = [symbol[:_JOURNALED] for symbol in linked.symbols], pack_part(linked.unresolved)
    return Scanned(
        linked.path,
        symbols,
        sightings,
        unresolved,
        len(linked.unresolved),
        linked.questions,
        linked.problem,
        pack_possible(linked.possible),
    )


def link_cached(cache: ScanCache, project: Project, paths: Iterable[str]) -> list[Scanned]:
    batch = []
    for path in paths:
        with cache.transaction("DEFERRED"):  # or each look-up would take the file's lock anew
            batch.append(_as_rows(link_file(path, *cache.parsed(path), project)))
    if project.forget_if_large():
        cache.forget_outlines()
    return batch


@cache
def _worker_state(store_folder: str) -> tuple[ScanCache, Project]:
    scan_cache = ScanCache(store_folder)
    return scan_cache, Project(scan_cache)


def link_in_worker(store_folder: str, paths: Sequence[str]) -> list[Scanned]:
    """A worker lives for one scan, so it keeps one project and its memos."""
    return link_cached(*_worker_state(store_folder), paths)
