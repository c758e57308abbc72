"""`kg impact --endpoint` on real projects that depend on each other, and how the stores bear many of them.

python benchmarks/repositories.py [--triples 1000000 10000000] [--stores oxigraph virtuoso]

The 20 functions are those that other projects call most, by the word of jedi and of TypeScript. For size,
the pushed graphs are loaded again under other IRIs. Linux only: a store's CPU time is read from /proc.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import harness
import httpx2
from references import npm_package

from kg.answers.elsewhere import joining_triples
from kg.graph import export
from kg.graph.push import STAMP, STAMP_PREFIX
from kg.model.actors import Actor
from kg.operations import code, graph
from kg.operations.operation import run
from kg.store.workspace import Workspace

sys.path.append(str(harness.ROOT))
from tests.web import servers

PYTHON = {
    "click": "8.1.8",
    "flask": "3.1.0",
    "itsdangerous": "2.2.0",
    "jinja2": "3.1.6",
    "markupsafe": "3.0.2",
    "werkzeug": "3.1.3",
}
NPM = {
    "semver": "7.7.1",
    "npm-package-arg": "12.0.2",
    "npm-install-checks": "7.1.1",
    "npm-pick-manifest": "10.0.0",
}
ROUTES = {"oxigraph": ("store", "query"), "virtuoso": ("sparql-graph-crud-auth", "sparql")}
BASE = "urn:world-model:repository:"
MEMORY_BYTES = 10_000_000_000  # Oxigraph runs out of 3 GB short of ten million triples
Site = tuple[str, str]  # a repository and a location
Calls = dict[tuple[str, str], set[Site]]  # by the repository and the name of a function


def make_projects(folder: Path) -> None:
    """Each as its registry ships it. A wheel has no manifest, so it gets one with its name."""
    for name, version in PYTHON.items():
        shutil.copytree(
            harness.package(f"{name}=={version}", f"{name}-{version}").parent / name, folder / name / name
        )
        (folder / name / "pyproject.toml").write_text(f'[project]\nname = "{name}"\n')
    for name, version in NPM.items():
        shutil.copytree(
            npm_package(name, version), folder / name, ignore=shutil.ignore_patterns("node_modules")
        )
    for name in (*PYTHON, *NPM):
        subprocess.run(["git", "init", "-q"], cwd=folder / name, check=True)


def true_calls(folder: Path) -> Calls:
    here, jedi = Path(__file__).parent, harness.install("jedi==0.20.2") / "python"
    variables = os.environ | {"NODE_PATH": str(npm_package("typescript", "5.9.3").parent)}
    calls: Calls = {}
    for command in ([jedi, here / "jedi_calls.py", *PYTHON], ["node", here / "typescript_calls.cjs", *NPM]):
        printed = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, check=True)
        for home, function, user, location in json.loads(printed.stdout):
            calls.setdefault((home, function), set()).add((user, location))
    return {key: calls[key] for key in sorted(calls, key=lambda key: (-len(calls[key]), key))[:20]}


def found_calls(folder: Path, home: str, function: str, endpoint: str) -> set[Site]:
    with Workspace(str(folder / home), Actor("api")) as workspace:
        found = run(code.impact, workspace, [function], endpoint=endpoint).to_json()["repositories"]
    return {(use["repository"].removeprefix(BASE), use["location"]) for use in found}


def store_process() -> Path:
    (child,) = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
    return Path("/proc", child)


@contextmanager
def measured(what: str) -> Iterator[None]:
    def store_seconds() -> float:
        fields = (store_process() / "stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    wall, own, store = time.perf_counter(), time.process_time(), store_seconds()
    yield
    peak = (store_process() / "status").read_text().partition("VmHWM:")[2].split()[0]
    print(
        f"  {what}: {time.perf_counter() - wall:.1f} s; CPU {store_seconds() - store:.1f} s in the store and "
        f"{time.process_time() - own:.1f} s here; the store's peak {int(peak) / 1e3:,.0f} MB",
        flush=True,
    )


def copies(folder: Path, client: httpx2.Client, store: str) -> Iterator[int]:
    """Loads one more graph at each step, and gives its size."""
    sent: dict[str, bytes] = {}
    for number in count(1):
        for name in (*PYTHON, *NPM):
            model = sent[name] = sent.get(name) or (folder / f"{name}.nt").read_bytes()
            iri = f"{BASE}copy{number}-{name}"
            lines = model.replace(f"<{BASE}{name}".encode(), f"<{iri}".encode()).splitlines(keepends=True)
            for start in range(0, len(lines), 25_000):
                body, method = b"".join(lines[start : start + 25_000]), "POST" if start else "PUT"
                client.request(method, store, params={"graph": iri}, content=body).raise_for_status()
            yield len(lines)


def push_all(folder: Path, store: str) -> int:
    triples = 0
    for name in (*PYTHON, *NPM):
        with Workspace(str(folder / name), Actor("api")) as workspace:
            triples += run(graph.push, workspace, store).to_json()["triples"]
    return triples


def measure(folder: Path, server: str, truth: Calls, sizes: list[int]) -> None:
    (folder / server).mkdir()
    with getattr(servers, server)(folder / server) as url:
        resource.prlimit(int(store_process().name), resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        store, endpoint = (f"{url}/{route}" for route in ROUTES[server])
        print(server)
        with measured("pushing ten projects"):
            triples = push_all(folder, store)
        tally: Counter[str] = Counter()
        with measured(f"{len(truth)} functions at {triples:,} triples"):
            for (home, function), sites in truth.items():
                found = found_calls(folder, home, function, endpoint)
                tally.update(true=len(sites), found=len(found & sites), other=len(found - sites))
                if found != sites:
                    print(f"  {function}: missed {sorted(sites - found)}, other {sorted(found - sites)}")
        in_npm = sum(home in NPM for home, _ in truth)
        print(f"  {in_npm} of the functions are in npm packages")
        print(f"  found {tally['found']} of {tally['true']} calls, and {tally['other']} others")
        with httpx2.Client(auth=httpx2.DigestAuth("dba", "dba"), timeout=600) as client:
            client.headers["Content-Type"] = "text/turtle"
            client.put(store, params={"graph": "urn:login"}, content=b"<urn:a> <urn:b> <urn:c> .")
            loading = copies(folder, client, store)
            for size in sizes:
                with measured(f"loading from {triples:,} to {size:,} triples"):
                    while triples < size:
                        triples += next(loading)
                with measured(f"{len(truth)} functions at {triples:,} triples"):
                    uses = sum(len(found_calls(folder, *key, endpoint)) for key in truth)
                print(f"  {uses:,} uses; {harness.megabytes(folder / server):,.0f} MB on disk")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", type=int, nargs="*", default=[1_000_000])
    parser.add_argument("--stores", nargs="+", choices=ROUTES, default=list(ROUTES))
    arguments = parser.parse_args()
    os.environ.update(KG_STORE_USER="dba", KG_STORE_PASSWORD="dba")  # a new Virtuoso database's own
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        make_projects(folder)
        truth = true_calls(folder)
        for name in (*PYTHON, *NPM):
            harness.timed([sys.executable, "-m", "kg", "build"], folder / name)
            with Workspace(str(folder / name), Actor("api")) as workspace:
                stamp = f'<{BASE}{name}> {STAMP} "{STAMP_PREFIX}copy" .\n'
                pages = (stamp, *export.pages(workspace), *joining_triples(workspace))
                (folder / f"{name}.nt").write_text("".join(pages), encoding="utf-8")
        for server in arguments.stores:
            measure(folder, server, truth, arguments.triples)


if __name__ == "__main__":
    main()
