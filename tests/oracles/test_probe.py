"""What the probe sees in a real pytest, and what it leaves alone."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kg.oracles.measuring.interface import Request
from kg.oracles.measuring.pytest_runner import PYTEST as RUNNER
from tests.oracles.shop import PYTEST, REFUND_TAX, TOTAL_TAX, cover, edit, triples

CALLS = {
    "pytest.ini": "[pytest]\npythonpath = .\n",
    "lib.py": """
        import asyncio, contextlib, functools, math, os, textwrap

        class Shape:
            def __init__(self):
                self.size = 2

            def area(self):
                raise NotImplementedError

            def twice(self):
                return 2 * self.area()

        class Square(Shape):
            def area(self):
                return self.size**2

        def make(kind):
            return kind()

        def save(x):
            return x

        def short_circuit(x):
            return x or save(os.getcwd())

        def outside(x):
            return textwrap.dedent(str(math.floor(x))) or os.getpid()

        def mocked():
            return os.getlogin()

        def logged(function):
            @functools.wraps(function)
            def wrapper():
                return function()
            return wrapper

        @logged
        def wrapped():
            return 1

        @contextlib.contextmanager
        def managed():
            yield 1

        async def later():
            return 1

        def idle():
            yield 1

        def through():
            idle()
            with managed():
                return wrapped(), asyncio.run(later())
        """,
    "test_lib.py": """
        import threading
        from unittest import mock
        import lib

        def test_all():
            shape = lib.make(lib.Square)
            assert lib.save(1) and lib.short_circuit(1) and lib.outside(1.5) and lib.through()
            worker = threading.Thread(target=shape.twice)
            worker.start()
            worker.join()
            with mock.patch("os.getlogin", autospec=True):
                lib.mocked()
        """,
}


def pythons():
    """This Python, and each other one on PATH that has pytest: the probe has three ways of seeing calls."""
    found = [sys.executable]
    for path in filter(None, (shutil.which(f"python3.{minor}") for minor in range(8, 16))):
        if not subprocess.run([path, "-c", "import pytest"], capture_output=True).returncode:
            found += [] if Path(path).resolve() == Path(sys.executable).resolve() else [path]
    return found


def test_a_call_is_validated_only_if_it_ran_and_one_that_the_scan_lacks_is_added(new_repo):
    for python in pythons():
        repo = new_repo().write(CALLS)
        cover(repo, pytest=[python, *PYTEST[1:]])
        proved = {
            (subject[8:], object_.removeprefix("lib.py::"))
            for subject, verb, object_ in triples(repo)
            if verb in ("calls", "uses") and subject.startswith("lib.py::")
        }
        is_old = subprocess.run([python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]).returncode
        assert proved ^ ({("outside", "math.floor")} if is_old else set()) == {
            ("make", "Square"),
            ("Shape.twice", "Square.area"),
            ("outside", "textwrap.dedent"),
            ("outside", "math.floor"),
            ("logged", "wrapped"),
            ("through", "managed"),
            ("through", "wrapped"),
            ("through", "later"),
            ("through", "asyncio.run"),
        }, python
    override = ("lib.py::Shape.twice", "calls", "lib.py::Square.area")
    assert {item["kind"] for item in repo.json("show", *override)["evidence"]} == {"runtime", "test"}
    rule = 'name = "apart"\nkind = "forbids"\npredicate = "calls"\npatterns = ["lib.py::Square.area"]'
    repo.write({"kg.toml": f"[[rule]]\n{rule}\n"}).commit()
    assert repo.json("precall", "lib.py")["decision"] == "proceed"
    assert repo.json("check")["violations"] == []
    assert repo.json("validate")["conforms"]
    edit(repo, "lib.py", "2 * self.area()", "2")
    assert override in triples(repo, "stale")


def probed(repo, tmp_path, *command, cwd=None, **asked):
    """Run a command with nothing but the probe's variables, and read what the probe wrote."""
    folder = tmp_path / f"probe-{len(list(tmp_path.iterdir()))}"
    folder.mkdir()
    request = Request(str(repo.root), str(repo.root), str(folder), command, **asked)
    env = {**os.environ, **RUNNER.launch(request).env}
    done = subprocess.run(command, cwd=cwd or repo.root, env=env, capture_output=True, text=True)
    return done, RUNNER.read(request)


