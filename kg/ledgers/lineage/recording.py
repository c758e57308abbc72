"""Recording one version of an instruction file. Texts are compared in memory; only hashes are stored."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import NamedTuple

from kg.checkout.git import relative_to
from kg.checkout.text import read_text
from kg.ledgers.lineage import edges, features
from kg.ledgers.lineage.edges import Overlap
from kg.ledgers.lineage.key import Key, key_for, pack, unpack
from kg.model import changes, limits, names
from kg.model.errors import Refused
from kg.model.events import Change, Json
from kg.model.record_types.lineage import STRENGTHS
from kg.model.records import Record
from kg.model.redaction import is_url, without_secrets
from kg.store.state import State
from kg.store.workspace import Workspace

KEY_SETTING = "lineage_key"
_MOST_CONTEXT = 50
_MOST_UNEXPLAINED = 200
# To tell boilerplate later, a long source keeps the shingles of its two ends, where boilerplate lives.
_END_WORDS = 10_000
_MOST_ANCHORS = 10_000


class Source(NamedTuple):
    """A path, a URL or any label. A URL with no text can link by its anchor alone."""

    name: str
    text: str = ""
    is_user: bool = False


class Write(NamedTuple):
    name: str
    after: str
    before: str | None = ""  # None: as the latest recorded version
    sources: Sequence[Source] = ()
    path: str = ""
    saw_outside: bool = False  # some source came from outside the repository


def path_name(workspace: Workspace, path: str) -> str:
    """From the root for a file in the repository, and in full for any other."""
    full = os.path.normpath(os.path.join(workspace.cwd, path))
    return relative_to(workspace.root, full) or full


def read_source(workspace: Workspace, typed: str) -> Source:
    """A file, or a URL, which is never fetched."""
    if is_url(typed):
        return Source(typed)
    return Source(
        path_name(workspace, typed), read_text(os.path.join(workspace.cwd, typed), limits.LINEAGE_BYTES)
    )


def record(
    workspace: Workspace,
    name: str,
    after: str,
    *,
    before: str = "",
    sources: Sequence[Source] = (),
    asked: str = "",
    path: str = "",
) -> Json:
    """Store a version of an instruction text, and return its edges.

    A source given by hand may have come from anywhere, so it counts as outside content.
    """
    given = [*sources, *([Source("user", asked, is_user=True)] if asked.strip() else [])]
    write = Write(name, after, before, given, path, saw_outside=bool(sources))
    proposed, found = prepare(workspace, write)
    workspace.store.submit(workspace.actor, *proposed)
    return found


def oldest_first(versions: Iterable[Record]) -> list[Record]:
    """Sort by time and then as stored, since an import may bring versions older than ours."""
    return sorted(versions, key=lambda version: version.at)


def versions_of(state: State, name: str) -> list[Record]:
    """The versions of a text, oldest first. Its file's path will do for a name."""
    named = state.records("lineage_version", name=name)
    if not named and (at_path := state.records("lineage_version", path=name)):
        named = state.records("lineage_version", name=at_path[-1].data["name"])
    return oldest_first(named)


def prepare(workspace: Workspace, write: Write) -> tuple[list[Change], Json]:
    """The changes that record a write, and its edges. The long work is here, outside the write lock."""
    names.check(write.name)
    for text in (write.after, write.before or "", *(source.text for source in write.sources)):
        if len(text) > limits.LINEAGE_BYTES:
            raise Refused("too_large", f"A text may have {limits.LINEAGE_BYTES:,} characters.")
    return _Recording(workspace.create_store(), key_for(workspace.folder), write).result()


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


