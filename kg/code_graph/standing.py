"""How files stand: what is proved of them, and who uses them. A hook asks of one file, so that is quick."""

from collections import Counter
from typing import NamedTuple

from kg.code_graph.facts import LIVE_EDGE
from kg.model import names
from kg.model.claims import Fact
from kg.model.vocabulary import FILE_VERBS
from kg.store.database import LIST, listed
from kg.store.state import State, within

_JUDGED = "status IN ('validated', 'contradicted')"  # as the index of judged claims spells it
_EVIDENCE = "SELECT 1 FROM evidence WHERE evidence.claim = claim.id"
_PROOF = f"{_EVIDENCE} AND kind IN ('test', 'ci') AND polarity = 'supports' AND NOT withdrawn"
_MOST_EDGES = 1_500


def _at_either_end(state: State, path: str, condition: str) -> list[Fact]:
    found: dict[str, Fact] = {}
    for end in ("subject", "object"):
        inside, parameters = within(end, path)
        found |= {one.id: one for one in state.facts(f"{inside} AND {_JUDGED} AND {condition}", *parameters)}
    return list(found.values())


def contradicted(state: State, path: str) -> list[Fact]:
    return _at_either_end(state, path, "status = 'contradicted'")


def vouched_for(state: State, path: str) -> list[Fact]:
    """The facts that someone has validated, rather than a run that kg saw. The surest come first."""
    said = (
        f"{_EVIDENCE} AND live AND (kind IN ('doc', 'human') OR (kind IN ('test', 'ci') AND NOT witnessed))"
    )
    found = _at_either_end(state, path, f"status = 'validated' AND predicate != 'tests' AND EXISTS ({said})")
    return sorted(found, key=lambda fact: (-fact.normative, fact.sentence))


class Proof(NamedTuple):
    """A file's functions, in their order in it."""

    proved: list[str]  # a validated fact leads to each
    lapsed: list[str]  # one did, until code changed; the file itself is here if proof of its own has lapsed
    unproved: list[str]


def proof_of(state: State, path: str) -> Proof:
    inside, parameters = within("name", path)
    leading = "SELECT 1 FROM claim WHERE object = name"
    rows = state.rows(
        f"SELECT name, CASE WHEN EXISTS ({leading} AND {_JUDGED} AND status = 'validated') THEN 0 "
        f"WHEN EXISTS ({leading} AND status != 'contradicted' AND EXISTS ({_PROOF})) THEN 1 ELSE 2 END "
        f"FROM entity WHERE {inside} AND form IN ('function', 'method') AND NOT gone ORDER BY line",
        *parameters,
    )
    proof = Proof([], [], [])
    for name, standing in rows:
        proof[standing].append(name)
    if not proof.lapsed and state.facts(f"subject = ? AND status = 'unverified' AND EXISTS ({_PROOF})", path):
        proof.lapsed.append(path)
    return proof


def users_of(state: State, name: str) -> Counter[str]:
    """How many edges lead from each file to an entity or into it. Of very many, a sample is counted."""
    inside, parameters = within("object", name)
    query = f"SELECT subject FROM claim WHERE {inside} AND predicate != 'provides' AND {LIVE_EDGE} LIMIT ?"
    return Counter(map(names.file_of, state.column(query, *parameters, _MOST_EDGES)))


def uses_by_file(state: State) -> list[tuple[str, str]]:
    """Each file with each symbol or file that its code uses, once."""
    return state.rows(
        "SELECT DISTINCT substr(subject, 1, instr(subject || '::', '::') - 1), object FROM claim "
        f"WHERE predicate IN {LIST} AND {LIVE_EDGE} ORDER BY 2, 1",
        listed(["calls", "mentions", "implements", *FILE_VERBS]),
    )
