"""How a project is run and tested, as far as its manifests and names tell. Nothing here is executed."""

import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from kg.answers.sources import text_of
from kg.checkout.formats import load_json, load_toml
from kg.checkout.text import Unreadable
from kg.code_graph import entities, facts
from kg.model import names
from kg.model.words import counted
from kg.scan.manifests.declared import table
from kg.store.workspace import Workspace

# A file's name, what it must hold, and the command.
_TEST_COMMANDS = (
    ("Makefile", r"(?m)^test\s*:", "make test"),
    ("justfile", r"(?m)^test\b", "just test"),
    ("package.json", r'"test"\s*:\s*"(?!echo )', "{node} test"),
    ("pyproject.toml", r"\bpytest\b", "pytest"),
    ("pytest.ini", "", "pytest"),
    ("setup.cfg", r"\bpytest\b", "pytest"),
    ("tox.ini", r"\bpytest\b", "pytest"),
    ("conftest.py", "", "pytest"),
    ("tests/conftest.py", "", "pytest"),
    ("tests/runtests.py", "", "python tests/runtests.py"),
    ("manage.py", "django", "python manage.py test"),
    ("go.mod", "", "go test ./..."),
    ("Cargo.toml", "", "cargo test"),
    ("pom.xml", "", "mvn test"),
    ("gradlew", "", "./gradlew test"),
    ("build.sbt", "", "sbt test"),
    ("mix.exs", "", "mix test"),
    ("composer.json", "phpunit", "vendor/bin/phpunit"),
    (".rspec", "", "bundle exec rspec"),
    ("Rakefile", r"TestTask|load_tasks", "bundle exec rake test"),
    ("pubspec.yaml", r"(?m)^\s+test:", "dart test"),
    ("pubspec.yaml", "flutter_test", "flutter test"),
    ("Package.swift", "testTarget", "swift test"),
    ("CMakeLists.txt", r"enable_testing|CTest", "ctest"),
)
_BY_ANY_FILE = ((r"[^/]*\.slnx?", "dotnet test"), (r"(.*/)?test_[^/]*\.py", "pytest"))
_NODE_LOCKS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_MAIN = r"::main$|\.(java|kt|scala|cs)::"  # elsewhere, a method of that name is like any other
_SCRIPTS = ("__main__.py", "manage.py", "Program.cs", "config.ru")


class EntryPoint(NamedTuple):
    name: str
    why: str


def commands_to_test(workspace: Workspace, folder: str, paths: Collection[str]) -> list[str]:
    """Those of the nearest folder that has any, from `folder` up. `paths` holds every listed file."""
    node = next((tool for lock, tool in _NODE_LOCKS.items() if lock in paths), "npm")
    found = [
        command.format(node=node)
        for name, sign, command in _TEST_COMMANDS
        if folder + name in paths and re.search(sign, text_of(workspace, folder + name))
    ]
    if folder:
        above = posixpath.join(posixpath.dirname(folder[:-1]), "")
        here = [f"cd {shlex.quote(folder[:-1])} && {command}" for command in dict.fromkeys(found)]
        return here or commands_to_test(workspace, above, paths)
    guessed = (command for sign, command in _BY_ANY_FILE if any(re.fullmatch(sign, path) for path in paths))
    return list(dict.fromkeys(found or guessed))


def entry_points(
    workspace: Workspace, paths: Collection[str], is_code: Callable[[str], bool]
) -> list[EntryPoint]:
    """Declared commands, then mains, then the files with most routes. `is_code` says which files count."""
    state = workspace.store
    shallow_first = sorted(filter(is_code, paths), key=lambda path: (path.count("/"), path))
    found = [entry for path in shallow_first for entry in _declared(workspace, path)]
    mains = [name for spelled in ("main", "Main") for name in entities.symbols_called(state, spelled)]
    found += [
        EntryPoint(name, "main")
        for name in sorted(mains, key=lambda name: (name.count("/"), name))
        if is_code(names.file_of(name)) and re.search(_MAIN, name)
    ]
    found += [EntryPoint(path, "script") for path in shallow_first if posixpath.basename(path) in _SCRIPTS]
    handling = facts.matching(state, None, ["realizes"], entities.routes(state))
    routes = Counter(filter(is_code, (names.file_of(fact.subject) for fact in handling)))
    return found + [EntryPoint(path, counted(count, "route")) for path, count in routes.most_common()]


def _declared(workspace: Workspace, path: str) -> Iterator[EntryPoint]:
    folder, name = posixpath.split(path)
    with suppress(Unreadable):  # the scan has reported it
        if name == "pyproject.toml":
            data = load_toml(text_of(workspace, path))
            scripts = table(data, "project", "scripts") | table(data, "tool", "poetry", "scripts")
            yield from (EntryPoint(str(target), f"command {command}") for command, target in scripts.items())
        elif name == "package.json" and isinstance(data := load_json(text_of(workspace, path)), dict):
            targets = {f"command {command}": target for command, target in table(data, "bin").items()}
            for why, target in (targets | {"command": data.get("bin"), "main": data.get("main")}).items():
                if isinstance(target, str):
                    yield EntryPoint(posixpath.normpath(posixpath.join(folder, target)), why)
