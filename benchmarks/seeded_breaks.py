"""Break seeded functions, constants and data files, one at a time, and score what kg says of each.

    python benchmarks/seeded_breaks.py [--project flask] [--breaks 30] [--seed 1] [--kg PATH] [--clone PATH]

The truth is a run of the whole suite. Every test that fails must be chosen, and no call that only failing
tests had proved may still be validated. Shares count each case of a parametrised test.
"""

import argparse
import ast
import json
import random
import re
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from harness import install_kg, timed
from other_projects import PROJECTS as OTHER_PROJECTS
from other_projects import Break, GoProject, VitestProject, other_project
from python_projects import PROJECTS, Project, python_project

DATA = (".html", ".json", ".toml", ".txt", ".xml", ".mail")


class Score(NamedTuple):
    kind: str
    failed: int
    chosen: int
    missed: int
    still_validated: int


def breaks_in(path: Path) -> Iterator[Break]:
    """Each function raises, and each constant becomes an object that is good for nothing."""
    lines = path.read_text(encoding="utf-8").split("\n")
    module = ast.parse("\n".join(lines))
    for parent in (module, *(node for node in module.body if isinstance(node, ast.ClassDef))):
        for node in parent.body:
            label = f"{path.name}:{node.lineno}"
            if isinstance(node, ast.FunctionDef) and not ast.unparse(node).endswith("..."):
                first = node.body[0]
                at = min(each.lineno for each in (first, *getattr(first, "decorator_list", ()))) - 1
                raising = " " * first.col_offset + "raise RuntimeError('broken on purpose')"
                yield Break(
                    "function", path, f"{label} {node.name}", "\n".join([*lines[:at], raising, *lines[at:]])
                )
            elif isinstance(node, ast.Assign | ast.AnnAssign) and is_literal(value := node.value):
                start, end = value.lineno - 1, value.end_lineno
                line = f"{lines[start][: value.col_offset]}object(){lines[end - 1][value.end_col_offset :]}"
                name = line.split()[0].rstrip(":")
                yield Break(
                    "constant", path, f"{label} {name}", "\n".join([*lines[:start], line, *lines[end:]])
                )


def is_literal(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Constant | ast.Dict | ast.Set | ast.List | ast.Tuple)


class Suite(NamedTuple):
    root: Path
    command: Sequence[str | Path]
    tests: list[str]
    breaks: list[Break]
    failing: Callable[[], set[str]]
    chosen: Callable[[Path], list[str]]  # by this kg


def python_suite(project: Project) -> Suite:
    root = project.root
    every = [one for path in sorted(root.glob("src/**/*.py")) for one in breaks_in(path)]
    data = (
        path for top in ("src", "tests") for path in sorted(root.glob(f"{top}/**/*")) if path.suffix in DATA
    )
    every += [Break("data file", path, path.name, "{% broken\n") for path in data]
    tests = re.findall(
        r"^tests/\S+::.*", timed([*project.pytest, "--collect-only"], root).output, re.MULTILINE
    )

    def chosen(kg: Path) -> list[str]:
        impact = timed([kg, "impact", "--diff", "HEAD", "--format", "pytest"], root).output
        return re.findall(r"^tests/.*", impact, re.MULTILINE)

    return Suite(root, project.pytest, tests, every, lambda: failing(project, tests), chosen)


def other_suite(project: VitestProject | GoProject) -> Suite:
    tests = list(project.verdicts())

    def failed() -> set[str]:
        red = {id_ for id_, has_failed in project.verdicts().items() if has_failed}
        return {id_ for id_ in tests if id_ in red or id_.partition("::")[0] in red}

    def chosen(kg: Path) -> list[str]:
        impact = timed([kg, "impact", "--diff", "HEAD", "--json", "--limit", "10000"], project.root).output
        return [test["name"] for test in json.loads(impact)["tests"]]

    return Suite(project.root, project.command, tests, list(project.breaks()), failed, chosen)


