"""Commands for coding agents and their hosts."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kg.agent import hosts
from kg.model import limits
from kg.model.errors import Refused
from kg.store.workspace import Workspace

from .common import Reply, argument, command, flag
from .documents import read_content

if TYPE_CHECKING:
    from kg.agent.events import Host
    from kg.agent.install import Touched

_PROJECT = argument("path", nargs="?", metavar="PATH", help="the repository (default: this one)")
_GLOBAL = argument(
    "--global", dest="everywhere", action="store_true", help="for all your repositories, in your home folder"
)
_HOST_NAMES = ", ".join(hosts.NAMES)


def _hosts_argument(default: str) -> Any:
    return argument("--host", action="append", metavar="H", help=f"{_HOST_NAMES} or all (default: {default})")


def _chosen(typed: Sequence[str]) -> list[Host]:
    names = [name for word in typed for name in (hosts.NAMES if word == "all" else word.split(","))]
    return list({host.name: host for host in map(hosts.host_named, names)}.values())


def _touched_lines(workspace: Workspace, touched: Sequence[Touched]) -> Iterator[str]:
    for item in touched:
        path = workspace.name_for(item.path) or item.path
        if item.action == "skipped":
            yield f"✗ {path} was left alone, without a change to kg's {item.holds}: {item.reason}."
        elif item.action != "unchanged":
            yield f"{item.action.capitalize()} {path} ({item.holds})."


def _touched_json(touched: Sequence[Touched]) -> dict[str, Any]:
    changed = [item.path for item in touched if item.action not in ("unchanged", "skipped")]
    return {"changed": list(dict.fromkeys(changed)), "files": [item._asdict() for item in touched]}


@command(
    _PROJECT,
    _GLOBAL,
    _hosts_argument("claude, and each that has a folder here"),
    flag("--with-constraints", help="add the starter pack of rules to kg.toml"),
    flag("--seed", help="build the model now; on an existing install, do only that"),
    flag("--prune", help="as --seed, and withdraw the facts of deleted files"),
)
def install(workspace: Workspace, options: Namespace) -> Reply:
    """Install kg's hooks, MCP server and skill in your agent hosts."""
    from kg.agent.install import set_up

    done = set_up(
        workspace,
        _chosen(options.host or ()),
        everywhere=options.everywhere,
        with_constraints=options.with_constraints,
        seed=options.seed or options.prune,
        prune=options.prune,
    )
    lines = list(_touched_lines(workspace, done.touched))
    if done.touched and not lines:
        lines.append("kg was already installed; nothing changed.")
    lines += [f"Added to kg.toml: {', '.join(done.rules)}."] if done.rules else []
    lines += done.build.lines() if done.build else ()
    if failed := [check for check in done.checks if not check.ok]:
        lines += [f"✗ Self-check failed: {check.law}. {check.detail}".strip() for check in failed]
    elif done.checks:
        lines.append(f"✓ Self-check: {len(done.checks)} laws hold through the installed hook.")
    lines += done.afterwards
    if done.afterwards and not options.everywhere:
        lines.append("These files name this machine's Python: keep them out of commits, or use --global.")
    data = _touched_json(done.touched) | {"rules_added": done.rules}
    data |= {"self_check": [check._asdict() for check in done.checks]}
    data |= {"build": done.build.to_json() if done.build else None}
    return Reply(data, lines, 1 if failed else _exit_code(done.touched))


def _exit_code(touched: Sequence[Touched]) -> int:
    return 2 if any(item.action == "skipped" for item in touched) else 0


@command(_PROJECT, _GLOBAL, _hosts_argument("all"))
def uninstall(workspace: Workspace, options: Namespace) -> Reply:
    """Take kg out of your agent hosts. The model and kg.toml stay."""
    from kg.agent.install import uninstall

    root = None if options.everywhere else workspace.root
    touched = [item for host in _chosen(options.host or ["all"]) for item in uninstall(host, root)]
    lines = list(_touched_lines(workspace, touched)) or ["kg was not installed here; nothing changed."]
    return Reply(_touched_json(touched), lines, _exit_code(touched))


@command(argument("--host", metavar="H", help=f"{_HOST_NAMES} (default: the first)"))
def hook(workspace: Workspace, options: Namespace) -> Reply:
    """Answer a host's hook: its payload on stdin, the reply on stdout. It always exits 0."""
    from kg.agent.hook import main

    given = {"--host": options.host, "--db": options.db}
    return Reply(None, (), main([f"{name}={value}" for name, value in given.items() if value]))


@command()
def digest(workspace: Workspace, options: Namespace) -> Reply:
    """Show what an agent is told at the start of a conversation."""
    from kg.answers.digest import write_digest
    from kg.rules.contradictions import consolidate

    for failure in consolidate(workspace).failures:
        workspace.warn(f"Not judged: {failure}")
    text = write_digest(workspace)
    return Reply({"digest": text}, text.split("\n"))


@command(
    argument("file", metavar="FILE", help="the file to be written; it need not exist"),
    argument("--content", metavar="FILE", help="its proposed text, or - for stdin (default: as it is)"),
)
def precall(workspace: Workspace, options: Namespace) -> Reply:
    """Ask the gate about an edit before making it. Exit 1 if it is denied or needs a person."""
    from kg.agent.roots import name_in
    from kg.answers.brief import brief
    from kg.answers.gate import DEFER, DENY, check_edit

    name = workspace.name_of(options.file) or name_in(workspace.root, workspace.cwd, options.file)
    if not name or os.path.isdir(workspace.path_of(name)):
        raise Refused("no_such_path", f"{options.file!r} is not the path of a file in {workspace.root}.")
    given = options.content is not None
    contents = {name: read_content(options.content, limits.HOOK_PAYLOAD_BYTES)} if given else {}
    verdict = check_edit(workspace, contents)
    told = brief(workspace, name)
    lines = [verdict.decision, *verdict.lines(), *verdict.caveats(), *told.splitlines()]
    return Reply(verdict.to_json() | {"brief": told}, lines, int(verdict.decision in (DENY, DEFER)))


@command(
    argument("line", metavar="COMMAND", help="a shell line, as one argument; it is not run"),
    argument("--exit-code", type=int, metavar="N", help="the whole line's status (default: unknown)"),
)
def exec_(workspace: Workspace, options: Namespace) -> Reply:
    """Record a shell line as the hook would, and show what was made of it."""
    from kg.agent.observer import observe_told

    if len(options.line) > limits.SHELL_LINE_CHARS:
        raise Refused("too_large", f"A shell line may have {limits.SHELL_LINE_CHARS:,} characters.")
    seen = observe_told(workspace, options.line, options.exit_code)
    lines = [
        f"{item['subject']} {item['predicate']} {item['object']}  ({item['kind']}, {item['polarity']})"
        for item in seen["evidence"]
    ]
    with_edge = {item["object"] for item in seen["evidence"]}
    lines += [f"names {name}" for name in (*seen["files"], *seen["urls"]) if name not in with_edge]
    return Reply(seen, lines or ["It names no file of this repository and no URL."])
