"""Reads a Jupyter notebook as one Python script, and reports each line where the file has it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.scan.languages import python
from kg.scan.languages.python.terms import SCRIPT
from kg.scan.project import Project
from kg.scan.reader import Edges, Parsed, Place, Symbol

_SOURCE_KEY = re.compile(r'"(?:source|input)"\s*:\s*')
_CELL_TYPES = ("code", "markdown", "raw", "heading")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_RUNS_CODE = re.compile(r"(\s*)%(?:time|timeit|prun) +(?=[^-\s])")
_CELL_MAGIC = re.compile(r"(?:\s*+#.*+)*+\s*+%%(?!time|capture|prun)\w")
_MAGIC = re.compile(
    r"(\s*)(?:[%!?][%!?A-Za-z_./]|![ ]|[\w.]+\?+\s*$|[\w, ]+=\s*[%!][A-Za-z]|(?:pip|conda) +(?:un)?install )"
)


class Script(NamedTuple):
    """A line of code stands on the line that holds it, or lower where one string holds several."""

    lines: list[str]
    rows: list[int]  # for each line, the line of the notebook that holds it


def _row(rows: list[int], line: int) -> int:
    return rows[min(line, len(rows)) - 1] if rows else line


def parse(path: str, text: str) -> Parsed:
    code, rows = _script(text)
    parsed, lines = python.parse(path, "\n".join(code)), text.encode().split(b"\n")

    def in_file(place: Place | None) -> Place | None:
        """The first line of a place, inside the JSON string that holds it."""
        if place is None:
            return None
        line, row = code[place.line - 1].encode(), _row(rows, place.line)
        end = place.end_column if place.end_line == place.line else len(line)
        for is_ascii in (False, True):
            words = json.dumps(line[place.column : end].decode(), ensure_ascii=is_ascii)[1:-1].encode()
            if (start := lines[row - 1].find(words)) >= 0:
                return Place(row, start, row, start + len(words))
        return None

    def moved(symbol: Symbol) -> Symbol:
        return symbol._replace(
            line=_row(rows, symbol.line),
            end_line=_row(rows, symbol.end_line),
            body_line=_row(rows, symbol.body_line),
            signature=in_file(symbol.signature),
            doc=in_file(symbol.doc),
        )

    is_shifted = any(row != line for line, row in enumerate(rows, 1))
    return parsed._replace(
        symbols=list(map(moved, parsed.symbols)),
        outline={**parsed.outline, SCRIPT: True},
        references={**parsed.references, "rows": rows if is_shifted else []},
        problem=re.sub(r"(?<=at line )\d+", lambda line: str(_row(rows, int(line[0]))), parsed.problem),
    )


def link(path: str, references: Any, project: Project) -> Edges:
    for edge in python.link(path, references, project):
        yield edge._replace(line=_row(references["rows"], edge.line))


def without_comments(path: str, text: str) -> str:
    return python.without_comments(path, "\n".join(_script(text).lines))


def _script(text: str) -> Script:
    lines: list[str] = []
    rows: list[int] = []
    for cell in _located_cells(text):
        if _CELL_MAGIC.match("\n".join(line for line, _ in cell)):
            continue
        goes_on = False
        for line, row in cell:
            gap = range(len(lines) + 1, row)
            lines += [""] * len(gap) + ["" if goes_on else _as_python(line)]
            rows += [*gap, row]
            goes_on = line.endswith("\\") and (goes_on or bool(_MAGIC.match(line)))
    if sum(map(len, lines)) > limits.SOURCE_BYTES:
        raise Unreadable(f"its code is larger than the limit of {limits.SOURCE_BYTES:,} bytes")
    return Script(lines, rows)


def _located_cells(text: str) -> Iterator[list[tuple[str, int]]]:
    """Each code cell's lines, with the line of the notebook on which each starts."""
    keys, counted, row = _SOURCE_KEY.finditer(text), 0, 1
    for source in _code_cells(text):
        # JSON gives no positions, so find the cell's key again.
        start = next((key.end() for key in keys if _value_at(text, key.end()) == source), counted)
        pieces, rows = [source] if isinstance(source, str) else source, []
        is_new_line = True
        for piece, string in zip(pieces, _STRING.finditer(text, start), strict=False):
            row, counted = row + text.count("\n", counted, string.start()), string.start()
            if piece:
                rows += [row] * (is_new_line + piece[:-1].count("\n"))
                is_new_line = piece.endswith("\n")
        lines = (line.removesuffix("\r") for line in "".join(pieces).split("\n"))
        yield list(zip(lines, rows, strict=False))


def _value_at(text: str, start: int) -> object:
    try:
        return json.JSONDecoder().raw_decode(text, start)[0]
    except ValueError:
        return None


def _code_cells(text: str) -> Iterator[str | list[str]]:
    """The source of each code cell; none if the notebook is in another language."""
    try:
        notebook = json.loads(text or "{}")
        about = notebook.get("metadata", {})
        kernel, details = about.get("kernelspec") or {}, about.get("language_info") or {}
        language = kernel.get("language") or details.get("name")
        sheets = notebook.get("worksheets", [notebook]) if "python" in (language or "python").lower() else []
        for cell in (cell for sheet in sheets for cell in sheet.get("cells", ())):
            source = cell.get("source", cell.get("input", ""))
            if (kind := cell.get("cell_type")) not in _CELL_TYPES:
                raise Unreadable(f"not a notebook: a cell is of the type {str(kind)[:40]!r}")
            if kind == "code" and "".join(source):
                yield source
    except json.JSONDecodeError as error:
        raise Unreadable(f"not a notebook: its JSON is broken at line {error.lineno}") from None
    except (AttributeError, TypeError):
        raise Unreadable("not a notebook: its JSON has another shape") from None


def _as_python(line: str) -> str:
    """A line without IPython's own syntax."""
    if timed := _RUNS_CODE.match(line):
        return timed[1] + line[timed.end() :]
    return f"{magic[1]}pass" if (magic := _MAGIC.match(line)) else line
