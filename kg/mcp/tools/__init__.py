"""The tools, by group. Each calls the library and shapes its answer."""
