"""A run with no per-test results: it speaks only of `runner executes file`, for the tree as it stands."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from kg.checkout.git import head_commit, relative_to
from kg.checkout.text import Unreadable, read_text
from kg.model import changes, limits, names
from kg.model.claims import Triple
from kg.model.events import Change
from kg.model.evidence import ORACLE_KINDS, REFUTES, SUPPORTS
from kg.oracles.runners import NEVER_STARTED, Recognised, recognise
from kg.scan.tree import current_files, hash_of
from kg.store.state import State
from kg.store.workspace import Workspace

MOST_FOUND_FILES = 100  # each run of a changed tree adds evidence for each file
PYTEST_FOUND_NONE = 5  # its status
PYTEST_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_ONE_TEST = r"::.*|:\d+$"
# Statuses that say nothing of the tests: an internal error, bad usage, no test found.
_NO_VERDICT = {"pytest": (3, 4, PYTEST_FOUND_NONE), "unittest": (5,)}


def changes_for(
    workspace: Workspace, argv: Sequence[str], exit_code: int | None, *, cwd: str = ""
) -> list[Change]:
    """The evidence that a command's exit status gives.

    Nothing unless the command is a runner or a linter. `exit_code` is None when it is not known.
    """
    runner = recognise(argv)
    return changes_of(workspace, runner, exit_code, cwd=cwd) if runner else []


def verdict_of(runner: Recognised, exit_code: int | None) -> bool | None:
    """Whether the tests passed; None if the status does not tell, as after a signal or a time-out."""
    if not runner.runs_tests or exit_code is None or exit_code in _NO_VERDICT.get(runner.name, ()):
        return None
    return exit_code == 0 if 0 <= exit_code < 124 else None


def changes_of(
    workspace: Workspace,
    runner: Recognised,
    exit_code: int | None,
    *,
    cwd: str = "",
    hashes: Mapping[str, str] | None = None,
) -> list[Change]:
    """The evidence that a recognised runner's exit status gives.

    `hashes` are those of the files of the tree that ran, if the caller has them.
    """
    if exit_code in NEVER_STARTED:
        return []
    passed = verdict_of(runner, exit_code)
    files, folders = _named(workspace, runner, cwd or workspace.cwd)
    if passed is None or not (files or folders):
        return executed(runner.name, dict.fromkeys(files))
    hashes = hashes or current_files(workspace)
    if not (files := [*files, *_found_in(hashes, folders, runner)]):
        return []
    verdicts: dict[str, bool | None] = dict.fromkeys(files, passed)
    is_partial = not runner.test_files or any(re.search(_ONE_TEST, word) for word in runner.operands)
    if passed and is_partial and workspace.has_store:
        verdicts |= dict.fromkeys(file for file in files if was_red(workspace.store, runner.name, file))
    tree, commit = hash_of(hashes.items()), head_commit(workspace.root)
    return executed(runner.name, verdicts, tree, commit, together=not passed)


def was_red(state: State, runner: str, file: str, *, on_this_tree: bool = False) -> bool:
    """Whether a file failed when it last had a verdict. Running a part of it does not clear that."""
    fact = state.fact(names.fact_id(runner, "executes", file))
    verdicts = [item for item in fact.evidence if item.kind in ORACLE_KINDS] if fact else []
    latest = [item for item in verdicts if item.live or not on_this_tree][-1:]
    return any(item.polarity == REFUTES for item in latest)


def executed(
    runner: str,
    verdicts: Mapping[str, bool | None],
    tree: str = "",
    commit: str = "",
    ci: str = "",
    *,
    together: bool = False,
) -> list[Change]:
    """`runner executes file` for each file, with its verdict where it has one.

    `together` says that the files failed as one run, and so that any of them may be sound.
    """
    detail: dict[str, object] = {"commit": commit} if commit else {}
    if together and len(verdicts) > 1:
        detail["files"] = len(verdicts)
    subject = names.referent(f"./{runner}" if runner in verdicts else runner)  # a script runs itself
    triples = {path: Triple(subject, "executes", names.file(path)) for path in verdicts}
    items = [changes.evidence(triple, "runtime", runner, witnessed=True) for triple in triples.values()]
    items += [
        changes.evidence(
            triples[path],
            "ci" if ci else "test",
            ci or runner,
            polarity=SUPPORTS if passed else REFUTES,
            pin={names.WHOLE_TREE: tree},
            witnessed=True,
            detail=detail,
        )
        for path, passed in verdicts.items()
        if passed is not None
    ]
    pinned = [changes.change_setting(changes.TREE_HASH, tree)] if tree else []
    seen = changes.see_entities([subject, *map(names.file, verdicts)])
    return [*pinned, seen, changes.add_evidence(items)] if items else pinned


def _named(workspace: Workspace, runner: Recognised, cwd: str) -> tuple[list[str], list[str]]:
    """The files that the command names, and the folders in which the runner finds more."""
    files, folders = [], []
    for operand in runner.operands:
        path = os.path.join(cwd, re.sub(rf"{_ONE_TEST}|/?\.\.\.$", "", operand))
        name = relative_to(workspace.root, path) if names.is_storable(path) else None
        if name is not None and os.path.isfile(path):
            files.append(name)
        elif name is not None and os.path.isdir(path):
            folders.append(name)
    if not runner.operands and (here := relative_to(workspace.root, cwd)) is not None:
        folders = [here] if here or runner.name != "pytest" else pytest_folders(workspace.root)
    return files, folders if runner.test_files else []


def _found_in(paths: Iterable[str], folders: Sequence[str], runner: Recognised) -> list[str]:
    if not folders:
        return []
    # Go looks below a folder only when told to, with `...`.
    is_flat = runner.name == "go test" and not any(word.endswith("...") for word in runner.operands)
    starts = "|".join(re.escape(f"{folder}/") if folder else "" for folder in folders)
    inside = re.compile(f"({starts})[^/]*$" if is_flat else starts)
    is_test = re.compile(f"(^|/)({runner.test_files})$")
    found = [path for path in paths if inside.match(path) and is_test.search(path)]
    return sorted(found, key=lambda path: (path.count("/"), path))[:MOST_FOUND_FILES]


def pytest_settings(root: str) -> Iterator[str]:
    """The text of each file in which pytest looks for its settings."""
    for name in PYTEST_SETTINGS:
        try:
            yield read_text(os.path.join(root, name), limits.SOURCE_BYTES)
        except Unreadable:
            continue


def pytest_folders(root: str) -> list[str]:
    """`testpaths`, which reads alike in pytest's INI and TOML files; without it, the root."""
    for text in pytest_settings(root):
        if setting := re.search(r"^testpaths\s*=[ \t]*(\[[^\]]*|.*(\n[ \t]+\S.*)*)", text, re.MULTILINE):
            paths = (os.path.normpath(word) for word in re.findall(r"[^\s\[,\"']+", setting[1]))
            return ["" if path == "." else path.replace(os.sep, "/") for path in paths]
    return [""]
