"""What a language, manifest or operations file must provide to be scanned.

A reader is a module with `parse` and `link`, as `registry.Reader` declares.
`parse` sees one file and nothing else, so its result is cached by content. `link` sees other files only
through `Project`, which records each look-up, so the file is linked again exactly when an answer changes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from kg.model.names import Ref

TOP_LEVEL = "::"


class Place(NamedTuple):
    """A stretch of a source file. Lines count from 1; columns are UTF-8 bytes, from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


class Symbol(NamedTuple):
    """A definition. The build writes `provides` for each one."""

    name: str  # qualified within its file, with dots
    form: str  # class, function, method, type, variable or field
    line: int
    end_line: int
    body_line: int  # the first line that runs on a call, not on definition
    text_hash: str  # of all its text: what evidence is pinned to
    body_hash: str  # of its text without its name and indentation: how a rename is recognised
    # Only the scan cache holds these places. `signatures.describe` gives their text.
    signature: Place | None = None
    doc: Place | None = None


class Parsed(NamedTuple):
    """One file, read alone. `outline` and `references` are stored as JSON, so tuples come back as lists."""

    symbols: Sequence[Symbol] = ()
    # What other files may look up, by key. It holds no line numbers: moving code must not relink others.
    outline: Mapping[str, Any] = {}
    # What only this file's own `link` needs: its imports, calls and bases, with their lines.
    references: Any = None
    # Repository-wide keys under which others find this file, such as `jvm:com.shop.Till`.
    declares: Sequence[str] = ()
    # Set when only part of the file could be read: "syntax error at line 3".
    problem: str = ""


class Sighting(NamedTuple):
    """A fact seen at a line. Repeats are merged; `type_only` and `lazy` survive if all have them."""

    subject: Ref
    predicate: str
    object: Ref
    line: int
    detail: Mapping[str, Any] | None = None  # type_only, lazy, declared, version, scope


class Unresolved(NamedTuple):
    """A reference that got no edge, because its target cannot be known."""

    predicate: str
    text: str
    line: int


class Possible(NamedTuple):
    """A name whose meaning is unknown, as a member's on an untyped value. It may be a use, but is no fact."""

    name: str  # the last name alone; after `TOP_LEVEL`, if it cannot be a member's
    verb: str  # calls, mentions or imports
    owner: str  # the qualified name of the symbol around it; "" in top-level code
    line: int


Edge = Sighting | Unresolved | Possible
Edges = Iterator[Edge]
