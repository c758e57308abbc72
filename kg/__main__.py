"""`python -m kg`."""

import importlib
import sys

# By name, because `cli/` becomes `kg.cli` only when it is installed.
sys.exit(importlib.import_module("kg.cli.main").main())
