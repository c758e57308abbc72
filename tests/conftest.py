import os

import pytest
from hypothesis import HealthCheck, settings

from kg.agent import on_start
from tests.support import Repo

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    print_blob=True,  # examples also draw on the constants of whichever modules a worker has loaded
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the developer's own settings, and a bug shows as a traceback."""
    for name in list(os.environ):
        if name.startswith(("KG_", "GIT_", "CLAUDE", "COPILOT_", "GEMINI_", "CODEX_", "CURSOR_", "XDG_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("KG_DEBUG", "1")
    monkeypatch.setenv("KG_RESIDENT", "0")  # only the tests that stop theirs allow one
    monkeypatch.setattr(on_start, "PATIENCE_SECONDS", 120)  # or a slow machine would get its digest late
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.setenv(name, ",".join(filter(None, ["127.0.0.1,localhost", os.environ.get(name)])))


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "shop")


@pytest.fixture
def new_repo(tmp_path_factory):
    """For tests that need several, or one for each generated example."""
    return lambda git=True: Repo(tmp_path_factory.mktemp("repo") / "shop", git)
