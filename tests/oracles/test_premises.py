"""Proof lapses with anything that it rested on, returns with the code, and `--affected` earns it again."""

import json
import shutil
from random import Random

import pytest

from kg.model import changes, names, premises
from kg.model.premises import PremiseSet
from tests.oracles.shop import PYTEST, SPARE_RATE, TOTAL_TAX, chosen, cover, edit, triples
from tests.support import Repo

PROJECT = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "app/__init__.py": "",
    "app/settings.py": "BASE = 2\nRATE = BASE * 5\nUNUSED = 1\n",
    "app/hello.md": "Hello {who}\n",
    "app/other.md": "Other\n",
    "app/sizes.txt": "3\n",
    "app/prices.py": """
        import functools
        from dataclasses import dataclass
        from pathlib import Path

        from app import settings

        def boot():
            return 1

        START = boot()

        @dataclass
        class Order:
            count: int = 1

            def unused(self):
                return 0

        def helper():
            return 0

        def read(name):
            return (Path(__file__).parent / name).read_text()

        def rate():
            return settings.RATE + helper()

        def price():
            return rate() * Order().count * START + len(read("hello.md"))

        def spare():
            return 5

        @functools.lru_cache
        def sizes():
            with open(Path(__file__).parent / "sizes.txt") as stream:
                return int(stream.read())

        def size():
            return sizes()
        """,
    "tests/test_prices.py": """
        from app import prices

        def test_price():
            assert prices.price()

        def test_other():
            assert prices.read("other.md")

        def test_first_size():
            assert prices.size()

        def test_cached_size():
            assert prices.size()
        """,
}
PRICE_RATE = ("app/prices.py::price", "calls", "app/prices.py::rate")
TESTS = "tests/test_prices.py::test_"


@pytest.fixture(scope="module")
def proved_app(tmp_path_factory):
    return []


@pytest.fixture
def app(proved_app, new_repo, tmp_path):
    if not proved_app:
        first = new_repo().write(PROJECT)
        first.commit()
        cover(first)
        proved_app.append(first.root)
    return Repo(shutil.copytree(proved_app[0], tmp_path / "app"), git=False)


def affected(repo, *arguments):
    result = repo.kg("run", "--json", "--affected", "--", *PYTEST, *arguments)
    assert result.code == 0, result
    return result.json


def test_proof_lapses_with_all_that_it_rested_on_and_with_nothing_else(app):
    before = triples(app)
    for lapses, path, old, new in [
        (True, "app/settings.py", "* 5", "* 6"),
        (True, "app/settings.py", "BASE = 2", "BASE = 3"),
        (True, "app/prices.py", "helper():\n    return 0", "helper():\n    return 1"),
        (True, "app/prices.py", "count: int = 1", "count: int = 2"),
        (True, "app/prices.py", "@dataclass", "@dataclass(frozen=True)"),
        (True, "app/prices.py", "    def unused", "    def __bool__(self): ...\n\n    def unused"),
        (True, "app/prices.py", "boot():\n    return 1", "boot():\n    return 2"),
        (True, "app/prices.py", "from app import settings", "from other import settings"),
        (True, "app/__init__.py", "", "raise ImportError\n"),
        (True, "app/hello.md", "who", "name"),
        (False, "app/other.md", "Other", "More"),
        (False, "app/settings.py", "UNUSED = 1", "UNUSED = 2"),
        (False, "app/prices.py", "return 5", "return 6"),
        (False, "app/prices.py", "        return 0", "        return 1"),
        (False, "app/prices.py", "def spare", "# New.\n@functools.cache\ndef more(): ...\n\ndef spare"),
    ]:
        edit(app, path, old, new)
        assert (PRICE_RATE not in triples(app)) == lapses, new
        app.git("checkout", ".")
        assert triples(app) == before
    assert app.json("doctor")["ok"] and app.json("validate")["conforms"]


def test_a_file_that_was_opened_chooses_its_tests(app):
    for path, tests in [("hello.md", ["price"]), ("sizes.txt", ["first_size", "cached_size"])]:
        app.write({f"app/{path}": "4\n"})
        assert chosen(app) == {TESTS + name: "coverage" for name in tests}
        app.git("checkout", ".")
    assert set(chosen(app, "sizes")) == {f"{TESTS}first_size", f"{TESTS}cached_size"}


def test_affected_runs_just_the_tests_that_would_earn_proof(app):
    before = triples(app)
    assert "none was run" in affected(app, "--no-such-flag")["notes"][0]
    edit(app, "app/prices.py", "return 5", "return 6")
    assert not any(affected(app, "--no-such-flag")["tests"].values())
    assert {fact for fact in before if fact[1] != "executes"} == triples(app)
    evidence = len(app.json("show", *PRICE_RATE)["evidence"])
    edit(app, "app/prices.py", "helper():\n    return 0", "helper():\n    return 1")
    assert affected(app)["tests"]["passed"] == 1
    assert triples(app) == before
    assert len(app.json("show", *PRICE_RATE)["evidence"]) == evidence  # the old evidence holds again
    edit(
        app, "tests/test_prices.py", "def test_other", "def test_new():\n    prices.spare()\n\ndef test_other"
    )
    assert affected(app)["tests"]["passed"] == 1
    assert (f"{TESTS}new", "calls", "app/prices.py::spare") in triples(app)


