"""A world model for coding agents. `kg.open(path)` is the way in; `docs/api.md` lists what is public."""

import importlib

__all__ = ["Evidence", "Fact", "KgError", "Record", "Refused", "StoreError", "WorldModel", "open"]


def __getattr__(name: str) -> object:
    """Every hook imports this package, so the API loads only on demand. `__init__.pyi` types it."""
    if name == "__version__":
        return importlib.import_module("kg.model.version").__version__
    if name not in __all__:
        raise AttributeError(f"module 'kg' has no attribute {name!r}")
    return getattr(importlib.import_module("kg.api"), name)
