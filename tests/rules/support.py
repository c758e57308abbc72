"""A small shop, and rules about it."""

import json

import tomlkit

SHOP = {
    "shop/__init__.py": "",
    "shop/db/__init__.py": "",
    "shop/db/orders.py": "def load():\n    return []\n",
    "shop/db/users.py": "",
    "shop/service.py": "from shop.db import orders\n",
    "shop/plain.py": "",
    "shop/utils/__init__.py": "",
    "shop/utils/text.py": "def tidy(text):\n    return text.strip()\n",
}
STAY_LOW = {
    "name": "stay-low",
    "kind": "forbids",
    "predicate": "imports",
    "from": ["shop/utils"],
    "patterns": ["shop/db"],
    "transitive": True,
    "message": "Helpers must work without a database.",
}
TEXT, ORDERS = "shop/utils/text.py", "shop/db/orders.py"
IMPORTS_DB = "import shop.db.orders\n"


def config(*rules):
    return {"kg.toml": tomlkit.dumps({"rule": [{"name": "rule", **rule} for rule in rules]})}


def violations(repo):
    result = repo.kg("check", "--json")
    assert result.code in (0, 1), result
    return result.json["violations"]


def chains(repo):
    return [violation["chain"] for violation in violations(repo)]


def propose(repo, name, rule):
    """Enter a rule through the command line, so that it is unverified."""
    params = {key: value for key, value in rule.items() if key not in ("name", "kind")}
    return repo.json("constraint", name, "--kind", rule["kind"], "--params", json.dumps(params))
