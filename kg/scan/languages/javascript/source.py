"""Which text of a file is script, and which grammar reads it."""

import re
from typing import NamedTuple

from kg.scan.comments import blanked
from kg.scan.languages.javascript.respelling import respelled
from kg.scan.syntax import Grammar, Syntax

JAVASCRIPT = Grammar("tree_sitter_javascript")
TYPESCRIPT = Grammar("tree_sitter_typescript", "language_typescript")
TSX = Grammar("tree_sitter_typescript", "language_tsx")

_BY_SUFFIX = {"ts": TYPESCRIPT, "mts": TYPESCRIPT, "cts": TYPESCRIPT, "typescript": TYPESCRIPT, "tsx": TSX}
_COMMENT_OR_SCRIPT = (
    r"(?is)<!--.*?(?:-->|\Z)|<svelte:head>.*?(?:</svelte:head>|\Z)"
    r"""|<script(?=[\s>])((?:"[^"]*"|'[^']*'|[^<>"'])*+)(?:(?<=/)>|>(.*?)(?:</script\s*>|\Z))"""
)
_FRONT_MATTER = r"(?s)\s*+(?:<!--.*?-->\s*+)*+---(.*?\n)---"
_ATTRIBUTE = r"""(?<![\w:-])([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))"""


class Source(NamedTuple):
    syntax: Syntax
    # Imports that the syntax does not show: each one's specifier, line, and whether it is type-only.
    imports: list[tuple[str, int, bool]]


def grammar(path: str) -> Grammar:
    return _BY_SUFFIX.get(path.rpartition(".")[2].lower(), JAVASCRIPT)


def is_component(path: str) -> bool:
    return path.lower().endswith((".vue", ".svelte", ".astro"))


def _front_matter(path: str, text: str) -> re.Match[str] | None:
    """The script between `---` lines with which an Astro file starts."""
    return re.match(_FRONT_MATTER, text) if path.lower().endswith(".astro") else None


def markup(path: str, text: str) -> str:
    """A component's template, on the lines where it stands."""
    if front := _front_matter(path, text):
        text = blanked(front[0]) + text[front.end() :]
    text = re.sub(
        _COMMENT_OR_SCRIPT,
        lambda found: found[0] if found[0].startswith("<svelte") else blanked(found[0]),
        text,
    )
    return re.sub(r"(?is)<style[\s>].*?(?:</style|\Z)", lambda found: blanked(found[0]), text)


def without_comments(path: str, text: str) -> str:
    """A component keeps its template, which is code too."""
    if not is_component(path):
        return Syntax(grammar(path), text).without_comments()

    def code_of(found: re.Match[str]) -> str:
        if not found[2]:
            return blanked(found[0]) if found[0].startswith("<!--") else found[0]
        script = Syntax(_BY_SUFFIX.get(_attributes(found[1]).get("lang", "").lower(), JAVASCRIPT), found[2])
        return (
            text[found.start() : found.start(2)]
            + script.without_comments()
            + text[found.end(2) : found.end()]
        )

    if front := _front_matter(path, text):
        text = text[: front.start(1)] + Syntax(TYPESCRIPT, front[1]).without_comments() + text[front.end(1) :]
    return re.sub(_COMMENT_OR_SCRIPT, code_of, text)


def _attributes(tag: str) -> dict[str, str]:
    return {name.lower(): "".join(value) for name, *value in re.findall(_ATTRIBUTE, tag)}


def read(path: str, text: str) -> Source:
    syntax, imports = (
        _component(path, text) if is_component(path) else Source(Syntax(grammar(path), text), [])
    )
    if syntax.root.has_error:
        syntax, hidden = respelled(syntax)
        imports = imports + hidden
    if syntax.grammar == JAVASCRIPT and syntax.root.has_error:
        # Flow's annotations are close to TypeScript's.
        typed = Syntax(TSX, syntax.source.decode())
        if not typed.root.has_error or "@flow" in text[:2000]:
            syntax = typed
    return Source(syntax, imports)


def _component(path: str, text: str) -> Source:
    """The scripts alone, each on the lines where it stands."""
    chosen, parts, loaded = JAVASCRIPT, [], []
    position, line = 0, 1
    if path.lower().endswith(".astro"):
        chosen = TYPESCRIPT
    if front := _front_matter(path, text):
        parts += ["\n" * text.count("\n", 0, front.start(1)), front[1], ";"]
        position, line = front.end(1), 1 + text.count("\n", 0, front.end(1))
    for found in re.compile(_COMMENT_OR_SCRIPT).finditer(text, position):
        if found[1] is None:
            continue
        attributes = _attributes(found[1])
        if not attributes.get("type", "module").endswith(("module", "script", "babel")):
            continue
        start, end = found.span(2) if found[2] is not None else (found.end(), found.end())
        skipped = text.count("\n", position, start)
        if "src" in attributes:
            loaded.append((attributes["src"], line + skipped, False))
        column = len(
            text[max(position, text.rfind("\n", position, start) + 1) : start].encode("utf-8", "replace")
        )
        parts += ["\n" * skipped, " " * column, text[start:end], ";"]
        position, line = end, line + skipped + text.count("\n", start, end)
        chosen = _BY_SUFFIX.get(attributes.get("lang", "").lower(), chosen)
    return Source(Syntax(chosen, "".join(parts)), loaded)
