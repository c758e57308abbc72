"""A query's tokens, for editing its text in place. `kg.graph.query_tree` reads its structure.

Nothing here guards the store: `kg.graph.worker` leaves that to the parser that runs the query.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from kg.graph.terms import PREFIXES, WM

UPDATES = frozenset(("INSERT", "DELETE", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY", "WITH"))
_KEYWORDS = UPDATES | {"SELECT", "ASK", "CONSTRUCT", "DESCRIBE"}
_TOKEN = re.compile(
    r"""
      \#[^\r\n]*
    | \"\"\"(?:[^"\\]|\\.|"(?!""))*+(?:\"\"\")? | '''(?:[^'\\]|\\.|'(?!''))*+(?:''')?
    | "(?:[^"\\\r\n]|\\.)*+"? | '(?:[^'\\\r\n]|\\.)*+'?
    | <[^<>"{}|^`\x00-\x20]*+>
    | [?$]\w+
    | (?:[\w:%-]|\\.|\.(?=\w))++
    | \S
    """,
    re.VERBOSE | re.DOTALL,
)


class Token(NamedTuple):
    text: str
    end: int

    @property
    def start(self) -> int:
        return self.end - len(self.text)

    @property
    def variable(self) -> str:
        return self.text[1:] if self.text[0] in "?$" else ""


def tokens(query: str) -> list[Token]:
    return [Token(match[0], match.end()) for match in _TOKEN.finditer(query) if match[0][0] != "#"]


def keyword_of(query: str) -> str:
    """SELECT, ASK, CONSTRUCT, DESCRIBE, the first word of an update, or ""."""
    return next((token.text.upper() for token in tokens(query) if token.text.upper() in _KEYWORDS), "")


def with_prefixes(query: str) -> str:
    """The query for a store that predeclares nothing. Line numbers stay as they are."""
    words = [token.text for token in tokens(query)]
    declared = {name for keyword, name in pairwise(words) if keyword.upper() == "PREFIX"}
    missing = [f"PREFIX {name}: <{iri}> " for name, iri in PREFIXES.items() if f"{name}:" not in declared]
    return "".join(missing) + query


def with_values(query: str, values: Mapping[str, str]) -> str:
    """Bind variables to terms, by a VALUES clause in the outermost group and in each that names them."""
    found = tokens(query)
    words = [token.text.upper() for token in found]
    groups: dict[int, dict[str, None]] = {}  # by the index of the opening brace
    open_groups: list[int | None] = []  # None for a template or a sub-query, which can hold no VALUES
    waiting = dict.fromkeys(values)  # named outside any group: the next group binds them
    for index, token in enumerate(found):
        if token.text == "{":
            if not _opens_group(words, index):
                open_groups.append(None)
            else:
                open_groups.append(index)
                groups[index], waiting = waiting, {}
        elif token.text == "}" and open_groups:
            open_groups.pop()
        elif token.variable in values:
            group = open_groups[-1] if open_groups else None
            (waiting if group is None else groups[group])[token.variable] = None
    if not groups:
        return f"{query}\n{_values(values)}" if values else query
    parts, start = [], 0
    for index, names in groups.items():
        if names:
            parts += [query[start : found[index].end], _values({name: values[name] for name in names})]
            start = found[index].end
    return "".join(parts) + query[start:]


def with_template(query: str) -> str:
    """`CONSTRUCT WHERE {…}` in its long form, in which the pattern may hold paths."""
    found = tokens(query)
    words = [token.text.upper() for token in found]
    start = words.index("{") if "{" in words else 0
    if keyword_of(query) != "CONSTRUCT" or words[start - 1] != "WHERE" or "}" not in words[start:]:
        return query
    template = query[found[start].start : found[words.index("}", start)].end]
    keyword = found[words.index("CONSTRUCT")]
    return replaced(query, {keyword: f"{keyword.text} {template}"})


def has_from(query: str) -> bool:
    return any(token.text.upper() == "FROM" for token in tokens(query))


def without_from(query: str, graph: str = "") -> str:
    """Blank out every FROM clause, so that the default graph is asked. With `graph`, only if one names it."""
    found = tokens(query)
    clauses = [
        (token, found[index + 1 : index + 3])
        for index, token in enumerate(found)
        if token.text.upper() == "FROM"
    ]
    if graph and not any(rest and rest[0].text == f"<{graph}>" for _, rest in clauses):
        return query
    parts, start = [], 0
    for keyword, rest in clauses:
        if rest:
            parts.append(query[start : keyword.end - len(keyword.text)])
            start = (rest[-1] if rest[0].text.upper() == "NAMED" else rest[0]).end
    return " ".join([*parts, query[start:]])


def prefixes_in(query: str) -> dict[str, str]:
    """Those that it declares, over those that kg does."""
    words = [token.text for token in tokens(query)]
    declared = zip(words, words[1:], words[2:], strict=False)
    return PREFIXES | {name[:-1]: iri[1:-1] for keyword, name, iri in declared if keyword.upper() == "PREFIX"}


def terms_in(query: str) -> list[tuple[Token, str]]:
    """Each token that names a term of kg's ontology, however it is spelt, with the term: `imports`."""
    prefixes, base, found = prefixes_in(query), "", []
    for before, token in pairwise([Token("", 0), *tokens(query)]):
        prefix, colon, local = token.text.partition(":")
        if before.text.upper() == "BASE":
            base = token.text[1:-1].partition("#")[0]
        if token.text.startswith("<"):
            iri = token.text[1:-1]
        else:
            iri = prefixes.get(prefix, "") + local if colon else ""
        iri = base + iri if iri.startswith("#") else iri
        if iri.startswith(WM) and iri != WM:
            found.append((token, iri.removeprefix(WM)))
    return found


def replaced(query: str, texts: Mapping[Token, str]) -> str:
    parts, start = [], 0
    for token in sorted(texts, key=lambda token: token.end):
        parts += [query[start : token.start], texts[token]]
        start = token.end
    return "".join(parts) + query[start:]


def _opens_group(words: list[str], brace: int) -> bool:
    """Whether a brace opens a group of patterns, and no CONSTRUCT template, sub-query or VALUES rows."""
    if "CONSTRUCT" in words[max(brace - 2, 0) : brace] or words[brace + 1 : brace + 2] == ["SELECT"]:
        return False
    index = brace - 1
    while index > 0 and words[index][0] in "?$()":
        index -= 1
    return words[index] != "VALUES"


def _values(values: Mapping[str, str]) -> str:
    return f" VALUES ({' '.join(f'?{name}' for name in values)}) {{ ({' '.join(values.values())}) }} "
