"""The working tree as kg reads it: its root, git, text files and `kg.toml`."""
