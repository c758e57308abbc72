"""`go test`: the user's run gives the verdicts, and a second, unseen, measures each test by itself."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from kg.checkout.git import git_text, relative_to
from kg.model import names
from kg.model.claims import Entity
from kg.model.test_names import is_go_test
from kg.model.words import some_of
from kg.oracles import process
from kg.oracles.code import Code
from kg.oracles.formats import go_cover
from kg.oracles.measuring import go_exec
from kg.oracles.measuring.interface import Launch, Request
from kg.oracles.paths import Tree
from kg.oracles.report import FAILED, PASSED, SKIPPED
from kg.oracles.run import Counts, Entry, Function, Run, Step, Test, Trace
from kg.oracles.runners import recognise, unwrapped

_VERDICTS = {"PASS": PASSED, "SKIP": SKIPPED}


class GoTest:
    name = "go test"
    needs = "packages that build, and no -exec of your own"

    def claims(self, folder: str, argv: Sequence[str]) -> bool:
        found = recognise(argv)
        return found is not None and found.name == self.name

    def launch(self, request: Request) -> Launch:
        given, found = [*request.argv, *os.environ.get("GOFLAGS", "").split()], recognise(request.argv)
        if not (found and found.runs_tests) or any(re.match(r"--?(exec|fuzz)(=|$)", word) for word in given):
            return Launch(request.argv, {})
        plan = go_exec.Plan(
            root=request.root,
            only=None if request.only is None else list(request.only),
            leave_out=list(request.leave_out),
            settled=list(request.settled),
        )
        Path(request.folder, go_exec.PLAN).write_text(json.dumps(plan), "utf-8")
        return Launch(_command(request, go_exec.WATCH), {})

    def read(self, request: Request) -> Run | None:
        folders = [path for path in sorted(Path(request.folder).iterdir()) if path.is_dir()]
        tree = Tree(request.root, _module_files(request))
        packages = [_Package(tree, path) for path in folders if (path / go_exec.OUTCOME).exists()]
        if not packages or len(packages) < len(folders):  # it was interrupted
            return None
        if any(package.outcome["to_measure"] for package in packages):
            modules = ",".join(f"{module}/..." for module, _ in tree.go_modules) or "./..."
            profile = os.path.join(request.folder, "unused.cover")  # or the user's would be overwritten
            flags = ["-covermode=atomic", f"-coverpkg={modules}", f"-coverprofile={profile}", "-vet=off"]
            process.run_unseen(_command(request, go_exec.MEASURE, *flags), os.environ, None)
        run = Run(self.name, imports_apart=True)
        for package in packages:
            package.add_to(run)
        return run

    def tests_in(self, root: str, code: Code) -> Iterator[str]:
        """An example runs only if it states its output."""
        for name in filter(is_go_test, list(code.hashes)):
            if "::Example" not in name:
                yield name
            elif symbol := code.symbol(name):
                lines = code[names.file_of(name)].source[symbol.line : symbol.end_line]
                if re.search(r"(?i)//\s*(unordered )?output:", "\n".join(lines)):
                    yield name

    def can_empty(self, function: Entity) -> bool:
        return False


GO_TEST = GoTest()


def _command(request: Request, stage: str, *flags: str) -> list[str]:
    """kg's flags come after the user's, which they override, and before the test binary's own."""
    argv = list(request.argv)
    start = len(argv) - len(unwrapped(argv))
    end = next((at for at in range(start, len(argv)) if argv[at] in ("-args", "--args", "--")), len(argv))
    words = (sys.executable, "-I", "-S", go_exec.__file__, request.folder, stage)
    wrapper = " ".join(f'"{word}"' if "'" in word else f"'{word}'" for word in words)
    return [*argv[:end], f"-exec={wrapper}", *flags, *argv[end:]]


def _module_files(request: Request) -> list[str]:
    listed = git_text(request.root, "ls-files", "-zco", "--exclude-standard", "--", "*go.mod")
    return ["go.mod", *filter(None, listed.split("\0"))]


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


