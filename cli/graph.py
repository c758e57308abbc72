"""`kg sparql` and `kg ontology`."""

import json
import sys
from argparse import Namespace

from kg.model import limits
from kg.model.errors import Refused
from kg.store.workspace import Workspace

from .common import LIMIT, Reply, argument, command, limit_of
from .documents import read_document

_TABLE_ROWS = 100


def _print_raw(content: str) -> Reply:
    sys.stdout.flush()
    sys.stdout.buffer.write(content.encode() + b"\n" * (not content.endswith("\n")))
    return Reply(None)


@command(
    argument("query", nargs="?", metavar="QUERY", help="the query; with none, the named queries are listed"),
    argument("-f", "--file", metavar="FILE", help="read the query from a file, or from stdin with -"),
    argument("--named", metavar="NAME", help="run a query that ships with kg"),
    argument("--bind", action="append", default=[], metavar="K=V", help="give ?K a value; may be repeated"),
    argument("--format", choices=("table", "csv", "tsv", "json", "turtle"), help="default: table"),
    argument("--timeout", type=float, default=limits.QUERY_SECONDS, metavar="S", help="stop after S seconds"),
    argument("--endpoint", metavar="URL", help="ask an outside store that models were pushed to"),
    argument("--repository", metavar="NAME", help="with --endpoint: whose graph to ask, or `all`"),
    LIMIT,
)
def sparql(workspace: Workspace, options: Namespace) -> Reply:
    """Run a read-only SPARQL query on the graph.

    The prefixes wm, rdf, rdfs, owl, xsd, prov, sh and skos are declared for you.
    """
    from kg.answers import whole_model
    from kg.graph import sparql, table
    from kg.graph.repository import iris_of

    if (query := _query_of(options)) is None:
        return _named_queries()
    chosen = "json" if options.json else options.format or "table"
    formats = {"table": sparql.ANY_FORMAT, "json": ("json", "jsonld")}.get(chosen, (chosen,))
    asked = query, _bindings(options.bind), formats, options.timeout
    if options.endpoint is not None:
        from kg.graph import remote

        result = remote.run(workspace, options.endpoint, *asked, options.repository)
    elif options.repository is not None:
        raise Refused("bad_usage", "--repository goes with --endpoint URL.")
    else:
        result = whole_model.ask(workspace, *asked)
    if chosen == "table":
        return Reply(None, table.lines(result, iris_of(workspace).repository, limit_of(options, _TABLE_ROWS)))
    if chosen != "json":
        return _print_raw(result.content.decode())
    answer = json.loads(result.content)
    if "results" in answer and options.limit is not None:
        del answer["results"]["bindings"][options.limit :]
    return _print_raw(json.dumps(answer if isinstance(answer, dict) else {"@graph": answer}))


def _query_of(options: Namespace) -> str | None:
    from kg.graph.named_queries import named_query

    if sum(source is not None for source in (options.query, options.file, options.named)) > 1:
        raise Refused("bad_usage", "Give one of QUERY, -f FILE and --named NAME.")
    if options.named is not None:
        return named_query(options.named).text
    if (path := "-" if options.query == "-" else options.file) is not None:
        return read_document(path, 4 * limits.QUERY_CHARS)
    query: str | None = options.query
    return query


def _bindings(pairs: list[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise Refused("bad_usage", f"--bind takes VARIABLE=VALUE, not {pair!r}.")
    return dict(pair.split("=", 1) for pair in pairs)


def _named_queries() -> Reply:
    from kg.graph.named_queries import named_queries

    queries = named_queries().values()
    lines = [f"  {query.name:<22} {query.question} {query.usage}".rstrip() for query in queries]
    heading = "Give a query, or run one of these with `kg sparql --named NAME [--bind K=V]`:"
    return Reply({"queries": [query._asdict() for query in queries]}, [heading, *lines])


@command(
    argument("--add", metavar="VERB", help="add a verb, or widen an added one, and write it to kg.toml"),
    argument("--domain", metavar="K,K", help="its subjects' kinds: file, symbol, module, referent"),
    argument("--range", metavar="K,K", help="its objects' kinds"),
    argument("--definition", default="", metavar="TEXT", help="what it means"),
    argument("--format", choices=("text", "owl", "shacl"), help="owl and shacl are Turtle, with added verbs"),
)
def ontology(workspace: Workspace, options: Namespace) -> Reply:
    """Show the vocabulary, or add a verb to it."""
    from kg.graph import ontology, shape_text, vocabulary
    from kg.model.evidence import EVIDENCE_KINDS
    from kg.model.names import KINDS

    if options.add is not None:
        vocabulary.add(
            workspace, vocabulary.parse_verb(options.add, options.domain, options.range, options.definition)
        )
    elif options.domain or options.range or options.definition:
        raise Refused("bad_usage", "--domain, --range and --definition go with --add VERB.")
    verbs = vocabulary.verbs_of(workspace)
    if options.format in ("owl", "shacl"):
        owl = ontology.turtle() + "".join(map(ontology.verb_triples, ontology.added(verbs.values())))
        turtle = owl if options.format == "owl" else shape_text.shapes_for(verbs)
        return Reply({"turtle": turtle}) if options.json else _print_raw(turtle)
    described = vocabulary.described(verbs)
    lines = []
    for verb in described:
        if options.add in (None, verb["name"]):
            joins = f"{', '.join(verb['domain'])} → {', '.join(verb['range'])}"
            lines += [
                f"{verb['name']:<12} {joins}{' (added)' * verb['added']}",
                f"{'':<12} {verb['definition']}",
            ]
    if options.add is not None:
        lines.append("It is in kg.toml. Commit that file, and your team has it too.")
    evidence = {name: kind._asdict() for name, kind in EVIDENCE_KINDS.items()}
    return Reply({"kinds": KINDS, "verbs": described, "evidence": evidence}, lines)
