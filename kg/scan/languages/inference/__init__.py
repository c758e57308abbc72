"""Following types through JavaScript, TypeScript, Go and Rust.

A reader's `parse` writes down each expression and type as a term (`terms`), during a walk through the
file's scopes (`walk`). Its `link` has one `Evaluator` work out what the terms stand for (`values`), and
turns that into edges (`edges`). A language adds only how its names and members are found.
"""
