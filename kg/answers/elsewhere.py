"""Across repositories: what a push adds so that graphs join, and the uses that a store then knows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from kg.answers.impact import Impact
from kg.code_graph.edges import Edge
from kg.code_graph.sites import at_each_site
from kg.code_graph.stored import StoredEdges
from kg.graph import outside_uses, remote, terms
from kg.graph.connection import Connection, checked_url
from kg.graph.outside_uses import OutsideUse
from kg.graph.repository import iris_of
from kg.graph.terms import WM
from kg.model import describe, limits, names
from kg.model.confidence import VALIDATED
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.words import counted
from kg.scan.cache import has_cache
from kg.scan.published import PublicName, ecosystem_of, public_names
from kg.store.state import State
from kg.store.workspace import Workspace

_NPM = "pkg:npm/"
_LISTED = 30


def joining_triples(workspace: Workspace) -> Iterator[str]:
    """The names under which this repository's symbols are known outside, and each line of its own uses."""
    state, iris = workspace.store, iris_of(workspace)
    published = public_names(workspace) if has_cache(workspace.folder) else []
    known = state.existing("entity", {one.symbol for one in published})
    triples = set()
    for symbol, name, package in (one for one in published if one.symbol in known):
        triples.add(f"<{iris.repository}> <{WM}shipsPackage> {iris.entity(package)} .\n")
        triples.add(f"{iris.entity(symbol)} <{WM}shippedIn> {iris.entity(package)} .\n")
        triples.add(f"{iris.entity(symbol)} <{WM}publicName> {terms.text(name)} .\n")
    for site in _outside_sites(state):
        triples.add(f"{iris.fact(site.id)} <{WM}useLine> {terms.integer(site.line)} .\n")
    yield "".join(sorted(triples))


def _outside_sites(state: State) -> Iterator[Edge]:
    """A use of `ms.parse` is also one of its package. A use of an npm package alone calls its default."""
    edges = StoredEdges(state, scanned_only=True).edges(["uses"])
    sites = at_each_site(state, (edge for edge in edges if not edge.in_tests))
    named = {
        (site.subject, site.line, prefix)
        for site in sites
        for prefix in (site.object[:i] for i, char in enumerate(site.object) if char in "./")
    }
    for site in sites:
        is_default = (
            site.object.startswith(_NPM) and (site.subject, site.line, _bare(site.object)) not in named
        )
        if is_default or not names.is_package(site.object):
            yield site


def _bare(package: str) -> str:
    return terms.unescaped(package.partition("/")[2])


class Use(NamedTuple):
    repository: str
    name: str  # the user
    location: str
    status: str
    proved: bool
    claimed: bool  # validated, with no witness and no person behind it
    via: str  # what it uses, by its name here

    def line(self) -> str:
        user, claimed = self.name.partition("::")[2], "  (claimed)" if self.claimed else ""
        return f"{describe.GLYPHS[self.status]} {self.location}  {user}".rstrip() + claimed


class Elsewhere(NamedTuple):
    direct: Sequence[Use]
    indirect: Sequence[Use]  # of public symbols that depend on what changed
    searched: int  # repositories
    is_public: bool

    def to_json(self, limit: int | None) -> Json:
        lists = {"repositories": self.direct, "repositories_indirect": self.indirect}
        shown = {key: [use._asdict() for use in uses[:limit]] for key, uses in lists.items()}
        return shown | {"repositories_omitted": sum(len(uses) - len(uses[:limit]) for uses in lists.values())}

    def lines(self, limit: int | None) -> Iterator[str]:
        others = f"{self.searched:,} other pushed {'repository' if self.searched == 1 else 'repositories'}"
        if not self.is_public:
            yield "No Python or npm package of this repository exports it, so other users cannot be found."
        elif not self.direct:
            yield f"No direct use is known in {others}."
        for title, uses in (("Used", self.direct), ("Reached through other symbols", self.indirect)):
            if uses:
                users, proved = len({use.repository for use in uses}), sum(use.proved for use in uses)
                yield f"{title} in {users:,} of {others} ({counted(len(uses), 'use')}, {proved:,} proved):"
                yield from _listed(uses, _LISTED if limit is None else limit, uses is self.indirect)


