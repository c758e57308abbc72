from random import Random

import pytest

from tests.oracles.shop import chosen, cover, edit

TOTAL, TITLE = "tests/test_till.py::test_total", "tests/test_till.py::test_title"
REFUND = "tests/test_tax.py::test_refund"
EVERY_FILE = {"tests/test_tax.py": "widened", "tests/test_till.py": "widened"}


def test_without_coverage_the_graph_chooses(shop):
    edit(shop, "shop/till.py", "return 1", "return 2")
    assert chosen(shop) == {"tests/test_till.py": "graph"}


def test_coverage_chooses_the_tests_that_ran_the_change(proved):
    edit(proved, "shop/tax.py", "return 2", "return 3")
    assert chosen(proved) == {TOTAL: "coverage", REFUND: "coverage"}
    assert proved.kg("impact", "--diff", "HEAD", "--format", "pytest").out == f"{REFUND}\n{TOTAL}\n"
    assert (
        proved.kg("impact", "discount", "--format", "pytest", cwd="tests").out == "test_till.py::test_total\n"
    )
    assert chosen(proved, "shop/till.py").items() >= {TOTAL: "coverage", TITLE: "coverage"}.items()


def test_code_that_no_test_ran_needs_none(proved):
    edit(proved, "shop/tax.py", '"shop"', '"store"')
    proved.write({"README.md": "Words."})
    assert chosen(proved) == {}
    assert "pytest runs them all" in proved.kg("impact", "--diff", "HEAD", "--format", "pytest").err


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"prices.csv": "1"}, "prices.csv is not code"),
        ({"tests/conftest.py": "X = 1"}, "every test below it"),
    ],
)
def test_what_any_test_may_read_widens_the_choice(proved, files, why):
    assert chosen(proved.write(files)) == EVERY_FILE
    assert why in proved.kg("impact", "--diff", "HEAD").out


def test_top_level_code_widens_to_the_importers(proved):
    edit(proved, "shop/tax.py", "import math", "import math, os")
    assert (
        proved.kg("impact", "--diff", "HEAD", "--format", "pytest").out == f"{REFUND}\ntests/test_till.py\n"
    )
    assert "top-level code of shop/tax.py" in proved.kg("impact", "--diff", "HEAD").out


def test_a_removed_function_widens_to_the_importers(proved):
    edit(proved, "shop/tax.py", 'def label(): return "shop"', "")
    assert chosen(proved)["tests/test_till.py"] == "widened"


def test_tests_that_coverage_has_not_seen_are_chosen_by_the_graph(proved):
    edit(
        proved,
        "tests/test_till.py",
        "def test_title",
        "def test_new():\n    till.discount()\n\ndef test_title",
    )
    proved.write({"tests/test_more.py": "from shop.till import discount\n"}).commit()
    new = {"tests/test_till.py::test_new": "graph", "tests/test_more.py": "graph"}
    assert chosen(proved, "discount") == {TOTAL: "coverage", **new}


def test_a_footprint_that_is_out_of_date_is_not_trusted(proved):
    edit(proved, "shop/till.py", "return label()", "return label() * discount()")
    proved.commit()
    assert chosen(proved, "discount") == {TOTAL: "coverage", TITLE: "widened"}


def test_a_removed_test_is_never_named(proved):
    edit(proved, "tests/test_till.py", "test_total", "check_total")
    proved.commit()
    assert TOTAL not in chosen(proved, "discount")


def test_a_case_that_was_removed_is_forgotten(shop):
    cases = """
        import pytest
        from shop import till

        @pytest.mark.parametrize("n", [1, 2])
        def test_n(n):
            till.title()
        """
    cover(shop.write({"tests/test_cases.py": cases}))
    edit(shop, "tests/test_cases.py", "[1, 2]", "[1]")
    cover(shop)
    assert chosen(shop, "discount") == {TOTAL: "coverage"}


def test_a_new_method_may_matter_to_any_test_of_its_class(shop):
    cart = "class Cart:\n    def __init__(self):\n        self.items = []\n"
    test = "from cart import Cart\n\ndef test_cart():\n    assert Cart()\n\ndef test_other():\n    pass\n"
    unloaded = {"windows.py": "def beep():\n    pass\n"}
    test += "\nif False:\n    from windows import beep\n"
    shop.write(unloaded | {"cart.py": cart, "tests/test_cart.py": test}).commit()
    cover(shop)
    assert chosen(shop, "beep") == {}
    assert chosen(shop, "Cart") == {"tests/test_cart.py::test_cart": "coverage"}
    shop.write({"cart.py": cart + "\n    def __len__(self):\n        return 0\n"})
    assert chosen(shop) == {"tests/test_cart.py::test_cart": "widened"}


CASES = """
    import pytest
    from shop import till

    @pytest.mark.parametrize("n", [0, 1])
    def test_n(n):
        assert not n or till.discount()
    """
UNSEEN = {
    "tests/test_child.py": """
        import subprocess, sys

        def test_child():
            subprocess.run([sys.executable, "-BSc", "from shop import till; till.discount()"], check=True)
        """,
    "tests/test_dynamic.py": """
        def test_dynamic():
            assert __import__("sys").modules["shop.till"].discount()
        """,
}


