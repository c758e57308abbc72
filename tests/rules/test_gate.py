import pytest

from kg.answers.gate import check_edit
from kg.model import limits
from kg.rules import book
from kg.store import journal
from kg.store.locks import locked
from tests.rules.support import IMPORTS_DB, ORDERS, SHOP, STAY_LOW, TEXT, config, propose


@pytest.fixture
def shop(repo):
    repo.write(SHOP | config(STAY_LOW)).commit()
    repo.build()
    return repo


def ask(repo, files):
    with repo.workspace("hook") as workspace:
        return check_edit(
            workspace, {name: text if text is None else text.encode() for name, text in files.items()}
        )


def decision(repo, files):
    return ask(repo, files).decision


@pytest.mark.parametrize(
    "line", [IMPORTS_DB, "from ..db import orders\n", "def f():\n    from shop.db.orders import load\n"]
)
def test_a_forbidden_import_is_denied_however_it_is_written(shop, line):
    verdict = ask(shop, {str(shop.root / TEXT): line})
    assert verdict.decision == "deny"
    assert verdict.to_json()["violations"][0]["chain"] == [TEXT, ORDERS]


@pytest.mark.parametrize(
    "files",
    [
        {TEXT: f"# {IMPORTS_DB}"},
        {TEXT: "import shop.plain\n"},
        {TEXT: None},
        {"shop/new.py": IMPORTS_DB},
        {"README.md": IMPORTS_DB},
        {"../outside.py": IMPORTS_DB},
    ],
)
def test_a_harmless_edit_proceeds_in_silence(shop, files):
    verdict = ask(shop, files)
    assert (verdict.decision, verdict.lines()) == ("proceed", [])


def test_a_denial_names_the_rule_the_chain_and_what_to_do(shop):
    assert ask(shop, {TEXT: "\nimport shop.service\n"}).lines() == [
        "kg denies this edit: it would break 1 rule.",
        f"{TEXT}:2: violation [stay-low] {TEXT} reaches {ORDERS}",
        f"    {TEXT}:2 imports shop/service.py",
        f"    shop/service.py:1 imports {ORDERS}",
        '    Why: "Helpers must work without a database."',
        f"    Fix: Do without `{TEXT} imports shop/service.py` ({TEXT}:2), "
        "or ask the user to change the rule.",
    ]


def test_old_violations_never_block_and_new_ones_beside_them_do(shop):
    shop.write({TEXT: IMPORTS_DB})
    for _ in ("before a scan", "after it"):
        assert decision(shop, {TEXT: f"\n\n{IMPORTS_DB}x = 1\n"}) == "proceed"
        assert decision(shop, {TEXT: f"{IMPORTS_DB}import shop.db.users\n"}) == "deny"
        shop.build()


@pytest.mark.parametrize(
    ("on_disk", "edit", "expected"),
    [
        ({"shop/plain.py": IMPORTS_DB}, {TEXT: "import shop.plain\n"}, "deny"),
        ({TEXT: "import shop.plain\n"}, {"shop/plain.py": IMPORTS_DB}, "deny"),
        ({"shop/fresh/deep/a.py": IMPORTS_DB}, {TEXT: "import shop.fresh.deep.a\n"}, "deny"),
        ({"shop/utils/more/a.py": "import shop.plain\n"}, {"shop/plain.py": IMPORTS_DB}, "deny"),
        ({TEXT: "from shop import later\n"}, {"shop/later.py": IMPORTS_DB}, "deny"),
        ({"shop/service.py": ""}, {TEXT: "import shop.service\n"}, "proceed"),
        ({"shop/service.py": None}, {TEXT: "import shop.service\n"}, "proceed"),
        ({}, {TEXT: "import shop.service\n", "shop/service.py": ""}, "proceed"),
        ({}, {TEXT: "import shop.new\n", "shop/new.py": IMPORTS_DB}, "deny"),
        ({".gitignore": "made.py\n"}, {"shop/utils/made.py": IMPORTS_DB}, "proceed"),
        ({f"shop/utils/m{n}.py": "" for n in range(60)}, {TEXT: IMPORTS_DB}, "deny"),
    ],
)
def test_it_takes_in_edits_made_since_the_last_scan(shop, on_disk, edit, expected):
    assert decision(shop.write(on_disk), edit) == expected


DIRECT = STAY_LOW | {"transitive": False}
NO_MD5 = {"kind": "forbids", "predicate": "uses", "from": ["shop/utils"], "patterns": ["md5"]}


