"""Working out what terms stand for, across files."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

from kg.scan.frameworks.table import table_for
from kg.scan.languages.inference.calls import Argument, Call
from kg.scan.languages.inference.terms import CONTAINER, GUARD, PROMISE, UNKNOWN, Op, Row, Term
from kg.scan.languages.inference.types import TooCostly, Types
from kg.scan.languages.inference.values import (
    LIBRARY,
    NOTHING,
    Declared,
    Foreign,
    Instance,
    Literal,
    Outside,
    Shape,
    Signature,
    Value,
    Values,
    Variable,
    is_small,
    options_of,
    substituted,
    union,
)
from kg.scan.project import Project


class Evaluator(Types):
    """A language gives it `look_up` and `module_member`, and may describe its own types in `library`."""

    ecosystem: ClassVar[str]  # its rows in the frameworks' table

    def __init__(self, project: Project, view: Hashable = None) -> None:
        """`view` is whatever of the linked file decides which declarations it sees."""
        super().__init__()
        self.project = project
        self.view = view

    @abstractmethod
    def look_up(self, path: str, op: str, text: str) -> Value | None:
        """What a name or an import means in a file."""

    def library(self) -> Mapping[str, object]:
        """The outline of the language's own types."""
        return {}

    def callable(self, value: Value | None) -> Value | None:
        """What a call of this value calls."""
        return value

    def loaded(self, value: Value | None) -> Value | None:
        """What a wrapper that is given this value stands for."""
        return value

    def outside_result(self, callee: Outside, argument: Callable[[int], Value | None]) -> Value | None:
        """What a wrapper or a service container gives back, by the frameworks' table."""
        holder, _, name = callee.name.rpartition(".")
        for row in table_for(self.ecosystem).rows("call", holder, name):
            if row.gives in ("same", "instance") and isinstance(row.target[0], int):
                given = argument(row.target[0])
                return self.loaded(given) if row.gives == "same" else self.instance(given)
        return None

    def outlined(self, home: str, key: str) -> Any:
        return self.library().get(key) if home == LIBRARY else self.project.entry(home, key)

    def form(self, home: str, name: str) -> str | None:
        form: str | None = self.outlined(home, f"form:{name}")
        return form

    def entry(self, home: str, key: str) -> Values:
        if (extract := self.outlined(home, key)) is None:
            return ()

        def evaluate() -> Values:
            # Its own count of steps, so that the result is the same whoever asks first.
            rows, terms = extract
            frame, steps, self.steps = Frame(self, home, rows), self.steps, 0
            try:
                return tuple(map(frame.value, terms))
            finally:
                self.steps = steps

        return self.project.memo((self.ecosystem, self.view, home, key), evaluate, (None,))