def test_one_case_does_not_speak_for_the_others(shop):
    shop.write({"tests/test_cases.py": CASES})
    cover(shop, "tests/test_cases.py::test_n[0]")
    assert chosen(shop, "discount")["tests/test_cases.py::test_n"] == "graph"
    cover(shop)
    cover(shop, "tests/test_cases.py::test_n[0]")
    assert chosen(shop, "discount") == {TOTAL: "coverage", "tests/test_cases.py::test_n": "coverage"}


def test_a_base_class_does_not_speak_for_the_tests_that_inherit_from_it(shop):
    classes = """
        from shop import till

        class TestTitle:
            name = "title"
            def test_it(self):
                assert getattr(till, self.name)()

        class TestDiscount(TestTitle):
            name = "discount"
        """
    cover(shop.write({"tests/test_classes.py": classes}), "-k", "TestTitle")
    assert "tests/test_classes.py" in chosen(shop, "discount")
    cover(shop)
    assert set(chosen(shop, "discount")) == {TOTAL, "tests/test_classes.py::TestDiscount::test_it"}


def test_an_unmeasured_test_that_starts_a_process_is_chosen(shop):
    assert chosen(shop.write(UNSEEN), "discount") == {
        "tests/test_till.py": "graph",
        "tests/test_child.py": "widened",
    }


def test_a_lost_or_damaged_map_never_narrows_the_choice(shop):
    def files():
        return {name.partition("::")[0] for name in chosen(shop, "discount")}

    cover(shop.write(UNSEEN))
    needed = files()
    assert needed == {"tests/test_till.py", *UNSEEN}
    path = shop.root / ".world-model/tests.db"
    whole = path.read_bytes()
    used = [position for position, byte in enumerate(whole) if byte]
    flipped = (whole[:p] + bytes([whole[p] ^ 0x81]) + whole[p + 1 :] for p in Random(1).sample(used, 40))
    for content in (b"", b"not a database", whole[: len(whole) // 2], *flipped):
        path.write_bytes(content)
        assert files() >= needed
    path.unlink()
    assert "their coverage was lost" in shop.kg("impact", "discount").out
    cover(shop, "tests/test_tax.py")
    assert files() == needed
    path.write_bytes(b"not a database")
    cover(shop)
    assert chosen(shop, "discount")[TOTAL] == "coverage"


def test_pytest_is_given_no_file_from_outside_its_suite(shop):
    demo = "import absent\nfrom shop import till\n"
    shop.write({"pytest.ini": "[pytest]\ntestpaths = test*\n", "demo/test_demo.py": demo})
    result = shop.kg("impact", "shop/till.py", "--format", "pytest")
    assert result.out == "tests/test_till.py\n"
    assert "demo/test_demo.py" in result.err
    assert "demo/test_demo.py" in chosen(shop, "shop/till.py")


def test_a_test_that_escapes_coverage_is_always_chosen(shop):
    escapes = """
        import multiprocessing, sys
        from shop import till

        def test_plain():
            till.title()

        def test_worker():
            worker = multiprocessing.get_context("spawn").Process(target=till.discount)
            worker.start()
            worker.join()

        def test_untraced():
            sys.settrace(None)
            sys.setprofile(None)
            till.discount()
        """
    cover(shop.write({"tests/test_z.py": escapes}))
    widened = {f"tests/test_z.py::test_{name}": "widened" for name in ("worker", "untraced")}
    assert chosen(shop, "discount") == {TOTAL: "coverage", **widened}


def test_code_that_an_unseen_import_runs_widens_the_choice(shop):
    plugin = "from shop import till\nX = till.discount()\n"
    test = "def test_load():\n    assert __import__('plug'.lower()).X\n"
    cover(shop.write({"plug.py": plugin, "tests/test_load.py": test}))
    assert chosen(shop, "discount")["tests/test_load.py"] == "widened"


def test_with_nothing_measured_the_choice_follows_a_plugins_fixtures(shop):
    fixture = (
        "import pytest\nfrom shop import till\n\n@pytest.fixture({})\ndef {}:\n    return till.discount()\n"
    )
    shop.write(
        {
            "conftest.py": "pytest_plugins = ['plug', 'more']\n",
            "plug.py": fixture.format("name='cheap'", "make()"),
            "more.py": "import pytest\n\n@pytest.fixture\ndef cart(cheap):\n    return cheap\n",
            "tests/test_direct.py": "def test_it(cheap):\n    pass\n",
            "tests/test_through.py": "def test_it(cart):\n    pass\n",
        }
    )
    served = {"tests/test_till.py", "tests/test_direct.py", "tests/test_through.py"}
    assert set(chosen(shop, "discount")) == served
    shop.write({"plug.py": fixture.format("autouse=True", "always()")})
    assert set(chosen(shop, "discount")) == {*served, "tests/test_tax.py"}


def test_with_nothing_measured_a_page_inside_a_package_may_be_data(shop):
    assert chosen(shop.write({"shop/prompt.md": "Hello.", "docs/guide.md": "Words."})) == EVERY_FILE
    assert chosen(shop.write({"shop/prompt.md": None})) == {}
