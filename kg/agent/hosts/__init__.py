"""One adapter for each agent host. A new one is a module here, and its `HOST` in the list below."""

from kg.agent.events import Host
from kg.agent.hosts import claude, codex, cursor, gemini
from kg.model.errors import Refused

HOSTS = {host.name: host for host in (claude.HOST, codex.HOST, cursor.HOST, gemini.HOST)}
NAMES = tuple(HOSTS)
DEFAULT = claude.HOST.name
_LONG_NAMES = {"claude-code": "claude", "codex-cli": "codex", "gemini-cli": "gemini"}


def host_named(typed: str) -> Host:
    name = _LONG_NAMES.get(typed.lower(), typed.lower())
    if name not in HOSTS:
        raise Refused("unknown_host", f"{typed!r} is not a host. Choose from: {', '.join(HOSTS)}.")
    return HOSTS[name]
