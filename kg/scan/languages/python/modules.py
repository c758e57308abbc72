"""Which file an import names. No code is run, so the import path is worked out from the tree."""

from kg.scan.languages.python import packages
from kg.scan.languages.python.terms import SCRIPT
from kg.scan.languages.python.values import MODULE, NAMESPACE, OUTSIDE, Value
from kg.scan.project import Project, folders_above, in_folder

# What a manifest puts in its outline: its project's name, and its import roots from its own folder.
PROJECT_NAME = "python:name"
PROJECT_ROOTS = "python:roots"

MANIFESTS = ("pyproject.toml", "setup.cfg", "setup.py")
_APPLICATION_SIGNS = ("requirements.txt", "Pipfile", "manage.py")
_SAMPLE_FOLDERS = frozenset({"test", "tests", "testing", "testdata", "fixtures", "docs", "examples"})
_NOT_SHIPPED = _SAMPLE_FOLDERS | {"setup", "conftest"}
_ENDINGS = ("/__init__.py", ".py", "/__init__.pyi", ".pyi", ".pyw")


def package_key(name: str) -> str:
    return f"python:{name}"


def _folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def _is_folders_namesake(path: str, name: str) -> bool:
    return f"/{path}".endswith(f"/{name}/{name}.py")


class Modules:
    def __init__(self, project: Project) -> None:
        self._project = project

    def find(self, importer: str, dotted: str) -> Value | None:
        """A module, a namespace or an outside name; None for local code that is not there."""
        name = dotted.lstrip(".")
        parts = name.split(".") if name else []
        if name != dotted:
            found = self._package_above(importer, len(dotted) - len(name))
        elif parts:
            found = self._top(importer, top := parts.pop(0))
            # `shop.till` cannot run through `shop/shop.py`, so it starts at the folder.
            if parts and _is_folders_namesake(found.path, top):
                found = self._package_above(found.path, 1)
            elif parts and found.kind == OUTSIDE and _is_folders_namesake(importer, top):
                is_known = packages.is_always_standard(top) or packages.is_known(top, self._project)
                found = found if is_known else self._package_above(importer, 1)
        else:
            return None
        for part in parts:
            found = found and self.child(found, part)
        return found

    def holder(self, importer: str, dotted: str) -> Value | None:
        """The plain module that a longer name runs through, as `six.moves.urllib` does through `six.py`."""
        while (dotted := dotted.rpartition(".")[0]).strip("."):
            if found := self.find(importer, dotted):
                is_plain = found.kind == MODULE and "/__init__." not in f"/{found.path}"
                return found if is_plain and not _is_folders_namesake(found.path, dotted) else None
        return None

    def child(self, parent: Value, name: str) -> Value | None:
        if parent.kind == OUTSIDE:
            return Value(OUTSIDE, name=f"{parent.name}.{name}")
        return self._project.memo(("python child", parent, name), lambda: self._child(parent, name), None)

    def _child(self, parent: Value, name: str) -> Value | None:
        if parent.kind == MODULE:
            folder, _, file = parent.path.rpartition("/")
            return self._among([folder], name, "") if file.startswith("__init__.") else None
        dotted = parent.name and f"{parent.name}.{name}"
        found = self._among(parent.parts, name, dotted)
        if found or not dotted:
            return found
        # A folder may only share its name with a package, as `docker/` and `redis/` often do.
        if packages.is_known(dotted, self._project) or not any(map(self._has_code, parent.parts)):
            return Value(OUTSIDE, name=dotted)
        return None

    def is_outside(self, namespace: Value) -> bool:
        """Whether a plain `import` of a folder's name means a package of that name."""
        name = namespace.name
        return bool(name) and (packages.is_known(name, self._project) or not self._holds_code(namespace))

    def _holds_code(self, namespace: Value) -> bool:
        return any(map(self._has_code, namespace.parts))

    def _has_code(self, folder: str) -> bool:
        return any(path.endswith(".py") for path in self._project.files_in(folder))

    def _module_in(self, folder: str, name: str) -> Value | None:
        base = in_folder(folder, name)
        return next(
            (Value(MODULE, base + end) for end in _ENDINGS if self._project.has_file(base + end)), None
        )

    def _among(self, folders: list[str], name: str, dotted: str) -> Value | None:
        """As Python searches a path: the first module, or else a namespace of every folder so named."""
        for folder in folders:
            if found := self._module_in(folder, name):
                return found
        portions = tuple(
            path for folder in folders if self._project.has_folder(path := in_folder(folder, name))
        )
        return Value(NAMESPACE, name=dotted, parts=portions) if portions else None

    def _package_above(self, importer: str, levels: int) -> Value | None:
        folders = list(folders_above(importer))
        if levels > len(folders):
            return None
        folder = folders[levels - 1]
        return self._module_in(folder, "__init__") or Value(NAMESPACE, parts=(folder,))

    def _is_package(self, folder: str) -> bool:
        return bool(folder) and self._project.has_file(f"{folder}/__init__.py")

    def _is_copied_package(self) -> bool:
        """Whether the root is a package and nothing else, so that its modules hide no outside ones."""
        runs_here = any(map(self._project.has_file, (*MANIFESTS, *_APPLICATION_SIGNS)))
        return bool(self._project.root_package()) and not runs_here

    def _top(self, importer: str, name: str) -> Value:
        folder = _folder_of(importer)
        if self._runs_from_its_folder(importer, name) and (sibling := self._sibling(importer, name)):
            return sibling
        found = self._project.memo(("python top", folder, name), lambda: self._search(folder, name), None)
        if found is None or (found.path == importer and not f"/{importer}".endswith("/__init__.py")):
            found = Value(OUTSIDE, name=name)
        return found

    def _runs_from_its_folder(self, importer: str, name: str) -> bool:
        """Whether the importer's folder is on its path: it is a script, or a test outside any package."""
        folder, _, file = importer.rpartition("/")
        if file.startswith(("test_", "conftest.")) or file.endswith("_test.py"):
            return not packages.is_always_standard(name) and not self._is_package(folder)
        return bool(self._project.entry(importer, SCRIPT))

    def _sibling(self, script: str, name: str) -> Value | None:
        """The module beside a script, which comes first on its path but hides no package."""
        folder = _folder_of(script)
        is_own_name = folder.rpartition("/")[2] == name
        if self._inside_package(folder) and (is_own_name or packages.is_known(name, self._project)):
            return None
        found = self._module_in(folder, name)
        return found if found and found.path != script else None

    def _inside_package(self, folder: str) -> bool:
        return any(map(self._is_package, folders_above(f"{folder}/")))

    def _search(self, folder: str, name: str) -> Value | None:
        if packages.is_always_standard(name):
            return None if folder or self._is_copied_package() else self._module_in("", name)
        known = packages.is_known(name, self._project)
        roots = self._project.memo(
            ("python roots", folder, known), lambda: self._roots(folder, known), list[str]()
        )
        if known and (root := self._root_of_own_package(folder, name)):
            roots = [root, *roots]
        near = self._among(roots, name, name)
        if near and near.kind == MODULE:
            return near
        if name == self._project.root_package() and not (near and self._holds_code(near)):
            return self._module_in("", "__init__")
        far = self._in_other_projects(name, known)
        modules = [value for value in far if value.kind == MODULE]
        if modules and not (near and self._holds_code(near)):
            return _nearest(modules, folder) or Value(NAMESPACE, parts=())
        portions = [
            part for value in (near, *far) if value and value.kind == NAMESPACE for part in value.parts
        ]
        return Value(NAMESPACE, name=name, parts=tuple(dict.fromkeys(portions))) if portions else None

    def _root_of_own_package(self, folder: str, name: str) -> str:
        """The folder above the importer's top-level package, if that has this name."""
        tops = (above for above in reversed(list(folders_above(f"{folder}/"))) if self._is_package(above))
        root, _, top = next(tops, "").rpartition("/")
        return root if top == name else ""

    def _roots(self, folder: str, stated_only: bool) -> list[str]:
        """Where a file in this folder may import from, nearest first.

        A root that only the layout suggests cannot hide a package that is declared or well known.
        """
        roots, holds_top_level = [], True
        for above in folders_above(f"{folder}/"):
            is_package = self._is_package(above)
            if not above and stated_only and self._is_copied_package():
                break
            if not above or self._is_project(above) or (not is_package and self._is_application(above)):
                roots += self._project_roots(above)
            elif not stated_only and not is_package and (holds_top_level or not self._inside_package(above)):
                roots += [above, *self._source_folder(above)]
            holds_top_level = is_package
        return list(dict.fromkeys(roots))

    def _is_project(self, folder: str) -> bool:
        names = (
            MANIFESTS[:2] if self._is_package(folder) else MANIFESTS
        )  # a package may have a `setup` module
        return any(self._project.has_file(in_folder(folder, name)) for name in names)

    def _is_application(self, folder: str) -> bool:
        return any(self._project.has_file(f"{folder}/{name}") for name in _APPLICATION_SIGNS)

    def _source_folder(self, folder: str) -> list[str]:
        path = in_folder(folder, "src")
        return [path] if self._project.has_folder(path) and not self._is_package(path) else []

    def _project_roots(self, folder: str) -> list[str]:
        stated = [root for roots in self._stated(folder, PROJECT_ROOTS) for root in roots]
        return [*(in_folder(folder, root) for root in stated), *self._source_folder(folder), folder]

    def shipped_by(self, folder: str) -> dict[str, str]:
        """The dotted name of each module that the project in a folder would install, by its file."""
        roots, found = sorted(self._project_roots(folder), key=len, reverse=True), {}
        for path in self._project.all_files():
            root = next((root for root in roots if not root or path.startswith(f"{root}/")), None)
            ending = next(filter(path.endswith, _ENDINGS), None)
            if root is not None and ending:
                parts = path[len(root) : -len(ending)].lstrip("/").split("/")
                nearest = next(filter(self._is_project, folders_above(path)), folder)
                if nearest == folder and all(map(str.isidentifier, parts)) and parts[0] not in _NOT_SHIPPED:
                    found[path] = ".".join(parts)
        return found

    def _stated(self, folder: str, key: str) -> list[str]:
        return [entry for name in MANIFESTS if (entry := self._project.entry(in_folder(folder, name), key))]

    def _in_other_projects(self, name: str, known: bool) -> list[Value]:
        """Top-level code elsewhere in the tree. A known package's name must also be its project's name."""
        return self._project.memo(("python far", name), lambda: self._search_projects(name, known), [])

    def _search_projects(self, name: str, known: bool) -> list[Value]:
        found = []
        projects: list[tuple[str, list[str]]] = self._project.memo(("python projects",), self._projects, [])
        for folder, roots in projects:
            value = self._among(roots, name, name)
            if value and (not known or value.kind == NAMESPACE or self._is_named_for(folder, name)):
                found.append(value)
        if not known and not any(value.kind == MODULE for value in found):
            for path in self._project.declaring(package_key(name)):
                root = _folder_of(_folder_of(path))
                if _SAMPLE_FOLDERS.isdisjoint(root.split("/")) and not self._inside_package(root):
                    found.append(Value(MODULE, path))
        return list(dict.fromkeys(found))

    def _projects(self) -> list[tuple[str, list[str]]]:
        folders = {_folder_of(path) for name in MANIFESTS for path in self._project.files_named(name)}
        return [
            (folder, self._project_roots(folder)) for folder in sorted(folders) if self._is_project(folder)
        ]

    def _is_named_for(self, folder: str, name: str) -> bool:
        names = self._stated(folder, PROJECT_NAME) or [folder.rpartition("/")[2]]
        return packages.distribution(name, self._project) in map(packages.normalised, names)


def _nearest(modules: list[Value], folder: str) -> Value | None:
    """The one module that shares the most folders with the importer; None on a tie."""
    for above in folders_above(f"{folder}/"):
        if inside := [module for module in modules if not above or module.path.startswith(f"{above}/")]:
            return inside[0] if len(inside) == 1 else None
    return None
