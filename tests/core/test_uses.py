"""`kg refs` and `kg callers`: every site, the possible uses, and whether the answer is complete."""

import pytest

SHOP = {
    "shop/__init__.py": "from shop.prices import RATE\n",
    "shop/prices.py": """
        RATE = 2


        class Price:
            def cents(self):
                return RATE


        def unused():
            pass
    """,
    "shop/till.py": """
        from shop.prices import RATE, Price


        def ring(price: Price):
            price.cents()
            return price.cents() * RATE


        def guess(anything):
            return anything.cents()
    """,
    "web/till.js": "export function show(anything) { return anything.cents(); }\n",
}
RULE = """
    [[rule]]
    name = "low"
    kind = "forbids"
    predicate = "imports"
    from = ["shop/till.py"]
    patterns = ["shop/db.py"]
    transitive = true
"""
TOO_LARGE = "import shop.db\nfrom shop.prices import unused\nunused()\n" + "x = 1\n" * 400_000


@pytest.fixture
def shop(repo):
    return repo.write(SHOP)


def test_refs_lists_each_site_with_its_verb(shop):
    found = shop.json("refs", "RATE")
    assert found["sites"] == [
        {"name": "shop/prices.py::Price.cents", "location": "shop/prices.py:6", "verb": "mentions"},
        {"name": "shop/till.py::ring", "location": "shop/till.py:6", "verb": "mentions"},
    ]
    assert (found["complete"], found["only_imported_by"]) == (True, ["shop/__init__.py"])
    assert shop.kg("refs", "Price").out.splitlines()[1:] == ["shop/till.py", "  4  ring mentions"]


def test_callers_has_every_site_and_the_possible_callers_apart(shop):
    found = shop.json("callers", "Price.cents")
    assert [(one["name"], one["sites"]) for one in found["callers"]] == [
        ("shop/till.py::ring", ["shop/till.py:5", "shop/till.py:6"])
    ]
    assert found["possible"] == [{"name": "shop/till.py::guess", "location": "shop/till.py:10"}]
    assert not found["complete"]
    assert "  shop/till.py:10  guess" in shop.kg("callers", "Price.cents").out
    assert ("shop/till.py::guess", "shop/prices.py::Price.cents") not in shop.edges("calls")
    assert shop.json("callers", "ring")["complete"]


def test_a_symbol_with_no_known_use_falls_back_to_its_files_importers(shop):
    found = shop.json("impact", "unused")
    assert {file["name"] for file in found["files"]} == {"shop/__init__.py", "shop/till.py"}
    assert found["without_uses"] == ["shop/prices.py::unused"]
    assert "importers" in shop.kg("impact", "unused").out
    used = shop.json("impact", "Price")
    assert ([file["name"] for file in used["files"]], used["without_uses"]) == (["shop/till.py"], [])


@pytest.mark.parametrize(
    "files",
    [
        {"shop/extra.py": TOO_LARGE},
        {"shop/extra.py": "import shop.db\ndef broken(:\n    ]] unused(\n"},
        {"shop/extra.py": "import shop.db\nunused()\n", ".gitignore": "extra.py\n"},
    ],
    ids=["skipped", "read in part", "ignored"],
)
def test_answers_name_an_unread_file_that_could_change_them(shop, files):
    shop.write(files | {"shop/db.py": "", "kg.toml": RULE.replace("shop/db.py", "shop/prices.py::none")})
    for command in (
        ["callers", "unused"],
        ["refs", "unused"],
        ["impact", "unused"],
        ["impact", "shop/db.py"],
    ):
        assert "! shop/extra.py" in shop.kg(*command).out
        assert [item["path"] for item in shop.json(*command)["unread"]] == ["shop/extra.py"]
    assert not shop.json("refs", "unused")["complete"]
    assert shop.json("refs", "RATE")["complete"]

    assert shop.json("check", "--strict")["skipped"] == []
    shop.edit("shop/till.py", "RATE, Price\n", "RATE, Price\nfrom shop import extra\n")
    assert "shop/extra.py" in shop.kg("check").out
    assert (shop.kg("check").code, shop.kg("check", "--strict").code) == (0, 3)


def test_a_name_that_only_an_unread_file_holds(shop):
    shop.write({"shop/made.py": "def generated():\n    pass\n", ".gitignore": "made.py\ndist/\n"})
    shop.write({"dist/prices.py": SHOP["shop/prices.py"]})
    assert "shop/made.py (git ignores it)" in shop.json("callers", "generated", code=2)["detail"]
    assert shop.json("refs", "RATE")["complete"]


def test_a_question_about_a_file_that_was_never_scanned_says_so(shop):
    shop.write({"tool.lua": "print(1)\n", "made.py": "", ".gitignore": "made.py\n"})
    assert "tool.lua was not scanned (kg has no reader" in shop.kg("impact", "tool.lua").out
    assert "made.py was not scanned (git ignores it)" in shop.kg("refs", "made.py").out
    assert "made.py was not scanned" in shop.kg("path", "made.py", "shop/till.py").out


def test_excluded_files_are_left_out_and_not_missed(shop):
    shop.write({"shop/extra.py": TOO_LARGE, "old/use.py": "from shop.prices import unused\nunused()\n"})
    assert shop.json("callers", "unused")["callers"]
    shop.write({"kg.toml": '[scan]\nexclude = ["old/", "extra.py"]\n' + RULE.replace("shop/till.py", "shop")})
    found = shop.json("callers", "unused")
    assert (found["callers"], found["complete"]) == ([], True)
    assert shop.kg("check", "--strict").code == 0
    assert "`[scan] exclude` leaves it out" in shop.kg("impact", "old/use.py").out
