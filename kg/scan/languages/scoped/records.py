"""What a file's outline and references hold. All of it is stored as JSON, so records come back as lists.

Outline keys are `rules`, `scope:KEY`, and `type:`, `function:` or `value:` with a full dotted name.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# How a step uses its name.
NAME = "name"
CALL = "call"
TYPE = "type"  # this mode and the next five hold a whole dotted name
NEW = "new"
BASE = "base"
IMPORT = "import"
WILDCARD = "wildcard"
MODULE = "module"  # an import that can name nothing but a module
INCLUDE = "include"  # this mode and the next hold a file's path or URI
LIBRARY = "library"
SELF = "self"  # `this` or `super`
OPAQUE = "opaque"  # an expression whose type is not written down

ANY_COUNT = -1
MANY = 255
ANY_RECEIVER = "*"


class Step(NamedTuple):
    """One link of a chain such as `till.drawer().open(1)`. Line 0 marks a step that a variable stands for."""

    name: str
    mode: str = NAME
    arguments: int = ANY_COUNT
    labels: str = ""  # Swift's argument labels, with spaces between
    line: int = 0


Chain = Sequence[Step]
UNKNOWN: Chain = (Step("", OPAQUE),)


class Reference(NamedTuple):
    """A chain in the code of the symbol `owner`, or of the file if that is ""."""

    scope: str
    owner: str
    steps: Chain


def chain(stored: Iterable[Step]) -> Chain:
    """A chain that came back from JSON, with its steps named again."""
    return [Step(*step) for step in stored]


def typed(dotted: str) -> Chain:
    """A value of the named type."""
    return (Step(dotted, TYPE),) if dotted else UNKNOWN


def join(prefix: str, name: str) -> str:
    return f"{prefix}.{name}" if prefix and name else prefix or name


def plain(dotted: str) -> str:
    """A name without the counts of type parameters that tell C#'s ``List`1`` from `List`."""
    return ".".join(part.partition("`")[0] for part in dotted.split(".")) if "`" in dotted else dotted


class Rules(NamedTuple):
    """Where the languages of one platform differ."""

    relative_names: bool = False  # a dotted name may start at an enclosing namespace
    chained_imports: bool = False  # an import may start at an earlier import
    calls_construct: bool = False  # `Till()` needs no `new`
    names_call: bool = False  # `till.total` calls a method
    extensions: bool = False  # a method may be defined outside its type
    inherited_last: bool = False  # a top-level name hides an inherited member
    absolute_names: bool = False  # the reader writes each type's name in full, and no name implies `this`
    ignores_case: bool = False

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
    bases: Sequence[str] = ()
    # partial, extension, private, expected (Kotlin's `expect`), facade (a Kotlin file as Java sees it)
    flags: Sequence[str] = ()
    companion: str = ""


class Overload(NamedTuple):
    """How one function can be called and what it gives. A value has only a `scope` and a `result`."""

    symbol: str  # "" where the body is elsewhere
    scope: str
    result: Chain = UNKNOWN
    fewest: int = 0
    most: int = MANY
    labels: str = ""
    receiver: str = ""  # the type that an extension function extends
    # private, expected, constant (of a C# enum), declared (a C prototype), unnamed (a C# extension method),
    # constructor (Dart's named ones)
    flags: Sequence[str] = ()

    def accepts(self, step: Step) -> bool:
        if step.arguments == ANY_COUNT:
            return True
        return self.fewest <= step.arguments <= self.most and {*step.labels.split()} <= {*self.labels.split()}
