"""Handing a query to `kg.graph.worker`. This loads no RDF library, so a hook can afford it."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kg.graph import query_text
from kg.model import limits, names
from kg.model.errors import Refused, StoreError
from kg.model.interpreter import python_running

FORMATS = {
    "json": "application/sparql-results+json",
    "xml": "application/sparql-results+xml",
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "turtle": "text/turtle",
    "ntriples": "application/n-triples",
    "jsonld": "application/ld+json",
    "rdfxml": "application/rdf+xml",
}
ANY_FORMAT = ("json", "turtle")
LOCK_SECONDS = 4 * limits.QUERY_SECONDS


class Request(NamedTuple):
    text: str  # a query, or the shapes of `shapes_file`
    formats: Sequence[str]
    seconds: float
    folder: str = ""  # the store whose graph is asked
    triples: str = ""  # with no folder, the graph itself
    shapes_file: str = ""
    paths: Mapping[str, str] = {}  # for shapes: by term, the path that it stands for


class Result(NamedTuple):
    media_type: str
    content: bytes

    def rows(self) -> list[dict[str, str]]:
        """A SELECT's JSON result as plain text by variable. Unbound variables are left out."""
        solutions = json.loads(self.content).get("results", {}).get("bindings", [])
        return [{name: term["value"] for name, term in row.items()} for row in solutions]


def check(query: str, timeout: float = limits.QUERY_SECONDS) -> None:
    """Refuse what `run` would refuse, with no graph: bad syntax, an update, or SERVICE."""
    refuse_at_sight(query, timeout)
    ask_worker(Request(query, ANY_FORMAT, timeout))


def refuse_at_sight(query: str, timeout: float) -> None:
    if not 0 < timeout <= limits.LONGEST_QUERY_SECONDS:
        raise Refused(
            "bad_timeout", f"A time limit is above 0 and at most {limits.LONGEST_QUERY_SECONDS:,} s."
        )
    if not query.strip():
        raise Refused("bad_query", "The query is empty.")
    if len(query) > limits.QUERY_CHARS:
        raise Refused("too_large", f"A query may have {limits.QUERY_CHARS:,} characters.")
    if not names.is_storable(query):
        raise Refused("bad_query", "The query holds a NUL or bytes that are not UTF-8.")
    # For the message only: the worker runs nothing but queries.
    if (keyword := query_text.keyword_of(query)) in query_text.UPDATES:
        advice = "Change the model with `kg observe`, `kg retract` or `kg import`."
        raise Refused("forbidden_query", f"{keyword} is an update, and SPARQL is read-only here. {advice}")


def ask_worker(request: Request) -> Result:
    command = python_running("kg.graph.user_shapes" if request.shapes_file else "kg.graph.worker")
    done = subprocess.run(command, input=json.dumps(request).encode(), capture_output=True)
    if done.returncode == 0:
        media_type, _, content = done.stdout.partition(b"\n")
        return Result(media_type.decode(), content)
    said = done.stderr.decode("utf-8", "replace").strip()
    if said.startswith("Timeout ("):
        stopped = f"was stopped after {request.seconds:g} s. Narrow it"
        if request.shapes_file:
            raise Refused("query_timeout", f"The check of {request.shapes_file} {stopped}.")
        way_out = "leave out --engine sparql" if request.triples else "raise --timeout"
        raise Refused("query_timeout", f"The query {stopped}, or {way_out}.")
    try:
        exit_code, code, detail = json.loads(said.rpartition("\n")[2])
    except (ValueError, TypeError):
        advice = "It may be nested too deeply, or need too much memory."
        raise Refused("bad_query", f"The query engine stopped. {advice} {said[-200:]}".strip()) from None
    raise (StoreError if exit_code == StoreError.exit_code else Refused)(code, detail)
