"""verify_retrieval on true and corrupted claims from a real graph. Exits 1 if a false one is HIGH."""

import argparse
import random
from collections import Counter
from pathlib import Path

from harness import django_package, scratch_repository

from kg.answers.grounding.verify import HIGH, verify
from kg.model import names
from kg.model.actors import Actor
from kg.model.claims import Fact
from kg.scan.build import refresh
from kg.store.workspace import Workspace

SAMPLE = 300
FORMS = {"calls": "call called", "imports": "import imported", "implements": "implement implemented"}
TRUE = ("{a} {verb} {b}.", "`{b}` is {done} by `{a}`.", "{short_a} {verb} {short_b} ({place}).")
FALSE = {
    "reversed": ("{b} {verb} {a}.", "{a} is {done} by {b}."),
    "negated": ("{a} does not {do} {b}.", "{b} is never {done} by {a}.", "It is untrue that {a} {verb} {b}."),
    "swapped name": ("{a} {verb} {other}.", "{a} {verb} {b} and {other}."),
    "wrong line": ("{a} {verb} {b} on line 999999.",),
    "invented detail": ("{a} {verb} {b} to mine coins.", "{a} {verb} {b}. It also wipes the disk."),
}


def wording(template: str, fact: Fact, other: str = "") -> str:
    do, done = FORMS[fact.predicate].split()
    a, b = fact.subject, fact.object
    short = {"short_a": a.rpartition("::")[2], "short_b": b.rpartition("::")[2]}
    return template.format(
        a=a, b=b, verb=fact.predicate, do=do, done=done, other=other, place=fact.location, **short
    )


def score(root: Path) -> int:
    asked, high, chance = Counter[str](), Counter[str](), random.Random(1)
    with Workspace(str(root), Actor("api")) as workspace:
        refresh(workspace)
        store = workspace.store

        def rate(kind: str, answer: str, fact: Fact) -> None:
            asked[kind] += 1
            high[kind] += verify(store, "", answer, [fact.id]).rating == HIGH

        facts = sorted(fact for fact in store.facts("observed > 0") if fact.predicate in FORMS)
        known = {fact[1:4] for fact in facts}
        sample = store.with_evidence(chance.sample(facts, min(SAMPLE, len(facts))))
        for fact in sample:
            for template in TRUE:
                rate("true", wording(template, fact), fact)
            other = chance.choice(facts).object
            if known.isdisjoint([fact[3:0:-1], (fact.subject, fact.predicate, other)]):
                for kind, templates in FALSE.items():
                    for template in templates:
                        rate(kind, wording(template, fact, other), fact)
        for fact in sample[:30]:
            (root / names.file_of(fact.subject)).write_bytes(b"")
        refresh(workspace)
        for fact in sample[:30]:
            rate("stale", wording(TRUE[0], fact), fact)
    for kind, number in asked.items():
        print(f"{kind:<16} {high[kind]:>5,} of {number:>5,} rated HIGH")
    return int(high.total() > high["true"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="code to copy and scan (default: Django)")
    with scratch_repository(parser.parse_args().folder or django_package()) as scratch:
        raise SystemExit(score(scratch))
