import json

import pytest

from tests.shop import SHOP
from tests.support import Repo
from tests.web import servers
from tests.web.hostile import FILE, NOTE, TITLE

RULES = """
[[rule]]
name = "views-skip-auth"
kind = "forbids"
predicate = "imports"
from = ["shop/views.py"]
patterns = ["auth"]
transitive = true
message = "<b>Ask the session.</b>"
"""
FILES = {
    **SHOP,
    FILE: "from shop.mail import send_mail\n\n\ndef greet():\n    send_mail('a')\n",
    "shop/views.py": "from shop.signup import sign_up\n",
    "src/main/deep/only.py": "",
    "kg.toml": RULES,
}


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """A repository with something for every view. Tests only read it."""
    repo = Repo(tmp_path_factory.mktemp("explored") / "shop").write(FILES)
    repo.commit()
    repo.build()
    repo.edit("auth/hash.py", "import bcrypt", "bcrypt = None").build("--prune")
    repo.write(SHOP).build("--prune")
    repo.json("validate", "auth/hash.py", "depends_on", "bcrypt", "--by", "doc:README.md")
    repo.json("consolidate")
    repo.json("note", NOTE, "--about", FILE)
    dead_end = {"attempted_change": f"Cache {TITLE}", "observed_outcome": "Logins got slower"}
    repo.json("dead-end", "capture", "-", stdin=json.dumps(dead_end))
    task = repo.json("task", "create", TITLE)
    repo.json("task", "think", task["id"], "--type", "plan", "Read the hasher first")
    return repo


@pytest.fixture(scope="session")
def served(model):
    with servers.explorer(model) as url:
        yield url
