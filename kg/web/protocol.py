"""Reading a request of the SPARQL 1.1 Protocol, and describing the service."""

from typing import NamedTuple
from urllib.parse import parse_qs

from pyoxigraph import NamedNode, RdfFormat, parse, serialize

from kg.graph.sparql import ANY_FORMAT, FORMATS, Result
from kg.model import limits
from kg.model.errors import Refused

_ALIASES = {"application/json": ("json", "jsonld"), "application/xml": ("xml", "rdfxml")}
_URL_ENCODED = "application/x-www-form-urlencoded"
_NO_GRAPH = ("", "urn:x-rdflib:default")  # how a blank form and rdflib's Dataset ask for the default one
_FOR_GRAPHS = ("turtle", "ntriples", "jsonld", "rdfxml")
_W3C_FORMATS = """SPARQL_Results_JSON SPARQL_Results_XML SPARQL_Results_CSV SPARQL_Results_TSV
    Turtle N-Triples JSON-LD RDF_XML"""
_PREFERRED = (*ANY_FORMAT, *(name for name in FORMATS if name not in ANY_FORMAT))


class Query(NamedTuple):
    text: str
    bindings: dict[str, str]
    timeout: float
    graphs: list[str]  # the default graphs asked for


def description(url: str, formats: list[str]) -> Result:
    """What SPARQL 1.1 Service Description has a GET with no query answer, in the first format that fits."""
    media_type = next((FORMATS[name] for name in formats if name in _FOR_GRAPHS), FORMATS["turtle"])
    turtle = f"""
        @prefix sd: <http://www.w3.org/ns/sparql-service-description#> .
        @prefix format: <http://www.w3.org/ns/formats/> .
        [] a sd:Service ; sd:endpoint {NamedNode(url)} ; sd:supportedLanguage sd:SPARQL11Query ;
           sd:resultFormat {", ".join(f"format:{name}" for name in _W3C_FORMATS.split())} ;
           sd:defaultDataset [ a sd:Dataset ; sd:defaultGraph [ a sd:Graph ] ] .
    """
    content = serialize(parse(turtle, RdfFormat.TURTLE), format=RdfFormat.from_media_type(media_type))
    return Result(media_type, content or b"")


def query_in(method: str, query_string: bytes, content_type: str, body: bytes) -> Query:
    media_type = content_type.partition(";")[0].strip().lower() if method == "POST" else ""
    try:
        posted = body if media_type == _URL_ENCODED else b""
        fields = parse_qs((query_string + b"&" + posted).decode(), keep_blank_values=True, errors="strict")
        if media_type == "application/sparql-query":
            fields.setdefault("query", []).append(body.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise Refused("bad_query", "The request is not UTF-8.") from None
    if "update" in fields or media_type == "application/sparql-update":
        raise Refused("forbidden_query", "This endpoint is read-only, and takes no update.")
    if method == "POST" and media_type not in (_URL_ENCODED, "application/sparql-query"):
        raise Refused("bad_media_type", "POST a form with `query`, or application/sparql-query.")
    if len(fields.get("query", ())) != 1:
        raise Refused("bad_query", "Give exactly one `query`.")
    if any(fields.get("named-graph-uri", ())):
        raise Refused("bad_dataset", "The model is the default graph, and there is no named one.")
    if any("=" not in pair for pair in fields.get("bind", ())):
        raise Refused("bad_binding", "`bind` takes VARIABLE=VALUE.")
    bindings = dict(pair.split("=", 1) for pair in fields.get("bind", ()))
    graphs = [graph for graph in fields.get("default-graph-uri", ()) if graph not in _NO_GRAPH]
    return Query(fields["query"][0], bindings, _number(fields.get("timeout", [""])[0]), graphs)


def _number(typed: str) -> float:
    """A client may shorten the time limit, and not lengthen it."""
    try:
        return min(float(typed or "inf"), limits.QUERY_SECONDS)
    except ValueError:
        raise Refused("bad_timeout", "`timeout` is a number of seconds.") from None


def formats_for(accept: str) -> list[str]:
    """The formats that an Accept header allows, best first. The most exact range sets a format's weight."""
    weights: dict[str, float] = {}
    for item in (accept.strip() or "*/*").lower().split(","):
        range_, *parameters = (part.strip() for part in item.split(";"))
        try:
            weights[range_] = next((float(part[2:]) for part in parameters if part.startswith("q=")), 1.0)
        except ValueError:
            continue
    order, ranked = list(weights), []
    for number, name in enumerate(_PREFERRED):
        aliases = [alias for alias, meant in _ALIASES.items() if name in meant]
        ranges = [FORMATS[name], *aliases, FORMATS[name].partition("/")[0] + "/*", "*/*"]
        if (range_ := next((r for r in ranges if r in weights), "")) and weights[range_] > 0:
            ranked.append((-weights[range_], range_.count("*"), order.index(range_), number, name))
    if not ranked:
        raise Refused("bad_format", f"Accept one of: {', '.join(FORMATS.values())}.")
    return [name for *_, name in sorted(ranked)]
