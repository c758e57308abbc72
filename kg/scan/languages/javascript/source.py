"""Which text of a file is script, and which grammar reads it."""

import re
from typing import NamedTuple

from kg.scan.syntax import Grammar, Syntax

JAVASCRIPT = Grammar("tree_sitter_javascript")
TYPESCRIPT = Grammar("tree_sitter_typescript", "language_typescript")
TSX = Grammar("tree_sitter_typescript", "language_tsx")

_BY_SUFFIX = {"ts": TYPESCRIPT, "mts": TYPESCRIPT, "cts": TYPESCRIPT, "typescript": TYPESCRIPT, "tsx": TSX}
_COMMENT_OR_SCRIPT = (
    r"(?is)<!--.*?(?:-->|\Z)|<svelte:head>.*?(?:</svelte:head>|\Z)"
    r"""|<script(?=[\s>])((?:"[^"]*"|'[^']*'|[^<>"'])*+)(?:(?<=/)>|>(.*?)(?:</script\s*>|\Z))"""
)
_ATTRIBUTE = r"""(?<![\w:-])([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))"""


class Source(NamedTuple):
    syntax: Syntax
    # A component's `<script src>`, with its line.
    loaded: list[tuple[str, int]]


def grammar(path: str) -> Grammar:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower(), JAVASCRIPT)


def read(path: str, text: str) -> Source:
    if path.lower().endswith((".vue", ".svelte")):
        return _component(text)
    syntax = Syntax(grammar(path), text)
    if syntax.grammar == JAVASCRIPT and syntax.root.has_error:
        # Flow's annotations are close to TypeScript's.
        typed = Syntax(TSX, text)
        if not typed.root.has_error or "@flow" in text[:2000]:
            syntax = typed
    return Source(syntax, [])


def _component(text: str) -> Source:
    """The scripts alone, each on the lines where it stands."""
    chosen, parts, loaded = JAVASCRIPT, [], []
    position, line = 0, 1
    for found in re.finditer(_COMMENT_OR_SCRIPT, text):
        if found[1] is None:
            continue
        attributes = {name.lower(): "".join(value) for name, *value in re.findall(_ATTRIBUTE, found[1])}
        if not attributes.get("type", "module").endswith(("module", "script", "babel")):
            continue
        start, end = found.span(2) if found[2] is not None else (found.end(), found.end())
        skipped = text.count("\n", position, start)
        if "src" in attributes:
            loaded.append((attributes["src"], line + skipped))
        parts += ["\n" * skipped, text[start:end], ";"]
        position, line = end, line + skipped + text.count("\n", start, end)
        chosen = _BY_SUFFIX.get(attributes.get("lang", "").lower(), chosen)
    return Source(Syntax(chosen, "".join(parts)), loaded)
