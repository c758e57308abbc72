"""The whole tree's hash, to which a run with no per-test results is pinned."""

from collections.abc import Iterable
from functools import cache

from kg.model import names
from kg.scan.cache import rows_if_any
from kg.scan.listing import list_files
from kg.scan.parsing import file_hash
from kg.store.workspace import Workspace

# What a test run leaves behind must not undo its own proof.
_RUN_PRODUCTS = (".coverage", "coverage.xml", "junit.xml", "lcov.info")


def is_run_product(path: str) -> bool:
    if "cov" not in path and "junit" not in path:  # as nearly every path, and each of a tree is asked
        return False
    *folders, name = path.split("/")
    in_html_report = "htmlcov" in folders or "lcov-report" in folders
    return in_html_report or (name.startswith(_RUN_PRODUCTS) and name != ".coveragerc")


def hash_of(files: Iterable[tuple[str, str]]) -> str:
    return names.digest(*sorted([f"{path}\0{hash_}" for path, hash_ in files if not is_run_product(path)]))


def current_files(workspace: Workspace) -> dict[str, str]:
    """Each file's hash, without a scan or a lock: only files touched since the last scan are read."""

    @cache
    def known() -> dict[str, tuple[str, str]]:
        rows = rows_if_any(workspace.folder, "SELECT path, stamp, hash FROM file WHERE stamp != ''")
        return {path: (stamp, hash_) for path, stamp, hash_ in rows}

    stamps, scanned = list_files(workspace.root, workspace.folder, known).stamps, known()
    return {
        path: was[1] if (was := scanned.get(path)) and was[0] == stamp else file_hash(workspace.root, path)
        for path, stamp in stamps.items()
    }


def current_tree_hash(workspace: Workspace) -> str:
    return hash_of(current_files(workspace).items())