class _Package:
    def __init__(self, tree: Tree, results: Path) -> None:
        self._tree, self._results = tree, results
        self.outcome: go_exec.Outcome = json.loads((results / go_exec.OUTCOME).read_bytes())
        self._folder = Path(self.outcome["folder"])

    def add_to(self, run: Run) -> None:
        outcome = self.outcome
        if relative_to(self._tree.root, str(self._folder)) is None:
            return
        files = sorted(set(map(names.file_of, outcome["tests"].values())))
        if outcome["status"] and not outcome["failed"]:  # as by a time-out, or in `TestMain`
            run.add_tests(Test(file, FAILED, file) for file in files)
            return
        numbers = {name: number for number, name in enumerate(outcome["to_measure"], 1)}
        lonely = []
        for name, id_ in outcome["tests"].items():
            number = numbers.get(name)
            alone = self._verdict_alone(name, number) if number else FAILED
            test = Test(id_, FAILED if name in outcome["failed"] else alone, names.file_of(id_))
            if number and test.verdict and test.verdict == alone:
                self._measure(test, name, number)
            if name not in outcome["failed"] and alone == FAILED:
                lonely += [name] if number else []
                # In a red package it may never have started, and nor may a subtest that a filter names.
                test.verdict = "" if outcome["status"] or outcome["is_partial"] else PASSED
                test.trace = None
            run.add_tests([test] if test.verdict else [])
        if lonely:
            run.notes.append(f"Not measured, as they do not pass alone under -cover: {some_of(lonely, 3)}.")
        if outcome["is_partial"] and not run.problems:
            run.problems.append("the command runs only some subtests")
        if (self._results / "0.cover").exists():
            loading = self._loading()
            for file in files:
                run.at_import[file] = loading

    def _verdict_alone(self, name: str, number: int) -> str:
        """Empty for one that the binary does not hold, as under a build tag."""
        if _text(self._results / f"{number}.status") != "0":
            return FAILED
        found = re.search(rf"--- (PASS|SKIP): {name} \(", _text(self._results / f"{number}.out"))
        return _VERDICTS[found[1]] if found else ""

    def _blocks(self, number: int) -> dict[go_cover.Block, int]:
        return go_cover.blocks_in(_text(self._results / f"{number}.cover"))

    @cached_property
    def _before_tests(self) -> dict[go_cover.Block, int]:
        return self._blocks(0)

    def _trace(self, blocks: dict[go_cover.Block, int]) -> Trace:
        by_path: dict[str, list[go_cover.Block]] = {}
        for block in sorted(block for block, times in blocks.items() if times > 0):
            by_path.setdefault(block.path, []).append(block)
        trace = Trace()
        for reported, ran in by_path.items():
            if path := self._tree.from_go(reported) or relative_to(self._tree.root, reported):
                starts = {(block.line, block.column - 1): blocks[block] for block in ran}
                times = {(block.end_line, block.end_column - 1): 0 for block in ran} | starts
                steps = tuple(Step(*place, times[place]) for place in sorted(times))
                trace.count(Counts(path, steps, tuple(Entry(block.line, blocks[block]) for block in ran)))
        return trace

    def _measure(self, test: Test, name: str, number: int) -> None:
        if not (self._results / f"{number}.cover").exists():  # it panicked
            return
        before, log = self._before_tests, _text(self._results / f"{number}.log")
        test.trace = self._trace({each: n - before.get(each, 0) for each, n in self._blocks(number).items()})
        own = [function for function in self._test_code if function.name in ("", name)]
        test.trace.entered.update(own)
        folder = self._folder
        for action, _, path in (line.partition(" ") for line in log.splitlines()):
            if action == "chdir":
                folder = folder / path
            elif action == "open" and (inside := relative_to(self._tree.root, str(folder / path))):
                test.trace.opened.add(inside)
        test.spawns = "\ngetenv PATH\n" in log or any('"os/exec"' in text for text in self._tests.values())

    @cached_property
    def _tests(self) -> dict[str, str]:
        """The text of each test file."""
        return {self._name_of(file): _text(file) for file in self._folder.glob("*_test.go")}

    def _name_of(self, file: Path) -> str:
        return relative_to(self._tree.root, str(file)) or ""

    @cached_property
    def _test_code(self) -> list[Function]:
        """Go counts nothing in test files, so any test may have run any helper. Those get no name."""
        return [
            Function(path, number, found[1] or "")
            for path, text in self._tests.items()
            for number, line in enumerate(text.split("\n"), 1)
            if (found := re.match(rf"func (?!Benchmark)(?:({go_exec.TEST_NAME})\()?", line))
        ]

    def _loading(self) -> Trace:
        """What ran before any test, and the files that the compiler read."""
        trace = self._trace(self._before_tests)
        trace.loaded = set(map(self._name_of, self._folder.glob("*.go")))
        built = {self._tree.from_go(block.path) for block in self._before_tests}
        folders = {self._folder, *(Path(self._tree.root, path).parent for path in built if path)}
        for source in (file for folder in folders for file in folder.glob("*.go")):
            for line in re.findall(r"^\s*//go:embed (.*)", _text(source), re.MULTILINE):
                patterns = (word.strip('"`').removeprefix("all:") for word in line.split())
                named = [path for pattern in patterns for path in source.parent.glob(pattern)]
                trace.opened.update(
                    self._name_of(file) for path in named for file in (path, *path.rglob("*"))
                )
        trace.opened.update(self._tree.paths)
        return trace
