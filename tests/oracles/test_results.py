import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from kg.oracles.paths import Tree
from tests.oracles import reports
from tests.oracles.shop import (
    FILES,
    PYTEST,
    REFUND_TAX,
    SPARE_RATE,
    TITLE_LABEL,
    TOTAL_DISCOUNT,
    TOTAL_TAX,
    chosen,
    edit,
    triples,
)
from tests.support import Repo

SAMPLES = Path(reports.__file__).parent
JS_PROVED = {
    ("jest", "executes", "test/till.test.js"),
    ("src/tax.js::tax", "calls", "src/tax.js::round"),
    ("src/tax.js::tax", "calls", "src/tax.js::rate"),
    ("src/till.js::total", "calls", "src/tax.js::tax"),
    ("src/till.js", "imports", "src/tax.js"),
}
AT_IMPORT = {
    "shop/boot.py": "from shop.tax import spare\n\nX = spare()\n",
    "conftest.py": "import shop.boot\n",
}


@pytest.fixture(scope="module")
def made_elsewhere(tmp_path_factory):
    """pytest's and coverage.py's own reports, from another checkout."""
    other = Repo(tmp_path_factory.mktemp("elsewhere") / "build").write(FILES | AT_IMPORT)
    other.write({".coveragerc": "[run]\nsource = .\nbranch = true\ndynamic_context = test_function\n"})
    env = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    for arguments in (["run", *PYTEST[2:], "--junitxml=junit.xml"], ["xml"], ["lcov", "-o", "lcov.info"]):
        subprocess.run([sys.executable, "-m", "coverage", *arguments], cwd=other.root, env=env, check=True)
    return other.root


@pytest.fixture
def old_shop(repo, monkeypatch):
    """The shop, as it has stood for an hour."""
    then = time.time() - 3600
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(then)} +0000")
    repo.write(FILES | AT_IMPORT).commit()
    for name in FILES | AT_IMPORT:
        os.utime(repo.root / name, (then, then))
    return repo


@pytest.fixture
def sample(tmp_path):
    """A copy of a stored report that is newer than the code."""
    return lambda name: shutil.copy(SAMPLES / name, tmp_path)


@pytest.mark.parametrize(
    ("coverage", "witness"),
    [(".coverage", "tests/test_till.py::test_total"), ("coverage.xml", "suite"), ("lcov.info", "suite")],
)
def test_pytests_reports_from_another_checkout(old_shop, made_elsewhere, coverage, witness):
    summary = old_shop.json("results", made_elsewhere / "junit.xml", made_elsewhere / coverage)
    assert (summary["tests"]["passed"], summary["outdated"]) == (3, [])
    validated = triples(old_shop)
    assert {TOTAL_TAX, TOTAL_DISCOUNT, REFUND_TAX, ("pytest", "executes", "tests/test_tax.py")} <= validated
    assert not {TITLE_LABEL, SPARE_RATE} & validated
    assert old_shop.json("show", *TOTAL_DISCOUNT)["evidence"][-1]["ref"] == witness
    edit(old_shop, "tests/test_till.py", "== 2", "> 0")
    assert TOTAL_DISCOUNT not in triples(old_shop)


def test_contexts_choose_tests(old_shop, made_elsewhere):
    old_shop.json("results", made_elsewhere / "junit.xml", made_elsewhere / ".coverage")
    assert chosen(old_shop, "discount") == {"tests/test_till.py::test_total": "coverage"}


def test_a_report_older_than_the_code_validates_nothing_there(old_shop, made_elsewhere):
    edit(old_shop, "shop/till.py", "return 1", "return 9")
    result = old_shop.kg("results", made_elsewhere / "junit.xml", made_elsewhere / "lcov.info")
    assert "older than shop/till.py" in result.out
    assert REFUND_TAX in triples(old_shop) and not {TOTAL_TAX, TOTAL_DISCOUNT} & triples(old_shop)


def test_ci_reports_hold_for_a_later_checkout_of_their_commit(old_shop, made_elsewhere):
    old_shop.write(FILES)
    url = "https://me:fake-0000@ci.example.org/7?token=fake-0000"
    old_shop.json("results", made_elsewhere / "junit.xml", made_elsewhere / ".coverage", "--ci", url)
    proof = old_shop.json("show", *TOTAL_TAX)["evidence"][-1]
    assert (proof["kind"], proof["ref"], proof["live"]) == ("ci", "https://ci.example.org/7", True)
    assert "tests/test_till.py::test_total" in old_shop.kg("show", *TOTAL_TAX).out


