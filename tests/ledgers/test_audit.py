"""The Merkle tree, and the audit of a journal."""

import json
import shutil
from hashlib import sha256

import pytest

from kg.store import proofs
from tests.ledgers.examples import tamper

ENTRIES = [bytes([number]) * number for number in range(64)]
LEAVES = [proofs.leaf_hash(entry) for entry in ENTRIES]


def tree_hash(entries):
    """The definition in RFC 6962, section 2.1."""
    if len(entries) < 2:
        return sha256(b"".join(b"\0" + entry for entry in entries)).digest()
    split = max(2**power for power in range(7) if 2**power < len(entries))
    return sha256(b"\1" + tree_hash(entries[:split]) + tree_hash(entries[split:])).digest()


ROOTS = [tree_hash(ENTRIES[:size]) for size in range(65)]


def flipped(node):
    return bytes([node[0] ^ 1]) + node[1:]


def spoiled(path):
    yield from ([*path[:index], flipped(node), *path[index + 1 :]] for index, node in enumerate(path))
    yield from ([*path[:index], *path[index + 1 :]] for index in range(len(path)))
    yield [*path, LEAVES[0]]


def test_roots_are_as_the_standard_defines_them():
    assert [proofs.root(LEAVES[:size]) for size in range(65)] == ROOTS
    assert list(proofs.roots(LEAVES)) == ROOTS[1:]


def test_paths_have_the_shape_of_the_standards_example():
    def node(start, end):
        return tree_hash(ENTRIES[start:end])

    assert proofs.inclusion_path(LEAVES[:7], 3) == [node(2, 3), node(0, 2), node(4, 7)]
    assert proofs.consistency_path(LEAVES[:7], 3) == [node(2, 3), node(3, 4), node(0, 2), node(4, 7)]
    assert proofs.consistency_path(LEAVES[:7], 4) == [node(4, 7)]


def test_every_leaf_of_every_tree_with_each_hash_corrupted():
    for size in range(1, 65):
        for index, leaf in enumerate(LEAVES[:size]):
            path, root = proofs.inclusion_path(LEAVES[:size], index), ROOTS[size]
            assert proofs.is_included(leaf, index, size, path, root)
            assert not any(proofs.is_included(leaf, index, size, bad, root) for bad in spoiled(path))
            assert not proofs.is_included(flipped(leaf), index, size, path, root)
            assert not proofs.is_included(leaf, index, size, path, flipped(root))
            assert not proofs.is_included(leaf, index + 1, size, path, root)


def test_every_pair_of_sizes_with_each_hash_corrupted():
    for size in range(1, 65):
        for old in range(1, size + 1):
            path, then, now = proofs.consistency_path(LEAVES[:size], old), ROOTS[old], ROOTS[size]
            assert proofs.is_consistent(old, then, size, now, path)
            assert not any(proofs.is_consistent(old, then, size, now, bad) for bad in spoiled(path))
            assert not proofs.is_consistent(old, flipped(then), size, now, path)
            assert not proofs.is_consistent(old, then, size, flipped(now), path)


@pytest.fixture
def journal(repo):
    """Six events. The last changes a setting alone."""
    repo.json("note", "One.")
    repo.json("note", "Two.")
    repo.json("task", "create", "Three")
    assert repo.json("audit", "head")["seq"] == 6
    return repo


def damages(seq):
    for column in ("at", "actor", "type", "payload", "payload_hash", "previous_hash", "hash"):
        yield f"UPDATE event SET {column} = {column} || ' ' WHERE seq = {seq}"
    yield f"UPDATE event SET version = 0 WHERE seq = {seq}"
    yield f"UPDATE event SET payload = CAST(payload AS BLOB) WHERE seq = {seq}"
    yield f"DELETE FROM event WHERE seq = {seq}"
    yield f"UPDATE event SET seq = 99 WHERE seq = {seq}"
    for other in range(seq + 1, 7):
        moves = ((99, seq), (seq, other), (other, 99))
        yield "; ".join(f"UPDATE event SET seq = {new} WHERE seq = {old}" for new, old in moves)


def test_changing_removing_or_reordering_any_event_is_found_and_named(journal):
    database = journal.root / ".world-model/journal.db"
    whole = database.read_bytes()
    for seq in range(1, 7):
        for damage in damages(seq):
            database.write_bytes(whole)
            tamper(journal, damage)
            assert journal.json("audit", "verify", code=1)["first_bad"] == seq, damage
    assert journal.kg("audit", "prove", "1").code == 3
    database.write_bytes(whole)
    tamper(journal, "UPDATE event SET seq = 0 WHERE seq = 6")
    assert journal.json("audit", "verify", code=1)["first_bad"] == 0


def test_a_kept_head_catches_a_journal_cut_short_or_rebuilt(journal, tmp_path):
    folder, early = journal.root / ".world-model", journal.json("audit", "head")
    shutil.copytree(folder, tmp_path / "copy")
    journal.json("note", "Four.")
    late = journal.json("audit", "head")
    for kept in (early["hash"], early["root"].upper()):
        assert journal.json("audit", "verify", "--head", kept)["head_seq"] == 6
    shutil.copytree(tmp_path / "copy", folder, dirs_exist_ok=True)
    for _ in ("cut short", "rebuilt to the same length"):
        assert journal.json("audit", "verify")["status"] == "intact"
        for kept in (late["hash"], late["root"]):
            assert journal.json("audit", "verify", "--head", kept, code=1)["status"] == "head_not_found"
        journal.json("note", "Not four.")
    journal.json("audit", "verify", "--head", "", code=2)


def test_proofs_are_checked_with_no_store(journal, new_repo):
    elsewhere, early = new_repo(git=False), journal.json("audit", "head")
    journal.json("note", "Four.")
    root = journal.json("audit", "head")["root"]

    def check(proof, *more):
        return elsewhere.kg("audit", "check", "-", *more, stdin=json.dumps(proof)).code

    inclusion = json.loads(journal.kg("audit", "prove", "3").out)
    consistency = journal.json("audit", "prove", "6", "--consistency")
    assert check(inclusion, "--root", root) == check(consistency, "--root", early["root"]) == 0
    assert check(inclusion, "--root", early["root"]) == 1
    for proof in (inclusion, consistency):
        for key in set(proof) - {"type"}:
            assert {check(proof | {key: bad}) for bad in ("0" * 64, None, 1, [], {})} == {1}
    for key, value in inclusion["event"].items():
        assert check(inclusion | {"event": inclusion["event"] | {key: value * 2}}) == 1
    assert check([]) == journal.kg("audit", "prove", "9").code == 2
    assert not any(elsewhere.root.iterdir())


def test_the_log_lists_the_latest_events(journal):
    found = journal.json("audit", "log", "--type", "note", "--limit", "1")
    assert ([event["payload"]["fields"]["text"] for event in found["events"]], found["omitted"]) == (
        ["Two."],
        1,
    )
    assert [event["seq"] for event in journal.json("audit", "log", "--after", "4")["events"]] == [5, 6]


@pytest.mark.parametrize("column", ["actor", "payload", "hash"])
def test_an_event_that_is_no_longer_utf8_is_named(journal, column):
    tamper(journal, f"UPDATE event SET {column} = CAST(x'ff' AS TEXT) WHERE seq = 2")
    assert journal.json("audit", "verify", code=1)["first_bad"] == 2
