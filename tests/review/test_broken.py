"""Each case is a commit and an edit. Lines that the edit must be found to break end in a `!` comment."""

import re

import pytest

GO_MOD = {"go.mod": "module example.org/shop\n\ngo 1.22\n"}


def broken_after(repo, files, *edits):
    repo.write(files).commit()
    for edit in edits:
        if isinstance(edit, dict):
            repo.write(edit)
        else:
            repo.edit(*edit)
    result = repo.kg("review", "--json")
    found = result.json["broken"]
    assert result.code == int(bool(found))
    assert not any("parse" in caveat for caveat in result.json["caveats"])
    expected = {
        f"{path.relative_to(repo.root).as_posix()}:{number}"
        for path in repo.root.rglob("*.*")
        if path.is_file() and not {".git", ".world-model"}.intersection(path.parts)
        for number, line in enumerate(path.read_text().split("\n"), 1)
        if re.search(r"(#|//) !$", line)
    }
    assert {one["location"] for one in found} == expected
    return {f"{one['name']} {one['reason']}" for one in found}


PRICES = "def total(items):\n    return sum(items)\n"
RENAME = ("shop/prices.py", "def total", "def add_up")


def test_a_renamed_function_is_found_by_every_way_to_name_it(repo):
    files = {
        "shop/__init__.py": "from .prices import total  # !\n",
        "shop/prices.py": PRICES + "def twice(items):\n    return 2 * total(items)  # !\n"
        "def __getattr__(name):\n    if name == 'old':\n        return globals()['twice']\n"
        "    raise AttributeError\n",
        "shop/a.py": "from shop.prices import (\n    total,  # !\n)\nx = total([])  # !\n",
        "shop/b.py": "from shop import prices\nx = prices.total([])  # !\ny = map(prices.total, [])  # !\n",
        "shop/c.py": "from shop.prices import *\nx = total([])  # !\n",
        "shop/d.py": "def f():\n    from shop.prices import total as t  # !\n    return t([])\n",
        "shop/e.py": "def f(total, cart):\n    return total() + cart.total()  # total\n",
    }
    assert broken_after(repo, files, RENAME) == {"shop/prices.py::total was renamed to add_up"}


@pytest.mark.parametrize(
    "shim",
    [
        "total = add_up",
        "from shop.other import total",
        "from shop.other import *",
        "from numpy import *",
        "def __getattr__(name):\n    return add_up",
        "def __getattr__(name):\n    if name in ('a', 'total'):\n        return 1\n    raise KeyError",
        "def __getattr__(name):\n    if name in OLD:\n        return add_up\n    raise AttributeError",
        "globals()['to' + 'tal'] = add_up",
        "if add_up:\n    def total(items):\n        return 0",
        "try:\n    from fast import total\nexcept ImportError:\n    pass",
        "for total in [add_up]:\n    pass",
        "def setup():\n    global total\n    total = add_up",
    ],
)
def test_a_name_that_a_module_may_still_have_is_not_broken(repo, shim):
    files = {
        "shop/__init__.py": "",
        "shop/prices.py": PRICES,
        "shop/other.py": PRICES.replace("sum", "len"),
        "shop/a.py": "from shop import prices\nfrom shop.prices import total\ntotal(prices.total([]))\n",
    }
    assert not broken_after(repo, files, {"shop/prices.py": f"{PRICES.replace('total', 'add_up')}{shim}\n"})


def test_a_use_that_expects_to_fail_is_not_broken(repo):
    user = """
        import pytest
        from shop import prices
        try:
            from shop.prices import total
        except ImportError:
            total = None
        total([])
        with pytest.raises(AttributeError):
            prices.total([])
        if hasattr(prices, "total"):
            prices.total([])
    """
    assert not broken_after(repo, {"shop/__init__.py": "", "shop/prices.py": PRICES, "a.py": user}, RENAME)


def test_a_move_breaks_the_import_alone(repo):
    files = {
        "shop/__init__.py": "",
        "shop/prices.py": PRICES,
        "shop/tax.py": "RATE = 1\ndef rate():\n    return RATE\n",
        "a.py": "from shop.prices import total  # !\nfrom shop import prices  # !\ntotal(prices.total([]))\n",
        "b.py": "import shop.prices  # !\nfrom shop.tax import rate  # !\nrate()\n",
    }
    move = {"shop/prices.py": None, "shop/cost.py": PRICES, "shop/tax.py": "RATE = 1\n"}
    assert broken_after(repo, files, move, {"shop/rates.py": "def rate():\n    return 1\n"}) == {
        "shop/prices.py was moved to shop/cost.py",
        "shop/tax.py::rate was moved to shop/rates.py",
    }


