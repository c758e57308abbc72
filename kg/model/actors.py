"""Who makes a change. The door sets the channel; a name is only a label within it."""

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


def parse_actor(text: str) -> Actor:
    channel, _, name = text.partition(":")
    return Actor(channel, name)
