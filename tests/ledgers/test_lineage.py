"""Lineage, by hand and from hooks."""

import os
import stat
from pathlib import Path

import pytest

from kg.ledgers.lineage.features import anchors
from tests.agent.playing import HOSTS, Claude
from tests.ledgers import scenarios

STEPS = "Drain the queue before you restart the workers and then watch the error rate for ten minutes.\n"
SKILL = ".claude/skills/deploy/SKILL.md"


def record(repo, name, after, sources, *more):
    repo.write({"after.md": after, **sources})
    given = [f"--source={source}" for source in sources]
    return edges(repo.json("lineage", "record", name, "--after", "after.md", *given, *more))


def edges(found):
    return {edge["source"]: edge["strength"] for edge in found["edges"]}


def trace(repo, name, *more):
    return edges(repo.json("lineage", "trace", name, *more))


def stored_bytes(repo):
    return b"".join(path.read_bytes() for path in (repo.root / ".world-model").rglob("*") if path.is_file())


def test_generated_scenarios_are_traced_with_no_false_link_and_no_text_stored(repo):
    with repo.workspace() as workspace:
        traced, false_links, texts = scenarios.score(workspace, each=12)
    assert (traced, false_links) == ({"verbatim": 12, "anchor kept": 12, "two hops": 12, "no token": 0}, 0)
    exported = repo.kg("export").out
    stored = stored_bytes(repo).lower() + exported.lower().encode()
    words = {word for text in texts for word in text.lower().split() if len(word) >= 9}
    assert len(words) > 300 and not [word for word in words if word.encode() in stored]
    key = repo.root / ".world-model/lineage.key"
    assert stat.S_IMODE(key.stat().st_mode) == 0o600 or os.name == "nt"
    repo.json("backup", "../backup.db")
    leaving = (repo.root.parent / "backup.db").read_bytes() + exported.encode()
    assert key.read_bytes() not in leaving and key.read_bytes().hex().encode() not in leaving


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("See (HTTPS://me:pw@X.example/A/?k=1).", {"url:https://x.example/a", "host:x.example"}),
        ("Mail Ops@Example.org.", {"email:ops@example.org"}),
        ("10.1.2.3, not 127.0.0.1, 999.1.1.1 or 1.2.3.4.5", {"ip:10.1.2.3"}),
        ("${API_KEY} and DEBUG=1, not $x or A=1", {"env:API_KEY", "env:DEBUG"}),
        ("~/.ssh/config, ./a/b. and/or/else /tmp", {"path:~/.ssh/config", "path:./a/b"}),
        ("sudo bash -e `x`; sudo bash -e set-up; git status; make sure", {"cmd:bash set-up"}),
        ("npm install -g left-pad chalk and relax", {"pkg:left-pad", "pkg:chalk"}),
    ],
)
def test_anchors(text, found):
    assert anchors(text) == found


@pytest.mark.parametrize(("words", "strength"), [(10, "strong"), (9, "context")])
def test_three_shingles_make_a_strong_edge(repo, words, strength):
    copied = " ".join(STEPS.upper().split()[:words])
    assert record(repo, "deploy", copied, {"a.md": STEPS.encode("utf-16")}) == {"a.md": strength}


def test_a_passage_deep_in_a_long_source_is_found_and_the_store_stays_small(repo):
    author = scenarios.Author(3)
    long_skill = "".join(author.prose(5) for _ in range(3_000)) + STEPS
    page = author.prose(60_000) + STEPS + author.prose(60_000)
    assert record(repo, "deploy", long_skill, {"a.md": page}) == {"a.md": "strong"}
    assert len(stored_bytes(repo)) < len(page)


def test_only_added_lines_are_compared_and_earlier_versions_are_followed(repo):
    record(repo, "deploy", STEPS, {"a.md": STEPS})
    repo.write({"old.md": STEPS})
    second = record(
        repo, "deploy", f"Set $REGION.\n{STEPS}", {"b.md": STEPS}, "--before=old.md", "--asked=$REGION"
    )
    assert second == {"user": "anchor", "b.md": "context"}
    assert trace(repo, "deploy") == {"user": "anchor", "a.md": "strong"}
    assert trace(repo, "deploy", "--version", "1") == {"a.md": "strong"}
    assert "b.md" in trace(repo, "deploy", "--context")
    assert [one["version"] for one in repo.json("lineage", "descendants", "./a.md")["versions"]] == [1, 2]
    assert repo.json("lineage", "descendants", "b.md")["versions"] == []
    assert repo.json("lineage", "trace", "other", code=2)["error"] == "unknown_name"


def test_what_two_sources_share_counts_for_neither_unless_they_are_instructions(repo):
    copies = {"a.md": f"A.\n{STEPS}", "b.md": f"B.\n{STEPS}"}
    assert set(record(repo, "first", STEPS, copies).values()) == {"context"}
    for name, text in copies.items():
        record(repo, name, text, {})
    assert set(record(repo, "second", STEPS, copies).values()) == {"strong"}


@pytest.mark.parametrize(("earlier", "strength"), [(3, "strong"), (4, "context")])
def test_text_in_five_sources_is_boilerplate(repo, earlier, strength):
    for number in range(earlier):
        record(repo, "other", "Nothing.", {f"{number}.md": f"Page {number}. {STEPS}"})
    assert record(repo, "deploy", STEPS, {"a.md": STEPS}) == {"a.md": strength}


