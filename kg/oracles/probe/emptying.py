"""Taking a function's body away as its module is imported. No file is written, not even bytecode."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def _own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """All within a scope. Inner definitions are given, and not entered."""
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, (*_FUNCTIONS, ast.ClassDef, ast.Lambda)):
            yield from _own_nodes(child)


def _definitions(scope: ast.AST, qualified: str) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    """Overloads and a property's accessors share a name."""
    first, _, rest = qualified.partition(".")
    for node in _own_nodes(scope):
        if rest and isinstance(node, ast.ClassDef) and node.name == first:
            yield from _definitions(node, rest)
        elif not rest and isinstance(node, _FUNCTIONS) and node.name == first:
            yield node


def _is_idle(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Return):
        return statement.value is None or getattr(statement.value, "value", True) is None
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_text or isinstance(statement, ast.Pass)


def empty(module: ast.Module, qualified: str) -> bool:
    """Take away the body of a module's function.

    False if there was no body to take away. A docstring stays, and a generator stays one.
    """
    functions = [node for node in _definitions(module, qualified) if not all(map(_is_idle, node.body))]
    for function in functions:
        yields = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in _own_nodes(function))
        body = ast.parse("return\nyield" if yields else "return").body
        for node in (node for statement in body for node in ast.walk(statement)):
            ast.copy_location(node, function.body[-1])
        function.body = body if ast.get_docstring(function) is None else [function.body[0], *body]
    return bool(functions)


class Emptier:
    def __init__(self, path: str, qualified: str) -> None:
        self.has_emptied = False
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if os.path.realpath(loader.path) != path:
                return plain(loader, fullname)
            module = ast.parse(loader.get_data(loader.path), loader.path)
            self.has_emptied = empty(module, qualified)
            return compile(module, loader.path, "exec", dont_inherit=True)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