@pytest.mark.parametrize(
    "instead",
    [
        {"prices/__init__.py": PRICES},
        {"prices.pyx": PRICES},
        {".gitignore": "prices.py\n"},
        {"requirements.txt": "prices\n"},
    ],
)
def test_a_module_that_comes_from_elsewhere_now_is_not_broken(repo, instead):
    files = {"prices.py": PRICES, "a.py": "from prices import total\nimport prices\nprices.total([])\n"}
    assert not broken_after(repo, files, {"prices.py": None, **instead})


def test_a_dropped_export_or_import(repo):
    files = {
        "shop/__init__.py": "from .prices import total\nfrom .tax import *\n",
        "shop/prices.py": "import math\n" + PRICES + "PI = math.pi  # !\n",
        "shop/tax.py": "RATE = 1\n",
        "a.py": "from shop import total  # !\nfrom shop import RATE  # !\nimport shop\nshop.total([])  # !\n",
    }
    assert broken_after(repo, files, {"shop/__init__.py": ""}, ("shop/prices.py", "import math\n", "")) == {
        "shop/__init__.py::total is no longer exported",
        "shop/__init__.py::RATE is no longer exported",
        "shop/prices.py::math is no longer imported",
    }


CART = """
import outside
class Base:
    pass
class Cart(Base):
    def size(self):
        return 1
    def empty(self):
        return not self.size()
"""
CART_USER = "from cart import Cart\ndef f(cart: Cart):\n    return cart.size()\n"
NO_SIZE = ("cart.py", "    def size(self):\n        return 1\n", "")


def test_a_removed_method(repo):
    files = {"cart.py": CART.replace(".size()", ".size()  # !"), "a.py": CART_USER.replace("e()", "e()  # !")}
    assert broken_after(repo, files, NO_SIZE) == {"cart.py::Cart.size was removed"}


@pytest.mark.parametrize(
    "edit",
    [
        ("cart.py", "    pass", "    def size(self):\n        return 2"),
        ("cart.py", "    pass", "    def __getattr__(self, name):\n        return len"),
        ("cart.py", "class Base:", "class Base(outside.Sized):"),
        ("cart.py", "class Base:", "class Base(metaclass=outside.Meta):"),
        ("cart.py", "class Cart", "@outside.sized\nclass Cart"),
        ("cart.py", "not self.size()\n", "not self.size()\nCart.size = len\n"),
        {"heir.py": "from cart import Cart\nclass Big(Cart):\n    def size(self):\n        return 9\n"},
    ],
)
def test_a_method_that_a_class_may_still_have_is_not_broken(repo, edit):
    assert not broken_after(repo, {"cart.py": CART, "a.py": CART_USER}, NO_SIZE, edit)


def test_a_method_that_was_renamed_in_a_base_is_lost_to_an_heir_without_its_own(repo):
    heirs = "from cart import Cart\nclass Big(Cart):\n    def size(self): ...\nclass Small(Cart): ...\n"
    files = {"cart.py": CART.replace(".size()", ".size()  # !"), "heirs.py": heirs}
    assert broken_after(repo, files, ("cart.py", "def size", "def count")) == {
        "cart.py::Cart.size was renamed to Cart.count"
    }


def test_python_calls_that_no_longer_fit(repo):
    pay = """
        from dataclasses import dataclass
        def charge(card, amount, note=""):
            pass
        class Till:
            def __init__(self, name):
                pass
            def open(self):
                pass
        class Kiosk(Till):
            pass
        @dataclass
        class Line:
            sku: str
    """
    user = """
        from pay import Kiosk, Line, Till, charge, charge as take
        charge(1, 2)  # !
        take(1, 2)  # !
        charge(1, 2, note="x")  # !
        charge(1, 2, "now a currency")
        charge(*[1, 2])
        charge(1, 2, **{})
        till = Till("a")  # !
        Kiosk("a")  # !
        till.open()  # !
        Till.open(till)
        Line("a")  # !
    """
    edits = [('note=""', "currency"), ("self, name", "self"), ("open(self", "open(self, key")]
    edits += [("sku: str", "sku: str\n    count: int")]
    assert broken_after(repo, {"pay.py": pay, "a.py": user}, *(("pay.py", *edit) for edit in edits)) == {
        "pay.py::charge now needs `currency`",
        "pay.py::charge no longer takes `note`",
        "pay.py::Till now takes at most 0 arguments, and the call gives 1",
        "pay.py::Till.open now needs `key`",
        "pay.py::Line now needs `count`",
    }


