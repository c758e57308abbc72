"""The pytest plugin that measures a run from within.

A copy of these files is loaded by the project's own Python (3.8 or later), where kg may not be installed. So
they import only the standard library, pytest and each other. `kg/oracles/measuring/pytest_runner.py` makes
the copy and reads what it writes.
"""

PARTS = ("wire", "parts", "library", "tracer", "emptying", "plugin")  # those that loader.py loads
