"""`kg context`: from a task's words to its code."""

import json
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from tests.mcp.support import Client

TASK = "refunds are rounded wrongly"
SETTLE = "shop/money.py::Purse.settle"


def files(shop, text):
    return [file["name"] for file in shop.json("context", text)["files"]]


def test_one_call_gives_the_code_and_all_that_bears_on_it(shop):
    found = shop.json("context", TASK)
    assert found["files"][0] == {"name": "shop/money.py", "why": "Purse.settle has refunds, rounded"}
    assert {"tests/test_money.py", "README.md"} < set(files(shop, TASK))
    symbol = found["symbols"][0]
    assert (symbol["name"], symbol["location"]) == (SETTLE, "shop/money.py:9")
    assert symbol["signature"] == "def settle(self, amount: int, *, exact: bool = False) -> int"
    assert symbol["source"].splitlines()[-1] == "13\t        return round(amount)"
    assert symbol["callers"] == [{"name": "shop/web.py::place", "location": "shop/web.py:10"}]
    assert found["tests"][0]["name"].startswith("tests/test_money.py")
    assert [rule["name"] for rule in found["rules"]] == ["money-stays-pure"]
    assert kg.open(shop.root).context(TASK) == found == Client(shop)("context", text=TASK)
    assert not (shop.root / ".world-model/graph").exists()


def test_notes_come_by_their_code_or_their_words(shop):
    shop.build()
    shop.json("note", "Banker's method is required.", "--about", "settle")
    shop.json("note", "Refunds were rounded up until May.")
    shop.json("note", "Mail is slow.", "--about", "shop/mail.py")
    told = " ".join(note["text"] for note in shop.json("context", TASK)["notes"])
    assert "Banker" in told and "until May" in told and "Mail" not in told


@pytest.mark.parametrize(
    ("text", "symbol", "why"),
    [
        ("ValueError: balance would be overdrawn", SETTLE, "overdrawn"),
        ("POST /orders/17 gives a 500", "shop/web.py::place", "handles POST /orders/<id>"),
        ("why is `count()` zero", "shop/money.py::Purse.count", "defines count"),
        ("at run (C:\\ci\\shop\\mail.py:5:3)", "shop/mail.py::send", "line 5 is named"),
        (
            'Traceback (most recent call last):\n  File "/srv/shop/web.py", line 10, in place\n'
            '  File "/srv/shop/money.py", line 12, in settle\n  File "/lib/other/mail.py", line 5\nKeyError',
            SETTLE,
            "line 12 is named",
        ),
    ],
)
def test_what_a_task_names_outright_leads(shop, text, symbol, why):
    found = shop.json("context", "-", stdin=text)
    assert found["symbols"][0]["name"] == symbol
    assert why in found["files"][0]["why"]
    assert not found["notice"]


def test_it_says_when_little_or_nothing_matches(shop):
    assert shop.kg("context", "kubernetes").out == 'Nothing matches. No file has "kubernetes".\n'
    assert shop.kg("context", "rotate kubernetes ingress coins").out.startswith("Little matches")
    assert shop.json("context", " ", code=2)["error"] == "bad_usage"
    assert shop.json("context", "x " * 60_000, code=2)["error"] == "too_large"


def test_earlier_commits_teach_words_that_the_code_lacks(shop):
    assert files(shop, "newsletter bounces") == []
    shop.edit("shop/mail.py", "address", "to").commit("Fix a newsletter that bounces")
    found = shop.json("context", "newsletter bounces")
    assert found["files"][0] == {"name": "shop/mail.py", "why": "changed by 1 similar commit"}
    assert "Fix a newsletter that bounces" in found["fixes"][0]["text"]
    shop.git("reset", "-q", "--hard", "HEAD~")
    assert files(shop, "newsletter bounces") == []


