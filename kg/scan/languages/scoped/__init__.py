"""What the languages that find names through packages, namespaces and classes share.

To parse, a language's `walker` reads a file's definitions and `expressions`, which the `recorder` keeps as
`records`. To link, four layers answer for them, each built on the one before: `hierarchy` knows types and
their ancestors, `resolver` looks names up as a compiler would, `calls` picks overloads and type arguments,
and `evaluator` follows a file's chains. `linker` makes edges of the answers. A `platform` is a set of
languages that see each other's types.
"""
