"""Which files one build takes together, by their build constraints."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

_UNIX = frozenset(
    {
        "aix",
        "android",
        "darwin",
        "dragonfly",
        "freebsd",
        "illumos",
        "ios",
        "linux",
        "netbsd",
        "openbsd",
        "solaris",
    }
)
SYSTEMS = _UNIX | {"js", "plan9", "wasip1", "windows", "zos"}
# Tags that depend on the machine or the toolchain, and so may be either. Any other is off unless asked for.
_OPEN = re.compile(r"cgo|gc|go1_\d+|_386|amd64|arm(?:64)?|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm")
_LONGEST = 1_000


class _Systems(NamedTuple):
    """Where a constraint may hold, and where it may fail."""

    holds: frozenset[str]
    fails: frozenset[str]


@lru_cache(maxsize=1_024)
def are_built_together(user: str, other: str) -> bool:
    """Whether a file's constraint allows that of another, with no more tags than it asks for itself."""
    asked = frozenset(re.findall(r"(?<![!\w])\w+", user))
    return bool(_systems(user, asked) & _systems(other, asked))


def _systems(constraint: str, asked: frozenset[str]) -> frozenset[str]:
    words = {"&&": " and ", "||": " or ", "!": " not ", ".": "_", "386": "_386"}
    try:
        tree = ast.parse(
            re.sub(r"&&|\|\||[!.]|\b386", lambda found: words[found[0]], constraint[:_LONGEST]).strip(),
            mode="eval",
        )
        return _evaluated(tree.body, asked).holds
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # no constraint, or one in the old syntax
        return SYSTEMS


def _evaluated(node: ast.expr, asked: frozenset[str]) -> _Systems:
    match node:
        case ast.UnaryOp(operand=operand):
            holds, fails = _evaluated(operand, asked)
            return _Systems(fails, holds)
        case ast.BoolOp(op, values):
            holding, failing = zip(*(_evaluated(value, asked) for value in values), strict=True)
            if isinstance(op, ast.And):
                return _Systems(frozenset.intersection(*holding), frozenset.union(*failing))
            return _Systems(frozenset.union(*holding), frozenset.intersection(*failing))
        case ast.Name(tag) if not _OPEN.fullmatch(tag):
            named = _UNIX if tag == "unix" else SYSTEMS & {tag}
            holds = named or (SYSTEMS if tag in asked else frozenset())
            return _Systems(holds, SYSTEMS - holds)
    return _Systems(SYSTEMS, SYSTEMS)
