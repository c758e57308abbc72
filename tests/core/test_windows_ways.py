"""What Windows does otherwise, played on any system."""

import os

import pytest

from kg.checkout.text import write_atomically
from kg.model.errors import Refused
from kg.oracles.paths import Tree


def refusing(monkeypatch, times, code):
    real, refusals = os.replace, iter(range(times))

    def replace(source, target):
        if next(refusals, None) is None:
            return real(source, target)
        error = PermissionError(13, "in use")
        error.winerror = code
        raise error

    monkeypatch.setattr(os, "replace", replace)


def test_a_write_outlasts_a_reader_that_holds_the_file(tmp_path, monkeypatch):
    refusing(monkeypatch, 3, 32)
    write_atomically(str(tmp_path / "a"), b"new")
    assert (tmp_path / "a").read_bytes() == b"new"


def test_another_refusal_is_not_tried_again(tmp_path, monkeypatch):
    refusing(monkeypatch, 1, 0)
    with pytest.raises(Refused, match="cannot be written"):
        write_atomically(str(tmp_path / "a"), b"new")
    assert not (tmp_path / "a").exists()


@pytest.mark.parametrize("root", ["C:\\work\\shop\\", "c:/work/shop/", "file:///C:/work/shop/"])
def test_an_ignored_file_under_the_root_is_not_taken_for_its_namesake(root):
    tree = Tree("C:\\work\\shop", ["pkg/util.py"])
    assert tree.map([f"{root}build/pkg/util.py"]) == {}
    assert tree.map(["D:\\ci\\pkg\\util.py"]) == {"D:\\ci\\pkg\\util.py": "pkg/util.py"}
