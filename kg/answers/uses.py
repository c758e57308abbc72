"""Every use of a name: those that kg knows, those that are possible, and the files that could hide more."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers.naming import entity_meant
from kg.answers.suggesting.layout import is_among_tests
from kg.code_graph.edges import Edge, Verbs
from kg.code_graph.graph import CodeGraph
from kg.code_graph.sites import at_each_site
from kg.code_graph.stored import StoredEdges
from kg.model import describe, names
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.test_names import is_script_block
from kg.model.words import counted, some_of
from kg.oracles.runners import is_test_support
from kg.scan import registry
from kg.scan.build import read_cache
from kg.scan.reader import TOP_LEVEL
from kg.scan.report import Skipped
from kg.scan.unread import may_share_values, unread_for, unread_lines, unread_using, word_for
from kg.store.extension import ontology_of
from kg.store.workspace import Workspace

_POSSIBLE_IN_TEXT = 10
# Methods that the language calls where no code spells them: for an operator, a loop or a conversion to text.
_IMPLICIT = re.compile(
    r"__\w+__|operator\W.*|[^\w#$'\"].*|[tT]oString|to_s|[eE]quals|hashCode|GetHashCode|compareTo|toJSON|Dispose"
    r"|__(?:get|set|call|callStatic|invoke|toString|destruct)"
)
_IMPLICIT_BY_READER = {"go": ("String", "Error"), "rust": ("fmt", "drop", "deref", "next", "eq", "from")}


class PossibleUse(NamedTuple):
    name: str
    location: str


class Doubts(NamedTuple):
    """Why a list of uses may not be the whole."""

    possible: Sequence[PossibleUse]
    unread: Sequence[Skipped]
    is_implicit: bool

    def to_json(self, limit: int | None) -> Json:
        return {
            "possible": [use._asdict() for use in self.possible[:limit]],
            "possible_omitted": len(self.possible) - len(self.possible[:limit]),
            "unread": [item._asdict() for item in self.unread],
            "implicit": self.is_implicit,
            "complete": not (self.possible or self.unread or self.is_implicit),
        }

    def lines(self, limit: int | None) -> Iterator[str]:
        if self.possible:
            yield f"{counted(len(self.possible), 'possible one')}, by name on a value of unknown type:"
            shown = self.possible[: None if limit is None else max(_POSSIBLE_IN_TEXT, limit // 4)]
            yield from (f"  {use.location}  {own_name(use.name)}" for use in shown)
            yield from describe.omitted(len(self.possible) - len(shown), "--json lists them")
        if self.is_implicit:
            yield "The language also calls it where no code names it; `kg refs` on its class shows where."
        yield from unread_lines(self.unread)


class Uses(NamedTuple):
    target: names.Ref
    asked: set[str]  # the target; for a file, its symbols too
    sites: Sequence[Edge]  # one for each line, in the order of `rank_of`
    doubts: Doubts


def own_name(name: str) -> str:
    """A user's name, beside a location that already shows its file."""
    return name.partition("::")[2] or "(top level)"


def rank_of(path: str, marked: set[str]) -> tuple[bool, bool]:
    """The product first, then tests, then vendored and generated code: a limit cuts from the end."""
    return path in marked, is_test_support(path) or is_among_tests(path)


def resolve_or_explain(workspace: Workspace, typed: str) -> names.Ref:
    """An unknown name may be defined in a file that was not read, and the refusal says so."""
    try:
        return entity_meant(workspace, typed)
    except Refused as error:
        symbol = typed if "::" in typed else f"::{typed}"
        if error.code != "unknown_name" or not (unread := unread_using(workspace, [symbol])):
            raise
        files = some_of(f"{item.path} ({item.reason})" for item in unread)
        raise Refused(error.code, f"{error.detail} It may be in code that was not read: {files}.") from None


def uses_of(workspace: Workspace, typed: str, verbs: Verbs) -> Uses:
    """A file is used where other files use it or its symbols."""
    state, target = workspace.store, resolve_or_explain(workspace, typed)
    graph, is_file = CodeGraph(StoredEdges(state), ontology_of(state)), target.kind == names.FILE
    asked = {target.name, *graph.symbols_in(target.name)} if is_file else {target.name}
    edges = {edge for name in asked for edge in graph.uses(name, verbs)}
    sites = at_each_site(state, (e for e in edges if not is_file or names.file_of(e.subject) != target.name))
    marked = state.marked_files()
    ranks = {path: rank_of(path, marked) for path in {edge.file for edge in sites}}
    sites.sort(key=lambda edge: (ranks[edge.file], edge.file, edge.line, edge))
    known = {(edge.location, edge.object) for edge in sites}
    possible = (
        _possible(workspace, graph, target, asked, verbs, known) if is_file or "::" in target.name else []
    )
    doubts = Doubts(possible, unread_for(workspace, [target.name]), _is_called_implicitly(target.name))
    return Uses(target, asked, sites, doubts)


def _is_called_implicitly(name: str) -> bool:
    path, _, qualified = name.partition("::")
    if "." not in qualified or names.is_constructor(name) or is_script_block(qualified):
        return False
    member = qualified.rpartition(".")[2]
    return bool(_IMPLICIT.fullmatch(member)) or member in _IMPLICIT_BY_READER.get(
        registry.reader_for(path), ()
    )


def _possible(
    workspace: Workspace,
    graph: CodeGraph,
    target: names.Ref,
    asked: set[str],
    verbs: Verbs,
    known: set[tuple[str, str]],
) -> list[PossibleUse]:
    """The likeliest first: those in the symbols' own file, and in the files that import it."""
    home = names.file_of(target.name)
    by_word = {word_for(name): name for name in sorted(asked) if "::" in name}
    outermost = (name for name in sorted(asked) if "." not in name.partition("::")[2])
    by_word |= {TOP_LEVEL + word_for(name): name for name in outermost}
    found = read_cache(workspace, lambda cache: [cache.possible_uses(word) for word in by_word])
    near = {home, *graph.file_dependents(home)}
    ranked = {
        (path not in near, path, use.line, names.symbol(path, use.owner).name if use.owner else path)
        for by_file in found
        for path, uses in by_file.items()
        if may_share_values(path, home) and path != target.name
        for use in uses
        if use.verb in verbs and (f"{path}:{use.line}", by_word[use.name]) not in known
    }
    return [PossibleUse(owner, f"{path}:{line}") for _, path, line, owner in sorted(ranked)]
