"""A host's settings files: adding kg's entries and taking them out, and touching nothing else."""

import json
import os
import re
from collections.abc import Callable, MutableMapping
from typing import Any

from kg.agent import launcher
from kg.agent.events import Host
from kg.agent.json_edits import with_values
from kg.checkout import text
from kg.checkout.formats import load_json, load_toml
from kg.checkout.text import Unreadable
from kg.model import limits

SERVER = "kg"
_OUR_HOOK = re.compile(r"""(?:^|[\s/\\])kg(?:\.exe)?["']? hook(?: --host[ =][\w-]+)?\s*$""")

Settings = MutableMapping[str, Any]
Revision = Callable[[Settings], None]


def revised(path: str, revisions: list[Revision]) -> bytes | None:
    """The file's new content, in its own encoding and layout: empty if nothing is left, None if unchanged."""
    old = text.read_bytes(path, limits.HOST_SETTINGS_BYTES) if os.path.exists(path) else b""
    source = text.decode(old)
    new = (_revised_toml if path.endswith(".toml") else _revised_json)(source, revisions)
    if new is None:
        return None
    if b"\r\n" in old.replace(b"\0", b""):
        new = new.replace("\n", "\r\n")
    return new.encode(text.encoding_of(old), "backslashreplace") if new.strip() else b""


def _revised_json(source: str, revisions: list[Revision]) -> str | None:
    settings = load_json(source) if source.strip() else {}
    if not isinstance(settings, dict):
        raise Unreadable("not a JSON object")
    before = json.dumps(settings)
    for revise in revisions:
        revise(settings)
    if json.dumps(settings) == before:
        return None
    if _has_comments(source):
        if load_json(new := with_values(source, settings)) != settings:
            raise Unreadable("it cannot be changed without losing its comments")
        return new
    indent = re.search(r"^[ \t]+(?=\S)", source, re.MULTILINE)
    return (
        json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n" if settings else ""
    )


def _has_comments(source: str) -> bool:
    try:
        json.loads(source.strip() or "{}")
    except ValueError:
        return True
    return False


def _revised_toml(source: str, revisions: list[Revision]) -> str | None:
    import tomlkit

    before = load_toml(source)
    document = tomlkit.parse(source)
    for revise in revisions:
        revise(document)
    new = tomlkit.dumps(document).rstrip("\n") + "\n"
    return None if load_toml(new) == before else new


def _part(settings: Settings, key: str, kind: type) -> Any:
    if not isinstance(settings.setdefault(key, kind()), kind):
        raise Unreadable(f"its `{key}` is not {'a list' if kind is list else 'an object'}")
    return settings[key]


def _is_ours(handler: object) -> bool:
    command = handler.get("command") if isinstance(handler, dict) else None
    return isinstance(command, str) and _OUR_HOOK.search(command) is not None


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        handlers = entry.get("hooks") if isinstance(entry, dict) else None
        if isinstance(handlers, list) and any(map(_is_ours, handlers)):
            theirs = [handler for handler in handlers if not _is_ours(handler)]
            kept += [{**entry, "hooks": theirs}] if theirs else []
        elif not _is_ours(entry):
            kept.append(entry)
    return kept


def _entry(host: Host, matcher: str, timeout: int) -> dict[str, Any]:
    handler = {"command": launcher.hook_command(host.name), "timeout": timeout}
    matching = {"matcher": matcher} if matcher else {}
    return handler | matching if host.setup.flat else matching | {"hooks": [{"type": "command", **handler}]}


def add_hooks(host: Host, settings: Settings) -> None:
    if host.setup.flat:
        settings.setdefault("version", 1)
    hooks = _part(settings, "hooks", dict)
    _remove_from(hooks, [event for event in hooks if event not in host.setup.hooks])
    for event, (matcher, timeout) in host.setup.hooks.items():
        entries, ours = _part(hooks, event, list), _entry(host, matcher, timeout)
        theirs = _without_ours(entries)
        if entries.count(ours) != 1 or [entry for entry in entries if entry != ours] != theirs:
            hooks[event] = [*theirs, ours]


def has_hooks(settings: Settings) -> bool:
    hooks = settings.get("hooks")
    lists = (
        [entries for entries in hooks.values() if isinstance(entries, list)]
        if isinstance(hooks, dict)
        else []
    )
    return any(_without_ours(entries) != entries for entries in lists)


def remove_hooks(settings: Settings) -> None:
    if has_hooks(settings):
        _remove_from(settings["hooks"], list(settings["hooks"]))
        if not settings["hooks"]:
            del settings["hooks"]
        if list(settings) == ["version"]:
            del settings["version"]


def _remove_from(hooks: Settings, events: list[str]) -> None:
    for event in events:
        if isinstance(hooks[event], list) and (theirs := _without_ours(hooks[event])) != hooks[event]:
            hooks[event] = theirs
            if not theirs:
                del hooks[event]


def _is_our_server(server: Any) -> bool:
    words = [server.get("command"), *server.get("args", ())] if isinstance(server, dict) else []
    return re.search(r"(^|[\s/\\])kg(\.exe)? mcp( |$)", " ".join(map(str, words))) is not None


def add_server(key: str, settings: Settings) -> None:
    """What the user has added to kg's entry, such as `env`, stays."""
    servers = _part(settings, key, dict)
    if SERVER in servers and not _is_our_server(servers[SERVER]):
        raise Unreadable(f"it has another MCP server called `{SERVER}`")
    command, *arguments = launcher.mcp_command()
    if SERVER not in servers:
        servers[SERVER] = {"command": command, "args": arguments}
    elif servers[SERVER].get("command") != command:
        servers[SERVER].update({"command": command, "args": arguments})


def remove_server(key: str, settings: Settings) -> None:
    servers = settings.get(key)
    if isinstance(servers, dict) and _is_our_server(servers.get(SERVER)):
        del servers[SERVER]
        if not servers:
            del settings[key]
