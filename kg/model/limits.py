"""Every limit on input, each well above real use. `docs/limits.md` lists them."""

SOURCE_BYTES = 2_000_000
DATA_NESTING = 100
YAML_NODES = 1_000_000
NAME_CHARS = 4_096
NOTE_CHARS = 20_000
EVENT_BYTES = 64_000_000
QUERY_SECONDS = 30.0
