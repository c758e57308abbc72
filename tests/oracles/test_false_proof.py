"""Ordinary sequences that must validate nothing more than they show."""

import os
import sys
import time

import pytest

from kg.oracles.statements import surely_calls
from tests.oracles.shop import PYTEST, REFUND_TAX, TOTAL_TAX, cover, edit, triples

TILL = ("pytest", "executes", "tests/test_till.py")
TOTAL = '<testcase classname="tests.test_till" name="test_total"/>'
REFUND = '<testcase classname="tests.test_tax" name="test_refund"/>'
TOTAL_LINES = {"shop/till.py": [7, 8, 9, 12], "shop/tax.py": [4, 7]}


def lcov(lines, more=""):
    records = (f"SF:{path}\n{more}" + "".join(f"DA:{n},1\n" for n in ran) for path, ran in lines.items())
    return "".join(f"{record}end_of_record\n" for record in records)


def results(repo, cases, coverage, about=""):
    repo.write({"junit.xml": f'<testsuite name="pytest" {about}>{cases}</testsuite>', "lcov.info": coverage})
    return repo.json("results", "junit.xml", "lcov.info")


def test_a_run_in_which_no_test_ran_validates_nothing(shop):
    edit(
        shop,
        "tests/test_tax.py",
        "def test_refund():",
        "import pytest\n@pytest.mark.skip\ndef test_refund():",
    )
    for command in (PYTEST, ["cat"], [sys.executable, "-B"]):
        shop.kg(
            "run",
            "--",
            "env",
            f"PYTHONPATH={shop.root}" if command is not PYTEST else "A=1",
            *command,
            "tests/test_tax.py",
        )
        assert triples(shop) == set()


def test_one_test_does_not_clear_a_red_file(shop):
    edit(shop, "tests/test_till.py", "def test_title", "def test_bad():\n    assert 0\n\ndef test_title")
    assert shop.kg("run", "--", *PYTEST).code == 1
    cover(shop, "tests/test_till.py::test_total")
    assert TILL in triples(shop, "contradicted") and TOTAL_TAX in triples(shop)
    edit(shop, "tests/test_till.py", "assert 0", "assert 1")
    cover(shop, "-k", "test_total")
    assert TILL not in triples(shop)
    cover(shop)
    assert TILL in triples(shop)


def test_a_failure_that_no_test_owns_leaves_no_proof(shop):
    summary = cover(
        shop.write({"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"}),
        code=1,
    )
    assert "although no test did" in summary["notes"][0] and triples(shop) == set()


def test_a_coverage_threshold_is_no_such_failure(shop):
    cover(shop, "-p", "pytest_cov", "--cov=shop", "--cov-fail-under=100", code=1)
    assert TOTAL_TAX in triples(shop)


@pytest.mark.parametrize(("then", "is_proved"), [("pass", True), ("session.exitstatus = 1", False)])
@pytest.mark.parametrize("step", [1, -1], ids=["threshold first", "threshold last"])
def test_a_threshold_excuses_only_the_pytest_that_has_it(shop, monkeypatch, then, is_proved, step):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    flags = [["--cov=shop", "--cov-fail-under=100"], ["-p", "ending"]][::step]
    script = "".join(f"subprocess.run({[*PYTEST, *each]!r})\n" for each in flags)
    shop.write({"ending.py": f"def pytest_sessionfinish(session):\n    {then}\n"})
    shop.write({"both.py": f"import subprocess\n{script}raise SystemExit(1)\n"})
    assert shop.kg("run", "--coverage", "--", sys.executable, "both.py").code == 1
    assert (TOTAL_TAX in triples(shop)) == is_proved


def test_a_report_does_not_overrule_the_status_that_kg_saw(shop):
    files = {"junit.xml": f'<testsuite name="pytest">{TOTAL}</testsuite>', "lcov.info": lcov(TOTAL_LINES)}
    for status in (1, 0):
        write = f"for n, t in {files!r}.items(): open(n, 'w').write(t)\nraise SystemExit({status})"
        assert shop.kg("run", "--", sys.executable, "-S", "-c", write).code == status
        shop.json("results", *files)
        assert ({TOTAL_TAX, TILL} <= triples(shop)) if status == 0 else not triples(shop)


def test_coverage_of_a_test_with_no_verdict_proves_nothing(shop):
    results(shop, REFUND, lcov(TOTAL_LINES))  # no reported test imports till.py
    title = '<testcase classname="tests.test_till" name="test_title"/>'
    summary = results(shop, title, lcov(TOTAL_LINES | {"tests/test_till.py": [4]}))
    assert "test_total, which has no verdict" in summary["notes"][0]
    later = time.strftime('timestamp="%Y-%m-%dT%H:%M:%S+00:00"', time.gmtime(time.time() + 60))
    assert "another run's" in results(shop, TOTAL, lcov(TOTAL_LINES), later)["notes"][-1]
    assert TOTAL_TAX not in triples(shop)
    results(shop, TOTAL, lcov(TOTAL_LINES))
    assert TOTAL_TAX in triples(shop)


@pytest.mark.parametrize("shift", ["\n\n", "x = 1\n" * 3])
def test_a_report_of_other_text_proves_nothing_whatever_the_times_say(shop, shift):
    edit(shop, "shop/tax.py", "import math\n", f"import math\n{shift}")
    os.utime(shop.root / "shop/tax.py", (1, 1))
    summary = results(shop, REFUND, lcov({"shop/tax.py": [1, 4, 7, 10]}, "FN:9,refund\n"))
    assert summary["outdated"] == ["shop/tax.py"] and REFUND_TAX not in triples(shop)


