"""Tools that look facts up, check an answer against them, and settle clashes."""

from collections.abc import Sequence
from typing import Literal

from kg.answers import beliefs, clashes, questions
from kg.answers.grounding.verify import verify
from kg.mcp import wire
from kg.mcp.tool import Limit
from kg.model.events import Json
from kg.operations.freshness import judged
from kg.operations.operation import operation
from kg.store.workspace import Workspace

Strategy = Literal[
    "auto",
    "keep_higher_confidence",
    "keep_higher_confidence_decayed",
    "keep_most_recent",
    "keep_most_sources",
    "supersede_a",
    "supersede_b",
    "manual",
]


@operation(tool="core", needs=judged)
def query_fact(
    workspace: Workspace,
    query: str,
    entity_type: Literal["api", "function", "class", "constraint", "file", "package"] | None = None,
    context: Json | None = None,
    content_type: Literal["rule", "fact", "procedure"] | None = None,
) -> Json:
    """The 10 best facts, notes and rules for a name or a question in plain words."""
    answer = questions.ask(workspace, query, entity_type or "", content_type or "")
    facts = list(map(wire.fact, answer.found))
    return {
        "exists": answer.exists,
        "facts": facts,
        "confidence": facts[0]["confidence"] if answer.exists else 0.0,
        "alternatives": list(answer.alternatives),
        "omitted": answer.omitted,
    }


@operation(tool="core", needs=judged)
def verify_retrieval(
    workspace: Workspace, query: str, answer: str, fact_ids: Sequence[str], verification_model: str = ""
) -> Json:
    """Check each claim of an answer, such as "a calls b", against the cited facts. HIGH: all hold."""
    return {"query": query, "answer": answer} | verify(
        workspace.store, query, answer, fact_ids, verification_model
    ).to_json()


def _pair(clash: clashes.Clash) -> Json:
    shown: Json = {"similarity_score": clash.similarity, "both_valid": True, "reason": clash.reason}
    for side, held in (("a", clash.a), ("b", clash.b)):
        shown |= {
            f"fact_{side}_id": held.id,
            f"fact_{side}_text": wire.text(held),
            f"confidence_{side}": beliefs.sureness(held),
            f"source_count_{side}": beliefs.source_count(held),
        }
    return shown | {"contradiction_id": clash.contradiction or None}


@operation(tool="all", needs=judged)
def find_contradictions(workspace: Workspace, query: str | None = None, limit: Limit = 20) -> Json:
    """Open contradictions, gravest first, as pairs: two facts, a fact and its rule, or two notes."""
    found = clashes.clashes(workspace, query or "")
    shown = list(map(_pair, found[:limit]))
    return {"query": query, "count": len(shown), "contradictions": shown, "omitted": len(found) - len(shown)}


@operation(tool="all", needs=judged, writes=True)
def resolve_contradiction(
    workspace: Workspace,
    fact_a_id: str,
    fact_b_id: str,
    strategy: Strategy = "auto",
    notes: str | None = None,
) -> Json:
    """Keep one of a pair and withdraw the other. What a person, kg.toml or the scanner backs cannot lose."""
    used, winner, loser = clashes.settle(workspace, fact_a_id, fact_b_id, strategy, notes or "")
    return {
        "fact_a_id": fact_a_id,
        "fact_b_id": fact_b_id,
        "strategy": used,
        "resolved_at": wire.local(),
        "winner_id": winner and winner.id,
        "loser_id": loser and loser.id,
        "notes": notes,
    }
