"""Two versions of a file, without the functions that they share, so that the gate reads less."""

from collections.abc import Sequence

from kg.scan.reader import Symbol

# What such a body means can depend on the code around it, or change that code's meaning.
_REACHING_OUT = ("import", "global", "setup(")


def pared(old: str, new: str, symbols: Sequence[Symbol]) -> tuple[str, str]:
    """`symbols` are those of `old`. Lines keep their numbers, and the module keeps its names."""
    before, after = old.split("\n"), new.split("\n")
    head = _shared(before, after)
    tail = _shared(before[head:][::-1], after[head:][::-1])
    edited = "\n".join(after[head : len(after) - tail])
    # Its neighbours stay: the edit may continue the one above, or decorate the one below.
    above = max((symbol.end_line for symbol in symbols if symbol.end_line <= head), default=0)
    below = min((symbol.line for symbol in symbols if symbol.line > len(before) - tail), default=len(before))
    for symbol in symbols:
        name, is_below = symbol.name.rpartition(".")[2], symbol.line > below
        if symbol.form != "class" and (symbol.end_line < above or is_below) and _can_go(before, symbol, name):
            is_plain_method = symbol.form == "method" and not before[symbol.line - 2].strip()
            start = (symbol.line if is_plain_method and name not in edited else symbol.body_line) - 1
            end, shift = symbol.end_line, len(after) - len(before) if is_below else 0
            indent = before[start].removesuffix(before[start].lstrip())
            before[start:end] = after[start + shift : end + shift] = [f"{indent}0", *[""] * (end - start - 1)]
    return "\n".join(before), "\n".join(after)


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(one), len(other)))


def _can_go(lines: Sequence[str], symbol: Symbol, name: str) -> bool:
    """One definition, whose body has lines of its own. Overloads and accessors share a symbol."""
    body = "\n".join(lines[symbol.body_line - 1 : symbol.end_line])
    is_alone = symbol.body_line > symbol.line and lines[symbol.body_line - 2].endswith(":")
    return is_alone and not any(word in body for word in (f"def {name}", *_REACHING_OUT))
