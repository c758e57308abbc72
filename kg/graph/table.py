"""A query's result as text for people."""

import json

from kg.graph import terms
from kg.graph.sparql import FORMATS, Result
from kg.model.events import Json
from kg.model.words import counted, one_line

_WIDEST = 70  # a longer cell pushes its own row along, and is never cut


def lines(result: Result, repository: str, most: int | None = None) -> list[str]:
    if result.media_type != FORMATS["json"]:
        return result.content.decode().replace("\t", "    ").splitlines()
    answer = json.loads(result.content)
    if "boolean" in answer:
        return [json.dumps(answer["boolean"])]
    columns, solutions = answer["head"]["vars"], answer["results"]["bindings"]
    rows = [[cell(row.get(column), repository) for column in columns] for row in solutions[:most]]
    widths = [min(max(map(len, cells)), _WIDEST) for cells in zip(columns, *rows, strict=True)]
    table = [columns, ["-" * width for width in widths], *rows]
    total = counted(len(solutions), "row")
    if len(rows) < len(solutions):
        total = f"{len(rows):,} of {total}. Raise --limit, or use --format csv, for all."
    return [*("  ".join(map(str.ljust, row, widths)).rstrip() for row in table), total]


def cell(term: Json | None, repository: str) -> str:
    if term is None:
        return ""
    value = term["value"] if isinstance(term["value"], str) else json.dumps(term["value"])
    if term["type"] == "uri":
        if value.startswith((f"{repository}#entity/", f"{repository}#fact/", f"{repository}#record/")):
            value = terms.name_in(value)
        elif value.startswith(terms.ACTOR):
            value = terms.unescaped(value.removeprefix(terms.ACTOR))
        else:
            value = terms.compact(value).removeprefix(f"{repository}#")
    return one_line(f"_:{value}" if term["type"] == "bnode" else value)
