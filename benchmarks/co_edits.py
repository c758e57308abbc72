"""Co-edit suggestions, learned from older commits and scored on the newest, against "most often changed".

For each file of each newer commit, each suggests up to five files. A hit is one that the commit changed.
kg is silent where it has too little to go on, so the baseline is also scored with only as many as kg gave.
"""

import argparse
from collections import Counter
from pathlib import Path

from kg.ledgers.commits.asking import Change, companions
from kg.ledgers.commits.log import read_log
from kg.model import limits

SUGGESTED = 5
HELD_OUT = 0.2


def score(root: Path) -> None:
    log = read_log(str(root), "HEAD", limits.MINED_COMMITS)
    if log is None:
        raise SystemExit(f"git cannot read the history of {root}.")
    commits = [Change("", commit.id, commit.paths) for commit in log.commits if commit.paths]
    cut = int(len(commits) * HELD_OUT)
    newer, older = commits[:cut], commits[cut:]
    popular = [path for path, _ in Counter(p for c in older for p in c.paths).most_common(SUGGESTED + 1)]
    asked = [(path, set(c.paths) - {path}) for c in newer if len(c.paths) > 1 for path in c.paths]
    methods = {
        "kg": lambda path: [one.name for one in companions([c for c in older if path in c.paths], [path])],
        "most often changed": lambda path: [other for other in popular if other != path],
    }
    ours, baseline = methods.values()
    methods["the same, as many"] = lambda path: baseline(path)[: len(ours(path))]
    print(f"{root}: {len(older):,} older commits, {len(newer):,} newer, {len(asked):,} questions")
    for name, suggest in methods.items():
        answers = [(set(suggest(path)[:SUGGESTED]), truth) for path, truth in asked]
        hits, questions = [len(given & truth) for given, truth in answers], max(len(asked), 1)
        precision = sum(hits) / max(sum(len(given) for given, _ in answers), 1)
        recall = sum(len(given & truth) / len(truth) for given, truth in answers) / questions
        any_hit = sum(map(bool, hits)) / questions
        print(f"  {name:<20} precision {precision:.3f}  recall {recall:.3f}  any hit {any_hit:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, help="clones with their history")
    for repository in parser.parse_args().repositories:
        score(repository.resolve())
