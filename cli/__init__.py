"""The `kg` command: a thin door onto the library. It installs as `kg.cli`."""