def said(done):
    return done.returncode, re.sub(r" in [\d.]+s.*|=+", "", done.stdout), done.stderr


SENSITIVE = """
    import gc, importlib.metadata, os, sys, warnings, weakref

    class Thing:
        def __init__(self, other=None):
            pass

    def test_nothing_is_kept_alive():
        thing = Thing()
        ref = weakref.ref(thing)
        Thing(thing)
        len([])
        del thing
        assert ref() is None

    def test_the_environment_is_the_users():
        assert "PYTHONPATH" not in os.environ and "PYTEST_PLUGINS" not in os.environ
        assert "kg-probe" not in {each.name for each in importlib.metadata.distributions()}

    def test_a_warning_names_its_line():
        warnings.warn("careful")

    def test_a_failure_shows_its_frames():
        open("absent.txt")

    def test_recursion():
        def down():
            down()
        try:
            down()
        except RecursionError:
            pass
    """


@pytest.mark.parametrize("wrapper", [[], ["-m", "coverage", "run"]])
def test_output_status_and_coverage_are_as_without_it(repo, tmp_path, monkeypatch, wrapper):
    monkeypatch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    repo.write({"test_it.py": SENSITIVE})
    others = [f"-pno:{name}" for name in ("xdist", "pytest_cov", "hypothesispytest", "cacheprovider")]
    command = [sys.executable, "-B", *wrapper, "-m", "pytest", *others]

    def report():
        words = [sys.executable, "-m", "coverage", "report"]
        return wrapper and subprocess.run(words, cwd=repo.root, capture_output=True, check=True).stdout

    plain, covered = subprocess.run(command, cwd=repo.root, capture_output=True, text=True), report()
    done, run = probed(repo, tmp_path, *command)
    assert said(done) == said(plain) and "1 failed, 4 passed" in done.stdout
    assert report() == covered
    assert all(test.trace.entered for test in run.tests.values()) and len(run.tests) == 5


def test_pip_does_not_list_it(shop, tmp_path):
    pytest.importorskip("pip")
    done, _ = probed(shop, tmp_path, sys.executable, "-m", "pip", "list")
    assert "pytest" in done.stdout and not re.search("^kg.probe", done.stdout, re.MULTILINE)


def test_a_probe_that_cannot_work_lets_the_tests_run(shop, tmp_path):
    plan = "os.environ['PYTHONPATH'].split(os.pathsep)[0].rpartition(os.sep)[0] + '/plan.json'"
    for spoil in (f"open({plan}, 'w').write('(')", "del sys.addaudithook"):
        code = f"import os, sys, pytest; {spoil}; exit(pytest.main(['-p_kg_probe']))"
        done, run = probed(shop, tmp_path, sys.executable, "-Bc", code)
        assert (done.returncode, done.stderr) == (0, "") and "3 passed" in done.stdout
        assert run is None or run.problems


def test_it_does_nothing_outside_its_checkout(shop, tmp_path):
    for other in (tmp_path / "other", shop.root / "worktree"):
        other.mkdir()
        (other / ".git").write_text("")
        (other / "pytest.ini").write_text("")
        (other / "test_a.py").write_text("import sys\ndef test_a():\n    assert not sys.getprofile()\n")
        done, run = probed(shop, tmp_path, *PYTEST, cwd=other)
        assert (done.returncode, run) == (0, None)


def test_a_debugger_works_beside_it(shop):
    shop.write(
        {"tests/test_z.py": "from shop import till\n\ndef test_z():\n    breakpoint()\n    till.title()\n"}
    )
    result = shop.spawn("run", "--coverage", "--", *PYTEST, stdin="p 6 * 7\ncontinue\n")
    assert result.code == 0 and "42" in result.out
    assert ("tests/test_z.py::test_z", "calls", "shop/till.py::title") in triples(shop)


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="sys.monitoring has room for both")
def test_it_gives_way_to_a_profiler(shop):
    summary = cover(shop.write({"conftest.py": "import sys\nsys.setprofile(lambda *_: None)\n"}))
    assert summary["tests"]["passed"] == 3 and "a profiler was at work" in summary["notes"][0]


