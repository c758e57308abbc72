"""Commands for coding agents and their hosts."""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated

from kg.agent import hook as hooks
from kg.agent import hosts
from kg.agent import install as installing
from kg.agent.events import Host
from kg.agent.install import Touched
from kg.agent.observer import observe_told
from kg.agent.roots import name_in
from kg.answers.drafts import unread_in
from kg.answers.gate import DEFER, DENY
from kg.model import limits
from kg.model.errors import Refused
from kg.model.events import Json
from kg.operations.briefing import brief
from kg.operations.gate import gate
from kg.operations.operation import Group, Help, Reply, operation, run
from kg.oracles import shell_runs
from kg.resident import control
from kg.store.workspace import Workspace

from .processes import Repository
from .terminal import Printed

Everywhere = Annotated[bool, Help("for all your repositories, in your home folder")]
_HOSTS = ", ".join(hosts.NAMES)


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


def _touched_json(touched: Sequence[Touched]) -> Json:
    changed = [item.path for item in touched if item.action not in ("unchanged", "skipped")]
    return {"changed": list(dict.fromkeys(changed)), "files": [item._asdict() for item in touched]}


@operation(writes=True)
def install(
    workspace: Workspace,
    path: Repository = "",
    *,
    global_: Everywhere = False,
    host: Annotated[
        Sequence[str], Help(f"{_HOSTS} or all (default: claude, and each that has a folder here)", "H")
    ] = (),
    shared: Annotated[
        bool, Help("write settings for commits: they name no path, and find kg on PATH")
    ] = False,
    with_constraints: Annotated[bool, Help("add the starter pack of rules to kg.toml")] = False,
    seed: Annotated[bool, Help("build the model now; on an existing install, do only that")] = False,
    prune: Annotated[bool, Help("as --seed, and withdraw the facts of deleted files")] = False,
    no_measure: Annotated[bool, Help("do not measure the agent's own pytest runs")] = False,
) -> Reply:
    """Install kg's hooks, MCP server and skill in your agent hosts."""
    done = installing.set_up(
        workspace,
        _chosen(host),
        everywhere=global_,
        shared=shared,
        with_constraints=with_constraints,
        seed=seed or prune,
        prune=prune,
        measure=not no_measure,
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
    if not no_measure and {item.host for item in done.touched} - done.unmeasured.keys():
        lines.append("kg measures the agent's pytest runs, through PYTHONPATH. --no-measure turns that off.")
    lines += [f"Runs in {name} are not measured, since {why}." for name, why in done.unmeasured.items()]
    lines += done.afterwards
    data = _touched_json(done.touched) | {"rules_added": done.rules}
    data |= {"self_check": [check._asdict() for check in done.checks]}
    data |= {"build": done.build.to_json() if done.build else None}
    return Reply(data, lines, 1 if failed else _exit_code(done.touched))


def _exit_code(touched: Sequence[Touched]) -> int:
    return 2 if any(item.action == "skipped" for item in touched) else 0


@operation(writes=True)
def uninstall(
    workspace: Workspace,
    path: Repository = "",
    *,
    global_: Everywhere = False,
    host: Annotated[Sequence[str], Help(f"{_HOSTS} or all (default: all)", "H")] = ("all",),
) -> Reply:
    """Take kg out of your agent hosts. The model and kg.toml stay."""
    root = None if global_ else workspace.root
    touched = [item for chosen in _chosen(host) for item in installing.uninstall(chosen, root)]
    control.stop(workspace.folder)
    if root and not any(installing.is_installed(one, root) for one in hosts.HOSTS.values()):
        shell_runs.remove(workspace)
    lines = list(_touched_lines(workspace, touched)) or ["kg was not installed here; nothing changed."]
    return Reply(_touched_json(touched), lines, _exit_code(touched))


@operation(writes=True)
def hook(
    workspace: Workspace,
    *,
    host: Annotated[str, Help(f"{_HOSTS} (default: the first)", "H")] = hosts.DEFAULT,
    db: str | None = None,
) -> Printed:
    """Answer a host's hook: its payload on stdin, the reply on stdout. It always exits 0."""
    return Printed(hooks.main([f"--host={host}", *([f"--db={db}"] if db else [])]))


@operation()
def precall(
    workspace: Workspace,
    file: Annotated[str, Help("the file to be written; it need not exist", "FILE")],
    *,
    content: Annotated[
        bytes | None,
        Help(
            "its proposed text, or - for stdin (default: as it is)",
            "FILE",
            file_bytes=limits.HOOK_PAYLOAD_BYTES,
        ),
    ] = None,
) -> Reply:
    """Ask the gate about an edit before making it. Exit 1 if it is denied or needs a person."""
    name = workspace.name_of(file) or name_in(workspace.root, workspace.cwd, file)
    if not name or os.path.isdir(workspace.path_of(name)):
        raise Refused("no_such_path", f"{file!r} is not the path of a file in {workspace.root}.")
    verdict, told = (
        run(gate, workspace, {} if content is None else {name: content}),
        run(brief, workspace, name),
    )
    if content is None and not os.path.lexists(workspace.path_of(name)):
        workspace.warn(f"{name} does not exist, and no --content was given, so no edit was judged.")
    for caveat in unread_in(workspace, name, content) if content is not None else ():
        workspace.warn(caveat)
    lines = [verdict.decision, *verdict.lines(), *verdict.caveats(), *told.lines()]
    return Reply(verdict.to_json() | told.to_json(), lines, int(verdict.decision in (DENY, DEFER)))


@operation(writes=True)
def exec_(
    workspace: Workspace,
    line: Annotated[str, Help("a shell line, as one argument; it is not run", "COMMAND")],
    *,
    exit_code: Annotated[int | None, Help("the whole line's status (default: unknown)", "N")] = None,
) -> Reply:
    """Record a shell line as the hook would, and show what was made of it."""
    if len(line) > limits.SHELL_LINE_CHARS:
        raise Refused("too_large", f"A shell line may have {limits.SHELL_LINE_CHARS:,} characters.")
    seen = observe_told(workspace, line, exit_code)
    lines = [
        f"{item['subject']} {item['predicate']} {item['object']}  ({item['kind']}, {item['polarity']})"
        for item in seen["evidence"]
    ]
    with_edge = {item["object"] for item in seen["evidence"]}
    lines += [f"names {name}" for name in (*seen["files"], *seen["urls"]) if name not in with_edge]
    return Reply(seen, lines or ["It names no file of this repository and no URL."])


@operation(writes=True)
def start(workspace: Workspace) -> control.Status:
    """Start the resident, and wait until it answers. Hooks start one by themselves."""
    workspace.create_store()
    return control.start(workspace.root, workspace.folder)


@operation(writes=True)
def stop(workspace: Workspace) -> control.Status:
    """End the resident. The next hook starts another, unless KG_RESIDENT is 0."""
    return control.stop(workspace.folder)


@operation()
def status(workspace: Workspace) -> control.Status:
    """Say whether a resident runs."""
    return control.status(workspace.folder)


RESIDENT = Group("resident", "The process that keeps hooks and questions quick.", (start, stop, status))