class Frame:
    """The rows of one file or of one outline entry, each evaluated at most once."""

    def __init__(self, evaluator: Evaluator, path: str, rows: Sequence[Row]) -> None:
        self.evaluator, self.path, self.rows = evaluator, path, rows
        self._values: dict[Term, Value | None] = {UNKNOWN: None}

    def settle(self, term: Term) -> Value | None:
        """The value of a reference. One that is too costly to follow is unknown."""
        self.evaluator.steps = 0
        try:
            return self.value(term)
        except (TooCostly, RecursionError):
            self._values[term] = None
            return None

    def value(self, term: Term) -> Value | None:
        if term not in self._values:
            op, text, parts = self.rows[term]
            if op in (Op.NAME, Op.IMPORT):
                value = self.evaluator.look_up(self.path, op, text)
            else:
                value = self._rules[op](self, text, parts)
            self._values[term] = value if is_small(value) else None
        return self._values[term]

    def _held(self, term: Term) -> Value | None:
        return self.evaluator.content(self.value(term))

    def _all(self, terms: Sequence[Term]) -> Values:
        return tuple(map(self._held, terms))

    def _instance(self, _: str, parts: Sequence[Term]) -> Value | None:
        return self.evaluator.instance(self.evaluator.callable(self.value(parts[0])), self._all(parts[1:]))

    def _signature(self, sorts: str, parts: Sequence[Term]) -> Value:
        listed, result, *parameters = parts
        variables = tuple(self.rows[variable][1] for variable in self.rows[listed][2])
        return Signature(sorts, self._all(parameters), self._held(result), variables)

    def _agreed(self, _: str, parts: Sequence[Term]) -> Value | None:
        values = [value for value in self._all(parts) if value != NOTHING]
        return values[0] if values and all(value == values[0] for value in values) else None

    def _type(self, _: str, parts: Sequence[Term]) -> Value | None:
        value = self._held(parts[0])
        if isinstance(value, Outside):
            return Outside(value.package, value.name, True, value.like)
        if any(isinstance(option, Declared) for option in options_of(value)):
            return next((substituted(*overload) for overload in self.evaluator.overloads(value)), None)
        return value

    def _code(self, _: str, parts: Sequence[Term]) -> Value | None:
        value = self._held(parts[0])
        is_code = isinstance(value, Declared) and self.evaluator.form(value.home, value.name) in (
            "function",
            "class",
        )
        return value if is_code else None

    def _awaited(self, _: str, parts: Sequence[Term]) -> Value | None:
        types = self.evaluator
        return union(
            types.argument(option, PROMISE, 0) if types.seen_as(option, LIBRARY, PROMISE) else option
            for option in options_of(self._held(parts[0]))
        )

    def _narrowed(self, _: str, parts: Sequence[Term]) -> Value | None:
        types, (guard, value) = self.evaluator, self._all(parts)
        wanted = types.argument(guard, GUARD, 0)
        if not isinstance(wanted, Instance):
            return union((value, wanted))
        passing = union(o for o in options_of(value) if types.seen_as(o, wanted.home, wanted.name))
        return passing or (wanted if wanted.home else union((value, wanted)))

    def _having(self, name: str, parts: Sequence[Term]) -> Value | None:
        literal = self.value(parts[1])
        return self._options_where(name, parts[0], lambda tag: literal in options_of(tag))

    def _lacking(self, name: str, parts: Sequence[Term]) -> Value | None:
        literal = self.value(parts[1])
        return self._options_where(name, parts[0], lambda tag: tag != literal)

    def _options_where(self, name: str, term: Term, fits: Callable[[Value | None], bool]) -> Value | None:
        """Those options of a union whose member fits. Where none or all do, the test has told nothing."""
        types, value = self.evaluator, self._held(term)
        options = types.alternatives(value)
        kept = [option for option in options if fits(types.content(types.member(option, name)))]
        return union(kept) if 0 < len(kept) < len(options) else value

    def _call(self, op: str, parts: Sequence[Term]) -> Call | None:
        types, (callee, given, *arguments) = self.evaluator, parts
        called = types.callable(self.value(callee))
        overloads = types.constructors(called) if op == Op.NEW else types.overloads(called)
        if not overloads:
            return None
        lazy = [Argument(partial(self._held, term), self.rows[term][0] == Op.SIGNATURE) for term in arguments]
        return Call(types, overloads, lazy, self._all(self.rows[given][2]))

    def _result(self, _: str, parts: Sequence[Term]) -> Value | None:
        types = self.evaluator
        callee, arguments = types.content(types.callable(self.value(parts[0]))), parts[2:]
        if isinstance(callee, Outside) and arguments:
            given = types.outside_result(
                callee, lambda index: self._held(arguments[min(index, len(arguments) - 1)])
            )
            if given:
                return given
        if call := self._call(Op.CALL, parts):
            return call.result()
        if isinstance(callee, Declared) and types.form(callee.home, callee.name) in ("class", "type"):
            return types.instance(callee)  # a conversion
        if isinstance(callee, Outside):
            return Foreign(callee.name)
        return callee if isinstance(callee, Foreign) else None

    def _new(self, _: str, parts: Sequence[Term]) -> Value | None:
        types = self.evaluator
        named = types.callable(self.value(parts[0]))
        held, call = types.content(named), self._call(Op.NEW, parts)
        made = call.result() if call else None
        if not isinstance(held, Declared | Outside):
            is_type = isinstance(named, Declared) and types.form(named.home, named.name) == "type"
            return made or (types.instance(named) if is_type else None)
        own = held.like if isinstance(held, Outside) else held
        if isinstance(made, Instance) and isinstance(own, Declared) and made.name == own.name:
            return types.instance(held, made.arguments)
        return types.instance(held, self._all(self.rows[parts[1]][2]))

    def _expected(self, index: str, parts: Sequence[Term]) -> Value | None:
        op, _, called = self.rows[parts[0]]
        call = self._call(op, called) if called else None
        return call.parameter(int(index), partial(self._held, parts[1])) if call else None

    def _parameter(self, index: str, parts: Sequence[Term]) -> Value | None:
        for signature, bindings in self.evaluator.overloads(self.value(parts[0])):
            if (parameter := signature.parameter(int(index))) is not None:
                return substituted(parameter, bindings)
        return None

    def _returned(self, _: str, parts: Sequence[Term]) -> Value | None:
        overloads = self.evaluator.overloads(self.value(parts[0]))
        return substituted(overloads[0][0].result, overloads[0][1]) if overloads else None

    _rules: ClassVar[Mapping[str, Callable[["Frame", str, Sequence[Term]], Value | None]]] = {
        Op.LOCAL: lambda self, name, _: Declared(self.path, name),
        Op.LIBRARY: lambda self, name, parts: Instance(LIBRARY, name, self._all(parts)),
        Op.LITERAL: lambda self, checksum, _: Literal(checksum),
        Op.NOTHING: lambda *_: NOTHING,
        Op.VARIABLE: lambda self, name, parts: Variable(name, self._held(parts[0])),
        Op.INSTANCE: _instance,
        Op.SIGNATURE: _signature,
        Op.SHAPE: lambda self, names, parts: Shape(tuple(names.split()), self._all(parts)),
        Op.UNION: lambda self, _, parts: union(self._all(parts)),
        Op.AGREED: _agreed,
        Op.MEMBER: lambda self, name, parts: self.evaluator.member(self.value(parts[0]), name),
        Op.CONTENT: lambda self, _, parts: self._held(parts[0]),
        Op.TYPE: _type,
        Op.CODE: _code,
        Op.ELEMENT: lambda self, _, parts: self.evaluator.element(self._held(parts[0])),
        Op.KEY: lambda self, _, parts: self.evaluator.argument(self._held(parts[0]), CONTAINER, 0),
        Op.AWAITED: _awaited,
        Op.NARROWED: _narrowed,
        Op.HAVING: _having,
        Op.LACKING: _lacking,
        Op.CALL: _result,
        Op.NEW: _new,
        Op.EXPECTED: _expected,
        Op.PARAMETER: _parameter,
        Op.RESULT: _returned,
    }
