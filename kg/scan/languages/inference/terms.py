"""Terms: what one file can tell of an expression or a type, written down to be evaluated later.

A file's terms are rows of one table, and a term is its row's number, so what is shared is stored and
evaluated once. A type's term stands for a value of that type.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from kg.model import limits

Term = int
UNKNOWN: Term = 0

# Types that the evaluator knows in every language. A container has a type of key and one of element.
CONTAINER, PROMISE, GUARD = "Container", "Promise", "Guard"
# The type variable that stands for a method's receiver, and the member that `new` calls.
THIS, CONSTRUCT = "this", "<new>"
# One of these for each parameter makes a signature's text.
REQUIRED, OPTIONAL, REST = "!", "?", "*"


class Op(StrEnum):
    """What a row means. Each comment gives its text, then its parts."""

    UNKNOWN = ""
    LOCAL = "local"  # a declaration of this file
    NAME = "name"  # a name for the language to look up
    IMPORT = "import"  # a module's specifier
    LIBRARY = "library"  # a type of the language's own; its type arguments
    LITERAL = "literal"  # a checksum of a string, which tells overloads apart
    NOTHING = "nothing"  # `null`, which adds nothing to a union
    VARIABLE = "variable"  # a type variable's name; its bound
    INSTANCE = "instance"  # none; a type's name, then its type arguments
    SIGNATURE = "signature"  # the parameters' sorts; a tuple of type variables, the result, the parameters
    SHAPE = "shape"  # the fields' names, between spaces; the fields
    UNION = "union"  # none; the options
    AGREED = "agreed"  # none; values that count only if they are all the same
    MEMBER = "member"  # the member's name; its owner
    CONTENT = "content"  # none; a variable or field, for what it holds
    TYPE = "type"  # none; a value, which stops being any one function
    CODE = "code"  # none; a value, which counts only if it is one function or class
    ELEMENT = "element"  # none; a container
    KEY = "key"  # none; a container
    AWAITED = "awaited"  # none; a promise, or any other value
    NARROWED = "narrowed"  # none; a guard's result, and the value that passed it
    HAVING = "having"  # a member's name; a union, and the literal that the member equals
    LACKING = "lacking"  # as for `HAVING`, where the member does not equal it
    CALL = "call"  # none; the callee, a tuple of type arguments, then the arguments
    NEW = "new"  # as for a call
    EXPECTED = "expected"  # an argument's index; the call, and the type that is expected of its result
    PARAMETER = "parameter"  # an index; a function
    RESULT = "result"  # none; a function


# These say something even when their first part is unknown.
_NEED_NO_OWNER = {Op.LIBRARY, Op.VARIABLE, Op.SIGNATURE, Op.SHAPE, Op.UNION, Op.NARROWED, Op.MEMBER}


class Row(NamedTuple):
    op: str
    text: str
    parts: Sequence[Term]


class Extract(NamedTuple):
    """Some terms with just the rows that they need, numbered afresh: no other code changes them."""

    rows: Sequence[Row]
    terms: Sequence[Term]


def class_variable(index: int) -> str:
    """A type's own variables go by position, since each `impl` or receiver may name them differently."""
    return f"#{index}"


class Terms:
    """One file's table."""

    def __init__(self) -> None:
        self.rows = [Row(Op.UNKNOWN, "", ())]
        self._heights = [0]
        self._numbers: dict[Row, Term] = {}

    def add(self, op: Op, text: str = "", *parts: Term) -> Term:
        if parts and not parts[0] and op not in _NEED_NO_OWNER:
            return UNKNOWN
        row = Row(op, text, parts)
        if known := self._numbers.get(row):
            return known
        height = 1 + max((self._heights[part] for part in parts), default=0)
        if height > limits.TERM_HEIGHT:
            return UNKNOWN
        self._numbers[row] = len(self.rows)
        self.rows.append(row)
        self._heights.append(height)
        return len(self.rows) - 1

    def of(self, op: Op, *parts: Term) -> Term:
        return self.add(op, "", *parts)

    def member(self, owner: Term, name: str) -> Term:
        return self.add(Op.MEMBER, name, owner)

    def content(self, term: Term) -> Term:
        may_be_variable = self.rows[term].op in (Op.LOCAL, Op.NAME, Op.MEMBER)
        return self.of(Op.CONTENT, term) if may_be_variable else term

    def container(self, element: Term, key: Term = UNKNOWN) -> Term:
        return self.add(Op.LIBRARY, CONTAINER, key, element)

    def union(self, options: Iterable[Term]) -> Term:
        distinct = list(dict.fromkeys(options))
        return distinct[0] if len(distinct) == 1 else self.of(Op.UNION, *distinct)

    def shape(self, fields: dict[str, Term]) -> Term:
        return self.add(Op.SHAPE, " ".join(fields), *fields.values())

    def tuple(self, items: Iterable[Term]) -> Term:
        return self.shape({str(index): item for index, item in enumerate(items)})

    def signature(
        self, sorts: str, parameters: Iterable[Term], result: Term, variables: Iterable[Term]
    ) -> Term:
        return self.add(Op.SIGNATURE, sorts, self.tuple(variables), result, *parameters)

    def call(self, callee: Term, arguments: Iterable[Term] = (), types: Iterable[Term] = ()) -> Term:
        return self.of(Op.CALL, callee, self.tuple(types), *arguments)

    def extract(self, terms: Sequence[Term], most_rows: int | None = None) -> Extract:
        """Past `most_rows`, the parts furthest from the terms are unknown."""
        order = list(dict.fromkeys((UNKNOWN, *terms)))
        numbers = {term: number for number, term in enumerate(order)}
        for term in order:
            for part in self.rows[term].parts:
                if part not in numbers and (most_rows is None or len(order) < most_rows):
                    numbers[part] = len(order)
                    order.append(part)
        rows = [
            Row(op, text, [numbers.get(part, UNKNOWN) for part in parts])
            for op, text, parts in map(self.rows.__getitem__, order)
        ]
        return Extract(rows, [numbers[term] for term in terms])
