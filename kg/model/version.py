"""The release of kg. It stands apart from the package's root, which leads to the whole API."""

__version__ = "0.2.0"
