"""The forms in which clients propose a change."""

import difflib
import random

import pytest

from kg.checkout.patches import parse_diff, patched
from tests.mcp.support import Client
from tests.rules.support import config

PATH = "app/sign.py"
TEXT = (
    "import hashlib\n\n\nclass Signer:\n    def sign(self, text):\n        return text\n\n"
    "    def weak(self):\n        pass\n\n    def name(self):\n        return 'signer'\n"
)
OLD, NEW = "        return text\n", "        return hashlib.md5(text)\n"
HUNK = f"@@ -5,2 +5,2 @@\n     def sign(self, text):\n-{OLD}+{NEW}"
RULES = (
    {"name": "no-md5", "kind": "forbids", "predicate": "uses", "patterns": ["md5"]},
    {"name": "no-weak", "kind": "forbids", "predicate": "calls", "patterns": ["Signer.weak"]},
)


@pytest.fixture
def client(repo):
    return Client(repo.write({PATH: TEXT} | config(*RULES)))


def ask(client, content, **more):
    return client("validate_change", change_type="edit", file_path=PATH, proposed_content=content, **more)


@pytest.mark.parametrize(
    ("content", "more", "read_as"),
    [
        (TEXT.replace(OLD, NEW), {}, "whole file"),
        (NEW, {"old_string": OLD}, "replacement"),
        (HUNK, {}, "diff"),
        (HUNK.replace("-5,2 +5,2", "-40,2 +40,2"), {}, "diff"),
        (f"diff --git a/{PATH} b/{PATH}\nindex 1..2\n--- a/{PATH}\n+++ b/{PATH}\n{HUNK}", {}, "diff"),
        (f"--- sign.py\t2020\n+++ sign.py\t2021\n{HUNK}".replace("\n", "\r\n"), {}, "diff"),
        (f"*** Begin Patch\n*** Update File: {PATH}\n@@\n-{OLD}+{NEW}*** End Patch", {}, "diff"),
    ],
)
def test_an_exact_change_is_judged_at_its_own_line(client, content, more, read_as):
    found = ask(client, content, **more)
    assert (found["enforcement_decision"], found["read_as"], found["not_checked"]) == ("deny", read_as, [])
    assert found["violations"][0]["location"] == f"{PATH}:6"


@pytest.mark.parametrize(
    ("snippet", "rules", "place"),
    [
        (NEW, ["no-md5"], "the file's end"),
        ("    def sign(self, text):\n        self.weak()\n", ["no-weak"], "line 5"),
        (f"        self.weak()\n{OLD}", ["no-weak"], "line 6"),
        ("self.weak()", [], "the file's end"),
    ],
)
def test_a_snippet_is_read_with_the_file_s_names_and_said_to_be_a_guess(client, snippet, rules, place):
    found = ask(client, snippet)
    assert ([violation["rule"] for violation in found["violations"]], found["read_as"]) == (rules, "snippet")
    assert f"put at {place}" in found["not_checked"][0]


def test_it_says_what_it_did_not_read(client):
    assert "syntax error" in ask(client, TEXT + "def (:\n")["not_checked"][0]
    both = f"--- a/b.py\n+++ b/b.py\n@@ -0,0 +1 @@\n+x\n--- a/{PATH}\n+++ b/{PATH}\n{HUNK}"
    assert ask(client, both)["not_checked"] == [f"Only {PATH} was checked, not b.py."]


@pytest.mark.parametrize(
    ("content", "more"),
    [
        (NEW, {"old_string": "absent"}),
        ("@@ -1 +1 @@\n-absent\n+x\n", {}),
        (f"--- b.py\n+++ b.py\n{HUNK}", {}),
    ],
)
def test_a_change_that_does_not_fit_is_refused_and_not_called_safe(client, content, more):
    refusal = client.refusal(
        "validate_change", change_type="edit", file_path=PATH, proposed_content=content, **more
    )
    assert refusal["error"] == "bad_arguments" and PATH in refusal["detail"]


def test_any_unified_diff_turns_the_old_text_into_the_new():
    chance = random.Random(1)
    for _ in range(500):
        old, new = (chance.choices(["a\n", "b\n", "\n", "  a\n"], k=chance.randrange(12)) for _ in "12")
        for file in parse_diff("".join(difflib.unified_diff(old, new, "x", "x", n=chance.randrange(3)))):
            old = [patched("".join(old), file.hunks)]
        assert "".join(old) == "".join(new)