def test_a_suites_proof_lapses_with_a_constant_that_the_callee_reads(shop):
    edit(shop, "shop/tax.py", "rate())", "rate() * FACTOR)")
    edit(shop, "shop/tax.py", "import math\n\n", "import math\nFACTOR = 1\n")
    results(shop, TOTAL, lcov(TOTAL_LINES))
    assert TOTAL_TAX in triples(shop)
    edit(shop, "shop/tax.py", "FACTOR = 1", "FACTOR = 2")
    assert TOTAL_TAX not in triples(shop)


@pytest.mark.parametrize(
    ("path", "sure", "doubtful"),
    [
        (
            "a.py",
            ["return f(x) or y", "if f(x):", "elif not f(x):", "g('a or b', f(x))", "for x in f(y):"],
            ["return x or f(x)", "f(x) if y else 0", "if x: f(x)", "[f(x) for x in y]", "g(lambda: f(1))"],
        ),
        (
            "a.js",
            ["return f(x) || y;", "if (f(x)) {", "} else if (!f(x)) {", "if err := f(x); err != nil {"],
            ["return x && f(x);", "x ? f(x) : 0", "if (x) return f(x);", "if x { f(x) }", "g(() => f(x))"],
        ),
    ],
)
def test_a_line_that_ran_proves_only_a_call_that_it_cannot_pass_over(path, sure, doubtful):
    assert [line for line in sure + doubtful if surely_calls(path, f"    {line}", "b::f")] == sure


NODE_REPORT = """<testsuites>
<testsuite name="cart"><testcase name="works" classname="test"/></testsuite>
<testsuite name="till"><testcase name="works" classname="test">{}</testcase></testsuite>
<!-- fail 1 -->
</testsuites>"""


@pytest.mark.parametrize(("inside", "passed"), [("", 2), ("<failure/>", 1)])
def test_nodes_report_hides_no_failure_and_merges_no_tests(repo, inside, passed):
    summary = repo.write({"junit.xml": NODE_REPORT.format(inside)}).json("results", "junit.xml")
    assert not summary["green"] and summary["tests"] == {
        "passed": passed,
        "failed": 1,
        "flaky": 0,
        "skipped": 0,
    }


def test_a_test_that_does_not_exist_validates_nothing(shop):
    classes = "class Base:\n    def test_it(self): ...\nclass TestChild(Base): ...\n"
    shop.write({"tests/test_classes.py": classes, "a.test.js": "it('adds up', () => {});\n"}).build()
    for test in (
        "tests/test_till.py::test_nope",
        "tests/test_classes.py::TestChild::test_no",
        "a.test.js::fails",
    ):
        assert shop.json("validate", *TOTAL_TAX, "--by", f"test:{test}", code=2)["error"] == "bad_evidence"
    for test in (
        "tests/test_till.py::test_total[1]",
        "tests/test_classes.py::TestChild::test_it",
        "a.test.js::adds up",
    ):
        assert shop.json("validate", *TOTAL_TAX, "--by", f"test:{test}")["claimed"]


def test_claimed_is_shown_wherever_the_tick_is(shop, tmp_path):
    shop.build()
    shop.json("validate", *TOTAL_TAX, "--by", "test:tests/test_till.py")
    shop.json("export", "--format", "markdown", "-o", tmp_path / "vault")
    texts = [
        shop.kg(*words).out for words in (["query", "tax"], ["show", *TOTAL_TAX], ["precall", "shop/till.py"])
    ]
    for text in (*texts, "".join(path.read_text() for path in (tmp_path / "vault").rglob("*.md"))):
        ticked = [line for line in text.splitlines() if "✓" in line and "calls" in line]
        assert ticked and all("claimed" in line for line in ticked)
    for command in ("impact", "callers"):
        lines = shop.kg(command, "shop/tax.py::tax").out.splitlines()
        ticked = [line for line in lines if line.lstrip().startswith("✓ shop/")]
        assert ticked and all("claimed" in line for line in ticked)


SHARED_FIXTURES = {
    "tests/conftest.py": """
        import pytest
        from shop import tax, till

        @pytest.fixture(scope="session", params=["good", "bad"])
        def either(request):
            return till.discount() if request.param == "good" else tax.spare()

        @pytest.fixture(scope="session")
        def replaced():
            return tax.label()

        @pytest.fixture(scope="session")
        def extended():
            return tax.rate()
        """,
    "tests/test_a.py": """
        def test_either(either):
            assert either == 1

        def test_replaced(replaced, extended):
            assert not replaced
        """,
    "tests/test_b.py": """
        import pytest

        @pytest.fixture
        def replaced():
            return 1

        @pytest.fixture
        def extended(extended):
            return extended

        def test_replaced(replaced, extended):
            assert replaced
        """,
}


def test_a_shared_fixture_is_proved_only_as_it_ran_for_a_passing_test(shop):
    cover(shop.write(SHARED_FIXTURES), code=1)
    proved = {
        (subject.partition("::")[2], object_.partition("::")[2])
        for subject, verb, object_ in triples(shop)
        if verb == "calls" and subject.startswith("tests/conftest.py::")
    }
    assert proved == {("either", "discount"), ("extended", "rate")}
