"""Following lineage backwards and forwards, and what has none."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress

from kg.checkout.text import Unreadable, read_text
from kg.ledgers.lineage import features
from kg.ledgers.lineage.key import stored_key
from kg.ledgers.lineage.recording import oldest_first, path_name, versions_of
from kg.model import limits, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.record_types.lineage import STRENGTHS
from kg.model.records import Record
from kg.model.redaction import without_secrets
from kg.store.state import State
from kg.store.workspace import Workspace


class _Graph:
    """Every version and source. A context edge is followed only when that is asked for."""

    def __init__(self, state: State, context: bool = False) -> None:
        self.versions = {version.id: version for version in oldest_first(state.records("lineage_version"))}
        self.sources = {source.id: source for source in state.records("lineage_source")}
        self._strengths = STRENGTHS if context else STRENGTHS[:2]
        self.by_name: dict[str, list[str]] = defaultdict(list)
        self._number: dict[str, int] = {}
        for id_, version in self.versions.items():
            self.by_name[version.data["name"]].append(id_)
            self._number[id_] = len(self.by_name[version.data["name"]])

    def label(self, id_: str) -> Json:
        version = self.versions[id_]
        return {"name": version.data["name"], "version": self._number[id_], "at": version.at}

    def edges(self, id_: str) -> Iterator[tuple[Record, str]]:
        for strength in self._strengths:
            ids = self.versions[id_].data.get(strength, ())
            yield from ((self.sources[source], strength) for source in ids if source in self.sources)

    def beside(self, id_: str, step: int) -> list[str]:
        """The version before or after this one, if there is one."""
        index = self._number[id_] - 1 + step
        return self.by_name[self.versions[id_].data["name"]][index : index + 1] if index >= 0 else []


def _versions(workspace: Workspace, typed: str) -> list[Record]:
    names.check(typed)
    return versions_of(workspace.store, typed) or versions_of(workspace.store, path_name(workspace, typed))


def trace(workspace: Workspace, name: str, *, version: int | None = None, context: bool = False) -> Json:
    """The sources of a version, of those before it, and of the instructions that they drew on."""
    versions = _versions(workspace, name)
    if not versions:
        raise Refused("unknown_name", f"No version of {name!r} is recorded. See `kg lineage status`.")
    if version is not None and not 1 <= version <= len(versions):
        raise Refused("unknown_version", f"{name!r} has versions 1 to {len(versions)}.")
    graph, start = _Graph(workspace.store, context), versions[(version or 0) - 1].id
    found, seen, pending = [], set(), deque([(start, 1)])
    while pending:
        id_, hops = pending.popleft()
        if id_ in seen or id_ not in graph.versions:
            continue
        seen.add(id_)
        pending.extendleft((earlier, hops) for earlier in graph.beside(id_, -1))
        for source, strength in graph.edges(id_):
            edge = {"source": source.data["name"], "strength": strength, "class": source.data["class"]}
            found.append(edge | {"hops": hops, "into": graph.label(id_)})
            pending.append((source.data.get("version", ""), hops + 1))
    return graph.label(start) | {"edges": found}


def descendants(workspace: Workspace, origin: str, *, context: bool = False) -> Json:
    """Every version that a source led to. For a skill: its own versions, and what those led to."""
    graph, own = _Graph(workspace.store, context), _versions(workspace, origin)
    spellings = {without_secrets(origin).rstrip("/"), path_name(workspace, origin)}
    matching = {id_ for id_, source in graph.sources.items() if source.data["name"].rstrip("/") in spellings}
    if not matching and not own:
        raise Refused("unknown_name", f"{origin!r} is no recorded source or name. See `kg lineage status`.")
    readers: dict[str, list[tuple[str, str]]] = defaultdict(list)
    pending = deque((version.id, "version", 0) for version in own)
    for id_ in graph.versions:
        for source, strength in graph.edges(id_):
            readers[source.data.get("version", "")].append((id_, strength))
            if source.id in matching:
                pending.append((id_, strength, 1))
    found: dict[str, Json] = {}
    while pending:
        id_, via, hops = pending.popleft()
        if id_ not in found:
            found[id_] = graph.label(id_) | {"via": via, "hops": hops}
            pending += [(later, "version", hops) for later in graph.beside(id_, 1)]
            pending += [(reader, strength, hops + 1) for reader, strength in readers[id_]]
    return {
        "source": without_secrets(origin),
        "versions": [found[id_] for id_ in graph.versions if id_ in found],
    }


def report(workspace: Workspace) -> Json:
    """Operative tokens with no origin, newest first. `token` is read from the file, while it is there."""
    graph, found = _Graph(workspace.store), []
    tokens: dict[str, dict[str, str]] = {}
    for id_, version in reversed(graph.versions.items()):
        for anchor in version.data.get("unexplained", ()):
            path = version.data.get("path", "")
            if path not in tokens:
                tokens[path] = _tokens_by_hash(workspace, path)
            line, _, rest = anchor.partition(":")
            kind, _, hash_ = rest.partition(":")
            place = {"path": path or None, "line": int(line) if line.isdecimal() else None}
            found.append(graph.label(id_) | place | {"kind": kind, "token": tokens[path].get(hash_)})
    return {"unexplained": found}


def _tokens_by_hash(workspace: Workspace, path: str) -> dict[str, str]:
    key, full = stored_key(workspace.folder), workspace.path_of(path)
    if key and os.path.isfile(full):
        with suppress(Unreadable):
            anchors = features.anchors(read_text(full, limits.LINEAGE_BYTES))
            return {key.fingerprint(anchor): anchor.partition(":")[2] for anchor in anchors}
    return {}


def status(workspace: Workspace) -> Json:
    graph, key = _Graph(workspace.store), stored_key(workspace.folder)
    other_keys = sum(not key or one.data["key_id"] != key.id for one in graph.versions.values())
    return {
        "store": workspace.folder,
        "versions": len(graph.versions),
        "sources": len(graph.sources),
        "latest": [graph.label(ids[-1]) for ids in graph.by_name.values()],
        "key_id": key.id if key else None,
        "versions_under_other_keys": other_keys,
    }
