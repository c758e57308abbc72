"""Run the tests, installing what they need first. Arguments go to pytest."""

import subprocess
import sys

from environment import ROOT, prepare

sys.exit(
    subprocess.run(
        [prepare(dev=True), "-m", "pytest", "-q", "-n", "auto", "--dist", "loadgroup", *sys.argv[1:]],
        cwd=ROOT,
    ).returncode
)