@pytest.mark.parametrize(
    "now",
    [
        "def charge(card, amount=0): pass",
        "def charge(*args): pass",
        "@inject\ndef charge(db, card): pass",
        "def charge(db, card): pass\ncharge = partial(charge, 1)",
        "if X:\n    def charge(db, card): pass\nelse:\n    def charge(card): pass",
        "@overload\ndef charge(a, b): ...\ndef charge(a, b=1): pass",
    ],
)
def test_python_calls_that_may_still_fit(repo, now):
    files = {"pay.py": "def charge(card): pass\n", "a.py": "from pay import charge\ncharge(1)\n"}
    assert not broken_after(repo, files, {"pay.py": f"{now}\n"})


def test_a_call_that_an_override_still_takes_is_not_broken(repo):
    code = "class A:\n    def f(self, x): ...\n    def g(self):\n        self.f(1)\n"
    code += "class B(A):\n    def f(self, y): ...\n"
    assert not broken_after(repo, {"a.py": code}, ("a.py", "self, x", "self, x, z"))


def test_typescript(repo):
    files = {
        "src/prices.ts": """
            export function total(items: number[]) { return items.length; }
            export const tax = (net: number) => net;
            export function twice() { return total([]); } // !
            export class Cart {
              size() { return 1; }
              add(item: string) {}
            }
            export interface Item { id: string }
        """,
        "src/old.ts": "export default 1;\n",
        "src/index.ts": 'export * from "./prices";\nexport { total as sum } from "./prices"; // !\n',
        "src/a.ts": """
            import { total } from "./index"; // !
            import { Cart, tax } from "./prices";
            import { Item } from "./prices"; // !
            import * as prices from "./prices";
            import one from "./old"; // !
            total([]); // !
            prices.total([]); // !
            tax(1); // !
            // @ts-expect-error
            tax(1);
            tax(...[1]);
            const cart = new Cart();
            cart.size(); // !
            cart.add("a"); // !
        """,
        "src/b.js": 'import { tax } from "./prices";\ntax(1);\n',
    }
    edits = [("function total", "function addUp"), ("net: number", "net: number, rate: number")]
    edits += [("size()", "count()"), ("item: string", ""), ("export interface", "interface")]
    assert broken_after(repo, files, {"src/old.ts": None}, *(("src/prices.ts", *e) for e in edits)) == {
        "src/old.ts was removed",
        "src/prices.ts::total was renamed to addUp",
        "src/prices.ts::tax now needs 2 arguments, and the call gives 1",
        "src/prices.ts::Cart.size was renamed to Cart.count",
        "src/prices.ts::Cart.add now takes at most 0 arguments, and the call gives 1",
        "src/prices.ts::Item is no longer exported",
    }


@pytest.mark.parametrize(
    "now",
    [
        "function addUp(a: number) {}\nexport { addUp as total };",
        'export * from "outside";',
        'export * from "./other";',
        "export const { total } = make();",
        "export function total(a: number, b?: number, c = 1) {}",
        "export function total(a: number): void;\nexport function total(a: number, b: 1): void;\n"
        "export function total(a: any, b?: any) {}",
        "export const total: Loose = (a: number, b: number) => {};",
        "export function total(this: Window, a: number, b: void) {}",
    ],
)
def test_typescript_that_may_still_work(repo, now):
    total = "export function total(a: number) {}\n"
    user = 'import { total } from "./prices";\nimport * as all from "./prices";\ntotal(all.total(1));\n'
    assert not broken_after(repo, {"prices.ts": total, "other.ts": total, "a.ts": user}, {"prices.ts": now})


