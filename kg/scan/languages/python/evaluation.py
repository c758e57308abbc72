"""Runs terms against the outlines of the whole tree."""

import builtins
from collections.abc import Callable, Iterator
from functools import partial
from typing import ClassVar
from urllib.parse import unquote

from kg.scan.frameworks.table import table_for
from kg.scan.languages.python import terms as t
from kg.scan.languages.python import values as v
from kg.scan.languages.python.modules import Modules
from kg.scan.languages.python.values import SOMETHING_FOREIGN, Value, Values, distinct, wrapped
from kg.scan.project import Project, folders_above, in_folder

FRAMEWORKS = table_for("python")

_BUILTINS = {name: value for name, value in vars(builtins).items() if name != "_"}
_DEFINED = {t.CLASS: v.CLASS, t.FUNCTION: v.FUNCTION, t.PROPERTY: v.PROPERTY}
_WRAPPERS = frozenset({t.SEQUENCE, t.TUPLE, t.MAPPING, t.CALLABLE, t.CLOSURE, t.CONTEXT})
_COMBINERS = frozenset({t.EITHER, t.OTHERWISE, t.NARROW, t.EXCLUDE})
_EMPTY_BASES = frozenset({"object", "Generic", "Protocol", "ABC"})
# Standard modules whose functions hand back no object of the tree's own classes, as most others may.
_PLAIN_RESULTS = frozenset(
    """base64 csv datetime gettext hashlib hmac io logging os pathlib re socket sqlite3 struct subprocess
    tempfile textwrap time urllib uuid""".split()  # noqa: SIM905
)
_MAX_ANCESTORS = 100
_UNKNOWN_BASE = "unknown base"


def class_of(value: Value) -> Value:
    return Value(v.CLASS, value.path, value.name)


def _as(kind: str, value: Value) -> Value:
    """The class of an instance, or an instance of a class, with the same type arguments."""
    return Value(kind, value.path, value.name, value.parts, value.size)


def _generic(instances: Values, *arguments: Values) -> Values:
    """Instances with their type arguments, unless those are too large."""
    held = wrapped(t.GENERIC, *arguments) if any(arguments) else ()
    return tuple(
        value._replace(parts=arguments, size=held[0].size) if held and value.kind == v.INSTANCE else value
        for value in instances
    )


def _returning(values: Values) -> Values:
    return wrapped(t.CLOSURE, values)


def _sequence_of(values: Values) -> Values:
    return wrapped(t.SEQUENCE, values)


