import sys

import pytest

from kg.resident import control
from tests.agent.playing import SHOP

collect_ignore_glob = ["*"] if sys.platform == "win32" else []


@pytest.fixture
def shop(repo, monkeypatch):
    """A built project in which a resident may start. None outlives the test."""
    monkeypatch.delenv("KG_RESIDENT")
    repo.write(SHOP).commit()
    repo.build()
    yield repo
    control.stop(str(repo.root / ".world-model"))
