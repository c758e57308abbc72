import os
import sys

import pytest

from kg.oracles.history import recent_verdicts
from tests.oracles.shop import (
    PYTEST,
    REFUND_TAX,
    SPARE_RATE,
    TITLE_LABEL,
    TOTAL_DISCOUNT,
    TOTAL_TAX,
    chosen,
    cover,
    edit,
    triples,
)


def test_a_passing_test_proves_what_it_ran(proved):
    validated = triples(proved)
    assert {
        TOTAL_TAX,
        TOTAL_DISCOUNT,
        ("shop/tax.py::tax", "uses", "math.floor"),
        ("shop/till.py", "imports", "shop/tax.py"),
        ("tests/test_till.py::test_total", "tests", "shop/tax.py::rate"),
        ("tests/test_till.py", "tests", "shop/tax.py"),
        ("pytest", "executes", "tests/test_tax.py"),
    } <= validated
    assert not {TITLE_LABEL, SPARE_RATE} & validated
    (proof,) = [item for item in proved.json("show", *TOTAL_TAX)["evidence"] if item["kind"] == "test"]
    assert (proof["ref"], proof["witnessed"]) == ("tests/test_till.py::test_total", True)
    assert proved.json("validate")["conforms"]
    assert proved.git("status", "--porcelain") == ""


def test_an_edit_takes_back_only_the_proof_that_it_undermines(proved):
    before = triples(proved)
    edit(proved, "shop/till.py", "return 1", "return 0 + 1")
    assert REFUND_TAX in triples(proved) and not {TOTAL_TAX, TOTAL_DISCOUNT} & triples(proved)
    commit = proved.git("rev-parse", "HEAD")[:10]
    said = f"validated by test tests/test_till.py::test_total at commit {commit}; changed since"
    assert said in proved.kg("show", *TOTAL_DISCOUNT).out
    assert "Proof lapsed: run the tests again for discount" in proved.json("precall", "shop/till.py")["brief"]
    proved.git("checkout", ".")
    assert triples(proved) == before


def test_a_red_run_on_a_branch_suspends_proof_there_and_costs_main_nothing(proved):
    before = triples(proved)
    proved.git("checkout", "-qb", "work")
    edit(proved, "shop/till.py", "return 1", "return 0 + 1")
    cover(proved)
    edit(proved, "shop/till.py", "return 0 + 1", "return 5")
    proved.commit()
    summary = cover(proved, code=1)
    assert summary["suspects"] == ["shop/till.py::discount"]
    assert TOTAL_TAX not in triples(proved) and REFUND_TAX in triples(proved)
    assert triples(proved, "contradicted") == {("pytest", "executes", "tests/test_till.py")}
    assert [item["name"] for item in proved.json("stats")["suspects"]] == ["shop/till.py::discount"]
    assert "suspect" in proved.kg("show", *TOTAL_DISCOUNT).out
    assert "suspect: shop/till.py::discount" in proved.json("precall", "shop/till.py")["brief"]
    proved.git("checkout", "-q", "main")
    assert triples(proved) == before
    assert proved.json("stats")["suspects"] == []
    assert proved.json("doctor")["ok"] and proved.json("validate")["conforms"]


def test_a_repeated_green_run_adds_no_event_and_is_still_counted(proved):
    events = proved.json("stats")["events"]
    cover(proved)
    assert proved.json("stats")["events"] == events
    with proved.workspace() as workspace:
        assert {(row.passes, row.failures) for row in recent_verdicts(workspace)} == {(2, 0)}


def test_a_file_that_cannot_load_fails_its_tests(proved):
    edit(proved, "shop/till.py", "def discount", "1 / 0\ndef discount")
    cover(proved, code=2)
    assert TOTAL_TAX not in triples(proved)
    proved.git("checkout", ".")
    assert TOTAL_TAX in triples(proved)


HARD_CASES = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "lib.py": "\n".join(
        f"def {name}():\n    return {name}_inner()\n\ndef {name}_inner():\n    return 1\n"
        for name in ["loaded", "late", "shared", "skipped", "xfailed", "xpassed", "odd", "even", "torn"]
    )
    + """
def numbers():
    yield 1

def short(): return 1

class Plain:
    def __init__(self):
        self.x = 1

class Child(Plain):
    pass

def unused_generator():
    return numbers()

def makes():
    return Child(), short()

VALUE = loaded()
""",
    "lazy.py": "import lib\n\nVALUE = lib.late()\n",
    "test_lib.py": """
        import subprocess, sys
        import pytest
        import lib

        @pytest.fixture(scope="session")
        def shared():
            return lib.shared()

        @pytest.fixture
        def torn():
            yield
            raise OSError

        def test_first(shared):
            import lazy
            assert lazy.VALUE and lib.unused_generator() and lib.makes()

        def test_second(shared):
            assert shared

        def test_skipped():
            lib.skipped()
            pytest.skip()

        @pytest.mark.xfail
        def test_xfailed():
            assert not lib.xfailed()

        @pytest.mark.xfail
        def test_xpassed():
            lib.xpassed()

        @pytest.mark.parametrize("case", ["odd one", "even"])
        def test_cases(case):
            if case == "even":
                assert lib.even()
            else:
                assert not lib.odd()

        def test_torn(torn):
            lib.torn()

        def test_child():
            code = "import os; assert 'PYTEST_PLUGINS' not in os.environ"
            subprocess.run([sys.executable, "-S", "-c", code], check=True)
        """,
}


