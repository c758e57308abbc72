"""Prints the files that rustc loads for a crate's library, with tests and every feature on.

Usage, from the crate's root: python rust.py (needs `rustc`; the crate's dependencies need not be there)
"""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path


def main() -> None:
    manifest = tomllib.loads(Path("Cargo.toml").read_text())
    root = manifest.get("lib", {}).get("path", "src/lib.rs")
    # An optional dependency is a feature too.
    names = [*manifest.get("features", {}), *manifest.get("dependencies", {})]
    features = [f'--cfg=feature="{name}"' for name in names]
    edition = manifest["package"].get("edition", "2015")
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "crate.d")
        command = ["rustc", root, "--test", f"--edition={edition}", f"--emit=dep-info={listing}", *features]
        subprocess.run(command, capture_output=True)  # it lists the files even if names are unresolved
        loaded = {
            os.path.normpath(line[:-1]) for line in listing.read_text().splitlines() if line.endswith(":")
        }
    print("file", root, sep="\t")
    for path in sorted(loaded - {root}):
        print("imports", root, path, sep="\t")


if __name__ == "__main__":
    main()
