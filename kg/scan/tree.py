"""The whole tree's hash, to which a run with no per-test results is pinned."""

from collections.abc import Iterable
from contextlib import closing, suppress

from kg.checkout.git import relative_to
from kg.model import names
from kg.scan.cache import CacheDamaged, ScanCache, has_cache
from kg.scan.listing import list_files
from kg.scan.parsing import file_hash, hash_on_disk
from kg.scan.snapshot import Snapshot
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
    if has_cache(workspace.folder):
        with suppress(CacheDamaged), closing(ScanCache(workspace.folder)) as cache:
            return Snapshot(workspace, cache, {}).hashes()
    paths = list_files(workspace.root, workspace.folder).stamps
    return {path: hash_on_disk(workspace.root, path) for path in paths}


def changed_texts(workspace: Workspace, paths: Iterable[str]) -> dict[str, str]:
    """The files that are not as the store has them, each with its hash now, or "" if it is gone."""
    in_tree = (path for path in paths if relative_to(workspace.root, workspace.path_of(path)) == path)
    texts = {path: file_hash(workspace.root, path) for path in in_tree}
    stored = workspace.store.text_hashes(texts)
    return {path: text for path, text in texts.items() if stored.get(path, "") != text}
