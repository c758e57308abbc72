"""What switching between two commits adds to the journal: `python benchmarks/switching.py REPO ONE OTHER`."""

import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

EVENT_BYTES = (
    "SELECT sum(length(at || actor || type || payload || payload_hash || previous_hash || hash)) FROM event"
)


def sizes_at(root, commit):
    subprocess.run(["git", "checkout", "-q", "--detach", commit], cwd=root, check=True)
    subprocess.run(
        [sys.executable, "-P", "-m", "kg", "build", "--prune"], cwd=root, check=True, capture_output=True
    )
    journal = Path(root, ".world-model/journal.db")
    with closing(sqlite3.connect(journal)) as database:
        return database.execute(EVENT_BYTES).fetchone()[0], journal.stat().st_size


def main(repository, *names):
    listed = subprocess.check_output(["git", "rev-parse", *names], cwd=repository, text=True)
    one, other = listed.split()
    with tempfile.TemporaryDirectory() as root:
        subprocess.run(["git", "clone", "-q", repository, root], check=True)
        before = sizes_at(root, one)
        for number, commit in enumerate((other, one, other, one), 1):
            after = sizes_at(root, commit)
            events, file = (now - then for now, then in zip(after, before, strict=True))
            print(f"switch {number}: events +{events:,} bytes, journal.db +{file:,}")
            before = after


if __name__ == "__main__":
    main(*sys.argv[1:])
