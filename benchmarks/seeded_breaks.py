"""Break seeded random functions of click, one at a time, and score the tests that each tool chooses.

    python benchmarks/seeded_breaks.py [--breaks 30] [--seed 1]

The truth is a run of the whole suite. Shares count each case of a parametrised test.
"""

import argparse
import ast
import random
import re
import statistics
from pathlib import Path

from click_project import Project, click_project
from harness import timed


def functions(root: Path) -> list[tuple[Path, ast.FunctionDef]]:
    """Every function and method that has a body on lines of its own, whether or not a test runs it."""
    found = []
    for path in sorted(root.glob("src/click/*.py")):
        module = ast.parse(path.read_text(encoding="utf-8"))
        for parent in (module, *(node for node in module.body if isinstance(node, ast.ClassDef))):
            defined = (node for node in parent.body if isinstance(node, ast.FunctionDef))
            found += [(path, node) for node in defined if not ast.unparse(node).endswith("...")]
    return found


def broken(source: str, function: ast.FunctionDef) -> str:
    first = function.body[0]
    line = min([first.lineno, *(node.lineno for node in getattr(first, "decorator_list", ()))])
    lines = source.split("\n")
    lines.insert(line - 1, " " * first.col_offset + "raise RuntimeError('broken on purpose')")
    return "\n".join(lines)


def collected(project: Project, *flags: str) -> list[str]:
    command = [*project.pytest, "--collect-only", *flags]
    output = timed(command, project.root, codes=range(6)).output
    return re.findall(r"^tests/\S+::.*", output, re.MULTILINE) + failures_in(output)


def failures_in(output: str) -> list[str]:
    if "while loading conftest" in output:
        return ["tests"]
    return re.findall(r"^(?:FAILED|ERROR) (tests/[^\s\[]+(?:\[.*?\](?= - |$))?)", output, re.MULTILINE)


def cases(suite: list[str], ids: list[str]) -> set[str]:
    """The cases that these ids, functions, files or folders stand for."""
    exact, starts = set(ids), tuple(id_ + joint for id_ in ids for joint in ("[", "::", "/"))
    return {case for case in suite if case in exact or case.startswith(starts)}


def failing(project: Project, suite: list[str]) -> set[str]:
    command = [*project.pytest, "--tb=no", "-rfE", "--continue-on-collection-errors"]
    return cases(suite, failures_in(timed(command, project.root, codes=range(6)).output))


def chosen(project: Project, suite: list[str]) -> dict[str, set[str]]:
    impact = timed([project.kg, "impact", "--diff", "HEAD", "--format", "pytest"], project.root)
    return {
        "kg": cases(suite, re.findall(r"^tests/.*", impact.output, re.MULTILINE)),
        "testmon": cases(suite, collected(project, "--testmon-forceselect", "--testmon-nocollect")),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--breaks", type=int, default=30)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with click_project() as project:
        suite = collected(project)
        timed([project.kg, "run", "--coverage", "--", *project.pytest], project.root)
        timed([*project.pytest, "--testmon-noselect"], project.root)
        testmon_data = {path: path.read_bytes() for path in project.root.glob(".testmondata*")}
        print(f"{len(suite):,} tests. For each tool: tests chosen, and failing tests missed.")
        scores: dict[str, list[tuple[int, int]]] = {"kg": [], "testmon": []}
        failed_counts = []
        for path, function in random.Random(options.seed).sample(functions(project.root), options.breaks):
            source = path.read_text(encoding="utf-8")
            path.write_text(broken(source, function), encoding="utf-8")
            failed = failing(project, suite)
            failed_counts.append(len(failed))
            row = f"{f'{path.name}:{function.lineno} {function.name}':<52}{len(failed):>5} fail"
            for tool, tests in chosen(project, suite).items():
                scores[tool].append((len(tests), len(failed - tests)))
                row += f"   {tool} {len(tests):>4} {len(failed - tests):>4}"
            print(row, flush=True)
            path.write_text(source, encoding="utf-8")
            for data, content in testmon_data.items():
                data.write_bytes(content)
    print(f"Median share that fails: {statistics.median(failed_counts) / len(suite):.1%}")
    for tool, rows in scores.items():
        share = statistics.median(count for count, _ in rows) / len(suite)
        complete, missed = sum(not missed for _, missed in rows), sum(missed for _, missed in rows)
        print(
            f"{tool}: {complete} of {len(rows)} complete, {missed:,} tests missed, median share {share:.1%}"
        )


if __name__ == "__main__":
    main()
