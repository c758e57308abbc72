"""The queries in `queries/`. Each begins with the question that it answers."""

import os
from itertools import takewhile
from typing import NamedTuple

from kg.graph import ontology
from kg.model.errors import Refused


class NamedQuery(NamedTuple):
    name: str
    question: str
    usage: str  # the rest of its opening comment: what may be bound
    text: str


def named_queries() -> dict[str, NamedQuery]:
    found = {}
    for path in ontology.shipped("queries", ".rq"):
        name, text = os.path.basename(path).removesuffix(".rq"), ontology.read(path)
        heading = takewhile(lambda line: line.startswith("#"), text.splitlines())
        question, *usage = (line.lstrip("# ") for line in heading)
        found[name] = NamedQuery(name, question, " ".join(usage), text)
    return found


def named_query(name: str) -> NamedQuery:
    queries = named_queries()
    wanted = name.removesuffix(".rq").replace("_", "-")
    for known, query in queries.items():
        if known.replace("_", "-") == wanted:
            return query
    raise Refused("unknown_query", f"No query is named {name!r}. There are: {', '.join(queries)}.")
