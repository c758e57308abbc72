"""The starter pack: rules that most code bases want. It is off until someone asks for it."""

import os
from functools import cache

from kg.checkout.formats import load_toml
from kg.checkout.text import read_text
from kg.model import limits
from kg.model.events import Json


@cache
def starter_tables() -> list[Json]:
    path = os.path.join(os.path.dirname(__file__), "starter.toml")
    return list(load_toml(read_text(path, limits.SOURCE_BYTES))["rule"])
