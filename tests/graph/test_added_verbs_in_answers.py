"""Answers that a verb added under `calls` changes."""

import pytest


@pytest.fixture
def woken(repo):
    repo.write({"mail.py": "def send():\n    pass\n"}).build()
    repo.json("ontology", "--add", "wakes", "--parent", "calls", "--domain", "referent")
    repo.json("observe", "outbox", "wakes", "send")
    return repo


@pytest.mark.parametrize("changed", ["send", "mail.py"])
def test_impact_lists_a_referent_and_not_as_a_file(woken, changed):
    found = woken.json("impact", changed)
    assert (found["files"], [one["name"] for one in found["symbols"]]) == ([], ["outbox"])


def test_the_named_query_finds_the_callers_that_the_command_does(woken):
    rows = woken.json("sparql", "--named", "callers", "--bind", "name=send")["results"]["bindings"]
    assert [row["caller"]["value"] for row in rows] == ["outbox"]
    assert [one["name"] for one in woken.json("callers", "send")["callers"]] == ["outbox"]
