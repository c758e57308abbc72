"""Terms: what one file can say about a value, to be settled once the other files are known.

A term is a postfix program in one string. Each token is a sign and perhaps a name, so that
`Store().open` is `$Store ( .open`. Local variables are replaced by their terms as the file is read.

A file's outline maps
    `name`, `Class.name`  to the term of a global or a member, after `=` if it is a variable or a field,
    `function()`          to the term of its result,
    `function(name)`      to the terms of what it hands the callback that it takes by this name or position,
    `function(*)`         to True, if it yields,
    `Class:`              to the terms of its bases,
    `Class:[]`            to the terms of instances of those bases that are given type arguments,
    `:name`               to the term of the pytest fixture of that name,
    `#!`                  to True, if it has a shebang or a `__main__` guard,
    `*`                   to the terms of the modules that it star-imports,
    `=`, `=name`          to True, if `__all__` is a plain list and for each name in it.
"""

import re
from collections.abc import Iterable

UNKNOWN = ""
VARIABLE = "="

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
ARGUMENT = "#"  # in a result: the call's first argument
TYPE_ARGUMENT = "%"  # `%0:Class`: what the receiver has for a generic class's first type parameter
FIXTURE = "X"

# Tokens that replace the top value.
ATTRIBUTE = "."
CALL = "("  # with the term of its first argument, commas for spaces
INSTANCE = "+"
TYPE = "t"
SUPER = "~"
ITEM = "["  # with the index, if it is a constant
ELEMENT = "e"  # what a loop over it gives
ENTER = "w"  # what `with` gives
DESCRIBED = "d"  # a class attribute, after its `__get__`
COMMON = "c"  # of instances of several classes, an instance of their nearest shared base
CALLBACK = "a"  # `akey:0`: the first parameter of the callback that a function takes as `key`
INJECTED = "y"  # what a function returns, or yields once
PREFIX = "p"  # a router, with what stands before its routes, quoted as in a URL

# Tokens that only end a reference.
KEYWORD = "k"  # a keyword in a call of the holder
STORED = "s"  # an attribute of `self` that is set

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
GENERIC = "g"  # an instance, then its type arguments

STARS = "*"
EXPORTS = "="
SCRIPT = "#!"

# Past these a value is unknown, which keeps the work linear in the size of the file.
MAX_CHARS = 600
MAX_ALTERNATIVES = 8
_MAX_ARGUMENT_CHARS = 60
_NESTED_ARGUMENT = re.compile(r"\([^ ]+")
_UNINFORMATIVE = frozenset({UNKNOWN, FOREIGN})


def result_key(function: str) -> str:
    return f"{function}()"


def parameter_key(function: str, parameter: str) -> str:
    return f"{function}({parameter})"


def yields_key(function: str) -> str:
    return parameter_key(function, "*")


def fixture_key(name: str) -> str:
    return f":{name}"


def generic_bases_key(class_: str) -> str:
    return f"{class_}:[]"


def bases_key(class_: str) -> str:
    return f"{class_}:"


def then(term: str, token: str) -> str:
    if term == FOREIGN:
        return FOREIGN if token[0] == ATTRIBUTE else UNKNOWN
    return f"{term} {token}" if term and len(term) < MAX_CHARS else UNKNOWN


def called(term: str, argument: str) -> str:
    """The term of a call's result. The argument is evaluated only if the result depends on it."""
    if not term or argument in _UNINFORMATIVE or len(argument) > _MAX_ARGUMENT_CHARS:
        return then(term, CALL)
    plain = _NESTED_ARGUMENT.sub(CALL, argument) if CALL in argument else argument
    return then(term, CALL + plain.replace(" ", ","))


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
