"""Score the uses that kg knows against a language's own tool, site by site.

    python benchmarks/references.py [--oracle jedi|typescript] [--files N] [--differences FILE] [FOLDER...]

With no folder, it takes the oracle's pinned projects. A site is a line and the symbol that a name on it
means; imports and definitions are no sites. kg's are those of `calls`, `mentions` and `implements`.

    precision  of kg's sites where the oracle settles a name so spelled, the share that it confirms
    recall     of the oracle's sites, the share that kg knows
    held       the share that kg knows or lists as possible; `callers` is the same for calls alone
    false      of the possible uses that a symbol's `refs` would list and the oracle settles, the share
               that are uses of something else

To add a language, write a function that gives a `Truth`, and enter it in `ORACLES`.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import harness

from kg.scan.cache import ScanCache

KG = Path(sys.executable).with_name("kg")
VERBS = ("calls", "mentions", "implements")


class Occurrence(NamedTuple):
    """A name at a line, as the oracle settles it."""

    path: str
    line: int
    name: str
    is_call: bool
    is_member: bool  # it follows a dot
    targets: Sequence[str]  # kg's names of the symbols that it may mean; none if it is a local or outside


class Site(NamedTuple):
    path: str
    line: int
    symbol: str


Truth = list[Occurrence]  # every name that the oracle settles, in the files that it was asked about


class Oracle(NamedTuple):
    truth: Callable[[Path, int], Truth]  # for a repository, and at most so many of its files
    projects: Callable[[], list[Path]]


def jedi_truth(root: Path, most_files: int) -> Truth:
    python = harness.install("jedi==0.20.2") / "python"
    script = Path(__file__).with_name("jedi_references.py")
    found = subprocess.run([python, script, str(most_files)], cwd=root, stdout=subprocess.PIPE, check=True)
    return [Occurrence(*row) for row in json.loads(found.stdout)]


def npm_package(name: str, version: str) -> Path:
    folder = harness.CACHE / "npm" / f"{name.rpartition('/')[2]}-{version}"
    if not (installed := folder / "node_modules" / name).exists():
        options = ["--silent", "--ignore-scripts", "--prefix", str(folder)]
        subprocess.run(["npm", "install", *options, f"{name}@{version}"], check=True)
    return installed


def typescript_truth(root: Path, most_files: int) -> Truth:
    variables = os.environ | {"NODE_PATH": str(npm_package("typescript", "5.9.3").parent)}
    command = ["node", str(Path(__file__).with_name("typescript_references.cjs")), str(most_files)]
    found = subprocess.run(command, cwd=root, env=variables, stdout=subprocess.PIPE, check=True)
    return [Occurrence(*row) for row in json.loads(found.stdout)]


def typescript_projects() -> list[Path]:
    """The sources of packages that ship them, and that need few types from others."""
    packages = {"rxjs": "7.8.2", "@tanstack/query-core": "5.85.5", "puppeteer-core": "24.10.0"}
    return [npm_package(name, version) / "src" for name, version in packages.items()]


ORACLES = {
    "typescript": Oracle(typescript_truth, typescript_projects),
    "jedi": Oracle(jedi_truth, lambda: [harness.package("click==8.5.1", "click"), harness.django_package()]),
}


def last_name(symbol: str) -> str:
    return symbol.partition("::")[2].rpartition(".")[2]


def known_sites(root: Path) -> tuple[set[Site], set[str]]:
    """Build, and return each site of a use and every symbol."""
    subprocess.run([KG, "build"], cwd=root, check=True, capture_output=True, env=harness.environment())
    printed = subprocess.run([KG, "query", "--json"], cwd=root, check=True, capture_output=True).stdout
    facts = json.loads(printed)["facts"]
    sites = {
        Site(evidence["detail"]["file"], line, fact["object"])
        for fact in facts
        if fact["predicate"] in VERBS and "::" in fact["object"]
        for evidence in fact["evidence"]
        for line in evidence["detail"]["lines"]
    }
    return sites, {fact["object"] for fact in facts if fact["predicate"] == "provides"}


def possible_sites(root: Path, names: set[str]) -> set[tuple[str, int, str]]:
    with closing(ScanCache(str(root / ".world-model"))) as cache:
        return {
            (path, use.line, name)
            for name in names
            for path, uses in cache.possible_uses(name).items()
            for use in uses
        }


def share(part: int, whole: int) -> str:
    return f"{part / whole:.3f} ({part:,}/{whole:,})" if whole else "none"


def score(root: Path, truth: Truth) -> tuple[dict[str, str], list[str]]:
    """The figures, and a line for each difference."""
    known, symbols = known_sites(root)
    namesakes = Counter(map(last_name, symbols))
    settled: dict[tuple[str, int, str], set[str]] = defaultdict(set)
    for one in truth:
        for name in {one.name, *map(last_name, one.targets)}:  # they differ after `import a as b`
            settled[one.path, one.line, name].update(one.targets)
    possible = possible_sites(root, set(namesakes))
    judged = [site for site in known if (site.path, site.line, last_name(site.symbol)) in settled]
    wrong = [s for s in judged if s.symbol not in settled[s.path, s.line, last_name(s.symbol)]]

    true = {(Site(one.path, one.line, target), one.is_call) for one in truth for target in one.targets}
    missed = {(site, is_call) for site, is_call in true if site not in known}
    lost = {(s, is_call) for s, is_call in missed if (s.path, s.line, last_name(s.symbol)) not in possible}
    calls, lost_calls = (sum(is_call for _, is_call in sites) for sites in (true, lost))

    members = {(one.path, one.line, one.name) for one in truth if one.is_member}
    listed = [(key[2], settled[key]) for key in possible & members]
    pairs = sum(namesakes[name] for name, _ in listed)
    right = sum(last_name(target) == name for name, targets in listed for target in targets & symbols)
    files = {one.path for one in truth}
    figures = {
        "precision": share(len(judged) - len(wrong), len(judged)),
        "recall": share(len(true) - len(missed), len(true)),
        "held": share(len(true) - len(lost), len(true)),
        "callers": share(calls - lost_calls, calls),
        "false": share(pairs - right, pairs),
        "not judged": f"{sum(site.path in files for site in known) - len(judged):,} known, "
        f"{sum(key[0] in files for key in possible - members):,} possible",
    }
    groups = {"wrong": wrong, "possible": [s for s, _ in missed - lost], "lost": [s for s, _ in lost]}
    return figures, [f"{why}\t{s.path}:{s.line}\t{s.symbol}" for why in groups for s in sorted(groups[why])]


def report(folders: Sequence[Path], oracle: Oracle, most_files: int) -> Iterator[str]:
    """Print each project's figures, and yield its differences."""
    for folder in folders:
        with harness.scratch_repository(folder.resolve()) as root:
            figures, differences = score(root, oracle.truth(root, most_files))
        print(
            "/".join(folder.resolve().parts[-2:]),
            *(f"\n  {name:<11}{figure}" for name, figure in figures.items()),
            flush=True,
        )
        yield from differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--oracle", choices=ORACLES, default="jedi")
    parser.add_argument("--files", type=int, default=150, help="judge a fixed sample of this many files")
    parser.add_argument("--differences", type=Path, help="write each wrong or missed site here")
    options = parser.parse_args()
    oracle = ORACLES[options.oracle]
    differences = list(report(options.folders or oracle.projects(), oracle, options.files))
    if options.differences:
        options.differences.write_text("\n".join(differences) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