class Evaluator:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.modules = Modules(project)

    def evaluate(self, path: str, term: str, receiver: Value | None = None, argument: Values = ()) -> Values:
        """What a term of the file at `path` may be. `receiver` is the class that `cls` stands for."""
        if not term:
            return ()
        stack: list[Values] = []
        for token in term.split(" "):
            sign, name = token[0], token[1:]
            if sign == t.ATTRIBUTE:
                stack[-1] = self.attribute_of(path, self.settled(stack[-1]), name)
            elif sign == t.CALL and name:
                given = partial(self.evaluate, path, name.replace(",", " "), receiver)
                results = (self._call_with(value, given) for value in self.settled(stack[-1]))
                stack[-1] = distinct(found for result in results for found in result)
            elif step := self._steps.get(sign):
                operands = self.settled(stack[-1])
                if len(operands) == 1:
                    stack[-1] = step(self, operands[0], name)
                else:
                    stack[-1] = distinct(found for value in operands for found in step(self, value, name))
            elif sign in _COMBINERS:
                second = stack.pop()
                stack[-1] = self._combine(sign, stack[-1], second)
            elif sign in _WRAPPERS or sign == t.GENERIC:
                count = int(name)
                stack[-count:] = [
                    _generic(*stack[-count:]) if sign == t.GENERIC else wrapped(sign, *stack[-count:])
                ]
            elif sign == t.COMMON:
                stack[-1] = self._common(self.settled(stack[-1]))
            elif sign == t.SUPER:
                classes = (value for value in stack[-1] if value.kind == v.CLASS)
                stack[-1] = tuple(Value(v.SUPER, c.path, c.name, receiver or c) for c in classes)
            else:
                stack.append(argument if sign == t.ARGUMENT else self._start(path, sign, name, receiver))
        return stack[-1]

    def settled(self, values: Values) -> Values:
        """The values, with each property replaced by what it returns."""
        for value in values:
            if value.kind == v.PROPERTY:
                results = (self._result(one) if one.kind == v.PROPERTY else (one,) for one in values)
                return distinct(found for result in results for found in result)
        return values

    def _start(self, path: str, sign: str, name: str, receiver: Value | None) -> Values:
        if sign == t.RECEIVER:
            return (receiver or Value(v.CLASS, path, name),)
        if sign == t.GLOBAL:
            found = self._global(path, name)
            return self._unbound(path, name) if found is None else found
        if sign == t.UNBOUND:
            found = self._starred(path, name)
            return self._unbound(path, name) if found is None else found
        if sign == t.IMPORT:
            module = self.module(path, name)
            return (module,) if module else ()
        if sign == t.TYPE_ARGUMENT:
            index, _, class_ = name.partition(":")
            slots = self._type_arguments(receiver, Value(v.CLASS, path, class_)) if receiver else ()
            return slots[int(index)] if int(index) < len(slots) else ()
        if sign == t.FIXTURE:
            return self._fixture(path, name)
        if sign in _DEFINED:
            return (Value(_DEFINED[sign], path, name, None if sign == t.CLASS else receiver),)
        return SOMETHING_FOREIGN if sign == t.FOREIGN else ()

    def _combine(self, sign: str, first: Values, second: Values) -> Values:
        if sign == t.EITHER:
            both = distinct(first + second)
            return both if first and second else tuple(value for value in both if value.kind != v.FOREIGN)
        first = self.settled(first)
        if sign == t.OTHERWISE:
            return second if all(value.kind == v.FOREIGN for value in first) else first
        classes = {class_of(value) for value in second if value.kind == v.INSTANCE}
        passing = tuple(value for value in first if value.kind == v.INSTANCE and classes & {*self.mro(value)})
        if sign == t.EXCLUDE:
            return tuple(value for value in first if value not in passing)
        containers = tuple(value for value in first if value.kind in _WRAPPERS)
        return passing or (second if classes else containers or second)

    # Modules

    def module(self, path: str, dotted: str) -> Value | None:
        return self._project.memo(
            ("python import", path, dotted), lambda: self.modules.find(path, dotted), None
        )

    def _global(self, path: str, name: str) -> Values | None:
        """What a module's name holds; None if it has no such name."""

        def compute() -> Values | None:
            term = self._project.entry(path, name)
            return (
                self._starred(path, name)
                if term is None
                else self.evaluate(path, term.removeprefix(t.VARIABLE))
            )

        return self._project.memo(("python global", path, name), compute, None)

    def _star_modules(self, path: str) -> Values:
        def compute() -> Values:
            found = (self.module(path, term[1:]) for term in self._project.entry(path, t.STARS) or ())
            return tuple(module for module in found if module and module.kind == v.MODULE)

        return self._project.memo(("python stars", path), compute, ())

    def exporting(self, path: str, name: str) -> Iterator[Value]:
        """The modules whose star import would bring a name into a file, last first."""
        for module in reversed(self._star_modules(path)):
            listed = self._project.entry(module.path, t.EXPORTS)
            if self._project.entry(module.path, t.EXPORTS + name) if listed else name[0] != "_":
                yield module

    def _starred(self, path: str, name: str) -> Values | None:
        for module in self.exporting(path, name):
            found = self._global(module.path, name)
            if found is not None:
                return found
            if self._project.entry(module.path, t.EXPORTS) and (child := self.modules.child(module, name)):
                return (child,)
        return None

    def _unbound(self, path: str, name: str) -> Values:
        if name in _BUILTINS:
            return (Value(v.BUILTIN, name=name),)
        stars: list[str] = self._project.entry(path, t.STARS) or []
        only = self.module(path, stars[0][1:]) if len(stars) == 1 else None
        return self._attribute(only, name) if only and only.kind == v.OUTSIDE else ()

    def attribute_of(self, path: str, holders: Values, name: str) -> Values:
        """What an attribute holds, in the file at `path`. In `__init__.py`, `from . import x` is a file."""
        if len(holders) != 1:
            return distinct(found for holder in holders for found in self._attribute(holder, name))
        [holder] = holders
        child = self.modules.child(holder, name) if holder.kind == v.MODULE and holder.path == path else None
        return (child,) if child else self._attribute(holder, name)

    # Classes

    def mro(self, value: Value) -> Values:
        class_ = class_of(value)
        return self._project.memo(("python mro", class_), lambda: self._linearise(class_), (class_,))

    def _linearise(self, class_: Value) -> Values:
        """The ancestors in C3 order. An outside or unknown base stays in it, as it may hide later ones."""
        bases: list[Value] = []
        for index, term in enumerate(self._project.entry(class_.path, t.bases_key(class_.name)) or ()):
            found = self.evaluate(class_.path, term)
            found = tuple(
                class_of(value) if value.kind == v.CLASS else value
                for value in found
                if value.kind in (v.CLASS, v.OUTSIDE, v.BUILTIN)
            )
            for base in found or (Value(_UNKNOWN_BASE, class_.path, class_.name, index),):
                if base != class_ and (base.path or base.name.rpartition(".")[2] not in _EMPTY_BASES):
                    bases.append(base)
        orders = [list(self.mro(base)) if base.kind == v.CLASS else [base] for base in bases]
        if len(orders) == 1:
            return (class_, *orders[0][:_MAX_ANCESTORS])
        merged, orders = [class_], [*orders, bases]
        while len(merged) <= _MAX_ANCESTORS and (orders := [order for order in orders if order]):
            later = {value for order in orders for value in order[1:]}
            merged.append(next((order[0] for order in orders if order[0] not in later), orders[0][0]))
            orders = [[value for value in order if value != merged[-1]] for order in orders]
        return tuple(merged)

    def _common(self, values: Values) -> Values:
        named = [value for value in values if value.kind in (v.INSTANCE, v.CLASS, v.FUNCTION, v.MODULE)]
        if len(named) < 2:
            return values
        kind = named[0].kind
        if kind not in (v.INSTANCE, v.CLASS) or any(value.kind != kind for value in named):
            return ()
        first, *others = (self.mro(value) for value in named)
        shared = (base for base in first if base.kind == v.CLASS and all(base in mro for mro in others))
        return next(((base._replace(kind=kind),) for base in shared), ())

    def _member(self, class_: Value, name: str, receiver: Value, skip: int = 0) -> Values:
        key = ("python member", class_, name, skip and receiver)
        return self._project.memo(key, lambda: self._find_member(class_, name, receiver, skip), ())

    def lineage(self, class_: Value, name: str, skip: int) -> Iterator[tuple[Value, str | None]]:
        """Each ancestor that has a member, with its entry; None for an outside one that may have it."""
        # A class's own names are seldom an outside base's too; special and cooperative methods often are.
        contested = bool(skip) or name.startswith("__")
        for base in self.mro(class_)[skip:]:
            if base.kind == v.CLASS:
                if (term := self._project.entry(base.path, f"{base.name}.{name}")) is not None:
                    yield base, term
            elif base.kind != v.BUILTIN or hasattr(_BUILTINS[base.name], name):
                yield base, None
                if contested or base.kind == v.BUILTIN:
                    return

    def _find_member(self, class_: Value, name: str, receiver: Value, skip: int) -> Values:
        assigned, otherwise = False, Values()
        for base, entry in self.lineage(class_, name, skip):
            if entry is None:
                otherwise = {_UNKNOWN_BASE: (), v.OUTSIDE: (v.INHERITED,)}.get(base.kind, SOMETHING_FOREIGN)
            elif (term := entry.removeprefix(t.VARIABLE)) == t.BLANK:  # a base may declare what it holds
                assigned = True
            elif name.isupper() and self._is_enum(base):
                return self._instance(base, "")
            else:
                found = self.evaluate(base.path, term, receiver)
                return tuple(value for value in found if not assigned or value.kind != v.FUNCTION)
        if assigned:
            return ()
        return otherwise or (SOMETHING_FOREIGN if hasattr(object, name) else ())

    def _is_enum(self, class_: Value) -> bool:
        return any(base.kind == v.OUTSIDE and base.name.startswith("enum.") for base in self.mro(class_))

    def _special(self, instance: Value, *names: str) -> Values:
        """What the first of these methods that the instance has returns."""
        for name in names:
            if methods := self.methods(instance, name):
                return distinct(found for method in methods for found in self._result(method))
        return ()

    def methods(self, instance: Value, name: str) -> Values:
        return tuple(value for value in self._attribute(instance, name) if value.kind == v.FUNCTION)

    def _result(self, function: Value) -> Values:
        path, name, receiver = function.path, function.name, function.parts
        term = self._project.entry(path, t.result_key(name))
        if not term:
            return ()
        if t.RECEIVER not in term and t.SUPER not in term and t.TYPE_ARGUMENT not in term:
            receiver = None
        key = ("python result", path, name, receiver)
        return self._project.memo(key, lambda: self.settled(self.evaluate(path, term, receiver)), ())

    def _call_with(self, value: Value, argument: Callable[[], Values]) -> Values:
        """The result of a call, which may follow from its first argument."""
        if value.kind == v.FUNCTION:
            term = self._project.entry(value.path, t.result_key(value.name)) or ""
            if t.ARGUMENT in term:
                return self.evaluate(value.path, term, value.parts, self.settled(argument()))
        elif value.kind in (v.OUTSIDE, v.FOREIGN):
            holder, _, name = value.name.rpartition(".")
            if FRAMEWORKS.wants(name) and FRAMEWORKS.rows("call", holder, name, "instance"):
                return distinct(found for target in argument() for found in self._injected(target, ""))
        return self._call(value, "")

    def _type_arguments(self, receiver: Value, generic: Value) -> tuple[Values, ...]:
        """What a class, or an instance's annotation, gives the type parameters of one of its ancestors."""
        if class_of(receiver) == generic:
            return receiver.parts or ()

        def compute() -> tuple[Values, ...]:
            terms = self._project.entry(receiver.path, t.generic_bases_key(receiver.name)) or ()
            given = [base for term in terms for base in self.evaluate(receiver.path, term, receiver)]
            for base in (*given, *self.mro(receiver)[1:]):
                if base.kind in (v.INSTANCE, v.CLASS) and generic in self.mro(base):
                    return self._type_arguments(_as(v.CLASS, base), generic)
            return ()

        return self._project.memo(("python type arguments", receiver, generic), compute, ())

    def _fixture(self, path: str, qualified: str) -> Values:
        """The nearest pytest fixture of a name: in the test's class, its file, or a `conftest.py` above."""
        name = qualified.rpartition(".")[2]
        conftests = ((in_folder(folder, "conftest.py"), name) for folder in folders_above(path))
        for file, key in ((path, qualified), (path, name), *conftests):
            if term := self._project.entry(file, t.fixture_key(key)):
                return self.evaluate(file, term)
        return ()

    # One method for each token that replaces the top value

    def _attribute(self, value: Value, name: str) -> Values:
        kind = value.kind
        if kind in (v.INSTANCE, v.CLASS):
            class_ = _as(v.CLASS, value)
            return (class_,) if name == "__class__" else self._member(class_, name, class_)
        if kind == v.MODULE and (found := self._global(value.path, name)) is not None:
            return found
        if kind in (v.MODULE, v.NAMESPACE, v.OUTSIDE):
            child = self.modules.child(value, name)
            return (child,) if child else ()
        if kind == v.SUPER:
            return self._member(class_of(value), name, value.parts, skip=1)
        if kind in (t.SEQUENCE, t.MAPPING):
            return _container_method(value, name)
        if value == v.INHERITED:
            return (value,)
        if kind == v.FOREIGN and value.name and FRAMEWORKS.rows("call", value.name, name, "instance"):
            return (Value(v.FOREIGN, name=f"{value.name}.{name}"),)
        return SOMETHING_FOREIGN if kind in (v.FOREIGN, v.BUILTIN, t.TUPLE) else ()

    def _call(self, value: Value, _: str) -> Values:
        kind = value.kind
        if kind == v.FUNCTION:
            return self._result(value)
        if kind == v.INSTANCE:
            return self._special(value, "__call__")
        if kind in (t.CALLABLE, t.CLOSURE):
            return tuple(value.parts[0])
        if kind == v.OUTSIDE and not value.name.rpartition(".")[2][:1].isupper():
            return SOMETHING_FOREIGN if value.name.partition(".")[0] in _PLAIN_RESULTS else ()
        if kind == v.BUILTIN and value.name == "open":
            return SOMETHING_FOREIGN
        return self._instance(value, "")

    def _instance(self, value: Value, _: str) -> Values:
        kind = value.kind
        if kind == v.CLASS:
            return (_as(v.INSTANCE, value),)
        if kind == v.ALIAS:
            return tuple(value.parts[0])
        if kind == v.BUILTIN:
            return SOMETHING_FOREIGN if isinstance(_BUILTINS[value.name], type) else ()
        is_class = kind == v.OUTSIDE and not value.name.startswith("typing")
        return (Value(v.FOREIGN, name=value.name),) if is_class else ()

    def _type(self, value: Value, _: str) -> Values:
        return (_as(v.CLASS, value),) if value.kind == v.INSTANCE else wrapped(v.ALIAS, (value,))

    def _item(self, value: Value, index: str) -> Values:
        kind = value.kind
        if kind == v.INSTANCE:
            return self._special(value, "__getitem__")
        if kind == t.TUPLE and index.isdecimal():
            return tuple(value.parts[int(index)]) if int(index) < len(value.parts) else ()
        if kind == t.MAPPING:
            return tuple(value.parts[1])
        if kind == v.OUTSIDE:  # `Generic[T]` is still the class, but `os.environ[key]` is not `os.environ`
            last = value.name.rpartition(".")[2]
            return (value,) if last[:1].isupper() and not (last.isupper() and len(last) > 3) else ()
        return (value,) if kind in (v.CLASS, v.BUILTIN) else self._element(value, "")

    def _element(self, value: Value, _: str) -> Values:
        if value.kind == v.INSTANCE:
            return distinct(
                element
                for iterator in self._special(value, "__iter__", "__aiter__")
                for element in (
                    self._special(iterator, "__next__", "__anext__")
                    if iterator.kind == v.INSTANCE
                    else self._element(iterator, "")
                )
            )
        if value.kind == t.TUPLE:
            return distinct(element for slot in value.parts for element in slot)
        return tuple(value.parts[0]) if value.kind in (t.SEQUENCE, t.MAPPING) else ()

    def _enter(self, value: Value, _: str) -> Values:
        if value.kind == v.INSTANCE:
            return self._special(value, "__enter__", "__aenter__")
        if value.kind == t.CONTEXT:
            return tuple(value.parts[0])
        return SOMETHING_FOREIGN if value.kind == v.FOREIGN else ()

    def _described(self, value: Value, _: str) -> Values:
        if value.kind == v.INSTANCE and self.methods(value, "__get__"):
            # `__get__` returns the descriptor itself only when it is read from the class.
            return tuple(found for found in self._special(value, "__get__") if found != value)
        return (value,)

    def _callback_parameter(self, value: Value, which: str) -> Values:
        parameter, _, slot = which.partition(":")
        for function in self.methods(value, "__init__") if value.kind == v.CLASS else (value,):
            if function.kind == v.FUNCTION:
                terms = self._project.entry(function.path, t.parameter_key(function.name, parameter)) or []
                return self.evaluate(function.path, "".join(terms[int(slot) :][:1]), function.parts)
        return ()

    def _injected(self, value: Value, _: str) -> Values:
        results = self._call(value, "")
        if value.kind == v.FUNCTION and self._project.entry(value.path, t.yields_key(value.name)):
            return distinct(element for result in results for element in self._element(result, ""))
        return results

    def _prefixed(self, value: Value, prefix: str) -> Values:
        return (value._replace(parts=unquote(prefix)) if value.kind == v.FOREIGN else value,)

    _steps: ClassVar[dict[str, Callable[["Evaluator", Value, str], Values]]] = {
        t.CALL: _call,
        t.INSTANCE: _instance,
        t.TYPE: _type,
        t.ITEM: _item,
        t.ELEMENT: _element,
        t.ENTER: _enter,
        t.DESCRIBED: _described,
        t.CALLBACK: _callback_parameter,
        t.INJECTED: _injected,
        t.PREFIX: _prefixed,
    }


def _container_method(container: Value, name: str) -> Values:
    keys, items = container.parts[0], container.parts[-1]
    if name in ("get", "pop", "popleft", "setdefault"):
        return _returning(items)
    if name in ("keys", "values"):
        return _returning(_sequence_of(keys if name == "keys" else items))
    if name == "items":
        return _returning(_sequence_of(wrapped(t.TUPLE, keys, items)))
    return _returning((container,)) if name == "copy" else SOMETHING_FOREIGN
