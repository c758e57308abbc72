"""What the standard library's containers and functions give, so that a chain can go on through them.

Each language has a text file in this folder. A line at the margin is a type, with its bases after `:`.
An indented line is members of the type above, their parameters if those matter, and their result:

    List<E>: Collection<E>
        get remove -> E
        sort(Fn<E,E,int>)

A single capital is a type parameter, and `This` the receiver's type. The members of `*` are functions that
need no receiver, and those of `Any` are every value's. `include` reads another file first, and `from` lists
the namespaces in which these names mean what the file says. A last parameter with `...` repeats.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.found import Found, Member, Name, Unsettled, Variable, key_of, substituted
from kg.scan.languages.scoped.records import Chain, Overload, Step

ROOT_TYPES = frozenset({"Any", "AnyRef", "Object", "object"})
_MEMBERS = re.compile(r"\s+(?P<names>[^(]+?)(?:\((?P<parameters>.*)\))?(?: -> (?P<result>.+))?")


class _Described(NamedTuple):
    variables: Sequence[str]
    bases: list[Chain]
    members: dict[str, list[Overload]]


def _types(text: str) -> list[Chain]:
    """The types of a list such as `Map<K,V>, int`."""
    levels: list[list[Step]] = [[]]
    for token in re.findall(r"[\w`]+|[<>]", text):
        if token == "<":
            levels.append([])
        elif token == ">":
            arguments = tuple((step,) for step in levels.pop())
            levels[-1][-1] = levels[-1][-1]._replace(types=arguments)
        elif token == "This":
            levels[-1] += records.OWN_TYPE
        else:
            levels[-1].append(Step(token, records.VARIABLE if len(token) == 1 else records.BUILT_IN))
    return [(step,) for step in levels[0]]


def value(chain: Chain) -> Found:
    """What a type in one of these files stands for."""
    step = chain[0]
    if step.mode == records.BUILT_IN:
        return Name((step.name,), is_value=True, arguments=tuple(map(value, step.types)))
    return Variable(step.name) if step.mode == records.VARIABLE else Unsettled()


class Library:
    """One language's standard library, as far as it is described."""

    def __init__(self, language: str) -> None:
        self.types: dict[str, _Described] = {}
        self._namespaces: list[str] = []
        self._lines: dict[str, list[Found]] = {}
        if language:
            self._read(language)

    def _read(self, language: str) -> None:
        described = _Described((), [], {})
        for line in Path(__file__).with_name(f"{language}.txt").read_text(encoding="utf-8").splitlines():
            first, _, rest = line.partition(" ")
            if first == "include":
                self._read(rest)
            elif first == "from":
                self._namespaces += [f"{namespace}." for namespace in rest.split()]
            elif members := _MEMBERS.fullmatch(line):
                for name in members["names"].split():
                    described.members.setdefault(name, []).append(_overload(members, described))
            elif first and first != "#":
                head, _, bases = line.partition(":")
                name, *variables = re.findall(r"[\w`*]+", head)
                described = self.types.setdefault(name, _Described(variables, [], {}))
                described.bases.extend(_types(bases))

    def describes(self, name: Name) -> bool:
        dotted = name.readings[-1]
        is_standard = "." not in dotted or not name.imported or dotted.startswith(tuple(self._namespaces))
        return is_standard and key_of(name) in self.types

    def ancestors(self, name: Name) -> Iterator[Name]:
        """An outside type and those that it descends from, nearest first."""
        yield name
        if self.describes(name):
            bindings = dict(zip(self.types[key_of(name)].variables, name.arguments, strict=False))
            for declared in self._line(key_of(name)):
                if isinstance(
                    base := substituted(declared, bindings), Name
                ):  # a bare parameter may be one too
                    yield from self.ancestors(base) if isinstance(declared, Variable) else [base]

    def _line(self, key: str) -> list[Found]:
        if key not in self._lines:
            line, seen = [value(base) for base in self.types[key].bases], {key}
            for base in line:  # which grows
                if isinstance(base, Name) and key_of(base) not in seen and key_of(base) in self.types:
                    seen.add(key_of(base))
                    described = self.types[key_of(base)]
                    bindings = dict(zip(described.variables, base.arguments, strict=False))
                    line += [substituted(value(each), bindings) for each in described.bases]
            self._lines[key] = line
        return self._lines[key]

    def member(self, key: str, step: Step) -> Member | None:
        """A member that a type has itself, with its other overloads as rivals."""
        overloads = self.types[key].members.get(step.name, ()) if key in self.types else ()
        name = f"{key}.{step.name}"
        fitting = [
            Member(name, "", each, True, False)
            for each in overloads
            if each.accepts(step._replace(labels=""))
        ]
        return fitting[0]._replace(rivals=tuple(fitting[1:])) if fitting else None


def _overload(line: re.Match[str], described: _Described) -> Overload:
    listed = line["parameters"]
    parameters = _types(listed or "")
    is_open = listed is None or listed.endswith("...")
    letters = dict.fromkeys(re.findall(r"\b[A-Z]\b", f"{listed} {line['result']}"))
    return Overload(
        "",
        "",
        _types(line["result"])[0] if line["result"] else records.UNKNOWN,
        fewest=max(0, len(parameters) - 1) if is_open else len(parameters),
        most=records.MANY if is_open else len(parameters),
        parameters=parameters,
        variables=[letter for letter in letters if letter not in described.variables],
    )


@cache
def library(language: str) -> Library:
    return Library(language)
