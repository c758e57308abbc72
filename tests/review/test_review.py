"""All that a review reports beside what is broken, in each of its formats."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.agent.playing import Claude
from tests.support import KG, need_program

ROOT = Path(__file__).parents[2]
PRICES = "def total(items):\n    return sum(items)\n"
SHOP = {
    "requirements.txt": "attrs\n",
    "shop/__init__.py": "",
    "shop/db/store.py": "def save(order):\n    return order\n",
    "shop/money/prices.py": PRICES,
    "shop/web/orders.py": """
        from shop.db.store import save
        from shop.money.prices import total


        def place(items):
            return save(total(items))
    """,
    "tests/test_orders.py": "from shop.web.orders import place\ndef test_place():\n    assert place([2])\n",
}
RULE = """
[[rule]]
name = "no-db"
kind = "forbids"
predicate = "imports"
from = ["shop/money"]
patterns = ["shop/db/store.py"]
message = "Use /prices/{0} [here](x) @team"
"""
RENAME = ("shop/money/prices.py", "def total", "def add_up")
USE_DB = ("shop/money/prices.py", "def total", "import shop.db.store\ndef total")


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit()
    return repo


def test_a_branch_is_reviewed_in_a_fresh_clone(shop):
    assert shop.kg("review")[:2] == (0, "Nothing differs from HEAD.\n")
    shutil.rmtree(shop.root / ".world-model")
    shop.git("checkout", "-qb", "pr")
    shop.git("mv", "shop/money/prices.py", "shop/money/cost.py")
    shop.commit()
    found = shop.json("review", "main...", code=1)
    assert found["broken"] == [
        {
            "name": "shop/money/prices.py",
            "reason": "was moved to shop/money/cost.py",
            "location": "shop/web/orders.py:2",
        }
    ]
    assert [test["name"] for test in found["tests"]] == ["tests/test_orders.py"]
    assert shop.kg("impact", "--diff", "main...", "--format", "pytest").out == "tests/test_orders.py\n"


def test_impact_in_a_fresh_store_sees_the_callers_of_a_removed_function(shop):
    found = shop.edit(*RENAME).json("impact", "--diff", "HEAD")
    assert "shop/web/orders.py::place" in [symbol["name"] for symbol in found["symbols"]]


def test_the_first_commit_can_be_reviewed_and_a_bad_ref_is_refused(repo):
    assert repo.write(SHOP).json("review")["broken"] == []
    assert repo.json("review", "nowhere", code=2)["error"] == "bad_ref"


def test_only_new_violations_count(shop):
    shop.write({"kg.toml": RULE, "shop/money/old.py": "import shop.db.store\n"}).commit()
    assert shop.edit("shop/money/old.py", "import", "\nimport").json("review")["violations"] == []
    found = shop.edit(*USE_DB).json("review", code=1)
    assert [one["location"] for one in found["violations"]] == ["shop/money/prices.py:1"]
    shop.kg("check", "--write-baseline")
    assert shop.json("review")["violations"] == []


def test_a_rule_that_the_gate_leaves_out_is_judged_on_what_changed(shop):
    rule = '[[rule]]\nname = "r"\nkind = "requires"\npredicate = "imports"\ncompanion = "depends_on"\n'
    shop.write({"kg.toml": rule}).commit()
    found = shop.edit(*USE_DB).json("review", code=1)
    assert [one["location"] for one in found["violations"]] == ["shop/money/prices.py:1"]


def test_a_move_that_disarms_a_rule_is_told(shop):
    shop.write({"kg.toml": RULE}).commit()
    agent = Claude(shop)
    agent.start()
    shop.write({"shop/db/store.py": None, "shop/db/store/__init__.py": SHOP["shop/db/store.py"]})
    assert '[no-db] "shop/db/store.py" in `patterns` matches nothing' in agent.stop().reason
    assert [one["rule"] for one in shop.json("review")["disarmed"]] == ["no-db"]


def test_packages_cycles_and_ties(shop):
    shop.edit("shop/db/store.py", "def", "import attrs, requests, yaml\nimport shop.web.orders\ndef")
    shop.write({"requirements.txt": "attrs\nrequests\n"})
    found = shop.json("review")
    assert [(one["name"], one["declared"]) for one in found["packages_added"]] == [
        ("pkg:pypi/pyyaml", False),
        ("pkg:pypi/requests", True),
    ]
    assert found["cycles"] == [
        {
            "files": ["shop/db/store.py", "shop/web/orders.py", "shop/db/store.py"],
            "location": "shop/db/store.py:2",
        }
    ]
    assert [(one["importer"], one["imported"], one["is_mutual"]) for one in found["ties"]] == [
        ("shop/db/", "shop/web/", True)
    ]
    assert '```mermaid\nflowchart LR\n  n0["shop/db/"] -->|"new"| n1["shop/web/"]' in (
        shop.kg("review", "--format", "markdown").out
    )
    shop.commit()
    shop.git("mv", "shop/db/store.py", "shop/db/keep.py")
    found = shop.edit("shop/web/orders.py", "db.store", "db.keep").json("review")
    assert found["cycles"] == found["ties"] == found["packages_added"] == []


def test_history_notes_and_dead_ends(shop):
    for number in range(3):
        shop.write({"shop/money/prices.py": f"{PRICES}X = {number}\n", "rates.csv": str(number)}).commit()
    shop.build()
    shop.json("note", "Totals are in cents.", "--about", "total")
    shop.json("note", "Unrelated.", "--about", "place")
    text = shop.edit("shop/money/prices.py", "sum(items)", "sum(items) + 0").kg("review").out
    assert "rates.csv (3 of 3 commits to shop/money/prices.py)" in text
    assert "Totals are in cents." in text
    assert "Unrelated" not in text


def test_untested_functions_are_named_once_tests_were_measured(shop):
    shop.write({"conftest.py": "", ".gitignore": ".pytest_cache\n__pycache__\n"}).commit()
    agent = Claude(shop)
    agent.start()
    shop.write({"shop/money/prices.py": f"{PRICES.replace('items', 'xs')}\n\ndef tax():\n    return 1\n"})
    assert shop.json("review")["measured"] is False
    assert "what is untested is not known" in shop.kg("review").out
    assert shop.spawn("run", "--coverage", "--", sys.executable, "-m", "pytest", "-q").code == 0
    assert shop.json("review")["untested"] == [
        {
            "name": "shop/money/prices.py::tax",
            "location": "shop/money/prices.py:5",
            "reason": "no test runs it",
        }
    ]
    heard = agent.stop()
    assert (heard.reason, heard.notice) == ("", "kg: this turn left 1 changed function untested: tax.")


def test_a_test_that_passed_on_the_change_is_no_longer_to_be_run(shop):
    cases = "".join(f"def test_{n}():\n    assert total([{n}]) == {n}\n" for n in range(9))
    shop.write({"tests/test_prices.py": f"from shop.money.prices import total\n{cases}"})
    shop.write({"conftest.py": "", ".gitignore": ".pytest_cache\n__pycache__\n"}).commit()
    run = ["run", "--coverage", "--", sys.executable, "-m", "pytest", "-q"]
    assert shop.spawn(*run).code == 0
    shop.edit("shop/money/prices.py", "sum(items)", "sum(items, 0)")
    assert "\n- tests/test_prices.py (9 tests)\n- tests/test_orders.py (1 test)\n" in shop.kg("review").out
    assert shop.spawn(*run, "tests/test_prices.py").code == 0
    assert [test["name"] for test in shop.json("review")["tests"]] == ["tests/test_orders.py::test_place"]
    assert shop.spawn(*run).code == 0
    assert shop.kg("review").out == "1 file changed since HEAD: found nothing broken.\n"
    assert len(shop.json("impact", "--diff", "HEAD")["tests"]) == 10

    # No proof rests on a file that did not exist.
    shop.write({"tests/conftest.py": "import os\n"})
    assert {test["name"] for test in shop.json("review")["tests"]} == {
        "tests/test_orders.py",
        "tests/test_prices.py",
    }


def test_text_stays_short_and_names_stay_text(shop):
    users = {f"shop/ü`<b>@team {'é' * 40}{n}.py": "from shop.money.prices import total\n" for n in range(80)}
    shop.write(users | {"kg.toml": RULE}).commit()
    shop.edit(*USE_DB).edit(*RENAME)
    text = shop.kg("review").out
    assert len(text.encode()) < 4_000
    assert text.startswith("1 file changed since HEAD: 82 broken uses, 1 new violation.\nBroken:\n")
    assert "[no-db]" in text
    items = [line for line in shop.kg("review", "--format", "markdown").out.split("\n") if "@team" in line]
    assert items
    assert all(line.startswith("- `") and line.endswith("`") for line in items)
    assert all(line.startswith("- `` ") for line in items if "ü`" in line)
    run = json.loads(shop.kg("review", "--format", "sarif").out)["runs"][0]
    rules = run["tool"]["driver"]["rules"]
    assert [rules[one["ruleIndex"]]["id"] for one in run["results"]] == [*["kg/broken"] * 82, "no-db"]
    assert r"/prices/{{0}} \[here\](x)" in run["results"][-1]["message"]["text"]
    assert all(rule["help"]["text"] for rule in rules)
    assert (
        "::error file=shop/web/orders.py,line=2,title=kg/broken::"
        "shop/money/prices.py::total was renamed to add_up.\n"
    ) in shop.kg("review", "--format", "github").out


def test_the_agent_is_sent_back_once_for_what_its_turn_broke(shop):
    shop.edit("shop/db/store.py", "def save", "def keep")  # the user's own half-done work
    agent = Claude(shop)
    agent.start()
    assert agent.propose(*RENAME).decision == ""
    agent.edit(*RENAME)
    heard = agent.stop()
    assert heard.decision == "block"
    assert "shop/money/prices.py::total was renamed to add_up. Mend shop/web/orders.py:2,6" in heard.reason
    assert "save" not in heard.reason
    agent.edit("shop/money/prices.py", "sum(items)", "sum(items) + 0")
    assert agent.stop().reason == ""


def test_a_turn_is_compared_with_the_last_one_and_not_with_the_commit(shop):
    agent = Claude(shop)
    agent.start()
    shop.write({"tax.py": "def rate(land):\n    return 1\n", "bill.py": "import tax\ntax.rate(1)\n"})
    assert agent.stop().reason == ""
    shop.write({"tax.py": "def rate(land, ((\n"})
    assert agent.stop().reason == ""
    shop.write({"tax.py": "def rate(land, year):\n    return 1\n"}).commit()
    assert "tax.py::rate now needs `year`. Mend bill.py:2" in agent.stop().reason
    shop.edit(*RENAME)
    heard = agent.send("Stop", stop_hook_active=True)
    assert (heard.reason, "add_up" in heard.notice) == ("", True)


def test_what_a_person_broke_between_turns_is_not_blamed_on_the_agent(shop):
    shop.write({"kg.toml": RULE}).commit()
    agent = Claude(shop)
    agent.start()
    agent.send("UserPromptSubmit", prompt="Hello")
    assert agent.stop().reason == ""
    shop.edit(*USE_DB).edit(*RENAME)
    agent.send("UserPromptSubmit", prompt="Go on")
    agent.edit("shop/money/prices.py", "sum(items)", "sum(items) + 0")
    agent.edit("shop/db/store.py", "def save", "def keep")
    agent.send("UserPromptSubmit", prompt="One more thing, in mid-turn")
    reason = agent.stop().reason
    assert "save was renamed to keep" in reason
    assert "add_up" not in reason
    assert "no-db" not in reason


def test_a_turn_is_reviewed_without_git_too(new_repo):
    agent = Claude(new_repo(git=False).write(SHOP | {"kg.toml": ""}))
    agent.start()
    agent.edit(*RENAME)
    assert "was renamed to add_up" in agent.stop().reason


def test_the_action_annotates_and_writes_a_summary(shop, tmp_path):
    step = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]
    program = tmp_path / "kg/bin/kg"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec {" ".join(KG)} "$@"\n')
    program.chmod(0o755)
    base = shop.git("rev-parse", "HEAD")
    shop.edit(*RENAME).commit()
    variables = {"BASE": base, "RUNNER_TEMP": str(tmp_path), "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    done = subprocess.run(
        [need_program("bash"), "-eo", "pipefail", "-c", step["run"]],
        cwd=shop.root,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout.count("::error file=shop/web/orders.py")) == (1, 2)
    assert "was renamed to add_up" in (tmp_path / "summary").read_text()


def test_a_changed_file_that_no_scan_takes_is_named(repo):
    repo.write({"a::b/prices.py": PRICES}).commit()
    (caveat,) = repo.edit("a::b/prices.py", "total", "add_up").json("review")["caveats"]
    assert caveat.startswith("a::b/prices.py changed, but was skipped: its name holds `::`")


def test_the_diagram_has_one_arrow_each_way_between_folders_that_newly_import_each_other(shop):
    shop.edit(*USE_DB).edit("shop/db/store.py", "def save", "import shop.money.prices\ndef save")
    diagram = shop.kg("review", "--format", "markdown").out.partition("flowchart LR")[2]
    between_folders = [line for line in diagram.split("\n") if line.endswith('/"]')]
    assert [line.split("|")[1] for line in between_folders] == ['"new"', '"new"']
