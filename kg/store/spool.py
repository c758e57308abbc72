"""Changes that a hook could not write in time, kept as files until the next command takes them in."""

import json
import os
import time
from collections.abc import Sequence
from typing import NamedTuple

from kg.checkout.text import replace_file, write_atomically
from kg.model.actors import Actor, parse_actor
from kg.model.events import Change, timestamp


class Spooled(NamedTuple):
    actor: Actor
    at: str
    changes: list[Change]


class Spool:
    def __init__(self, store_folder: str) -> None:
        self.folder = os.path.join(store_folder, "spool")

    def leave(self, actor: Actor, changes: Sequence[Change]) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)
        # Names give the order of taking in, which must hold even if the clock jumps back.
        taken = (int(name[:20]) + 1 for name in self.waiting() if name[:20].isdecimal())
        name = f"{max([time.time_ns(), *taken]):020d}-{os.urandom(6).hex()}.json"
        content = json.dumps([str(actor), timestamp(), changes]).encode()
        write_atomically(os.path.join(self.folder, name), content, 0o600)

    def waiting(self, suffix: str = ".json") -> list[str]:
        try:
            return sorted(name for name in os.listdir(self.folder) if name.endswith(suffix))
        except OSError:
            return []

    def read(self, name: str) -> Spooled:
        with open(os.path.join(self.folder, name), "rb") as stream:
            actor, at, changes = json.load(stream)
        return Spooled(parse_actor(actor), at, [Change(*change) for change in changes])

    def remove(self, name: str) -> None:
        os.unlink(os.path.join(self.folder, name))

    def set_aside(self, name: str) -> None:
        """Keep a file that cannot be taken in, for `doctor` to show."""
        path = os.path.join(self.folder, name)
        replace_file(path, f"{path}.refused")
