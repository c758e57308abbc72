"""A small project with tests, and ways to run them through kg."""

import sys

PYTEST = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
FILES = {
    "pytest.ini": "[pytest]\npythonpath = .\nfilterwarnings = error\n",
    "shop/__init__.py": "",
    "shop/tax.py": """
        import math

        def rate():
            return 2

        def tax(price):
            return math.floor(price * rate())

        def refund(price):
            return -tax(price)

        def label(): return "shop"

        def spare():
            return rate()
        """,
    "shop/till.py": """
        from shop.tax import label, tax

        def discount():
            return 1

        def total(price):
            return (
                price
                + tax(
                    price
                )
                - discount()
            )

        def title():
            return label()
        """,
    "tests/test_till.py": """
        from shop import till

        def test_total():
            assert till.total(1) == 2

        def test_title(monkeypatch):
            monkeypatch.setattr(till, "label", lambda: "x")
            assert till.title() == "x"
        """,
    "tests/test_tax.py": """
        from shop.tax import refund

        def test_refund():
            assert refund(1) == -2
        """,
}
TOTAL_TAX = ("shop/till.py::total", "calls", "shop/tax.py::tax")
TOTAL_DISCOUNT = ("shop/till.py::total", "calls", "shop/till.py::discount")
REFUND_TAX = ("shop/tax.py::refund", "calls", "shop/tax.py::tax")
TITLE_LABEL = ("shop/till.py::title", "calls", "shop/tax.py::label")
SPARE_RATE = ("shop/tax.py::spare", "calls", "shop/tax.py::rate")


def cover(repo, *arguments, code=0, pytest=PYTEST):
    result = repo.kg("run", "--json", "--coverage", "--", *pytest, *arguments)
    assert result.code == code, result
    return result.json


def edit(repo, path, old, new):
    text = (repo.root / path).read_text()
    assert old in text
    repo.write({path: text.replace(old, new).encode()})


def triples(repo, status="validated"):
    repo.build()
    return {(f["subject"], f["predicate"], f["object"]) for f in repo.facts("--status", status)}


def chosen(repo, *arguments):
    tests = repo.json("impact", *(arguments or ("--diff", "HEAD")))["tests"]
    return {test["name"]: test["basis"] for test in tests}
