"""`kg serve`: the explorer and /sparql, read-only and on loopback."""

import errno
import os
import re
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import cache, partial

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from kg.answers.pages import Page
from kg.checkout.watcher import Watcher
from kg.graph import sparql, view
from kg.graph.query_text import without_from
from kg.graph.repository import iris_of
from kg.model import limits, names
from kg.model.errors import KgError, Refused, StoreError
from kg.operations.freshness import current
from kg.operations.graph import ask
from kg.operations.operation import operation, run
from kg.store.workspace import Workspace
from kg.web import assets, protocol
from kg.web.documents import Documents

HOST = "127.0.0.1"
USUAL_PORT = 7465
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_REQUEST_BYTES = 12 * limits.QUERY_CHARS  # a character may take four bytes, each written as %XX
_HEADERS = {
    "Content-Security-Policy": f"{assets.POLICY}; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUSES = {
    "foreign_origin": 403,
    "forbidden_query": 403,
    "bad_format": 406,
    "too_large": 413,
    "bad_media_type": 415,
    "internal_error": 500,
    "query_timeout": 503,
}


@operation(needs=current)
def _page(workspace: Workspace, documents: Documents, kind: str, key: str) -> Page:
    return documents.get(workspace, workspace.store, kind, key)


class _Doors:
    def __init__(self, workspace: Workspace, watcher: Watcher | None) -> None:
        where, self._warn_once = (workspace.root, workspace.actor, workspace.folder), cache(workspace.warn)
        self._workspace = partial(Workspace, *where, warn=self._warn_once, watcher=watcher)
        self._files = assets.files()
        self._documents = Documents()
        # A thread that loses the GIL in the middle of a read holds up every writer, so they take turns.
        self._reading = threading.Lock()
        self._querying = threading.Lock()

    def prepare_map(self) -> None:
        """The map reads every fact, which can be done while a person is still opening the browser."""
        with suppress(KgError), self._reading, self._workspace() as workspace:
            run(_page, workspace, self._documents, "map", "")

    async def file(self, request: Request) -> Response:
        name = request.path_params["name"] or "index.html"
        if name not in self._files:
            raise Refused("unknown_page", "There is no such page.")
        return Response(self._files[name], media_type=assets.MEDIA_TYPES[os.path.splitext(name)[1]])

    def document(self, request: Request) -> Response:
        kind, key = request.path_params["kind"], request.query_params.get("key", "")
        if len(key) > limits.NAME_CHARS or not names.is_storable(key):
            raise Refused("bad_text", f"A name is UTF-8 text of at most {limits.NAME_CHARS:,} characters.")
        warnings: list[str] = []
        with self._reading, self._workspace(warn=warnings.append) as workspace:
            page = run(_page, workspace, self._documents, kind, key)
        for warning in warnings:
            self._warn_once(warning)
        return JSONResponse(page | {"warnings": warnings})

    async def endpoint(self, request: Request) -> Response:
        accept = ",".join(request.headers.getlist("accept"))
        if request.method != "POST" and not request.scope["query_string"]:
            result = protocol.description(str(request.url), protocol.formats_for(accept))
            return Response(result.content, media_type=result.media_type, headers={"Vary": "Accept"})
        body = bytearray()
        async for part in request.stream():
            body += part
            if len(body) > _REQUEST_BYTES:
                raise Refused("too_large", f"A query may have {limits.QUERY_CHARS:,} characters.")
        content_type = request.headers.get("content-type", "")
        query = protocol.query_in(request.method, request.scope["query_string"], content_type, bytes(body))
        formats = protocol.formats_for(accept)
        result = await run_in_threadpool(self._run, query, formats)
        return Response(result.content, media_type=result.media_type, headers={"Vary": "Accept"})

    def _run(self, query: protocol.Query, formats: list[str]) -> sparql.Result:
        with self._querying, self._workspace() as workspace:
            if query.graphs and set(query.graphs) != {own := iris_of(workspace).repository}:
                raise Refused("bad_dataset", f"The only graph here is {own}.")
            with self._reading:
                view.update(workspace)
            # The protocol has the request's dataset win over the query's.
            text = without_from(query.text) if query.graphs else query.text
            return run(ask, workspace, text, query.bindings, formats, query.timeout)


def _refuse_foreigners(headers: Headers, path: str) -> None:
    """Any site that the user has open can aim requests here, even under a name of its own."""
    host = headers.get("host", "")
    from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    is_own = _OWN_HOST.fullmatch(host) and headers.get("origin", f"http://{host}") == f"http://{host}"
    if not is_own or (from_elsewhere and path != "/"):
        raise Refused(
            "foreign_origin", "This server answers only its own pages and programs on this machine."
        )


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    try:
        _refuse_foreigners(request.headers, request.scope["path"])
        response = await answer(request)
    except Exception as error:
        failure = error if isinstance(error, KgError) else KgError.unexpected(error)
        if failure is not error and os.environ.get("KG_DEBUG"):
            raise
        usual = 503 if isinstance(failure, StoreError) else 404 if failure.code.startswith("unknown") else 400
        response = JSONResponse(failure.to_json(), _STATUSES.get(failure.code, usual))
    response.headers.update(_HEADERS)
    return response


def application(workspace: Workspace, watcher: Watcher | None = None) -> Starlette:
    doors = _Doors(workspace, watcher)
    threading.Thread(target=doors.prepare_map, daemon=True).start()
    routes = [
        Route("/sparql", doors.endpoint, methods=["GET", "POST"]),
        Route("/api/{kind}", doors.document),
        Route("/{name:path}", doors.file),
    ]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, dispatch=_guard)])


def listen(port: int | None) -> socket.socket:
    """With no port given: the usual one, or if that is taken, any."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return listen(0)
        is_taken = getattr(error, "errno", 0) == errno.EADDRINUSE
        cause = "is in use" if is_taken else "cannot be used"
        raise Refused("bad_port", f"Port {port} {cause}. Choose another, or 0 for any free one.") from None


def serve(workspace: Workspace, listener: socket.socket) -> None:
    """Until interrupted. Nothing of the store stays open between requests."""
    workspace.close()
    watcher = Watcher(workspace.root, workspace.folder)
    config = uvicorn.Config(
        application(workspace, watcher),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
        h11_max_incomplete_event_size=_REQUEST_BYTES,
    )
    with closing(watcher), suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
