"""Each named query that follows a path, against the command that answers the same question."""

import sys

import pytest

from tests.graph.support import rows
from tests.rules.random_rules import GO
from tests.support import Repo

FILES = GO | {
    "g1/mate.go": "package g1\n",
    "g2/two_test.go": "package g2\n",
    "base.py": "class Shape:\n    pass\n\ndef area():\n    return 1\n\ndef idle():\n    return 2\n",
    "round.py": "import base\n\nclass Round(base.Shape):\n    pass\n\ndef twice():\n    base.area()\n",
    "circle.py": "from round import Round\n\nclass Circle(Round):\n    pass\n",
    "test_round.py": "import round\ndef test_twice():\n    round.twice()\ndef test_not():\n    pass\n",
}


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("paths") / "shapes").write(FILES)
    repo.build()
    return repo


def named(repo, query, name):
    return {row[0] for row in rows(repo, "--named", query, "--bind", f"name={name}")}


@pytest.mark.parametrize("path", ["base.py", "g2/two.go"])
def test_impact(shapes, path):
    assert (
        named(shapes, "impact", path)
        == {file["name"] for file in shapes.json("impact", path)["files"]}
        != set()
    )


@pytest.mark.parametrize("path", ["circle.py", "g2/two_test.go"])
def test_reachability(shapes, path):
    others = (other for other in FILES if other not in (path, "go.mod"))
    reached = {other for other in others if shapes.json("path", path, other)["chain"]}
    assert named(shapes, "reachability", path) == reached != set()


def test_implementations(shapes):
    symbols = {symbol["name"] for symbol in shapes.json("impact", "Shape")["symbols"]}
    assert named(shapes, "implementations", "Shape") == symbols == {"round.py::Round", "circle.py::Circle"}


def test_tests(shapes):
    assert shapes.kg("run", "--coverage", "--", sys.executable, "-m", "pytest", "-q").code == 0
    chosen = {test["name"] for test in shapes.json("impact", "area")["tests"] if test["basis"] == "coverage"}
    assert named(shapes, "tests", "area") == chosen == {"test_round.py::test_twice"}
    assert named(shapes, "tests", "idle") == set()
