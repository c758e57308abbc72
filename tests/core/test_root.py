"""Which folder kg takes for the project."""

import pytest

from tests.agent.playing import SHOP
from tests.support import Repo

BROKEN = SHOP | {"shop/utils/text.py": "from shop import db\n"}


@pytest.mark.parametrize("stray", [".git", ".git/.keep"])
def test_a_dot_git_that_is_no_repository_is_passed_over(tmp_path, stray):
    Repo(tmp_path, git=False).write({stray: "", "other.py": ""})
    project = Repo(tmp_path / "shop", git=False).write(BROKEN)
    assert project.kg("check", cwd="shop/utils").code == 1
    assert not (tmp_path / ".world-model").exists()


def test_an_empty_dot_git_within_a_repository_does_not_split_it(repo):
    (repo.write(BROKEN).root / "shop/.git").mkdir()
    assert repo.kg("check", cwd="shop/utils").code == 1


def test_the_self_check_stays_out_of_a_repository_around_the_temporary_folder(repo, new_repo):
    around = new_repo().write({"kg.toml": "[[broken"})
    result = repo.spawn("install", "--json", env={"TMPDIR": str(around.root), "KG_RESIDENT": "1"})
    assert {check["ok"] for check in result.json["self_check"]} == {True}
    assert sorted(path.name for path in around.root.iterdir()) == [".git", "kg.toml"]
