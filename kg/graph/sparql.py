"""Users' SPARQL: read-only, local, and limited in time."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches

from kg.graph import ontology, query_text, query_tree, view
from kg.graph.asking import ANY_FORMAT, FORMATS, Request, Result, ask_worker, check, refuse_at_sight
from kg.graph.bindings import bound, parsing
from kg.graph.repository import iris_of
from kg.model import limits
from kg.model.errors import StoreError
from kg.store.extension import ontology_of
from kg.store.workspace import Workspace

__all__ = ["ANY_FORMAT", "FORMATS", "Result", "check", "run", "validate"]

_REBUILDS = 3  # before the worker has the lock, another process may take it and be killed in an update


def run(
    workspace: Workspace,
    query: str,
    bindings: Mapping[str, str] | None = None,
    formats: Sequence[str] = ANY_FORMAT,
    timeout: float = limits.QUERY_SECONDS,
) -> Result:
    """The result in the first of `formats` that can hold it. The caller must not hold the graph lock."""
    refuse_at_sight(query, timeout)
    workspace.adopt_config_verbs()
    view.update(workspace)
    in_force = ontology_of(workspace.store)
    used = {term for _, term in query_text.terms_in(query)}
    for hint in _hints(used, ontology.known_terms(in_force)):
        workspace.warn(hint)
    if query_text.has_from(query):
        query = query_text.without_from(query, iris_of(workspace).repository)
    if bindings:
        query = bound(workspace, query, bindings)
    if paths := ontology.paths(used, in_force):
        query = with_paths(query, paths)
    return _ask(workspace, Request(query, formats, timeout, workspace.folder))


def validate(workspace: Workspace, name: str, shapes: str, timeout: float) -> Result:
    """The results of a user's shapes, as JSON. `kg.graph.user_shapes` says what they hold."""
    view.update(workspace)
    paths = ontology.all_paths(ontology_of(workspace.store))
    return _ask(workspace, Request(shapes, (), timeout, workspace.folder, shapes_file=name, paths=paths))


def with_paths(query: str, paths: Mapping[str, str]) -> str:
    with parsing(query):
        return query_tree.with_paths(query_text.with_template(query), paths)


def _ask(workspace: Workspace, request: Request) -> Result:
    for _ in range(_REBUILDS):
        try:
            return ask_worker(request)
        except StoreError as error:
            if error.code != "store_damaged":
                raise
        view.rebuild(workspace)
    return ask_worker(request)


def _hints(used: set[str], known: set[str]) -> Iterator[str]:
    """A misspelt term would silently match nothing."""
    for term in sorted(used - known):
        near = "".join(f" Did you mean wm:{name}?" for name in get_close_matches(term, sorted(known), 1))
        yield f"The ontology has no wm:{term}.{near}"
