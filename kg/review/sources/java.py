"""Java, for a review."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from kg.review.fitting import Call, Signature, plain
from kg.review.sources.source import (
    Definitions,
    Holder,
    Source,
    SourceOf,
    Use,
    above,
    field_text,
    is_field,
    last_name,
    parent_of,
)
from kg.scan.project import Project
from kg.scan.syntax import Grammar, Syntax, line_of, parts, text_of

_TYPES = tuple(f"{word}_declaration" for word in ("class", "interface", "enum", "record", "annotation_type"))
_OBJECT = ("clone", "equals", "getClass", "hashCode", "notify", "notifyAll", "toString", "wait")
_ENUM = ("compareTo", "name", "ordinal", "valueOf", "values")
# Common interfaces of the platform, with all their members.
_KNOWN_BASES = {
    **dict.fromkeys(("Cloneable", "Serializable"), ()),
    **dict.fromkeys(("AutoCloseable", "Closeable"), ("close",)),
    "Comparable": ("compareTo",),
    "Flushable": ("flush",),
    "Iterable": ("forEach", "iterator", "spliterator"),
    "Runnable": ("run",),
}
# Types of java.lang, which need no import, whose names a project may have taken for its own.
_OFTEN_SHADOWED = frozenset(
    """AutoCloseable Character Class Comparable Error Exception Iterable Module Number Package Process
    Readable Record Runnable Runtime System Thread""".split()  # noqa: SIM905
)
_AROUND_A_TYPE = ("generic_type", "scoped_type_identifier")


def read(path: str, text: str) -> Source:
    return _Java(path, Syntax(Grammar("tree_sitter_java"), text))


class _Java(Source):
    constructor = "constructor"

    def define(self, found: Definitions) -> None:
        pending = [("", node) for node in parts(self.syntax.root)]
        for owner, node in pending:
            name = f"{owner}.{field_text(node, 'name')}".removeprefix(".")
            if node.type in _TYPES:
                found.holders[name] = _holder(node)
                members = parts(node.child_by_field_name("body"))
                pending += ((name, member) for member in members)
                if node.type == "record_declaration":
                    found.signatures[name] = [_signature(node)]
                elif node.type == "class_declaration" and not any("constructor" in m.type for m in members):
                    found.signatures[name] = [plain(0)]
            elif node.type == "enum_body_declarations":
                pending += ((owner, member) for member in parts(node))
            elif node.type in ("method_declaration", "constructor_declaration"):
                key = name if node.type == "method_declaration" else owner
                found.signatures.setdefault(key, []).append(_signature(node))
        if self.may_conjure(""):
            found.signatures.clear()

    def use_at(self, token: Node) -> Use | None:
        parent, line = parent_of(token), line_of(token)
        if is_field(token, "method_invocation", "name"):
            return Use(line, parent.child_by_field_name("object") is not None, _call(parent))
        if parent.type.endswith(("_declaration", "_declarator", "_parameter")) and is_field(
            token, parent.type, "name"
        ):
            return None
        whole = token
        while parent_of(whole).type in _AROUND_A_TYPE and whole.next_sibling in (None, _arguments_of(whole)):
            whole = parent_of(whole)
        call = _call(parent_of(whole)) if is_field(whole, "object_creation_expression", "type") else None
        return Use(line, text_of(token.prev_sibling) in (".", "::"), call)

    def super_call(self, token: Node, base: str) -> Use | None:
        class_ = next((outer for outer in above(token) if outer.type == "class_declaration"), None)
        if class_ is None or base not in map(last_name, parts(class_.child_by_field_name("superclass"))):
            return None
        return Use(line_of(token), False, _call(parent_of(token)))

    def overrides(self, holder: str, name: str) -> Iterator[tuple[int, Signature]]:
        for token in self.tokens(name):
            method, outers = parent_of(token), [*above(token)]
            if (
                not is_field(token, "method_declaration", "name")
                or parent_of(parent_of(method)).type not in _TYPES
            ):
                continue
            owner = ".".join(field_text(outer, "name") for outer in reversed(outers) if outer.type in _TYPES)
            modifiers = (one for part in parts(method) if part.type == "modifiers" for one in parts(part))
            if owner == holder and "@Override" in map(text_of, modifiers):
                yield line_of(token), _signature(method)

    def may_conjure(self, name: str, holder: str = "") -> bool:
        return self.has(rb"\blombok\b")

    def may_come_from_outside(self, project: Project, name: str, source_of: SourceOf) -> bool:
        text = self.syntax.source.decode()
        if re.search(rf"(?m)^import [\w. ]+\.{re.escape(name)};", text):
            return False
        if name in _OFTEN_SHADOWED:
            return True
        for is_static, holder in re.findall(r"(?m)^import (static )?([\w.]+)\.\*;", text):
            is_own = project.declaring(f"jvm:{holder}") or project.declaring(f"jvm-namespace:{holder}")
            is_type = name[0].isupper() and not name.isupper()
            if not is_own and bool(is_static) != is_type:
                return True
        return False


def _arguments_of(type_: Node) -> Node | None:
    return next((part for part in parts(parent_of(type_)) if part.type == "type_arguments"), None)


def _holder(declaration: Node) -> Holder:
    written: list[str] = []
    for clause in parts(declaration):
        if clause.type == "superclass":
            written += map(last_name, parts(clause))
        elif clause.type in ("super_interfaces", "extends_interfaces"):
            written += (last_name(base) for listed in parts(clause) for base in parts(listed))
    built_in = [*_OBJECT, *(member for base in written for member in _KNOWN_BASES.get(base, ()))]
    built_in += _ENUM if declaration.type == "enum_declaration" else ()
    built_in += (field_text(one, "name") for one in parts(declaration.child_by_field_name("parameters")))
    return Holder([base for base in written if base not in _KNOWN_BASES], built_in=built_in)


def _signature(declaration: Node) -> Signature:
    types = [one.type for one in parts(declaration.child_by_field_name("parameters"))]
    return plain(types.count("formal_parameter"), takes_more="spread_parameter" in types)


def _call(call: Node) -> Call:
    return Call(len(parts(call.child_by_field_name("arguments"))))
