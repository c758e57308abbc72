import tomllib

from tests.rules.support import violations

SHOP = {
    "shop/__init__.py": "",
    "shop/web/pages.py": "import shop.orders.placing\nimport shop.db.tables\nimport flask\n",
    "shop/web/forms.py": "import shop.orders.placing\n",
    "shop/orders/placing.py": "import shop.db.tables\nimport shop.db.pool\n",
    "shop/db/tables.py": "import shop.db.pool\n",
    "shop/db/pool.py": "import psycopg\n",
    "shop/payers/card/pay.py": "import shop.db.tables\n",
    "shop/payers/cash/pay.py": "",
    "shop/payers/bank/pay.py": "",
    "shop/payers/bank/iban.py": "",
    "shop/web/test_pages.py": "import shop.web.pages\nimport psycopg\n",
    "tests/helpers.py": "import shop.web.pages\n",
}


def suggested(repo):
    return tomllib.loads(repo.kg("rules", "--suggest").out).get("rule", [])


def test_each_suggested_rule_holds_and_can_be_broken(repo):
    repo.write(SHOP).commit()
    printed = repo.kg("rules", "--suggest").out
    assert not (repo.root / "kg.toml").exists()
    report = repo.write({"kg.toml": printed}).json("check")
    assert 3 <= report["rules"] <= 10
    assert report["unmatched"] == report["inert"] == []
    assert not any(f'"{rule["name"]}"' in printed for rule in suggested(repo))
    breaking = {
        "shop-layers": {"shop/db/pool.py": "import shop.web.forms\n"},
        "no-import-cycles": {"shop/db/pool.py": "import shop.db.tables\n"},
        "payers-independent": {"shop/payers/new/pay.py": "import shop.payers.cash.pay\n"},
        "flask-stays-in-pages": {"shop/web/forms.py": "import flask\n"},
        "product-needs-no-tests": {"shop/web/forms.py": "import tests.helpers\n"},
    }
    for name, files in breaking.items():
        assert name in {found["rule"] for found in violations(repo.write(SHOP).write(files))}


def test_a_rule_that_history_has_kept_comes_first_and_says_so(repo):
    repo.write(SHOP | {"shop/db/tables.py": "import shop.db.pool\nimport flask\n"}).commit()
    for _ in range(20):
        repo.git("commit", "-q", "--allow-empty", "-m", "more")
    rules = {rule["name"]: rule["message"] for rule in suggested(repo.write(SHOP))}
    assert "It held 20 commits ago too" in rules["psycopg-stays-in-pool"]
    assert "ago" not in rules.get("flask-stays-in-pages", "")
    assert "flask-stays-in-pages" not in list(rules)[: list(rules).index("psycopg-stays-in-pool")]


def test_a_packages_rule_has_its_name_and_exempts_only_its_own_manifests(repo):
    files = {f"part{n}.go": "package shop\n" for n in range(4)} | {
        "go.mod": "module example.org/shop\nrequire example.org/money/v2 v2.0.0\n",
        "pay/pay.go": 'package pay\nimport _ "example.org/money/v2"\n',
        "Dockerfile": "FROM golang\n",
    }
    rules = {rule["name"]: rule for rule in suggested(repo.write(files))}
    assert rules["money-stays-in-pay"]["from"] == ["./", "!**/go.mod", "!pay/pay.go"]


def test_with_no_code_nothing_is_suggested(repo):
    result = repo.write({"README.md": "Empty.\n"}).kg("rules", "--suggest")
    assert (result.code, result.out) == (0, "")
    assert "no rule" in result.err