def test_only_what_a_passing_test_itself_ran_is_proved(repo):
    repo.write(HARD_CASES).commit()
    assert cover(repo, code=1)["tests"] == {"passed": 4, "failed": 2, "flaky": 0, "skipped": 3}
    calls = {(s[8:], o[8:]) for s, verb, o in triples(repo) if verb == "calls" and s.startswith("lib.py")}
    assert calls == {
        ("shared", "shared_inner"),
        ("even", "even_inner"),
        ("makes", "Child"),
        ("makes", "short"),
    }
    assert chosen(repo, "shared_inner") == {
        "test_lib.py::test_first": "coverage",
        "test_lib.py::test_second": "coverage",
        "test_lib.py::test_child": "widened",
    }
    assert chosen(repo, "loaded_inner") == {"test_lib.py": "widened"}
    assert "lib.py::late_inner runs when lazy.py is imported" in repo.kg("impact", "late_inner").out


def test_code_that_is_edited_during_the_run_is_not_proved(shop):
    editing = """
        import pathlib

        def test_edit():
            path = pathlib.Path("shop/till.py")
            path.write_text(path.read_text().replace("return 1", "return 7"))
        """
    assert cover(shop.write({"tests/test_z.py": editing}))["outdated"] == ["shop/till.py"]
    validated = triples(shop)
    assert REFUND_TAX in validated and not {TOTAL_TAX, TOTAL_DISCOUNT} & validated
    assert not any(verb == "executes" for _, verb, _ in validated)
    assert "tests/test_till.py::test_total" in chosen(shop, "discount")


def test_the_projects_own_measurement_goes_on(shop):
    shop.write({".coveragerc": "[run]\nbranch = true\nsource = shop\ndynamic_context = test_function\n"})
    cover(shop, pytest=[sys.executable, "-B", "-m", "coverage", "run", *PYTEST[2:]])
    assert TOTAL_TAX in triples(shop) and TITLE_LABEL not in triples(shop)
    import coverage

    data = coverage.CoverageData(str(shop.root / ".coverage"))
    data.read()
    assert "test_till.test_total" in data.measured_contexts()


def test_workers_of_xdist_are_measured(shop):
    assert cover(shop, "-p", "xdist", "-n", "2")["tests"]["passed"] == 3
    assert {TOTAL_TAX, REFUND_TAX} <= triples(shop)


def test_pytest_cov_keeps_its_report_beside_xdist(shop):
    cover(shop, "-p", "xdist", "-p", "pytest_cov", "-n", "2", "--cov=shop", "--cov-fail-under=90")
    assert {TOTAL_TAX, REFUND_TAX} <= triples(shop)


def test_the_project_needs_neither_coverage_py_nor_kg(shop, tmp_path, monkeypatch):
    (tmp_path / "coverage.py").write_text("raise ImportError")
    (tmp_path / "kg.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert cover(shop)["notes"] == []
    assert TOTAL_TAX in triples(shop)


def test_a_test_never_overrides_a_rule(proved):
    rule = '{"patterns": ["shop/tax.py"], "from": ["shop/till.py"]}'
    proved.json("constraint", "apart", "--kind", "forbids", "--predicate", "imports", "--params", rule)
    proved.kg("contradictions")
    assert ("shop/till.py", "imports", "shop/tax.py") in triples(proved, "contradicted")


def test_stats_show_shares_and_what_nothing_proves(proved):
    numbers = proved.json("stats")
    assert sum(row["validated"] for row in numbers["folders"].values()) == numbers["status"]["validated"] - 2
    assert numbers["history"][-1]["validated"] == numbers["status"]["validated"]
    assert numbers["unproved"] == [
        {"name": "shop/tax.py::label", "location": "shop/tax.py:12", "dependents": 1}
    ]
    assert "shop/tax.py:12  label  (1 dependent)" in proved.kg("stats").out


def test_output_and_exit_status_pass_through(shop):
    shop.write({"check.py": "import sys\nprint(input())\nsys.exit(3)\n"})
    result = shop.spawn("run", "--", sys.executable, "check.py", "--token=fake-0000", stdin="hello\n")
    assert (result.code, result.out) == (3, "hello\n")
    assert triples(shop, "contradicted") == {("python", "executes", "check.py")}
    assert not any(b"fake-0000" in path.read_bytes() for path in (shop.root / ".world-model").glob("*.db"))
    assert shop.kg("run", "--", "no-such-program").code == 127
    assert shop.kg("run").code == 2


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
def test_a_signal_reaches_the_command_and_gives_no_verdict(shop):
    shop.write({"wait.py": "import os, time\nos.kill(os.getppid(), 15)\ntime.sleep(30)\n"})
    assert shop.spawn("run", "--", sys.executable, "wait.py").code == -15
    assert not triples(shop, "contradicted") and not triples(shop)


def test_the_tests_run_even_where_the_probe_cannot_be_found(shop, monkeypatch):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    summary = cover(shop, pytest=["env", "PYTHONPATH=.", *PYTEST])
    assert summary["green"]
    assert any("No lines were measured" in note for note in summary["notes"])
    assert cover(shop)["tests"]["passed"] == 3
    assert TOTAL_TAX in triples(shop)
