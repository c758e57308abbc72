"""A return to code that was scanned before costs the journal little, and gives the same model."""

import random

from kg.answers import history
from tests.support import Repo, run_sql

SIZE = (
    "SELECT sum(length(at || actor || type || payload || payload_hash || previous_hash || hash)) FROM event"
)


def module(number, edition):
    other = (number + edition + 1) % 12
    calls = "".join(f"def f{n}():\n    m{other}.f{n + 1}()\n\n" for n in range(edition, edition + 6))
    return f"import m{other}\n\n{calls}"


def live(repo):
    entities = "SELECT name, form, hash, line, end_line, body_line, body_hash FROM entity WHERE hash != ''"
    sightings = "SELECT claim, file, lines, detail FROM sighting WHERE live"
    return sorted(run_sql(repo.journal, entities)), sorted(run_sql(repo.journal, sightings))


def growth_by_switch(repo, branch):
    [(before,)] = run_sql(repo.journal, SIZE)
    repo.git("checkout", "-q", branch)
    repo.build("--prune")
    return run_sql(repo.journal, SIZE)[0][0] - before


def test_a_switch_back_adds_under_a_tenth_of_the_first(repo):
    repo.write({f"m{n}.py": module(n, 0) for n in range(12)}).commit()
    repo.git("checkout", "-qb", "other")
    repo.write({f"m{n}.py": module(n, 2) for n in range(2, 16)} | {"m0.py": None}).commit()
    repo.git("checkout", "-q", "main")
    repo.build("--prune")
    models = {"main": live(repo)}
    first = growth_by_switch(repo, "other")
    models["other"] = live(repo)
    for branch in ("main", "other", "main"):
        assert 0 < growth_by_switch(repo, branch) < first / 10
        assert live(repo) == models[branch]
        assert repo.json("doctor")["ok"]
    changed = repo.kg("sparql", "SELECT ?change { ?change a wm:FileChange }", "--format", "csv").out
    assert len(changed.split()[1:]) == 4 * 15


def test_proof_and_history_follow_a_file_that_returns(repo):
    calling = "def f(): pass\ndef g():\n    f()\n"
    repo.write({"a.py": calling}).build()
    repo.json("validate", "g,calls,f", "--by", "ci:nightly")
    for text, status in (("def f(): pass\ndef g(): pass\n", "stale"), (calling, "validated")) * 2:
        repo.write({"a.py": text}).build()
        fact = repo.json("show", "g", "calls", "f")
        assert fact["status"] == status
    with repo.workspace() as workspace:
        steps = history.history_of(workspace.store, workspace.store.fact(fact["id"]))
    seen, gone = "Seen at a.py:3", "No longer seen in a.py"
    assert [step["text"] for step in steps] == [seen, "Supported by ci nightly", gone, seen, gone, seen]


def test_any_walk_among_versions_gives_what_a_first_build_gives(repo, tmp_path):
    chance, files = random.Random(13), {}
    for step in range(25):
        for number in chance.sample(range(5), 3):
            name, edition = f"m{number}.py", chance.randrange(4)
            files[name] = None if edition == 3 and files.get(name) else module(number, edition % 3)
            repo.write({name: files[name]})
        repo.build("--prune")
        if step % 4 == 0:
            fresh = Repo(tmp_path / str(step)).write({name: text for name, text in files.items() if text})
            fresh.build()
            assert live(repo) == live(fresh)
    assert len(repo.json("audit", "log", "--type", "file.restored")["events"]) > 10
    assert repo.json("doctor")["ok"]
