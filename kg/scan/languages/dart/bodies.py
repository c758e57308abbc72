"""The calls in one Dart declaration. Its locals hold throughout it, which can only lose edges."""

from collections.abc import Iterator
from typing import Any

from kg.scan.languages.dart.tokens import Tokens, is_name

# A name after one of these is used, not declared; one of these before `(` is no call.
_KEYWORDS = frozenset(
    """
    as assert async await case catch const do else final for if in is late new on return rethrow switch sync
    throw try var void when while yield Function
    """.split()  # noqa: SIM905
)
_DECLARING = frozenset({"final", "var", "const", "late", "void"})
_AFTER_A_DECLARED_NAME = frozenset({"=", ";", ",", "(", ")", "]", "}", ":", "=>", "&", "in", "when"})
_TESTS = frozenset({"if", "while", "switch", "for"})
_DOTS = (".", "?.", "..", "?..")
_LONGEST_CHAIN = 3  # prefix.Class.member


def type_before(tokens: Tokens, name: int) -> list[str]:
    """The class that a variable is declared with or first given: `Till t`, or `final t = Till();`."""
    index = name - 1 - (tokens[name - 1] == "?")
    if tokens[index] == ">" and index in tokens.partner:
        index = tokens.partner[index] - 1
    if tokens[index] in _DECLARING and tokens[name + 1] == "=":
        index = name + 2 + (tokens[name + 2] in ("const", "new"))
        index += 2 * (tokens[index + 1] == ".")
        opener = tokens.after(index + 1) if tokens[index + 1] == "<" else index + 1
        if tokens[opener] != "(" or tokens[tokens.after(opener)] not in (";", ".."):
            return []
    if not is_name(tokens[index]) or not tokens[index].lstrip("_$")[:1].isupper():
        return []
    return [tokens[index - 2], tokens[index]] if tokens[index - 1] == "." else [tokens[index]]


def _is_declared(tokens: Tokens, index: int) -> bool:
    """Whether the name here follows a type, and so declares something."""
    following = tokens.after(index + 1) if tokens[index + 1] == "<" else index + 1
    if tokens[following] not in _AFTER_A_DECLARED_NAME:
        return False
    before = index - 1
    if tokens[before] == "?" and tokens.spans[before][0] == tokens.spans[before - 1][1]:
        before -= 1
    if tokens[before] == ")":
        return tokens[tokens.partner.get(before, 0) - 1] == "Function"
    if tokens[before] in _DECLARING:
        return tokens[before] != "const" or tokens[index + 1] == "="
    if tokens[before] == ">":
        return before in tokens.partner
    return is_name(tokens[before]) and (tokens[before] not in _KEYWORDS or tokens[before] == "Function")


def _opens_parameters(tokens: Tokens, index: int) -> bool:
    if tokens[index] != "(" or tokens[index - 1] in _TESTS:
        return False
    return tokens[tokens.after(index)] in ("{", "=>", "async", "sync")


def _locals(tokens: Tokens, start: int, end: int) -> dict[str, list[str]]:
    """Each local's class, or [] where it has none or several."""
    found: dict[str, list[str]] = {}
    binding_until = -1  # inside a parameter list or a pattern, a name needs no type before it
    for index in range(start, end):
        token = tokens[index]
        is_pattern = token in ("(", "[", "{") and tokens[index - 1] in ("var", "final")
        if is_pattern or (_opens_parameters(tokens, index) and not tokens[index - 1][:1].isupper()):
            binding_until = max(binding_until, tokens.after(index))
        elif is_name(token) and token not in _KEYWORDS and tokens[index - 1] not in _DOTS:
            is_bound = index < binding_until and tokens[index + 1] in (",", ")", "]", "}")
            if (is_bound and not token[0].isupper()) or _is_declared(tokens, index):
                declared = [] if tokens[index + 1] == "(" else type_before(tokens, index)
                if found.setdefault(token, declared) != declared:
                    found[token] = []
    return found


def calls(tokens: Tokens, start: int, end: int, symbol: str, owner: str) -> Iterator[list[Any]]:
    """Rows of kind, symbol, line, owner and the names leading to the call, of which the last is called."""
    known = _locals(tokens, start, end)
    for index in range(start, end):
        name = tokens[index]
        opener = tokens.after(index + 1) if tokens[index + 1] == "<" else index + 1
        if tokens[opener] != "(" or not is_name(name) or name in _KEYWORDS or name in ("this", "super"):
            continue
        chain, first = [name], index
        while tokens[first - 1] in (".", "?.") and len(chain) <= _LONGEST_CHAIN:
            first -= 2 + (tokens[first - 2] == "!")
            if tokens[first] == ">" and first in tokens.partner:
                first = tokens.partner[first] - 1
            chain.insert(0, tokens[first])
            if not is_name(tokens[first]):
                break
        if tokens[first - 1] == "@" or (len(chain) == 1 and _is_declared(tokens, index)):
            continue
        if tokens[tokens.after(opener)] == "=>" and tokens[first - 1] in ("{", ",", "case"):
            continue  # a pattern, as in `Circle(:var radius) =>`
        row = [symbol, tokens.lines[index], owner]
        if not is_name(chain[0]) or tokens[first - 1] in _DOTS or tokens[first - 1] == "case":
            yield ["unknown", *row, name]
        elif chain[0] not in known:
            yield ["call", *row, chain]
        elif len(chain) == 2 and known[chain[0]]:
            yield ["method", *row, known[chain[0]], name]
        else:
            yield ["unknown", *row, name]
