"""Installing kg in agent hosts, and taking it out again: hooks, the MCP server and the skill."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kg.agent import hosts, launcher, probe_settings, settings
from kg.agent.events import Host
from kg.agent.self_check import Check, self_check
from kg.answers.whole_model import build
from kg.checkout import text
from kg.checkout.git import relative_to
from kg.model import limits
from kg.model.errors import Refused
from kg.oracles import shell_runs
from kg.rules.book import enable_starter_pack
from kg.scan.build import Options
from kg.scan.report import BuildReport
from kg.store.workspace import Workspace

_SKILL_SIGN = "<!-- Written by `kg install`, which replaces it. -->\n"


class HostFiles(NamedTuple):
    hooks: str
    mcp: str
    skill: str
    top: str  # empty folders are cleared away up to here
    within: str  # a repository is not trusted to link its settings elsewhere; "" for the user's own


class Touched(NamedTuple):
    host: str
    path: str
    holds: str  # hooks, MCP server, skill
    action: str  # created, updated, removed, unchanged, or skipped
    reason: str = ""


class Installation(NamedTuple):
    touched: list[Touched]
    rules: list[str]  # added to kg.toml
    build: BuildReport | None
    checks: list[Check]
    afterwards: list[str]  # what the person must still do
    unmeasured: dict[str, str]  # by host: why its test runs cannot be measured


def set_up(
    workspace: Workspace,
    named: Sequence[Host],
    *,
    everywhere: bool = False,
    with_constraints: bool = False,
    seed: bool = False,
    prune: bool = False,
    measure: bool = True,
) -> Installation:
    """Asked to seed where kg is installed already, it only builds."""
    root = None if everywhere else workspace.root
    scopes = {root, None}
    present = [any(is_installed(host, scope) for scope in scopes) for host in named or hosts.HOSTS.values()]
    only_builds = seed and measure and (all(present) if named else any(present))
    chosen = [] if only_builds else named or hosts_in_use(root)
    if root and chosen:
        workspace.create_store()  # by which the hooks know a project that has no `.git`
    rules = enable_starter_pack(workspace) if with_constraints else []
    touched = [item for host in chosen for item in install(host, root)]
    wheel = shell_runs.place(workspace) if measure and root and chosen else ""
    measuring = [item for host in chosen for item in set_probe(host, root, wheel, is_off=not measure)]
    touched += [item for item in measuring if item.action != "unchanged"]
    if root and not measure:
        shell_runs.remove(workspace)
    report = build(workspace, Options(prune=prune)) if seed else None
    changed = {item.host for item in touched if item.action in ("created", "updated")}
    afterwards = [host.setup.afterwards for host in chosen if host.name in changed]
    unmeasured = {item.host: item.reason for item in measuring if item.action == "unchanged" and item.reason}
    return Installation(touched, rules, report, self_check() if chosen else [], afterwards, unmeasured)


def files_of(host: Host, root: str | None) -> HostFiles:
    """For a project, or with no root for the user."""
    setup = host.setup
    moved = os.environ.get(setup.home_variable, "") if root is None else ""
    top = root or os.path.expanduser("~")
    home = os.path.abspath(moved) if moved else os.path.join(top, setup.home)
    mcp = os.path.normpath(os.path.join(home, setup.mcp_file))
    if root is None and setup.users_mcp_file:
        mcp = os.path.join(home if moved else top, setup.users_mcp_file)
    skill = os.path.join(home, "skills", "kg", "SKILL.md")
    return HostFiles(os.path.join(home, setup.hooks_file), mcp, skill, home if moved else top, root or "")


def hosts_in_use(root: str | None) -> list[Host]:
    """Claude Code, and each other host that has a folder here."""
    return [
        host
        for host in hosts.HOSTS.values()
        if host.name == hosts.DEFAULT or os.path.isdir(os.path.dirname(files_of(host, root).hooks))
    ]


def is_installed(host: Host, root: str | None) -> bool:
    found: list[bool] = []
    with suppress(Refused):
        settings.revised(files_of(host, root).hooks, [lambda old: found.append(settings.has_hooks(old))])
    return any(found)


def install(host: Host, root: str | None) -> list[Touched]:
    files = files_of(host, root)
    revisions = (partial(settings.add_hooks, host), partial(settings.add_server, _servers_key(files)))
    return [*_revise_settings(host, files, revisions), _put_skill(host, files, _skill())]


def uninstall(host: Host, root: str | None) -> list[Touched]:
    files = files_of(host, root)
    revisions = (settings.remove_hooks, partial(settings.remove_server, _servers_key(files)))
    probe = [item for item in set_probe(host, root, "", is_off=False) if item.action != "unchanged"]
    return [*probe, *_revise_settings(host, files, revisions), _put_skill(host, files, b"")]


def set_probe(host: Host, root: str | None, wheel: str, *, is_off: bool) -> Iterator[Touched]:
    files = files_of(host, root)
    with suppress(Refused):  # a file that cannot be read is reported with the hooks or the server
        for path, content, left_out in probe_settings.wanted(
            host, os.path.dirname(files.hooks), wheel, is_off=is_off
        ):
            _check_inside(files, path)
            yield Touched(host.name, path, "test measuring", _put(files, path, content), left_out)


def _servers_key(files: HostFiles) -> str:
    return "mcp_servers" if files.mcp.endswith(".toml") else "mcpServers"


def _revise_settings(
    host: Host, files: HostFiles, revisions: Sequence[settings.Revision]
) -> Iterator[Touched]:
    for path, holds, revision in zip(files[:2], ("hooks", "MCP server"), revisions, strict=True):
        try:
            _check_inside(files, path)
            yield Touched(host.name, path, holds, _put(files, path, settings.revised(path, [revision])))
        except Refused as error:
            yield Touched(host.name, path, holds, "skipped", getattr(error, "reason", error.detail))


def _skill() -> bytes:
    source = text.read_text(os.path.join(os.path.dirname(__file__), "skill.md"), limits.SOURCE_BYTES)
    return f"{source.replace('{kg}', shlex.join(launcher.python_module('kg')))}\n{_SKILL_SIGN}".encode()


def _put_skill(host: Host, files: HostFiles, content: bytes) -> Touched:
    path = files.skill
    try:
        _check_inside(files, path)
        old = text.read_bytes(path, limits.SOURCE_BYTES) if os.path.exists(path) else b""
        if old and _SKILL_SIGN.strip().encode() not in old:
            return Touched(host.name, path, "skill", "unchanged", "it is not the one that kg wrote")
        return Touched(host.name, path, "skill", _put(files, path, None if old == content else content))
    except Refused as error:
        return Touched(host.name, path, "skill", "skipped", getattr(error, "reason", error.detail))


def _check_inside(files: HostFiles, path: str) -> None:
    if files.within and relative_to(files.within, os.path.realpath(path)) is None:
        raise text.Unreadable("a link leads it out of the repository")


def _put(files: HostFiles, path: str, content: bytes | None) -> str:
    """None leaves the file as it is, and empty content removes it."""
    if content is None:
        return "unchanged"
    existed = os.path.exists(path)
    try:
        if content or os.path.islink(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            text.write_atomically(path, content or (b"{}\n" if path.endswith(".json") else b""))
            return "updated" if existed else "created"
        os.unlink(path)
    except OSError as error:
        raise text.Unreadable(f"cannot be written ({error.strerror})") from None
    with suppress(OSError):
        while (path := os.path.dirname(path)).startswith(files.top + os.sep):
            os.rmdir(path)
    return "removed"
