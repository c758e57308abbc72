"""The types that Dart code writes down, read from its tokens."""

from kg.scan.languages.dart.tokens import Tokens, is_name
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.records import UNKNOWN, Chain, Step

_DEEPEST = 4
_MOST_ITEMS = 12


def dotted_at(tokens: Tokens, index: int) -> str:
    """The name that ends here, with its import's prefix."""
    return f"{tokens[index - 2]}.{tokens[index]}" if tokens[index - 1] == "." else tokens[index]


def items(tokens: Tokens, opener: int) -> list[int]:
    """The first token of each item between a bracket and its partner."""
    inside = tokens.level(opener + 1, tokens.after(opener) - 1)
    return [index for index in inside if index == opener + 1 or tokens[index - 1] == ","]


def types_in(tokens: Tokens, opener: int, block: Block, depth: int = 0) -> list[Chain]:
    """The type that starts each item of a list of type arguments or of parameters."""
    return [type_at(tokens, index, block, depth) for index in items(tokens, opener)[:_MOST_ITEMS]]


def type_at(tokens: Tokens, index: int, block: Block, depth: int = 0) -> Chain:
    """The type that starts here."""
    if tokens[index + 1] == ".":
        index += 2
    if depth > _DEEPEST or not is_name(tokens[index]):
        return UNKNOWN
    name, following = dotted_at(tokens, index), index + 1
    arguments = types_in(tokens, following, block, depth + 1) if tokens[following] == "<" else []
    is_class = tokens[index].lstrip("_$")[:1].isupper()
    value = block.local_type(name) or (records.typed(name, *arguments) if is_class else UNKNOWN)
    following = tokens.after(following) if tokens[following] == "<" else following
    following += tokens[following] == "?"
    if (tokens[following], tokens[following + 1]) == ("Function", "("):
        return records.built_in(
            records.FUNCTION_TYPE, *types_in(tokens, following + 1, block, depth + 1), value
        )
    return value


def type_before(tokens: Tokens, name: int, block: Block) -> Chain:
    """The type that a name is declared with."""
    index = name - 1 - (tokens[name - 1] == "?")
    if tokens[index] == ")" and tokens[tokens.partner.get(index, 0) - 1] == "Function":
        index = tokens.partner[index] - 2
        index -= tokens[index] == "?"
    if tokens[index] == ">" and index in tokens.partner:
        index = tokens.partner[index] - 1
    return type_at(tokens, index - 2 if tokens[index - 1] == "." else index, block)


def generic_block(tokens: Tokens, opener: int, block: Block) -> Block:
    """A block in which the type parameters hold that are listed here, if any are."""
    inner = Block(block)
    listed = items(tokens, opener) if tokens[opener] == "<" else []
    inner.types |= {tokens[index]: (Step(tokens[index], records.VARIABLE),) for index in listed}
    bounds = {tokens[i]: type_at(tokens, i + 2, inner, 2) for i in listed if tokens[i + 1] == "extends"}
    inner.types |= {name: (Step(name, records.VARIABLE, types=[bound]),) for name, bound in bounds.items()}
    return inner
