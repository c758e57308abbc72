import pytest

from tests.scan.snapshot import SNAPSHOTS, check_snapshot


@pytest.mark.parametrize("name", sorted(path.stem for path in SNAPSHOTS.glob("*.txt")))
def test_snapshot(repo, name):
    check_snapshot(repo, name)
