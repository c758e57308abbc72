"""Istanbul's `coverage-final.json`, as Jest, Vitest, nyc and c8 write it."""

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.oracles.report import Lines, Report, add_lines, line_number, was_hit


def recognises(text: str) -> bool:
    return text.startswith(("{", "/")) and '"statementMap"' in text


def read(text: str) -> Report:
    ran: Lines = {}
    statements: Lines = {}
    entered: Lines = {}
    functions: dict[str, dict[int, str]] = {}
    try:
        for path, entry in load_json(text).items():
            file = entry.get("data", entry)
            add_lines(ran, {path: 0})
            for key, extent in file["statementMap"].items():
                bit = 1 << line_number(extent["start"]["line"])
                add_lines(statements, {path: bit})
                add_lines(ran, {path: bit if was_hit(str(file["s"][key])) else 0})
            for key, function in file["fnMap"].items():
                line = line_number(function.get("decl", function["loc"])["start"]["line"])
                functions.setdefault(path, {})[line] = str(function["name"])
                add_lines(entered, {path: 1 << line if was_hit(str(file["f"][key])) else 0})
    except KeyError as error:
        raise Unreadable(f"not Istanbul's coverage-final.json: an entry lacks {str(error)[:40]}") from None
    except (AttributeError, TypeError):
        raise Unreadable("not Istanbul's coverage-final.json, which has an object for each file") from None
    return Report(contexts={"": ran}, statements=statements, entered=entered, functions=functions)
