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


@pytest.mark.parametrize(
    ("files", "name", "locations"),
    [
        ({"shop/late.py": "from shop.moved import unused\nunused()\n"}, "unused", [1, 2]),
        ({"web/late.js": "legacy();\n", "web/page.js": "function legacy() {}\n"}, "legacy", [1]),
        ({"web/late.js": "import './made/till.js';\n"}, "web/till.js", [1]),
    ],
    ids=["a failed import", "a page's global", "a file"],
)
def test_a_name_that_leads_nowhere_is_a_possible_use(shop, files, name, locations):
    found = shop.write(files).json("refs", name)
    assert [one["location"] for one in found["possible"]] == [f"{min(files)}:{line}" for line in locations]
    assert not found["complete"]


def test_a_bare_name_is_no_possible_use_of_a_member_nor_a_parameter_of_a_function(shop):
    shop.write({"shop/late.py": "def run(unused):\n    unused()\n    cents()\n"})
    shop.write({"web/late.js": "function run(show) { show(); }\n"})
    assert shop.json("refs", "unused")["complete"]
    assert shop.json("refs", "show")["complete"]
    assert [one["location"] for one in shop.json("refs", "cents")["possible"]] == ["shop/till.py:10"]


def test_a_method_that_the_language_calls_is_never_complete(repo):
    repo.write(
        {"box.py": "class Box:\n    def __init__(self): ...\n    def __len__(self): ...\nlen(Box())\n"}
    )
    repo.write({"Box.java": 'class Box { public String toString() { return ""; } void open() {} }'})
    complete = [
        repo.json("callers", name)["complete"] for name in ("__len__", "toString", "__init__", "open")
    ]
    assert complete == [False, False, True, True]
    assert "The language also calls it" in repo.kg("refs", "__len__").out


def test_callers_says_when_a_function_is_also_passed_on(shop):
    shop.write({"shop/late.py": "from shop.prices import unused\nunused()\nHOOKS = [unused]\n"})
    assert [shop.json("callers", name)["mentioned_by"] for name in ("unused", "ring")] == [1, 0]
    assert "1 user naming it without a call" in shop.kg("callers", "unused").out


def test_what_an_outside_base_holds_may_be_the_projects_own(shop):
    view = "from web_kit import View\nclass Page(View):\n    def get(self):\n        self.object.cents()\n"
    found = shop.write({"shop/page.py": view}).json("callers", "cents")
    assert {"name": "shop/page.py::Page.get", "location": "shop/page.py:4"} in found["possible"]


def test_an_exported_member_is_used(repo):
    repo.write({"a.ts": "class Repo { static shared = 1 }\nexport default Repo.shared\n"})
    assert [site["location"] for site in repo.json("refs", "shared")["sites"]] == ["a.ts:2"]


def test_a_rust_constant_in_a_format_string_is_used(repo):
    source = 'const MAX: u8 = 1;\nfn a() { println!("{MAX:>4}"); }\nfn b() { println!("{{MAX}}"); }\n'
    repo.write({"Cargo.toml": '[package]\nname = "x"\n', "src/lib.rs": source})
    assert [site["name"] for site in repo.json("refs", "MAX")["sites"]] == ["src/lib.rs::a"]


LIMITS = {
    "limits.py": "TIMEOUT = 30\nBASE = 2\nDOUBLE = BASE * 2\nAPP = dict(a=1)\n",
    "wait.py": "from limits import TIMEOUT\ndef wait():\n    return TIMEOUT\n",
    "size.py": "from limits import DOUBLE\ndef size():\n    return DOUBLE\n",
    "cart.ts": "export class Cart {\n  items = 0;\n}\nexport const make = () => new Cart();\n",
    "a.go": "package a\nconst (\n\tZero = iota\n\tOne\n\tTwo\n)\n",
}


@pytest.mark.parametrize(
    ("edit", "changed", "files"),
    [
        (("limits.py", "30", "60"), ["limits.py::TIMEOUT"], {"wait.py"}),
        (("limits.py", "BASE = 2", "BASE = 3"), ["limits.py::BASE"], {"wait.py", "size.py"}),
        (("limits.py", "a=1", "a=2"), ["limits.py"], {"wait.py", "size.py"}),
        (("cart.ts", "= 0", "= ''"), ["cart.ts::Cart", "cart.ts::Cart.items"], set()),
        (("a.go", "One\n\tTwo", "Two\n\tOne"), ["a.go"], set()),
    ],
    ids=["a constant", "one that feeds another", "a call", "a field", "a new order"],
)
def test_a_diff_tells_a_changed_value_from_top_level_code(repo, edit, changed, files):
    repo.write(LIMITS).commit()
    found = repo.edit(*edit).json("impact", "--diff", "HEAD")
    assert (found["changed"], {file["name"] for file in found["files"]}) == (changed, files)


def test_a_limit_cuts_tests_before_the_product(shop):
    use = "from shop.prices import unused\ndef test_it():\n    unused()\n"
    shop.write({"a_test.py": use, "tests/helpers.py": use, "zoo.py": use})
    assert shop.json("refs", "unused", "--limit", "1")["sites"][0]["name"] == "zoo.py::test_it"
    assert shop.json("callers", "unused", "--limit", "1")["callers"][0]["name"] == "zoo.py::test_it"


def test_a_place_names_the_symbol_that_lies_there(shop):
    assert shop.json("refs", "shop/prices.py:6")["name"] == "shop/prices.py::Price.cents"
    assert shop.json("impact", "prices.py:1")["changed"] == ["shop/prices.py::RATE"]
    assert shop.json("outline", "prices.py:4")["symbols"][0]["name"] == "shop/prices.py::Price"
    assert "No symbol lies at prices.py:99" in shop.json("callers", "prices.py:99", code=2)["detail"]
    assert shop.json("refs", "nowhere.py:1", code=2)["error"] == "unknown_name"


def test_an_heir_names_what_it_inherits(shop):
    heirs = """
        from shop.prices import Price
        class Net(Price): pass
        class Gross(Price):
            def cents(self): pass
        class Taxed(Gross): pass
        class Coin:
            def cents(self): pass
        class Both(Net, Coin): pass
    """
    shop.write({"shop/heirs.py": heirs})
    assert shop.json("callers", "Net.cents")["name"] == "shop/prices.py::Price.cents"
    assert shop.json("impact", "Taxed.cents()")["changed"] == ["shop/heirs.py::Gross.cents"]
    assert shop.json("refs", "Both.cents", code=2)["error"] == "ambiguous_name"
    assert shop.json("refs", "Net.euros", code=2)["error"] == "unknown_name"
