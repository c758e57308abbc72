import shutil

import pytest

from tests.oracles.shop import FILES, cover
from tests.support import Repo


@pytest.fixture(autouse=True)
def plain_pytest(monkeypatch):
    """The inner pytest starts faster without the plugins that are installed here."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


@pytest.fixture
def shop(repo):
    repo.write(FILES).commit()
    return repo


@pytest.fixture(scope="session")
def proved_once():
    return []


@pytest.fixture
def proved(proved_once, new_repo, tmp_path):
    """The shop after a green `kg run --coverage`."""
    if not proved_once:
        first = new_repo().write(FILES)
        first.commit()
        cover(first)
        proved_once.append(first.root)
    return Repo(shutil.copytree(proved_once[0], tmp_path / "shop"), git=False)
