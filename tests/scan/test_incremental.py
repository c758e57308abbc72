"""Whatever the edits, a pruning build leaves the graph that a fresh build would."""

import os
import random

import pytest

from tests.scan.snapshot import SNAPSHOTS, findings, read_files
from tests.support import Repo

SEEDS = range(int(os.environ.get("KG_TEST_SEEDS", "1")))


def random_edit(chance, original, files):
    path = chance.choice(sorted(original))
    if files[path] != original[path] and chance.random() < 0.7:
        return {path: original[path]}
    lines, kind = original[path].splitlines(keepends=True), chance.choice(["delete", "cut", "shift", "copy"])
    if kind == "delete" and files[path] is not None:
        return {path: None}
    if kind == "copy":
        twins = [other for other in sorted(original) if other.split(".")[-1] == path.split(".")[-1]]
        return {path: original[chance.choice(twins)]}
    at = chance.randrange(len(lines) or 1)
    lines[at : at + 1] = [] if kind == "cut" else [b"\n", *lines[at : at + 1]]
    return {path: b"".join(lines)}


def seen(repo):
    return {place: sorted(found) for place, found in findings(repo).items()}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", sorted(path.stem for path in SNAPSHOTS.glob("*.txt")))
def test_edits_and_pruning_equal_a_fresh_build(repo, tmp_path, name, seed):
    snapshot = read_files((SNAPSHOTS / f"{name}.txt").read_text(encoding="utf-8"))
    original = {path: text.encode() for path, text in snapshot.items()}
    files, chance = dict(original), random.Random(f"{name} {seed}")
    repo.write(files).build()
    for round_ in range(2):
        for _ in range(3):
            edit = random_edit(chance, original, files)
            files |= edit
            report = repo.write(edit).build("--prune")
        fresh = Repo(tmp_path / f"fresh{round_}")
        expected = fresh.write({path: text for path, text in files.items() if text is not None}).build()
        assert seen(repo) == seen(fresh)
        assert report["unresolved"] == expected["unresolved"]
