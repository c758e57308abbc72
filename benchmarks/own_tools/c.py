"""Prints the direct calls in C and C++, by gcc's call graph, each end as `file::last name`.

Usage, from the project's root: python c.py (needs `gcc`; CFLAGS holds the project's -I and -D options)

A file that does not compile is left out. So are constructors, operators, virtual calls and what macros call.
"""

import linecache
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

DEFINED = re.compile(r'node: \{ title: "(.*?)" label: "(.*?)\\n(.*?):\d+:\d+" \}')
CALL = re.compile(r'edge: \{ sourcename: "(.*?)" targetname: "(.*?)" label: "(.*?):(\d+):\d+"')
NAME = re.compile(r"(?:(\w+)(?:<[^()]*>)?::)?(~?\w+)(?:\(|$)")


def call_graph(source: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        options = ["-w", "-S", "-fcallgraph-info", "-o", f"{scratch}/unit.s"]
        done = subprocess.run(
            ["gcc", *options, *shlex.split(os.environ.get("CFLAGS", "")), source], capture_output=True
        )
        return "" if done.returncode else Path(scratch, "unit.ci").read_text()


def plain_name(signature: str) -> str | None:
    found = NAME.search(signature)
    if not found or re.search(r"\boperator\b|<lambda|~", signature) or found[1] == found[2]:
        return None
    return found[2]


def functions_in(graph: str) -> dict[str, tuple[str, str]]:
    return {
        title: (os.path.normpath(path), name)
        for title, signature, path in DEFINED.findall(graph)
        if not os.path.isabs(path) and (name := plain_name(signature))
    }


def main() -> None:
    graphs = [call_graph(path) for path in sorted(Path().rglob("*")) if path.suffix in (".c", ".cc", ".cpp")]
    anywhere = functions_in("".join(graphs))
    for graph in graphs:
        functions = anywhere | functions_in(graph)  # each program has a `main` of its own
        for caller, callee, path, line in sorted(set(CALL.findall(graph))):
            written = re.findall(r"\w+", linecache.getline(path, int(line)))
            if caller in functions and callee in functions and functions[callee][1] in written:
                print("calls", "::".join(functions[caller]), "::".join(functions[callee]), sep="\t")


if __name__ == "__main__":
    main()
