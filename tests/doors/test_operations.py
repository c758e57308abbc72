"""Every door runs the same operations, on a current model."""

from typing import Annotated

import httpx2
import pytest
from kg.cli.dispatch import is_question

import kg
from kg.mcp import registry
from kg.operations.freshness import scanned
from kg.operations.operation import Help, Limit, Reply, operation
from kg.operations.table import TABLE
from tests.mcp.support import Client
from tests.shop import SHOP
from tests.web import servers

LATE = {"shop/late.py": "import auth.hash\n"}
IMPORT = ("shop/late.py", "imports", "auth/hash.py")
NAMES = "SELECT ?name { ?file a wm:File ; wm:name ?name }"
RULE = """
[[rule]]
name = "late-skips-auth"
kind = "forbids"
predicate = "imports"
from = ["shop/late.py"]
patterns = ["auth/hash.py"]
"""


def test_a_new_question_is_one_function_and_one_line(shop, monkeypatch):
    @operation(needs=scanned, tool="all")
    def defined(workspace, file: Annotated[str, Help("a file", "FILE")], *, limit: Limit = None):
        """List what a file defines."""
        names = [symbol.name for symbol in workspace.store.symbols_in(file)][:limit]
        return Reply({"names": names}, names)

    monkeypatch.setitem(TABLE, "Ask", [*TABLE["Ask"], defined])

    shop.write({"new.py": "def one(): ...\n"})
    assert shop.kg("defined", "new.py").out == "new.py::one\n"
    assert (
        shop.json("defined", "new.py") == Client(shop)("defined", file="new.py") == {"names": ["new.py::one"]}
    )
    assert shop.json("defined", "new.py", "--limit", "0") == {"names": []}
    assert "List what a file defines." in shop.kg("--help").out
    assert is_question(["defined", "new.py"])
    assert registry.tools()["defined"].schema["required"] == ["file"]
    assert "defined" not in registry.tools(core_only=True)


QUESTIONS = {
    "show": lambda shop: shop.kg("show", *IMPORT).out,
    "query": lambda shop: shop.kg("query", "late").out,
    "sparql": lambda shop: shop.kg("sparql", NAMES).out,
    "export": lambda shop: shop.kg("export").out,
    "digest": lambda shop: shop.write({"kg.toml": RULE}).kg("digest").out,
    "api show": lambda shop: kg.open(shop.root).show(*IMPORT).subject,
    "api query": lambda shop: str(kg.open(shop.root).query("late").facts),
    "api sparql": lambda shop: str(kg.open(shop.root).sparql(NAMES)),
    "mcp sparql": lambda shop: Client(shop).text("sparql", query=NAMES),
}


@pytest.mark.parametrize("ask", QUESTIONS.values(), ids=QUESTIONS)
def test_a_question_sees_an_edit_that_no_build_has(shop, ask):
    assert "shop/late.py" in ask(shop.write(LATE))


def test_a_question_sees_a_rule_broken_and_mended(shop):
    shop.write({"kg.toml": RULE, **LATE})
    assert shop.json("show", *IMPORT)["status"] == "contradicted"
    shop.write({"shop/late.py": None})
    assert shop.facts("--status", "contradicted") == []
    assert shop.json("show", *IMPORT)["status"] == "stale"


def test_the_explorer_follows_the_tree(shop):
    with servers.explorer(shop) as url:
        shop.write({"kg.toml": RULE, **LATE})
        assert "late-skips-auth" in httpx2.get(f"{url}api/contradictions", timeout=60).text
        shop.write({"shop/later.py": ""})
        assert "shop/later.py" in httpx2.get(f"{url}sparql", params={"query": NAMES}, timeout=60).text


def test_the_past_stays_as_it_was(shop):
    then = shop.json("audit", "head")["seq"]
    assert shop.write(LATE).facts("--touching", "shop/late.py")
    assert not [fact for fact in shop.facts("--as-of", then) if fact["subject"] == "shop/late.py"]


@pytest.mark.parametrize(
    "words", [["query"], ["show", *IMPORT], ["stats"], ["sparql", NAMES], ["export"], ["serve"]]
)
def test_a_question_of_the_store_makes_none(repo, words):
    repo.write(SHOP).json(*words, code=3)
    assert not (repo.root / ".world-model").exists()


def test_a_store_of_another_checkout_is_not_emptied(shop, new_repo):
    before = shop.facts()
    assert new_repo().write(LATE).facts("--db", shop.root / ".world-model") == before


def test_a_named_store_follows_its_own_checkout(repo, tmp_path):
    repo.write(SHOP).build("--db", tmp_path / "store")
    assert repo.write(LATE).facts("--db", tmp_path / "store", "--touching", "shop/late.py")


@pytest.mark.parametrize(
    ("words", "warning"),
    [([], "--prune"), (["auth"], "--prune"), (["--max-files", "0"], "--max-files")],
)
def test_what_a_build_left_out_stays_out_with_a_warning(shop, words, warning):
    shop.write({"shop/signup.py": None, "auth/__init__.py": None, **LATE}).build(*words)
    kept = shop.kg("query", "--touching", "shop/signup.py")
    assert "imports shop/mail.py" in kept.out and warning in kept.err
    shop.json("cycles")
    assert shop.kg("query", "--touching", "shop/mail.py").err == ""
    assert ("shop/signup.py", "shop/mail.py") not in shop.edges("imports")


def test_a_mistake_in_kg_toml_does_not_stop_a_search(shop):
    result = shop.write({"kg.toml": "[scan"}).kg("query", "send_mail")
    assert result.code == 0 and "send_mail" in result.out and "may be behind" in result.err
