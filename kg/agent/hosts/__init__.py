"""One adapter for each host. A new one is a module here with a `HOST`, and its name below."""

import importlib

from kg.agent.events import Host
from kg.model.errors import Refused

NAMES = ("claude", "codex", "cursor", "gemini")
DEFAULT = NAMES[0]
_LONG_NAMES = {"claude-code": "claude", "codex-cli": "codex", "gemini-cli": "gemini"}


def host_named(typed: str) -> Host:
    name = _LONG_NAMES.get(typed.lower(), typed.lower())
    if name not in NAMES:
        raise Refused("unknown_host", f"{typed!r} is not a host. Choose from: {', '.join(NAMES)}.")
    host: Host = importlib.import_module(f"{__name__}.{name}").HOST
    return host
