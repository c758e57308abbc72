import pytest

from tests.mcp.support import Client
from tests.shop import SHOP


@pytest.fixture
def shop(repo):
    repo.write(SHOP).commit("Start")
    return repo


@pytest.fixture
def client(shop):
    return Client(shop)
