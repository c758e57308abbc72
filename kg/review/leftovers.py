"""Uses that a change left behind, of a symbol or an export that is no longer there.

Today's file is linked twice, once with the lost names put back. What it finds only then is a suspect, and
is reported if nothing else could supply the name.
"""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from kg.model import names
from kg.model.names import VALUE_FORMS
from kg.review.comparison import Break, Comparison
from kg.review.failed_imports import FailedImports, lost_imports
from kg.review.families import family_of
from kg.review.hiding import Hiding
from kg.review.surfaces import own_name, owner_of

if TYPE_CHECKING:
    from kg.review.sources.source import Source, Use


def leftovers(comparison: Comparison) -> Iterator[Break]:
    hiding = Hiding(comparison)
    imports = FailedImports(comparison, hiding)
    yield from imports.find()
    if comparison.lost_names:
        yield from _Leftovers(comparison, hiding, imports).find()


class _Leftovers:
    def __init__(self, comparison: Comparison, hiding: Hiding, imports: FailedImports) -> None:
        self._comparison, self._fates, self._hiding = comparison, comparison.fates, hiding
        self._failed = imports.by_importer
        self._failed_names = {wanted.name for failed in self._failed.values() for wanted in failed}
        self._member_is_lost = cache(self._is_member_lost)

    def find(self) -> Iterator[Break]:
        comparison = self._comparison
        for path in comparison.judged(comparison.suspects):
            if lost := comparison.words(path).intersection(comparison.lost_names):
                yield from self._in(path, lost)
        for path, was, now in comparison.kept():
            dropped = sorted({*was.top_names} - {*now.top_names})
            if dropped and comparison.judged([path]) and (source := comparison.source(path)):
                yield from self._unbound(source, dropped)

    def _in(self, path: str, lost: set[str]) -> Iterator[Break]:
        comparison, source = self._comparison, self._comparison.source(path)
        suspects = [(site.line, site.object) for site in comparison.restored.sites(path)]
        if source is not None and not source.imports_names:  # Java's import of a type leads to its file
            for line, _, home in lost_imports(comparison, path):
                symbols = (names.symbol(home, word).name for word in sorted(lost))
                suspects += ((line, name) for name in symbols if name in self._fates.gone)
        for line, name in suspects:
            word = own_name(name)
            if word not in lost or comparison.now.named_at(path, line, word):
                continue
            if self._is_certain(source, name, line) if source else self._is_plainly_renamed(name):
                if name not in self._fates.gone:
                    name = names.symbol(comparison.lost_names[word][0], word).name
                yield Break(name, self._fates.of(name), f"{path}:{line}")

    def _is_plainly_renamed(self, name: str) -> bool:
        """For a language whose other ways to supply a name are not known here."""
        comparison = self._comparison
        homes = (path for path in comparison.new if path == names.file_of(name) or not comparison.old[path])
        is_renamed = name in self._fates.gone and self._fates.is_renamed(name)
        return is_renamed and not any(own_name(name) in comparison.words(path) for path in homes)

    def _is_certain(self, source: "Source", name: str, line: int) -> bool:
        uses = [use for use in source.uses(own_name(name)) if use.line == line]
        if not uses or any(use.is_excused or use.is_store for use in uses):
            return False
        if self._hiding.may_hide_name(names.file_of(name), own_name(name)):
            return False
        if owner_of(name):
            return all(self._breaks_member(source, name, use) for use in uses)
        judge = self._breaks_imported if source.imports_names else self._breaks_in_package
        return all(judge(source, name, use) for use in uses)

    def _may_come_from_outside(self, source: "Source", word: str) -> bool:
        return source.may_come_from_outside(self._comparison.now.project, word, self._comparison.source)

    def _is_import_enough(self, source: "Source", name: str) -> bool:
        """Its whole file is gone, and the import of that has been reported."""
        return source.path in self._failed and names.file_of(name) in self._comparison.deleted

    # Names of the top level

    def _breaks_in_package(self, source: "Source", name: str, use: "Use") -> bool:
        """In Go and Java."""
        if self._is_import_enough(source, name):
            return False
        is_followed = name in self._fates.successors and not source.knows_its_globals
        return use.is_member or is_followed or not self._may_come_from_outside(source, own_name(name))

    def _breaks_imported(self, source: "Source", name: str, use: "Use") -> bool:
        """In Python and JavaScript."""
        word = own_name(name)
        if use.is_member:
            return not self._is_import_enough(source, name) and self._modules_lack(source, word)
        if source.binds(word):
            return False
        if not (imports := [wanted for wanted in source.imports() if wanted.alias == word]):
            return not self._may_come_from_outside(source, word) and not source.may_conjure(word)
        is_gone = name in self._fates.gone and names.file_of(name) not in self._comparison.deleted
        if not is_gone or self._fates.is_moved(name) or any(wanted.is_excused for wanted in imports):
            return False  # to mend an import is enough
        is_own_failure = all(wanted in self._failed.get(source.path, ()) for wanted in imports)
        return is_own_failure or (word in self._failed_names and self._fates.is_renamed(name))

    def _modules_lack(self, source: "Source", word: str) -> bool:
        """For `module.word`: the module is one that lost the name, or one that passed it on."""
        comparison = self._comparison
        imported = comparison.after.graph.imports_of(source.path)
        holding = (path for path in imported if word in comparison.words(path))
        passing = (path for path in holding if path in comparison.new or self._has_fallback(path, word))
        modules = {*comparison.lost_names[word], *passing}.difference(comparison.deleted)
        return not source.stores(word) and all(
            source.is_missing_from(comparison.now.project, path, word, comparison.source) for path in modules
        )

    def _has_fallback(self, path: str, word: str) -> bool:
        source = self._comparison.source(path)
        return source is not None and any(one.alias == word and one.is_excused for one in source.imports())

    def _unbound(self, source: "Source", dropped: list[str]) -> Iterator[Break]:
        """A file's own uses of what it defined or imported, which no link can find."""
        for word in dropped:
            name = names.symbol(source.path, word).name
            if name not in self._fates.gone and not source.knows_its_globals:
                continue
            uses = [use for use in source.uses(word) if not use.is_member and not use.is_excused]
            if not uses or source.binds(word) or any(wanted.alias == word for wanted in source.imports()):
                continue
            if not self._may_come_from_outside(source, word) and not source.may_conjure(word):
                reason = self._fates.of(name) if name in self._fates.gone else "is no longer imported"
                yield from (Break(name, reason, f"{source.path}:{use.line}") for use in uses)

    # Members

    def _breaks_member(self, source: "Source", name: str, use: "Use") -> bool:
        word = own_name(name)
        if name not in self._fates.gone or (
            source.is_dynamic and (source.quotes(word) or source.stores(word))
        ):
            return False
        is_followed = use.is_member or name in self._fates.successors
        is_plain = is_followed or not self._may_come_from_outside(source, word)
        return is_plain and self._member_is_lost(name, source.is_dynamic)

    def _is_member_lost(self, name: str, is_dynamic: bool) -> bool:
        word, owner = own_name(name), owner_of(name)
        if owner in self._fates.gone:
            if not self._fates.is_moved(owner):
                return False  # its class is what is reported
            owner = self._fates.successors[owner]
        family = family_of(self._comparison, owner, word, with_heirs=is_dynamic)
        is_half_renamed = family.has_heir_without and self._fates.is_renamed(name)
        if (family.namesakes and not is_half_renamed) or family.may_conjure:
            return False
        if is_dynamic and self._fates.gone[name].form in VALUE_FORMS and self._is_set_anywhere(word):
            return False
        return not family.has_unknown_base or self._fates.is_renamed(name)

    def _is_set_anywhere(self, word: str) -> bool:
        comparison = self._comparison
        paths = {*comparison.snapshot.cache.possible_uses(word), *comparison.suspects}
        sources = (comparison.source(path) for path in paths if word in comparison.words(path))
        return any(source.stores(word) for source in sources if source)
