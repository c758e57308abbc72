"""The soak, in its short form."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOAK = Path(__file__).parents[2] / "benchmarks/soak.py"


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="the soak reads /proc")
def test_kills_inside_writes_lose_and_double_nothing():
    done = subprocess.run(
        [sys.executable, SOAK, "--kills", "40"], capture_output=True, text=True, timeout=600
    )
    assert done.stdout, done.stderr
    figures = json.loads(done.stdout)
    assert figures["problems"] == []
    assert figures["kills inside a write"] == 40
    assert min(
        figures[name] for name in ("writes acknowledged", "SPARQL queries checked", "look-ups checked")
    )
