"""Which lines of a file are still as a past fix wrote them."""

import re
from collections.abc import Sequence

from kg.checkout.git import run_git
from kg.ledgers.commits.asking import Change
from kg.ledgers.commits.log import OFFLINE

_MOST_REGIONS = 5


def surviving_lines(root: str, path: str, fixes: Sequence[Change]) -> dict[str, list[str]]:
    """The longest ranges, such as `10-14`, by commit. `fixes` come newest first."""
    if not fixes or not fixes[-1].commit.isalnum():
        return {}
    blame = ("blame", "--incremental", "--no-textconv", "--ignore-revs-file=", f"^{fixes[-1].commit}^")
    output = run_git(root, *OFFLINE, *blame, "--", path) or b""
    spans: dict[str, list[tuple[int, int]]] = {fix.commit: [] for fix in fixes}
    for commit, first, count in re.findall(rb"(?m)^([0-9a-f]{16})[0-9a-f]{24,48} \d+ (\d+) (\d+)$", output):
        spans.get(commit.decode(), []).append((int(first), int(first) + int(count) - 1))
    return {
        commit: [
            f"{first}-{last}" if last > first else str(first)
            for first, last in sorted(sorted(found, key=lambda span: span[0] - span[1])[:_MOST_REGIONS])
        ]
        for commit, found in spans.items()
    }