def test_a_moved_file_takes_its_relative_imports_along(repo):
    script, module = 'import "./b"; // !\nexport function f() {}\n', "from . import b  # !\ndef g(): pass\n"
    files = {"src/a.ts": script, "src/b.ts": "", "p/__init__.py": "", "p/a.py": module, "p/b.py": ""}
    moves = {"src/a.ts": None, "src/deep/a.ts": script, "p/a.py": None, "p/deep/a.py": module}
    assert broken_after(repo, files, moves) == {
        "src/a.ts was moved to src/deep/a.ts, from where its import of `./b` fails",
        "p/a.py was moved to p/deep/a.py, from where its import of `.` fails",
    }


def test_names_that_mean_something_else_now_are_not_broken(repo):
    page = "export const Page = (id: Awaited<string>) => <title>{crypto.randomUUID()}</title>;\n"
    files = {
        "a.tsx": f"type Awaited<T> = T;\nconst title = 1, crypto = window.crypto;\n{page}",
        "shop/__init__.py": "settings = object()\n",
        "a.py": "import shop\nshop.settings.DEBUG\n",
    }
    assert not broken_after(repo, files, {"a.tsx": page, "shop/__init__.py": "", "shop/settings.py": ""})


def test_commonjs(repo):
    files = {
        "prices.js": "function total() { return 1; }\nfunction tax() {}\nmodule.exports = { total, tax };\n",
        "a.js": 'const { total, tax } = require("./prices"); // !\nconst p = require("./prices");\n'
        "p.total(); // !\nif (p.total) p.total();\n",
    }
    assert broken_after(repo, files, ("prices.js", "total", "sum")) == {"prices.js::total was renamed to sum"}


GO_PRICES = """
package prices
func Total(items []int) int { return len(items) }
func Tax(net int) int { return net }
func Load() int { return 1 }
func min(a, b int) int { return a }
type Cart struct{ Owner string }
func (c *Cart) Size() int { return min(1, 2) }
"""


def test_go(repo):
    files = GO_MOD | {
        "prices/prices.go": GO_PRICES,
        "prices/twice.go": "package prices\nfunc twice() int { return Total(nil) } // !\n",
        "old/old.go": "package old\nfunc Run() {}\n",
        "main.go": """
            package main
            import (
            \t"example.org/shop/old" // !
            \t"example.org/shop/prices"
            )
            func main() {
            \told.Run()
            \tprices.Total(nil) // !
            \tprices.Tax(1) // !
            \tprices.Tax(pair())
            \tn := prices.Load() // !
            \tcart := prices.Cart{}
            \tcart.Size() // !
            \t_ = cart.Owner // !
            }
        """,
    }
    edits = [("func Total", "func Sum"), ("net int", "net, rate int"), ("Load() int", "Load() (int, error)")]
    edits += [("Size", "Count"), ("Owner string", ""), ("func min(a, b int) int { return a }\n", "")]
    move = {"old/old.go": None, "new/old.go": files["old/old.go"]}
    assert broken_after(repo, files, move, *(("prices/prices.go", *edit) for edit in edits)) == {
        "old/ was moved to new/",
        "prices/prices.go::Total was renamed to Sum",
        "prices/prices.go::Tax now needs 2 arguments, and the call gives 1",
        "prices/prices.go::Load now returns 2 values, and the call takes 1",
        "prices/prices.go::Cart.Size was renamed to Cart.Count",
        "prices/prices.go::Cart.Owner was removed",
    }


@pytest.mark.parametrize(
    "instead",
    [
        {"b.go": "package p\ntype T struct{}\nfunc (T) Lock() {}\nfunc f() {}\n"},
        {"b.go": 'package p\nimport "sync"\ntype T struct{ sync.Mutex }\nvar f = func() {}\n'},
        {".gitignore": "gen.go\n", "gen.go": "package p\ntype T struct{}\nfunc (T) Lock() {}\nfunc f() {}\n"},
    ],
)
def test_go_names_that_the_package_still_has(repo, instead):
    files = GO_MOD | {
        "b.go": "package p\n",
        "a.go": "package p\ntype T struct{}\nfunc (T) Lock() {}\nfunc f() {}\n",
        "user.go": "package p\nfunc g(t T) { t.Lock(); f() }\n",
    }
    assert not broken_after(repo, files, {"a.go": "package p\n", **instead})


