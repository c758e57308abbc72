"""The term for a value that has a given annotation. Quotes are ignored, so strings need no second parse."""

import re
from collections.abc import Callable, Iterator, Mapping

from kg.scan.languages.python import terms as t
from kg.scan.languages.python.packages import is_standard

_TOKENS = re.compile(r"#.*|[^\W\d][\w.]*|\.\.\.|[][(),|]")
_TYPE_COMMENT = re.compile(rb"# ?type: *+(?!ignore\b)([^#\n]+)")
_PLAIN = frozenset(
    {"str", "int", "bool", "float", "bytes", "complex", "bytearray", "Literal", "LiteralString"}
)
_UNINFORMATIVE = frozenset({"None", "Any", "object", "NoReturn", "Never", "type", "Callable", "..."})
_TRANSPARENT = frozenset(
    "Optional Annotated Final ClassVar Required NotRequired ReadOnly InitVar Awaitable Mapped".split()  # noqa: SIM905
)
_SEQUENCES = frozenset(
    """list List set Set frozenset FrozenSet deque Deque Sequence MutableSequence AbstractSet MutableSet
    Collection Iterable Iterator Reversible Generator AsyncIterable AsyncIterator AsyncGenerator
    KeysView ValuesView ContextVar Queue SimpleQueue WeakSet""".split()  # noqa: SIM905
)
_MAPPINGS = frozenset(
    """dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict ChainMap
    MappingProxyType WeakKeyDictionary WeakValueDictionary""".split()  # noqa: SIM905
)
_CONTEXTS = frozenset(
    {"ContextManager", "AsyncContextManager", "AbstractContextManager", "AbstractAsyncContextManager"}
)
_OTHER_GENERICS = frozenset({"Union", "type", "Type", "tuple", "Tuple", "Callable", "Coroutine"})
GENERICS = _TRANSPARENT | _SEQUENCES | _MAPPINGS | _CONTEXTS | _OTHER_GENERICS


def type_comments(source: bytes) -> dict[int, str]:
    """The text of each `# type:` comment, by the byte at which the code before it ends."""
    found = {}
    for comment in _TYPE_COMMENT.finditer(source):
        end = comment.start()
        while end and source[end - 1] in b" \t\r\n":
            end -= 1
        found[end] = comment[1].decode("utf-8", "replace").strip()
    return found


class Annotation:
    """Reads one annotation. `own_class` is what `Self` means, and `top_level` holds the module's names."""

    def __init__(
        self, text: str, lookup: Callable[[str], str], own_class: str, top_level: Mapping[str, str]
    ) -> None:
        self._tokens: Iterator[str] = (token for token in _TOKENS.findall(text) if token[0] != "#")
        self._next = next(self._tokens, "")
        self._lookup = lookup
        self._own_class = own_class
        self._top_level = top_level

    def _take(self) -> str:
        token, self._next = self._next, next(self._tokens, "")
        return token

    def term(self) -> str:
        """Reads up to the next comma or closing bracket."""
        alternatives = []
        while self._next not in ("", ",", "]", ")"):
            token = self._take()
            if token in ("[", "("):
                inner = self._arguments()
                alternatives.append(t.either(inner) if token == "(" else t.UNKNOWN)
            elif token not in ("|", "None"):
                alternatives.append(self._named(token))
        return t.either(alternatives)

    def parameters(self) -> list[str]:
        """One term for each type in `(int, Store)`."""
        return self._arguments() if self._take() == "(" and self._next not in (")", "...") else []

    def _arguments(self) -> list[str]:
        arguments = [self.term()]
        while self._take() == ",":
            if self._next not in ("]", ")"):
                arguments.append("..." if self._next == "..." and self._take() else self.term())
        return arguments

    def _named(self, dotted: str) -> str:
        opener = self._take() if self._next in ("[", "(") else ""
        arguments = self._arguments() if opener else []
        head, *attributes = dotted.split(".")
        name = attributes[-1] if attributes else head or dotted
        if opener == "(":
            return t.UNKNOWN
        if arguments and name in GENERICS:
            generic = _generic(name, arguments)
            is_namesake = (name in _SEQUENCES or name in _MAPPINGS) and self._may_be_own(head)
            return t.either([generic, self._instance(head, attributes)]) if is_namesake else generic
        if name in _PLAIN:
            return t.FOREIGN
        if name in _UNINFORMATIVE or name in _TRANSPARENT:
            return t.UNKNOWN
        if name == "Self":
            return t.self_of(self._own_class) if self._own_class else t.UNKNOWN
        instance = self._instance(head, attributes)
        is_given_types = instance and any(
            argument not in (t.UNKNOWN, t.FOREIGN, "...") for argument in arguments
        )
        if is_given_types and "..." not in arguments:
            return generic if (generic := t.wrap(t.GENERIC, instance, *arguments)) != t.FOREIGN else instance
        return instance

    def _may_be_own(self, name: str) -> bool:
        """Whether a name such as `Queue` or `Collection` may be a class of the project."""
        term = self._top_level.get(name, "")
        if term.startswith(t.IMPORT):
            return not is_standard(term[1:].partition(" ")[0].partition(".")[0])
        return term.startswith(t.CLASS)

    def _instance(self, head: str, attributes: list[str]) -> str:
        term = self._lookup(head)
        for attribute in attributes:
            term = t.then(term, t.ATTRIBUTE + attribute)
        return t.then(term, t.INSTANCE)


def _generic(name: str, given: list[str]) -> str:
    arguments = [t.UNKNOWN if argument == "..." else argument for argument in given]
    if name in _TRANSPARENT:
        return arguments[0]
    if name in _SEQUENCES or (name.lower() == "tuple" and given[-1] == "..."):
        return t.wrap(t.SEQUENCE, arguments[0])
    if name in _MAPPINGS:
        return t.wrap(t.MAPPING, arguments[0], arguments[-1])
    if name in _CONTEXTS:
        return t.wrap(t.CONTEXT, arguments[0])
    if name == "Union":
        return t.either(arguments)
    if name == "Callable":
        return t.wrap(t.CALLABLE, arguments[-1])
    if name == "Coroutine":
        return arguments[-1]
    return t.wrap(t.TUPLE, *arguments) if name.lower() == "tuple" else t.then(arguments[0], t.TYPE)
