"""What a task names outright: the frames of a stack trace, paths, symbols, routes and variables."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from posixpath import dirname
from typing import NamedTuple

from kg.answers.finding.code import Code
from kg.code_graph import entities, facts
from kg.store.state import State

# `File "a.py", line 3`, `a.ts:3:14`, `Till.java:3`, `a.cs:line 3`, `a.php(3)`, or a path alone.
_PLACE = re.compile(
    r"""(?<![\w.@+/\\-])([\w.@+/\\-]+\.[A-Za-z]\w{0,6})\b(?:(?:"?,? ?:?line |[:(])(\d{1,7}))?"""
)
_TRACE_WORDS = re.compile(r'Traceback \(most recent call last\)|\bFile (?=")|<module>|<anonymous>')
_NAME = re.compile(r"(`?)\b([A-Za-z_]\w*(?:(?:\.|::|#)[A-Za-z_]\w*)*)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|\w[.:#]")
_ROUTE = re.compile(r"(?<![\w./])(?:([A-Z]{3,7}) +)?(?:https?://[^/\s]+)?(/[\w/{}:<>.-]*[\w}>])")
_PARAMETER = re.compile(r"[{<:*\[]")
_ONLY_A_NAME = re.compile(r"\s*(?:(?:def|class|func|function|fn) +)?[`@]?([A-Za-z_][\w.:#]*)(?:\(\))?`?\s*")
_FRAME_END = re.compile(r"(?m), in \w+$")
_MODULE = re.compile(r"\b\w+(?:[./]\w+)+")
_NOT_OF_MODULE = re.compile(r"(/(__init__|index|mod))?\.\w+$")
_MOST_NAMES = 40
_MOST_NAMESAKES = 8


class Clue(NamedTuple):
    name: str  # a file or a symbol
    strength: float  # 1 where nothing else can be meant
    why: str
    line: int = 0


def places_in(text: str, paths: Sequence[str]) -> list[Clue]:
    """The files named, whatever folder the program ran in. A trace's innermost frame is the strongest."""
    said = [(path.replace("\\", "/"), int(line or 0)) for path, line in dict.fromkeys(_PLACE.findall(text))]
    by_name: dict[str, list[str]] = {path.rpartition("/")[2]: [] for path, _ in said}
    for path in paths if said else ():
        by_name.get(path.rpartition("/")[2], []).append(path)
    found: list[Clue] = []
    for typed, line in reversed(said) if "most recent call last" in text else said:
        shared = {path: _shared_end(typed, path) for path in by_name[typed.rpartition("/")[2]]}
        meant = [path for path, count in shared.items() if count == max(shared.values()) > 0]
        strength = 0.7 ** sum(bool(clue.line) for clue in found) if line else 0.7
        why = f"line {line} is named" if line else "it is named"
        found += [Clue(path, strength / len(meant), why, line) for path in meant[:_MOST_NAMESAKES]]
    return found


def _shared_end(typed: str, path: str) -> int:
    """How many last parts two paths share. A mere file name counts only if it is all of one of them."""
    own, other = (text.removeprefix("./").split("/")[::-1] for text in (typed, path))
    count = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(own, other, strict=False))))
    return count if count >= min(2, len(own), len(other)) else 0


def modules_among(paths: Iterable[str], text: str) -> list[str]:
    """The files of the modules and packages that are named as `shop.money` or `shop/money`."""
    endings = tuple({"/" + name.replace(".", "/") for name in _MODULE.findall(text)})
    modules = {path: _NOT_OF_MODULE.sub("", f"/{path}") for path in paths}
    return [
        path for path, name in modules.items() if name.endswith(endings) or dirname(name).endswith(endings)
    ]


def without_frames(text: str) -> str:
    """The text without what every stack trace says, and without the paths of its frames."""
    return _PLACE.sub(lambda found: " " if found[2] else found[0], _TRACE_WORDS.sub(" ", text))


def sole_name(text: str) -> str:
    """The name that is all of a task, marked as code. Whoever asks so wants its definition."""
    found = _ONLY_A_NAME.fullmatch(text)
    return f"`{found[1]}`" if found else ""


def _written_as_code(text: str) -> list[tuple[str, bool]]:
    """Each such name, with whether it is called."""
    text = _FRAME_END.sub("", text)  # a frame's line says which function is meant
    spelled = {
        name.replace("::", ".").replace("#", "."): bool(bracket)
        for tick, name, bracket in _NAME.findall(text)
        if tick or bracket or _LOOKS_LIKE_CODE.search(name)
    }
    return list(spelled.items())[:_MOST_NAMES]


def symbols_in(code: Code, text: str, likely: Sequence[str]) -> Iterator[Clue]:
    """The definitions of the words that are written as code. `likely` are the files with most words."""
    for typed, is_called in _written_as_code(text):
        parts = typed.split(".")
        namesakes = code.symbols_called(parts[-1], likely, with_fields=not is_called)
        qualified = [name for name in namesakes if name.endswith((f"::{typed}", f".{'.'.join(parts[-2:])}"))]
        meant = (qualified if len(parts) > 1 else []) or namesakes
        if len(meant) <= _MOST_NAMESAKES:
            yield from (Clue(name, 1 / len(meant), f"defines {parts[-1]}") for name in meant)


def readers_in(state: State, text: str) -> Iterator[Clue]:
    """The code that reads each environment variable."""
    for typed, _ in _written_as_code(text):
        readers = facts.matching(state, None, ["reads"], [f"env:{typed}"]) if typed.isupper() else []
        yield from (Clue(fact.subject, 1 / len(readers), f"reads env:{typed}") for fact in readers)


def handlers_in(state: State, text: str) -> Iterator[Clue]:
    """The code behind each URL or route, such as `POST /orders/17`."""
    said = list(dict.fromkeys(_ROUTE.findall(text)))[:_MOST_NAMES]
    routes = entities.routes(state) if said else []
    for method, path in said:
        fitting = [route for route in routes if _serves(route, method, path)]
        literal = [route for route in fitting if not _PARAMETER.search(route.partition(" ")[2])]
        found = facts.matching(state, None, ["realizes"], literal or fitting) if fitting else []
        for fact in found[:_MOST_NAMESAKES]:
            yield Clue(fact.subject, 1 / len(found), f"handles {fact.object.removeprefix('route:')}")


def _serves(route: str, method: str, path: str) -> bool:
    own_method, _, pattern = route.removeprefix("route:").partition(" ")
    wanted, given = pattern.strip("/").split("/"), path.strip("/").split("/")
    return (
        (own_method == "ANY" or method in ("", own_method))
        and len(wanted) == len(given)
        and any(part == other for part, other in zip(wanted, given, strict=True))
        and all(part == other or _PARAMETER.match(part) for part, other in zip(wanted, given, strict=True))
    )
