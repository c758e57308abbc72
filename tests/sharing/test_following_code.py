"""Notes and dead ends stay on the code that they are about."""

import pytest

from tests.sharing.support import clone_of, dead_ends, notes

CHARGE = "def charge(card, amount):\n    token = vault.fetch(card)\n    return gateway.debit(token, amount)\n"
EDITED = CHARGE.replace("    return", "    audit(token)\n    return")
ADMIN = "def is_admin(user):\n    return True\n"


@pytest.mark.parametrize(
    ("before", "subject", "after", "now", "drift"),
    [
        (CHARGE, "charge", {"b.py": CHARGE.replace("charge", "bill")}, "b.py::bill", None),
        (CHARGE, "charge", {"b.py": EDITED}, "b.py::charge", "changed"),
        (CHARGE, "charge", {"a.py": EDITED.replace("charge", "bill")}, "a.py::bill", "changed"),
        (CHARGE, "a.py", {"b.py": EDITED}, "b.py", "changed"),
        (CHARGE, "charge", {"a.py": EDITED}, "a.py::charge", "changed"),
        (CHARGE, "charge", {"a.py": f"{ADMIN}\n\n{CHARGE}"}, "a.py::charge", None),
        (
            CHARGE,
            "charge",
            {"b.py": "def charge(card, amount):\n    cell.level += amount\n"},
            "a.py::charge",
            "gone",
        ),
        (CHARGE, "charge", {"b.py": EDITED, "c.py": EDITED}, "a.py::charge", "gone"),
        (ADMIN, "is_admin", {"b.py": ADMIN.replace("is_admin", "enabled")}, "a.py::is_admin", "gone"),
        (ADMIN, "is_admin", {"a.py": ADMIN.replace("is_admin", "enabled")}, "a.py::is_admin", "gone"),
        (ADMIN, "is_admin", {"a.py": ADMIN.replace("is_admin", "has_admin")}, "a.py::has_admin", None),
    ],
)
def test_where_a_note_ends_up(repo, before, subject, after, now, drift):
    repo.write({"a.py": before}).build()
    repo.json("note", "Reviewed", "--about", subject)
    repo.write({"a.py": None} | after)
    note = notes(repo)["Reviewed"]
    assert (note["about"], note.get("drift")) == ([now], drift)


def test_the_mark_is_shown_until_the_note_is_said_again(ann):
    ann.json("note", "In cents", "--about", "total")
    ann.edit("prices.py", "sum(", "max(")
    for command in (("query", "cents"), ("context", "total"), ("digest",)):
        assert "(the code has changed since)" in ann.kg(*command).out
    ann.json("note", "In cents", "--about", "total")
    assert "drift" not in notes(ann)["In cents"]


def test_a_late_clone_finds_code_that_moved_after_the_note_was_shared(ann, bob):
    ann.json("note", "In cents", "--about", "total")
    ann.json("note", "Idempotent", "--about", "place")
    ann.commit()
    ann.git("mv", "prices.py", "money.py")
    ann.edit("orders.py", "def place", "def submit").commit()
    cat = clone_of(ann, "cat")
    cat.build()
    found = {text: (note["about"], note.get("drift")) for text, note in notes(cat).items()}
    assert found == {"In cents": (["money.py::total"], None), "Idempotent": (["orders.py::submit"], None)}


def test_a_dead_end_about_a_symbol_holds_until_that_symbol_changes(ann):
    added = ann.json("dead-end", "add", "Cache totals", "--why", "prices move", "--about", "total")
    assert (added["status"], added["missing"]) == ("active", [])
    ann.json("dead-end", "add", "Use floats", "--why", "rounding", "--instead", "cents", "--evidence", "ci:7")

    def blocked():
        return [
            ann.kg("dead-end", "map", "--route", route).code == 2 for route in ("cache-totals", "use-floats")
        ]

    ann.edit("prices.py", "RATE", "VAT").commit()
    assert blocked() == [True, True]
    assert ann.json("dead-end", "query", "--touching", "prices.py")["dead_ends"][0]["applies"]
    ann.edit("prices.py", "sum(", "max(")
    assert blocked() == [False, True]
    ann.edit("prices.py", "max(", "sum(").build()
    assert blocked() == [True, True]
    assert dead_ends(ann)["Use floats"]["next_search_hint"] == "cents"
    assert ann.json("dead-end", "add", " ", "--why", "x", code=2)["error"] == "bad_value"
