"""Installing kg in agent hosts, and taking it out again: hooks, the MCP server and the skill."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from kg.agent import hosts, launcher, probe_settings, settings
from kg.agent.events import Host, users_folder
from kg.agent.excludes import could_be_committed, is_ignored, set_excluded
from kg.agent.self_check import Check, self_check
from kg.answers.whole_model import build
from kg.checkout import text
from kg.checkout.git import CONFIG_FILE, relative_to
from kg.model import limits
from kg.model.errors import Refused
from kg.oracles import shell_runs
from kg.rules.book import enable_starter_pack
from kg.scan.build import Options
from kg.scan.report import BuildReport
from kg.store.workspace import Workspace

_SKILL_SIGN = "<!-- Written by `kg install`, which replaces it. -->\n"
_MOVED = "old hooks"


class HostFiles(NamedTuple):
    hooks: str
    local_hooks: str  # "" where the host has no settings that are meant to stay on one machine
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
    shared: bool = False,
    with_constraints: bool = False,
    seed: bool = False,
    prune: bool = False,
    measure: bool = True,
) -> Installation:
    """Do all that `kg install` does, for the named hosts or those in use.

    Asked to seed where kg is installed already, it only builds.
    """
    if shared and everywhere:
        raise Refused("bad_usage", "--shared is for one repository, so it does not go with --global.")
    root, origin = None if everywhere else workspace.root, launcher.SHARED if shared else ""
    scopes = {root, None}
    present = [any(is_installed(host, scope) for scope in scopes) for host in named or hosts.HOSTS.values()]
    only_builds = seed and measure and not shared and (all(present) if named else any(present))
    chosen = [] if only_builds else named or hosts_in_use(root)
    if root and chosen:
        workspace.create_store()  # by which the hooks know a project that has no `.git`
    rules = enable_starter_pack(workspace) if with_constraints else []
    touched = [item for host in chosen for item in install(host, root, origin)]
    wheel = shell_runs.keep_probe(workspace) if measure and root and chosen else ""
    measuring = [
        item
        for host in chosen
        for item in set_probe(host, root, "" if _is_shared(host, root) else wheel, is_off=not measure)
    ]
    touched += [item for item in measuring if item.action != "unchanged"]
    if root and not measure:
        shell_runs.remove(workspace)
    report = build(workspace, Options(prune=prune)) if seed else None
    afterwards = list(_advice(root, chosen, touched, shared))
    unmeasured = {item.host: item.reason for item in measuring if item.action == "unchanged" and item.reason}
    for host in chosen if measure else ():
        if why := probe_settings.why_not(host, is_portable=not root or _is_shared(host, root)):
            unmeasured[host.name] = why
    return Installation(touched, rules, report, self_check(origin) if chosen else [], afterwards, unmeasured)


def _advice(root: str | None, chosen: Sequence[Host], touched: list[Touched], shared: bool) -> Iterator[str]:
    written = [item for item in touched if item.action in ("created", "updated")]
    changed = [host for host in chosen if any(item.host == host.name for item in written)]
    yield from (host.setup.afterwards for host in changed)
    if not root:
        return
    unfound = (host for host in changed if shared or not host.setup.local_hooks_file)
    if titles := " or ".join(host.title for host in unfound if host.setup.only_at_root):
        yield (
            f"Started in a sub-folder, {titles} runs none of these hooks. "
            "Start at the top, or also run `kg install --global`."
        )
    if shared and written:
        yield "Commit these files. They name no path, and their hooks do nothing where kg is missing."
    teams = {item.path for item in touched if shared and item.holds != _MOVED and os.path.exists(item.path)}
    if ignored := sorted(os.path.relpath(path, root) for path in teams if is_ignored(root, path)):
        yield f"Git ignores {', '.join(ignored)}. Use `git add -f`, or nobody else gets them."
    if shared and not shutil.which("kg"):
        yield "`kg` is not on your PATH, so they do nothing here until it is."
    paths = {item.path for item in written if not shared and item.holds != _MOVED}
    if exposed := sorted(os.path.relpath(path, root) for path in paths if could_be_committed(root, path)):
        yield f"Keep this machine's paths out of commits ({', '.join(exposed)}), or use --shared."
    if written and not os.path.exists(os.path.join(root, CONFIG_FILE)):
        yield "There is no kg.toml yet. `kg rules --suggest` proposes rules from the code."


def files_of(host: Host, root: str | None) -> HostFiles:
    """For a project, or with no root for the user."""
    setup = host.setup
    if root:
        top, home = root, os.path.join(root, setup.home)
        local = setup.local_hooks_file and os.path.join(home, setup.local_hooks_file)
        mcp, skills = os.path.join(home, setup.mcp_file), setup.skills_folder
    else:
        top, home, local, skills = os.path.expanduser("~"), users_folder(setup), "", "skills"
        mcp = os.path.join(home, setup.users_mcp_file or setup.mcp_file)
        if os.environ.get(setup.home_variable):  # which then holds them all
            top, mcp = home, os.path.join(home, os.path.basename(mcp))
    skill = os.path.normpath(os.path.join(home, skills, "kg", "SKILL.md"))
    return HostFiles(
        os.path.join(home, setup.hooks_file), local, os.path.normpath(mcp), skill, top, root or ""
    )


def hosts_in_use(root: str | None) -> list[Host]:
    """Claude Code, and each other host that has a folder here."""
    return [
        host
        for host in hosts.HOSTS.values()
        if host.name == hosts.DEFAULT or os.path.isdir(os.path.dirname(files_of(host, root).hooks))
    ]


def is_installed(host: Host, root: str | None) -> bool:
    files = files_of(host, root)
    return any(_has_hooks(path, settings.is_our_hook) for path in (files.hooks, files.local_hooks))


def _is_shared(host: Host, root: str | None) -> bool:
    return _has_hooks(files_of(host, root).hooks, launcher.is_shared_hook)


def _has_hooks(path: str, wanted: settings.CommandTest) -> bool:
    try:
        return settings.has_hooks(wanted, settings.read_json(path))
    except Refused:
        return False


def install(host: Host, root: str | None, origin: str = "") -> list[Touched]:
    """Write one host's hooks, MCP server and skill.

    Shared settings are the team's: a plain install adds only local hooks to them.
    """
    files = files_of(host, root)
    is_teams = not origin and _is_shared(host, root)
    if is_teams and not files.local_hooks:
        return [Touched(host.name, files.hooks, "hooks", "unchanged", "the shared settings have them")]
    here, other = files.hooks, files.local_hooks
    if other and not origin:
        here, other = other, here
    touched = [_revise(host, files, here, "hooks", partial(settings.add_hooks, host, origin))]
    if other and touched[0].action != "skipped":
        moved = _revise(host, files, other, _MOVED, partial(settings.remove_hooks, launcher.is_local_hook))
        touched += [] if moved.action == "unchanged" else [moved]
    if root and here == files.local_hooks:
        set_excluded(root, here, True)
    if is_teams:
        return touched
    if root:
        set_excluded(root, files.skill, not origin)
    server = partial(settings.add_server, _servers_key(files), origin)
    skill = f"{portable_skill() if origin else _own_skill()}\n{_SKILL_SIGN}".encode()
    return [*touched, _revise(host, files, files.mcp, "MCP server", server), _put_skill(host, files, skill)]


def uninstall(host: Host, root: str | None) -> list[Touched]:
    files = files_of(host, root)
    if root:
        set_excluded(root, files.skill, False)
    no_hooks = partial(settings.remove_hooks, settings.is_our_hook)
    return [
        *(item for item in set_probe(host, root, "", is_off=False) if item.action != "unchanged"),
        *(_revise(host, files, path, "hooks", no_hooks) for path in (files.hooks, files.local_hooks) if path),
        _revise(host, files, files.mcp, "MCP server", partial(settings.remove_server, _servers_key(files))),
        _put_skill(host, files, b""),
    ]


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


def _revise(host: Host, files: HostFiles, path: str, holds: str, revision: settings.Revision) -> Touched:
    try:
        _check_inside(files, path)
        return Touched(host.name, path, holds, _put(files, path, settings.revised(path, revision)))
    except Refused as error:
        return Touched(host.name, path, holds, "skipped", getattr(error, "reason", error.detail))


def _skill_source() -> str:
    return text.read_text(os.path.join(os.path.dirname(__file__), "skill.md"), limits.SOURCE_BYTES)


def _own_skill() -> str:
    return _skill_source().replace("{kg}", shlex.join(launcher.python_module("kg")))


def portable_skill() -> str:
    """The skill without its sentence on where this machine's kg is."""
    return re.sub(r"[^.\n]*\{kg\}[^.\n]*\. ?", "", _skill_source())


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
