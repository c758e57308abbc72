"""Seed breakages in real projects, one at a time, and count those that `kg review` names.

    python benchmarks/review_seeded.py [--each 25] [--seed 1] [PROJECT...]

It needs `go`, `javac` and `npm` on the PATH. A breakage renames, deletes or adds a parameter to a random
definition, or moves a random file; kg has no part in choosing it. It counts if the compiler or type checker
then has a new error outside the edited definition. It is named if a place that the review gives is within
two lines of such an error. Verdicts of the compilers are kept between runs.
"""

import argparse
import importlib
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, cycle
from pathlib import Path
from typing import NamedTuple

from harness import CACHE
from pinned_projects import COMMITS, broken, clone, git
from tree_sitter import Language, Node, Parser

TYPESCRIPT = "typescript@5.6.3"
SORTS = ("rename", "delete", "parameters", "move")
Place = tuple[str, int]


class Project(NamedTuple):
    sources: str  # a glob of what the compiler is given
    grammar: tuple[str, str]
    definitions: str  # types of node
    parameter: str


PROJECTS = {
    "pallets/click": Project(
        "src/click/*.py", ("python", "language"), "function_definition class_definition", "seeded: int"
    ),
    "immerjs/immer": Project(
        "src/**/*.ts",
        ("typescript", "language_typescript"),
        "function_declaration class_declaration interface_declaration "
        "type_alias_declaration method_definition",
        "seeded: number",
    ),
    "go-chi/chi": Project(
        "**/*.go", ("go", "language"), "function_declaration method_declaration type_spec", "seeded int"
    ),
    "square/javapoet": Project(
        "src/main/**/*.java",
        ("java", "language"),
        "class_declaration method_declaration constructor_declaration",
        "int seeded",
    ),
}


class Seed(NamedTuple):
    label: str
    files: dict[Path, bytes | None]
    own: tuple[Path, range]  # errors here do not count


def sources(root: Path, project: Project) -> list[Path]:
    found = (path for path in root.glob(project.sources) if not path.name.endswith("_test.go"))
    return sorted(path for path in found if "_examples" not in path.parts)


def errors(root: Path, project: Project, scratch: str) -> set[Place]:
    files = [str(path.relative_to(root)) for path in sources(root, project)]
    commands = {
        "python": f"{sys.executable} -m mypy --no-site-packages --cache-dir {scratch} src/click",
        "typescript": f"{CACHE}/typescript/node_modules/.bin/tsc --noEmit --strict --skipLibCheck "
        f"--lib es2020 --target es2020 --moduleResolution node {' '.join(files)}",
        "go": "go build -gcflags=-e ./...",
        "java": f"javac -J-XX:TieredStopAtLevel=1 -proc:none -Xmaxerrs 999 -nowarn "
        f"-d {scratch} {' '.join(files)}",
    }
    done = subprocess.run(commands[project.grammar[0]].split(), cwd=root, capture_output=True, text=True)
    found = re.findall(r"(?m)^(?:\./)?([\w/.-]+\.\w+)[:(](\d+)(?!\d|: note)", done.stdout + done.stderr)
    if done.returncode and not found:
        sys.exit(done.stdout + done.stderr)
    return {(path, int(line)) for path, line in found}


def definitions(path: Path, project: Project) -> Iterator[Node]:
    """Those of the top level and of classes."""
    module, function = project.grammar
    language = Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())
    pending = [Parser(language).parse(path.read_bytes()).root_node]
    for node in pending:
        if node.type in project.definitions.split():
            yield node
        if not node.child_by_field_name("parameters"):
            pending += node.named_children


def edited(sort: str, path: Path, node: Node, project: Project) -> Seed | None:
    text, name = path.read_bytes(), node.child_by_field_name("name")
    assert name is not None
    assert name.text is not None
    lines = range(node.start_point[0] + 1, node.end_point[0] + 2)
    if sort == "rename" and "constructor" not in node.type and not re.match(rb"__|constructor", name.text):
        start, end, new = name.end_byte, name.end_byte, b"Seeded"
    elif sort == "delete":
        wrappers = ("decorated_definition", "export_statement", "type_declaration")
        whole = node.parent if node.parent and node.parent.type in wrappers else node
        start, end, lines = whole.start_byte, whole.end_byte, range(0)
        new = b"pass" if path.suffix == ".py" else b""
    elif sort == "parameters" and (listed := node.child_by_field_name("parameters")):
        first = next(iter(listed.named_children), None)
        if first and first.text in (b"self", b"cls"):
            start, new = first.end_byte, f", {project.parameter}".encode()
        else:
            start, new = listed.start_byte + 1, (project.parameter + (", " if first else "")).encode()
        end = start
    else:
        return None
    label = f"{sort} {path.name}:{name.start_point[0] + 1} {name.text.decode()}"
    return Seed(label, {path: text[:start] + new + text[end:]}, (path, lines))


