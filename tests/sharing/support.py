from tests.support import Repo

FILES = {
    "prices.py": "def total(items):\n    return sum(item.price for item in items)\n\n\n"
    "def tax(net):\n    return net * RATE\n",
    "orders.py": "from prices import total\n\n\ndef place(items):\n    return total(items)\n",
    "README.md": "Orders are totalled.\n",
}


def clone_of(origin, name):
    origin.git("clone", "-q", "--template=", ".", f"../{name}")
    clone = Repo(origin.root.parent / name, git=False)
    clone.git("config", "user.name", name)
    return clone


def pull(clone, other, branch="main"):
    """It fails on a conflict."""
    clone.git("pull", "-q", "--no-rebase", "--no-edit", str(other.root), branch)


def notes(repo):
    return {note["text"]: note for note in repo.json("query")["notes"]}


def dead_ends(repo):
    return {one["attempted_change"]: one for one in repo.json("dead-end", "query")["dead_ends"]}


def shared(repo):
    return sorted((repo.root / "kg-shared").glob("*.ttl"))
