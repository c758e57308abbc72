"""`kg lineage`: where an agent's instructions came from."""

from collections.abc import Sequence
from typing import Annotated

from kg.ledgers.lineage import asking, recording
from kg.model import describe
from kg.model.events import Json
from kg.model.limits import LINEAGE_BYTES
from kg.model.words import counted, quoted
from kg.operations import audit
from kg.operations.operation import FileText, Group, Help, Limit, Reply, listing, operation
from kg.store.workspace import Workspace

Name = Annotated[str, Help("a skill's name, or an instruction file's path", "NAME")]
Context = Annotated[bool, Help("also follow sources that were only seen")]


def _version(label: Json) -> str:
    return f"{label['name']} v{label['version']}"


def _listing(found: Json, key: str, lines: list[str], limit: int | None, nothing: str) -> Reply:
    shown = lines[:limit]
    return listing(found | {key: found[key][:limit], "omitted": len(lines) - len(shown)}, shown, nothing)


@operation(writes=True)
def record(
    workspace: Workspace,
    name: Name,
    *,
    after: Annotated[
        FileText, Help("the text after the write, or - for stdin", "FILE", file_bytes=LINEAGE_BYTES)
    ],
    before: Annotated[
        str, Help("the text before it; without this, all of it is new", "FILE", file_bytes=LINEAGE_BYTES)
    ] = "",
    source: Annotated[Sequence[str], Help("what was read; may repeat", "FILE|URL")] = (),
    page: Annotated[
        Sequence[tuple[str, str]],
        Help("a source named by its URL, with its saved text; may repeat", "URL FILE"),
    ] = (),
    asked: Annotated[str, Help("what the user asked for", "TEXT")] = "",
    texts: Sequence[recording.Source] = (),
) -> Reply:
    """Record a version, and link it to its sources. No text is stored, and no URL is fetched."""
    sources = [*texts, *(recording.read_source(workspace, typed) for typed in source)]
    sources += [recording.read_source(workspace, file)._replace(name=url) for url, file in page]
    path = after.path and recording.path_name(workspace, after.path)
    found = recording.record(
        workspace, name, after.text, before=before, sources=sources, asked=asked, path=path
    )
    lines = [f"Recorded {_version(found)}."]
    lines += [f"  {edge['strength']:<7} {edge['source']}" for edge in found["edges"]]
    lines += describe.omitted(found["context_omitted"])
    if found["unexplained"]:
        lines.append(f"{counted(found['unexplained'], 'token')} with no origin: see `kg lineage report`.")
    return Reply(found, lines)


@operation()
def trace(
    workspace: Workspace,
    name: Name,
    *,
    version: Annotated[int | None, Help("default: the newest", "N", is_count=True)] = None,
    context: Context = False,
    limit: Limit = None,
) -> Reply:
    """Show where instructions came from, through earlier versions and other instructions."""
    found = asking.trace(workspace, name, version=version, context=context)
    lines = [f"{edge['strength']:<7} {edge['source']} → {_version(edge['into'])}" for edge in found["edges"]]
    advice = "" if context else " --context lists what was only seen."
    return _listing(found, "edges", lines, limit, f"No source is linked to {_version(found)}.{advice}")


@operation()
def descendants(
    workspace: Workspace,
    name: Annotated[str, Help("a URL, a path, or a skill's name", "SOURCE")],
    *,
    context: Context = False,
    limit: Limit = None,
) -> Reply:
    """Show every version that a source led to."""
    found = asking.descendants(workspace, name, context=context)
    lines = [
        f"{_version(one)}  ({one['via']}, {counted(one['hops'], 'hop')}, {one['at'][:10]})"
        for one in found["versions"]
    ]
    return _listing(found, "versions", lines, limit, "It led to no recorded version.")


@operation()
def report(workspace: Workspace, *, limit: Limit = None) -> Reply:
    """List added URLs, commands and other operative tokens that no source explains."""
    found = asking.report(workspace)
    lines = [
        f"{one['path'] or one['name']}:{one['line']} {one['kind']} "
        f"{quoted(one['token']) if one['token'] else '(removed, or under another key)'}  ({_version(one)})"
        for one in found["unexplained"]
    ]
    return _listing(found, "unexplained", lines, limit, "No recorded token lacks an origin.")


@operation()
def status(workspace: Workspace) -> Reply:
    """Show what has been recorded, and where."""
    found = asking.status(workspace)
    held = f"{counted(found['versions'], 'version')} and {counted(found['sources'], 'source')}"
    lines = [f"{held} in {found['store']}"]
    lines += [f"  {_version(one)}  ({one['at'][:10]})" for one in found["latest"]]
    if others := found["versions_under_other_keys"]:
        lines.append(f"{counted(others, 'version')} under another key: edges hold; text cannot be matched.")
    return Reply(found, lines)


GROUP = Group(
    "lineage",
    "Trace where skills and instruction files came from.",
    (record, trace, descendants, report, status, audit.verify, audit.head),
)
