"""`kg outline`, and the overview that the digest takes from it."""

import pytest

from tests.agent.playing import Claude
from tests.mcp.support import Client


def test_a_file_s_outline_has_signatures_docs_and_lines(shop):
    assert shop.kg("outline", "Purse").out.splitlines() == [
        "shop/money.py::Purse",
        "6-16 class Purse  # Holds coins.",
        "  9-13 def settle(self, amount: int, *, exact: bool = False) -> int  # Round a refund to cents.",
        "  15-16 def count(self)",
    ]
    last = shop.json("outline", "money.py")["symbols"][-1]
    fields = {"form": "method", "signature": "def count(self)", "line": 15, "end_line": 16}
    assert last == {"name": "shop/money.py::Purse.count", "doc": "", **fields}
    assert Client(shop)("outline", name="money.py")["symbols"][-1] == {"name": "Purse.count", **fields}
    assert [one["form"] for one in shop.json("outline", "money.py", "--limit", "1")["symbols"]] == ["class"]


def test_the_repository_s_outline(shop):
    layout = shop.json("outline")
    assert layout["folders"] == [{"name": "shop/", "files": 4}, {"name": "tests/", "files": 1}]
    assert layout["central"] == [{"name": "shop/money.py", "users": 2, "symbols": ["Purse"]}]
    entries = {one["name"]: one["why"] for one in layout["entry_points"]}
    assert entries == {"shop.web:main": "command till", "shop/web.py::main": "main", "shop/web.py": "1 route"}
    assert layout["test_commands"] == ["pytest"]
    assert shop.json("outline", ".") == layout
    assert "shop/mail.py" in shop.json("outline", "shop")["files"]


def test_a_folder_has_its_own_test_command(repo):
    package = '\ufeff{"bin": "cli.js", // a comment\n"scripts": {"test": "vitest"}}'
    repo.write({"go.mod": "module a\n", "web/package.json": package, "web/src/a.js": "", "yarn.lock": ""})
    assert repo.json("outline")["test_commands"] == ["go test ./..."]
    assert repo.json("outline", "web/src")["test_commands"] == ["cd web && yarn test"]
    assert repo.json("outline")["entry_points"] == [{"name": "web/cli.js", "why": "command"}]
    repo.write({"web/package.json": "{", "pyproject.toml": "["})
    assert repo.json("outline")["entry_points"] == []


@pytest.mark.parametrize(("name", "error"), [("Pursse", "unknown_name"), ("flask", "bad_name")])
def test_what_has_no_outline_is_refused(shop, name, error):
    assert shop.json("outline", name, code=2)["error"] == error


def test_the_digest_opens_with_the_layout_and_follows_new_folders(shop):
    told = Claude(shop).start().context
    assert "Parts (files): shop/ 4, tests/ 1\nCentral: shop/money.py\n" in told
    assert "Tests: `pytest`" in told
    shop.write({"tools/lint.py": ""})
    assert "tools/ 1" in shop.json("digest")["digest"]


def test_fields_that_a_method_sets_are_shown_only_for_their_class(shop):
    shop.write(
        {"shop/till.py": "class Till:\n    size = 1\n\n    def __init__(self):\n        self.coins = 0\n"}
    )
    said = shop.kg("outline", "till.py").out
    assert "size = 1" in said and "coins" not in said and "1 more" in said
    assert Client(shop)("outline", name="till.py")["omitted"] == 1
    assert "self.coins" in shop.kg("outline", "Till").out


def test_a_file_that_was_not_scanned_is_not_said_to_lack_symbols(shop):
    shop.write({".gitignore": "secret.py\n", "secret.py": "def key(): ...\n"})
    assert shop.kg("outline", "secret.py").out.startswith("secret.py was not scanned: it is ignored")
    assert "no reader" in Client(shop)("outline", name="README.md")["unread"]
    assert shop.kg("outline", "shop/__init__.py").out == "shop/__init__.py has no symbols.\n"


def test_a_go_structs_fields_are_told_once(repo):
    repo.write({"a.go": "package a\n\ntype Pair struct {\n\tKey string\n\tValue int\n}\n"})
    assert repo.kg("outline", "a.go").out == "a.go\n3-6 Pair struct\n  4 Key string\n  5 Value int\n"
