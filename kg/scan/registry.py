"""Which reader takes which file. A reader's module is imported when a file first needs it."""

import importlib
import os
import zlib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple, Protocol, cast

from kg.model import limits
from kg.scan.project import Project
from kg.scan.reader import Edge, Parsed


class Reader(Protocol):
    """Reads one sort of file. For comments, it has `grammar(path)` or `without_comments(path, text)`."""

    def parse(self, path: str, text: str) -> Parsed:
        """Reads one file alone. Raises `Unreadable` to have it skipped with a reason."""

    def link(self, path: str, references: Any, project: Project) -> Iterable[Edge]: ...


class Entry(NamedTuple):
    """`files` holds, in lower case, whole names, `*.suffix`, and globs on the name or on `folder/name`."""

    name: str
    module: str
    files: str
    shebangs: str = ""


# A whole name wins over a glob, and a glob over a suffix, unless the glob leaves the suffix open.
READERS: tuple[Entry, ...] = (
    Entry("python", "languages.python", "*.py *.pyi *.pyw", "python"),
    Entry("notebook", "languages.python.notebook", "*.ipynb"),
    Entry("pyproject", "manifests.pyproject", "pyproject.toml"),
    Entry("setup.cfg", "manifests.setup_cfg", "setup.cfg"),
    Entry("pipfile", "manifests.pipfile", "pipfile"),
    Entry(
        "requirements",
        "manifests.requirements",
        "requirements*.txt *[-_.]requirements.txt requirements/*.txt requirements*.in requirements/*.in",
    ),
    Entry("javascript", "languages.javascript", "*.js *.jsx *.mjs *.cjs", "node nodejs bun"),
    Entry("typescript", "languages.javascript", "*.ts *.tsx *.mts *.cts"),
    Entry("vue", "languages.javascript", "*.vue"),
    Entry("svelte", "languages.javascript", "*.svelte"),
    Entry("astro", "languages.javascript", "*.astro"),
    Entry("npm", "manifests.npm", "package.json"),
    Entry("pnpm", "manifests.pnpm", "pnpm-workspace.yaml"),
    Entry(
        "tsconfig",
        "manifests.tsconfig",
        "*tsconfig*.json jsconfig*.json *tsconfig*/*.json typescript-config/*.json",
    ),
    Entry("go", "languages.go", "*.go"),
    Entry("go.mod", "manifests.gomod", "go.mod go.work"),
    Entry("rust", "languages.rust", "*.rs"),
    Entry("cargo", "manifests.cargo", "cargo.toml"),
    Entry("java", "languages.java", "*.java"),
    Entry("kotlin", "languages.kotlin", "*.kt *.kts"),
    Entry("scala", "languages.scala", "*.scala *.sc"),
    Entry("maven", "manifests.maven", "pom.xml"),
    Entry("gradle", "manifests.gradle", "*.gradle *.gradle.kts"),
    Entry("gradle-catalog", "manifests.gradle_catalog", "*.versions.toml"),
    Entry("sbt", "manifests.sbt", "*.sbt"),
    Entry("csharp", "languages.csharp", "*.cs"),
    Entry("msbuild", "manifests.msbuild", "*.csproj directory.*.props directory.*.targets packages.config"),
    Entry("swift", "languages.swift", "*.swift"),
    Entry("swift-package", "manifests.swift_package", "package.swift package@swift-*.swift"),
    Entry("c", "languages.c", "*.c *.h"),
    Entry("cpp", "languages.c", "*.cc *.cpp *.cxx *.c++ *.hh *.hpp *.hxx *.h++ *.inl *.ipp *.tpp"),
    Entry("compile-commands", "manifests.compile_commands", "compile_commands.json"),
    Entry("php", "languages.php", "*.php *.phtml", "php"),
    Entry("composer", "manifests.composer", "composer.json composer.lock"),
    Entry("ruby", "languages.ruby", "*.rb *.rake *.ru rakefile", "ruby jruby"),
    Entry("gemfile", "manifests.gemfile", "gemfile gemfile.lock gems.rb *.gemfile *.gemspec"),
    Entry("dart", "languages.dart", "*.dart"),
    Entry("pubspec", "manifests.pubspec", "pubspec.yaml pubspec_overrides.yaml"),
    Entry("elixir", "languages.elixir", "*.ex *.exs", "elixir"),
    Entry("mix", "manifests.mix", "mix.exs mix.lock"),
    Entry("helm", "manifests.helm", "chart.yaml chart.yml"),
    Entry("dockerfile", "operations.dockerfile", "dockerfile containerfile *.dockerfile dockerfile[-_.]*"),
    Entry("compose", "operations.compose", "docker-compose*.y*ml compose.y*ml compose.*.y*ml"),
    Entry("github-actions", "operations.github_actions", ".github/workflows/*.y*ml action.yml action.yaml"),
    Entry("gitlab-ci", "operations.gitlab_ci", "*.gitlab-ci.y*ml .gitlab/ci/*.y*ml .gitlab-ci/*.y*ml"),
    Entry("yaml", "operations.kubernetes", "*.yaml *.yml kustomization"),
    Entry("terraform", "operations.terraform", "*.tf *.tofu"),
    Entry("make", "operations.make", "makefile gnumakefile *.mk"),
    Entry("shell", "operations.shell", "*.sh *.bash", "sh bash dash ash ksh zsh"),
    Entry("codeowners", "operations.codeowners", "codeowners"),
)

