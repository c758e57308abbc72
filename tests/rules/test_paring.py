"""The gate reads only the edited part of a large file. That must never change what it finds."""

import random
from contextlib import closing

from kg.rules.proposal import Proposal
from kg.scan import preview
from kg.scan.cache import ScanCache

SOURCE = '''\
import hashlib
from typing import TYPE_CHECKING

from shop import db


def weak():
    return hashlib.sha1


def rebind():
    global open
    open = hashlib.new


class Till:
    size = 1

    def __init__(self):
        self.store = db.Store()
        self.kind = None

    def helper():
        """Text.
    def fake(self):
        """
        return 1

    @staticmethod
    @db.cached
    def plain(self):
        self.total()

    def total(self):
        found = self.store
        found.save()
        self.kind()
        return 2

    def last(self):
        return self.total()


if TYPE_CHECKING:

    def typed():
        from shop import tax


def end():
    value = weak()
    return value
'''
LINES = [
    *("# note", "pass", "weak()()", "open()", "helper()", "self.store.load()", "found.load()", "value()"),
    *("from shop import tax", "import shop.later", "self.kind = hashlib.md5", "return hashlib.md5"),
    *("found = Till()", "@staticmethod", "if True:", '"""', "def more(): pass"),
]
VERBS = ("imports", "depends_on", "calls", "uses", "provides")


def random_edit(rng, source, additions):
    lines = source.split("\n")
    at = rng.randrange(len(lines))
    near = lines[at] or lines[at - 1]
    added = [near.removesuffix(near.lstrip()) + rng.choice(additions)]
    lines[at : at + (rng.random() < 0.3)] = added if rng.random() < 0.85 else []
    return "\n".join(lines).encode()


def test_an_edit_adds_the_same_edges_whether_or_not_the_file_is_pared(repo, monkeypatch):
    store = "def cached(f): return f\nclass Store:\n    def save(self): pass\n    def load(self): pass\n"
    repo.write({"shop/__init__.py": "", "shop/db.py": store, "shop/tax.py": "", "shop/till.py": SOURCE})
    repo.build()
    rng, pared_with_news = random.Random(1), 0
    with repo.workspace() as workspace, closing(ScanCache(workspace.folder)) as cache:

        def added(content, worth_paring):
            monkeypatch.setattr(preview, "_WORTH_PARING", worth_paring)
            proposal = Proposal(workspace, {"shop/till.py": content}, cache, {}, None)
            return [proposal.added([verb], lambda path: True) for verb in VERBS]

        for _ in range(150):
            content = random_edit(rng, SOURCE, LINES)
            whole = added(content, 10**9)
            assert added(content, 0) == whole, content.decode()
            is_pared = preview.pared_file("shop/till.py", SOURCE.encode(), content, cache, {})
            pared_with_news += bool(is_pared and any(whole))
    assert pared_with_news > 3
