"""The one formula: from live evidence to two confidences and a status."""

from collections.abc import Iterable
from typing import NamedTuple

from kg.model.evidence import EVIDENCE_KINDS, REFUTES

STALE = "stale"
CONTRADICTED = "contradicted"
VALIDATED = "validated"
UNVERIFIED = "unverified"
LIVE_STATUSES = (VALIDATED, UNVERIFIED, CONTRADICTED)
STATUSES = (*LIVE_STATUSES, STALE)
VALIDATED_FROM = 0.6

Vote = tuple[str, str, str, float]  # a live piece of evidence: kind, ref, polarity, weight


class Sources(NamedTuple):
    """The highest weight within each source, on each side of the formula."""

    seen: dict[str, float]
    support: dict[str, float]
    refutation: dict[str, float]


class Belief(NamedTuple):
    observed: float
    normative: float
    status: str


def sources(votes: Iterable[Vote]) -> Sources:
    found = Sources({}, {}, {})
    for kind, ref, polarity, weight in votes:
        if not EVIDENCE_KINDS[kind].normative:
            side = found.seen
        else:
            side = found.refutation if polarity == REFUTES else found.support
        source = f"{kind}:{ref.partition(':')[0]}"
        side[source] = max(weight, side.get(source, 0.0))
    return found


def noisy_or(weights: dict[str, float]) -> float:
    doubt = 1.0
    for weight in sorted(weights.values()):  # a fixed order, so that floats round alike everywhere
        doubt *= 1.0 - weight
    return 1.0 - doubt


def believe(votes: Iterable[Vote], in_open_contradiction: bool = False) -> Belief:
    seen, support, refutation = sources(votes)
    normative = round(noisy_or(support) * (1.0 - noisy_or(refutation)), 6) if support else 0.0
    if not (seen or support or refutation):
        status = STALE
    elif in_open_contradiction or refutation:
        status = CONTRADICTED
    else:
        status = VALIDATED if normative >= VALIDATED_FROM else UNVERIFIED
    return Belief(round(noisy_or(seen), 6), normative, status)
