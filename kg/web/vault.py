"""The model as linked Markdown notes, for Obsidian: one for each folder, file, outside thing and record."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from kg.answers import pages
from kg.answers.architecture import Architecture
from kg.answers.pages import Page
from kg.graph.projection import snapshot
from kg.model import names
from kg.model.claims import Entity
from kg.model.confidence import LIVE_STATUSES, STALE
from kg.model.describe import GLYPHS
from kg.model.events import canonical
from kg.model.words import one_line
from kg.store.state import State
from kg.store.workspace import Workspace
from kg.web.documents import repository_name

_MARKUP = re.compile(r"[\\`*\[\]<>#|~=$%&!^{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+]")
_UNSAFE = re.compile(r"[^\w .@+,()-]|^[. ]|[. ]$")
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_PART_BYTES = 100
_MOST_PARTS = 20


def as_text(value: str) -> str:
    """Text that no Markdown reader takes for a link, a tag, HTML or a template."""
    return _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", one_line(" ".join(value.split())))


def _as_name(name: str) -> str:
    return f"`{name}`" if re.fullmatch(r"[\w.:/@-]+", name) else as_text(name)


def _safe(part: str) -> str:
    safe = _UNSAFE.sub("_", part).encode()[:_PART_BYTES].decode("utf-8", "ignore") or "_"
    return f"_{safe}" if _DEVICES.match(safe) else safe


def files(workspace: Workspace) -> Iterator[tuple[str, bytes]]:
    with snapshot(workspace.store) as state:
        for path, lines in _Vault(state, repository_name(workspace)).notes():
            yield f"{path}.md", ("\n".join(lines) + "\n").encode()


class _Vault:
    def __init__(self, state: State, title: str) -> None:
        self.state, self.title = state, title
        self.map = Architecture(state)
        self.folders = {name for name in self.map.places() if name.endswith("/")}
        self.records = [record for record in pages.all_records(state) if record.status != STALE]
        self.homes: dict[str, list[Entity]] = {folder: [] for folder in self.folders}
        self.home_of: dict[str, str] = {folder: folder for folder in self.folders}
        for entity in sorted(state.entities("1"), key=lambda entity: (entity.line, entity.name)):
            home = names.file_of(entity.name) if entity.kind == names.SYMBOL else entity.name
            self.homes.setdefault(home, []).append(entity)
            self.home_of[entity.name] = home
        self._taken: set[str] = set()
        self.paths = {home: self._free(self._parts(home)) for home in sorted(self.homes)}
        self.record_paths = {r.id: self._free([r.kind.replace("_", "-"), r.id]) for r in self.records}

    def _parts(self, home: str) -> list[str]:
        if any(entity.kind == names.REFERENT for entity in self.homes[home]):
            return ["outside", *home.removeprefix("pkg:").split("/")]
        parts = home.rstrip("/").split("/")
        return ["code", *parts, parts[-1]] if home.endswith("/") else ["code", *parts]

    def _free(self, parts: list[str]) -> str:
        """A path that no other note has, even where letter case and accents are folded."""
        *folders, last = (_safe(part) for part in parts[:_MOST_PARTS])
        path = first = "/".join(
            [*(f"{part}_" if part.lower().endswith(".md") else part for part in folders), last]
        )
        while (folded := unicodedata.normalize("NFD", path).casefold()) in self._taken:
            path = f"{first}-{names.digest(path, *parts)[:6]}"
        self._taken.add(folded)
        return path

    def _link(self, path: str | None, label: str) -> str:
        if path is None:
            return as_text(label)
        if re.fullmatch(r"[\w .,:/@+()-]+", label):
            return f"[[{path}.md|{label}]]"
        return f"[[{path}.md|→]] {as_text(label)}"  # an alias has no escapes

    def _entity(self, name: str) -> str:
        return self._link(self.paths.get(self.home_of.get(name, name)), name)

    def _record(self, item: Page) -> str:
        standing = " ".join(filter(None, (GLYPHS.get(item["status"]), item["state"], item["kind"])))
        return f"{as_text(standing)}: {self._link(self.record_paths.get(item['id']), item['title'])}"

    def notes(self) -> Iterator[tuple[str, list[str]]]:
        yield "index", list(self._index())
        for home, path in self.paths.items():
            yield path, list(self._home(home))
        for record in self.records:
            yield self.record_paths[record.id], list(self._record_note(pages.record_page(self.state, record)))

    def _index(self) -> Iterator[str]:
        yield from (f"# {as_text(self.title)}", "", _counts(pages.summary(self.state)))
        yield from self._contents("")
        for kind, records in groupby(self.records, key=lambda record: record.kind):
            yield from ("", f"## {kind.replace('_', ' ').capitalize()}s", "")
            yield from (f"- {self._record(pages.headline(record))}" for record in records)

    def _contents(self, folder: str) -> Iterator[str]:
        yield from ("", "## Contents", "")
        for node in self.map.level(self.state, folder)["nodes"]:
            yield f"- {self._entity(node['name'])}: {_counts(node)}"

    def _home(self, home: str) -> Iterator[str]:
        yield f"# {_as_name(home)}"
        above = home.rstrip("/").rpartition("/")[0] + "/"
        if above in self.folders:
            yield from ("", f"In {self._entity(above)}")
        if home in self.folders:
            yield from self._contents(home)
        for entity in self.homes[home]:
            page = pages.entity_page(self.state, entity)
            if entity.name != home:
                yield from ("", f"## {_as_name(entity.name[len(home) + 2 :])}")
            traits = [
                entity.form or entity.reader,
                entity.kind,
                f"at line {entity.line}" if entity.line else "",
            ]
            removed = ", since removed" if entity.gone else ""
            yield from ("", as_text(" ".join(filter(None, traits))) + removed, "")
            yield from (f"- {self._record(item)}" for item in page["records"] if item["status"] != STALE)
            for _, verb, other, status, place, remark in page["out"]:
                if status != STALE and (verb != "provides" or self.home_of[other] != home):
                    remarks = ", ".join(filter(None, (place and _as_name(place), remark)))
                    where = f" ({remarks})" if remarks else ""
                    yield f"- {GLYPHS[status]} {as_text(verb)} {self._entity(other)}{where}"

    def _record_note(self, page: Page) -> Iterator[str]:
        yield from (f"# {as_text(page['title'])}", "")
        standing = [page["status"], page["state"], page["kind"], f"by {page['actor']} on {page['made'][:10]}"]
        yield from (as_text(" ".join(filter(None, standing))), "")
        for field in page["fields"]:
            values = [self._value(field["form"], value) for value in field["values"]]
            yield f"- **{field['name'].replace('_', ' ')}:** {'; '.join(values)}"
        for item in page.get("evidence", ()):
            if item["live"]:
                yield f"- **evidence:** {item['polarity']}, " + as_text(f"{item['kind']} {item['ref']}")
        yield from (f"- {self._record(item)}" for item in page["records"])

    def _value(self, holds: str, value: Any) -> str:
        if holds == "entity":
            return self._entity(value)
        if holds in ("record", "claim") and isinstance(value, dict):
            if "title" in value:
                return self._record(value)
            return f"{self._entity(value['subject'])} {value['predicate']} {self._entity(value['object'])}"
        return as_text(value if isinstance(value, str) else canonical(value))


def _counts(counts: Page) -> str:
    shown = [f"{GLYPHS[status]} {counts[status]:,} {status}" for status in LIVE_STATUSES if counts[status]]
    return ", ".join(shown) or "no facts"
