from pathlib import Path

from kg.checkout.config import read_config
from kg.rules.tables import config_tables

ROOT = Path(__file__).parents[2]


def test_every_package_of_kg_has_its_layer():
    """`kg check` in CI judges the imports; a package in no layer would escape it."""
    tables, faults = config_tables(read_config(str(ROOT)))
    layers = next(table["layers"] for table in tables if table["kind"] == "layers")
    placed = {name for layer in layers for name in ([layer] if isinstance(layer, str) else layer)}
    assert faults == []
    assert {f"kg/{path.parent.name}" for path in ROOT.glob("kg/*/__init__.py")} <= placed
