"""Who makes a change. The door sets the channel; a name is only a label within it."""

from collections.abc import Mapping
from typing import NamedTuple


class Actor(NamedTuple):
    channel: str  # cli, api, mcp, hook, agent, import, scanner, config, user
    name: str = ""

    def __str__(self) -> str:
        return f"{self.channel}:{self.name}" if self.name else self.channel

    @property
    def is_user(self) -> bool:
        """Whether a person speaks. Only the harvest of their own message may use this channel."""
        return self.channel == "user"

    @property
    def may_settle_rules(self) -> bool:
        return self.channel in ("user", "config")


ONLY_THE_USER = "Only a person can, with a WM-VALIDATED or WM-REFUTES line in their own message."
SCANNER = Actor("scanner")
CONFIG = Actor("config")
FROM_TREE = Actor("import", "kg-shared/")  # no file can be called so

# Each agent host, and the variable that it sets in its agent's shell.
_HOST_VARIABLES = {
    "codex": "CODEX_THREAD_ID",
    "copilot": "COPILOT_CLI",
    "gemini": "GEMINI_CLI",
    "claude": "CLAUDECODE",
    "cursor": "CURSOR_AGENT",
}


def host_of_shell(variables: Mapping[str, str]) -> str:
    """The agent host that runs this command, or "" if none shows itself."""
    return next((host for host, variable in _HOST_VARIABLES.items() if variables.get(variable)), "")


def host_of_client(name: str) -> str:
    """The agent host that an MCP client's name stands for, or ""."""
    return next((host for host in _HOST_VARIABLES if name.lower().startswith(host)), "")


def parse_actor(text: str) -> Actor:
    channel, _, name = text.partition(":")
    return Actor(channel, name)
