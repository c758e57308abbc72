"""Calls that fitted a function's parameters before a change, and do not now."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kg.code_graph.traversal import reach
from kg.model import names
from kg.review.comparison import Break, Comparison
from kg.review.families import family_of
from kg.review.fitting import Call, Signature, misfit, takes_all
from kg.review.surfaces import own_name, owner_of, qualified

if TYPE_CHECKING:
    from kg.review.sources.source import Source

_DEFAULT_EXPORT = r"(?m)^export default (?:(?:async )?function\*? |class )?"


def misfits(comparison: Comparison) -> Iterator[Break]:
    for path, was in comparison.old.items():
        for key, old in was.signatures.items() if was else ():
            name = names.symbol(path, key).name
            name = comparison.fates.successors.get(name, name)
            surface = comparison.new[names.file_of(name)]
            new = surface.signatures.get(qualified(name)) if surface else None
            if new and not takes_all(new, old):
                yield from _Changed(comparison, name, old, new).breaks()


class _Changed:
    """One function, method or class whose parameters changed."""

    def __init__(
        self, comparison: Comparison, name: str, old: Sequence[Signature], new: Sequence[Signature]
    ) -> None:
        self._comparison, self._name, self._old, self._new = comparison, name, old, new
        home = comparison.source(names.file_of(name))
        self._is_class = home is not None and qualified(name) in home.definitions.holders
        self._constructor = home.constructor if home else ""
        # Java's reader picks among overloads by their arguments, so it finds no call that fits none.
        self._is_overloadable = name.partition("::")[0].endswith(".java") and not self._is_class

    def breaks(self) -> Iterator[Break]:
        comparison = self._comparison
        for target in self._targets():
            paths = {edge.file for edge in comparison.after.entering(target, ["calls"])}
            if self._is_overloadable:
                affected = comparison.affected_by(comparison.earlier)
                paths |= {path for path in affected if own_name(target) in comparison.words(path)}
            for path in comparison.judged(paths):
                source = comparison.source(path)
                if source is not None and source.counts_arguments:
                    yield from self._in(source, target)

    def _targets(self) -> list[str]:
        """The symbols whose call runs it: for a constructor, its class and the heirs that have none."""
        if not self._is_class:
            return [self._name]
        comparison = self._comparison

        def inheriting(class_: str) -> Iterator[str]:
            for edge in comparison.after.entering(class_, ["implements"]):
                source = comparison.source(names.file_of(edge.subject))
                holder = source.definitions.holders.get(qualified(edge.subject)) if source else None
                is_plain = holder and list(holder.bases) == [own_name(class_)] and holder.inherits_constructor
                if is_plain and not comparison.after.symbols_in(f"{edge.subject}.{self._constructor}"):
                    yield edge.subject

        return [*reach([self._name], inheriting).distance, f"{self._name}.{self._constructor}"]

    def _in(self, source: "Source", target: str) -> Iterator[Break]:
        comparison, path, word = self._comparison, source.path, own_name(target)
        views = (comparison.now, comparison.earlier) if self._is_overloadable else (comparison.now,)
        sites = (site for view in views for site in view.sites(path))
        lines = {site.line for site in sites if site.object == target and site.predicate == "calls"}
        aliases = {word, *(one.alias for one in source.imports() if one.name == word and one.alias)}
        if lines and (defaults := [one for one in source.imports() if one.name == "default"]):
            project, home = comparison.now.project, names.file_of(target)
            if not owner_of(self._name) and self._is_default_export():
                aliases |= {
                    one.alias for one in defaults if one.alias and source.imported_file(project, one) == home
                }
        uses = [use for alias in aliases for use in source.uses(alias) if use.line in lines]
        if self._is_class and lines:
            uses += source.calls_of_base(own_name(self._name) if word == self._constructor else word)
        for line in sorted(lines):
            calls = [use.call for use in uses if use.line == line and use.call and not use.is_excused]
            # Which of a line's calls is this function's is not known, unless they all are.
            reasons = [misfit(self._new, call) for call in calls]
            if not calls or not all(reasons) or comparison.now.named_at(path, line, word) - {target}:
                continue
            for call, reason in zip(calls, reasons, strict=True):
                if not misfit(self._old, call) and not self._may_land_elsewhere(call, source.is_dynamic):
                    yield Break(self._name, reason, f"{path}:{line}")
                    break

    def _is_default_export(self) -> bool:
        text = self._comparison.text(names.file_of(self._name))
        return bool(re.search(_DEFAULT_EXPORT + re.escape(own_name(self._name)) + r"(?![\w$.])", text))

    def _may_land_elsewhere(self, call: Call, is_dynamic: bool) -> bool:
        """In an override that still takes it, or in an inherited overload."""
        if self._is_class or not owner_of(self._name) or not (is_dynamic or self._is_overloadable):
            return False
        rivals = self._rivals
        return rivals is None or any(not misfit(signatures, call) for signatures in rivals)

    @cached_property
    def _rivals(self) -> list[Sequence[Signature]] | None:
        """The signatures of the other methods in which a call may land; None if some are not known."""
        comparison, owner, word = self._comparison, owner_of(self._name), own_name(self._name)
        family = family_of(comparison, owner, word, with_heirs=not self._is_overloadable)
        if self._is_overloadable:
            if family.may_conjure or (family.has_unknown_base and len(self._new) < len(self._old)):
                return None
            others = set(family.namesakes) - {self._name}
        else:
            above = {f"{base}.{word}" for base in comparison.after.graph.bases(owner)}
            others = set(family.namesakes) - {self._name, *above}
        sources = {name: comparison.source(names.file_of(name)) for name in others}
        return [
            source.definitions.signatures.get(qualified(name), []) if source else []
            for name, source in sources.items()
        ]