def test_the_index_follows_the_tree_and_is_made_again_when_damaged(shop):
    for word in ("walrus", "narwhal", "beluga", "orca"):
        shop.write({"shop/zoo.py": f"def feed():\n    return '{word}'\n"})
        assert files(shop, word) == ["shop/zoo.py"]
        assert files(shop, "walrus") == (["shop/zoo.py"] if word == "walrus" else [])
    for cache in ("words.db", "commits.db"):
        (shop.root / ".world-model" / cache).write_bytes(b"damaged" * 1000)
    assert files(shop, "orca") == ["shop/zoo.py"]
    shop.write({"shop/zoo.py": None})
    assert files(shop, "orca") == []


def test_no_source_is_stored_and_none_comes_from_an_ignored_file_or_a_link(shop, tmp_path):
    (outside := tmp_path / "outside.py").write_text("WALRUS = 1\n")
    (shop.root / "shop/linked.py").symlink_to(outside)
    shop.write({".gitignore": "secret.py\n", "secret.py": "WALRUS = 2\n"})
    assert "WALRUS =" not in shop.kg("context", "walrus secret.py:1 shop/linked.py:1").out
    assert "overdrawn" in shop.kg("context", "overdrawn").out
    stored = [path for path in (shop.root / ".world-model").iterdir() if path.is_file()]
    assert not [path for path in stored if b"overdrawn" in path.read_bytes()]
    assert (shop.root / ".world-model/words.db").stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(shop.journal)) as journal:
        assert not journal.execute("SELECT 1 FROM sqlite_master WHERE name = 'posting'").fetchall()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_reads_alike(shop, encoding):
    clean, path = shop.json("context", TASK), shop.root / "shop/money.py"
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert shop.json("context", TASK) == clean


def test_a_long_function_is_cut_to_the_lines_that_match(shop):
    steps = "".join(f"    step({number})\n" for number in range(300))
    shop.write({"shop/long.py": f"def run():\n{steps}    feed_walrus()\n{steps}"})
    source = shop.json("context", "walrus")["symbols"][0]["source"].splitlines()
    assert source[0] == "1\tdef run():" and "302\t    feed_walrus()" in source and len(source) < 15


def test_any_text_gets_an_answer_within_any_budget(shop):
    shop.write({f"shop/p{n}.py": f"def refund_{n}():\n    return 'é{'é' * 90}'\n" for n in range(14)}).build()
    assert len(files(shop, "refund")) == 10
    assert len(Client(shop).text("context", text="refund", budget=2_000).encode()) <= 2_000

    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")), st.integers(0, 3_000))
    def fits(text, budget):
        said = shop.kg("context", f"refund {text}", "--budget", str(budget))
        assert said.code == 0 and len(said.out.encode()) <= budget

    fits()


def test_a_small_budget_still_says_that_little_matches(shop):
    said = shop.kg("context", "rotate kubernetes ingress coins", "--budget", "70").out
    assert said.startswith("Little matches.\nshop/money.py")


def test_query_marks_a_partial_match_and_query_fact_spares_it(shop):
    shop.build()
    assert not shop.json("query", "purse settle")["partial"]
    assert shop.json("query", "purse kubernetes")["partial"]
    assert "partial matches" in shop.kg("query", "purse kubernetes").out.splitlines()[0]
    for question in ("does the purse deploy to a kubernetes cluster", "purse_frobnicate"):
        answer = Client(shop)("query_fact", query=question)
        assert (answer["exists"], answer["facts"]) == (False, [])
        assert len(json.dumps(answer)) < 500


def test_printed_source_keeps_its_tabs_and_so_its_budget(repo):
    repo.write({"zoo.go": "package zoo\n\nfunc Walrus() {\n" + "\t\tprintln()\n" * 30 + "}\n"})
    said = repo.kg("context", "walrus").out
    assert "\n4\t\t\tprintln()\n" in said
    assert len(repo.kg("context", "walrus", "--budget", str(len(said) - 1)).out) < len(said)


def test_nothing_comes_from_an_excluded_page(shop):
    shop.write({"private/plans.md": "Buy a walrus.\n"})
    assert "Buy a walrus" in shop.kg("context", "walrus").out
    shop.write({"kg.toml": '[scan]\nexclude = ["private/"]\n'})
    assert shop.kg("context", "walrus").out.startswith("Nothing matches")
    assert "Buy" not in shop.kg("context", "private/plans.md:1").out


