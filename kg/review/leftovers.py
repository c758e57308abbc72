"""Uses that a change left behind: of a symbol, a file or an export that is no longer there.

Today's file is linked twice, once with the lost names put back. What it finds only then is a suspect, and
is reported if nothing else could supply the name.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from kg.checkout.ignoring import Ignoring
from kg.code_graph.traversal import reach
from kg.code_graph.verbs import FILE_VERBS
from kg.model import names
from kg.model.names import VALUE_FORMS
from kg.review.comparison import Break, Comparison, Site
from kg.review.families import declared, family_of
from kg.review.surfaces import STARS, own_name, owner_of

if TYPE_CHECKING:
    from kg.review.sources.source import Import, Source, Use

# A file with one of these endings may be what a module of the same name is now built from.
_BUILT_FROM = r"\.(?:pyx|so|pyd|node|wasm|c|cpp|rs|groovy|coffee|res|proto|thrift|g4|y|in|tmpl|template|j2)$"


def leftovers(comparison: Comparison) -> Iterator[Break]:
    narrowed = [path for path, was, now in comparison.kept() if was.passes_on_less(now)]
    if comparison.lost_names or comparison.deleted or narrowed:
        yield from _Leftovers(comparison, narrowed).find()


class _Leftovers:
    def __init__(self, comparison: Comparison, narrowed: list[str]) -> None:
        self._comparison, self._fates, self._narrowed = comparison, comparison.fates, narrowed
        self._ignored = Ignoring(comparison.snapshot.workspace.root).ignored(comparison.deleted)
        self._failed: dict[str, list[Import]] = {}  # by importer
        self._may_be_hidden = cache(self._is_perhaps_hidden)
        self._member_is_lost = cache(self._is_member_lost)

    def find(self) -> Iterator[Break]:
        comparison = self._comparison
        losers = {path for paths in comparison.lost_names.values() for path in paths}
        seeing_stars = self._importers(self._narrowed)
        affected = comparison.affected_by(comparison.restored)
        paths = comparison.judged({*affected, *self._importers(list(losers)), *seeing_stars})
        lost = {path: [n for n in comparison.lost_names if comparison.holds_word(path, n)] for path in paths}
        for path in paths:
            is_near_deleted = bool(comparison.deleted) and path in affected
            if lost[path] or is_near_deleted or path in seeing_stars or "default" in comparison.lost_names:
                yield from self._imports(path)
        for path in paths:
            if lost[path] and path in affected:
                yield from self._uses(path, lost[path])
        for old in comparison.deleted:
            if comparison.judged([new := self._fates.successors.get(old, old)]):
                yield from self._carried_imports(old, new)
        for path, was, now in comparison.kept():
            yield from self._unbound(path, [name for name in was.top_names if name not in now.top_names])

    def _importers(self, paths: list[str]) -> set[str]:
        """Directly, or through files that pass every name on."""
        comparison = self._comparison

        def onward(path: str) -> set[str]:
            passes_on = path in paths or any(comparison.now.project.entry(path, key) for key in STARS)
            return comparison.importers(path) if passes_on else set()

        return set(reach(paths, onward).distance)

    # Imports

    def _imports(self, path: str) -> Iterator[Break]:
        comparison = self._comparison
        source = comparison.source(path)
        if source is None or not source.imports_names:
            yield from self._imported_files(path)
            return
        for wanted in source.imports():
            if wanted.is_excused or not source.supplies(comparison.earlier.project, wanted):
                continue
            is_lacking = not source.supplies(comparison.now.project, wanted) and source.lacks(
                comparison.now.project, wanted, comparison.source
            )
            if is_lacking and (found := self._failed_import(source, wanted)):
                self._failed.setdefault(path, []).append(wanted)
                yield found

    def _failed_import(self, source: "Source", wanted: "Import") -> Break | None:
        comparison = self._comparison
        module = source.imported_file(comparison.earlier.project, wanted)
        location = f"{source.path}:{wanted.line}"
        if module in comparison.deleted:
            is_perhaps_there = self._may_be_hidden(module, "")
            return None if is_perhaps_there else Break(module, self._fates.of(module), location)
        gone = (names.symbol(path, wanted.name).name for path in (module, *self._losers(wanted.name)))
        if name := next((name for name in gone if name in self._fates.gone), ""):
            return Break(name, self._fates.of(name), location)
        return Break(names.symbol(module, wanted.name).name, "is no longer exported", location)

    def _carried_imports(self, old: str, new: str) -> Iterator[Break]:
        """A moved file's relative imports, which led somewhere from its old folder."""
        comparison = self._comparison
        source = comparison.source(new)
        if source is None or posixpath.dirname(old) == posixpath.dirname(new):
            return
        unmoved = type(source)(old, source.syntax)
        for wanted in source.imports():
            is_judged = wanted.module.startswith(".") and not wanted.is_excused
            did_work = is_judged and unmoved.supplies(comparison.earlier.project, wanted)
            if did_work and source.lacks(comparison.now.project, wanted, comparison.source):
                reason = f"was moved to {new}, from where its import of `{wanted.module}` fails"
                yield Break(old, reason, f"{new}:{wanted.line}")

    def _losers(self, name: str) -> list[str]:
        return self._comparison.lost_names.get(name, [])

    def _imported_files(self, path: str) -> Iterator[Break]:
        """Where an import names a whole file, a package or a type."""
        comparison = self._comparison
        now, restored = set(comparison.now.sites(path)), set(comparison.restored.sites(path))
        replaced = {site.line for site in now - restored if site.predicate in (*FILE_VERBS, "depends_on")}
        source, told = comparison.source(path), set()
        for site in sorted(restored - now):
            if site.predicate not in FILE_VERBS or site.line in replaced or site.object in told:
                continue
            told.add(site.object)
            location = f"{path}:{site.line}"
            if site.object.endswith("/"):
                files = [one for one in comparison.deleted if one.startswith(site.object)]
                if files and not any(self._may_be_hidden(one, "") for one in files):
                    to = posixpath.dirname(self._fates.successors.get(files[0], ""))
                    self._failed[path] = []
                    yield Break(site.object, f"was moved to {to}/" if to else "was removed", location)
            elif source is not None:
                for name in self._fates.gone:
                    if names.file_of(name) == site.object and not owner_of(name):
                        yield from self._at(source, site._replace(object=name))
            elif site.object in comparison.deleted and self._has_no_namesake(site.object):
                yield Break(site.object, self._fates.of(site.object), location)

    def _has_no_namesake(self, path: str) -> bool:
        """In another language a search path or a build step may find the file elsewhere."""
        namesakes = self._comparison.after.files.files_named(posixpath.basename(path))
        return path in self._fates.successors and not namesakes and not self._may_be_hidden(path, "")

    # Uses

    def _uses(self, path: str, lost: list[str]) -> Iterator[Break]:
        comparison = self._comparison
        source = comparison.source(path)
        for site in comparison.restored.sites(path):
            name = own_name(site.object)
            if name not in lost or comparison.now.named_at(path, site.line, name):
                continue
            if source is not None:
                yield from self._at(source, site)
            elif self._is_plainly_renamed(site.object):
                yield Break(site.object, self._fates.of(site.object), f"{path}:{site.line}")

    def _is_plainly_renamed(self, name: str) -> bool:
        """For a language whose other ways to supply a name are not known here."""
        comparison = self._comparison
        others = (
            path for path in comparison.new if path == names.file_of(name) or comparison.old[path] is None
        )
        is_renamed = name in self._fates.gone and self._fates.is_renamed(name)
        return is_renamed and not any(comparison.holds_word(path, own_name(name)) for path in others)

    def _at(self, source: "Source", site: Site) -> Iterator[Break]:
        name, word = site.object, own_name(site.object)
        uses = [use for use in source.uses(word) if use.line == site.line]
        if not uses or any(use.is_excused or use.is_store for use in uses):
            return
        is_certain = self._is_member_use if owner_of(name) else self._is_top_use
        if all(is_certain(source, name, use) for use in uses):
            location = f"{source.path}:{site.line}"
            if name in self._fates.gone:
                yield Break(name, self._fates.of(name), location)
            else:
                yield Break(names.symbol(self._losers(word)[0], word).name, "is no longer exported", location)

    def _is_top_use(self, source: "Source", name: str, use: "Use") -> bool:
        comparison, word, home = self._comparison, own_name(name), names.file_of(name)
        if self._may_be_hidden(home, word):
            return False
        if not source.imports_names:
            if source.path.endswith(".go") and source.path in self._failed and home in comparison.deleted:
                return False  # to mend the import is enough
            is_told = name in self._fates.successors and not source.path.endswith(".go")
            return use.is_member or is_told or not self._may_come_from_outside(source, word)
        if use.is_member:
            is_module_gone = home in comparison.deleted and source.path in self._failed
            return not is_module_gone and not self._may_be_conjured(source, word)
        if source.binds(word) or (self._fates.is_moved(name) and self._is_imported(source, word)):
            return False  # after a move, to mend the import is enough
        if self._is_imported(source, word):
            failed = (wanted.name for imports in self._failed.values() for wanted in imports)
            imports = [wanted for wanted in source.imports() if wanted.alias == word]
            is_own_failure = all(wanted in self._failed.get(source.path, ()) for wanted in imports)
            is_plain = not any(wanted.is_excused for wanted in imports)
            is_passed_on = is_plain and word in failed and self._fates.is_renamed(name)
            return (
                name in self._fates.gone
                and home not in comparison.deleted
                and (is_own_failure or is_passed_on)
            )
        return not self._may_come_from_outside(source, word) and not source.may_conjure(word)

    def _is_imported(self, source: "Source", word: str) -> bool:
        return any(wanted.alias == word for wanted in source.imports())

    def _may_come_from_outside(self, source: "Source", word: str) -> bool:
        return source.may_come_from_outside(self._comparison.now.project, word, self._comparison.source)

    def _may_be_conjured(self, source: "Source", word: str) -> bool:
        """For `module.word`: the module is one that lost the name, or one that passed it on."""
        comparison = self._comparison
        imported = comparison.after.graph.imports_of(source.path)
        holding = (path for path in imported if comparison.holds_word(path, word))
        passing = (path for path in holding if path in comparison.new or self._has_fallback(path, word))
        modules = [path for path in (*self._losers(word), *passing) if path not in comparison.deleted]
        is_set = any(use.is_store for use in source.uses(word))
        return is_set or not all(
            source.is_missing_from(comparison.now.project, path, word, comparison.source) for path in modules
        )

    def _has_fallback(self, path: str, word: str) -> bool:
        source = self._comparison.source(path)
        return source is not None and any(one.alias == word and one.is_excused for one in source.imports())

    def _is_member_use(self, source: "Source", name: str, use: "Use") -> bool:
        word = own_name(name)
        if name not in self._fates.gone or self._may_be_hidden(names.file_of(name), word):
            return False
        if source.is_dynamic and (source.quotes(word) or any(one.is_store for one in source.uses(word))):
            return False
        is_plain = (
            use.is_member or name in self._fates.successors or not self._may_come_from_outside(source, word)
        )
        return is_plain and self._member_is_lost(name, source.is_dynamic)

    def _is_member_lost(self, name: str, is_dynamic: bool) -> bool:
        comparison, word = self._comparison, own_name(name)
        owner = owner_of(name)
        if owner in self._fates.gone:
            if not self._fates.is_moved(owner):
                return False  # its class is what is reported
            owner = self._fates.successors[owner]
        owner = declared(comparison, owner)
        family = family_of(comparison, owner, word, with_heirs=is_dynamic)
        if family.namesakes or family.may_conjure:
            return False
        if is_dynamic and self._fates.gone[name].form in VALUE_FORMS and self._is_set_anywhere(word):
            return False
        return not family.has_unknown_base or self._fates.is_renamed(name)

    def _is_set_anywhere(self, word: str) -> bool:
        comparison = self._comparison
        paths = {*comparison.snapshot.cache.possible_uses(word), *comparison.affected_by(comparison.restored)}
        sources = (comparison.source(path) for path in paths if comparison.holds_word(path, word))
        return any(use.is_store for source in sources if source for use in source.uses(word))

    def _unbound(self, path: str, dropped: list[str]) -> Iterator[Break]:
        """A file's own uses of what it defined, which no link can find."""
        comparison = self._comparison
        source = comparison.source(path) if dropped and comparison.judged([path]) else None
        for word in dropped if source else ():
            name = names.symbol(path, word).name
            if source is None or (name not in self._fates.gone and not source.knows_its_globals):
                continue
            uses = [use for use in source.uses(word) if not use.is_member and not use.is_excused]
            if not uses or source.binds(word) or self._is_imported(source, word):
                continue
            if not self._may_come_from_outside(source, word) and not source.may_conjure(word):
                reason = self._fates.of(name) if name in self._fates.gone else "is no longer imported"
                yield from (Break(name, reason, f"{path}:{use.line}") for use in uses)

    def _is_perhaps_hidden(self, path: str, word: str) -> bool:
        """Whether a file, or a word of it, may now be generated, compiled, ignored or unreadable."""
        comparison = self._comparison
        stem, suffix = posixpath.splitext(path)
        hidden = comparison.hidden_beside(path)
        if path in comparison.deleted:
            has_twin = any(f"{other}.".startswith(f"{stem}.") for other in hidden)
            if path in self._ignored or has_twin or posixpath.basename(stem) in self._built_stems:
                return True
        if not word or suffix not in (".go", ".java"):  # elsewhere, a name belongs to one file
            return not word and suffix == ".go" and any(other.endswith(suffix) for other in hidden)
        return any(other.endswith(suffix) and comparison.holds_word(other, word) for other in hidden)

    @cached_property
    def _built_stems(self) -> set[str]:
        paths = (path for path in self._comparison.after.files.all_files() if re.search(_BUILT_FROM, path))
        return {posixpath.basename(path).partition(".")[0] for path in paths}
