"""All that a test's pass rests on: what it ran and read, what that code names, and what its imports ran."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property

from kg.code_graph import entities
from kg.code_graph.traversal import reach
from kg.model import names
from kg.model.bits import union
from kg.model.test_names import is_script
from kg.oracles.code import Code, is_index

_WORD = re.compile(r"[^\W\d]\w*")
_ATTRIBUTE = re.compile(r"(?<=\.)[^\W\d]\w*")
_CACHES = ("functools.cache", "functools.lru_cache")


class Premises:
    """Works out the texts on which each test's pass rests.

    Sets of texts are bits, which `bit_of` gives by name. `at_import` names what each file's import ran.
    """

    def __init__(
        self, code: Code, bit_of: Callable[[str], int], at_import: Mapping[str, Iterable[str]]
    ) -> None:
        self._code, self._bit_of, self._at_import = code, bit_of, at_import
        self._of_ran = cache(self._find_for_ran)
        self._of_loading = cache(self._find_for_loading)
        self._of_import = cache(self._find_for_import)
        self._named_by = cache(self._find_named)
        self._behind = cache(self._find_behind)
        self._loaded_with = cache(self._find_loaded)
        self._behind_caches = cache(self._find_behind_caches)

    def of_test(self, file: str, ran: Iterable[str], imported: Iterable[str]) -> int:
        folders = file.split("/")[:-1]
        conftests = ("/".join([*folders[:depth], "conftest.py"]) for depth in range(len(folders) + 1))
        loaded = [file, *imported, *(conftests if file.endswith(".py") else ())]
        return union([*map(self._of_ran, ran), *map(self._of_loading, loaded), self._of_import("")])

    def with_cached(self, functions: Iterable[str]) -> set[str]:
        """The functions, and those whose results they may have had from a cache that another test filled."""
        return set(functions).union(*map(self._behind_caches, functions))

    def values_behind(self, function: str) -> list[str]:
        """The variables and fields that a function reads, and those that they are made from."""

        def values(name: str) -> Iterator[str]:
            symbols = filter(None, map(self._code.symbol, self._named_by(name)))
            return (symbol.name for symbol in symbols if symbol.form in names.VALUE_FORMS)

        return list(reach([function], values).distance)[1:] if self._code.symbol(function) else []

    def _find_behind_caches(self, function: str) -> Iterable[str]:
        cached = [name for name in self._callees(function) if any(o in _CACHES for o in self._objects(name))]
        return reach(cached, self._callees).distance

    def _objects(self, function: str) -> list[str]:
        return [site.object for site in self._code[names.file_of(function)].sites.get(function, ())]

    def _callees(self, function: str) -> list[str]:
        return [name for name in self._objects(function) if "::" in name and name in self._code.hashes]

    def _find_for_ran(self, name: str) -> int:
        if "::" not in name:  # a file that was read, or run line by line
            return self._bit_of(name) | self._of_loading(name)
        return self._with_named(name) | self._of_loading(names.file_of(name))

    def _with_named(self, start: str) -> int:
        return union(
            [self._bit_of(self._code.own_or_whole(start)), *map(self._behind, self._named_by(start))]
        )

    def _find_behind(self, start: str) -> int:
        """A function that is only named, and did not run, brings in nothing further."""

        def named(name: str) -> Iterable[str]:
            return () if self._is_function(name) else self._named_by(name)

        return union(self._bit_of(self._code.own_or_whole(name)) for name in reach([start], named).distance)

    def _is_function(self, name: str) -> bool:
        return name in self._code[names.file_of(name)].functions

    def _find_loaded(self, path: str) -> frozenset[str]:
        def imported(file: str) -> Iterator[str]:
            yield from self._code[file].imports
            if file.endswith(".py") and file in self._code.hashes:
                folder = file.removesuffix("/__init__.py").rpartition("/")[0]
                yield f"{folder}/__init__.py"

        return frozenset(name for name in reach([path], imported).distance if name in self._code.hashes)

    def _find_for_loading(self, path: str) -> int:
        return union(map(self._of_import, self._loaded_with(path)))

    def _find_for_import(self, path: str) -> int:
        ran = [name for name in self._at_import.get(path, ()) if name in self._code.hashes]
        read = union(self._bit_of(name) for name in ran if "::" not in name)
        if not path or not self._code.is_scanned(path):
            return read | union(self._with_named(name) for name in ran if "::" in name)
        # pytest calls its hooks between tests, where nothing is traced.
        hooks = [name for name in self._code[path].functions if name.startswith(f"{path}::pytest_")]
        code = [path, *(name for name in ran if "::" in name), *reach(hooks, self._callees).distance]
        return read | union(map(self._with_named, [*code, *self._values_of_whole_modules(path)]))

    def _values_of_whole_modules(self, path: str) -> list[str]:
        """A file that imports a module and names nothing in it may read any of it, as by `vars(module)`."""
        if is_index(path) or not (path.endswith(".py") or is_script(path)):
            return []
        file = self._code[path]
        named = {names.file_of(site.object) for site in (*file.mentions, *file.every_site)}
        whole = [one for one in sorted(file.imports.keys() - named) if not is_index(one)]
        return [
            name for one in whole for name in sorted(self._code[one].variables) if name in self._code.hashes
        ]

    def _find_named(self, name: str) -> list[str]:
        """The class around a symbol, a class's bases, and what the symbol's or the file's own lines use."""
        file = self._code[names.file_of(name)]
        lines = file.own_lines(name)
        named = [
            site.object
            for site in file.mentions
            if site.lines & lines or (site.subject == name and name != file.path)
        ]
        if name != file.path:
            named += [name.rpartition(".")[0], *self._code.bases_of(name)]
            # A value may be read through something whose type the scan does not know.
            text, near = file.own_text(name), self._loaded_with(file.path)
            for word in self._values.keys() & _WORD.findall(text):
                named += [one for one in self._values[word] if word.isupper() or names.file_of(one) in near]
            for word in self._fields.keys() & _ATTRIBUTE.findall(text):
                named += [one for one in self._fields[word] if self._may_read(name, one)]
            named += self._changers_of(name)
        return [one for one in named if "::" in one and one in self._code.hashes]

    def _may_read(self, function: str, field: str) -> bool:
        """Only a field of a class's body: a method that sets one is seen to run."""
        path, class_ = names.file_of(field), field.rpartition(".")[0]
        is_near = path in self._loaded_with(names.file_of(function))
        if not (is_near or function.rpartition(".")[0] in reach([class_], self._code.bases_of).distance):
            return False
        symbol = self._code.symbol(field)
        return symbol is not None and self._code[path].owner_at(symbol.line) == class_

    def _changers_of(self, name: str) -> list[str]:
        """The variables beside one that call its methods as they are made, as in `x = table.add(1)`."""
        file = self._code[names.file_of(name)]
        if name not in file.variables:
            return []
        call = re.compile(rf"(?<![\w.]){re.escape(name.partition('::')[2])}\.\w+\(")
        lines = union(site.lines for site in file.mentions if site.object == name)
        return [
            one for one in file.variables if file.own_lines(one) & lines and call.search(file.own_text(one))
        ]

    @cached_property
    def _fields(self) -> dict[str, list[str]]:
        """Those of Python's classes, by their short names."""
        found: dict[str, list[str]] = {}
        for name in sorted(entities.with_form(self._code.state, ("field",))):
            if ".py::" in name:
                found.setdefault(name.rpartition(".")[2], []).append(name)
        return found

    @cached_property
    def _values(self) -> dict[str, list[str]]:
        """Variables, classes and types, by their short names."""
        found: dict[str, list[str]] = {}
        for name in sorted(entities.with_form(self._code.state, ("variable", "class", "type"))):
            found.setdefault(names.last_part(names.Ref(names.SYMBOL, name)), []).append(name)
        return found
