"""Python's variables and fields, and the uses that are no plain calls."""

import json
from contextlib import closing

import pytest

from kg.scan.cache import ScanCache
from kg.scan.signatures import describe

LIBRARY = """
from dataclasses import dataclass
from enum import Enum
from typing import Callable, Generic, TypeVar

LIMIT = 3
T = TypeVar("T")

def helper(): ...
def lazy(function): return unknown(function)
lazy_helper = lazy(helper)
alias = helper

class Store:
    size = 0
    def __init__(self): self.items = []
    def save(self): ...
    @property
    def full(self): ...
    @full.setter
    def full(self, value): ...

class Disk(Store):
    def fill(self): self.full = True

class Colour(Enum):
    RED = 1

@dataclass
class Point:
    x: int

class Box(Generic[T]):
    def __init__(self, item: T): self.item = item
    def get(self) -> T: ...
    def each(self, visit: Callable[[T], None]): ...
class StoreBox(Box[Store]): ...
class Crate(Box[list[T]]): ...

def first(items: list[T]) -> T: ...
def build(class_: type[T]) -> T: ...
def on_save(when, callback: Callable[[int, Store], None]): ...
"""

# Each body, what it mentions and what it calls.
CASES = {
    "constant": ("return LIMIT + 1", "LIMIT", ""),
    "through the module": ("import lib; lib.LIMIT = 4", "LIMIT", ""),
    "imported here": ("from lib import LIMIT as most; print(most)", "LIMIT", ""),
    "f-string": ("f'{a:>{LIMIT}}'", "LIMIT", ""),
    "function as a value": ("map(helper, a)", "helper", ""),
    "called, not mentioned": ("helper()", "", "helper"),
    "made by a factory": ("lazy_helper()", "", "lazy_helper"),
    "alias": ("alias()", "alias", "helper"),
    "field": ("Store().items.append(Disk.size)", "Store.items Disk Store.size", "Store"),
    "written": ("s = Store(); s.size += 1; del s.items", "Store.size Store.items", "Store"),
    "property": ("Disk().full", "Store.full", "Disk"),
    "by name": ("getattr(Store(), 'size')", "Store.size", "Store"),
    "enum member": ("a is Colour.RED", "Colour Colour.RED", ""),
    "pattern": ("match a:\n  case Point(x=Colour.RED): pass", "Point Point.x Colour Colour.RED", ""),
    "keyword": ("Point(x=1); helper(LIMIT=1)", "Point.x", "Point helper"),
    "annotation": ("b: dict[str, 'list[Store]'] | Disk", "Store Disk", ""),
    "strings that are no types": ("b: Annotated[Literal['Store'], 'Disk', LIMIT]", "LIMIT", ""),
    "type comment": ("b = a  # type: Store", "Store", ""),
    "cast": ("import typing; typing.cast('Store', a)", "Store", ""),
    "caught": ("try: pass\nexcept (Store, Disk): pass", "Store Disk", ""),
    "decorator's argument": ("@lazy(LIMIT)\ndef g(b=helper): ...", "LIMIT helper", "lazy"),
    "local": ("LIMIT = 1; print(LIMIT, a.size, 'helper')", "", ""),
    "local further down": ("def g(): return LIMIT\nLIMIT = 1", "", ""),
    "type argument": ("b: Box[Store] = a; b.item.save()", "Box Store Box.item", "Store.save"),
    "inherited type argument": ("StoreBox(a).get().save()", "", "StoreBox Box.get Store.save"),
    "passed on": ("b: Crate[Disk] = a; b.get()[0].fill()", "Crate Disk", "Box.get Disk.fill"),
    "generic function": ("first([Disk()]).fill()", "", "first Disk Disk.fill"),
    "generic in a class": ("build(Disk).fill()", "Disk", "build Disk.fill"),
    "callback": ("on_save(a, lambda n, s: s.save())", "", "on_save Store.save"),
    "generic callback": ("StoreBox(a).each(visit=lambda s: s.save())", "", "StoreBox Box.each Store.save"),
    "key": ("sorted([Disk()], key=lambda d: d.size)", "Store.size", "Disk"),
    "map": ("map(lambda d: d.fill(), [Disk()])", "", "Disk Disk.fill"),
    "super": ("super(Disk, a).save()", "Disk", "Store.save"),
}


