"""Each verb's domain and range. Generated from `shapes/` by `scripts/generate.py`; do not edit."""

VERB_TABLE = {
    "calls": ("symbol file module", "symbol file module"),
    "depends_on": ("file module", "referent"),
    "executes": ("referent file", "file"),
    "implements": ("symbol file module", "symbol referent file"),
    "imports": ("file module", "module file"),
    "imports_standard": ("file", "referent"),
    "includes": ("file", "file"),
    "mentions": ("symbol file", "symbol"),
    "owned_by": ("symbol file module referent", "referent symbol"),
    "provides": ("file module", "symbol"),
    "reads": ("referent file symbol", "file referent"),
    "realizes": ("symbol file module", "referent"),
    "references": ("file", "file"),
    "tests": ("symbol file", "symbol file"),
    "uses": ("symbol file module", "symbol module referent file"),
    "writes": ("symbol file referent", "file referent"),
}

# Terms of the ontology that an added verb could be mistaken for.
RESERVED_TERMS = """
    about
    assignee
    author
    chain
    contradicted
    contradicts
    declared
    dependency
    detail
    evidence
    fingerprint
    fix
    flagged
    form
    gone
    green
    history
    hypothesis
    id
    learned
    line
    live
    location
    mark
    member
    message
    name
    noticed
    open
    owns
    pin
    polarity
    priority
    project
    reasoning
    ref
    relation
    resolution
    runner
    scope
    severity
    stale
    status
    stub
    succeeded
    surface
    text
    title
    unverified
    validated
    version
    weight
    withdrawn
    witnessed
"""