def test_a_go_type_that_no_longer_satisfies_what_it_asserts(repo):
    code = """
        package p
        type Store interface { Get(key string) int; Put(key string); Size() int }
        type Sized struct{}
        func (Sized) Size() int { return 0 }
        type Disk struct{ Sized }
        var _ Store = (*Disk)(nil) // !
        func (d *Disk) Get(key string) int { return 1 }
        func (d *Disk) Put(name string) {}
        func (d *Disk) Size() int { return 1 }
    """
    edits = [("Disk) Get", "Disk) Load"), ("name string", ""), ("func (d *Disk) Size() int { return 1 }", "")]
    assert broken_after(repo, GO_MOD | {"a.go": code}, *(("a.go", *edit) for edit in edits)) == {
        "a.go::Disk.Get was renamed to Disk.Load",
        "a.go::Disk.Put no longer has the signature of Store.Put",
    }


JAVA_CART = """
package shop;
public class Cart {
  public static final int MOST = 3;
  public Cart(String owner) {}
  public int size() { return 1; }
  public void add(String item) {}
  public void add(String item, int count) {}
  public void pay(int cents) {}
  public String toString() { return ""; }
}
"""


def test_java(repo):
    files = {
        "src/shop/Cart.java": JAVA_CART,
        "src/shop/Tax.java": "package shop;\npublic class Tax {}\n",
        "src/app/Main.java": """
            package app;
            import shop.Cart;
            import shop.Tax; // !
            class Main {
              void run() {
                Cart cart = new Cart("a"); // !
                cart.size(); // !
                cart.add("a"); // !
                cart.add("a", 2);
                cart.pay(1); // !
                cart.toString();
                int most = Cart.MOST; // !
              }
            }
        """,
    }
    edits = [("String owner", ""), ("size", "count"), ("  public void add(String item) {}\n", "")]
    edits += [("int cents", "int cents, int tip"), ("toString", "show"), ("MOST", "LIMIT")]
    move = {"src/shop/Tax.java": None, "src/tax/Tax.java": "package tax;\npublic class Tax {}\n"}
    assert broken_after(repo, files, move, *(("src/shop/Cart.java", *edit) for edit in edits)) == {
        "src/shop/Cart.java::Cart now takes at most 0 arguments, and the call gives 1",
        "src/shop/Cart.java::Cart.size was renamed to Cart.count",
        "src/shop/Cart.java::Cart.MOST was renamed to Cart.LIMIT",
        "src/shop/Cart.java::Cart.add now needs 2 arguments, and the call gives 1",
        "src/shop/Cart.java::Cart.pay now needs 2 arguments, and the call gives 1",
        "src/shop/Tax.java::Tax was moved to src/tax/Tax.java",
    }


@pytest.mark.parametrize(
    "now",
    [
        "class Cart extends java.util.ArrayList<String> {}",
        "class Cart extends Base {}\nclass Base { int size() { return 2; } }",
        "class Cart extends Base { int size(int a) { return a; } }\nclass Base { int size() { return 2; } }",
        "@lombok.Data class Cart { int other; }",
        "record Cart(int size) {}",
        "class Cart { int size(int... more) { return 1; } }",
    ],
)
def test_java_members_that_a_class_may_still_have(repo, now):
    files = {
        "Cart.java": "class Cart { int size() { return 1; } }\n",
        "Main.java": "class Main { int run(Cart cart) { return cart.size(); } }\n",
    }
    assert not broken_after(repo, files, {"Cart.java": now})


def test_in_another_language_a_plain_rename_is_found(repo):
    files = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/prices.rs": "pub fn total() -> u32 {\n    1\n}\n",
        "src/lib.rs": "mod prices;\npub fn run() -> u32 {\n    prices::total() // !\n}\n",
    }
    assert broken_after(repo, files, ("src/prices.rs", "total", "sum")) == {
        "src/prices.rs::total was renamed to sum"
    }


def test_a_file_that_cannot_be_parsed_is_named_and_not_judged(repo):
    repo.write({"prices.py": PRICES, "a.py": "from prices import total\n"}).commit()
    found = repo.edit("prices.py", "def total(", "def (((").json("review")
    assert (found["broken"], found["caveats"]) == (
        [],
        ["Could not parse prices.py, so what broke there is not known."],
    )