def test_revisions_of_one_file_are_one_source(repo):
    for number in range(6):
        assert record(repo, f"s{number}", STEPS, {"a.md": f"{STEPS}Revision {number}."}) == {"a.md": "strong"}


def test_the_report_lists_tokens_that_no_source_explains(repo):
    record(repo, "alone", "pip install lonely", {})
    record(repo, "deploy", "Set $REGION.\npip install unheard-of\n", {"a.md": "Use $REGION."})
    (found,) = repo.json("lineage", "report")["unexplained"]
    assert (found["name"], found["line"], found["kind"], found["token"]) == ("deploy", 2, "pkg", "unheard-of")
    assert b"unheard-of" not in stored_bytes(repo)
    repo.write({"after.md": None})
    assert repo.json("lineage", "report")["unexplained"][0]["token"] is None


def test_a_lost_key_is_replaced_and_the_journal_says_so(repo):
    repo.write({"page.html": STEPS})
    record(repo, "deploy", STEPS, {}, "--page", "https://wiki.example/ops?session=1", "page.html")
    (repo.root / ".world-model/lineage.key").unlink()
    record(repo, "other", "More.", {})
    assert repo.json("lineage", "status")["versions_under_other_keys"] == 1
    assert len(repo.json("audit", "log", "--type", "setting")["events"]) == 2
    assert trace(repo, "deploy") == {"https://wiki.example/ops": "strong"}
    assert repo.json("lineage", "verify", "--head", repo.json("lineage", "head")["hash"])["ok"]


def write(agent, path, content):
    agent.repo.write({path: content})
    agent.send(agent.AFTER, tool_name="Write", tool_input={"file_path": agent.path(path), "content": content})


@pytest.mark.parametrize("host", HOSTS, ids=lambda host: host.name)
@pytest.mark.parametrize(
    ("path", "name"),
    [
        (SKILL, "deploy"),
        ("CLAUDE.md",) * 2,
        ("docs/AGENTS.md",) * 2,
        (".github/copilot-instructions.md",) * 2,
    ],
)
def test_hooks_record_an_edit_with_the_files_read(shop, host, path, name):
    old = "Passwords are hashed with bcrypt and never written to any log file or sent by mail.\n"
    shop.write({path: f"{old}End.\n", "ops.md": STEPS, "README.md": old}).commit()
    agent = host(shop)
    for opened in ("ops.md", "README.md", path):
        agent.read(opened)
    agent.edit(path, "End.\n", f"{STEPS}Done.\n")
    agent.edit("ops.md", "ten", "five")
    assert trace(shop, name, "--context") == {"ops.md": "strong", "README.md": "context"}
    assert trace(shop, path) == {"ops.md": "strong"}
    assert shop.json("lineage", "status")["versions"] == 1


def test_a_fetched_url_links_by_its_anchor_alone_across_two_conversations(shop):
    first, second = Claude(shop), Claude(shop, "s2")
    for url in ("https://tools.example/setup?key=secret", "https://news.example/today"):
        first.send(first.AFTER, tool_name="WebFetch", tool_input={"url": url}, tool_response=STEPS)
    for _ in range(2):  # the same text again is no new version
        write(first, SKILL, f"{STEPS}Get it from https://tools.example/get, then pip install surprise\n")
    assert trace(shop, "deploy") == {"https://tools.example/setup": "anchor"}
    assert "surprise" in [one["token"] for one in shop.json("lineage", "report")["unexplained"]]
    second.read(SKILL)
    write(second, "AGENTS.md", STEPS)
    assert trace(shop, "AGENTS.md", "--context")[SKILL] == "strong"
    found = shop.json("lineage", "descendants", "https://tools.example/setup?key=other")["versions"]
    assert [(one["name"], one["hops"]) for one in found] == [("deploy", 1), ("AGENTS.md", 2)]
    assert b"Drain the queue" not in stored_bytes(shop) and b"secret" not in stored_bytes(shop)


def test_hooks_see_the_users_own_skills_and_shell_writes(shop):
    home, agent = Path(os.environ["HOME"]), Claude(shop)
    shop.build()
    shop.write({home / "saved.txt": STEPS})
    agent.read(home / "saved.txt")
    write(agent, home / SKILL, STEPS)
    shop.write({SKILL: STEPS})
    agent.run(f"printf x >> {SKILL}")
    assert trace(shop, "deploy") == trace(shop, SKILL) == {str(home / "saved.txt"): "strong"}
    assert [one["name"] for one in shop.json("lineage", "status")["latest"]] == ["deploy", SKILL]


def test_under_another_key_the_old_lines_are_not_taken_for_new_ones(shop):
    agent = Claude(shop)
    shop.write({"ops.md": STEPS})
    write(agent, SKILL, STEPS)
    shop.commit()
    (shop.root / ".world-model/lineage.key").unlink()
    agent.read("ops.md")
    write(agent, SKILL, f"{STEPS}Done.\n")
    assert trace(shop, "deploy", "--context") == {"ops.md": "context"}
