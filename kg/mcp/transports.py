"""Serving on standard input and output, or over HTTP on the loopback address behind a bearer token."""

import hmac
import os
import secrets
import socket
from collections.abc import Callable
from typing import Any

import anyio
import uvicorn
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import JSONRPCRequest
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from kg.model import limits
from kg.model.errors import Refused

HOST = "127.0.0.1"


def serve_stdio(server: Server[Any]) -> None:
    async def run() -> None:
        relay, relayed = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with stdio_server() as (incoming, outgoing), anyio.create_task_group() as tasks, relay:
            tasks.start_soon(server.run, relayed, outgoing, server.create_initialization_options())
            async for item in incoming:
                if isinstance(item, SessionMessage) and _is_discovery(item):
                    await outgoing.send(await _answered_apart(server, item))
                else:
                    await relay.send(item)

    anyio.run(run)


def _is_discovery(item: SessionMessage) -> bool:
    return isinstance(item.message, JSONRPCRequest) and item.message.method == "server/discover"


async def _answered_apart(server: Server[Any], request: SessionMessage) -> SessionMessage:
    """The library lets a connection's first request fix its protocol.

    A client that tires of waiting for a slow start goes on with the older handshake, which would be refused.
    """
    ask, asked = anyio.create_memory_object_stream[SessionMessage | Exception]()
    answer, answered = anyio.create_memory_object_stream[SessionMessage]()
    async with answered, anyio.create_task_group() as tasks, ask:
        tasks.start_soon(server.run, asked, answer, server.create_initialization_options())
        await ask.send(request)
        reply = await answered.receive()
    return reply  # noqa: RET504 (mypy takes a task group for one that may swallow an error)


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, given = dict(scope.get("headers", ())).get(b"authorization", b"").partition(b" ")
        is_known = scheme.lower() == b"bearer" and hmac.compare_digest(given.strip(), token.encode())
        refusal = Refused("unauthorized", "Send the server's token as `Authorization: Bearer TOKEN`.")
        denial = JSONResponse(refusal.to_json(), 401, {"WWW-Authenticate": "Bearer"})
        await (app if is_known or scope["type"] == "lifespan" else denial)(scope, receive, send)

    return guard


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno or 0) if isinstance(error, OSError) else "Ports end at 65535"
        raise Refused("bad_port", f"Cannot listen on port {port}. {reason}. Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits for an ACK
    return listener


def serve_http(server: Server[Any], port: int, announce: Callable[[str], None]) -> None:
    """The token is `KG_TOKEN`. Without one it is made up and announced."""
    given = os.environ.get("KG_TOKEN", "").strip()
    if not (given.isascii() and given.isprintable()):
        raise Refused("bad_token", "KG_TOKEN must be printable ASCII, to fit in a header.")
    token = given or secrets.token_urlsafe(32)
    app = server.streamable_http_app(
        json_response=True, stateless_http=True, host=HOST, max_request_body_size=limits.MCP_REQUEST_BYTES
    )
    with _listening(port) as listener:
        announce(f"Serving MCP at http://{HOST}:{listener.getsockname()[1]}/mcp")
        announce("The bearer token is KG_TOKEN." if given else f"Bearer token: {token}")
        settings = uvicorn.Config(
            _guarded(app, token), log_level="warning", ws="none", timeout_graceful_shutdown=2
        )
        uvicorn.Server(settings).run([listener])
