"""Prints the files that rustc loads for a crate's library, with tests and every feature on, and its calls.

Usage, from the crate's root: python rust.py (needs `rustc`; calls need a crate with no dependencies)
"""

import os
import re
import subprocess
import tempfile
import tomllib
from pathlib import Path

BODY = re.compile(r"^DefId\(0:\d+ ~ \w+\[\w+\]::(.*)\):$", re.MULTILINE)
SPAN = re.compile(r"^ {12}span: (.*?):\d+:\d+: \d+:\d+ \(#(\d+)\)", re.MULTILINE)
CALL = re.compile(
    r"kind: Call \{\s+ty: FnDef\(\s+DefId\(0:\d+ ~ \w+\[\w+\]::(.*)\),(?s:.*?)fn_span: .* \(#(\d+)\)"
)
UNEXPANDED = "0"


def loaded_files(rustc: list[str]) -> set[str]:
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "crate.d")
        # It lists the files even if names are unresolved.
        subprocess.run([*rustc, "--test", f"--emit=dep-info={listing}"], capture_output=True)
        return {
            os.path.normpath(line[:-1]) for line in listing.read_text().splitlines() if line.endswith(":")
        }


def calls(rustc: list[str]) -> set[tuple[str, str]]:
    """From the typed tree, each end as `file::last name`. It does not say where a trait's method leads."""
    command = [*rustc, "--crate-type=lib", "--cap-lints=allow", "-Zunpretty=thir-flat"]
    tree = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"RUSTC_BOOTSTRAP": "1"})
    _, *pieces = BODY.split(tree.stdout)
    bodies = dict(zip(pieces[::2], pieces[1::2], strict=True))

    def outermost(item: str) -> str:
        parts = item.split("::")
        return next((path for end in range(len(parts)) if (path := "::".join(parts[:end])) in bodies), item)

    functions = {}
    for item, body in bodies.items():
        name, spans = item.rpartition("::")[2], SPAN.findall(body)
        if outermost(item) == item and name.islower() and spans and spans[-1][1] == UNEXPANDED:
            functions[item] = f"{os.path.normpath(spans[-1][0])}::{name}"
    return {
        (functions[outermost(item)], functions[callee])
        for item, body in bodies.items()
        for callee, expansion in CALL.findall(body)
        if outermost(item) in functions and callee in functions and expansion == UNEXPANDED
        if not re.search(r"(^|::)[A-Z]\w*::\w+$", callee)
    }


def main() -> None:
    manifest = tomllib.loads(Path("Cargo.toml").read_text())
    root = manifest.get("lib", {}).get("path", "src/lib.rs")
    rustc = ["rustc", root, f"--edition={manifest['package'].get('edition', '2015')}"]
    features = manifest.get("features", {})
    # An optional dependency is a feature too.
    every = [f'--cfg=feature="{name}"' for name in (*features, *manifest.get("dependencies", {}))]
    print("file", root, sep="\t")
    for path in sorted(loaded_files([*rustc, *every]) - {root}):
        print("imports", root, path, sep="\t")
    for edge in sorted(calls([*rustc, *(f'--cfg=feature="{name}"' for name in features.get("default", ()))])):
        print("calls", *edge, sep="\t")


if __name__ == "__main__":
    main()
