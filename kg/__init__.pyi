from kg.api import Evidence, Fact, KgError, Record, Refused, StoreError, WorldModel, open

__version__: str
__all__ = ["Evidence", "Fact", "KgError", "Record", "Refused", "StoreError", "WorldModel", "open"]
