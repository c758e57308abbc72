import pytest

from tests.sharing.support import FILES, clone_of


@pytest.fixture
def ann(repo):
    repo.git("config", "user.name", "ann")
    repo.write(FILES).commit()
    repo.build()
    return repo


@pytest.fixture
def bob(ann):
    """A clone, made after ann began to share."""
    ann.json("share")
    ann.commit()
    return clone_of(ann, "bob")