@pytest.mark.parametrize("is_scanned", [True, False])
@pytest.mark.parametrize(
    ("files", "edit"),
    [
        ({TEXT: "import shop.db.later\n"}, {"shop/db/later.py": ""}),
        ({TEXT: "from shop.db.later.deep import a\n"}, {"shop/db/later/deep/a.py": ""}),
        ({TEXT: "from shop.db import users\n"}, {"shop/db/users.py": None}),
        ({"shop/utils/a.ts": "import '../db/pool';\n"}, {"shop/db/pool.ts": ""}),
        (
            {"shop/utils/A.java": "package shop;\nclass A { Pool p; }\n"},
            {"shop/db/Pool.java": "package shop;\nclass Pool {}\n"},
        ),
    ],
)
def test_a_file_that_comes_or_goes_may_break_a_rule_in_another(repo, files, edit, is_scanned):
    repo.write(SHOP | config(DIRECT) | (files if is_scanned else {})).build()
    verdict = ask(repo.write(files), edit)
    assert (verdict.decision, [found.chain[0] for found in verdict.violations]) == ("deny", [*files])


@pytest.mark.parametrize(
    ("rule", "files", "edit"),
    [
        (
            NO_MD5,
            {TEXT: "from shop.plain import h\nh()\n"},
            {"shop/plain.py": "from hashlib import md5 as h\n"},
        ),
        (
            DIRECT,
            {"shop/utils/A.kt": "package shop\nclass A(val p: Pool)\n", "shop/db/Db.kt": "package shop\n"},
            {"shop/db/Db.kt": "package shop\nclass Pool\n"},
        ),
        (
            DIRECT | {"patterns": ["lib/old"]},
            {TEXT: "import pool\n", "lib/old/pool.py": "", "setup.py": ""},
            {"setup.py": "from setuptools import setup\nsetup(package_dir={'': 'lib/old'})\n"},
        ),
        (
            DIRECT,
            {"shop/utils/a.ts": "import 'pool';\n", "shop/db/pool.ts": "", "tsconfig.json": "{}"},
            {"tsconfig.json": '{"compilerOptions": {"paths": {"pool": ["./shop/db/pool.ts"]}}}'},
        ),
    ],
)
def test_a_new_name_may_break_a_rule_in_a_file_that_already_uses_it(repo, rule, files, edit):
    repo.write(SHOP | config(rule) | files).build()
    assert decision(repo, edit) == "deny"


def test_an_edit_is_not_blamed_for_what_an_earlier_one_did_to_another_file(repo):
    files = {TEXT: "from shop.plain import h\nfrom shop.service import g\nh()\ng()\n"}
    repo.write(SHOP | config(NO_MD5) | files).build()
    repo.write({"shop/plain.py": "from hashlib import md5 as h\n"})
    assert decision(repo, {"shop/service.py": "def g():\n    pass\n"}) == "proceed"


def test_it_says_how_many_other_files_it_left_unchecked(repo):
    users = {f"shop/utils/m{n}.py": "from shop import later\n" for n in range(limits.GATE_RELINKS + 7)}
    repo.write(SHOP | config(DIRECT) | users).build()
    result = repo.kg("precall", "shop/later.py", "--content", "-", stdin="")
    assert result.code == 0 and "what 7 more files refer to" in result.out


def test_a_class_made_since_the_last_scan_is_found_by_its_package(repo):
    rule = STAY_LOW | {"from": ["src/util"], "patterns": ["src/db"]}
    repo.write(
        {
            "src/util/Text.java": "package util;\nclass Text {}\n",
            "src/db/Db.java": "package db;\npublic class Db {}\n",
        }
        | config(rule)
    ).build()
    repo.write({"src/db/Pool.java": "package db;\npublic class Pool {}\n"})
    assert (
        decision(repo, {"src/util/Text.java": "package util;\nimport db.Pool;\nclass Text { Pool p; }\n"})
        == "deny"
    )


def test_asking_changes_nothing_and_needs_no_lock(shop):
    shop.write({"shop/plain.py": IMPORTS_DB})
    with shop.workspace() as workspace:
        head, folder = journal.head(workspace.store), workspace.folder
        with locked(folder, "scan", 0), locked(folder, "graph", 0), locked(folder, "write", 0):
            assert decision(shop, {TEXT: "import shop.plain\n"}) == "deny"
        assert journal.head(workspace.store) == head


def test_it_works_with_no_store_or_a_damaged_cache(repo):
    repo.write(SHOP | config(STAY_LOW))
    assert decision(repo, {TEXT: IMPORTS_DB}) == "deny"
    repo.write({".world-model/scan.db": b"not a database" * 100})
    assert decision(repo, {TEXT: IMPORTS_DB}) == "deny"


@pytest.mark.parametrize("loosened", [None, config(STAY_LOW | {"severity": "info"})["kg.toml"]])
def test_loosening_a_rule_takes_a_commit(shop, loosened):
    assert decision(shop, {TEXT: IMPORTS_DB}) == "deny"
    shop.write({"kg.toml": loosened})
    assert decision(shop, {TEXT: IMPORTS_DB}) == "deny"
    shop.commit()
    shop.git("pack-refs", "--all")
    assert decision(shop, {TEXT: IMPORTS_DB}) != "deny"


