"""Telling whether a file has changed, and in which of its functions."""

from __future__ import annotations

import ast
import hashlib
import warnings

from .wire import REST


def digest_of(path: str) -> str:
    try:
        with open(path, "rb") as stream:
            return hashlib.sha256(stream.read()).hexdigest()[:16]
    except OSError:
        return ""


def parts_of(path: str) -> dict[str, str]:
    """A digest of each function of a Python file by its qualified name, and one of all the rest."""
    try:
        with open(path, "rb") as stream:
            source = stream.read() if path.endswith(".py") else b""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            scopes: list[tuple[str, ast.Module | ast.ClassDef]] = [("", ast.parse(source))]
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}
    lines = source.splitlines()
    rest = list(lines)
    parts: dict[str, list[bytes]] = {}
    for prefix, scope in scopes:  # the list grows as it is read
        for node in scope.body:
            if isinstance(node, ast.ClassDef):
                scopes.append((f"{prefix}{node.name}.", node))
            elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
                own = slice(min(each.lineno for each in (node, *node.decorator_list)) - 1, node.end_lineno)
                parts.setdefault(prefix + node.name, []).extend(lines[own])
                rest[own] = [b""] * len(lines[own])
                rest[own.start] = node.name.encode() if prefix else b""  # a new method may override one
    parts[REST] = [line for line in rest if line.strip()]
    return {name: hashlib.sha256(b"\n".join(kept)).hexdigest()[:8] for name, kept in parts.items()}