def _listed(uses: Sequence[Use], most: int, with_via: bool) -> Iterator[str]:
    repository = ""
    for use in uses[:most]:
        if use.repository != repository:
            repository = use.repository
            yield f"  {repository}"
        yield f"    {use.line()}" + (f"  (via {use.via.rpartition('::')[2]})" if with_via else "")
    yield from (f"  {line}" for line in describe.omitted(len(uses) - most))


def uses_elsewhere(workspace: Workspace, found: Impact, endpoint: str) -> Elsewhere:
    """The store also knows the names of symbols that have gone since the last push."""
    state, url, own = workspace.store, checked_url(endpoint), iris_of(workspace).repository
    in_files = (symbol.name for path in found.changed.files for symbol in state.symbols_in(path))
    changed = {*found.changed.symbols, *in_files}
    symbols = changed | {dependent.name for dependent in found.symbols}
    outside = [name for name, kind in state.kinds_of(changed).items() if kind == names.REFERENT]
    with closing(Connection(workspace.warn, limits.QUERY_SECONDS)) as connection:
        if not (pushed := set(remote.pushed_to(connection, url))):
            raise Refused("unknown_name", "No repository was pushed to that store. `kg push` sends one.")
        select = partial(remote.select_in_full, connection, url)
        published = set(public_names(workspace))
        unnamed = changed - {one.symbol for one in published} if own in pushed else set()
        published.update(map(PublicName._make, outside_uses.published(select, own, unnamed)))
        for name in outside:
            aliases = outside_uses.aliases(select, name) or [(name, "")]
            published.update(PublicName(name, *alias) for alias in aliases)
        wanted = _by_outside_name(symbols, published)
        rows = [row for row in outside_uses.uses(select, wanted) if row.repository in pushed - {own}]
    uses = sorted({use for row in rows for one in wanted[row.used] for use in _uses(row, one)}, key=_order)
    direct = [use for use in uses if use.via in changed]
    sites = {use[:3] for use in direct}
    return Elsewhere(direct, [use for use in uses if use[:3] not in sites], len(pushed - {own}), bool(wanted))


def _by_outside_name(symbols: Iterable[str], published: Iterable[PublicName]) -> dict[str, list[PublicName]]:
    """A member is reached through its owner's names, and a constructor by calling its class."""
    names_of: dict[str, list[PublicName]] = {}
    for one in published:
        names_of.setdefault(one.symbol, []).append(one)
    wanted: dict[str, list[PublicName]] = {}
    for symbol in symbols:
        for _, name, package in _reaching(symbol, names_of):
            is_default = package.startswith(_NPM) and name == _bare(package)
            wanted.setdefault(package if is_default else name, []).append(PublicName(symbol, name, package))
    return wanted


def _reaching(symbol: str, names_of: Mapping[str, list[PublicName]]) -> Iterator[PublicName]:
    yield from names_of.get(symbol, ())
    owner, _, member = symbol.rpartition(".")
    for one in _reaching(owner, names_of) if "::" in owner else ():
        yield one if names.is_constructor(symbol) else one._replace(name=f"{one.name}.{member}")


def _uses(row: OutsideUse, used: PublicName) -> Iterator[Use]:
    path = names.file_of(row.user)
    if used.package and not used.package.startswith(ecosystem_of(path)):
        return
    is_whole_package = names.is_package(row.used) and not used.package
    is_scanned_use = row.used == used.package or (row.verb == "uses" and row.line)
    lines = row.use_lines if is_scanned_use and not is_whole_package else {row.line}
    proved = row.status == VALIDATED
    for line in lines:
        location = f"{path}:{line}" if line else path
        yield Use(
            row.repository, row.user, location, row.status, proved, proved and not row.is_backed, used.symbol
        )


def _order(use: Use) -> tuple[str, str, int, Use]:
    path = names.file_of(use.name)
    return use.repository, path, int(use.location[len(path) + 1 :] or 0), use