def test_a_call_that_no_longer_runs_is_not_renewed(shop):
    switch = "ON = True\n\ndef inner():\n    pass\n\ndef outer():\n    if ON:\n        inner()\n"
    fact = ("switch.py::outer", "calls", "switch.py::inner")
    cover(
        shop.write(
            {"switch.py": switch, "tests/test_s.py": "from switch import *\ndef test_s():\n    outer()\n"}
        )
    )
    assert fact in triples(shop)
    edit(shop, "switch.py", "True", "False")
    cover(shop)
    assert fact not in triples(shop)
    edit(shop, "switch.py", "False", "True")
    assert fact in triples(shop)


def test_premises_go_with_an_export(app, new_repo, tmp_path):
    app.json("export", "-o", tmp_path / "model.ttl")
    other = new_repo().write(PROJECT)
    other.build()
    other.json("import", tmp_path / "model.ttl")
    assert PRICE_RATE in triples(other) and other.json("show", *PRICE_RATE)["claimed"]
    edit(other, "app/hello.md", "who", "name")
    assert PRICE_RATE not in triples(other)


def test_premises_hold_exactly_while_one_of_their_sets_does(repo):
    random, files = Random(7), [f"{name}.txt" for name in "abcde"]
    now, sets = {}, {}
    with repo.workspace() as workspace:
        store = workspace.create_store()
        for _ in range(150):
            texts = {file: random.choice("xy") for file in random.sample(files, random.randint(1, 3))}
            if random.random() < 0.2:
                name = premises.PREFIX + random.choice("pqrstuvw")
                sets.setdefault(name, []).append(texts)
                store.submit(workspace.actor, premises.record_of([PremiseSet([name], texts.items())]))
            else:
                now |= texts
                store.submit(workspace.actor, changes.see_entities(map(names.file, texts), texts))
            holding = {name for name in sets if any(one.items() <= now.items() for one in sets[name])}
            assert set(store.text_hashes(sets)) == holding, json.dumps(now)


def test_another_test_is_traced_when_a_facts_witnesses_are_deleted(shop):
    tests = [f"def test_{name}():\n    assert spare()\n" for name in "abc"]
    cover(shop.write({"tests/test_spare.py": "from shop.tax import spare\n" + "".join(tests)}))
    edit(shop, "tests/test_spare.py", "".join(tests[:2]), "")
    assert SPARE_RATE not in triples(shop)
    affected(shop)
    assert affected(shop)["tests"]["passed"] == 1 and SPARE_RATE in triples(shop)


def test_what_a_nested_conftest_runs_on_import_is_a_premise(shop):
    nested = {
        "conftest.py": "from shop.tax import spare\nspare()\n",
        "test_deep.py": "from shop import till\n",
    }
    nested["test_deep.py"] += "def test_deep():\n    till.discount()\n"
    cover(shop.write({f"tests/unit/deep/{name}": text for name, text in nested.items()}))
    fact = ("tests/unit/deep/test_deep.py::test_deep", "calls", "shop/till.py::discount")
    assert fact in triples(shop)
    edit(shop, "shop/tax.py", "return rate()", "return 1 / 0")
    assert fact not in triples(shop) and TOTAL_TAX in triples(shop)


REGISTRIES = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "base.py": """
        import table

        KINDS, LIMITS = [], {}
        LEAST = LIMITS.setdefault("least", 1)

        class Kind:
            def __init_subclass__(cls):
                KINDS.append(cls)

            def weigh(self):
                return self.weight

        class Near(Kind):
            size = 1

        class Other:
            colour = 1

        def measure():
            return KINDS[0].size + KINDS[1]().weigh() + LIMITS["least"] * vars(table)["s" + "tep"]

        def total():
            return measure()
        """,
    "table.py": "step = 1\n",
    "far.py": "from base import Kind\n\nclass Far(Kind):\n    weight = 1\n",
    "test_it.py": "import base, far\n\ndef test_it():\n    assert base.total() == 3\n",
}


def test_proof_lapses_with_a_value_that_it_reached_through_a_registry(repo):
    repo.write(REGISTRIES).commit()
    cover(repo)
    for lapses, path, start in [
        (True, "base.py", "size = "),
        (True, "far.py", "weight = "),
        (True, "base.py", '"least", '),
        (True, "table.py", "step = "),
        (False, "base.py", "colour = "),
    ]:
        edit(repo, path, f"{start}1", f"{start}2")
        assert (("base.py::total", "calls", "base.py::measure") not in triples(repo)) == lapses, start
        repo.git("checkout", ".")
