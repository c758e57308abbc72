"""Running a query on an outside store that models were pushed to."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from kg.graph import ontology, query_text, sparql, terms
from kg.graph.bindings import bound
from kg.graph.connection import Answer, Connection, checked_url, not_an_endpoint
from kg.graph.push import STAMP, STAMP_PREFIX
from kg.graph.repository import iris_of
from kg.graph.sparql import FORMATS, Result
from kg.model import names
from kg.model.errors import Refused
from kg.model.ontology import Axioms, Extension, Ontology
from kg.model.vocabulary import BUILT_IN, Verb
from kg.store.workspace import Workspace

if TYPE_CHECKING:
    from httpx2 import URL

EVERY = "all"
_FOR_SOLUTIONS = ("json", "xml", "csv", "tsv")
_MOST_LISTED = 12
_CUT_SHORT = "The store cut this result short, at its own limit on rows or time."
# A staging graph carries its repository's stamp and not its own, so it is never listed.
_PUSHED = (
    f"SELECT DISTINCT ?graph {{ GRAPH ?graph {{ ?repository {STAMP} ?stamp }} "
    f'FILTER (STR(?graph) = STR(?repository) && STRSTARTS(STR(?stamp), "{STAMP_PREFIX}")) }}'
)
_VERBS = (
    f"SELECT DISTINCT * {{ ?verb a <{terms.WM}Verb>, ?type ; <{terms.RDFS}subPropertyOf> ?parent "
    f"OPTIONAL {{ ?verb <{terms.OWL}inverseOf> ?inverse }} }}"
)

Dataset = Mapping[str, Sequence[str]]


def run(
    workspace: Workspace,
    endpoint: str,
    query: str,
    bindings: Mapping[str, str],
    formats: Sequence[str],
    timeout: float,
    repository: str | None = None,
) -> Result:
    """Ask an outside store. The default graph is one repository's, or with `EVERY` the union of all."""
    url = checked_url(endpoint)
    sparql.check(query, timeout)
    gives_graph = query_text.keyword_of(query) in ("CONSTRUCT", "DESCRIBE")
    format_ = next((name for name in formats if (name in _FOR_SOLUTIONS) != gives_graph), None)
    if format_ is None:
        raise Refused("bad_format", "CONSTRUCT and DESCRIBE give turtle; SELECT and ASK, csv, tsv or json.")
    with closing(Connection(workspace.warn, timeout)) as connection:
        pushed = pushed_to(connection, url)
        dataset = _dataset(workspace, query, pushed, repository)
        if bindings:
            query = bound(workspace, query, bindings, lambda typed: _find(connection, url, dataset, typed))
        query = query_text.with_prefixes(_spelt_out(connection, url, dataset, query))
        answer = connection.query(url, query, FORMATS[format_], dataset, retry=False)
    _check_answer(url, answer, format_)
    if _is_cut_short(answer):
        workspace.warn(_CUT_SHORT)
    return Result(FORMATS[format_], answer.content)


def pushed_to(connection: Connection, url: URL) -> list[str]:
    """The repositories that the store holds."""
    return sorted(row["graph"] for row in connection.select(url, _PUSHED, retry=False) if row)


def ask_in_full(connection: Connection, url: URL, repository: str, query: str, infer: bool = False) -> Result:
    """One repository's answer, as JSON. A result that the store cut short is refused."""
    dataset = {"default-graph-uri": [repository]}
    return _in_full(connection, url, _spelt_out(connection, url, dataset, query) if infer else query, dataset)


def select_in_full(connection: Connection, url: URL, query: str) -> list[dict[str, str]]:
    """The rows of one of kg's own queries, on all the named graphs."""
    return list(filter(None, _in_full(connection, url, query, {}).rows()))


def _in_full(connection: Connection, url: URL, query: str, dataset: Dataset) -> Result:
    answer = connection.query(url, query_text.with_prefixes(query), dataset=dataset, retry=False)
    _check_answer(url, answer, "json")
    if _is_cut_short(answer):
        raise Refused("remote_refused", _CUT_SHORT)
    return Result(FORMATS["json"], answer.content)


