"""What the languages that find names through packages, namespaces and classes share.

`walker` turns a syntax tree into the `records` of one file, `resolver` looks names up in them as a compiler
would, and `linker` makes edges of the answers. A `realm` is a set of languages that see each other's types.
"""
