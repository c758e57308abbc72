import pytest

LIBRARY = """
from contextlib import contextmanager
from enum import Enum
from typing import Iterator, Optional, Self, TypeVar

def helper(): ...
def other(): ...

class Store:
    def save(self): ...
    def again(self) -> Self: ...
    def __enter__(self): return self
    @classmethod
    def open(cls): return cls()

class Disk(Store):
    def save(self): ...

class Cloud(Store):
    def save(self): ...

class Shop:
    backup: "Cloud"
    def __init__(self, spare: Disk):
        self.store = Store()
        self.spare = spare
    @property
    def main(self) -> Optional["Disk"]: ...
    def __call__(self): ...

class Colour(Enum):
    RED = 1
    def paint(self): ...

def make(): return Disk()
def stores() -> dict[str, list[Disk]]: ...
def pair(): return Disk(), Cloud()
def pick(remote):
    if remote:
        return Cloud()
    return Disk()

@contextmanager
def opened() -> Iterator[Cloud]: ...

default = Cloud()
MaybeDisk = Optional[Disk]
Bounded = TypeVar("Bounded", bound=Disk)
"""

CASES = {
    "alias": ("import lib as l; l.helper()", "helper"),
    "local alias": ("g = helper; g()", "helper"),
    "instance": ("x = Disk(); x.save()", "Disk Disk.save"),
    "rebound": ("x = Disk(); x = Cloud(); x.save()", "Disk Cloud Cloud.save"),
    "rebound to the unknown": ("x = Disk(); x = a; x.save()", "Disk"),
    "either branch": ("x = default\nif a: x = make()\nx.save()", "make Cloud.save Disk.save"),
    "branch that leaves": ("x = default\nif a:\n  x = make(); return\nx.save()", "make Cloud.save"),
    "class method": ("Disk.open().save()", "Store.open Disk.save"),
    "Self": ("default.again().save()", "Store.again Cloud.save"),
    "attribute": ("Shop(a).store.save()", "Shop Store.save"),
    "attribute from a parameter": ("Shop(a).spare.save()", "Shop Disk.save"),
    "declared attribute": ("Shop(a).backup.save()", "Shop Cloud.save"),
    "property": ("Shop(a).main.save()", "Shop Disk.save"),
    "callable object": ("Shop(a)()", "Shop Shop.__call__"),
    "enum member": ("Colour.RED.paint()", "Colour.paint"),
    "string annotation": ("def g(x: 'Disk | None'): x.save()", "Disk.save"),
    "type alias": ("x: MaybeDisk = a; x.save()", "Disk.save"),
    "bound": ("x: Bounded = a; x.save()", "Disk.save"),
    "class annotation": ("x: type[Disk] = a; x()", "Disk"),
    "type comment": ("x = []  # type: list[Disk]\nx[0].save()", "Disk.save"),
    "type comment on a pair": ("x, y = a  # type: Disk, Cloud\ny.save()", "Cloud.save"),
    "ignored type": ("x = default  # type: ignore[Disk]\nx.save()", "Cloud.save"),
    "signature comment": (
        "def g(n, *, x=None):\n  # type: (int, Disk) -> Cloud\n  x.save()\ng().save()",
        "Disk.save Cloud.save",
    ),
    "signature comment that does not fit": ("def g(n, x):  # type: (Disk) -> None\n  x.save(); n.save()", ""),
    "class pattern": ("match a:\n  case Disk() as x if x.again(): x.save()", "Store.again Disk.save"),
    "matched subject": ("match a:\n  case Disk(): a.save()\n  case _: a.again()\na.open()", "Disk.save"),
    "bare Final": ("x: Final = default; x.save()", "Cloud.save"),
    "cast": ("from typing import cast; cast('Disk', a).save()", "Disk.save"),
    "containers": ("for k, v in stores().items(): v[0].save()", "stores Disk.save"),
    "comprehension": ("[x.save() for x in stores()['a']]", "stores Disk.save"),
    "appended": ("xs = []; xs.append(default)\nfor x in xs: x.save()", "Cloud.save"),
    "unpacking": ("_, x = pair(); x.save()", "pair Cloud.save"),
    "factory": ("pick(a).save()", "pick Store.save"),
    "with": ("with default as x: x.save()", "Cloud.save"),
    "context manager": ("with opened() as x: x.save()", "opened Cloud.save"),
    "isinstance": ("if isinstance(a, Disk): a.save()", "Disk.save"),
    "after isinstance": ("if isinstance(a, Disk): pass\na.save()", ""),
    "guard": ("x: Disk | Cloud = a\nif isinstance(x, Disk): return\nx.save()", "Cloud.save"),
    "f-string": ("f'{helper()}'", "helper"),
    "splat": ("[*helper()]", "helper"),
    "unknown receiver": ("a.save(); a.helper()", ""),
    "parameter": ("def g(helper): helper()\nlambda other: other()", ""),
    "loop variable": ("for helper in a: helper()", ""),
    "comprehension variable": ("[helper() for helper in a]; [0 for other in a]; other()", "other"),
    "assigned further down": ("def g(): helper()\nhelper = a", ""),
    "local function": ("def helper(): other()\nhelper()", "other"),
    "caught": ("try: pass\nexcept a as helper: helper()", ""),
    "captured": ("match a:\n  case [helper]: helper()\n  case Disk(x=other): other()", ""),
    "walrus": ("if helper := a: helper()", ""),
    "comment and string": ("'helper()'  # other()", ""),
}