def test_a_mistake_in_kg_toml_loosens_nothing_even_once_committed(shop):
    shop.write({"kg.toml": "[[rule"})
    assert decision(shop, {TEXT: IMPORTS_DB}) == "deny"
    shop.commit()
    assert decision(shop, {TEXT: IMPORTS_DB}) == "deny"


def test_the_baseline_excuses_a_violation_once_it_is_committed(shop):
    shop.write({TEXT: IMPORTS_DB}).kg("check", "--write-baseline")
    shop.write({TEXT: ""})
    assert decision(shop, {TEXT: IMPORTS_DB}) == "deny"
    shop.commit()
    assert decision(shop, {TEXT: IMPORTS_DB}) == "proceed"


@pytest.mark.parametrize(
    "files",
    [{"kg.toml": ""}, {"kg.toml": None}, {"shop/../KG.toml": ""}, {"kg-baseline.json": "{}"}, {"alias": ""}],
)
def test_an_edit_to_the_rules_or_the_baseline_asks_the_person(shop, files):
    (shop.root / "alias").symlink_to("kg.toml")
    verdict = ask(shop, files)
    assert (verdict.decision, len(verdict.guarded)) == ("defer", 1)


@pytest.mark.parametrize("between", ["consolidate", "build", "stats"])
def test_an_unverified_rule_warns_until_edits_have_broken_it_three_times(repo, between):
    repo.write(SHOP | {f"shop/utils/old{n}.py": IMPORTS_DB for n in range(3)}).build()
    propose(repo, "stay-low", STAY_LOW)
    repo.write({f"shop/utils/old{n}.py": f"x = 1\n{IMPORTS_DB}" for n in range(3)})
    for number in range(3):
        assert decision(repo, {TEXT: IMPORTS_DB}) == "warn"
        repo.write({f"shop/utils/new{number}.py": f"{IMPORTS_DB}import shop.db.users\n"}).json(between)
    assert decision(repo, {TEXT: IMPORTS_DB}) == "defer"
    for holds, expected in ((True, "deny"), (False, "proceed")):
        with repo.workspace("user") as workspace:
            book.judge_rule(workspace, "stay-low", holds)
        assert decision(repo, {TEXT: IMPORTS_DB}) == expected


@pytest.mark.parametrize(
    ("rule", "text", "expected"),
    [
        (STAY_LOW | {"severity": "warning"}, IMPORTS_DB, "warn"),
        (STAY_LOW | {"ignore": [f"{TEXT} -> shop/db"]}, IMPORTS_DB, "proceed"),
        ({"kind": "text", "regex": r"print\("}, "print(1)\n", "deny"),
        ({"kind": "text", "regex": r"print\("}, "x = 1  # print(1)\n", "proceed"),
        (
            {"kind": "forbids", "predicate": "uses", "patterns": ["md5"]},
            "from hashlib import md5 as h\nh(b'')\n",
            "deny",
        ),
        (
            {"kind": "value_set", "predicate": "imports", "patterns": ["shop/db"]},
            "import shop.plain\n",
            "deny",
        ),
        ({"kind": "functional", "predicate": "imports"}, "import shop.plain, shop.service\n", "deny"),
        ({"kind": "acyclic"}, "import shop.service\n", "proceed"),
        ({"kind": "cardinality", "predicate": "imports", "minCount": 2}, IMPORTS_DB, "proceed"),
        ({"kind": "requires", "predicate": "imports", "companion": "tests"}, IMPORTS_DB, "proceed"),
        ({"kind": "sparql", "query": "ASK {}"}, IMPORTS_DB, "proceed"),
    ],
)
def test_each_kind(repo, rule, text, expected):
    repo.write(SHOP | config(rule)).build()
    assert decision(repo, {TEXT: text}) == expected


def test_a_type_only_import_is_new_once_it_is_real(repo):
    for_types = f"from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    {IMPORTS_DB}"
    repo.write(SHOP | config(STAY_LOW | {"allow_type_only": True})).build()
    assert decision(repo, {TEXT: for_types}) == "proceed"
    repo.write({TEXT: for_types}).build()
    assert decision(repo, {TEXT: IMPORTS_DB}) == "deny"


def test_a_chain_runs_through_a_go_package(repo):
    rule = STAY_LOW | {"from": ["util"], "patterns": ["db"]}
    files = {
        "go.mod": "module example.org/shop\n",
        "db/db.go": "package db\n",
        "mid/a.go": "package mid\n",
        "mid/b.go": 'package mid\nimport _ "example.org/shop/db"\n',
        "util/u.go": "package util\n",
    }
    repo.write(files | config(rule)).build()
    verdict = ask(repo, {"util/u.go": 'package util\nimport _ "example.org/shop/mid"\n'})
    assert verdict.violations[0].chain == ["util/u.go", "mid/", "mid/b.go", "db/"]
