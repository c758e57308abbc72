"""Splitting an answer into claims, and rating it by how many of them the cited facts support."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kg.answers.beliefs import Held, find_held, text_of
from kg.answers.grounding import sentences as grammar
from kg.answers.grounding.judge import second_opinion
from kg.answers.grounding.sentences import Name, Statement
from kg.answers.grounding.support import CONTRADICTED, SUPPORTED, UNSUPPORTED, Finding, check, entities_called
from kg.model import limits
from kg.model.claims import Fact
from kg.model.confidence import STALE
from kg.model.errors import Refused
from kg.model.events import Json
from kg.model.records import Record
from kg.model.words import quoted
from kg.rules.in_force import is_lifted
from kg.store.state import State

HIGH, MEDIUM, LOW = "HIGH", "MEDIUM", "LOW"
_MEDIUM_FROM = 0.7
_MOST_CITED = 500
_MOST_STATEMENTS = 500
_LOGS = ("correction", "decision")  # they tell of the past, so they cannot go stale
_UNREAD = Finding(UNSUPPORTED, "kg cannot check this wording; say it as `A calls B`, or quote a cited note")


class Claim(NamedTuple):
    text: str
    finding: Finding


class Verification(NamedTuple):
    claims: Sequence[Claim]
    unknown_ids: Sequence[str]
    judge_said: str = ""
    error: str = ""

    @property
    def rating(self) -> str:
        verdicts = [claim.finding.verdict for claim in self.claims]
        share = verdicts.count(SUPPORTED) / max(len(verdicts), 1)
        if CONTRADICTED in verdicts or share < _MEDIUM_FROM:
            return LOW
        return HIGH if share == 1 and not self.error else MEDIUM

    def lines(self) -> Iterator[str]:
        supported = sum(claim.finding.verdict == SUPPORTED for claim in self.claims)
        yield f"{self.rating}: {supported} of {len(self.claims)} claims are supported by what is cited."
        ranked = sorted(self.claims, key=lambda claim: claim.finding.verdict == SUPPORTED)
        yield from (f"{found.verdict}: {quoted(text)} ({found.reason})" for text, found in ranked[:10])
        if len(ranked) > 10:
            yield f"… and {len(ranked) - 10:,} more"
        if self.unknown_ids:
            yield f"No fact has the id {quoted(', '.join(self.unknown_ids))}."
        yield from filter(
            None, [self.judge_said and f"The judge: {quoted(self.judge_said, 1000)}", self.error]
        )

    def to_json(self) -> Json:
        by_verdict = {
            verdict: [claim for claim in self.claims if claim.finding.verdict == verdict]
            for verdict in (SUPPORTED, CONTRADICTED, UNSUPPORTED)
        }
        return {
            "confidence": self.rating,
            "verified_claims": [claim.text for claim in by_verdict[SUPPORTED]],
            "unverified_claims": [
                claim.text for claim in (*by_verdict[CONTRADICTED], *by_verdict[UNSUPPORTED])
            ],
            "contradicted_claims": [claim.text for claim in by_verdict[CONTRADICTED]],
            "source_pointers": [
                {"claim": c.text, "fact_id": c.finding.fact_id} for c in by_verdict[SUPPORTED]
            ],
            "coach_reasoning": "\n".join(self.lines()),
            "error": self.error or None,
        }


def _plain(sentence: str) -> str:
    return " ".join(sentence.replace("`", "").split()).removesuffix(".")


class _Checker:
    def __init__(self, state: State, question: str, cited: Sequence[Held]) -> None:
        self.state, self.known = state, grammar.phrases(state.verbs())
        self.facts = [held for held in cited if isinstance(held, Fact)]
        self.quotable = [
            (list(map(_plain, grammar.sentences(text))), held)
            for held in cited
            if isinstance(held, Record) and (held.status or held.kind in _LOGS) and not held.flagged
            for text in (text_of(held), held.data.get("message", ""))
        ]
        self.asked = grammar.asked(question, self.known)
        self.budget = _MOST_STATEMENTS
        self.topic: Name | None = None

    def claims(self, said: Sequence[str]) -> Iterator[Claim]:
        plain, quoted_from = list(map(_plain, said)), dict[int, Record]()
        for parts, record in self.quotable:  # only whole, since one sentence of a note may undo another
            for start in range(len(plain) if parts else 0):
                if plain[start : start + len(parts)] == parts:
                    quoted_from |= dict.fromkeys(range(start, start + len(parts)), record)
        for index, sentence in enumerate(said):
            yield from self._sentence(sentence, quoted_from.get(index))

    def _sentence(self, sentence: str, source: Record | None) -> Iterator[Claim]:
        if not source and (reply := re.match(r"(?i)(yes|no)(?:[.!]?$|[,:] | ?[-–—] |—)", sentence)):
            meant = [statement._replace(negated=reply[1].lower() == "no") for statement in self.asked]
            yield Claim(reply[1], self._check(meant[0]) if meant else _UNREAD)
            if not (sentence := sentence[reply.end() :]):
                return
        exact = [
            Statement(Name(f.subject), f.predicate, Name(f.object))
            for f in self.facts
            if f.sentence == _plain(sentence)
        ]
        statements, aside = (exact[:1], "") if exact else grammar.read(sentence, self.known, self.topic)
        self.topic = grammar.topic_of(statements, sentence)
        if source and not self._is_about_code(statements):
            is_live = source.status != STALE and not is_lifted(source)
            reason = f"quotes a {source.kind} that is {source.status or 'only reported'}"
            yield Claim(sentence, Finding(SUPPORTED if is_live else CONTRADICTED, reason, source.id))
        elif not statements or len(statements) > self.budget:
            yield Claim(sentence, _UNREAD)
        else:
            is_whole = len(statements) == 1 and not aside
            yield from (Claim(sentence if is_whole else str(one), self._check(one)) for one in statements)
            if aside and not source:
                yield Claim(f"… {aside}", _UNREAD)

    def _is_about_code(self, statements: Sequence[Statement]) -> bool:
        """A note cannot vouch for what the graph itself could say."""
        return any(
            not one.negated
            and all(entities_called(self.state, end.text) for end in (one.subject, one.object))
            for one in statements
        ) or any(one.negated and self._check(one).verdict == CONTRADICTED for one in statements)

    def _check(self, statement: Statement) -> Finding:
        self.budget -= 1
        return check(self.state, statement, self.facts)


def verify(
    state: State, question: str, answer: str, fact_ids: Sequence[str], model: str = ""
) -> Verification:
    """Against the store as it stands, so scan first."""
    if (
        len(answer) > limits.ANSWER_CHARS
        or len(question) > limits.ANSWER_CHARS
        or len(fact_ids) > _MOST_CITED
    ):
        detail = f"An answer may have {limits.ANSWER_CHARS:,} characters and cite {_MOST_CITED} facts."
        raise Refused("too_large", detail)
    found = {id_: find_held(state, id_) for id_ in fact_ids}
    cited = {id_: held for id_, held in found.items() if held}
    for id_ in cited:
        answer = re.sub(rf" ?[\[(](?:fact:? |id:? )?`?{re.escape(id_)}`?[\])]", "", answer)
    claims = list(_Checker(state, question, list(cited.values())).claims(list(grammar.sentences(answer))))
    result = Verification(claims, [id_ for id_ in found if id_ not in cited])
    if result.rating == LOW:
        return result
    facts = [{"id": id_, "text": text_of(held), "status": held.status} for id_, held in cited.items()]
    case = {"query": question, "answer": answer, "claims": [claim.text for claim in claims], "facts": facts}
    if (opinion := second_opinion(case | {"model": model})) is None:
        return result
    doubted = [Claim(text, Finding(UNSUPPORTED, "the judge doubts it")) for text in opinion.unsupported]
    kept = [claim for claim in claims if claim.text not in opinion.unsupported]
    return Verification([*kept, *doubted], result.unknown_ids, opinion.reasoning, opinion.error)
