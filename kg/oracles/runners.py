"""Which test runner or linter a simple command is, seen through the wrappers that start it."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

_PYTHON = r"(test_[^/]*|[^/]*_test)\.py"
_SCRIPTS = r"([^/]*\.(test|spec)|__tests__/.*)\.[cm]?[jt]sx?"
_JVM = r"src/test/.*(Tests?|Spec|Suite)\.(java|kt|scala)"
_TEST_FILE = (
    r"(^|/)(test_[^/]*|tests\.py|[^/]*(_test|_spec|\.test|\.spec|[a-z0-9]Tests?|[a-z0-9]Spec)\.\w+)$(?<!\.go)"
    r"|(^|/)__tests__/"
    r"|_test\.go$"  # Go compiles a file of any other name into its package
)


class Tool(NamedTuple):
    """A test runner, or with no `test_files` a linter. Flags are joined by spaces."""

    name: str
    test_files: str = ""  # a pattern for the end of the paths that it finds by itself
    idle: str = ""  # flags with which it executes no test
    filters: str = ""  # flags with which it executes only some of the tests that it finds
    valued: str = ""  # other flags whose value is the next word


class Recognised(NamedTuple):
    name: str  # `pytest`, `go test`, `npm test`
    runs_tests: bool  # False for a linter, and for a run such as `pytest --collect-only`
    operands: tuple[str, ...]  # the words that may name files or folders
    test_files: str = ""  # "" when the tests that it would find by itself cannot be told


_JEST = Tool(
    "jest",
    _SCRIPTS,
    "--listTests --showConfig --clearCache --init --watch --watchAll",
    "-t --testNamePattern --testPathPattern --testPathPatterns -o --onlyChanged -f --onlyFailures --shard "
    "--changedSince --findRelatedTests --testPathIgnorePatterns --selectProjects",
    "-c --config --outputFile --reporters --rootDir --coverageDirectory -w --maxWorkers",
)
_PYTEST = Tool(
    "pytest",
    _PYTHON,
    "--collect-only --collectonly --co --fixtures --fixtures-per-test --markers --setup-plan --setup-only "
    "--cache-show -V",
    "-k -m --lf --last-failed --sw --stepwise --deselect --ignore --ignore-glob --testmon --pyargs",
    "-c -p -o -W -n -r --rootdir --confcutdir --basetemp --junitxml --junit-xml --cov --cov-config "
    "--cov-report --tb --maxfail --durations --log-file --dist --timeout --import-mode --color",
)
_MAVEN = Tool("mvn", _JVM, "-DskipTests -Dmaven.test.skip -v", "-Dtest -pl --projects", "-f --file -s -P")
_GRADLE = Tool("gradle", _JVM, "--dry-run -m -x --exclude-task", "--tests", "-p -b")
_GO = Tool(
    "go test", r"[^/]*_test\.go", "-list -c -n", "-run -skip", "-coverprofile -o -tags -count -timeout"
)
_LINTERS = (
    "ruff mypy pyright flake8 pylint black isort eslint tsc prettier biome oxlint golangci-lint staticcheck "
    "rubocop phpstan shellcheck lint-imports ktlint swiftlint clang-tidy"
)
# By the command's first words.
_TOOLS = {
    "pytest": _PYTEST,
    "py.test": _PYTEST,
    "unittest": Tool("unittest", r"test[^/]*\.py", "", "-k -p --pattern -s --start-directory", "-t"),
    "tox": Tool("tox", _PYTHON, "-l -a --listenvs --notest --showconfig list config", "-e -m -f", "-c"),
    "nox": Tool("nox", _PYTHON, "-l --list --install-only", "-s -k -t --session --sessions", "-f"),
    "jest": _JEST,
    "vitest": _JEST._replace(name="vitest", idle="list bench watch --watch init"),
    "mocha": Tool(
        "mocha", rf"({_SCRIPTS}|test/[^/]*\.[cm]?js)", "--dry-run --watch", "-g --grep -f", "-r -R"
    ),
    "ava": Tool("ava", _SCRIPTS, "--watch", "-m --match"),
    "playwright test": Tool("playwright test", "(?!)", "--list", "-g --grep"),
    "node --test": Tool(
        "node --test",
        _SCRIPTS,
        "--watch",
        "--test-name-pattern --test-skip-pattern --test-only",
        "--import -r",
    ),
    "deno test": Tool("deno test", r"[^/]*[._]test\.[jt]sx?", "--no-run", "--filter"),
    "bun test": _JEST._replace(name="bun test"),
    **{f"{name} test": _JEST._replace(name=f"{name} test") for name in ("npm", "pnpm", "yarn")},
    "go test": _GO,
    "gotestsum": _GO._replace(name="gotestsum", valued=f"{_GO.valued} --junitfile --jsonfile --format -f"),
    "cargo test": Tool("cargo test", r"tests/[^/]*\.rs", "--no-run --list", "-p --test --lib --doc --bin"),
    "cargo nextest run": Tool("cargo nextest", r"tests/[^/]*\.rs", "--no-run", "-p -E --test --lib"),
    "dotnet test": Tool("dotnet test", r"[^/]*Tests?\.cs", "--list-tests -t", "--filter", "-c --logger"),
    "rspec": Tool("rspec", r"[^/]*_spec\.rb", "--dry-run --init", "-e -t --tag --only-failures", "-f -o -r"),
    "rake test": Tool("rake test", r"[^/]*_test\.rb", "-n --dry-run"),
    "rails test": Tool("rails test", r"[^/]*_test\.rb", "", "-n --name"),
    "phpunit": Tool("phpunit", r"[^/]*Test\.php", "--list-tests", "--filter --group --testsuite", "-c"),
    "mix test": Tool("mix test", r"[^/]*_test\.exs", "", "--only --exclude --failed --stale"),
    "swift test": Tool("swift test", r"Tests/.*Tests\.swift", "--list-tests -l list", "--filter --skip"),
    **{
        f"{name} test": Tool(f"{name} test", r"[^/]*_test\.dart", "", "-n -N -t")
        for name in ("dart", "flutter")
    },
    "sbt test": Tool("sbt test", _JVM),
    "ctest": Tool("ctest", "(?!)", "-N --show-only"),
    **{f"make {goal}": Tool(f"make {goal}", "Makefile", "-n --dry-run") for goal in ("test", "check")},
    **{name: Tool(name, valued="-c --config --config-file") for name in _LINTERS.split()},
    **{name: Tool(name) for name in ("go vet", "cargo clippy", "npm lint", "pnpm lint", "yarn lint")},
}
# Build tools run tests when one of their goals says so, wherever it stands.
_BY_GOAL = {
    **dict.fromkeys(("mvn", "mvnw"), (_MAVEN, ("test", "verify"))),
    **dict.fromkeys(("gradle", "gradlew"), (_GRADLE, ("test", "check"))),
}
# The words that start another command, and their own flags that take a value.
_WRAPPERS = {
    "env": "-u",
    "time": "-f -o",
    "nice": "-n",
    "nohup": "",
    "exec": "",
    "timeout": "-s -k --signal --kill-after",
    "xvfb-run": "-s -n",
    "uv run": "--with --with-requirements --python -p --extra --group --package --env-file",
    "uvx": "--with --from --python -p",
    "coverage run": "--source --rcfile --include --omit --data-file --context --concurrency",
    "npx": "-p --package",
    "bunx": "",
    "cross-env": "",
    "c8": "-r --reporter -o",
    "nyc": "-r --reporter",
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "pixi run"), ""),
    **dict.fromkeys(("conda run", "micromamba run"), "-n --name -p --prefix"),
    **dict.fromkeys(("npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "bundle exec"), ""),
}
_INTERPRETERS = ("python", "node", "tsx", "bun", "sh", "bash", "zsh", "bats", "ruby", "perl", "php", "lua")
# The tools of which `kg run --coverage` gets per-test proof.
MEASURABLE = ("pytest", "vitest", "jest", "node --test", "go test")
NEVER_STARTED = (126, 127)  # a shell's statuses for a command that it could not run, or find
_ALWAYS_IDLE = ("-h", "--help", "--version")


def recognise(argv: Sequence[str]) -> Recognised | None:
    """The test runner or linter that a command starts.

    None for any other command. `KG_VERIFIER_RE` is searched for in the words joined by spaces.
    """
    words = unwrapped(argv)
    if not words:
        return None
    named = [_program(words[0]), *words[1:]]
    for length in (3, 2, 1):
        if tool := _TOOLS.get(" ".join(named[:length])):
            return _read(tool, words[length:])
    if named[0] in ("node", "tsx") and "--test" in words:
        return _read(_TOOLS["node --test"], words[1:])
    if named[0] == "node" and (at := _past_flags(words, 1, "-r --require --import")) < len(words):
        program = re.search(r"node_modules/(?:.*/)?(jest|vitest)(\.m?js)?$", words[at])
        if program:
            return _read(_TOOLS[program[1]], words[at + 1 :])
    if named[0] in _BY_GOAL:
        tool, goals = _BY_GOAL[named[0]]
        if any(word in goals for word in words):
            return _read(tool, [word for word in words[1:] if word not in (*goals, "clean")])
    if _is_users_verifier(argv) or _is_users_verifier(words):
        return _read_unknown(words)
    return None


def as_runner(argv: Sequence[str]) -> Recognised:
    """Any command, read as a test runner.

    For a command that the user says runs tests. Its status speaks only of a file that it runs.
    """
    if found := recognise(argv):
        return found
    words = unwrapped(argv) or argv
    found = _read_unknown(words)
    if found.name in _INTERPRETERS:  # of the files that it is given, only the first is run
        scripts = [
            word for word in found.operands[:1] if word != words[0] and not {"-m", "-c", "-e"} & set(words)
        ]
        # Run by itself, a file of pytest's defines its tests and runs none.
        return found._replace(
            operands=tuple(word for word in scripts if not re.search(f"(^|/){_PYTHON}$", word))
        )
    return found._replace(operands=tuple(word for word in found.operands if word == words[0]))


def is_test_file(path: str) -> bool:
    """By the conventions of any runner."""
    return re.search(_TEST_FILE, path) is not None


def is_conftest(path: str) -> bool:
    return path.rpartition("/")[2] == "conftest.py"


def is_test_support(path: str) -> bool:
    """A test file, or one that only sets tests up."""
    return is_test_file(path) or is_conftest(path)


def _read_unknown(words: Sequence[str]) -> Recognised:
    found = _read(Tool(_program(words[0]) or "command", "(?!)"), words[1:])
    return found._replace(operands=(*found.operands, words[0])) if "/" in words[0] else found


def unwrapped(argv: Sequence[str]) -> list[str]:
    """The command that the wrappers start: `pytest -q` for `CI=1 uv run python -m pytest -q`."""
    words = list(argv)
    start = 0
    while start < len(words):
        program, following = _program(words[start]), "".join(words[start + 1 : start + 2])
        if re.match(r"[A-Za-z_]\w*=", words[start]):
            start += 1
        elif f"{program} {following}" in _WRAPPERS:
            start = _past_flags(words, start + 2, _WRAPPERS[f"{program} {following}"])
        elif program in _WRAPPERS:
            start = _past_flags(words, start + 1, _WRAPPERS[program]) + (program == "timeout")
        elif program == "python" and (module := _module_at(words, start + 1)):
            start = module
        elif program in ("npm", "pnpm", "yarn"):
            return _package_script(program, words[start + 1 :])
        else:
            break
    return words[start:]


def _program(word: str) -> str:
    name = re.sub(r"\.(exe|cmd|bat)$", "", word.replace("\\", "/").rpartition("/")[2])
    return "python" if re.fullmatch(r"(python|pypy)[\d.]*|py", name) else name


def _past_flags(words: Sequence[str], position: int, valued: str) -> int:
    while position < len(words) and words[position].startswith("-"):
        position += 2 if words[position] in valued.split() else 1
    return position


def _module_at(words: list[str], position: int) -> int:
    """Where the module of `python -m MODULE` stands, or 0."""
    while position < len(words) and words[position].startswith("-") and words[position] != "-c":
        if words[position] == "-m":
            return position + 1
        if words[position].startswith("-m"):
            words[position] = words[position][2:]
            return position
        position += 2 if words[position] in ("-W", "-X") else 1
    return 0


def _package_script(manager: str, words: Sequence[str]) -> list[str]:
    position = _past_flags(words, 0, "")
    if "".join(words[position : position + 1]) in ("run", "run-script"):
        position = _past_flags(words, position + 1, "")
    script, *rest = words[position:] or [""]
    kind = "test" if script == "t" else script.partition(":")[0]
    if kind in ("test", "lint"):
        # A script such as `test:unit` runs only a part of the suite, as a shard does.
        return [manager, kind, *rest, "--shard="] if ":" in script else [manager, kind, *rest]
    return [script, *rest] if manager != "npm" and script in _TOOLS else [manager, *words]


def _read(tool: Tool, words: Sequence[str]) -> Recognised:
    idle, filters = {*tool.idle.split(), *_ALWAYS_IDLE}, set(tool.filters.split())
    switches = {"--lf", "--last-failed", "--sw", "--stepwise", "--testmon", "--pyargs", "--lib", "--failed"}
    valued = {*tool.valued.split(), *(filters - switches)}
    runs_tests, test_files, operands = bool(tool.test_files), tool.test_files, []
    remaining = iter(words)
    for word in remaining:
        flag = word.partition("=")[0]
        if flag in idle:
            runs_tests = False
        elif flag in filters or (not word.startswith("--") and word[:2] in filters):
            test_files = ""
        elif not word.startswith("-") and word not in ("run", "discover", "check"):
            operands.append(word)
        if word in valued:
            next(remaining, None)
    return Recognised(tool.name, runs_tests, tuple(operands), test_files if runs_tests else "")


def _is_users_verifier(words: Sequence[str]) -> bool:
    pattern = os.environ.get("KG_VERIFIER_RE")
    try:
        return bool(pattern and re.search(pattern, " ".join(words)))
    except re.error:
        return False  # hooks fail open
