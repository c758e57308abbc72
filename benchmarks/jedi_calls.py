"""For `repositories.py`: the calls that jedi follows from one project here to another's top-level function.

Its arguments are the projects' folders. A row is the function's project and name, then the caller's project
and location. Only names that some other project defines or imports a function under are asked about.
"""

import ast
import json
import sys
from pathlib import Path

import jedi
from jedi_references import FUNCTIONS, ROOT, name_in, tree_of


def main() -> None:
    files = {path: name for name in sys.argv[1:] for path in sorted((ROOT / name).rglob("*.py"))}
    functions = {
        (path, node.name) for path in files for node in tree_of(path).body if isinstance(node, FUNCTIONS)
    }
    aliases = {n.asname for path in files for n in ast.walk(tree_of(path)) if isinstance(n, ast.alias)}
    project = jedi.Project(
        ROOT, added_sys_path=[str(ROOT / name) for name in sys.argv[1:]], smart_sys_path=False
    )
    rows = []
    for path, user in files.items():
        wanted = aliases | {name for home, name in functions if files[home] != user}
        script, nodes = jedi.Script(path=path, project=project), list(ast.walk(tree_of(path)))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        called += [decorator for node in nodes for decorator in getattr(node, "decorator_list", ())]
        for node in (node for node in called if name_in(node) in wanted):
            for found in script.goto(node.end_lineno, node.end_col_offset - 1, follow_imports=True):
                home = Path(found.module_path or "")
                if (
                    (home, found.name) in functions
                    and files[home] != user
                    and found.parent().type == "module"
                ):
                    name = f"{home.relative_to(ROOT / files[home])}::{found.name}"
                    rows.append(
                        [files[home], name, user, f"{path.relative_to(ROOT / user)}:{node.end_lineno}"]
                    )
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    main()
