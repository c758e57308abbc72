"""The starter pack: rules that most code bases want. It is off until someone asks for it."""

import os
from functools import cache
from typing import Any

from kg.checkout.formats import load_toml
from kg.checkout.text import read_text
from kg.model import limits


@cache
def starter_tables() -> list[dict[str, Any]]:
    path = os.path.join(os.path.dirname(__file__), "starter.toml")
    return list(load_toml(read_text(path, limits.SOURCE_BYTES))["rule"])
