"""Runs one untrusted query or set of shapes, in a process of its own: nothing else can stop Oxigraph.

The `Request` comes as JSON on stdin, and the result goes to stdout. A failure is a last line of
JSON on stderr. This process takes the graph lock itself, so the lock lasts exactly as long as the query.
"""

import faulthandler
import io
import json
import re
import sys
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import Any

from pyoxigraph import QueryResultsFormat, QueryTriples, RdfFormat, Store

from kg.graph import position, syntax_errors
from kg.graph.asking import FORMATS, LOCK_SECONDS, Request, Result
from kg.graph.database import GraphDatabase
from kg.graph.terms import PREFIXES
from kg.model import limits
from kg.model.errors import KgError, Refused, StoreError
from kg.store.locks import locked

Ask = Callable[[GraphDatabase, Request], Result]


def _spellings(letter: str) -> str:
    return rf"(?:{letter}|\\u(?:0000)?00(?:{ord(letter):x}|{ord(letter.upper()):x}))"


_SERVICE = re.compile(
    f"({''.join(map(_spellings, 'ser'))}){_spellings('v')}({''.join(map(_spellings, 'ice'))})", re.IGNORECASE
)


def _parses(query: str) -> SyntaxError | None:
    try:
        Store().query(query, prefixes=PREFIXES)
    except SyntaxError as error:
        return error
    return None


def refuse_service(query: str) -> None:
    """Ask the real parser, with the word misspelt: in a string, comment, IRI or name, that does no harm."""
    if not _SERVICE.search(query) or not (error := _parses(_SERVICE.sub(r"\1x\2", query))):
        return
    # Only the message is in doubt now. GRAPH has the grammar of SERVICE, and calls nobody.
    if _parses(re.sub(r"(?i)GRAPH\s*SILENT", "GRAPH", _SERVICE.sub("GRAPH", query))):
        raise error
    raise Refused("forbidden_query", "SERVICE is not allowed: a query reads this graph and nothing else.")


class _Output(io.BytesIO):
    def write(self, content: Any) -> int:
        if self.tell() + len(content) > limits.RESULT_BYTES:
            raise Refused("too_large", f"The result is over {limits.RESULT_BYTES:,} bytes. Add a LIMIT.")
        return super().write(content)


def _serialised(result: Any, names: Sequence[str]) -> Result:
    """In the first of the formats that suits the result."""
    is_graph = isinstance(result, QueryTriples)
    formats: Any = RdfFormat if is_graph else QueryResultsFormat
    for media_type in map(FORMATS.__getitem__, names):
        if media_type.startswith(("application/sparql-results", "text/csv", "text/tab")) != is_graph:
            output = _Output()
            result.serialize(output, formats.from_media_type(media_type))
            return Result(media_type, output.getvalue())
    suits = "CONSTRUCT and DESCRIBE give turtle" if is_graph else "SELECT and ASK give csv, tsv or json"
    raise Refused("bad_format", f"That format cannot hold this result: {suits}, or a table.")


def _query(graph: GraphDatabase, request: Request) -> Result:
    return _serialised(graph.query(request.text), request.formats)


def _answer(request: Request, ask: Ask) -> Result:
    folder, seconds = request.folder, max(request.seconds, 0.001)
    # This watchdog needs no GIL, and works even if the process that asked has died.
    faulthandler.dump_traceback_later(seconds, exit=True)
    if not request.shapes_file:
        refuse_service(request.text)
    if not folder:
        store = Store()
        store.load(request.triples, RdfFormat.N_TRIPLES)
        return _serialised(store.query(request.text, prefixes=PREFIXES), request.formats)
    faulthandler.cancel_dump_traceback_later()
    with locked(folder, "graph", LOCK_SECONDS), closing(GraphDatabase(folder)) as graph:
        try:
            reached = graph.position()
        except (OSError, RuntimeError):
            reached = None
        if reached is None or reached != position.read_copy(folder):
            raise StoreError("store_damaged", "The graph is not where it should be. Run `kg doctor`.")
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer = ask(graph, request)
        faulthandler.cancel_dump_traceback_later()
        return answer


def _limit_memory() -> None:
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):  # a lower limit is set already, or the system has none
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (limits.QUERY_MEMORY_BYTES,) * 2)


def _explained(error: Exception, query: str) -> KgError:
    if isinstance(error, KgError):
        return error
    said = " ".join(str(error).split())[:400]
    if isinstance(error, SyntaxError):
        return Refused("bad_query", f"This is not valid SPARQL: {syntax_errors.explain(query, str(error))}")
    if isinstance(error, OSError) or "corrupt" in said.lower():
        return StoreError("store_damaged", f"The graph cannot be read: {said}. Run `kg doctor`.")
    return Refused("bad_query", f"The query cannot be run: {said}")


def main(ask: Ask = _query) -> None:
    _limit_memory()
    request = Request(*json.loads(sys.stdin.buffer.read()))
    try:
        media_type, content = _answer(request, ask)
    except (KgError, SyntaxError, OSError, RuntimeError, ValueError) as error:
        failure = _explained(error, request.text)
        sys.exit("\n" + json.dumps([failure.exit_code, failure.code, failure.detail]))
    faulthandler.cancel_dump_traceback_later()
    sys.stdout.buffer.write(media_type.encode() + b"\n")
    sys.stdout.buffer.write(content)
