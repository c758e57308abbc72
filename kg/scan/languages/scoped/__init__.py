"""What the languages that find names through packages, namespaces and classes share.

`walker` and `recorder` turn one file into `records`, `resolver` looks names up in them as a compiler would,
and `linker` makes edges of the answers. A `platform` is a set of languages that see each other's types.
"""
