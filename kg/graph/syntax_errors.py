"""Why a query does not parse. Oxigraph says only how far it got, and every token that could come next."""

import re
from difflib import get_close_matches

from kg.graph import query_text, query_tree
from kg.graph.query_text import Token

_TOKENS_BACK = 4  # `?a :p ?b ?c :q ?d` fails at `?c` at the earliest, and a literal has several tokens


def explain(query: str, said: str) -> str:
    tokens = query_text.tokens(query)
    if cause := _unknown_prefix(query, tokens):
        return cause
    if not (at := re.match(r"error at (\d+):(\d+): expected", said)):
        return said[:400]
    tree = _tree(query)
    if tree is not None and (variable := next(query_tree.ungrouped(tree), "")):
        first = next(token for token in tokens if token.variable == variable)
        advice = f"Add GROUP BY ?{variable}, or put it in an aggregate such as SAMPLE."
        return f"?{variable} at {_place(query, first)} is selected beside an aggregate. {advice}"
    offset = sum(len(line) + 1 for line in query.split("\n")[: int(at[1]) - 1]) + int(at[2]) - 1
    place = f"{at[1]}:{at[2]} (line:column)"
    if tree is not None:  # the grammar holds, so one of its side conditions does not
        sentences = re.findall(r"[A-Z][A-Za-z*]+(?: [\w*'-]+){3,}", said)
        return f"error at {place}. {' '.join(f'{sentence}.' for sentence in sentences)}".rstrip()
    before = [token for token in tokens if token.start < offset]
    for token in reversed(before[-_TOKENS_BACK:]):
        for separator in (".", ";"):
            if _tree(f"{query[: token.end]} {separator} {query[token.end :]}") is not None:
                return f"a `{separator}` is missing after {token.text[:80]} at {_place(query, token)}."
    near = next((token for token in tokens if token.end > offset), None)
    return f"error at {place}, near {near.text[:80]}" if near else f"error at {place}."


def _tree(query: str) -> query_tree.Tree:
    try:
        return query_tree.parsed(query)
    except query_tree.NotParsed:
        return None


def _place(query: str, token: Token) -> str:
    line, column = query.count("\n", 0, token.start) + 1, token.start - query.rfind("\n", 0, token.start)
    return f"{line}:{column} (line:column)"


def _unknown_prefix(query: str, tokens: list[Token]) -> str:
    known = query_text.prefixes_in(query)
    for token in tokens:
        if (name := re.match(r"([^\W\d_][\w.-]*|):", token.text)) and name[1] not in known:
            near = "".join(f" Did you mean {other}:?" for other in get_close_matches(name[1], known, 1))
            return f"the prefix {name[0]} at {_place(query, token)} is not declared.{near}"
    return ""
