"""For `references.py`: what jedi takes each name in the current folder's files to mean, as JSON.

It runs in an environment that holds jedi alone. Its argument is the most files to judge. jedi's own search
for references asks `goto` of each name so spelled; asking once of every name gives them all.
"""

import ast
import json
import random
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jedi
from jedi.api.classes import Name
from jedi.inference.gradual import typeshed

ROOT = Path.cwd()
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
Spot = tuple[int, str]  # a line and a name on it


@cache
def tree_of(path: Path) -> ast.Module:
    try:
        return ast.parse(path.read_bytes())
    except SyntaxError:
        return ast.Module([], [])


def assigned(node: ast.AST) -> Iterator[ast.AST]:
    """The names and attributes that an assignment statement sets."""
    pending = list(node.targets) if isinstance(node, ast.Assign) else []
    pending += [node.target] if isinstance(node, ast.AnnAssign) else []
    while pending:
        target = pending.pop()
        if isinstance(target, ast.Tuple | ast.List):
            pending += target.elts
        else:
            yield target


def definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[Spot, str]]:
    """Where each symbol is defined: all that a module or a class holds, and what methods set on `self`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (*FUNCTIONS, ast.ClassDef)):
            yield (child.lineno, child.name), prefix + child.name
        if isinstance(child, ast.ClassDef):
            yield from definitions(child, f"{prefix}{child.name}.")
        elif isinstance(child, FUNCTIONS):
            own = (
                [argument.arg for argument in child.args.posonlyargs + child.args.args][:1] if prefix else []
            )
            for target in (target for inner in ast.walk(child) for target in assigned(inner)):
                if isinstance(target, ast.Attribute) and [getattr(target.value, "id", "")] == own:
                    yield (target.end_lineno, target.attr), prefix + target.attr
        else:
            for target in assigned(child):
                if isinstance(target, ast.Name):
                    yield (target.lineno, target.id), prefix + target.id
            yield from definitions(child, prefix)


@cache
def symbols(path: Path) -> dict[Spot, str]:
    name = path.relative_to(ROOT).as_posix()
    return {spot: f"{name}::{qualified}" for spot, qualified in definitions(tree_of(path))}


def name_in(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def or_property(found: Name) -> Name:
    """jedi takes `self.x = ...` for a definition even where it sets an inherited property."""
    if found.type != "statement" or not found.description.startswith(f"self.{found.name}"):
        return found
    holder = found.parent().parent()
    classes = holder._name.infer() if holder.type == "class" else ()  # no public way gives a class's members
    members = (Name(found._inference_state, one) for class_ in classes for one in class_.goto(found.name))
    return next((member for member in members if member.type == "property"), found)


def occurrences(path: Path, project: jedi.Project) -> Iterator[list[object]]:
    script, nodes = jedi.Script(path=path, project=project), list(ast.walk(tree_of(path)))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    called |= {decorator for node in nodes for decorator in getattr(node, "decorator_list", ())}
    lines = path.read_bytes().splitlines()
    named = {node: name for node in nodes if (name := name_in(node))}
    stored = {(node.end_lineno, name) for node, name in named.items() if isinstance(node.ctx, ast.Store)}
    stored |= {(node.lineno, node.arg) for node in nodes if isinstance(node, ast.keyword)}
    for node, name in named.items():
        if (node.end_lineno, name) in stored:
            continue  # jedi takes a store for a definition, and a keyword for a parameter
        column = len(lines[node.end_lineno - 1][: node.end_col_offset].decode(errors="replace")) - 1
        try:
            found = [*map(or_property, script.goto(node.end_lineno, column, follow_imports=True))]
        except Exception:  # jedi gives up on some expressions
            continue
        targets = {
            symbols(one.module_path).get((one.line, one.name))
            for one in found
            if one.module_path
            and one.module_path.is_relative_to(ROOT)
            and one.type not in ("module", "param")
        }
        if found:
            relative, is_member = path.relative_to(ROOT).as_posix(), isinstance(node, ast.Attribute)
            yield [relative, node.end_lineno, name, node in called, is_member, sorted(targets - {None})]


def main() -> None:
    jedi.settings.dynamic_params = False  # or a parameter would have the types of what callers pass
    typeshed.DJANGO_INIT_PATH = ROOT / "no stubs"  # or jedi would read its own stubs, and not the project
    paths = sorted(path for path in ROOT.rglob("*.py") if path.stat().st_size)
    sample = sorted(random.Random(0).sample(paths, min(int(sys.argv[1]), len(paths))))
    project = jedi.Project(ROOT)
    json.dump([row for path in sample for row in occurrences(path, project)], sys.stdout)


if __name__ == "__main__":
    main()