def moved(path: Path) -> Seed:
    """Beside itself under another name; in Go and Java, into a new package."""
    text, target = path.read_bytes(), path.with_stem(f"{path.stem}_seeded")
    if path.suffix in (".go", ".java"):
        target = path.parent / "seeded" / path.name
        package = rb"package seeded" if path.suffix == ".go" else rb"\g<0>.seeded"
        text = re.sub(rb"(?m)^package [\w.]+", package, text, count=1)
    return Seed(f"move {path.name}", {path: None, target: text}, (target, range(10**6)))


def seeds(root: Path, project: Project, chance: random.Random) -> dict[str, Iterator[Seed]]:
    paths = sources(root, project)
    words = Counter(word for path in paths for word in re.findall(rb"\w+", path.read_bytes()))
    defined = [(path, node) for path in paths for node in definitions(path, project)]
    # To edit one of Python's overloads is an error by itself, whoever uses it.
    overloaded = set(re.findall(rb"overload\s+def (\w+)", b"".join(path.read_bytes() for path in paths)))
    recurring = {word for word, count in words.items() if count > 1} - overloaded
    used = [(path, node) for path, node in defined if node.child_by_field_name("name").text in recurring]

    def of_sort(sort: str, order: list[tuple[Path, Node]]) -> Iterator[Seed]:
        return filter(None, (edited(sort, path, node, project) for path, node in order))

    found = {sort: of_sort(sort, chance.sample(used, len(used))) for sort in SORTS[:3]}
    movable = [path for path in paths if path.name != "__init__.py"]  # without it mypy checks nothing
    return found | {"move": map(moved, chance.sample(movable, len(movable)))}


def plant(seed: Seed) -> None:
    for path, content in seed.files.items():
        if content is None:
            path.unlink()
        else:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)


def measure(name: str, count: int, chance: random.Random) -> int:
    project, kept = PROJECTS[name], CACHE / f"verdicts-{COMMITS[name]}.json"
    verdicts = json.loads(kept.read_text()) if kept.exists() else {}
    tally: Counter[str] = Counter()
    with clone(name) as root, tempfile.TemporaryDirectory() as scratch:
        before, supply = errors(root, project, scratch), seeds(root, project, chance)
        for sort, _ in zip(cycle(SORTS), range(count), strict=False):
            for seed in chain(supply[sort], supply["rename"], *supply.values()):
                plant(seed)
                if seed.label not in verdicts:
                    verdicts[seed.label] = sorted(errors(root, project, scratch) - before)
                    kept.write_text(json.dumps(verdicts))
                known = {path for path, _ in before if root / path in seed.files}  # their lines have moved
                own, lines = seed.own
                truth = [(p, n) for p, n in verdicts[seed.label] if not (root / p == own and n in lines)]
                is_break = any(path not in known for path, _ in truth)
                places = [one["location"].rpartition(":") for one in broken(root)] if is_break else []
                git(root, "checkout", "-q", ".")
                git(root, "clean", "-qfd")
                if is_break:
                    judged = {str(path.relative_to(root)) for path in sources(root, project)}
                    given = [(path, int(line)) for path, _, line in places if path in judged]
                    right = [(p, n) for p, n in given if any(p == q and abs(n - m) <= 2 for q, m in truth)]
                    tally.update(named=bool(right), places=len(given), confirmed=len(right))
                    verdict = "named " if right else "MISSED"
                    print(
                        f"  {verdict} {seed.label}: {len(right)} of {len(given)} places",
                        truth[:2],
                        flush=True,
                    )
                    break
            else:
                raise SystemExit(f"{name} has no more breakages to seed. Lower --each.")
    print(
        f"{name}: {tally['named']} of {count} named; "
        f"{tally['confirmed']} of {tally['places']} places confirmed"
    )
    return tally["named"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="*", default=list(PROJECTS))
    parser.add_argument("--each", type=int, default=25)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not (CACHE / "typescript/node_modules").exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", CACHE / "typescript", TYPESCRIPT], check=True
        )
    named = sum(measure(name, options.each, random.Random(options.seed)) for name in options.projects)
    print(f"Named {named} of {options.each * len(options.projects)}.")


if __name__ == "__main__":
    main()
