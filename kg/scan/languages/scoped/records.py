"""What a file's outline and references hold. All of it is stored as JSON, so records come back as lists.

Outline keys are `rules`, `scope:KEY`, and `type:`, `function:` or `value:` with a full dotted name.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kg.scan.frameworks.table import Construct

# How a step uses its name.
NAME = "name"
CALL = "call"
FUNCTION = "function"  # a function that is named, and not called
TYPE = "type"  # this mode and the next five hold a whole dotted name
NEW = "new"
BASE = "base"
IMPORT = "import"
WILDCARD = "wildcard"
MODULE = "module"  # an import that can name nothing but a module
INCLUDE = "include"  # this mode and the next hold a file's path or URI
LIBRARY = "library"
SELF = "self"  # `this` or `super`
OPAQUE = "opaque"  # an expression whose type cannot be told

# Steps that only carry a value. None gives an edge.
VARIABLE = "variable"  # a type parameter, whose `types` are its bounds
BUILT_IN = "built-in"  # a type that the language has syntax for, so that no definition can hide it
LOCAL_TYPE = "local type"  # a class inside a function, by its key in the outline
EITHER = "either"  # one of its `values`
EXPECTED = "expected"  # the type that the code around the reference numbered `arguments` asks of it
LAMBDA = "lambda"  # a function with `arguments` parameters. It gives its one value, or the chain before it
PARAMETER = "parameter"  # of the function before it, by position
RECEIVER = "receiver"  # what `this` is in that function
RETURNED = "returned"  # what that function gives
WRAPPED = "wrapped"  # the built-in type of its name, with the value before it as its argument
THROUGH = "through"  # what an operator such as `->` gives, or the value itself if it has none

# Built-in types. A function's type arguments are its parameters and then its result.
FUNCTION_TYPE = "Fn"
RECEIVER_FUNCTION_TYPE = "ReceiverFn"  # with its receiver first
ARRAY = "Array"
CLASS = "Class"  # the type of `Till.class`
NULL = "null"

AS_FUNCTION = (
    "()"  # the member that holds the function type of a delegate, or of an interface with one method
)
EACH = "each"  # the implied member that gives what a loop takes from a collection
ANY_COUNT = -1
MANY = 255


class Step(NamedTuple):
    """One link of a chain such as `till.drawer().open(1)`. A step that the code does not spell has line 0."""

    name: str
    mode: str = NAME
    arguments: int = ANY_COUNT
    labels: str = ""  # Swift's argument labels, with spaces between
    line: int = 0
    types: Sequence[Chain] = ()  # its type arguments
    values: Sequence[Value] = ()  # its arguments


Chain = Sequence[Step]
Value = int | Chain  # a number is that of a reference in the same file
UNKNOWN: Chain = (Step("", OPAQUE),)
THIS: Chain = (Step("this", SELF),)
OWN_TYPE: Chain = (Step("this", VARIABLE),)  # a result that has the type of the receiver, whatever that is


class Reference(NamedTuple):
    """A chain in the code of the symbol `owner`: "" for the file, and None if only its value matters."""

    scope: str
    owner: str | None
    steps: Chain
    expected: Chain = ()  # the type of the variable or result that it is given to


class Given(NamedTuple):
    """An argument that a framework may read."""

    keyword: str
    texts: Sequence[str]
    reference: int = -1


class FrameworkUse(NamedTuple):
    """A call, annotation or subscript whose name is in the table of frameworks."""

    on: Construct
    reference: int
    step: int
    arguments: Sequence[Given]
    span: Sequence[int]  # the bytes that a prefix of routes would cover
    is_on_type: bool = False


class References(NamedTuple):
    """All that a file's `link` needs."""

    chains: Sequence[Reference]
    framework_uses: Sequence[FrameworkUse]


def chain(stored: Iterable[Step]) -> Chain:
    """A chain that came back from JSON, with its steps named and hashable again."""
    return tuple(
        Step(
            name,
            mode,
            arguments,
            labels,
            line,
            tuple(map(chain, types)) if types else (),
            tuple(each if isinstance(each, int) else chain(each) for each in values) if values else (),
        )
        for name, mode, arguments, labels, line, types, values in stored
    )


def typed(dotted: str, *arguments: Chain) -> Chain:
    """A value of the named type."""
    return (Step(dotted, TYPE, types=arguments),) if dotted else UNKNOWN


def built_in(name: str, *arguments: Chain) -> Chain:
    return (Step(name, BUILT_IN, types=arguments),)


def either(*values: Value) -> Chain:
    return (Step("", EITHER, values=values),)


def implied(value: Chain, member: str) -> Chain:
    """The result of a call that the syntax makes unasked, as a subscript or a loop does."""
    return (*value, Step(member, CALL))


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name


def plain(dotted: str) -> str:
    """A name without the counts of type parameters that tell C#'s ``List`1`` from `List`."""
    return ".".join(part.partition("`")[0] for part in dotted.split(".")) if "`" in dotted else dotted


class Rules(NamedTuple):
    """Where the languages of one platform differ."""

    language: str = ""  # names its file in `standard/`
    relative_names: bool = False  # a dotted name may start at an enclosing namespace
    chained_imports: bool = False  # an import may start at an earlier import
    calls_construct: bool = False  # `Till()` needs no `new`
    names_call: bool = False  # `till.total` calls a method
    extensions: bool = False  # a method may be defined outside its type
    inherited_last: bool = False  # a top-level name hides an inherited member
    absolute_names: bool = False  # the reader writes each type's name in full, and no name implies `this`
    ignores_case: bool = False
    functions_are_values: bool = False  # a bare name may mean a function, and a call a field
    exact_arguments: bool = False  # no value converts to another class unasked
    implicit_receivers: bool = False  # a lambda may have a `this` that it does not spell
    own_companions: bool = False  # `Till.open()` does not look in the companions of its bases

    def key(self, name: str) -> str:
        """A name as outlines spell it."""
        return name.lower() if self.ignores_case else name


class Import(NamedTuple):
    alias: str  # "" for a wildcard
    target: str
    hidden: Sequence[str] = ()


class Scope(NamedTuple):
    """Where names are looked up, before they are in its parent. The file's own has the key ""."""

    parent: str | None
    namespace: str | None = None
    type: str = ""
    receiver: Chain = ()  # what `this` is in an extension, read in the parent scope
    imports: Sequence[Import] = ()


class TypeRecord(NamedTuple):
    symbol: str  # "" for a local or anonymous type
    scope: str  # where its bases are looked up
    bases: Sequence[Chain] = ()
    # partial, extension, private, expected (Kotlin's `expect`), facade (a Kotlin file as Java sees it)
    flags: Sequence[str] = ()
    companion: str = ""
    variables: Sequence[str] = ()  # its type parameters


class Overload(NamedTuple):
    """How one function can be called and what it gives. A value has only a `scope` and a `result`."""

    symbol: str  # "" where the body is elsewhere
    scope: str
    result: Chain = UNKNOWN
    fewest: int = 0
    most: int = MANY
    labels: str = ""
    receiver: Chain = ()  # the type that an extension function extends
    # private, expected, constant (of a C# enum), declared (a C prototype), unnamed (a C# extension method),
    # constructor (no bare name means it), accessor (its symbol is a field's)
    flags: Sequence[str] = ()
    parameters: Sequence[Chain] = ()  # their types. For one that takes many arguments, that of each
    variables: Sequence[str] = ()  # its type parameters

    def accepts(self, step: Step) -> bool:
        if step.arguments == ANY_COUNT:
            return True
        return self.fewest <= step.arguments <= self.most and {*step.labels.split()} <= {*self.labels.split()}
