"""Where a search for code gets its files and symbols: from the last scan, or from the tree before one."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Protocol

from kg.answers.sources import symbols_of
from kg.code_graph import entities
from kg.code_graph.entities import Span
from kg.model import names
from kg.scan import registry
from kg.scan.cache import ScanCache, Source, has_cache
from kg.scan.listing import list_files
from kg.scan.marks import Settings, is_listed
from kg.scan.parsing import Stamped, examine, unpack
from kg.scan.reader import Symbol
from kg.store.workspace import Workspace


class Code(Protocol):
    is_scanned: bool  # if not, the store's facts about code are missing, in part or all

    def sources_since(self, version: str) -> tuple[str, Mapping[str, Source]] | None:
        """The present version with every file, or None if `version` still holds."""

    def symbols_of(self, path: str) -> Sequence[Symbol]: ...

    def spans_in(self, path: str) -> list[Span]:
        """A file's symbols, each before those inside it."""

    def symbols_called(self, last_name: str, likely: Iterable[str], *, with_fields: bool) -> list[str]:
        """At least those that the `likely` files define."""


class ScannedCode:
    is_scanned = True

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def sources_since(self, version: str) -> tuple[str, Mapping[str, Source]] | None:
        if not has_cache(self._workspace.folder):
            return None
        with closing(ScanCache(self._workspace.folder)) as cache:
            now = f"{cache.version()} {self._workspace.config.get('scan', {}).get('exclude')}"
            return None if now == version else (now, cache.sources(None))

    def symbols_of(self, path: str) -> Sequence[Symbol]:
        return symbols_of(self._workspace, path)

    def spans_in(self, path: str) -> list[Span]:
        return entities.spans_in(self._workspace.store, path)

    def symbols_called(self, last_name: str, likely: Iterable[str], *, with_fields: bool) -> list[str]:
        return entities.symbols_called(self._workspace.store, last_name, with_fields=with_fields)


class UnscannedCode:
    """It parses only the files that it is asked about, where a scan would parse and link them all."""

    is_scanned = False

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._root, self._settings = workspace.root, settings
        stamps = list_files(workspace.root, workspace.folder).stamps
        self._files = {path: Stamped(path, stamp, "") for path, stamp in stamps.items()}
        self._symbols: dict[str, dict[str, Symbol]] = {}

    def source_count(self) -> int:
        """About how many files a scan would parse."""
        sources = filter(registry.reader_for, self._files)
        return sum(not is_listed(path, self._settings, "exclude") for path in sources)

    def sources_since(self, version: str) -> tuple[str, Mapping[str, Source]]:
        files = examine(self._root, self._settings, list(self._files.values()), parse=False)
        return "", {file.path: Source(file.hash, file.reader, file.mark) for file in files}

    def _by_name(self, path: str) -> dict[str, Symbol]:
        if path not in self._symbols:
            (file,) = examine(self._root, self._settings, [self._files.get(path, Stamped(path, "", ""))])
            symbols = unpack(file.packed).symbols
            self._symbols[path] = {names.symbol(path, symbol.name).name: symbol for symbol in symbols}
        return self._symbols[path]

    def symbols_of(self, path: str) -> Sequence[Symbol]:
        return list(self._by_name(path).values())

    def spans_in(self, path: str) -> list[Span]:
        spans = (Span(name, symbol.line, symbol.end_line) for name, symbol in self._by_name(path).items())
        return sorted(spans, key=lambda span: (span.line, -span.end_line, span.name))

    def symbols_called(self, last_name: str, likely: Iterable[str], *, with_fields: bool) -> list[str]:
        return [
            name
            for path in likely
            for name, symbol in self._by_name(path).items()
            if symbol.name.rpartition(".")[2] == last_name and (with_fields or symbol.form != "field")
        ]
