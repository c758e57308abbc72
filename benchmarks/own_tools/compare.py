"""Scores kg's graph of a project against the language's own tool."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import networkx

VALUES = 'SELECT ?name { VALUES ?form { "variable" "field" } [] wm:form ?form ; wm:name ?name }'
BY_NAME = ("rust", "c")  # their tools settle only some calls, and give a file and a last name
TOOLS = {
    "php": ("php", "php.php"),
    "ruby": ("ruby", "ruby.rb"),
    "elixir": ("elixir", "elixir.exs"),
    "dart": (sys.executable, "dart.py"),
    "go": ("go", "run", "go.go"),
    "rust": (sys.executable, "rust.py"),
    "c": (sys.executable, "c.py"),
    "java": ("java", "java.java"),
    "kotlin": ("java", "kotlin.java"),
    "scala": ("sh", "scala.sh"),
    "csharp": ("sh", "csharp.sh"),
}


def output(project: str, *command: str) -> str:
    return subprocess.run(command, cwd=project, check=True, stdout=subprocess.PIPE, text=True).stdout


def last_name(symbol: str) -> str:
    return symbol.partition("::")[2].rpartition(".")[2]


def by_last_name(symbol: str) -> str:
    return f"{symbol.partition('::')[0]}::{last_name(symbol)}"


def edges_of_kg(language: str, project: str) -> set[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as store:
        kg = [sys.executable, "-P", "-m", "kg"]
        output(project, *kg, "build", "--db", store, "--json")
        facts = json.loads(output(project, *kg, "query", "--db", store, "--json"))["facts"]
        printed = output(project, *kg, "sparql", "--db", store, "--format", "csv", VALUES)
    values = {row[0] for row in csv.reader(printed.splitlines())}
    facts = [fact for fact in facts if fact["object"] not in values]  # the tools name only code as called
    edges = set()
    for verb, subject, target in ((fact["predicate"], fact["subject"], fact["object"]) for fact in facts):
        if language == "dart" and verb == "calls":  # the analyzer gives the caller's file and the last name
            subject, target = subject.partition("::")[0], by_last_name(target)
        elif language in BY_NAME and verb == "calls":
            subject, target = by_last_name(subject), by_last_name(target)
        edges.add(("imports" if (language, verb) == ("dart", "includes") else verb, subject, target))
    return edges


def reached(root: str, edges: set[tuple[str, str, str]]) -> set[str]:
    loads = [edge[1:] for edge in edges if edge[0] in ("imports", "includes", "references")]
    return networkx.descendants(networkx.DiGraph(loads), root)


def score(language: str, project: str) -> Iterator[str]:
    """Print the figures, and yield each difference."""
    *program, script = TOOLS[language]
    lines = output(project, *program, str(Path(__file__).resolve().with_name(script))).splitlines()
    rows = {tuple(line.split("\t")) for line in lines}
    files = {row[1] for row in rows if row[0] == "file"}
    edges = edges_of_kg(language, project)
    ours = {edge for edge in edges if edge[1].partition("::")[0] in files}
    if language == "rust":  # rustc lists all that a crate loads, and not what loads each file
        ours = {("imports", root, path) for root in files for path in reached(root, edges)}
    if language in BY_NAME:
        settled = {(row[1], last_name(row[2])) for row in rows if row[0] == "calls"}
        ours |= {edge for edge in edges if edge[0] == "calls" and (edge[1], last_name(edge[2])) in settled}
    for verb in ("imports", "calls"):
        expected = {row for row in rows if row[0] == verb and (verb == "calls" or row[1] != row[2])}
        found = {edge for edge in ours if edge[0] == verb}
        if expected:
            right = len(found & expected)
            scores = f"precision {right / max(len(found), 1):.4f}, recall {right / len(expected):.4f}"
            print(f"{verb}: {len(expected)} edges, {scores}")
            yield from ("\t".join(("missed", *edge)) for edge in sorted(expected - found))
            yield from ("\t".join(("extra", *edge)) for edge in sorted(found - expected))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language", choices=TOOLS)
    parser.add_argument("project")
    parser.add_argument("--differences", type=Path, help="write each missed or extra edge here")
    options = parser.parse_args()
    differences = list(score(options.language, options.project))
    if options.differences:
        options.differences.write_text("\n".join(differences) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