@pytest.mark.parametrize(
    "damage", ["DELETE FROM progress", "UPDATE posting SET lines = x'010203'", "UPDATE file SET size = 'x'"]
)
def test_an_index_with_a_damaged_value_is_made_again(shop, damage):
    sound = shop.json("context", TASK)
    with closing(sqlite3.connect(shop.root / ".world-model/words.db")) as index, index:
        index.execute(damage)
    assert shop.json("context", TASK) == sound


def test_a_frame_s_function_and_a_call_do_not_name_their_namesakes(shop):
    shop.write({"shop/zoo.py": "class Zoo:\n    place = 1\n\n    def set_up(self): ...\n"})
    found = shop.json("context", 'File "/srv/shop/web.py", line 10, in set_up\n    place()')
    assert [file["name"] for file in found["files"] if "defines" in file["why"]] == ["shop/web.py"]


def test_a_test_that_has_the_task_s_words_is_one_to_run(shop):
    shop.write(
        {"tests/test_cli.py": "def test_debt(run):\n    assert 'balance would be overdrawn' in run()\n"}
    )
    tests = shop.json("context", "balance would be overdrawn")["tests"]
    assert tests[0] == {"name": "tests/test_cli.py", "basis": "words"}


@pytest.mark.parametrize(
    ("text", "other", "meant"),
    [
        ("walrus configuration", "walrus = 1\nheight = 2\n", "walrus = 1\nconfig = 2\n"),
        ("walrus tusk with narwhal", "walrus = narwhal\ntusk = 1\n", "walrus = tusk\nnarwhal = 1\n"),
        ("zoo.b walrus", "walrus = 1\n", "walrus = 1\n"),
    ],
)
def test_an_abbreviation_a_phrase_or_a_module_s_name_breaks_a_tie(repo, text, other, meant):
    repo.write({"zoo/a.py": other, "zoo/b.py": meant})
    assert files(repo, text) == ["zoo/b.py", "zoo/a.py"]


def test_in_go_only_a_file_that_ends_in_test_is_one(repo):
    calling = "package shop\n\nfunc {}() int {{\n\treturn RoundRefund()\n}}\n"
    repo.write(
        {"go.mod": "module shop\n", "money.go": "package shop\n\nfunc RoundRefund() int { return 1 }\n"}
    )
    repo.write({"test_helpers.go": calling.format("Fake"), "money_test.go": calling.format("TestIt")})
    found = repo.json("context", "RoundRefund()")
    assert [user["name"] for user in found["symbols"][0]["callers"]] == ["test_helpers.go::Fake"]
    assert [test["name"].partition("::")[0] for test in found["tests"]] == ["money_test.go"]


def test_a_note_or_a_dead_end_may_be_about_a_symbol_written_since_the_last_scan(shop):
    assert "run `kg build`" in shop.json("note", "It is slow.", "--about", "settle", code=2)["detail"]
    shop.build()
    shop.write({"shop/tax.py": "def levy():\n    pass\n"}).json("note", "It is slow.", "--about", "levy")
    shop.write({"shop/fee.py": "def toll():\n    pass\n"})
    shop.json("dead-end", "add", "Caching it.", "--why", "It went stale.", "--about", "toll")
    assert shop.json("context", "levy()")["notes"] and shop.json("context", "toll()")["dead_ends"]


@pytest.mark.parametrize("text", ["echo", "def echo", "shop.echo", "`echo()`"])
def test_a_name_alone_leads_to_its_definition(repo, text):
    user = "from shop.util import echo\n\n\ndef echo_shop_{0}():\n" + "    echo('shop echo')\n" * 9
    repo.write({f"shop/echo_{n}.py": user.format(n) for n in range(4)})
    repo.write({"shop/util.py": "def echo(text):\n    print(text)\n" + "OTHER = 1\n" * 200})
    found = repo.json("context", text)
    assert (found["files"][0]["name"], found["symbols"][0]["name"]) == ("shop/util.py", "shop/util.py::echo")
