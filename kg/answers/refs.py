"""Every place that uses a name, as a rename or a change of type must know them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from kg.answers.uses import Uses, own_name, uses_of
from kg.code_graph.edges import Edge
from kg.code_graph.graph import CodeGraph
from kg.code_graph.stored import StoredEdges
from kg.code_graph.verbs import SYMBOL_VERBS
from kg.model import describe, names
from kg.model.events import Json
from kg.model.vocabulary import FILE_VERBS
from kg.model.words import counted, some_of
from kg.scan.unread import word_for, words_in
from kg.store.workspace import Workspace

_OTHER_VERBS = ("depends_on", "references", "realizes", "writes")
_MOST_LINES = 12  # of one user, in text


class Refs(NamedTuple):
    uses: Uses
    only_imported_by: Sequence[str]  # files that import it and do not use it, as a re-export does
    limit: int | None

    def _site(self, edge: Edge) -> Json:
        site = {"name": edge.subject, "location": edge.location, "verb": edge.predicate}
        return site if edge.object in self.uses.asked else site | {"via": edge.object}

    def to_json(self) -> Json:
        sites = self.uses.sites
        return {
            "name": self.uses.target.name,
            "sites": [self._site(edge) for edge in sites[: self.limit]],
            "omitted": len(sites) - len(sites[: self.limit]),
            "only_imported_by": list(self.only_imported_by),
            **self.uses.doubts.to_json(self.limit),
        }

    def lines(self) -> Iterator[str]:
        sites, doubts = self.uses.sites, self.uses.doubts
        files = counted(len({names.file_of(edge.subject) for edge in sites}), "file")
        known = f"{counted(len(sites), 'known use')} in {files}" if sites else "no known use"
        yield f"{self.uses.target.name} has {known}."
        for path, edges in groupby(sites[: self.limit], lambda edge: edge.file):
            yield path or "Seen by no scan"
            yield from (f"  {line}" for line in self._users_in(path, list(edges)))
        yield from describe.omitted(len(sites) - len(sites[: self.limit]), "raise --limit")
        if self.only_imported_by:
            yield f"Only imported, or named in text, by {some_of(self.only_imported_by, 8)}."
        yield from doubts.lines(self.limit)

    def _users_in(self, path: str, edges: Sequence[Edge]) -> Iterator[str]:
        lines: dict[str, list[str]] = {}
        for edge in edges:
            user = own_name(edge.subject) if names.file_of(edge.subject) == path else edge.subject
            used = "" if edge.object == self.uses.target.name else f" {edge.object.rpartition('::')[2]}"
            lines.setdefault(f"{user} {edge.predicate}{used}", []).append(str(edge.line or ""))
        return (f"{some_of(numbers, _MOST_LINES)}  {what}".strip() for what, numbers in lines.items())


def refs(workspace: Workspace, name: str, limit: int | None = None) -> Refs:
    found = uses_of(workspace, name, (*SYMBOL_VERBS, *FILE_VERBS, *_OTHER_VERBS))
    return Refs(found, _only_imported_by(workspace, found), limit)


def _only_imported_by(workspace: Workspace, found: Uses) -> list[str]:
    """An import of a symbol is a fact about its file, so the importers' text has to tell."""
    home, _, qualified = found.target.name.partition("::")
    if not qualified or "." in qualified:
        return []
    importers = {edge.subject for edge in CodeGraph(StoredEdges(workspace.store)).entering(home, ["imports"])}
    others = importers - {edge.file for edge in found.sites}
    return [path for path in sorted(others) if words_in(workspace, path, [word_for(found.target.name)])]
