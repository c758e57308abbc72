"""Commands that keep the process to themselves: they run a program, serve, or stream to stdout."""

import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from typing import IO, Annotated, Literal

from kg.checkout import text
from kg.checkout.watcher import Watcher
from kg.graph import export as rdf
from kg.model.errors import Refused
from kg.model.words import counted
from kg.operations.freshness import current
from kg.operations.operation import Help, Reply, Result, ToolSet, operation
from kg.oracles import mutation
from kg.oracles.process import end_like
from kg.oracles.running import run_command
from kg.store.workspace import Workspace
from kg.web import site, vault
from kg.web.output import write_folder

from .terminal import Printed

Repository = Annotated[str, Help("the repository (default: this one)", "PATH")]
Format = Literal["turtle", "ntriples", "nquads", "trig", "jsonld", "html", "markdown"]
_MCP_PORT = 8765


@operation(writes=True)
def run(
    workspace: Workspace,
    words: Annotated[Sequence[str], Help("any test command", "-- COMMAND", is_rest=True)] = (),
    *,
    coverage: Annotated[bool, Help("prove the calls that each test makes")] = False,
    affected: Annotated[
        bool, Help("as --coverage, for just the tests whose proof is missing or lapsed")
    ] = False,
    mutate: Annotated[
        bool, Help("see whether a test fails when a function does nothing; names may follow, up to `--`")
    ] = False,
    function: Annotated[
        Sequence[str], Help("what --mutate empties (default: the functions changed since HEAD)", "NAME")
    ] = (),
    as_json: bool = False,
) -> Result:
    """Run a test command, and record what it proves.

    The command's output, signals and exit status pass through. kg's own lines go to stderr.
    With --json the command's output goes there too, which leaves stdout to the JSON.
    """
    if mutate or function:
        return mutation.mutate(workspace, words, function, stdout_to_stderr=as_json)
    status, summary = run_command(
        workspace, words, coverage=coverage, affected=affected, stdout_to_stderr=as_json
    )
    if as_json:
        print(json.dumps({"exit_code": status if status >= 0 else 128 - status, **summary.to_json()}))
    else:
        for line in summary.lines():
            workspace.warn(f"kg: {line}")
    return Printed(end_like(status))


@operation(writes=True)
def mcp(
    workspace: Workspace,
    path: Repository = "",
    *,
    http: Annotated[
        bool, Help("serve at /mcp on 127.0.0.1, behind the bearer token KG_TOKEN or a printed one")
    ] = False,
    port: Annotated[
        int | None, Help(f"for --http (default: {_MCP_PORT}; 0 takes a free one)", "N", is_count=True)
    ] = None,
    tools: Annotated[ToolSet, Help("core: those that an agent needs")] = "all",
    db: str | None = None,
) -> Printed:
    """Serve the model to an MCP client, on stdio or over HTTP."""
    if port is not None and not http:
        raise Refused("bad_usage", "--port needs --http.")
    from kg.mcp import server, transports  # the MCP library takes a second to load

    with closing(Watcher(workspace.root, workspace.folder)) as watcher:
        served = server.server(
            server.Door(workspace.root, db and workspace.folder, core_only=tools == "core", watcher=watcher)
        )
        if http:
            transports.serve_http(served, _MCP_PORT if port is None else port, workspace.warn)
        else:
            transports.serve_stdio(served)
    return Printed()


@operation(needs=current, writes=True)
def serve(
    workspace: Workspace,
    *,
    port: Annotated[
        int | None, Help("default: 7465, or a free one if that is taken", "N", is_count=True)
    ] = None,
    as_json: bool = False,
) -> Printed:
    """Explore the model in a browser, and answer SPARQL at /sparql.

    The server takes no writes, and listens on this machine alone. Stop it with Ctrl-C.
    """
    from kg.web import server  # with its web framework, which no other command needs

    workspace.store  # noqa: B018 (a missing store is refused before the port is taken)
    with server.listen(port) as listener:
        url = f"http://{server.HOST}:{listener.getsockname()[1]}/"
        said = f"Explorer  {url}\nSPARQL    {url}sparql\nStop with Ctrl-C."
        print(json.dumps({"url": url, "endpoint": f"{url}sparql"}) if as_json else said, flush=True)
        server.serve(workspace, listener)
    return Printed()


@operation(needs=current, writes=True)
def export(
    workspace: Workspace,
    *,
    format: Annotated[Format | None, Help("default: as FILE's name suggests, else turtle")] = None,
    output: Annotated[
        str, Help("write to FILE, not stdout; html and markdown need a folder", "FILE", ("-o", "--output"))
    ] = "-",
    learned: Annotated[
        bool, Help("only what a scan cannot make again, as sorted Turtle to keep in git")
    ] = False,
    inferred: Annotated[bool, Help("also write the edges that the ontology entails")] = False,
    as_json: bool = False,
) -> Result:
    """Write the model as RDF, as a static site, or as Markdown notes for Obsidian."""
    if learned and format not in (None, "turtle"):
        raise Refused("bad_usage", "--learned writes Turtle only.")
    if inferred and (learned or format in ("html", "markdown")):
        raise Refused("bad_usage", "--inferred goes with the whole graph as RDF.")
    workspace.store  # noqa: B018 (a missing store is refused before anything is written)
    if format in ("html", "markdown"):
        return _export_pages(workspace, format, output)
    chosen = "turtle" if learned else format or rdf.format_for(output)

    def write(stream: IO[bytes]) -> int:
        if learned:
            return rdf.write_learned(workspace, stream)
        return rdf.write(workspace, stream, chosen, inferred=inferred)

    if output != "-":
        with text.replacing(output) as stream:
            triples = write(stream)
        data = {"file": output, "format": chosen, "triples": triples}
        return Reply(data, [f"Wrote {counted(triples, 'triple')} to {output}."])
    if as_json:
        held = io.BytesIO()
        return Reply({"format": chosen, "triples": write(held), "content": held.getvalue().decode()})
    write(sys.stdout.buffer)
    return Printed()


def _export_pages(workspace: Workspace, format: str, folder: str) -> Reply:
    if folder in ("", "-"):
        raise Refused("bad_usage", f"--format {format} writes a folder. Name it with -o FOLDER.")
    maker, start = (site, "index.html") if format == "html" else (vault, "index.md")
    files = write_folder(folder, maker.files(workspace))
    said = f"Wrote {counted(files, 'file')}. Start at {os.path.join(folder, start)}."
    return Reply({"folder": folder, "format": format, "files": files}, [said])
