"""A store of the first release gains what the readers now see, though none of its files has changed.

That release made `before-variables.zip`, by `kg build` and one `kg validate`. Never make it again.
"""

import zipfile
from pathlib import Path

import pytest

from tests.support import Repo, run_sql


@pytest.fixture
def old(tmp_path):
    zipfile.ZipFile(Path(__file__).with_name("before-variables.zip")).extractall(tmp_path)
    repo = Repo(tmp_path / "shop")
    repo.commit()
    return repo


def test_the_next_build_adds_the_new_facts_and_keeps_the_evidence(old):
    assert run_sql(old.journal, "SELECT name FROM entity WHERE name LIKE '%TIMEOUT'") == []
    old.build()
    assert old.edges("mentions") == {
        ("config.py::save", "config.py::TIMEOUT"),
        ("till.py::Till.ring", "config.py::Cart"),
    }
    assert old.edges("reads") == {("till.py", "env:TOTAL")}
    assert old.json("show", "Till.ring", "calls", "save")["status"] == "validated"


def test_short_names_outrank_the_variables_and_fields_that_now_share_them(old):
    old.build()
    assert {"till.py::total", "till.py::Till.save"} <= {name for _, name in old.edges("provides")}
    meant = [old.json("callers", name)["name"] for name in ("save", "total")]
    assert meant == ["config.py::save", "config.py::Cart.total"]
