"""Rules beside import-linter and `impact` beside grimp, on Django's package; and rules on 10,000 files.

It exits 1 if a verdict differs from import-linter's or between engines, or an impact from grimp's.
"""

import argparse
import json
import os
import random
import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

import tomlkit
from harness import commit_all, django_package, install, install_kg, median_of, scratch_repository, timed

CONTRACTS = 30
FILES = 10_000
EITHER = (0, 1)
UTILS, DB, CONTRIB = "django/utils", "django/db", "django/contrib"
TEN_RULES = [
    {"name": name, "kind": name.partition(" ")[0], **keys}
    for name, keys in {
        "forbids": {"predicate": "uses", "patterns": ["md5", "sha1"]},
        "value_set": {"predicate": "depends_on", "patterns": ["asgiref", "sqlparse"]},
        "requires": {"predicate": "implements", "companion": "calls", "from": [UTILS]},
        "functional": {"predicate": "implements"},
        "cardinality": {"predicate": "imports", "minCount": 1, "maxCount": 20, "from": [DB]},
        "disjoint": {"predicate_a": "calls", "predicate_b": "implements"},
        "forbids by chain": {"predicate": "imports", "from": [UTILS], "patterns": [DB], "transitive": True},
        "layers": {"layers": [CONTRIB, DB, UTILS]},
        "independent": {"groups": [f"{CONTRIB}/*"]},
        "acyclic": {},
    }.items()
]
# Prints, for each module's file, the files of the modules downstream of it.
DOWNSTREAM = """
import json, os, grimp
graph = grimp.build_graph("django", cache_dir=None)
def file(module):
    path = module.replace(".", "/")
    return f"{path}/__init__.py" if os.path.isdir(path) else f"{path}.py"
print(json.dumps({file(m): list(map(file, graph.find_downstream_modules(m))) for m in graph.modules}))
"""


def contract(chance: random.Random, number: int, packages: list[str], modules: list[str]) -> str:
    """Large packages nearly always break a contract and single modules seldom do, so both are drawn."""
    while True:
        drawn = [chance.choice(chance.choice([packages, modules])) for _ in range(chance.randint(2, 4))]
        if not any(
            f"{a}.".startswith(f"{b}.") for i, a in enumerate(drawn) for j, b in enumerate(drawn) if i != j
        ):
            break
    type_ = ("forbidden", "layers", "independence")[number % 3]
    if type_ == "forbidden":
        direct = [str(chance.random() < 0.3)]
        options = {
            "source_modules": drawn[:1],
            "forbidden_modules": drawn[1:],
            "allow_indirect_imports": direct,
        }
    else:
        options = {"layers" if type_ == "layers" else "modules": drawn}
    lines = [f"[importlinter:contract:c{number}]", f"name = c{number}", f"type = {type_}"]
    return "\n".join([*lines, *(f"{key} = " + "\n    ".join(values) for key, values in options.items()), ""])


def write_contracts(root: Path, seed: int, count: int) -> None:
    def dotted(paths: Iterable[Path]) -> list[str]:
        return sorted(".".join(path.relative_to(root).with_suffix("").parts) for path in paths)

    folders = [path.parent for path in root.glob("django/*/**/__init__.py") if "locale" not in path.parts]
    files = (path for folder in folders for path in folder.glob("[a-z]*.py"))
    chance, packages, modules = random.Random(seed), dotted(folders), dotted(files)
    contracts = [contract(chance, number, packages, modules) for number in range(count)]
    (root / ".importlinter").write_text("\n".join(["[importlinter]\nroot_package = django\n", *contracts]))
    (root / "kg.toml").unlink(missing_ok=True)


def compare(kg: Path, linter: Path, root: Path, seed: int) -> bool:
    write_contracts(root, seed, CONTRACTS)
    adopted = json.loads(timed([kg, "adopt", ".importlinter", "--json"], root).output)
    theirs = dict(re.findall(r"^(c\d+) (KEPT|BROKEN)", timed([linter], root, codes=EITHER).output, re.M))
    report = json.loads(timed([kg, "check", "--json"], root, codes=EITHER).output)
    broken = {violation["rule"] for violation in report["violations"]}
    ours = {rule["name"]: "BROKEN" if rule["name"] in broken else "KEPT" for rule in adopted["rules"]}
    differing = [name for name in theirs if ours.get(name) != theirs[name]]
    kept = list(theirs.values()).count("KEPT")
    print(
        f"Seed {seed}: {len(theirs) - len(differing)} of {CONTRACTS} verdicts agree ({kept} kept)", *differing
    )
    return len(theirs) == CONTRACTS and not differing


