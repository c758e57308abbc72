"""Terms: what one file can say about a value, to be settled once the other files are known.

A term is a postfix program in one string. Each token is a sign and perhaps a name, so that
`Store().open` is `$Store ( .open`. Local variables are replaced by their terms as the file is read.

A file's outline maps
    `name`, `Class.name`  to the term of a global or a member,
    `function()`          to the term of its result,
    `Class:`              to the terms of its bases,
    `#!`                  to True, if it has a shebang or a `__main__` guard,
    `*`                   to the terms of the modules that it star-imports,
    `=`, `=name`          to True, if `__all__` is a plain list and for each name in it.
"""

from collections.abc import Iterable

UNKNOWN = ""

# Tokens that push a value.
BLANK = "?"  # an unknown operand
FOREIGN = "!"  # an object of a builtin or outside type
GLOBAL = "$"
UNBOUND = "^"  # a name that the file has not bound: a star import's, or a builtin
IMPORT = "@"
CLASS = "C"
FUNCTION = "F"
PROPERTY = "P"
RECEIVER = "&"  # `cls`: the named class, or the subclass through which the code was reached

# Tokens that replace the top value.
ATTRIBUTE = "."
CALL = "("
INSTANCE = "+"
TYPE = "t"
SUPER = "~"
ITEM = "["  # with the index, if it is a constant
ELEMENT = "e"  # what a loop over it gives
ENTER = "w"  # what `with` gives
DESCRIBED = "d"  # a class attribute, after its `__get__`
COMMON = "c"  # of instances of several classes, an instance of their nearest shared base

# Tokens that combine the top two.
EITHER = "|"
OTHERWISE = "o"  # the first if it is known, else the second
NARROW = "n"  # the first, where `isinstance` holds for the second
EXCLUDE = "x"  # the first, where it does not

# Tokens that wrap as many values as their number says.
SEQUENCE = "L"
TUPLE = "T"
MAPPING = "M"
CALLABLE = "R"  # an unknown function, with what it returns
CLOSURE = "K"  # likewise, for a function that is known not to be a symbol
CONTEXT = "W"

STARS = "*"
EXPORTS = "="
SCRIPT = "#!"

# Past these a value is unknown, which keeps the work linear in the size of the file.
MAX_CHARS = 600
MAX_ALTERNATIVES = 8
_UNINFORMATIVE = frozenset({UNKNOWN, FOREIGN})


def result_key(function: str) -> str:
    return f"{function}()"


def bases_key(class_: str) -> str:
    return f"{class_}:"


def then(term: str, token: str) -> str:
    if term == FOREIGN:
        return FOREIGN if token[0] == ATTRIBUTE else UNKNOWN
    return f"{term} {token}" if term and len(term) < MAX_CHARS else UNKNOWN


def combine(first: str, second: str, sign: str) -> str:
    if len(first) + len(second) > MAX_CHARS:
        return UNKNOWN
    return f"{first or BLANK} {second or BLANK} {sign}"


def otherwise(first: str, second: str) -> str:
    if not first or not second or first == second:
        return first or second
    return combine(first, second, OTHERWISE) or second


def either(terms: Iterable[str]) -> str:
    distinct = dict.fromkeys(terms)
    if len(distinct) > 1:
        distinct.pop(FOREIGN, None)
        distinct.pop(UNKNOWN, None)
    if not distinct or len(distinct) > MAX_ALTERNATIVES:
        return UNKNOWN
    term, *others = distinct
    for other in others:
        term += f" {other} {EITHER}"
    return term if len(term) <= MAX_CHARS else UNKNOWN


def wrap(sign: str, *parts: str) -> str:
    if _UNINFORMATIVE.issuperset(parts) or sum(map(len, parts)) > MAX_CHARS:
        return UNKNOWN if sign in (CALLABLE, CONTEXT) else FOREIGN
    return f"{' '.join(part or BLANK for part in parts)} {sign}{len(parts)}"


def self_of(class_: str) -> str:
    return f"{RECEIVER}{class_} {INSTANCE}"
