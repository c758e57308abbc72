import pytest

from tests.shop import SHOP


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit()
    repo.build()
    return repo
