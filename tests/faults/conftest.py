import pytest

from tests.shop import SHOP

RULE = """
    [[rule]]
    name = "mail-stays-low"
    kind = "forbids"
    predicate = "imports"
    from = ["shop/mail.py"]
    patterns = ["auth"]
"""


@pytest.fixture
def shop(repo):
    repo.write(SHOP | {"kg.toml": RULE}).commit()
    repo.build()
    repo.json("note", "worth keeping")
    return repo