def junit(path, *cases):
    path.write_text(f'<testsuite name="pytest">{"".join(cases)}</testsuite>')
    return path


@pytest.mark.parametrize("mark", ["<failure/>", "<flakyFailure/>"])
def test_a_verdict_alone_suspends_and_restores_support(proved, tmp_path, mark):
    case = '<testcase classname="tests.test_till" name="test_total">{}</testcase>'
    proved.json("results", junit(tmp_path / "red.xml", case.format(mark)))
    assert TOTAL_TAX not in triples(proved) and TOTAL_TAX not in triples(proved, "contradicted")
    proved.json("results", junit(tmp_path / "green.xml", case.format("")))
    assert TOTAL_TAX in triples(proved)


@pytest.mark.parametrize("coverage", ["jest-lcov.info", "jest-cobertura.xml"])
def test_jests_reports(repo, sample, coverage):
    summary = repo.write(reports.JS).json("results", sample("jest-junit.xml"), sample(coverage))
    assert summary["tests"] == {"passed": 1, "failed": 0, "flaky": 0, "skipped": 1}
    assert triples(repo) == JS_PROVED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reports_from_windows(repo, tmp_path, encoding):
    repo.write(reports.JS)
    for name in ("jest-junit.xml", "jest-lcov.info"):
        text = (SAMPLES / name).read_text().replace("SF:src/", "SF:D:\\a\\shop\\src\\")
        (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    repo.json("results", tmp_path / "jest-junit.xml", tmp_path / "jest-lcov.info")
    assert triples(repo) == JS_PROVED


def test_coverage_with_no_detail_needs_a_green_run(repo, sample, tmp_path):
    repo.write(reports.JS)
    assert "does not say that the tests passed" in repo.kg("results", sample("jest-lcov.info")).out
    red = junit(tmp_path / "red.xml", '<testcase name="other"><error/></testcase>')
    result = repo.kg("results", sample("jest-junit.xml"), red, sample("jest-lcov.info"))
    assert "only when the whole run is green" in result.out
    assert {verb for _, verb, _ in triples(repo)} == {"executes"}


def test_coverage_takes_the_verdict_of_the_kg_run_that_wrote_it(repo):
    repo.write(reports.JS)
    copy = f"import shutil; shutil.copy({str(SAMPLES / 'jest-lcov.info')!r}, 'lcov.info')"
    assert repo.kg("run", "--", sys.executable, "-S", "-c", copy).code == 0
    assert repo.json("results", "lcov.info")["supported"] == len(JS_PROVED) - 1


def test_gos_reports(repo, sample):
    repo.write(reports.GO).json("results", sample("go-test.jsonl"), sample("go-cover.txt"))
    assert triples(repo) == {
        ("backend/tax/tax.go::Tax", "calls", "backend/tax/tax.go::rate"),
        ("backend/till/till.go::Total", "calls", "backend/tax/tax.go::Tax"),
        ("backend/till/till.go", "imports", "backend/tax/"),
        ("go test", "executes", "backend/till/till_test.go"),
    }


@pytest.mark.parametrize(
    ("report", "runner", "file"),
    [
        (
            '<testsuites><testsuite><properties><property name="go.version" value="go1"/></properties>'
            '<testcase classname="example.com/shop/till" name="TestTotal/one"><failure/></testcase>'
            "</testsuite></testsuites>",
            "go test",
            "backend/till/till_test.go",
        ),
        (
            '<testsuite><properties><property name="go.version" value="go1"/></properties>'
            '<testcase classname="till" name="TestTotal"><failure/></testcase></testsuite>',
            "go test",
            "backend/till/till_test.go",
        ),
        (
            '<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
            'xsi:noNamespaceSchemaLocation="surefire-test-report.xsd">'
            '<testcase classname="shop.TillTest$Empty" name="adds(int)[1]"><error/></testcase></testsuite>',
            "mvn",
            "src/test/java/shop/TillTest.java",
        ),
    ],
)
def test_gotestsum_and_surefire_name_their_files(repo, report, runner, file):
    repo.write(reports.GO | {"src/test/java/shop/TillTest.java": "class TillTest {}"}).write(
        {"junit.xml": report}
    )
    repo.json("results", "junit.xml")
    assert triples(repo, "contradicted") == {(runner, "executes", file)}


def cut(name, end):
    text = (SAMPLES / name).read_bytes()
    return text[: text.rindex(end)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<testsuites/>", "holds no test"),
        (b"3 passed in 0.1s\n", "not a known kind"),
        (b"<html/>", "root element is <html>"),
        (b"<coverage><project/></coverage>", "not Cobertura"),
        (b"\x89PNG\0\0\0\r", "binary"),
        (b"SQLite format 3\0" + bytes(200), "damaged"),
        (b"SF:a.js\nDA:99999999999,1\nend_of_record\n", "not a line number"),
        (b'<!DOCTYPE a [<!ENTITY e "x">]><testsuite><testcase name="&e;"/></testsuite>', "never expands"),
        (cut("jest-junit.xml", b"</testsuite>"), "not valid XML"),
        (cut("jest-lcov.info", b"end_of_record"), "cut short"),
        (cut("go-test.jsonl", b'{"Action"'), "has no result"),
        (cut("go-test.jsonl", b"Elapsed"), "not valid JSON"),
        (cut("go-cover.txt", b" 1 1"), "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_report_refuses_them_all(repo, sample, content, cause):
    error = repo.write({"bad": content}).json("results", sample("jest-junit.xml"), "bad", code=2)
    assert error["error"] == "bad_report" and error["detail"].startswith("bad: ") and cause in error["detail"]
    assert not (repo.root / ".world-model").exists()


def test_a_data_file_that_is_cut_short_is_refused(repo, made_elsewhere):
    whole = (made_elsewhere / ".coverage").read_bytes()
    assert "cut short" in repo.write({"bad": whole[:-4096]}).json("results", "bad", code=2)["detail"]


def test_a_path_is_mapped_only_where_one_file_fits():
    tree = Tree(
        "/here", ["util.py", "src/shop/pay.py", "src/shop/tax.py", "a/x.py", "b/x.py", "web/src/app.js"]
    )
    mapped = {
        "/ci/src/shop/pay.py": "src/shop/pay.py",
        "/ci/a/x.py": "a/x.py",
        "/venv/site-packages/shop/tax.py": "src/shop/tax.py",
        "src/app.js": "web/src/app.js",
    }
    strangers = [
        "/ci/gen/util.py",
        "/venv/site-packages/other/util.py",
        "x.py",
        "/ci/other/pay.py",
    ]
    assert tree.map([*mapped, *strangers]) == mapped


def test_old_verdicts_neither_prove_nor_suspend(proved, tmp_path):
    red = '<testcase classname="tests.test_till" name="test_total"><failure/></testcase>'
    report = junit(tmp_path / "old.xml", red, '<testcase classname="tests.test_tax" name="test_refund"/>')
    edit(proved, "shop/tax.py", '"shop"', '"store"')
    os.utime(proved.root / "shop/tax.py", (time.time() + 5,) * 2)
    assert proved.json("results", report)["outdated"] == ["shop/tax.py"]
    assert TOTAL_TAX in triples(proved) and not triples(proved, "contradicted")
    assert ("pytest", "executes", "tests/test_tax.py") not in triples(proved)


def test_a_try_that_pytest_ran_again_is_no_pass(repo):
    endings = [("steady", ""), ("flaky", ""), ("flaky", ""), ("broken", ""), ("broken", "<failure/>")]
    cases = "".join(f'<testcase classname="test_a" name="{name}">{end}</testcase>' for name, end in endings)
    repo.write({"test_a.py": "", "junit.xml": f'<testsuite name="pytest" tests="3">{cases}</testsuite>'})
    assert repo.json("results", "junit.xml")["tests"] == {"passed": 1, "failed": 1, "flaky": 1, "skipped": 0}


def test_jacocos_report(repo, tmp_path):
    source = """
        package shop;
        class Till {
          int tax() { return 1; }
          int total() {
            return tax();
          }
          int spare() {
            return tax();
          }
        }
        """
    test = "package shop;\nclass TillTest { void adds() { new Till().total(); } }\n"
    repo.write({"src/main/java/shop/Till.java": source, "src/test/java/shop/TillTest.java": test})
    verdicts = junit(tmp_path / "tests.xml", '<testcase classname="shop.TillTest" name="adds"/>')
    (tmp_path / "jacoco.xml").write_text(
        '<!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="shop">'
        '<group name="till"><package name="shop"><class name="shop/Till" sourcefilename="Till.java">'
        '<method name="tax" line="3"><counter type="METHOD" missed="0" covered="1"/></method></class>'
        '<sourcefile name="Till.java"><line nr="3" mi="0" ci="2"/><line nr="5" mi="0" ci="3"/>'
        '<line nr="8" mi="3" ci="0"/></sourcefile></package></group></report>'
    )
    repo.json("results", verdicts, tmp_path / "jacoco.xml")
    callers = {subject.partition("::")[2] for subject, verb, _ in triples(repo) if verb == "calls"}
    assert callers == {"Till.total"}
