"""Python's dotted module names, with import-linter's wildcards, as patterns of paths."""

import re
from collections.abc import Callable, Sequence

from kg.model import names
from kg.model.patterns import Pattern
from kg.rules.adopt.conversion import Inconvertible


def contains(outer: str, inner: str) -> bool:
    return f"{inner}.".startswith(f"{outer}.")


class Modules:
    """The modules of some root packages."""

    def __init__(
        self, roots: Sequence[str], folder: str, files: Sequence[str], distribution: Callable[[str], str]
    ) -> None:
        self._distribution = distribution
        self._files = [path for path in files if path.endswith(".py")]
        self._bases = {root: base for root in roots if (base := self._base_of(root, folder)) is not None}
        self.roots = roots
        self._paths: dict[str, str] = {}  # a package's ends in `/`
        for root, base in self._bases.items():
            for path in self._files:
                parts = path.removeprefix(base).removesuffix(".py").split("/")
                if path.startswith(base) and contains(root, ".".join(parts)):
                    if parts[-1] != "__init__":
                        self._paths.setdefault(".".join(parts), path)
                    for end in range(root.count(".") + 1, len(parts)):
                        self._paths[".".join(parts[:end])] = f"{base}{'/'.join(parts[:end])}/"

    def _base_of(self, root: str, folder: str) -> str | None:
        """The folder from which a root package is imported: the nearest to the config that holds it."""
        package, here = f"/{root.replace('.', '/')}/", f"{folder}/" if folder else ""
        bases = {path[: f"/{path}".index(package)] for path in self._files if package in f"/{path}"}
        ranks = {
            base: (not base.startswith(here), base.count("/"), not base.endswith("src/"), base)
            for base in bases
        }
        return min(ranks, key=ranks.__getitem__, default=None)

    def is_local(self, expression: str) -> bool:
        return expression.startswith("*") or any(contains(root, expression) for root in self.roots)

    def outside(self, module: str) -> str:
        """The pattern for a module's package, or for a module of the standard library."""
        name = self._distribution(module)
        return f"pkg:pypi/{name}" if name else names.standard(module).name

    def exists(self, module: str) -> bool:
        return module in self._paths

    def paths_at(self, stem: str) -> list[str]:
        """A module's file or folder, from its path with no ending; both if it is not there yet."""
        paths = [f"{stem}.py", f"{stem}/"]
        return [path for path in paths if path in self._paths.values()] or paths

    def matching(self, expression: str) -> list[str]:
        """`*` stands for one part of a name, and `**` for one or more."""
        if "*" not in expression:
            found = [expression] if self.exists(expression) else []
        else:
            wild = {"*": r"[^.]+", "**": r".+"}
            if expression.count("**") > 3:
                raise Inconvertible(f"`{expression}` has more than three `**`")
            regex = re.compile(r"\.".join(wild.get(part, re.escape(part)) for part in expression.split(".")))
            found = sorted(filter(regex.fullmatch, self._paths))
        if not found and "*" not in expression:
            raise Inconvertible(f"the repository has no module `{expression}`")
        return found

    def path(self, module: str, *, whole: bool = True) -> str:
        """A package with all in it, or without `whole` its `__init__.py` alone."""
        path = self._paths[module]
        if not path.endswith("/"):
            return path
        return f"{path}__init__.py" if not whole else path if path.count("/") == 1 else path[:-1]

    def globs(self, expression: str, *, whole: bool) -> list[str]:
        """Patterns that will also cover the modules that are added later."""
        if "*" not in expression:
            return [self.path(module, whole=whole) for module in self.matching(expression)]
        stem = expression.replace("**", "**/*").replace(".", "/")
        bases = [
            base for root, base in self._bases.items() if expression[0] == "*" or contains(root, expression)
        ]
        endings = (".py",) if expression.endswith("**") else (".py", "/**/*.py" if whole else "/__init__.py")
        globs = [
            f"{base or ('' if '/' in stem else './')}{stem}{ending}"
            for base in dict.fromkeys(bases)
            for ending in endings
        ]
        return [glob for glob in globs if self._covered([glob])] or globs[:1]

    def patterns(self, expressions: Sequence[str], *, whole: bool) -> list[str]:
        """As `globs`, less what a glob covers and its wildcard does not, such as a parent's `__init__.py`."""
        globs = [glob for expression in expressions for glob in self.globs(expression, whole=whole)]
        if not any("*" in glob for glob in globs):
            return globs
        meant = [
            self.path(module, whole=whole)
            for expression in expressions
            for module in self.matching(expression)
        ]
        return globs + [f"!{path}" for path in sorted(self._covered(globs) - self._covered(meant))]

    def _covered(self, patterns: Sequence[str]) -> set[str]:
        tests = [Pattern(text, lambda path: True).covers for text in patterns]
        return {path for path in self._files if any(covers(path) for covers in tests)}
