"""Annotated snapshots: a small project's files, with each finding marked beneath its line.

A snapshot is one text file in `snapshots/`. `=== path` starts a file, and `^^^` starts a finding.
Write the files, run the test with `UPDATE_SNAPSHOTS=1`, and read the findings before you commit them.
"""

import os
import re
from collections import defaultdict
from pathlib import Path

SNAPSHOTS = Path(__file__).parent / "snapshots"


def read_files(snapshot):
    parts = re.split(r"^=== (.+)\n", re.sub(r"^ *\^\^\^ .*\n", "", snapshot, flags=re.M), flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def findings(repo):
    found = defaultdict(list)
    for fact in repo.facts():
        for item in fact["evidence"]:
            detail = dict(item["detail"])
            path, lines = detail.pop("file"), detail.pop("lines")
            subject, object_ = (fact[end].removeprefix(f"{path}::") for end in ("subject", "object"))
            words = [subject] * (subject != path) + [fact["predicate"], object_]
            words += [
                f"[{key}]" if value is True else f"[{key}={value}]" for key, value in sorted(detail.items())
            ]
            for line in lines:
                found[path, line].append(" ".join(words))
    return found


def check_snapshot(repo, name):
    path = SNAPSHOTS / f"{name}.txt"
    expected = path.read_text(encoding="utf-8")
    files = read_files(expected)
    repo.write({file: text.encode() for file, text in files.items()})
    assert repo.build()["skipped"] == []
    found, lines = findings(repo), []
    for file, text in files.items():
        lines.append(f"=== {file}")
        for number, line in enumerate(text.splitlines(), 1):
            indent = " " * (len(line) - len(line.lstrip()))
            lines += [line, *(f"{indent}^^^ {finding}" for finding in sorted(found.pop((file, number), [])))]
    assert not found, "findings on lines that do not exist"
    actual = "\n".join(lines) + "\n"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(actual, encoding="utf-8")
    else:
        assert actual == expected