def pairs(repo, predicate):
    return {(s.rpartition("::")[2], o.rpartition("::")[2]) for s, o in repo.edges(predicate)}


def test_calls_follow_values_and_respect_shadowing(repo):
    files = {"lib.py": LIBRARY}
    for index, (body, _) in enumerate(CASES.values()):
        files[f"case{index}.py"] = "from lib import *\ndef f(a):\n    " + body.replace("\n", "\n    ")
    repo.write(files)
    repo.build()
    edges = repo.edges("calls")
    found = {
        name: {target.removeprefix("lib.py::") for source, target in edges if source == f"case{index}.py::f"}
        for index, name in enumerate(CASES)
    }
    assert found == {name: set(expected.split()) for name, (_, expected) in CASES.items()}


def test_methods_are_found_in_c3_order(repo):
    code = """
import unittest
class Base(object):
    def run(self): ...
    def get(self): ...
class Left(Base): ...
class Right(Base):
    def run(self): ...
    def __init__(self): ...
class Both(Left, Right):
    def go(self): self.run()
    def run(self): super().run()
    @staticmethod
    def still(self): self.run()
class Table(dict, Base):
    def go(self): self.get()
class Case(unittest.TestCase, Right):
    def __init__(self): super().__init__()
"""
    repo.write({"a.py": code})
    repo.build()
    assert pairs(repo, "calls") == {("Both.go", "Both.run"), ("Both.run", "Right.run")}
    assert pairs(repo, "implements") == {
        *[("Left", "Base"), ("Right", "Base"), ("Both", "Left"), ("Both", "Right")],
        *[("Table", "dict"), ("Table", "Base"), ("Case", "unittest.TestCase"), ("Case", "Right")],
    }


def test_re_exports_and_star_imports(repo):
    repo.write(
        {
            "pkg/__init__.py": "from .run import run\nfrom .tools import *\nfrom . import tools",
            "pkg/run.py": "def run(): ...",
            "pkg/tools.py": "from pkg import *\n__all__ = ['shown']\ndef shown(): ...\ndef hidden(): ...",
            "a.py": "from pkg import *\nrun(); shown(); hidden()",
            "b.py": "import pkg\npkg.tools.hidden()",
        }
    )
    repo.build()
    assert pairs(repo, "calls") == {("a.py", "run"), ("a.py", "shown"), ("b.py", "hidden")}


def test_symbols_and_who_a_call_counts_for(repo):
    code = """
def wrap(f): ...
class Outer:
    size = wrap(1)
    class Inner:
        @wrap
        async def go(self):
            class Local:
                def method(self): Outer()
if True:
    def maybe(): ...
maybe()
"""
    repo.write({"a.py": code})
    repo.build()
    assert {name for _, name in pairs(repo, "provides")} == {
        "wrap",
        "Outer",
        "Outer.size",
        "Outer.Inner",
        "Outer.Inner.go",
        "maybe",
    }
    assert pairs(repo, "calls") == {
        ("Outer", "wrap"),
        ("Outer.Inner.go", "wrap"),
        ("Outer.Inner.go", "Outer"),
        ("a.py", "maybe"),
    }


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import hashlib as h\nh.md5(b'').hexdigest()", {"hashlib.md5"}),
        ("from yaml import load as read\nread('')", {"yaml.load", "pkg:pypi/pyyaml"}),
        ("from compat import md5\nmd5()", {"hashlib.md5"}),
        ("from hashlib import *\nsha1(); len('')", {"hashlib.sha1"}),
        ("import builtins\neval('1'); builtins.exec('1'); print()", {"eval", "exec"}),
        ("def eval(text): ...\neval('1'); model.eval()", set()),
    ],
)
def test_uses(repo, code, expected):
    repo.write({"a.py": code, "compat.py": "from hashlib import md5"})
    repo.build()
    assert {target for _, target in repo.edges("uses")} == expected


def test_a_changed_return_type_moves_the_calls_of_an_unchanged_file(repo):
    repo.write({"lib.py": LIBRARY, "a.py": "import lib\nlib.make().save()"})
    repo.build()
    repo.write({"lib.py": LIBRARY.replace("def make(): return Disk()", "def make(): return Cloud()")})
    repo.build()
    assert {target for source, target in pairs(repo, "calls") if source == "a.py"} == {"make", "Cloud.save"}


def test_cycles_and_towers_of_definitions_end(repo):
    tower = "".join(f"def f{n + 1}(): return f{n}(), f{n}()\n" for n in range(400))
    repo.write(
        {
            "a.py": "from b import B, x\nclass A(B):\n    def go(self): return self.go().go()\nx()",
            "b.py": "from a import A, x\nclass B(A): ...\nB().go().stop()",
            "tower.py": f"import a\ndef f0(): return a.A()\n{tower}f60()[0].go()\nf400()[0].go()",
        }
    )
    repo.build()
    assert {("b.py", "A.go"), ("tower.py", "f60"), ("tower.py", "f400")} <= pairs(repo, "calls")


def test_a_generic_class_may_share_its_name_with_a_standard_container(repo):
    library = "from typing import List\nclass Job:\n  def run(self): ...\nclass Queue:\n  def put(self): ..."
    code = "from lib import Job, List, Queue\ndef f(q: Queue[Job], js: List[Job]): q.put(); js[0].run()"
    repo.write({"lib.py": library, "a.py": code})
    repo.build()
    assert pairs(repo, "calls") == {("f", "Queue.put"), ("f", "Job.run")}
