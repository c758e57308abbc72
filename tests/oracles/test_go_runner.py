"""Per-test proof under the real `go test`."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.oracles.shop import chosen, triples
from tests.support import need_program

# Each test has a HOME of its own, where Go would compile its standard library anew.
BUILD_CACHE = os.environ.get("GOCACHE") or str(Path.home() / ".cache/go-build")
GO = ["go", "test", "./..."]
FILES = {
    "go.mod": "module example.org/shop\n\ngo 1.19\n",
    "tax/tax.go": """
        package tax

        const Rate = 2

        func Of(price int) int { return price * Rate }
        """,
    "till.go": """
        package shop

        import "example.org/shop/tax"

        var started = Zero()

        func Zero() int { return one() - 1 }

        func one() int { return 1 }

        func IsFree(price int) bool {
            return price == 1 || tax.Of(price) == 0
        }

        func Total(price int) int {
            if price > 100 {
                return Zero()
            }
            return price + tax.Of(price)
        }
        """,
    "testdata/price.txt": "1",
    "till_test.go": """
        package shop

        import (
            "os"
            "testing"
        )

        var hasRun = false

        func TestTotal(t *testing.T) {
            hasRun = true
            t.Run("one", func(t *testing.T) {
                if !IsFree(1) || Total(1) != 3 {
                    t.Fatal("wrong")
                }
            })
        }

        func TestPrice(t *testing.T) {
            t.Parallel()
            if _, err := os.ReadFile("testdata/price.txt"); err != nil {
                t.Fatal(err)
            }
        }
        """,
}
TOTAL_TAX = ("till.go::Total", "calls", "tax/tax.go::Of")


@pytest.fixture
def shop(repo, monkeypatch):
    need_program("go")
    monkeypatch.setenv("GOCACHE", BUILD_CACHE)
    monkeypatch.setenv("CGO_ENABLED", "0")
    repo.write(FILES).commit()
    return repo


def run(repo, flag, code=0):
    result = repo.kg("run", "--json", flag, "--", *GO)
    assert result.code == code, result
    return result.json


def calls(repo):
    return {triple for triple in triples(repo) if triple[1] == "calls"}


def test_a_measured_run_proves_chooses_and_lapses(shop):
    assert run(shop, "--coverage")["tests"]["passed"] == 2
    # Not what ran before any test, nor what `||` passed over.
    assert calls(shop) == {TOTAL_TAX}
    assert shop.git("status", "--porcelain") == ""
    assert chosen(shop, "Of") == {"till_test.go::TestTotal": "coverage"}
    assert chosen(shop, "testdata/price.txt") == {"till_test.go::TestPrice": "coverage"}
    assert shop.kg("impact", "Of", "--format", "go").out.split() == ["-run=^(TestTotal)$", "./"]
    assert "none was run" in run(shop, "--affected")["notes"][-1]
    shop.edit("tax/tax.go", "Rate = 2", "Rate = 3")
    assert calls(shop) == set()
    assert run(shop, "--affected", code=1)["tests"] == {"passed": 0, "failed": 1, "flaky": 0, "skipped": 0}


def test_verdicts_and_output_are_those_of_the_users_own_run(shop):
    """One test fails only in company, and one only alone."""
    shop.edit("till_test.go", "hasRun = true", "defer func() { hasRun = true }()")
    shop.edit("till_test.go", "t.Parallel()", "if !hasRun { t.Fatal() }")
    shop.edit("till_test.go", "Total(1) != 3", "!true")
    late = "\nfunc TestLate(t *testing.T) { if Total(1); hasRun { t.Fatal() } }\n"
    shop.write({"till_test.go": (shop.root / "till_test.go").read_text() + late})
    plain = subprocess.run([*GO, "-v"], cwd=shop.root, capture_output=True, text=True)
    measured = shop.spawn("run", "--coverage", "--", *GO, "-v")
    assert re.sub(r"[\d.]+s", "", measured.out) == re.sub(r"[\d.]+s", "", plain.stdout)
    assert measured.code == plain.returncode == 1
    assert (
        "1 passed, 1 failed" in measured.err and "do not pass alone under -cover: TestPrice" in measured.err
    )
    assert calls(shop) == set()


def test_a_call_after_a_panic_is_not_proved_and_a_constant_rests_on_its_position(shop):
    product = """
        package shop

        const (
            Low = iota
            High
        )

        func refuse() { panic(High) }

        func Sell() int {
            refuse()
            return one()
        }
        """
    test = """
        package shop

        import "testing"

        func TestSell(t *testing.T) {
            defer func() { recover() }()
            one()
            Sell()
        }
        """
    run(shop.write({"sell.go": product, "sell_test.go": test}), "--coverage")
    assert calls(shop) == {TOTAL_TAX, ("sell.go::Sell", "calls", "sell.go::refuse")}
    shop.edit("sell.go", "iota", "iota\n    Middle")
    assert calls(shop) == set()
