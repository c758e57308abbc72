"""Turns what a reader saw into facts, by the rows of a table."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from kg.model import names
from kg.model.names import Ref
from kg.scan.frameworks.table import Construct, Picks, Row, Table
from kg.scan.reader import Sighting

_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE", "CONNECT"})

Find = Callable[[str], Sequence[Ref]]


class Argument(NamedTuple):
    keyword: str = ""  # "" if it is given by position
    texts: Sequence[str] = ()  # the literal that it is, or those in its list
    targets: Sequence[Ref] = ()  # the symbols or files that it names. For a lambda, the symbol around it


class Usage(NamedTuple):
    """A call, decorator, subscript, member or exported symbol, as far as its reader could settle it.

    The key of an `index`, the name of a `member` and the path of a `file` are its one argument.
    """

    on: Construct
    holder: str  # `flask.Flask` for `app.get(...)`, `os` for `os.getenv(...)`; "" if unknown
    name: str
    subject: Ref  # what is decorated or exported; else the symbol or file whose code this is
    line: int
    arguments: Sequence[Argument] = ()
    holder_targets: Sequence[Ref] = ()  # the symbols that the holder names: `send` in `send.delay()`
    prefix: str = ""  # see `prefix_of`


def sightings(table: Table, usage: Usage, find: Find = lambda text: ()) -> Iterator[Sighting]:
    """The facts that a usage gives. `find` looks up a target that is named by a literal."""
    for row in table.rows(usage.on, usage.holder, usage.name):
        if row.gives == "route":
            for route in _routes(row, usage):
                for handler in _targets(row, usage, find):
                    yield Sighting(handler, "realizes", names.referent(route), usage.line)
        elif row.gives == "env":
            for name in filter(None, _texts(row, usage)):
                yield Sighting(usage.subject, "reads", names.referent(f"env:{name}"), usage.line)
        elif row.gives == "edge":
            for target in _targets(row, usage, find):
                yield Sighting(usage.subject, row.verb, target, usage.line)


def prefix_of(table: Table, usage: Usage) -> str:
    """What stands before the routes of a router that this call makes, or of a class so decorated."""
    rows = table.rows(usage.on, usage.holder, usage.name, "prefix")
    own = next((text for row in rows for text in _texts(row, usage)), "")
    return _joined(usage.prefix, own) if own else usage.prefix


def generated_members(table: Table, usage: Usage) -> Iterator[str]:
    """The members that a framework adds. For a decorator, pass the field's name as the one argument."""
    for row in table.rows(usage.on, usage.holder, usage.name, "members"):
        for name in _texts(row, usage):
            for member in row.members:
                yield member.format(name=name, Name=name[:1].upper() + name[1:])


def picked(picks: Picks, arguments: Sequence[Argument]) -> list[Argument]:
    """The arguments that a row picks, in the row's order."""
    positional = [argument for argument in arguments if not argument.keyword]
    found = []
    for pick in picks:
        if pick == "*":
            found += positional
        elif isinstance(pick, str):
            found += [argument for argument in arguments if argument.keyword == pick]
        elif -len(positional) <= pick < len(positional):
            found.append(positional[pick])
    return found


def _literals(picks: Picks, usage: Usage) -> list[str]:
    literal = [argument.texts for argument in picked(picks, usage.arguments) if argument.texts]
    return [text for texts in (literal if "*" in picks else literal[:1]) for text in texts]


def _texts(row: Row, usage: Usage) -> Iterator[str]:
    is_left_out = row.optional and not picked(row.text, usage.arguments)
    return row.texts([""] if is_left_out else _literals(row.text, usage))


def _targets(row: Row, usage: Usage, find: Find) -> Sequence[Ref]:
    if row.target_named:
        named = (row.target_named.replace("{}", text) for text in _literals(row.target, usage))
        return [target for name in named for target in find(name)]
    if "holder" in row.target:
        return usage.holder_targets
    if not row.target:
        return [usage.subject]
    return [target for argument in picked(row.target, usage.arguments) for target in argument.targets]


def _routes(row: Row, usage: Usage) -> Iterator[str]:
    if row.chained and (not usage.prefix or _literals(["*"], usage)):
        return
    listed = [method.rpartition(".")[2] for method in _literals(row.methods, usage)]
    if not listed and picked(row.methods, usage.arguments):
        listed = ["ANY"]  # they are computed
    for text in _texts(row, usage):
        first, _, rest = text.partition(" ")
        methods, path = ([first], rest.strip()) if first in _METHODS else (listed, text)  # `GET /orders`
        for method in methods or [row.method or usage.name]:
            yield f"route:{method.upper()} {_joined(usage.prefix, path)}"


def _joined(prefix: str, path: str) -> str:
    whole = f"{prefix.removesuffix('/')}/{path.removeprefix('/')}" if path else prefix
    return f"/{whole.removeprefix('/')}"