def _is_cut_short(answer: Answer) -> bool:
    return "x-sparql-maxrows" in answer.headers or "x-sql-state" in answer.headers  # Virtuoso's two signs


def _spelt_out(connection: Connection, url: URL, dataset: Dataset, query: str) -> str:
    """No store is asked to infer: groups of verbs and inverses become paths, as in a local query."""
    if not (used := {term for _, term in query_text.terms_in(query)}):
        return query
    paths = ontology.paths(used, _ontology_there(connection.select(url, _VERBS, dataset, retry=False)))
    return sparql.with_paths(query, paths) if paths else query


def _ontology_there(rows: Sequence[Mapping[str, str]]) -> Ontology:
    """Teams may have added their own verbs. A pushed graph holds their closure."""
    axioms: dict[str, Axioms] = {}
    for row in filter(None, rows):
        verb, parent, inverse = (
            row.get(key, "").removeprefix(terms.WM) for key in ("verb", "parent", "inverse")
        )
        if verb.isidentifier() and verb not in BUILT_IN:
            old = axioms.get(verb) or Axioms()
            is_transitive = old.transitive or row.get("type") == f"{terms.OWL}TransitiveProperty"
            axioms[verb] = Axioms([*old.parents, parent], inverse or old.inverse, is_transitive)
    return Ontology(BUILT_IN | {name: Verb(name, (), ()) for name in axioms}, Extension(axioms))


def _check_answer(url: URL, answer: Answer, format_: str) -> None:
    """A login page comes with status 200 too."""
    try:
        text = answer.content.decode()
        is_result = format_ != "json" or not {"results", "boolean"}.isdisjoint(json.loads(text))
    except (ValueError, TypeError):
        is_result = False
    if not is_result or answer.headers.get("content-type", "").startswith("text/html"):
        raise not_an_endpoint(url)


def _dataset(workspace: Workspace, query: str, pushed: list[str], repository: str | None) -> Dataset:
    """Stores differ on what the default graph holds, so it is always named."""
    tokens = query_text.tokens(query)
    if repository is None and (not pushed or query_text.has_from(query)):
        return {}
    own = iris_of(workspace).repository
    if repository == EVERY or (repository is None and any(t.variable == "repository" for t in tokens)):
        chosen = pushed
    elif repository is not None:
        chosen = [_one(repository, pushed, "repository")]
    elif own in pushed:
        chosen = [own]
    else:
        workspace.warn(f"{own} was not pushed there, so this asks all the repositories that were.")
        chosen = pushed
    return {"default-graph-uri": chosen, "named-graph-uri": pushed}


def _find(connection: Connection, url: URL, dataset: Dataset, typed: str) -> str:
    """The full name of an entity in the outside store, which this checkout need not know."""
    exact = f"SELECT ?entity {{ ?entity <{terms.WM}name> {terms.text(typed)} }} LIMIT 1"
    if any(separator in typed for separator in "/:") and connection.select(url, exact, dataset, retry=False):
        return typed
    ending = f"FILTER (STRENDS(?name, {terms.text(typed)}))"
    query = f"SELECT DISTINCT ?name {{ ?entity <{terms.WM}name> ?name {ending} }}"
    found = [row["name"] for row in connection.select(url, query, dataset, retry=False) if row]
    packages = [name for name in found if names.is_package(name) and name.endswith(f"/{typed}")]
    return _one(typed, packages or found, "name")


def _one(typed: str, known: Sequence[str], what: str) -> str:
    if typed in known:
        return typed
    matches = sorted(name for name in known if name.endswith(tuple(separator + typed for separator in "/:.")))
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join((matches or sorted(known))[:_MOST_LISTED])
    if matches:
        raise Refused("ambiguous_name", f"{typed!r} could be any of {len(matches):,}: {listed}.")
    held = f" It has: {listed}." if listed else ""
    raise Refused("unknown_name", f"The store has no {what} {typed!r}.{held}")