def test_a_shared_fixture_counts_although_an_untraced_test_set_it_up(proved):
    fixture = """
        import pytest
        from shop import tax

        @pytest.fixture(scope="session")
        def shared():
            return tax.spare()
        """
    proved.write({"tests/conftest.py": fixture, "tests/test_a.py": "def test_a(shared):\n    pass\n"})
    cover(proved)
    cover(proved.write({"tests/test_b.py": "def test_b(shared):\n    pass\n"}))
    assert "tests/test_b.py::test_b" in proved.kg("impact", "spare", "--format", "pytest").out


def test_a_store_that_was_replaced_has_its_tests_traced_again(proved):
    kept = (proved.root / ".world-model/tests.db").read_bytes()
    shutil.rmtree(proved.root / ".world-model")
    proved.build()
    (proved.root / ".world-model/tests.db").write_bytes(kept)
    cover(proved)
    assert {TOTAL_TAX, REFUND_TAX} <= triples(proved)


MOCKING = {
    "pytest.ini": "[pytest]\npythonpath = .\nfilterwarnings = error\n",
    "lib.py": """
        import contextlib, os

        @contextlib.contextmanager
        def reading(path):
            yield open(path)

        def load(path):
            with reading(path) as stream:
                return stream.read()

        def size(path):
            with open(path, "rb") as stream:
                return len(stream.read())

        def step():
            return os.sep
        """,
    "test_it.py": """
        import os, signal, time
        from unittest import mock
        import pytest
        import lib

        def test_open():
            with mock.patch("builtins.open", mock.mock_open(read_data="x")) as opened:
                assert lib.load("a") == "x"
            opened.assert_called_once_with("a")

        @pytest.mark.parametrize("name", ["os.path.abspath", "os.path.realpath", "os.lstat", "re.search"])
        def test_the_library(name, tmp_path):
            (path := tmp_path / "a").write_bytes(b"x")
            with mock.patch(name) as mocked:
                assert lib.size(path) == 1
            mocked.assert_not_called()

        @pytest.mark.parametrize("attempt", range(8))
        def test_an_alarm(attempt):
            def ring(*_):
                raise TimeoutError

            signal.signal(signal.SIGALRM, ring)
            with pytest.raises(TimeoutError):
                signal.setitimer(signal.ITIMER_REAL, 0.002)
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    lib.step()
                time.sleep(0.5)
        """,
}


def test_a_tests_mocks_alarms_and_strict_warnings_do_not_meet_it(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONWARNDEFAULTENCODING", "1")
    repo.write(MOCKING)
    for python in pythons():
        done, run = probed(repo, tmp_path, python, *PYTEST[1:], "--strict-markers")
        assert (done.returncode, done.stderr) == (0, "") and "13 passed" in done.stdout, done.stdout
        mocking = [test for test in run.tests.values() if "alarm" not in test.id]
        assert len(mocking) == 5 and all(test.trace.entered and not test.spawns for test in mocking)


def test_it_records_no_test_of_another_repository_that_is_run_from_here(shop, tmp_path):
    for other in (tmp_path / "other", shop.root / "worktree"):
        other.mkdir()
        (other / ".git").write_text("")
        (other / "pytest.ini").write_text("")
        (other / "test_a.py").write_text("def test_a():\n    assert False\n")
        (other / "test_b.py").write_text("import absent\n")
        done, run = probed(shop, tmp_path, *PYTEST, "--continue-on-collection-errors", str(other))
        assert "1 failed, 1 error" in done.stdout and not (run and run.tests)


@pytest.mark.parametrize("flags", [[], ["-n1"]])
def test_a_conftest_finds_the_environment_as_the_user_has_it(shop, tmp_path, monkeypatch, flags):
    for name in ("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "PYTHONPATH", "PYTEST_XDIST_WORKER"):
        monkeypatch.delenv(name, raising=False)
    conftest = """
        import os, pytest

        os.environ.setdefault("PYTHONPATH", "own")

        @pytest.fixture(autouse=True)
        def has_its_own():
            assert "kg_probe" not in os.environ["PYTHONPATH"]
        """
    others = [f"-pno:{name}" for name in ("pytest_cov", "hypothesispytest")]
    done, run = probed(shop.write({"conftest.py": conftest}), tmp_path, *PYTEST, *others, *flags)
    assert "3 passed" in done.stdout, done.stdout
    assert len(run.tests) == 3 and all(test.trace.entered for test in run.tests.values())
