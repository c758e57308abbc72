"""Reads a Jupyter notebook as one Python script, each line of which stands where the file has it."""

import json
import re
from collections.abc import Iterator

from kg.checkout.text import Unreadable
from kg.model import limits
from kg.scan.languages import python
from kg.scan.languages.python import link as link
from kg.scan.languages.python.terms import SCRIPT
from kg.scan.reader import Parsed, Place

_SOURCE_KEY = re.compile(r'"(?:source|input)"\s*:\s*(?=(\[\s*)?)')
_RUNS_CODE = re.compile(r"(\s*)%(?:time|timeit|prun) +(?=[^-\s])")
_CELL_MAGIC = re.compile(r"\s*%%(?!time|capture|prun)\w")
_MAGIC = re.compile(r"(\s*)(?:[%!?][%!?A-Za-z_./]|![ ]|[\w.]+\?+\s*$|[\w, ]+=\s*[%!][A-Za-z])")


def parse(path: str, text: str) -> Parsed:
    script = _script(text)
    parsed, code, lines = python.parse(path, script), script.split("\n"), text.split("\n")

    def in_file(place: Place | None) -> Place | None:
        """The first line of a place, inside the JSON string that holds it."""
        if place is None or place.line > len(lines):
            return None
        line = code[place.line - 1].encode()
        end = place.end_column if place.end_line == place.line else len(line)
        words = json.dumps(line[place.column : end].decode(), ensure_ascii=False)[1:-1].encode()
        start = lines[place.line - 1].encode().find(words)
        return Place(place.line, start, place.line, start + len(words)) if start >= 0 else None

    symbols = [s._replace(signature=in_file(s.signature), doc=in_file(s.doc)) for s in parsed.symbols]
    return parsed._replace(symbols=symbols, outline={**parsed.outline, SCRIPT: True})


def without_comments(path: str, text: str) -> str:
    return python.without_comments(path, _script(text))


def _script(text: str) -> str:
    lines: list[str] = []
    keys, counted, row = _SOURCE_KEY.finditer(text), 0, 0
    for source in _code_cells(text):
        for key in keys:  # JSON gives no positions, so find the cell's key again
            if _value_at(text, key.end()) == source:
                start = key.end() + len(key[1] or "")
                row, counted = row + text.count("\n", counted, start), start
                break
        code = "".join(source)
        if not _CELL_MAGIC.match(code):
            lines += [""] * (row - len(lines))
            lines += map(_as_python, code.removesuffix("\n").split("\n"))
    script = "\n".join(lines)
    if len(script) > limits.SOURCE_BYTES:
        raise Unreadable(f"its code is larger than the limit of {limits.SOURCE_BYTES:,} bytes")
    return script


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
        language = about.get("kernelspec", {}).get("language") or about.get("language_info", {}).get("name")
        sheets = notebook.get("worksheets", [notebook]) if "python" in (language or "python").lower() else []
        for cell in (cell for sheet in sheets for cell in sheet.get("cells", ())):
            source = cell.get("source", cell.get("input", ""))
            if cell.get("cell_type") == "code" and "".join(source):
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
