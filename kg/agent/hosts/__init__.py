"""One adapter for each agent host. A new one is a module here, and its `HOST` in the list below."""

from kg.agent.events import Host
from kg.agent.hosts import claude, codex, copilot, cursor, gemini
from kg.model.errors import Refused
from kg.model.events import Json

HOSTS = {host.name: host for host in (claude.HOST, codex.HOST, copilot.HOST, cursor.HOST, gemini.HOST)}
NAMES = tuple(HOSTS)
DEFAULT = claude.HOST.name
_LONG_NAMES = {
    "claude-code": "claude",
    "codex-cli": "codex",
    "copilot-cli": "copilot",
    "gemini-cli": "gemini",
}


def host_named(typed: str) -> Host:
    name = _LONG_NAMES.get(typed.lower(), typed.lower())
    if name not in HOSTS:
        raise Refused("unknown_host", f"{typed!r} is not a host. Choose from: {', '.join(HOSTS)}.")
    return HOSTS[name]


def sender_of(payload: Json, installed: Host) -> Host:
    """Cursor and Copilot CLI also run the hooks that were installed for Claude Code."""
    if "cursor_version" in payload:
        return cursor.HOST
    return copilot.HOST if installed is claude.HOST and copilot.has_sent(payload) else installed
