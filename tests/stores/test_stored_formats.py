"""A store written by any released kg opens whole."""

import json
import zipfile
from pathlib import Path

import pytest

from kg.model.record_types import RECORD_TYPES
from kg.store import effects, journal
from kg.store.layout import FORMAT_VERSION
from tests.stores.contents import contents
from tests.support import Repo

each_format = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))


def unpacked(version, folder):
    zipfile.ZipFile(Path(__file__).parent / f"format-{version}.zip").extractall(folder)
    repo = Repo(folder / "shop")
    repo.commit()
    return repo


def holds(now, then):
    """Whether all that was there still is. A later release may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@each_format
def test_nothing_is_lost(version, tmp_path):
    repo = unpacked(version, tmp_path)
    now, then = contents(repo), json.loads((tmp_path / "contents.json").read_text())
    assert [id_ for id_, item in then.items() if not holds(now.get(id_, {}), item)] == []
    assert repo.json("doctor")["ok"]
    assert repo.json("validate")["conforms"]


@each_format
def test_work_goes_on(version, tmp_path):
    repo = unpacked(version, tmp_path)
    repo.build()
    assert repo.json("show", "test_add", "calls", "add")["status"] == "validated"
    assert repo.kg("dead-end", "map", "--route", "cache-hashes").code == 2
    assert repo.kg("task", "show", "T-1").code == 0
    repo.json("lineage", "record", "again", "--after", "AGENTS.md", "--source", "runbook.md")
    assert repo.json("lineage", "trace", "again")["edges"][0]["strength"] == "strong"
    assert repo.kg("audit", "verify").code == 0


def test_the_stores_hold_every_type_of_event(tmp_path):
    types = set()
    for version in range(1, FORMAT_VERSION + 1):
        with unpacked(version, tmp_path / str(version)).workspace() as workspace:
            types |= {event.type for event in journal.events(workspace.store)}
    assert set(effects._EFFECTS) <= types
    assert set(RECORD_TYPES) <= {name.partition(".")[0] for name in types}