def compare_impact(kg: Path, python: Path, root: Path, count: int) -> bool:
    """Files that nothing imports would agree for free, so they are drawn last."""
    theirs = json.loads(timed([python, "-c", DOWNSTREAM], root).output)
    drawn = sorted(theirs)
    random.Random(0).shuffle(drawn)
    drawn = sorted(drawn, key=lambda path: not theirs[path])[:count]
    differing, unseen = [], set()
    for path in drawn:
        ours = {
            file["name"] for file in json.loads(timed([kg, "impact", path, "--json"], root).output)["files"]
        }
        unseen |= ours - theirs.keys()
        if ours & theirs.keys() != set(theirs[path]) - {path}:
            differing.append(path)
    pairs = sum(len(theirs[path]) for path in drawn)
    print(
        f"Impact: {len(drawn) - len(differing)} of {len(drawn)} files agree with grimp "
        f"({pairs:,} dependents); kg also reaches {len(unseen)} files that grimp does not read",
        *differing,
    )
    return not differing


def time_check(kg: Path, linter: Path, root: Path) -> None:
    write_contracts(root, 0, 10)
    timed([kg, "adopt", ".importlinter"], root)
    seconds = []
    for command in ([kg, "check"], [linter]):
        timed(command, root, codes=EITHER)
        seconds.append(median_of(7, lambda command=command: timed(command, root, codes=EITHER)).seconds)
    ours, theirs = seconds
    print(f"Ten rules, no change: kg check {ours:.2f} s, lint-imports {theirs:.2f} s ({ours / theirs:.2f}x)")


def time_engines(kg: Path, root: Path, times: int) -> bool:
    """CPU time of the whole command, workers included, with no kept verdict and nothing to scan."""

    def check(engine: str) -> tuple[float, str]:
        (root / ".world-model/rules/check.json").unlink(missing_ok=True)
        before = sum(os.times()[2:4])
        output = timed([kg, "check", "--json", "--engine", engine], root, codes=EITHER).output
        return sum(os.times()[2:4]) - before, output

    agreed = True
    timed([kg, "build"], root)
    for label, rules in [*((rule["name"], [rule]) for rule in TEN_RULES), ("all ten", TEN_RULES)]:
        (root / "kg.toml").write_text(tomlkit.dumps({"rule": rules}))
        best = {engine: min(check(engine) for _ in range(times)) for engine in ("native", "auto", "sparql")}
        is_same = len({output for _, output in best.values()}) == 1
        native, figures = best["native"][0], best.items()
        shown = ", ".join(f"{engine} {cpu:.2f} s ({cpu / native:.1f}x)" for engine, (cpu, _) in figures)
        print(f"{label}: {shown}{'' if is_same else '; the verdicts differ'}", flush=True)
        agreed &= is_same
    return agreed


def time_shape(kg: Path, label: str, imported_by: Callable[[int], Iterable[int]]) -> None:
    """The first and the last fiftieth of the files are two layers, and the rest lie between them."""

    def module(number: int) -> str:
        folder = "low" if number < FILES // 50 else "high" if number >= FILES - FILES // 50 else "between"
        return f"{folder}.m{number}"

    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        for number in range(FILES):
            path = root / f"{module(number).replace('.', '/')}.py"
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(f"import {module(other)}\n" for other in imported_by(number)))
        commit_all(root)
        built = timed([kg, "build"], root)
        for kind in ('kind = "layers"\nlayers = ["high", "low"]', 'kind = "acyclic"'):
            (root / "kg.toml").write_text(f'[[rule]]\nname = "rule"\n{kind}\n')
            run = timed([kg, "check", "--json"], root, codes=EITHER)
            found = json.loads(run.output)["violations"]
            longest = max((len(violation["chain"]) for violation in found), default=0)
            print(
                f"{label}, {kind.split()[2]}: {run.seconds:.1f} s and {run.peak_mb:.0f} MB after a build of "
                f"{built.seconds:.1f} s; {len(found):,} violations, the longest chain of {longest:,} files"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, help=f"how many sets of {CONTRACTS} contracts")
    parser.add_argument("--impacts", type=int, default=100, help="how many files to compare with grimp")
    parser.add_argument("--times", type=int, default=3, help="how often each engine is timed")
    parser.add_argument("--only", choices=("django", "engines", "large"))
    parser.add_argument("--kg", type=Path, help="a kg program, in place of a fresh install of this checkout")
    options = parser.parse_args()
    kg, agreed = options.kg or install_kg() / "kg", []
    if options.only in (None, "engines"):
        with scratch_repository(django_package()) as root:
            agreed.append(time_engines(kg, root, options.times))
    if options.only in (None, "django"):
        linter = install("import-linter==2.18") / "lint-imports"
        with scratch_repository(django_package()) as root:
            agreed += [compare(kg, linter, root, seed) for seed in range(options.seeds)]
            agreed.append(compare_impact(kg, linter.with_name("python"), root, options.impacts))
            time_check(kg, linter, root)
    if options.only in (None, "large"):
        chance = random.Random(0)
        time_shape(kg, "Chain", lambda number: [number + 1] * (number + 1 < FILES))
        time_shape(kg, "Tangle of ten imports a file", lambda number: chance.sample(range(FILES), 10))
    sys.exit(0 if all(agreed) else 1)


if __name__ == "__main__":
    main()