def test_ignored_code_that_names_what_is_gone_is_pointed_out(repo):
    repo.write({"shop/prices.py": PRICES, ".gitignore": "local.py\n", "local.py": "total()\n"}).commit()
    assert repo.edit(*RENAME).json("review")["caveats"] == [
        "What is gone is named in code that was not read in full: local.py."
    ]


def test_a_folder_that_became_a_submodule_is_not_broken_where_that_is_not_checked_out(repo):
    files = {"lib/prices.py": PRICES, "a.py": "from lib.prices import total\ntotal([])\n"}
    modules = '[submodule "shared"]\n\tpath = lib\n\turl = ../shared\n'
    assert not broken_after(repo, files, {"lib/prices.py": None, ".gitmodules": modules})


def test_a_type_that_the_language_now_spells_or_supplies_is_not_broken(repo):
    files = {
        "kinds.py": "Id = int\nPair = tuple\nx: Id\n",
        "a.py": "from kinds import Id, Pair\n",
        "Record.java": "class Record {}\n",
        "Main.java": "class Main { Record one; }\n",
    }
    aliases = "type Id = int\ntype Pair[T] = tuple[T, T]\nx: Id\n"
    assert not broken_after(repo, files, {"kinds.py": aliases, "Record.java": None})


def test_class_methods_first_constructors_and_mixed_enums(repo):
    pay = """
        from enum import IntEnum
        class Till:
            @classmethod
            def load(cls, name): pass
        class Coin(IntEnum):
            CENT = 1
            EURO = 100
    """
    user = "from pay import Coin, Till\nTill.load(1)  # !\nTill.load()\nTill()  # !\nCoin.CENT  # !\n"
    edits = [("cls, name): pass", "cls): pass\n    def __init__(self, key): pass"), ("    CENT = 1\n", "")]
    assert broken_after(repo, {"pay.py": pay, "a.py": user}, *(("pay.py", *edit) for edit in edits)) == {
        "pay.py::Till.load now takes at most 0 arguments, and the call gives 1",
        "pay.py::Till now needs `key`",
        "pay.py::Coin.CENT was removed",
    }


def test_calls_that_do_not_spell_the_name_of_what_changed(repo):
    files = {
        "base.ts": "export class Base { constructor(a: number) {} }\n"
        "export default function run(a: number) {}\n",
        "heir.ts": """
            import start, { Base } from "./base";
            class Heir extends Base { constructor() { super(1); } } // !
            class Fit extends Base { constructor() { super(1, 2); } }
            start(1); // !
        """,
        "Base.java": "class Base { Base(int a) {} }\n",
        "Heir.java": "class Heir extends Base { Heir() { super(1); } } // !\n",
    }
    edits = [("base.ts", "a: number", "a: number, b: number"), ("Base.java", "int a", "int a, int b")]
    assert len(broken_after(repo, files, *edits)) == 3


def test_a_function_whose_file_was_renamed_as_its_parameters_changed(repo):
    files = GO_MOD | {"a.go": "package p\nfunc f(a int) {}\n", "c.go": "package p\nfunc g() { f(1) } // !\n"}
    assert broken_after(repo, files, {"a.go": None, "b.go": "package p\nfunc f(a, b int) {}\n"}) == {
        "b.go::f now needs 2 arguments, and the call gives 1"
    }


def test_a_java_override_of_what_is_gone_or_changed(repo):
    files = {
        "Store.java": "interface Store { void get(); void put(int a); void close(); void size(); }\n",
        "Sized.java": "interface Sized { void size(); }\n",
        "Disk.java": """
            class Disk implements Store, Sized, AutoCloseable {
              @Override public void get() {} // !
              @Override public void put(int a) {} // !
              @Override public void close() {}
              @Override public void size() {}
            }
            abstract class Plain implements Store { public void get() {} }
            abstract class Far extends outside.Base implements Store { @Override public void get() {} }
            abstract class Mended implements Store { @Override public void put(int a, int b) {} }
        """,
    }
    now = "interface Store { void put(int a, int b); }\n"
    assert broken_after(repo, files, {"Store.java": now}) == {
        "Store.java::Store.get was removed",
        "Store.java::Store.put no longer has the parameters of its override",
    }