class _Recording:
    def __init__(self, state: State, key: Key, write: Write) -> None:
        self.state, self.key, self.write = state, key, write
        self.earlier = [one for one in versions_of(state, write.name) if one.data["name"] == write.name]
        self.changes = [changes.change_setting(KEY_SETTING, key.id)]
        self.lines = _lines(write.after)
        self.added = self._added_lines()
        added_text = "\n".join(self.added.values())
        self.shingles = set(features.shingles(features.words_of(added_text)))
        self.anchors = features.anchors(added_text)

    def _hashes(self, owner: str) -> Record | None:
        found = self.state.record(f"{owner}-hashes")
        return found if found and found.data["key_id"] == self.key.id else None

    def _numbers(self, items: Iterable[str | features.Shingle]) -> set[int]:
        return set(map(self.key.number, items))

    def _added_lines(self) -> dict[int, str]:
        """By line number. A line that only moved was not added."""
        if self.write.before is not None:
            old = Counter(map(self.key.number, _lines(self.write.before)))
        else:
            stored = self._hashes(self.earlier[-1].id) if self.earlier else None
            old = Counter(unpack(stored.data["packed"]) if stored else ())
        added = {}
        for number, line in enumerate(self.lines, 1):
            old[hashed := self.key.number(line)] -= 1
            if line and old[hashed] < 0:
                added[number] = line
        return added

    def result(self) -> tuple[list[Change], Json]:
        sources = dict.fromkeys(one._replace(name=without_secrets(one.name)) for one in self.write.sources)
        compared = dict(map(self._compare, sources))
        overlaps = [overlap for _, overlap in compared.values()]
        shared = set[int]().union(*(overlap.shingles | overlap.anchors for overlap in overlaps))
        common = edges.boilerplate(self.state, self.key, shared | self._numbers(self.anchors), overlaps)
        by_strength: dict[str, list[str]] = {strength: [] for strength in STRENGTHS}
        for id_, overlap, strength in zip(compared, overlaps, edges.strengths(overlaps, common), strict=True):
            if strength != "context" or overlap.source_class != "user":
                by_strength[strength].append(id_)
        omitted = len(by_strength["context"][:-_MOST_CONTEXT])
        del by_strength["context"][:-_MOST_CONTEXT]
        unexplained = self._unexplained(shared | common) if self.write.saw_outside else []
        id_ = self._add_version(by_strength | {"context_omitted": omitted, "unexplained": unexplained})
        found = [
            {"source": compared[source][0], "strength": strength}
            for strength, ids in by_strength.items()
            for source in ids
        ]
        return self.changes, {
            "id": id_,
            "name": self.write.name,
            "version": len(self.earlier) + 1,
            "edges": found,
            "context_omitted": omitted,
            "unexplained": len(unexplained),
        }

    def _add_version(self, found: Json) -> str:
        write, key, previous = self.write, self.key, self.earlier[-1] if self.earlier else None
        id_ = f"version-{os.urandom(8).hex()}"
        before = previous and previous.data["fingerprint"] if write.before is None else None
        fields = found | {
            "name": write.name,
            "path": write.path,
            "fingerprint": key.fingerprint(write.after),
            "before": key.fingerprint(write.before) if write.before else before,
            "key_id": key.id,
            "previous": previous and previous.id,
        }
        lines = {"key_id": key.id, "packed": pack(key.number(line) for line in self.lines if line)}
        self.changes += [
            changes.put_record("lineage_version", "recorded", id_, {k: v for k, v in fields.items() if v}),
            changes.put_record("lineage_hashes", "kept", f"{id_}-hashes", lines),
        ]
        return id_

    def _compare(self, source: Source) -> tuple[str, tuple[str, Overlap]]:
        """The source's id, its name and what it shares. A source not met before is recorded."""
        names.check(source.name)
        fingerprint = self.key.fingerprint(source.text) if source.text.strip() else ""
        version = self._version_read(source, fingerprint)
        source_class = "instructions" if version else "url" if is_url(source.name) else "file"
        source_class = "user" if source.is_user else source_class
        id_ = "source-" + names.digest(self.key.id, source.name, source_class, fingerprint, version)
        words = features.words_of(source.text)
        anchors = features.anchors(source.text) | features.anchors(source.name if is_url(source.name) else "")
        shared = self._numbers(self.shingles.intersection(features.shingles(words)))
        overlap = Overlap(source_class, id_, shared, self._numbers(self.anchors & anchors))
        if stored := self._hashes(id_):
            return id_, (source.name, overlap._replace(family=stored.data["family"]))
        ends = [words] if len(words) <= 2 * _END_WORDS else [words[:_END_WORDS], words[-_END_WORDS:]]
        kept = self._numbers(chain(*map(features.shingles, ends), islice(sorted(anchors), _MOST_ANCHORS)))
        kept |= overlap.anchors | set(islice(shared, _END_WORDS))
        family = self._family(source.name, kept) or id_
        fields = {"name": source.name, "class": source_class, "fingerprint": fingerprint, "version": version}
        hashes = {"key_id": self.key.id, "family": family, "packed": pack(kept)}
        self.changes += [
            changes.put_record("lineage_source", "seen", id_, {k: v for k, v in fields.items() if v}),
            changes.put_record("lineage_hashes", "kept", f"{id_}-hashes", hashes),
        ]
        return id_, (source.name, overlap._replace(family=family))

    def _version_read(self, source: Source, fingerprint: str) -> str:
        """The recorded version that the source is: by its text, or else as a later state of its file."""
        if source.is_user or not fingerprint or is_url(source.name):
            return ""
        if same_text := self.state.records("lineage_version", fingerprint=fingerprint):
            same_path = [version for version in same_text if version.data.get("path") == source.name]
            return (same_path or same_text)[-1].id
        same_file = self._latest("lineage_version", path=source.name)
        lines = self._numbers(filter(None, _lines(source.text))) if same_file else set()
        return same_file if self._resembles(same_file, lines) else ""

    def _latest(self, kind: str, **wanted: str) -> str:
        return next((record.id for record in reversed(self.state.records(kind, **wanted))), "")

    def _resembles(self, owner: str, numbers: set[int]) -> bool:
        """Whether most of the smaller of the two is in the other."""
        stored = self._hashes(owner)
        old = set(unpack(stored.data["packed"])) if stored else set()
        return 2 * len(old & numbers) > min(len(old), len(numbers))

    def _family(self, name: str, numbers: set[int]) -> str:
        """A revision belongs with the text before it, or a file that is often edited would be boilerplate."""
        latest = self._latest("lineage_source", name=name)
        stored = self._hashes(latest) if latest and self._resembles(latest, numbers) else None
        return stored.data["family"] if stored else ""

    def _unexplained(self, explained: set[int]) -> list[str]:
        """Added anchors that are in no source and not in the old text, and are not common."""
        kept = (line for number, line in enumerate(self.lines, 1) if number not in self.added)
        old = features.anchors(self.write.before or "\n".join(kept))
        new = {anchor for anchor in self.anchors - old if self.key.number(anchor) not in explained}
        found: list[str] = []
        for number, line in self.added.items():
            if not new or len(found) >= _MOST_UNEXPLAINED:
                break
            here = features.anchors(line) & new
            new -= here
            found += [f"{number}:{one.partition(':')[0]}:{self.key.fingerprint(one)}" for one in sorted(here)]
        return found[:_MOST_UNEXPLAINED]
