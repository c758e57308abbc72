import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

LAYERED = {
    "db.py": """
        LIMIT = 10

        class Store:
            def __init__(self):
                self.rows = []

            def save(self):
                pass

        class Disk(Store):
            def save(self):
                pass

        def unused():
            pass
    """,
    "orders.py": """
        import yaml
        from db import Store

        def place(store: Store):
            store.save()

        def fresh(other):
            other.save()
            return Store()
    """,
    "web.py": "import orders\n\ndef post():\n    orders.place(None)\n",
    "tests/test_web.py": "import web\n\ndef test_post():\n    web.post()\n",
}


@pytest.fixture
def layered(repo):
    repo.write(LAYERED).commit()
    return repo


def reached(found, key="files"):
    return [(item["name"], item["distance"]) for item in found[key]]


def test_a_file_reaches_its_importers_nearest_first(layered):
    layered.build()
    layered.write({"README.md": "x"}).json("validate", "orders.py,imports,db.py", "--by", "doc:README.md")
    found = layered.json("impact", "db.py")
    assert reached(found) == [("orders.py", 1), ("web.py", 2), ("tests/test_web.py", 3)]
    assert [file["status"] for file in found["files"]] == ["validated", "unverified", "unverified"]
    assert [(test["name"], test["basis"]) for test in found["tests"]] == [("tests/test_web.py", "graph")]
    assert "✓ orders.py:2" in layered.kg("impact", "db.py").out


def test_a_symbol_reaches_callers_of_itself_and_of_what_it_overrides(layered):
    found = layered.json("impact", "Disk.save")
    callers = [("orders.py::place", 1), ("web.py::post", 2), ("tests/test_web.py::test_post", 3)]
    assert (reached(found, "symbols"), found["unresolved"]) == (callers, 1)
    constructed = reached(layered.json("impact", "Store.__init__"), "symbols")
    assert constructed == [("db.py::Disk", 1), ("orders.py::fresh", 1)]
    assert layered.json("impact", "unused")["symbols"] == []
    assert reached(layered.json("impact", "PyYAML")) == [("orders.py", 1)]


def test_a_diff_is_read_down_to_the_symbol(layered):
    assert "Nothing has changed" in layered.kg("impact", "--diff", "HEAD").out
    layered.edit("db.py", "self.rows = []", "self.rows = {}")
    assert layered.json("impact", "--diff", "HEAD")["changed"] == ["db.py::Store.__init__"]
    layered.edit("db.py", "LIMIT = 10", "LIMIT = 20")
    assert len(layered.json("impact", "--diff", "main...")["files"]) == 3
    assert layered.json("impact", "--diff=--output=x", code=2)["error"] == "bad_ref"


def test_a_deleted_file_reaches_those_that_imported_it(layered):
    layered.build()
    layered.write({"orders.py": None})
    assert reached(layered.json("impact", "--diff", "HEAD")) == [("web.py", 1), ("tests/test_web.py", 2)]


def test_the_text_fits_in_four_kilobytes(repo):
    user = "from core import work\ndef test_it(): work()\n"
    repo.write(
        {"core.py": "def work(): pass\n", **{f"a/lông/folder/test_ünit_{n}.py": user for n in range(90)}}
    )
    text = repo.kg("impact", "core.py").out
    assert len(text.encode()) <= 4096
    assert "90 directly" in text
    assert "more" in text


def test_path_follows_imports_or_calls(layered):
    assert layered.json("path", "tests/", "db.py")["chain"] == [
        "tests/test_web.py",
        "web.py",
        "orders.py",
        "db.py",
    ]
    assert layered.json("path", "post", "db.py")["chain"] == [
        "web.py::post",
        "orders.py::place",
        "db.py::Store.save",
    ]
    assert layered.json("path", "web.py", "PyYAML")["chain"][-1] == "pkg:pypi/pyyaml"
    assert layered.json("path", "db.py", "web.py")["chain"] == []


def test_diagrams_keep_names_as_text(repo):
    repo.write({'a"].py': "import b\n", "b.py": "import c\n", "c.py": "import b\n"})
    assert '"a\\"].py" -> "b.py"' in repo.kg("path", 'a"].py', "c.py", "--format", "dot").out
    assert 'n0["a#34;#93;.py"] -->' in repo.kg("path", 'a"].py', "c.py", "--format", "mermaid").out
    assert repo.kg("cycles", "--format", "mermaid").out.count("-->") == 2


@settings(max_examples=10)
@given(
    st.sets(
        st.tuples(st.integers(0, 7), st.integers(0, 7)).filter(lambda edge: edge[0] != edge[1]), min_size=6
    )
)
def test_impact_and_cycles_agree_with_networkx(new_repo, edges):
    repo = new_repo()
    repo.write({f"m{n}.py": "".join(f"import m{b}\n" for a, b in edges if a == n) for n in range(8)})
    graph = networkx.DiGraph([(f"m{a}.py", f"m{b}.py") for a, b in edges])
    graph.add_node("m0.py")
    distances = networkx.single_source_shortest_path_length(graph.reverse(), "m0.py")
    assert {"m0.py": 0, **dict(reached(repo.json("impact", "m0.py")))} == distances
    cycles = repo.json("cycles")["cycles"]
    groups = [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]
    assert sorted(cycle["files"] for cycle in cycles) == sorted(groups)
    assert all(
        networkx.is_path(graph, cycle["chain"]) and cycle["chain"][0] == cycle["chain"][-1]
        for cycle in cycles
    )


def test_a_limit_holds_for_the_text_too(repo):
    repo.write({"base.py": "", **{f"user{number}.py": "import base\n" for number in range(3)}})
    lines = repo.kg("impact", "base.py", "--limit", "1").out.splitlines()
    assert sum("user" in line for line in lines) == 1
    assert any("2 more" in line for line in lines)


def test_a_range_may_be_written_as_git_writes_it(repo):
    repo.write({"ours.py": "", "theirs.py": ""}).commit()
    repo.git("branch", "work")
    repo.write({"theirs.py": "x = 1\n"}).commit()
    repo.git("checkout", "-q", "work")
    repo.write({"ours.py": "x = 1\n"}).commit()
    assert repo.json("impact", "--diff", "main...HEAD")["changed"] == ["ours.py"]
    assert repo.json("impact", "--diff", "main..HEAD")["changed"] == ["ours.py", "theirs.py"]
    assert repo.json("impact", "--diff", "work..main", code=2)["error"] == "bad_ref"


def test_what_an_install_leaves_uncommitted_is_no_part_of_a_diff(layered, monkeypatch):
    monkeypatch.setattr("kg.agent.install.self_check", list)
    layered.json("install", "--host", "all", "--with-constraints")
    found = layered.write({".claude/hooks/lint.py": "x = 1\n"}).json("impact", "--diff", "HEAD")
    assert (found["changed"], found["tests"]) == ([".claude/hooks/lint.py"], [])


def test_the_root_stands_for_every_file(layered):
    found = layered.json("impact", ".")
    assert sorted(found["changed"]) == sorted(LAYERED)
    assert [test["name"] for test in found["tests"]] == ["tests/test_web.py"]
    assert layered.json("contradictions", "--touching", ".")["contradictions"] == []
    assert "whole repository" in layered.json("path", ".", "db.py", code=2)["detail"]