def pairs(repo, predicate):
    return {(s.rpartition("::")[2], o.rpartition("::")[2]) for s, o in repo.edges(predicate)}


def cache_of(repo):
    return closing(ScanCache(str(repo.root / ".world-model")))


def details(repo, predicate):
    facts = (fact for fact in repo.facts() if fact["predicate"] == predicate)
    return {(fact["subject"], fact["object"]): fact["evidence"][0]["detail"] for fact in facts}


def test_what_is_mentioned_and_what_is_called(repo):
    files = {
        f"case{index}.py": "from lib import *\ndef f(a):\n    " + body.replace("\n", "\n    ")
        for index, (body, _, _) in enumerate(CASES.values())
    }
    repo.write({"lib.py": LIBRARY, **files}).build()
    edges = [repo.edges(verb) for verb in ("mentions", "calls")]
    found = {
        name: [{o.removeprefix("lib.py::") for s, o in some if s == f"case{index}.py::f"} for some in edges]
        for index, name in enumerate(CASES)
    }
    assert found == {name: [set(listed.split()) for listed in case[1:]] for name, case in CASES.items()}


SYMBOLS = '''
import os
try:
    from fast import dumps
except ImportError:
    dumps = None
__all__ = ["RATE"]
#: Per cent.
RATE: float = 0.2
low, (high, *rest) = 1, (2, 3)
for index in (): pass
def start(
    port: int = 80,
) -> None:  # a note
    """
    Serve.

    More.
    """
    global running
    running = local = True
start = wrap(start)
RATE = 0.3
class Till:
    kind = "cash"
    """What it takes."""
    def __init__(self, other):
        self.total = other.total = 0
        self.kind = "card"
    class Meta:
        order: list
'''


def test_variables_and_fields_are_symbols_with_a_signature_and_a_doc_line(repo):
    repo.write({"a.py": SYMBOLS.encode()}).build()
    with cache_of(repo) as cache:
        symbols = cache.parsed("a.py")[1].symbols
    unpacked = ("variable", 10, 10, "low, (high, *rest) = 1, (2, 3)", "")
    assert {s.name: (s.form, s.line, s.end_line, *describe(s, SYMBOLS.split("\n"))) for s in symbols} == {
        "RATE": ("variable", 9, 9, "RATE: float = 0.2", "Per cent."),
        **dict.fromkeys(("low", "high", "rest"), unpacked),
        "start": ("function", 12, 21, "def start(port: int = 80) -> None", "Serve."),
        "running": ("variable", 21, 21, "running = local = True", ""),
        "Till": ("class", 24, 31, "class Till", ""),
        "Till.kind": ("field", 25, 25, 'kind = "cash"', "What it takes."),
        "Till.__init__": ("method", 27, 29, "def __init__(self, other)", ""),
        "Till.total": ("field", 28, 28, "self.total = other.total = 0", ""),
        "Till.Meta": ("class", 30, 31, "class Meta", ""),
        "Till.Meta.order": ("field", 31, 31, "order: list", ""),
    }


def test_no_value_is_stored(repo):
    repo.write({"a.py": 'KEY = "hunter2"\ndef f(key="hunter2"):\n    "hunter2"'}).build()
    with cache_of(repo) as cache:
        assert "hunter2" not in repr(cache.parsed("a.py"))
    assert not [p for p in (repo.root / ".world-model").glob("*.db") if b"hunter2" in p.read_bytes()]


