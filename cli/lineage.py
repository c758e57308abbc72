"""`kg lineage`: where an agent's instructions came from."""

from argparse import Namespace

from kg.ledgers.lineage import asking, recording
from kg.model import describe, limits
from kg.model.events import Json
from kg.model.words import counted, quoted
from kg.store.workspace import Workspace

from . import audit
from .common import LIMIT, Group, Reply, argument, command, count, flag, limit_of
from .documents import read_document

_NAME = argument("name", metavar="NAME", help="a skill's name, or an instruction file's path")
_CONTEXT = flag("--context", help="also follow sources that were only seen")


def _version(label: Json) -> str:
    return f"{label['name']} v{label['version']}"


def _listing(found: Json, key: str, lines: list[str], options: Namespace, nothing: str) -> Reply:
    limit = limit_of(options)
    omitted = len(lines) - len(lines[:limit])
    shown = lines[:limit] + describe.omitted(omitted, "raise --limit")
    return Reply(found | {key: found[key][:limit], "omitted": omitted}, shown or [nothing])


@command(
    _NAME,
    argument("--after", required=True, metavar="FILE", help="the text after the write, or - for stdin"),
    argument("--before", metavar="FILE", help="the text before it; without this, all of it is new"),
    argument("--source", action="append", default=[], metavar="FILE|URL", help="what was read; may repeat"),
    argument(
        "--page",
        nargs=2,
        action="append",
        default=[],
        metavar=("URL", "FILE"),
        help="a source named by its URL, with its saved text; may repeat",
    ),
    argument("--asked", default="", metavar="TEXT", help="what the user asked for"),
)
def record(workspace: Workspace, options: Namespace) -> Reply:
    """Record a version, and link it to its sources. No text is stored, and no URL is fetched."""
    sources = [recording.read_source(workspace, typed) for typed in options.source]
    sources += [recording.read_source(workspace, file)._replace(name=url) for url, file in options.page]
    found = recording.record(
        workspace,
        options.name,
        read_document(options.after, limits.LINEAGE_BYTES),
        before=read_document(options.before, limits.LINEAGE_BYTES) if options.before else "",
        sources=sources,
        asked=options.asked,
        path="" if options.after == "-" else recording.path_name(workspace, options.after),
    )
    lines = [f"Recorded {_version(found)}."]
    lines += [f"  {edge['strength']:<7} {edge['source']}" for edge in found["edges"]]
    lines += describe.omitted(found["context_omitted"])
    if found["unexplained"]:
        lines.append(f"{counted(found['unexplained'], 'token')} with no origin: see `kg lineage report`.")
    return Reply(found, lines)


@command(_NAME, argument("--version", type=count, metavar="N", help="default: the newest"), _CONTEXT, LIMIT)
def trace(workspace: Workspace, options: Namespace) -> Reply:
    """Show where instructions came from, through earlier versions and other instructions."""
    found = asking.trace(workspace, options.name, version=options.version, context=options.context)
    lines = [f"{edge['strength']:<7} {edge['source']} → {_version(edge['into'])}" for edge in found["edges"]]
    advice = "" if options.context else " --context lists what was only seen."
    return _listing(found, "edges", lines, options, f"No source is linked to {_version(found)}.{advice}")


@command(argument("source", metavar="SOURCE", help="a URL, a path, or a skill's name"), _CONTEXT, LIMIT)
def descendants(workspace: Workspace, options: Namespace) -> Reply:
    """Show every version that a source led to."""
    found = asking.descendants(workspace, options.source, context=options.context)
    lines = [
        f"{_version(one)}  ({one['via']}, {counted(one['hops'], 'hop')}, {one['at'][:10]})"
        for one in found["versions"]
    ]
    return _listing(found, "versions", lines, options, "It led to no recorded version.")


@command(LIMIT)
def report(workspace: Workspace, options: Namespace) -> Reply:
    """List added URLs, commands and other operative tokens that no source explains."""
    found = asking.report(workspace)
    lines = [
        f"{one['path'] or one['name']}:{one['line']} {one['kind']} "
        f"{quoted(one['token']) if one['token'] else '(removed, or under another key)'}  ({_version(one)})"
        for one in found["unexplained"]
    ]
    return _listing(found, "unexplained", lines, options, "No recorded token lacks an origin.")


@command()
def status(workspace: Workspace, options: Namespace) -> Reply:
    """Show what has been recorded, and where."""
    found = asking.status(workspace)
    held = f"{counted(found['versions'], 'version')} and {counted(found['sources'], 'source')}"
    lines = [f"{held} in {found['store']}"]
    lines += [f"  {_version(one)}  ({one['at'][:10]})" for one in found["latest"]]
    if others := found["versions_under_other_keys"]:
        lines.append(f"{counted(others, 'version')} under another key: edges hold; text cannot be matched.")
    return Reply(found, lines)


lineage = Group(
    "Trace where skills and instruction files came from.",
    {
        "record": record,
        "trace": trace,
        "descendants": descendants,
        "report": report,
        "status": status,
        "verify": audit.verify,
        "head": audit.head,
    },
)
