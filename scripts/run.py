"""Run kg from this checkout, installing it first if need be: `python3 scripts/run.py build`."""

import subprocess
import sys

from environment import prepare

sys.exit(subprocess.run([prepare(dev=False), "-P", "-m", "kg", *sys.argv[1:]]).returncode)
