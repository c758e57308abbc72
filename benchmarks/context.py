"""How often a commit's message leads to the files that it changed: `kg context`, plain BM25 and codegraph.

Each tool sees only the tree and the history from before the commits. Its ranking is the order in which its
printed text first names the repository's files. codegraph needs npm and Linux's `unshare`.
"""

import argparse
import re
import sqlite3
import statistics
import subprocess
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from harness import CACHE
from peers import Tool, install_codegraph

from kg.answers.context import context
from kg.answers.finding.code import ScannedCode, UnscannedCode
from kg.answers.listings import is_aside
from kg.model.actors import Actor
from kg.model.words import words
from kg.operations.freshness import scanned
from kg.store.workspace import Workspace

CASES = tomllib.loads(Path(__file__).with_name("context_cases.toml").read_text(encoding="utf-8"))
# What would give the answer away, or is no part of a task: trailers, links, numbers and `fix(scope):`.
NOISE = r"(?im)^[\w-]+-by:.*|https?://\S+|\(?#\d+\)?|\b[0-9a-f]{12,}\b"
NOISE += r"|^(\* )?(fix|feat|perf|refactor)(\(.*?\))?!?:"
MESSAGE_CHARS = 600
Answerer = Callable[[str], str]


class Case(NamedTuple):
    task: str
    changed: set[str]


class Score(NamedTuple):
    top_1: bool
    top_5: bool
    all_in_10: bool
    size: int


def git(folder: Path, *arguments: str | Path) -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, encoding="utf-8", errors="replace")


def cases_of(name: str, clone: Path) -> Iterator[Case]:
    for commit in CASES[name]["commits"].split():
        message, _, paths = git(clone, "show", "--name-only", "--format=%B%x00", commit).partition("\0")
        changed = {p for p in paths.split() if re.search(CASES[name]["source"], p) and not is_aside(p)}
        yield Case(" ".join(re.sub(NOISE, "", message).split()).lstrip("-* ")[:MESSAGE_CHARS], changed)


def by_kg(root: Path) -> Answerer:
    workspace = Workspace(str(root), Actor("api"))
    scanned(workspace)
    return lambda task: "\n".join(context(workspace, ScannedCode(workspace), task).lines())


def by_kg_before_a_scan(root: Path) -> Answerer:
    """As a large tree's first answers are made."""
    workspace = Workspace(str(root), Actor("api"))
    workspace.create_store()
    return lambda task: "\n".join(context(workspace, UnscannedCode(workspace, {}), task).lines())


def by_bm25(root: Path) -> Answerer:
    """Over the path and text of each file that is no test, example or page."""
    index = sqlite3.connect(":memory:")
    index.execute("CREATE VIRTUAL TABLE file USING fts5 (path UNINDEXED, text, tokenize = porter)")
    for path in git(root, "ls-files", "*.py", "*.go", "*.ts", "*.js").splitlines():
        if not is_aside(path) and (root / path).is_file():
            text = f"{path} {(root / path).read_text(encoding='utf-8', errors='replace')}"
            index.execute("INSERT INTO file VALUES (?, ?)", (path, " ".join(words(text))))

    def answer(task: str) -> str:
        any_word = " OR ".join(f'"{word}"' for word in set(words(task)))
        rows = index.execute("SELECT path FROM file WHERE file MATCH ? ORDER BY rank LIMIT 10", [any_word])
        return "\n".join(path for (path,) in rows)

    return answer


def by_codegraph(root: Path) -> Answerer:
    tool = Tool(install_codegraph(), root, ".codegraph", "init", "sync", "explore")
    tool.run(tool.cold)
    return lambda task: tool.run(tool.explore, task).output


TOOLS = {"kg": by_kg, "kg-early": by_kg_before_a_scan, "bm25": by_bm25, "codegraph": by_codegraph}


def scored(case: Case, answer: str, tracked: set[str]) -> Score:
    named = (word.rstrip(".") for word in re.findall(r"[\w@.+/-]+", answer))
    ranked = list(dict.fromkeys(path for path in named if path in tracked))
    top_1, top_5 = (not case.changed.isdisjoint(ranked[:count]) for count in (1, 5))
    return Score(top_1, top_5, case.changed <= set(ranked[:10]), len(answer.encode()))


def report(label: str, scores: Sequence[Score]) -> None:
    *hits, sizes = zip(*scores, strict=True)
    shares = "".join(f"{statistics.mean(column):>11.3f}" for column in hits)
    print(f"{label:<32}{len(scores):>6}{shares}{statistics.median(sizes):>11,.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--use", choices=["held out", "tuning"], default="held out")
    parser.add_argument("--tools", nargs="+", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--cases", type=int, default=60, help="of each repository; there are 120")
    parser.add_argument("--clones", type=Path, default=CACHE / "clones", help="holds OWNER/NAME, or gets it")
    options = parser.parse_args()
    totals: dict[str, list[Score]] = {tool: [] for tool in options.tools}
    print(f"{'':<32}{'cases':>6}{'top 1':>11}{'top 5':>11}{'all in 10':>11}{'bytes':>11}")
    for name in (name for name in CASES if CASES[name]["use"] == options.use):
        if not (clone := (options.clones / name).resolve()).exists():
            git(Path.cwd(), "clone", "--quiet", "--bare", f"https://github.com/{name}", clone)
        cases = list(cases_of(name, clone))[: options.cases]
        for tool in options.tools:
            with tempfile.TemporaryDirectory() as scratch:
                git(
                    root := Path(scratch).resolve(),
                    "clone",
                    "--quiet",
                    "--shared",
                    "--no-checkout",
                    clone,
                    ".",
                )
                git(root, "checkout", "--quiet", "--detach", CASES[name]["base"])
                answer, tracked = TOOLS[tool](root), set(git(root, "ls-files").splitlines())
                scores = [scored(case, answer(case.task), tracked) for case in cases]
            report(f"{tool} on {name}", scores)
            totals[tool] += scores
    for tool, scores in totals.items():
        report(tool, scores)


if __name__ == "__main__":
    main()
