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

Settings = MutableMapping[str, Any]
Revision = Callable[[Settings], None]
CommandTest = Callable[[str], bool]


def _content(path: str) -> bytes:
    return text.read_bytes(path, limits.HOST_SETTINGS_BYTES) if os.path.exists(path) else b""


def read_json(path: str) -> Settings:
    """A JSON file's settings; none if it is missing."""
    return _json_settings(text.decode(_content(path)))


def revised(path: str, revise: Revision) -> bytes | None:
    """The file's new content, in its own encoding and layout: empty if nothing is left, None if unchanged."""
    old = _content(path)
    source = text.decode(old)
    new = (_revised_toml if path.endswith(".toml") else _revised_json)(source, revise)
    if new is None:
        return None
    if b"\r\n" in old.replace(b"\0", b""):
        new = new.replace("\n", "\r\n")
    return new.encode(text.encoding_of(old), "backslashreplace") if new.strip() else b""


def _json_settings(source: str) -> Settings:
    settings = load_json(source) if source.strip() else {}
    if not isinstance(settings, dict):
        raise Unreadable("not a JSON object")
    return settings


def _revised_json(source: str, revise: Revision) -> str | None:
    settings = _json_settings(source)
    before = json.dumps(settings)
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


def _revised_toml(source: str, revise: Revision) -> str | None:
    import tomlkit

    before = load_toml(source)
    document = tomlkit.parse(source)
    revise(document)
    new = tomlkit.dumps(document).rstrip("\n") + "\n"
    return None if load_toml(new) == before else new


def _part(settings: Settings, key: str, kind: type) -> Any:
    if not isinstance(settings.setdefault(key, kind()), kind):
        raise Unreadable(f"its `{key}` is not {'a list' if kind is list else 'an object'}")
    return settings[key]


def is_our_hook(command: str) -> bool:
    """Whether kg wrote a hook's command. One that also runs something else is the user's."""
    return launcher.is_local_hook(command) or launcher.is_shared_hook(command)


def _without(unwanted: CommandTest, entries: list[Any]) -> list[Any]:
    def goes(handler: object) -> bool:
        command = handler.get("command") if isinstance(handler, dict) else None
        return isinstance(command, str) and unwanted(command)

    kept = []
    for entry in entries:
        handlers = entry.get("hooks") if isinstance(entry, dict) else None
        if isinstance(handlers, list) and any(map(goes, handlers)):
            others = [handler for handler in handlers if not goes(handler)]
            kept += [{**entry, "hooks": others}] if others else []
        elif not goes(entry):
            kept.append(entry)
    return kept


def _entry(host: Host, command: str, matcher: str, timeout: int) -> dict[str, Any]:
    handler = {"command": command, "timeout": timeout}
    matching = {"matcher": matcher} if matcher else {}
    return handler | matching if host.setup.flat else matching | {"hooks": [{"type": "command", **handler}]}


def add_hooks(host: Host, origin: str, settings: Settings) -> None:
    if host.setup.flat:
        settings.setdefault("version", 1)
    hooks, command = _part(settings, "hooks", dict), launcher.hook_command(host.name, origin)
    _remove_from(hooks, [event for event in hooks if event not in host.setup.hooks], is_our_hook)
    for event, (matcher, timeout) in host.setup.hooks.items():
        entries, ours = _part(hooks, event, list), _entry(host, command, matcher, timeout)
        theirs = _without(is_our_hook, entries)
        if entries.count(ours) != 1 or [entry for entry in entries if entry != ours] != theirs:
            hooks[event] = [*theirs, ours]


def has_hooks(wanted: CommandTest, settings: Settings) -> bool:
    hooks = settings.get("hooks")
    lists = hooks.values() if isinstance(hooks, dict) else ()
    return any(isinstance(entries, list) and _without(wanted, entries) != entries for entries in lists)


def remove_hooks(unwanted: CommandTest, settings: Settings) -> None:
    if has_hooks(unwanted, settings):
        _remove_from(settings["hooks"], list(settings["hooks"]), unwanted)
        if not settings["hooks"]:
            del settings["hooks"]
        if list(settings) == ["version"]:
            del settings["version"]


def _remove_from(hooks: Settings, events: list[str], unwanted: CommandTest) -> None:
    for event in events:
        if isinstance(hooks[event], list) and (others := _without(unwanted, hooks[event])) != hooks[event]:
            hooks[event] = others
            if not others:
                del hooks[event]


def _is_our_server(server: Any) -> bool:
    if not isinstance(server, dict):
        return False
    words = [server.get("command"), *(server["args"] if isinstance(server.get("args"), list) else ())]
    return re.search(r"(^|[\s/\\])kg(\.exe)? mcp( |$)", " ".join(map(str, words))) is not None


def add_server(key: str, origin: str, settings: Settings) -> None:
    """What the user has added to kg's entry, such as `env`, stays."""
    servers = _part(settings, key, dict)
    if SERVER in servers and not _is_our_server(servers[SERVER]):
        raise Unreadable(f"it has another MCP server called `{SERVER}`")
    command, *arguments = launcher.mcp_command(origin)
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
