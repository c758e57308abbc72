"""The rows that say what a framework makes of a call, a decorator, a subscript, a member or a file."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

# An annotation or attribute is a decorator. `index` is `holder["KEY"]` and `member` is `holder.KEY`.
Construct = Literal["call", "decorator", "index", "member", "file"]
# Picks arguments: by position (-1 is the last), by keyword, or "*" for all.
Picks = Sequence[int | str]


class Row(NamedTuple):
    """One piece of wiring. A file has an array of tables for each value of `gives`.

    route     the target `realizes` `route:METHOD /text`
    prefix    the text stands before the path of each route that is added to the result, or in the class
    env       the subject `reads` `env:text`
    edge      a fact with `verb`, from the subject to the target
    same      the result is the target itself: a wrapped or lazy component, a proxy
    instance  the result is an instance of the target: a service container, injection
    members   the class gains `members`, for each field or each text
    """

    gives: str
    on: Construct
    names: Sequence[str]  # the last name of the callee or decorator, or an exported symbol's; "*" for any
    of: Sequence[str] = ("*",)  # globs on the full name of what holds it: a module, or a value's class
    text: Picks = (0,)  # the first of these that is a literal, or a list of literals
    fits: str = ""  # a regular expression that the text must start with; its group, if any, is the text
    drop: str = ""  # a regular expression for the parts of the text to leave out
    template: str = "{}"  # what the text becomes
    optional: bool = False  # with no such argument, the text is empty
    chained: bool = False  # it applies only after a prefix, and with no literal of its own
    target: Picks = ()  # none: what is decorated or exported. "holder": the value that the method is of
    target_named: str = ""  # the target is a literal; put in this template, it is looked up by the reader
    method: str = ""  # by default the name, in capitals
    methods: Picks = ()  # an argument that lists them, and overrides `method`
    verb: str = "calls"
    members: Sequence[str] = ()  # `{name}` is as written, `{Name}` has a capital first letter

    def texts(self, literals: Iterable[str]) -> Iterator[str]:
        """What this row makes of the literals that fit it."""
        for literal in literals:
            if fitting := re.match(self.fits or "(?s).*", literal):
                text = fitting[1] if fitting.lastindex else literal
                yield self.template.replace("{}", re.sub(self.drop, "", text))


class Table:
    """One ecosystem's rows, by name."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._by_name: dict[str, list[Row]] = {}
        for row in rows:
            for name in row.names:
                self._by_name.setdefault(name, []).append(row)

    def wants(self, name: str) -> bool:
        """Whether some row has this last name: the cheap test of what `parse` should keep."""
        return name in self._by_name

    def named(self, name: str) -> Sequence[Row]:
        """The rows with this last name, whatever holds it."""
        return self._by_name.get(name, ())

    def rows(self, on: Construct, holder: str, name: str, gives: str = "") -> list[Row]:
        """The rows that apply. `holder` is "" if it is unknown, which only `of = ["*"]` takes."""
        return [
            row
            for row in (*self._by_name.get(name, ()), *self._by_name.get("*", ()))
            if row.on == on and gives in ("", row.gives) and any(fnmatchcase(holder, of) for of in row.of)
        ]


@cache
def table_for(ecosystem: str) -> Table:
    """The rows of `ECOSYSTEM.toml` in this folder."""
    data = tomllib.loads(Path(__file__).with_name(f"{ecosystem}.toml").read_text(encoding="utf-8"))
    return Table(Row(gives, **fields) for gives, rows in data.items() for fields in rows)
