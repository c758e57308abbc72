"""The selections of facts that rules and answers make."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from kg.code_graph.paging import batches, paged
from kg.code_graph.verbs import CALL_VERBS
from kg.model.claims import Fact
from kg.model.evidence import ORACLE_KINDS
from kg.store.database import LIST, listed
from kg.store.state import State, loaded

LIVE_EDGE = "observed > 0 AND merged_into IS NULL"  # someone sees it now, whatever others say of it
_NOT_STALE = "predicate IS NOT NULL AND status != 'stale' AND merged_into IS NULL"
_IS_SIGHTED = "EXISTS (SELECT 1 FROM sighting WHERE sighting.claim = claim.id)"
_EVIDENCE = "SELECT 1 FROM evidence WHERE evidence.claim = claim.id"


def by_id(state: State, ids: Iterable[str], *, evidence: bool = True) -> dict[str, Fact]:
    """The facts that have these ids. An id that no fact has is left out."""
    found = [fact for batch in batches(ids) for fact in state.facts(f"id IN {LIST}", batch)]
    return {fact.id: fact for fact in (state.with_evidence(found) if evidence and found else found)}


def matching(
    state: State,
    subjects: Iterable[str] | None = None,
    verbs: Iterable[str] | None = None,
    objects: Iterable[str] | None = None,
    *,
    stale: bool = False,
) -> list[Fact]:
    """The live facts that fit a pattern, without evidence. None fits anything."""
    parts = {"subject": subjects, "predicate": verbs, "object": objects}
    given = {f"{column} IN {LIST}": listed(values) for column, values in parts.items() if values is not None}
    return state.facts(" AND ".join([*given, "1" if stale else LIVE_EDGE]), *given.values())


def with_status(state: State, status: str | None) -> list[Fact]:
    return state.facts("status = ?", status) if status else state.facts("1")


def naming(state: State, entities: Sequence[str], verbs: Sequence[str]) -> list[Fact]:
    """The facts with one of the entities at either end, or with one of the verbs. Stale ones too."""
    at_an_end = f"subject IN {LIST} OR object IN {LIST}"
    found = [fact for batch in batches(entities) for fact in state.facts(at_an_end, batch, batch)]
    for digit in "0123456789abcdef" if verbs else "":  # in parts, by the id's first digit
        found += state.facts(f"id >= ? AND id < ? AND predicate IN {LIST}", digit, f"{digit}~", listed(verbs))
    return list({fact.id: fact for fact in found}.values())


def every_standing(state: State) -> Iterator[Fact]:
    """Every fact that is not stale."""
    columns = "subject, predicate, object, status, observed, normative"
    return (Fact(*row) for row in paged(state, "claim", "id", columns, _NOT_STALE))


def first_seen_at(state: State, ids: Iterable[str]) -> dict[str, str]:
    """`file:line` for each fact that the scanner sees or saw: quicker than reading all its evidence."""
    query = f"SELECT claim, file || ':' || CAST(lines AS INTEGER) FROM sighting WHERE claim IN {LIST}"
    return dict(row for batch in batches(ids) for row in state.rows(f"{query} ORDER BY live", batch))


def has_sightings(state: State) -> bool:
    return bool(state.row("SELECT 1 FROM sighting LIMIT 1"))


# What has been proved or refuted


def seen_and_judged(state: State, after: int) -> list[Fact]:
    """The facts that changed after an event, of which both the scanner and an oracle have spoken."""
    where = f"seq > ? AND {_IS_SIGHTED} AND EXISTS ({_EVIDENCE} AND live AND kind IN {LIST})"
    return state.with_evidence(state.facts(where, after, listed(ORACLE_KINDS)))


def stale_but_asserted(state: State) -> list[Fact]:
    return state.facts("status = 'stale' AND id IN (SELECT claim FROM evidence WHERE NOT withdrawn)")


def refuted_ids(state: State) -> list[str]:
    """Newest first. The files of a run that failed as a whole have one id between them."""
    return state.column(
        "SELECT min(claim) FROM evidence JOIN claim ON claim.id = evidence.claim "
        "WHERE live AND polarity = 'refutes' AND predicate IS NOT NULL "
        "GROUP BY CASE WHEN json_extract(nullif(detail, ''), '$.files') THEN subject ELSE claim END "
        "ORDER BY max(evidence.seq) DESC, 1"
    )


def once_measured_files(state: State) -> list[str]:
    """The test files whose coverage kg has ever seen."""
    covered = f"{_EVIDENCE} AND ref = 'coverage' AND witnessed"
    tests = state.facts(f"predicate = 'tests' AND instr(subject, '::') = 0 AND EXISTS ({covered})")
    return [fact.subject for fact in tests]


def spawners(state: State) -> list[str]:
    """The Python code that may start a subprocess."""
    where = f"(object GLOB 'subprocess.*' OR object = 'os.system') AND predicate = 'uses' AND {LIVE_EDGE}"
    return [fact.subject for fact in state.facts(where)]


# Rankings and counts


class Unproved(NamedTuple):
    name: str
    line: int
    dependents: int


def unproved_symbols(state: State) -> list[Unproved]:
    """The called symbols that no validated fact leads to, those with most callers first."""
    rows = state.rows(
        "SELECT object, line, count(DISTINCT subject) FROM claim JOIN entity ON name = object "
        "WHERE kind = 'symbol' AND NOT gone AND NOT stub AND claim.status != 'stale' AND subject != object "
        f"AND predicate IN {LIST} GROUP BY object "
        "HAVING NOT max(claim.status = 'validated') AND max(predicate != 'tests') ORDER BY 3 DESC, 1",
        listed([*CALL_VERBS, "tests"]),
    )
    return list(map(Unproved._make, rows))


def count_by_verb(state: State) -> dict[str, int]:
    query = f"SELECT predicate, count(*) FROM claim WHERE {_NOT_STALE} GROUP BY 1 ORDER BY 2 DESC"
    return dict(state.rows(query))


def count_by_subject(state: State) -> list[tuple[str, str, int]]:
    """Each subject in the code, with a status and how many of its facts have that."""
    return state.rows(
        "SELECT subject, claim.status, count(*) FROM claim JOIN entity ON name = subject "
        "WHERE claim.status != 'stale' AND kind != 'referent' GROUP BY 1, 2"
    )


class Given(NamedTuple):
    """Support that a test gave in a run that kg witnessed."""

    claim: str
    id: str
    subject: str
    predicate: str
    object: str
    kind: str
    ref: str
    live: bool
    is_sighted: bool
    pin: Mapping[str, str]
    detail: Mapping[str, str]

    @property
    def test(self) -> str:
        return self.detail.get("test") or self.ref


def given_by_tests(state: State, *, withdrawn: bool) -> Iterator[Given]:
    """All the support from witnessed tests that stands, or all that is withdrawn.

    Read in pages, so that writers go on meanwhile.
    """
    after = ("", "")
    while rows := state.rows(
        "SELECT claim, evidence.id, subject, predicate, object, kind, ref, live, "
        "EXISTS (SELECT 1 FROM sighting WHERE sighting.claim = claim.id AND sighting.live), pin, detail "
        "FROM evidence CROSS JOIN claim ON claim.id = claim WHERE (claim, evidence.id) > (?, ?) "
        "AND kind IN ('test', 'ci') AND witnessed AND polarity = 'supports' AND withdrawn = ? "
        "ORDER BY claim, evidence.id LIMIT 20000",
        *after,
        withdrawn,
    ):
        yield from (Given._make((*row, loaded(pin), loaded(detail))) for *row, pin, detail in rows)
        after = rows[-1][:2]


def claimed_among(state: State, ids: Iterable[str]) -> set[str]:
    """The validated facts that no witness and no person stands behind."""
    is_backed = (
        f"{_EVIDENCE} AND live AND polarity = 'supports' AND kind IN {LIST} AND (witnessed OR kind = 'human')"
    )
    query = f"SELECT id FROM claim WHERE id IN {LIST} AND status = 'validated' AND NOT EXISTS ({is_backed})"
    return {id_ for batch in batches(ids) for id_ in state.column(query, batch, listed(ORACLE_KINDS))}