_ALSO_READ_BY = (
    "checkout/text.py",
    "checkout/formats.py",
    "model/names.py",
    "model/node_modules.py",
    "model/limits.py",
)
_BY_NAME = {entry.name: entry for entry in READERS}
_BY_PATTERN = {pattern: entry.name for entry in READERS for pattern in entry.files.split()}
_GLOBS = [p for p in _BY_PATTERN if "/" in p or "*" in p[1:] or (p[0] == "*" and p.count(".") != 1)]
_GLOBS_AND_ENDINGS = [(glob, glob.rpartition("*")[2]) for glob in _GLOBS]


def reader_for(path: str, first_line: bytes = b"") -> str:
    """The name of the reader for a file, or "" if it has none."""
    lowered = path.lower()
    name = lowered.rpartition("/")[2]
    if name in _BY_PATTERN:
        return _BY_PATTERN[name]
    by_suffix = _BY_PATTERN.get(f"*.{name.rpartition('.')[2]}", "") if "." in name else ""
    for glob, ending in _GLOBS_AND_ENDINGS:
        if not lowered.endswith(ending):  # spares a hook the cost of compiling the glob
            continue
        if by_suffix and not ending:  # dockerfile.py is Python
            continue
        if fnmatchcase(f"/{lowered}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob):
            return _BY_PATTERN[glob]
    if "." in name:
        return by_suffix
    return _by_shebang(first_line) if first_line.startswith(b"#!") else ""


def _by_shebang(line: bytes) -> str:
    words = (word.rpartition("/")[2] for word in line[2:].decode("latin-1").split())
    program = next((word for word in words if word != "env" and word[:1] != "-" and "=" not in word), "")
    return next(
        (entry.name for entry in READERS if program.rstrip("0123456789.") in entry.shebangs.split()), ""
    )


def most_bytes(path: str) -> int:
    """The size past which a file is skipped. Outputs, or flags for every file, outgrow any source."""
    if path.endswith(".ipynb"):
        return limits.NOTEBOOK_BYTES
    return limits.COMPILE_COMMANDS_BYTES if path.endswith("compile_commands.json") else limits.SOURCE_BYTES


def load(name: str) -> Reader:
    return cast(Reader, importlib.import_module(f"kg.scan.{_BY_NAME[name].module}"))


@cache
def source_hash() -> int:
    """Changes with the code that turns a file into facts, and so tells that cached parses are out of date."""
    scanner = os.path.dirname(__file__)
    paths = [os.path.join(scanner, os.pardir, name) for name in _ALSO_READ_BY]
    for folder, inner, files in os.walk(scanner):
        inner[:] = set(inner) - {"__pycache__"}
        paths += (
            os.path.join(folder, name) for name in files if name.endswith((".py", ".sql", ".toml", ".txt"))
        )
    checksum = 0
    for path in sorted(paths):
        with open(path, "rb", buffering=0) as stream:
            checksum = zlib.crc32(stream.readall(), checksum)
    return checksum


def is_code(path: str) -> bool:
    """Whether a file is named as program code, and not as a manifest or an operations file."""
    name = reader_for(path)
    return name in _BY_NAME and _BY_NAME[name].module.startswith("languages.")
