"""The model as RDF: queries, and exchange with other models and stores."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from kg.answers.elsewhere import joining_triples
from kg.graph import push as pushing
from kg.graph import query_text, remote, table
from kg.graph import sparql as querying
from kg.graph.importing import import_from
from kg.graph.named_queries import named_queries, named_query
from kg.graph.repository import iris_of
from kg.model import limits
from kg.model.errors import Refused
from kg.model.words import counted
from kg.operations.freshness import current
from kg.operations.operation import Document, Help, Reply, Result, limit, operation, run
from kg.oracles import publishing
from kg.rules.in_force import rules_for_file
from kg.store import lookup
from kg.store.workspace import Workspace

_TABLE_ROWS = 100
_RULES_OF_FILE = "rulesOfFile"
_QUERY_FILE = Help(
    "read the query from a file, or from stdin with -",
    "FILE",
    ("-f", "--file"),
    file_bytes=4 * limits.QUERY_CHARS,
)


@operation(needs=current)
def ask(
    workspace: Workspace,
    query: str,
    bindings: Mapping[str, str] | None,
    formats: Sequence[str],
    timeout: float = limits.QUERY_SECONDS,
) -> querying.Result:
    """Run a read-only query, and give its answer in the first of the formats that fits it.

    Where `name` is bound, `?rulesOfFile` holds the ids of the rules that cover that file.
    """
    bindings = {key.lstrip("?$"): text for key, text in (bindings or {}).items()}
    if "name" in bindings and any(token.variable == _RULES_OF_FILE for token in query_text.tokens(query)):
        covering = rules_for_file(workspace.store, lookup.resolve(workspace, bindings["name"]).name)
        bindings[_RULES_OF_FILE] = " ".join(rule.id for rule in covering)
    return querying.run(workspace, query, bindings, formats, timeout)


@operation()
def sparql(
    workspace: Workspace,
    query: Annotated[
        str | None, Help("the query; with none, the named queries are listed", "QUERY", dash_means="file")
    ] = None,
    *,
    file: Annotated[str | None, _QUERY_FILE] = None,
    named: Annotated[str | None, Help("run a query that ships with kg", "NAME")] = None,
    bind: Annotated[Sequence[str], Help("give ?K a value; may be repeated", "K=V")] = (),
    format: Annotated[Literal["table", "csv", "tsv", "json", "turtle"], Help("default: table")] = "table",
    timeout: Annotated[float, Help("stop after S seconds", "S")] = limits.QUERY_SECONDS,
    endpoint: Annotated[
        str | None, Help("ask an outside store that models were pushed to", "URL", writes=True)
    ] = None,
    repository: Annotated[str | None, Help("with --endpoint: whose graph to ask, or `all`", "NAME")] = None,
    limit: Annotated[int | None, limit(None)] = None,
    as_json: bool = False,
) -> Result:
    """Run a read-only SPARQL query on the graph.

    The prefixes wm, rdf, rdfs, owl, xsd, prov, sh and skos are declared for you.
    """
    if not (given := [source for source in (query, file, named) if source is not None]):
        return _named_queries()
    if len(given) > 1:
        raise Refused("bad_usage", "Give one of QUERY, -f FILE and --named NAME.")
    text = given[0] if named is None else named_query(named).text
    chosen = "json" if as_json else format
    formats = {"table": querying.ANY_FORMAT, "json": ("json", "jsonld")}.get(chosen, (chosen,))
    if endpoint is not None:
        result = remote.run(workspace, endpoint, text, _bindings(bind), formats, timeout, repository)
    elif repository is not None:
        raise Refused("bad_usage", "--repository goes with --endpoint URL.")
    else:
        result = run(ask, workspace, text, _bindings(bind), formats, timeout)
    if chosen == "table":
        rows = _TABLE_ROWS if limit is None else limit
        return Reply({}, table.lines(result, iris_of(workspace).repository, rows))
    if chosen != "json":
        return Document(result.content.decode())
    answer = json.loads(result.content)
    if "results" in answer and limit is not None:
        del answer["results"]["bindings"][limit:]
    data = answer if isinstance(answer, dict) else {"@graph": answer}
    return Reply(data, () if as_json else [json.dumps(data)])


def _bindings(pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise Refused("bad_usage", f"--bind takes VARIABLE=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def _named_queries() -> Reply:
    queries = named_queries().values()
    lines = [f"  {query.name:<22} {query.question} {query.usage}".rstrip() for query in queries]
    heading = "Give a query, or run one of these with `kg sparql --named NAME [--bind K=V]`:"
    return Reply({"queries": [query._asdict() for query in queries]}, [heading, *lines])


@operation(writes=True)
def import_(
    workspace: Workspace,
    source: Annotated[str, Help("an RDF file, or another checkout or its store", "FILE|STORE")],
    *,
    all: Annotated[bool, Help("take the whole model: what its scanner saw, and its added verbs")] = False,
) -> Reply:
    """Take in what another model has learned. It is checked against the shapes, and is all or nothing."""
    tests = publishing.tests_in(source)
    counts = import_from(workspace, source, everything=all)
    lines = [
        f"Imported {counted(counts['facts'], 'new fact')}, {counted(counts['evidence'], 'piece')} "
        f"of evidence and {counted(counts['records'], 'record')}; {counts['already_there']:,} already here."
    ]
    if tests:
        counts["tests"] = publishing.take_in_tests(workspace, tests)
        lines.append(
            f"Took in what {counted(counts['tests'], 'test')} ran, for `kg impact` and `kg run --affected`."
        )
    if skipped := counts["static_skipped"]:
        lines.append(f"Skipped {counted(skipped, 'sighting')} by its scanner; --all takes them.")
    if counts["refused"]:
        lines.append(f"Left out {counted(counts['refused'], 'change')} that may not override this store.")
    return Reply(counts, lines)


@operation(needs=current, writes=True)
def push(
    workspace: Workspace,
    store: Annotated[str, Help("the store's Graph Store Protocol address", "STORE_URL")],
    *,
    endpoint: Annotated[str | None, Help("its query address, if kg cannot tell", "QUERY_URL")] = None,
    update: Annotated[str | None, Help("its update address, if kg cannot tell", "UPDATE_URL")] = None,
) -> Reply:
    """Send the model to an outside SPARQL store, as this repository's named graph.

    To log in, set KG_STORE_USER and KG_STORE_PASSWORD (Basic or Digest), or KG_STORE_TOKEN (bearer).
    """
    tenths_shown = set()

    def progress(sent: int, total: int) -> None:
        if (tenth := 10 * sent // total) not in tenths_shown:
            tenths_shown.add(tenth)
            workspace.warn(f"Sent {sent:,} of {total:,} triples.")

    to = pushing.addresses(store, endpoint, update)
    pushed = pushing.push(workspace, to, progress, joining_triples(workspace))
    size, graph = counted(pushed.triples, "triple"), pushed.graph
    said = f"Pushed {size} to {graph}." if pushed.sent else f"{graph} is up to date, with {size}."
    return Reply(pushed._asdict(), [said])
