"""A real Vitest project and a real Go project, each at a pinned commit in a scratch clone."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import tree_sitter_go
import tree_sitter_typescript
from harness import CACHE, timed
from tree_sitter import Language, Node, Parser

# Each project's repository and commit.
PROJECTS = {
    "ufo": ("https://github.com/unjs/ufo", "11308c0bb5cb4a4bc3bfcbdc5c03177b097423e6"),
    "semver": ("https://github.com/Masterminds/semver", "71f2b39f5a1f18100def1d01ef4f59576e4c6da2"),
}
_VITEST = ("vitest@4.1.12", "vite@7.3.8")
_FUNCTIONS = ("function_declaration", "method_declaration", "method_definition")


class Break(NamedTuple):
    kind: str
    path: Path
    label: str
    text: str  # the file's, broken


def _replaced(kind: str, path: Path, owner: Node, start: int, end: int, text: str) -> Break:
    source, name = path.read_bytes(), owner.child_by_field_name("name")
    label = f"{path.name}:{owner.start_point[0] + 1} {name.text.decode() if name else ''}"
    return Break(kind, path, label, (source[:start] + text.encode() + source[end:]).decode())


def _outer_nodes(node: Node) -> Iterator[Node]:
    """All but those within functions."""
    for child in node.named_children:
        yield child
        if child.type not in (*_FUNCTIONS, "arrow_function"):
            yield from _outer_nodes(child)


def _breaks(path: Path, language: object, raising: str) -> Iterator[Break]:
    """Each function raises, and each constant gets another string or pattern."""
    others = {"regex": "/broken/g", "string": '"broken"'}
    others |= dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), '"broken"')
    for node in _outer_nodes(Parser(Language(language)).parse(path.read_bytes()).root_node):
        if node.type in _FUNCTIONS and (body := node.child_by_field_name("body")):
            yield _replaced("function", path, node, body.start_byte + 1, body.start_byte + 1, raising)
        elif node.type in ("variable_declarator", "const_spec", "var_spec"):
            for value in [inner for inner in _outer_nodes(node) if inner.type in others][:1]:
                yield _replaced("constant", path, node, value.start_byte, value.end_byte, others[value.type])


class VitestProject(NamedTuple):
    root: Path

    @property
    def command(self) -> list[str | Path]:
        return [self.root / "node_modules/.bin/vitest", "run"]

    def breaks(self) -> Iterator[Break]:
        for path in sorted(self.root.glob("src/**/*.ts")):
            yield from _breaks(
                path, tree_sitter_typescript.language_typescript(), 'throw new Error("broken");'
            )
        for path in sorted(self.root.glob("test/**/*.json")):
            yield Break("data file", path, path.name, "{% broken\n")

    def verdicts(self) -> dict[str, bool]:
        """Whether each test failed. A file that cannot load stands for its tests."""
        report = self.root.parent / "report.json"
        quickly = ["--pool=threads", "--no-isolate", "--maxWorkers=1"]
        timed([*self.command, *quickly, "--reporter=json", f"--outputFile={report}"], self.root, codes=(0, 1))
        found: dict[str, bool] = {}
        for file in json.loads(report.read_bytes())["testResults"]:
            path = Path(file["name"]).relative_to(self.root).as_posix()
            found |= {} if file["assertionResults"] else {path: True}
            for test in file["assertionResults"]:
                titles = " ".join(" > ".join([*test["ancestorTitles"], test["title"]]).split())
                printable = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in titles)
                id_ = f"{path}::{printable}"
                found[id_] = found.get(id_, False) or test["status"] == "failed"
        return found


class GoProject(NamedTuple):
    root: Path

    @property
    def command(self) -> list[str | Path]:
        return ["go", "test", "-vet=off", "./..."]

    def breaks(self) -> Iterator[Break]:
        for path in sorted(self.root.glob("*.go")):
            if not path.name.endswith("_test.go"):
                yield from _breaks(path, tree_sitter_go.language(), ' if true { panic("broken") };')

    def verdicts(self) -> dict[str, bool]:
        """Each test runs alone, since one panic ends them all."""
        binary = self.root.parent / "tests"
        timed(["go", "test", "-vet=off", "-c", "-o", binary], self.root)
        found = {}
        for path in self.root.glob("*_test.go"):
            for line in path.read_text(encoding="utf-8").split("\n"):
                if line.startswith(("func Test", "func Fuzz")):
                    name = line.removeprefix("func ").partition("(")[0]
                    done = subprocess.run([binary, f"-test.run=^{name}$"], cwd=self.root, capture_output=True)
                    found[f"{path.name}::{name}"] = done.returncode != 0
        return found


@contextmanager
def other_project(name: str, clone: str = "") -> Iterator[VitestProject | GoProject]:
    url, commit = PROJECTS[name]
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, name).resolve()
        subprocess.run(["git", "clone", "-q", "--no-checkout", clone or url, root], check=True)
        subprocess.run(["git", "checkout", "-q", commit], cwd=root, check=True)
        if (root / "go.mod").exists():
            yield GoProject(root)
            return
        if not (modules := CACHE / "vitest/node_modules").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", modules.parent, *_VITEST], check=True)
        (root / "node_modules").symlink_to(modules)
        yield VitestProject(root)
