"""Which of the repository's interfaces a type satisfies without saying so."""

from collections.abc import Iterator

from kg.model import limits
from kg.scan.languages.go.names import Names
from kg.scan.languages.go.parsing import interface_key, methods_key
from kg.scan.languages.inference.types import TooCostly
from kg.scan.languages.inference.values import (
    Declared,
    Instance,
    Outside,
    Signature,
    Union,
    Value,
    Variable,
    options_of,
    parts_of,
)

# The methods of the standard interfaces that are most often embedded. Any other outside type stands
# for its own methods, so an interface that embeds one is satisfied only by a type that does too.
_STANDARD = {
    "error": "Error",
    "fmt.Stringer": "String",
    "io.Reader": "Read",
    "io.Writer": "Write",
    "io.Closer": "Close",
    "io.Seeker": "Seek",
    "io.ReadCloser": "Read Close",
    "io.WriteCloser": "Write Close",
    "io.ReadWriter": "Read Write",
    "io.ReadWriteCloser": "Read Write Close",
    "sort.Interface": "Len Less Swap",
    "context.Context": "Deadline Done Err Value",
    "net/http.Handler": "ServeHTTP",
    "net/http.Flusher": "Flush",
    "net/http.Hijacker": "Hijack",
    "net/http.ResponseWriter": "Header Write WriteHeader",
}

# By name. A method of an outside type has no declaration.
Methods = dict[str, Declared | None]


class Interfaces:
    def __init__(self, known: Names) -> None:
        self._known, self._project = known, known.project

    def satisfied_by(self, type_: Instance) -> list[Instance]:
        try:
            return list(self._satisfied(self._methods(type_)))
        except (TooCostly, RecursionError):
            return []

    def _satisfied(self, methods: Methods) -> Iterator[Instance]:
        """An interface is found by its first method, or else by an interface that it embeds."""
        firsts, seen = list(methods), set()
        for first in firsts:
            for path in filter(self._known.can_see, self._project.declaring(interface_key(first))):
                for name in self._project.entry(path, f"interfaces:{first}"):
                    interface = Instance(path, name)
                    if interface not in seen and self._has_all(methods, self._methods(interface)):
                        seen.add(interface)
                        firsts.append(name)
                        yield interface

    def _methods(self, type_: Instance) -> Methods:
        key = ("go methods", self._known.view, type_.home, type_.name)
        return self._project.memo(key, lambda: self._gather(type_), {})

    def _gather(self, type_: Instance) -> Methods:
        found: Methods = {}
        types: list[Value] = [Instance(type_.home, type_.name)]
        for one in types:
            if isinstance(one, Instance) and one.home:
                package = self._project.entry(one.home, "package")
                for path in self._known.files_declaring(
                    methods_key(one.home.rpartition("/")[0], one.name), package
                ):
                    for name in self._project.entry(path, f"methods:{one.name}"):
                        found.setdefault(name, Declared(path, f"{one.name}.{name}"))
                embedded = (
                    option
                    for value in self._known.entry(one.home, f"embeds:{one.name}")
                    for option in options_of(value) or [Outside("", "?")]
                )
                types += [item for item in embedded if item not in types and len(types) < limits.ANCESTORS]
            elif isinstance(one, Instance | Outside) and one.name != "any":
                for name in _STANDARD.get(one.name, one.name).split():
                    found.setdefault(name, None)
        return found

    def _has_all(self, methods: Methods, wanted: Methods) -> bool:
        if not wanted or "?" in wanted or not wanted.keys() <= methods.keys():
            return False
        return all(self._matches(methods[name], method) for name, method in wanted.items())

    def _matches(self, method: Declared | None, wanted: Declared | None) -> bool:
        if method is None or wanted is None:
            return True
        is_exported = wanted.name.rpartition(".")[2][:1].isupper()
        if not is_exported and method.home.rpartition("/")[0] != wanted.home.rpartition("/")[0]:
            return False
        own, other = (self._known.entry(one.home, f"signature:{one.name}")[0] for one in (method, wanted))
        return _same(own, other)


def _same(one: Value | None, other: Value | None) -> bool:
    """Whether two types are the same, where a type variable may be any."""
    if isinstance(one, Variable) or isinstance(other, Variable) or one == other:
        return True
    if one is None or type(one) is not type(other) or isinstance(one, Outside | Union):
        return False
    if (
        isinstance(one, Instance)
        and isinstance(other, Instance)
        and (one.home, one.name) != (other.home, other.name)
    ):
        return False
    if isinstance(one, Signature) and isinstance(other, Signature) and one.sorts != other.sorts:
        return False
    return len(parts_of(one)) == len(parts_of(other)) and all(map(_same, parts_of(one), parts_of(other)))
