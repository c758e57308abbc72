"""The chains in one Dart declaration. Its locals hold throughout it, which can only lose edges."""

from kg.model import limits
from kg.scan.languages.dart.tokens import Tokens, is_name
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Step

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


def dotted_at(tokens: Tokens, index: int) -> str:
    """The name that ends here, with its import's prefix."""
    return f"{tokens[index - 2]}.{tokens[index]}" if tokens[index - 1] == "." else tokens[index]


def value_of(tokens: Tokens, name: int) -> Chain:
    """What a declared name stands for: `Till t`, or `final t = Till();`."""
    index = name - 1 - (tokens[name - 1] == "?")
    if tokens[index] == ">" and index in tokens.partner:
        index = tokens.partner[index] - 1
    if tokens[index] in _DECLARING and tokens[name + 1] == "=":
        index = name + 2 + (tokens[name + 2] in ("const", "new"))
        steps, end = _chain(tokens, index)
        return (
            [step._replace(line=0) for step in steps]
            if is_name(tokens[index]) and tokens[end] in (";", "..")
            else UNKNOWN
        )
    is_type = is_name(tokens[index]) and tokens[index].lstrip("_$")[:1].isupper()
    return records.typed(dotted_at(tokens, index)) if is_type else UNKNOWN


def _chain(tokens: Tokens, index: int) -> tuple[list[Step], int]:
    """The steps of the chain that starts at a name, and the token after it."""
    steps: list[Step] = []
    while True:
        name, line, following = tokens[index], tokens.lines[min(index, len(tokens) - 1)], index + 1
        if tokens[following] == "<" and tokens[tokens.after(following)] in ("(", "."):
            following = tokens.after(following)
        if name in ("this", "super"):
            steps.append(Step(name, records.SELF))
        elif tokens[following] != "(":
            steps.append(Step(name, line=line))
        elif name == "new" and steps:  # `Till.new()`
            steps[-1] = steps[-1]._replace(mode=records.CALL)
        else:
            steps.append(Step(name, records.CALL, line=line))
        following = tokens.after(following) if tokens[following] == "(" else following
        following += tokens[following] == "!"
        if tokens[following] not in (".", "?.") or not is_name(tokens[following + 1]):
            return steps, following
        index = following + 1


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


def _locals(tokens: Tokens, start: int, end: int) -> dict[str, Chain]:
    """What each local stands for: nothing, where two of one name differ."""
    found: dict[str, Chain] = {}
    binding_until = -1  # inside a parameter list or a pattern, a name needs no type before it
    for index in range(start, end):
        token = tokens[index]
        is_pattern = token in ("(", "[", "{") and tokens[index - 1] in ("var", "final")
        if is_pattern or (_opens_parameters(tokens, index) and not tokens[index - 1][:1].isupper()):
            binding_until = max(binding_until, tokens.after(index))
        elif is_name(token) and token not in _KEYWORDS and tokens[index - 1] not in _DOTS:
            is_bound = index < binding_until and tokens[index + 1] in (",", ")", "]", "}")
            if (is_bound and not token[0].isupper()) or _is_declared(tokens, index):
                declared = UNKNOWN if tokens[index + 1] == "(" else value_of(tokens, index)
                if found.setdefault(token, declared) != declared:
                    found[token] = UNKNOWN
    return found


def read_body(recorder: Recorder, tokens: Tokens, start: int, end: int, block: Block) -> None:
    for name, value in _locals(tokens, start, end).items():
        steps, _ = recorder.without_locals(value, 0, block)
        recorder.bind(name, block, steps if len(steps) <= limits.CALL_STEPS else UNKNOWN)
    continued: set[int] = set()  # the names that an earlier chain took
    for index in range(start, end):
        if index in continued or not is_name(tokens[index]) or tokens[index] in _KEYWORDS:
            continue
        steps, following = _chain(tokens, index)
        continued.update(tokens.level(index, following))
        is_pattern = tokens[following] == "=>" and tokens[index - 1] in ("{", ",")  # `Circle(:var radius) =>`
        if is_pattern or tokens[index - 1] in ("@", "case") or _is_declared(tokens, index):
            continue
        if any(step.mode == records.CALL for step in steps):
            steps = [*UNKNOWN, *steps] if tokens[index - 1] in _DOTS else steps
            recorder.refer(recorder.without_locals(steps, 0, block)[0], block)
