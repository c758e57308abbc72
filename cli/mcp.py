"""`kg mcp`."""

from argparse import Namespace

from kg.model.errors import Refused
from kg.store.workspace import Workspace

from .common import Reply, argument, command, count, flag

_PORT = 8765


@command(
    argument("path", nargs="?", metavar="PATH", help="the repository (default: this one)"),
    flag("--http", help="serve at /mcp on 127.0.0.1, behind the bearer token KG_TOKEN or a printed one"),
    argument("--port", type=count, metavar="N", help=f"for --http (default: {_PORT}; 0 takes a free one)"),
    argument("--tools", choices=("all", "core"), default="all", help="core: those that an agent needs"),
)
def mcp(workspace: Workspace, options: Namespace) -> Reply:
    """Serve the model to an MCP client, on stdio or over HTTP."""
    if options.port is not None and not options.http:
        raise Refused("bad_usage", "--port needs --http.")
    from kg.mcp import transports
    from kg.mcp.server import Door, server

    served = server(Door(workspace.root, options.db and workspace.folder, core_only=options.tools == "core"))
    if options.http:
        transports.serve_http(served, _PORT if options.port is None else options.port, workspace.warn)
    else:
        transports.serve_stdio(served)
    return Reply(None)