def seeded(every: list[Break], count: int, seed: int) -> list[Break]:
    """A third of each kind, whether or not a test needs it. Functions make up for a kind that runs short."""
    chooser, found = random.Random(seed), []
    for kind in ("data file", "constant", "function"):
        some = [one for one in every if one.kind == kind]
        found += chooser.sample(
            some, count - len(found) if kind == "function" else min(len(some), count // 3)
        )
    return found


def cases(suite: list[str], ids: list[str]) -> set[str]:
    """The cases that these ids, functions, files or folders stand for."""
    exact, starts = set(ids), tuple(id_ + joint for id_ in ids for joint in ("[", "::", "/"))
    return {case for case in suite if case in exact or case.startswith(starts)}


def failing(project: Project, suite: list[str]) -> set[str]:
    command = [*project.pytest, "--tb=no", "-rfE", "--continue-on-collection-errors"]
    # Or a file that a failed test left open would fail whichever test the garbage collector next runs in.
    command += ["-W", "ignore::pytest.PytestUnraisableExceptionWarning"]
    # With no bytecode, a file that is put back within the second cannot be taken for the broken one.
    output = timed(command, project.root, codes=range(6), PYTHONDONTWRITEBYTECODE="1").output
    named = re.findall(r"^(?:FAILED|ERROR) (tests/[^\s\[]+(?:\[.*?\](?= - |$))?)", output, re.MULTILINE)
    return cases(suite, ["tests"] if "while loading conftest" in output else named)


def score(suite: Suite, kg: Path, kind: str, failed: set[str]) -> Score:
    chosen = cases(suite.tests, suite.chosen(kg))
    found = json.loads(timed([kg, "query", "--status", "validated", "--json"], suite.root).output)["facts"]
    witnesses = (
        {item["ref"] for item in fact["evidence"] if item["live"] and item["kind"] == "test"}
        for fact in found
        if fact["predicate"] == "calls"
    )
    return Score(
        kind, len(failed), len(chosen), len(failed - chosen), sum(some <= failed for some in witnesses)
    )


def report(scores: list[Score], tests: int) -> None:
    print(f"\n{'':<10}{'breaks':>8}{'that fail':>11}{'missed':>8}{'still ✓':>9}{'median share chosen':>21}")
    for kind in (*dict.fromkeys(one.kind for one in scores), "all"):
        some = [one for one in scores if kind in (one.kind, "all")]
        print(
            f"{kind:<10}{len(some):>8}{sum(bool(one.failed) for one in some):>11}"
            f"{sum(one.missed for one in some):>8}{sum(one.still_validated for one in some):>9}"
            f"{statistics.median(one.chosen for one in some) / tests:>21.1%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", choices=[*PROJECTS, *OTHER_PROJECTS], default="flask")
    parser.add_argument("--breaks", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kg", type=Path, help="default: this checkout, as a wheel")
    parser.add_argument("--clone", default="", help="of ufo or semver; default: from GitHub")
    options = parser.parse_args()
    kg, scores = options.kg or install_kg() / "kg", []
    with ExitStack() as stack:
        if options.project in PROJECTS:
            suite = python_suite(stack.enter_context(python_project(options.project)))
        else:
            suite = other_suite(stack.enter_context(other_project(options.project, options.clone)))
        measured = timed([kg, "run", "--coverage", "--", *suite.command], suite.root, codes=(0, 1))
        print(*re.findall(r".*The run supports.*", measured.output))
        red_anyway = suite.failing()
        print(f"{len(suite.tests):,} tests, of which {len(red_anyway)} fail unbroken and are left out.")
        for one in seeded(suite.breaks, options.breaks, options.seed):
            original = one.path.read_bytes()
            one.path.write_text(one.text, encoding="utf-8")
            scores.append(score(suite, kg, one.kind, suite.failing() - red_anyway))
            one.path.write_bytes(original)
            counts = "".join(f"{number:>5} {name}" for name, number in list(scores[-1]._asdict().items())[1:])
            print(f"{one.label:<48}{counts}", flush=True)
    report(scores, len(suite.tests))


if __name__ == "__main__":
    main()
