"""The laws, as seeded property tests."""

from hypothesis import given, settings
from hypothesis import strategies as st

from kg.model import confidence
from kg.model.evidence import EVIDENCE_KINDS, ORACLE_KINDS

MODULES = ["a", "b", "pkg/__init__", "pkg/a", "pkg/c", "src/b"]
LINES = [
    "import a",
    "import zlib, yaml",
    "from a import f",
    "from b import *",
    "from b import Base",
    "from pkg import c, f",
    "from pkg.c import Base as Kid",
    "from . import a",
    "from .a import g as f",
    "def f(): return Base()",
    "def f() -> 'Base': g()",
    "def g(): f().run(); a.f(); c.g()",
    "class Base:\n    def run(self): self.step()\n    def step(self): f()",
    "class Kid(Base):\n    def step(self): super().run()",
    "class Base(Kid): pass",
    "shared = Kid()\nshared.run()",
    "",
]
texts = st.lists(st.sampled_from(LINES), max_size=6).map(lambda lines: "\n".join(lines) + "\n")
paths = st.sampled_from([f"{module}.py" for module in MODULES])
rounds = st.lists(st.dictionaries(paths, st.none() | texts, min_size=1, max_size=4), min_size=2, max_size=5)
TRIPLES = ["f,calls,g", "a.py,imports,b.py", "g,uses,yaml", "Base,realizes,some/api"]
commands = st.one_of(
    st.tuples(st.sampled_from(["observe", "retract"]), st.sampled_from(TRIPLES)),
    st.tuples(st.just("observe"), st.sampled_from(TRIPLES), st.just("--evidence"), st.just("a.py:1")),
    st.tuples(st.just("observe"), st.sampled_from(TRIPLES), st.just("--conf"), st.floats(0, 1)),
    st.tuples(st.just("note"), st.just("why"), st.just("--about"), st.sampled_from(["f", "a.py"])),
)
verdicts = st.tuples(
    st.sampled_from(["validate", "refute"]),
    st.sampled_from(TRIPLES),
    st.just("--by"),
    st.sampled_from(["test:a.py::f", "doc:b.py", "ci:nightly"]),
)
votes = st.tuples(
    st.sampled_from(list(EVIDENCE_KINDS)),
    st.sampled_from(["a:1", "a:2", "b"]),
    st.sampled_from(["supports", "refutes"]),
    st.floats(0, 1),
)


def apply(repo, edits):
    repo.write(
        {path: text and text.encode() for path, text in edits.items() if text or (repo.root / path).exists()}
    )
    repo.build("--prune")


def live_graph(repo):
    return {
        (fact["id"], fact["observed"], *(str(item["detail"]) for item in fact["evidence"] if item["live"]))
        for fact in repo.facts()
    }


@settings(max_examples=300)
@given(st.lists(votes), st.lists(votes.filter(lambda vote: vote[0] not in ORACLE_KINDS)))
def test_the_formula_ignores_order_repeats_and_observation(evidence, observations):
    belief = confidence.believe(evidence)
    assert belief == confidence.believe(evidence[::-1] + evidence)
    assert belief.normative == confidence.believe(evidence + observations).normative
    assert 0 <= belief.normative <= 1
    assert 0 <= belief.observed <= 1


@settings(max_examples=10)
@given(rounds, st.lists(commands, min_size=3, max_size=8))
def test_no_sequence_of_observations_raises_normative_confidence(new_repo, edits, observations):
    repo = new_repo()
    for edit in edits:
        for command in observations:
            assert repo.kg(*command).code in (0, 2, 3)
        apply(repo, edit)
    assert {(fact["normative"], fact["status"]) for fact in repo.facts()} <= {(0, "unverified")}


@settings(max_examples=30)
@given(rounds)
def test_edits_and_pruning_builds_give_the_graph_of_a_fresh_build(new_repo, edits):
    repo, fresh = new_repo(), new_repo()
    for edit in edits:
        apply(repo, edit)
    apply(fresh, {path: text for edit in edits for path, text in edit.items()})
    assert live_graph(repo) == live_graph(fresh)


@settings(max_examples=15)
@given(rounds, st.lists(commands | verdicts, min_size=4, max_size=10))
def test_replay_gives_the_same_state_and_graph(new_repo, edits, statements):
    repo = new_repo()
    for edit in edits:
        for command in statements:
            assert "internal_error" not in repo.kg(*command).err
        apply(repo, edit)
    assert repo.json("doctor")["ok"]
    counted = repo.json("stats")["status"]
    assert counted == {status: len(repo.facts("--status", status)) for status in counted}
