"""The queries that join pushed repositories: a symbol's public names in one, and their uses in the others."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from kg.graph import terms
from kg.model.confidence import STALE, STATUSES

Select = Callable[[str], list[dict[str, str]]]

_NAMES_AT_ONCE = 100
_USES = """
SELECT DISTINCT ?repository ?used ?user ?verb ?status ?line ?useLine ?backing {{
  GRAPH ?repository {{
    {{ {wanted} }}
    ?fact rdf:object ?object ; rdf:subject ?subject ; rdf:predicate ?verb ; wm:status ?status .
    ?subject ?verb ?object ; wm:name ?user .
    OPTIONAL {{ ?fact wm:line ?line }}
    OPTIONAL {{ ?fact wm:useLine ?useLine }}
    OPTIONAL {{
      ?fact wm:evidence ?proof .
      ?proof wm:evidenceKind ?backing ; wm:polarity "supports" ; wm:live ?live ; wm:witnessed ?witnessed .
      FILTER (?live && (?backing = "human" || (?witnessed && ?backing IN ("test", "ci", "doc"))))
    }}
  }}
}}"""


class OutsideUse(NamedTuple):
    repository: str
    used: str
    user: str
    verb: str
    status: str
    line: int  # the first; 0 if no scan saw it
    use_lines: set[int]
    is_backed: bool  # by a witness or a person


def published(select: Select, repository: str, symbols: Iterable[str]) -> Iterator[tuple[str, str, str]]:
    """Each of the symbols with a public name and a package, as a repository last pushed them."""
    for batch in _batches(symbols):
        pattern = "?s wm:name ?symbol ; wm:publicName ?name ; wm:shippedIn ?package"
        values = f"VALUES ?symbol {{ {' '.join(batch)} }}"
        for row in select(
            f"SELECT ?symbol ?name ?package {{ GRAPH <{repository}> {{ {values} {pattern} }} }}"
        ):
            yield row["symbol"], row["name"], row["package"]


def aliases(select: Select, name: str) -> list[tuple[str, str]]:
    """All the public names of the symbol that an outside name means, each with its package."""
    pattern = f"?symbol wm:publicName {terms.text(name)}, ?alias ; wm:shippedIn ?package"
    rows = select(f"SELECT DISTINCT ?alias ?package {{ GRAPH ?graph {{ {pattern} }} }}")
    return [(row["alias"], row["package"]) for row in rows]


def uses(select: Select, outside_names: Iterable[str]) -> Iterator[OutsideUse]:
    for batch in _batches(outside_names):
        wanted = f"VALUES ?used {{ {' '.join(batch)} }} ?object wm:name ?used"
        found: dict[tuple[str, ...], OutsideUse] = {}
        for row in select(_USES.format(wanted=wanted)):
            verb, status = (row[key].removeprefix(terms.WM) for key in ("verb", "status"))
            key = (row["repository"], row["used"], row["user"], verb)
            use = found.get(key) or OutsideUse(*key, status, _number(row.get("line", "")), set(), False)
            use.use_lines.update(filter(None, [_number(row.get("useLine", ""))]))
            found[key] = use._replace(is_backed=use.is_backed or "backing" in row)
        yield from (use for use in found.values() if use.status in STATUSES and use.status != STALE)


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    literals = sorted(map(terms.text, texts))
    return (literals[start : start + _NAMES_AT_ONCE] for start in range(0, len(literals), _NAMES_AT_ONCE))