def test_every_site_is_kept_and_an_initialiser_is_its_holder_s_code(repo):
    code = """\
A = 1
B = A + 1
class Base:
    size = B
    next: "Base"
class Sub(Base):
    def grow(self):
        self.size = A
        return A
Model = declare()
class Row(Model): ...
"""
    repo.write({"a.py": code}).build()
    found = {(s[6:], o[6:]): detail["lines"] for (s, o), detail in details(repo, "mentions").items()}
    assert found == {
        ("", "A"): [2],
        ("Base", "B"): [4],
        ("Base", "Base"): [5],
        ("Sub.grow", "Sub.size"): [8],
        ("Sub.grow", "Base.size"): [8],
        ("Sub.grow", "A"): [8, 9],
    }
    assert pairs(repo, "implements") == {("Sub", "Base"), ("Row", "Model")}


def test_a_name_on_a_value_of_unknown_type_is_possible_and_no_fact(repo):
    code = """\
import os
from lib import Store
def f(a):
    a.save()
    return a.b.save
class Mixin:
    def go(self): self.save()
Store().save(); os.save(); "".save; unknown.saved()
"""
    repo.write({"lib.py": LIBRARY, "a.py": code}).build()
    with cache_of(repo) as cache:
        found = {path: sorted(use[1:] for use in uses) for path, uses in cache.possible_uses("save").items()}
    assert found == {"a.py": [("calls", "Mixin.go", 7), ("calls", "f", 4), ("mentions", "f", 5)]}
    assert {s for s, o in pairs(repo, "calls") if o == "Store.save"} == {"a.py"}
    repo.write({"a.py": "pass"}).build()
    with cache_of(repo) as cache:
        assert cache.possible_uses("save") == {}


def test_a_short_name_means_a_variable_or_a_route_only_if_it_means_nothing_else(repo):
    code = "total = shop = LIMIT = 1\nclass Till:\n    def total(self): ...\n"
    code += "@app.get('/orders')\ndef orders(): ..."
    repo.write({"shop/a.py": code, "b.py": "from shop.a import LIMIT\ndef f(): return LIMIT"}).build()

    def provided(typed):
        return {f["object"][11:] for f in repo.facts("--touching", typed) if f["predicate"] == "provides"}

    assert [provided(typed) for typed in ("total", "orders", "LIMIT")] == [
        {"Till.total"},
        {"orders"},
        {"LIMIT"},
    ]
    assert provided("shop") == provided("shop/")
    assert repo.json("observe", "b.py", "depends_on", "LIMIT")["object"] == "LIMIT"
    assert "b.py" in [file["name"] for file in repo.json("impact", "shop/a.py::LIMIT")["files"]]


def test_a_user_s_verb_named_mentions_is_joined_with_the_built_in_one(repo):
    verb = '[[verb]]\nname = "mentions"\ndomain = ["file"]\nrange = ["referent"]\n'
    repo.write({"kg.toml": verb, "a.py": "A = 1\ndef f(): return A"}).build()
    repo.json("observe", "a.py", "mentions", "ticket-12")
    assert repo.edges("mentions") == {("a.py::f", "a.py::A"), ("a.py", "ticket-12")}
    assert repo.json("validate")["conforms"]


IMPORTS = {
    "import importlib\nimportlib.import_module('shop.db').save()": {},
    "from importlib import import_module as load\nNAME = 'shop.db'\nload(NAME).save()": {},
    "import importlib\nimportlib.import_module('.db', __package__).save()": {},
    "import importlib\nimportlib.import_module('..db', package='shop.deep').save()": {},
    "__import__('shop.db').db.save()": {},
    "__import__('shop', fromlist=['db']).db.save()": {},
    "import shop\ndef f(): shop.db.save()": {},
    "def f():\n    import shop\n    shop.db.save()": {"lazy": True},
    "def f():\n    from shop import db\n    db.save()": {"lazy": True},
    "import importlib\ndef f(): importlib.import_module('shop.db').save()": {"lazy": True},
    "def f():\n    from . import db\nfrom .db import save\nsave()": {},
}


