"""A world model for coding agents. `kg.open(path)` is the way in; `docs/api.md` lists what is public."""

__version__ = "0.1.0"
__all__ = ["Evidence", "Fact", "KgError", "Record", "Refused", "StoreError", "WorldModel", "open"]

# Every hook imports this module, so the API loads only when it is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from kg.api import Evidence, Fact, KgError, Record, Refused, StoreError, WorldModel, open
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'kg' has no attribute {name!r}")
        import importlib

        return getattr(importlib.import_module("kg.api"), name)
