"""CI publishes its proof as one file, and a clone takes it in."""

from tests.oracles.shop import PYTEST
from tests.sharing.support import clone_of


def test_a_clone_takes_in_proof_and_test_choice(proved, tmp_path):
    file = tmp_path / "proof.ttl"
    proved.json("note", "Only in CI")
    tests = proved.json("share", "--proof", file)["tests"]
    clone = clone_of(proved, "clone")
    assert clone.json("import", file)["tests"] == tests > 0
    clone.build()

    def proof(repo):
        return {fact["id"] for fact in repo.facts("--status", "validated")}

    assert proof(clone) == proof(proved) != set()
    assert clone.json("query")["notes"] == []
    symbol = next(
        fact["object"] for fact in proved.facts("--status", "validated") if fact["predicate"] == "calls"
    )
    assert clone.json("impact", symbol)["tests"] == proved.json("impact", symbol)["tests"] != []
    command = ("run", "--affected", "--", *PYTEST)
    assert clone.kg(*command) == proved.kg(*command)

    whole = file.read_text()
    for cut in (whole[:-40], whole.rpartition("# kg tests")[0]):
        file.write_text(cut)
        assert "Fetch it again" in clone.json("import", file, code=2)["detail"]


def test_proof_outlives_git_clean(proved):
    before = proved.json("stats")["status"]["validated"]
    proved.git("clean", "-fdxq")
    proved.build()
    assert proved.json("stats")["status"]["validated"] == before > 0
