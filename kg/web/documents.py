"""The JSON that the explorer shows. The server makes one document when asked; an export makes them all."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from kg.answers import history, pages, pages_of_code, search
from kg.answers.architecture import Architecture
from kg.answers.finding.code import ScannedCode
from kg.answers.finding.ranking import Ranking
from kg.answers.outline import Described, described
from kg.answers.pages import Page
from kg.answers.pages_of_code import Proofs, is_deleted, proofs_of
from kg.answers.sources import text_of
from kg.code_graph import entities
from kg.code_graph.edges import split_location
from kg.code_graph.paging import paged
from kg.graph.named_queries import named_queries
from kg.graph.repository import iris_of
from kg.graph.terms import PREFIXES, unescaped
from kg.model import names
from kg.model.claims import Entity
from kg.model.errors import Refused
from kg.model.events import Head
from kg.model.record_types import RECORD_TYPES
from kg.review import report, wording
from kg.store import journal, lookup
from kg.store.database import LIST, listed
from kg.store.extension import ontology_of
from kg.store.state import State
from kg.store.workspace import Workspace
from kg.web.failures import failures_page
from kg.web.links import pages_for

_FACTS_FOUND = 30
_FILES_FOUND = 10
_SOURCE_LINES = 400
_PER_READ = 500
_WORD = re.compile(r"([^\s()]*[^\s().,:])")


class Documents:
    """A document has a kind and a key. Those that read the whole model are kept until the journal moves."""

    def __init__(self) -> None:
        self._head = Head()
        self._kept: dict[str, Any] = {}
        self._all_proofs: Proofs | None = None  # an export finds them in one pass

    def _once(self, state: State, name: str, make: Callable[[State], Any]) -> Any:
        if (head := journal.head(state)) != self._head:
            self._head, self._kept = head, {}
        if name not in self._kept:
            self._kept[name] = make(state)
        return self._kept[name]

    def _proofs(self, workspace: Workspace, state: State, within: Iterable[str]) -> Proofs:
        """Of the functions in some files and symbols."""
        symbols = [symbol for name in within for symbol in state.symbols_in(name)]
        if (known := self._all_proofs) is None:
            return proofs_of(workspace, symbols)
        return {symbol.name: known[symbol.name] for symbol in symbols if symbol.name in known}

    def _map(self, workspace: Workspace, state: State, name: str) -> Page:
        architecture = self._once(state, "map", Architecture)
        level: Page = architecture.level(state, name or architecture.top())
        for node in level["nodes"]:
            node["deleted"] = is_deleted(workspace, node["name"])
        is_file = level["place"] and not level["place"].endswith("/")
        return level | {"proofs": self._proofs(workspace, state, [level["place"]]) if is_file else {}}

    def _entity_page(
        self,
        workspace: Workspace,
        state: State,
        entity: Entity,
        described_in: Callable[[str], dict[str, Described]],
    ) -> Page:
        symbol = described_in(names.file_of(entity.name)).get(entity.name) if entity.line else None
        is_code, ontology = entity.kind in (names.FILE, names.SYMBOL), ontology_of(state)
        return pages.entity_page(state, entity) | {
            "signature": symbol.signature if symbol else "",
            "classes": ontology.classes_of(names.Ref(entity.kind, entity.name)),
            "inverses": {verb: one.inverse for verb, one in ontology.extension.axioms.items() if one.inverse},
            "deleted": is_code and is_deleted(workspace, entity.name),
            "proofs": self._proofs(workspace, state, [entity.name]) if is_code else {},
        }

    def _routes(self, workspace: Workspace, state: State) -> Page:
        routes = pages_of_code.route_facts(state)
        return {
            "routes": routes,
            "proofs": self._proofs(workspace, state, {one["subject"] for one in routes}),
        }

    def get(self, workspace: Workspace, state: State, kind: str, key: str) -> Page:
        makers: dict[str, Callable[[], Page]] = {
            "summary": lambda: _summary(workspace, state),
            "map": lambda: self._map(workspace, state, key),
            "names": lambda: self._once(state, "names", pages.names_index),
            "search": lambda: _code_found(workspace, key) | _facts_found(workspace, key),
            "entity": lambda: self._entity_page(
                workspace, state, _entity(workspace, state, key), partial(_described, workspace)
            ),
            "source": lambda: _source(workspace, _entity(workspace, state, key)),
            "reach": lambda: _reach(workspace, _entity(workspace, state, key)),
            "review": lambda: _review(workspace, key or "HEAD"),
            "routes": lambda: self._routes(workspace, state),
            "fact": lambda: _fact(state, key),
            "record": lambda: _record(state, key),
            "records": lambda: _records(state, key),
            "contradictions": lambda: pages.contradictions_page(state),
            "failures": lambda: self._once(state, "failures", partial(failures_page, workspace)),
            "rules": lambda: pages.rules_page(state),
            "trend": lambda: {"points": history.trend(state)},
            "queries": _queries,
        }
        if kind not in makers:
            raise Refused("unknown_page", f"The explorer has no {kind!r}.")
        return makers[kind]()

    def every(self, workspace: Workspace, state: State) -> Iterator[tuple[str, str, Page]]:
        """Each kind, key and document, kind by kind. What needs the working tree is left out."""
        everything = sorted(state.entities("1"))
        self._all_proofs = proofs_of(workspace, everything)
        singles = ("summary", "names", "contradictions", "failures", "rules", "routes", "trend", "queries")
        wanted = [(kind, "") for kind in singles]
        wanted += [("map", name) for name in self._once(state, "map", Architecture).places()]
        wanted += [("records", kind) for kind, type_ in RECORD_TYPES.items() if type_.is_shown]
        for kind, key in wanted:
            yield kind, key, self.get(workspace, state, kind, key)
        for record in pages.all_records(state):
            yield "record", record.id, pages.record_page(state, record)
        described_in = lru_cache(maxsize=1)(partial(_described, workspace))
        for entity in everything:
            yield "entity", entity.name, self._entity_page(workspace, state, entity, described_in)
        histories = history.histories(state)
        ids = [row[0] for row in paged(state, "claim", "id", "seq", "predicate IS NOT NULL")]
        for start in range(0, len(ids), _PER_READ):
            facts = state.facts(f"id IN {LIST}", listed(ids[start : start + _PER_READ]))
            for fact in state.with_evidence(facts):
                yield "fact", fact.id, pages.fact_page(state, fact, histories.get(fact.id, []))


def repository_name(workspace: Workspace) -> str:
    return unescaped(iris_of(workspace).repository.replace(":", "/").rpartition("/")[2])


def _summary(workspace: Workspace, state: State) -> Page:
    named = {"repository": iris_of(workspace).repository, "name": repository_name(workspace)}
    return named | pages.summary(state)


def _review(workspace: Workspace, ref: str) -> Page:
    """`faults` has a file for each broken use and new violation; `pages`, where the words of a line lead."""
    found = report.review(workspace, ref)
    sections = {one.title: [_WORD.split(line) for line in one.lines] for one in wording.sections_of(found)}
    if found.tests:  # the text has room for only a few
        sections["Tests to run"] = [[test.name] for test in found.tests]
    words = {word for lines in sections.values() for line in lines for word in line}
    deleted = [path for path in found.changed if is_deleted(workspace, path)]
    once_known = entities.removed_among(workspace.store, deleted)
    faults = [*(one.location for one in found.broken), *(one.location for one in found.violations)]
    return {
        "summary": wording.summary(found),
        "sections": [{"title": title, "lines": lines} for title, lines in sections.items()],
        "changed": found.changed,
        "deleted": deleted,
        "faults": [split_location(location)[0] for location in faults],
        "pages": pages_for(workspace, {*words, *found.changed}) | {path: path for path in once_known},
    }


def _reach(workspace: Workspace, entity: Entity) -> Page:
    page = pages_of_code.reach_page(workspace, entity)
    return page | {"pages": pages_for(workspace, (test["name"] for test in page["tests"]))}


def _described(workspace: Workspace, path: str) -> dict[str, Described]:
    return {symbol.name: symbol for symbol in described(workspace, path)}


def _source(workspace: Workspace, entity: Entity) -> Page:
    """Of a symbol that the last scan found. An export holds none."""
    symbol = _described(workspace, path := names.file_of(entity.name)).get(entity.name)
    lines = text_of(workspace, path).split("\n")[symbol.line - 1 : symbol.end_line] if symbol else []
    return {"line": entity.line, "lines": lines[:_SOURCE_LINES], "omitted": len(lines[_SOURCE_LINES:])}


def _code_found(workspace: Workspace, text: str) -> Page:
    """As `kg context` ranks it: each file with its reason and its best symbols."""
    if not text.strip():
        return {"code": [], "weak": False}
    ranking = Ranking(workspace, ScannedCode(workspace), text)
    code = [
        {"name": path, "why": ranking.why(path)}
        | {"symbols": [match.span.name for match in ranking.matches_in(path)[:3] if match.span.name != path]}
        for path, _ in ranking.files[:_FILES_FOUND]
    ]
    return {"code": code, "weak": ranking.is_weak}


def _facts_found(workspace: Workspace, text: str) -> Page:
    if not text.strip():
        return {"facts": [], "records": []}
    found = search.query(workspace, text, limit=_FACTS_FOUND)
    records = [pages.headline(record) for record in (*found.notes, *found.records)]
    return {"facts": list(map(pages.fact_brief, found.facts)), "records": records, "omitted": found.omitted}


def _entity(workspace: Workspace, state: State, name: str) -> Entity:
    if entity := state.entity(name) or state.entity(lookup.resolve(workspace, name).name):
        return entity
    raise Refused("unknown_name", f"The model says nothing of {name!r} yet. Run `kg build`.")


def _fact(state: State, id_: str) -> Page:
    if (fact := state.fact(id_)) is None:
        raise Refused("unknown_fact", f"No fact has the id {id_!r}.")
    return pages.fact_page(state, fact, history.history_of(state, fact))


def _record(state: State, id_: str) -> Page:
    if (record := state.record(id_)) is None:
        raise Refused("unknown_record", f"No record has the id {id_!r}.")
    return pages.record_page(state, record)


def _records(state: State, kind: str) -> Page:
    return {"records": [pages.headline(record) for record in reversed(pages.records_of(state, kind))]}


def _queries() -> Page:
    return {"queries": [query._asdict() for query in named_queries().values()], "prefixes": PREFIXES}
