"""`callers`, `impact`, `path`, `cycles` and the rules read one graph, so they give one answer."""

import json
import random
import subprocess
import sys
from itertools import permutations

import pytest

from tests.agent.playing import Claude
from tests.rules.support import config, violations

JOBS = """
class Base:
    def __init__(self): ...
    def run(self): ...

class Sub(Base):
    def run(self):
        super().run()

class Own(Base):
    def __init__(self): ...

def make_base(): return Base()
def make_sub(): return Sub()
def make_own(): return Own()
def drive(job: Base): job.run()
"""


def callers(repo, name):
    return {caller["name"]: caller.get("via") for caller in repo.json("callers", name)["callers"]}


def chain(repo, start, goal):
    return repo.kg("path", start, goal, "--json").json["chain"]


def test_a_constructor_is_called_by_its_class_and_by_heirs_that_have_none(repo):
    repo.write({"jobs.py": JOBS})
    assert callers(repo, "Base.__init__") == {
        "jobs.py::make_base": "jobs.py::Base",
        "jobs.py::make_sub": "jobs.py::Sub",
    }
    assert callers(repo, "Base") == {"jobs.py::make_base": None}
    assert chain(repo, "make_sub", "Base.__init__") == ["jobs.py::make_sub", "jobs.py::Base.__init__"]


def test_an_override_is_called_through_its_base_but_not_by_its_own_call_of_that(repo):
    repo.write({"jobs.py": JOBS})
    assert callers(repo, "Sub.run") == {"jobs.py::drive": "jobs.py::Base.run"}
    assert "drive  (via Base.run)" in repo.kg("callers", "Sub.run").out


def test_a_path_runs_through_an_interface(repo):
    repo.write(
        {
            "Port.java": "interface Port { void send(); }",
            "Mail.java": "class Mail implements Port { public void send() { log(); } void log() {} }",
            "App.java": "class App { void start(Port port) { port.send(); } }",
        }
    )
    assert chain(repo, "App.start", "Mail.log") == [
        "App.java::App.start",
        "Mail.java::Mail.send",
        "Mail.java::Mail.log",
    ]
    assert "and so Mail.java::Mail.send" in repo.kg("path", "App.start", "Mail.log").out


def test_acyclic_and_cycles_both_find_a_cycle_of_headers(repo):
    repo.write({"a.h": '#include "b.h"\n', "b.h": '#include "a.h"\n'} | config({"kind": "acyclic"}))
    (cycle,) = repo.kg("cycles", "--json").json["cycles"]
    (violation,) = violations(repo)
    assert violation["chain"] == cycle["chain"] == ["a.h", "b.h", "a.h"]


def _classes(chance):
    """Python with heirs, overrides and constructors, and functions that call into them."""
    lines, members = [], []
    for number in range(5):
        bases = ", ".join(
            f"C{base}" for base in chance.sample(range(number), min(number, chance.randrange(2)))
        )
        lines.append(f"class C{number}({bases}):\n    size = 1")
        for method in chance.sample(["__init__", "go", "stop"], chance.randrange(3)):
            lines.append(f"    def {method}(self): f{chance.randrange(8)}()")
            members.append(f"C{number}.{method}")
    for number in range(4):
        made, given = chance.randrange(5), chance.randrange(5)
        lines.append(f"def f{number}(x: C{given}): C{made}(); x.{chance.choice(['go', 'stop'])}()")
    return {"m.py": "\n".join(lines) + "\n"}, [f"m.py::{name}" for name in (*members, "f0", "f1", "f2", "f3")]


def _go_packages(chance):
    files = {}
    for package in "abcd":
        for name in chance.sample(["x.go", "y.go", "x_test.go"], 2):
            others = chance.sample([other for other in "abcd" if other > package], int(package != "d"))
            imports = "".join(f'import _ "m/{other}"\n' for other in others if chance.random() < 0.6)
            files[f"{package}/{name}"] = f"package {package}\n{imports}"
    return files | {"go.mod": "module m\n"}, sorted(files)


def _c_files(chance):
    files = {}
    for name in "abcd":
        other = chance.choice("abcd")
        files[f"{name}.h"] = f"int {name}(void);\n"
        files[f"{name}.c"] = f'#include "{other}.h"\nint {name}(void) {{ return {other}(); }}\n'
    return files, sorted(files)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [_classes, _go_packages, _c_files])
def test_a_path_exists_just_where_impact_reaches_and_callers_are_its_first_step(repo, make, seed):
    files, names = make(random.Random(seed))
    repo.write(files)
    listing = "symbols" if make is _classes else "files"
    reached = {
        name: {one["name"]: one["distance"] for one in repo.json("impact", name)[listing]} for name in names
    }
    assert any(reached.values())
    for start, goal in permutations(names, 2):
        assert max(len(chain(repo, start, goal)) - 1, 0) == reached[goal].get(start, 0), (start, goal)
    for name in names if make is _classes else ():
        direct = {other for other, distance in reached[name].items() if distance == 1 and other in names}
        assert callers(repo, name).keys() - {name} == direct


def test_a_stop_hook_finds_a_cycle_without_loading_networkx(repo):
    repo.write({"a.py": "import b\n", "b.py": ""} | config({"kind": "acyclic"}))
    repo.build()
    repo.write({"b.py": "import a\n"})
    program = "import sys; from kg.agent.hook import main; main([]); print(*sys.modules)"
    payload = json.dumps(Claude(repo).common("Stop"))
    said = subprocess.run(
        [sys.executable, "-c", program], input=payload, capture_output=True, text=True
    ).stdout
    assert "closes a cycle" in said
    assert {"networkx", "rdflib", "pyshacl", "owlrl", "typer"}.isdisjoint(said.split())
