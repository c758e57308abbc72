"""Records and steps that the ledgers' tests share."""

import json
import sqlite3
from contextlib import closing

CAPTURE = {
    "record_version": "NER-v2",
    "kind": "realization_route",
    "hypothesis": "Caching hashes makes sign-up faster",
    "attempted_change": "memoise hash_pw",
    "observed_outcome": "two users got one salt",
    "exclusion_rule": "Do not cache password hashes",
    "next_search_hint": "lower the work factor in tests",
    "failure_class": "unsound",
    "confidence": "high",
    "exclusion_scope": "route",
    "route_id": "cache-hashes",
    "artifact_state_id": "HEAD",
    "source_refs": [{"kind": "test", "ref": "tests/test_auth.py"}],
    "applicability_conditions": ["hash_pw makes its own salt"],
    "reopening_criteria": [{"id": "salt", "condition": "the salt becomes an argument"}],
}
PROOF = {
    "reason": "The salt moved.",
    "source_refs": [{"kind": "git", "ref": "commit:abc"}],
    "criterion_changes": [{"criterion_id": "salt", "before": "inside", "after": "an argument"}],
}
TO_VERIFY = ("GATHER", "ANALYZE", "PLAN", "APPLY", "VERIFY")


def capture(repo, code=0, **fields):
    return repo.json("dead-end", "capture", "-", stdin=json.dumps(CAPTURE | fields), code=code)


def set_status(repo, id_, status, proof=PROOF, code=0):
    return repo.json("dead-end", "status", id_, status, "--proof", "-", stdin=json.dumps(proof), code=code)


def finish(repo, id_):
    for state in TO_VERIFY:
        repo.json("task", "move", id_, state)
    repo.json("task", "think", id_, "--type", "reflection", "The tests pass.")
    return repo.json("task", "move", id_, "DONE")


def tamper(repo, script):
    with closing(sqlite3.connect(repo.root / ".world-model/journal.db")) as database:
        database.executescript(script)
