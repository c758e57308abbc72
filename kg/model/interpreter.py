"""The command that runs one of kg's modules in a process of its own."""

import os
import sys


def python_running(module: str, *arguments: str) -> list[str]:
    """The command that calls a module's `main`, importing nothing that a repository could supply.

    -P keeps the current folder off the import path. A hook ignores PYTHONPATH, so its children do too.
    """
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    program = f"import sys; sys.path.append({home!r}); from {module} import main; main(*sys.argv[1:])"
    return [sys.executable, "-EP" if sys.flags.ignore_environment else "-P", "-c", program, *arguments]
