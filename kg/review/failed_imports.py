"""Imports that worked before a change, and are certain to fail now."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kg.code_graph.traversal import reach
from kg.model import names
from kg.model.vocabulary import FILE_VERBS
from kg.review.comparison import Break, Comparison, Site
from kg.review.hiding import Hiding
from kg.review.surfaces import STARS

if TYPE_CHECKING:
    from kg.review.sources.source import Import, Source


def lost_imports(comparison: Comparison, path: str) -> Iterator[Site]:
    """Where a file would import a whole file, package or type, if only that were still there."""
    now, restored = set(comparison.now.sites(path)), set(comparison.restored.sites(path))
    replaced = {site.line for site in now - restored if site.predicate in (*FILE_VERBS, "depends_on")}
    told = set()
    for site in sorted(restored - now):
        if site.predicate in FILE_VERBS and site.line not in replaced and site.object not in told:
            told.add(site.object)
            yield site


class FailedImports:
    def __init__(self, comparison: Comparison, hiding: Hiding) -> None:
        self._comparison, self._fates, self._hiding = comparison, comparison.fates, hiding
        self.by_importer: dict[str, list[Import]] = {}  # filled by `find`

    def find(self) -> Iterator[Break]:
        comparison, lost = self._comparison, self._comparison.lost_names
        narrowed = {path for path, was, now in comparison.kept() if was.passes_on_less(now)}
        losers = {path for paths in lost.values() for path in paths}
        naming = (path for path in self._importers(losers) if not comparison.words(path).isdisjoint(lost))
        near_deleted = comparison.suspects if comparison.deleted else ()
        for path in comparison.judged({*self._importers(narrowed), *naming, *near_deleted}):
            source = comparison.source(path)
            if source is not None and source.imports_names:
                yield from self._of_names(source)
            elif comparison.deleted:
                yield from self._of_files(path, is_known_language=source is not None)
        for old in comparison.deleted:
            if comparison.judged([new := self._fates.successors.get(old, old)]):
                yield from self._carried_along(old, new)

    def _importers(self, paths: set[str]) -> set[str]:
        """Directly, or through files that pass every name on."""
        comparison = self._comparison

        def onward(path: str) -> set[str]:
            passes_on = path in paths or any(comparison.now.project.entry(path, key) for key in STARS)
            return comparison.importers(path) if passes_on else set()

        return set(reach(paths, onward).distance)

    def _fails(self, source: "Source", wanted: "Import") -> bool:
        project = self._comparison.now.project
        return not source.supplies(project, wanted) and source.lacks(project, wanted, self._comparison.source)

    def _of_names(self, source: "Source") -> Iterator[Break]:
        comparison, earlier = self._comparison, self._comparison.earlier.project
        for wanted in source.imports():
            if not wanted.is_excused and source.supplies(earlier, wanted) and self._fails(source, wanted):
                module = source.imported_file(earlier, wanted)
                if not self._hiding.may_hide_file(module):
                    self.by_importer.setdefault(source.path, []).append(wanted)
                    name = (
                        module if module in comparison.deleted else self._symbol_behind(module, wanted.name)
                    )
                    yield Break(name, self._fates.of(name), f"{source.path}:{wanted.line}")

    def _symbol_behind(self, module: str, word: str) -> str:
        """The module's own, or one that it passed on."""
        homes = (module, *self._comparison.lost_names.get(word, ()))
        symbols = [names.symbol(path, word).name for path in homes]
        return next((name for name in symbols if name in self._fates.gone), symbols[0])

    def _of_files(self, path: str, *, is_known_language: bool) -> Iterator[Break]:
        comparison, hiding = self._comparison, self._hiding
        for line, _, name in lost_imports(comparison, path):
            files = [one for one in comparison.deleted if f"{posixpath.dirname(one) or '.'}/" == name]
            if files and not hiding.may_hide_package(name) and not any(map(hiding.may_hide_file, files)):
                to = posixpath.dirname(self._fates.successors.get(files[0], ""))
                self.by_importer[path] = []
                yield Break(name, f"was moved to {to}/" if to else "was removed", f"{path}:{line}")
            elif not is_known_language and self._is_renamed_file(name):
                yield Break(name, self._fates.of(name), f"{path}:{line}")

    def _is_renamed_file(self, path: str) -> bool:
        """In another language, a search path or a build step may find a file of that name anywhere."""
        namesakes = self._comparison.after.files.files_named(posixpath.basename(path))
        return path in self._fates.successors and not namesakes and not self._hiding.may_hide_file(path)

    def _carried_along(self, old: str, new: str) -> Iterator[Break]:
        """A moved file's relative imports, which led somewhere from its old folder."""
        source = self._comparison.source(new)
        if source is None or posixpath.dirname(old) == posixpath.dirname(new):
            return
        unmoved, earlier = type(source)(old, source.syntax), self._comparison.earlier.project
        for wanted in source.imports():
            is_judged = wanted.module.startswith(".") and not wanted.is_excused
            if is_judged and unmoved.supplies(earlier, wanted) and self._fails(source, wanted):
                reason = f"was moved to {new}, from where its import of `{wanted.module}` fails"
                yield Break(old, reason, f"{new}:{wanted.line}")