def test_imports_by_a_call_or_an_attribute_and_which_are_lazy(repo):
    files = {f"shop/case{index}.py": code for index, code in enumerate(IMPORTS)}
    computed = "import importlib\nimportlib.import_module(f'shop.{db}'); importlib.import_module('yaml')"
    repo.write({"shop/__init__.py": "", "shop/db.py": "def save(): ...", "a.py": computed, **files}).build()
    found = {
        source: {key: value for key, value in detail.items() if key == "lazy"}
        for (source, target), detail in details(repo, "imports").items()
        if target == "shop/db.py"
    }
    assert found == dict(zip(files, IMPORTS.values(), strict=True))
    assert {s.partition("::")[0] for s, o in repo.edges("calls") if o == "shop/db.py::save"} == set(files)
    assert repo.edges("depends_on") == {("a.py", "pkg:pypi/pyyaml")}


def test_a_package_that_an_import_only_runs_through_is_not_imported(repo):
    packages = {"a/__init__.py": "", "a/b/__init__.py": "", "a/b/c.py": "X = 1"}
    repo.write({**packages, "main.py": "import a.b.c\na.b.c.X"}).build()
    assert repo.edges("imports") == {("main.py", "a/b/c.py")}


def notebook(*cells, language="python", **layout):
    cells = [{"cell_type": kind, "metadata": {"source": "x"}, "source": source} for kind, source in cells]
    return json.dumps({"cells": cells, "metadata": {"kernelspec": {"language": language}}}, **layout)


@pytest.mark.parametrize("layout", [{"indent": 1}, {}])
def test_a_notebook_is_a_script(repo, layout):
    text = notebook(
        ("markdown", ["import prose"]),
        ("code", ["%matplotlib inline\n", "!pip install x\n", "files = !ls\n", "from clean import tidy"]),
        ("code", "%%bash\nimport shell"),
        ("code", ["def run(rows):\n", "    tidy?\n", "    %time tidy(rows\n", "      % 2)"]),
        **layout,
    )
    others = {"r.ipynb": notebook(("code", "import r"), language="R"), "bad.ipynb": "{", "odd.ipynb": "[1]"}
    files = {"lab/a.ipynb": text.encode(), "lab/clean.py": "def tidy(rows): ..."}
    skipped = repo.write(files | others).build()["skipped"]
    assert [(one["path"], one["reason"][:14]) for one in skipped] == [
        ("bad.ipynb", "not a notebook"),
        ("odd.ipynb", "not a notebook"),
    ]
    assert (repo.edges("imports"), repo.edges("depends_on")) == ({("lab/a.ipynb", "lab/clean.py")}, set())
    [line] = details(repo, "calls")["lab/a.ipynb::run", "lab/clean.py::tidy"]["lines"]
    if layout:
        assert "%time tidy(rows" in text.split("\n")[line - 1]
        with cache_of(repo) as cache:
            [run] = cache.parsed("lab/a.ipynb")[1].symbols
        assert describe(run, text.split("\n")).signature == "def run(rows)"


COMMENTS = '#     result = compute("""alpha""", beta, gamma)\n' * 3_000
VALID = [
    f"import os\n{COMMENTS}",
    f"def f():\n    x = 1\n{COMMENTS}    return x\nTEXT = '''\n{COMMENTS}# end'''\n",
    "def f():\n    return (a.\n  b + (1 and\n# a note\n\n        2))\n",
    "class A[T: int = str]: ...\ntype B[T = int] = list[T]\n",
    "".join(f"a{n} = " for n in range(120)) + "0\n",
    "lazy import os\nlazy from os import path\n",
]


def test_valid_code_is_read_to_its_end(repo):
    files = {f"case{index}.py": f"{code}def after(): after()".encode() for index, code in enumerate(VALID)}
    assert repo.write(files).build()["skipped"] == []
    found = details(repo, "calls")
    assert [found[f"{path}::after", f"{path}::after"]["lines"] for path in files] == [
        [code.count("\n") + 1] for code in VALID
    ]
