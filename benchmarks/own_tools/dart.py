"""Prints the files and functions that each Dart file names, by the analysis server's navigation.

Usage, from the project's root: python dart.py (needs `dart`, and a .dart_tool/package_config.json)
"""

import json
import os
import re
import subprocess
from pathlib import Path

CALLABLE = {"FUNCTION", "METHOD", "CONSTRUCTOR", "CLASS"}


def main() -> None:
    command = ["dart", "language-server", "--protocol=analyzer", "--suppress-analytics"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def ask(method, **params):
            print(json.dumps({"id": "1", "method": method, "params": params}), file=server.stdin, flush=True)
            return next(reply for reply in map(json.loads, server.stdout) if "id" in reply).get("result")

        ask("analysis.setAnalysisRoots", included=[os.getcwd()], excluded=[])
        for path in sorted(Path().rglob("*.dart")):
            units = path.read_text().encode("utf-16-le")  # the server counts in UTF-16
            found = ask("analysis.getNavigation", file=str(path.absolute()), offset=0, length=len(units) // 2)
            print("file", path, sep="\t")
            for region in found["regions"] if found else ():
                start, end = 2 * region["offset"], 2 * (region["offset"] + region["length"])
                report(path, units[:start], units[start:end], units[end : end + 200], region, found)
        ask("server.shutdown")


def report(path, before, name, after, region, found) -> None:
    target = found["targets"][region["targets"][0]]
    home = os.path.relpath(found["files"][target["fileIndex"]])
    line = before.decode("utf-16-le").rpartition("\n")[2]
    name, after = name.decode("utf-16-le"), after.decode("utf-16-le", "ignore")
    is_definition = home == str(path) and target["offset"] == region["offset"]
    if home.startswith("..") or is_definition or line.lstrip().startswith("//"):
        return
    if name[0] in "'\"":
        if not line.startswith("part of"):
            print("imports", path, home, sep="\t")
    elif target["kind"] in CALLABLE and re.match(r"(<[^()]*>)?\(", after) and not line.endswith("@"):
        print("calls", path, f"{home}::{name}", sep="\t")


if __name__ == "__main__":
    main()
