"""Reads statements in order, so that a name has the term of the assignments that can reach it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from tree_sitter import Node

from kg.scan.languages.python import scopes
from kg.scan.languages.python import terms as t
from kg.scan.languages.python.annotations import GENERICS
from kg.scan.languages.python.calls import CallReader
from kg.scan.languages.python.expressions import parts_of
from kg.scan.languages.python.literals import string
from kg.scan.languages.python.uses import attribute_reference
from kg.scan.syntax import Definition, line_of, text_of

_EXITS = frozenset({"return_statement", "raise_statement"})
_JUMPS = frozenset({"continue_statement", "break_statement"})
_UNPACKING = frozenset({"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"})
_MOST_SHARING_A_STATEMENT = 32
_NO_SYMBOLS = frozenset({"_", "__all__", "__slots__"})
_STRING_FOLLOWS = re.compile(rb"[ \t]*+\r?\n\s*+r?[\"']")
_TYPE_CHECKING = re.compile(r"\(?(not )?(?:\w+\.)?TYPE_CHECKING(?: and .*)?\)?", re.DOTALL)
_MAIN_GUARD = re.compile(r"""\(?\s*(__name__\s*==\s*["']__main__|["']__main__["']\s*==\s*__name__)""")
_STRING_LIST = re.compile(r"""(?:[][(),\s]|"\w+"|'\w+'|#.*+)*+""")


class Branch(NamedTuple):
    assumed: Mapping[str, str]
    bound: dict[str, str]
    ending: str  # the type of its last statement


def _dotted(node: Node | None) -> str:
    return "".join(text_of(node).replace("\\", "").split())


def docstring_in(statement: Node | None) -> Node | None:
    """The text inside a statement that is a string."""
    string_ = statement.named_child(0) if statement and statement.type == "expression_statement" else None
    return (
        string_.named_child(1) if string_ and string_.type == "string" and string_.child_count == 3 else None
    )


class StatementReader(CallReader):
    def __init__(self, source: bytes) -> None:
        super().__init__(source)
        self.variables: dict[str, list[Definition]] = {}  # and fields, by qualified name
        self.type_variable_names: set[str] = set()
        self.stars: list[str] = []
        self.exports: list[str] | None = None  # `__all__`, while it is a plain list
        self.is_script = False
        self.too_deep_at = self._defined_in_statement = 0
        self._set_in_functions: set[int] = set()
        self.type_comments: dict[int, str] = {}
        self._jumped: list[dict[str, str]] = []  # what was bound at each `break` and `continue`

    def _import(self, node: Node) -> None:
        for imported in node.children_by_field_name("name"):
            alias = text_of(imported.child_by_field_name("alias"))
            module = _dotted(imported.child_by_field_name("name") if alias else imported)
            self.note_import(module, "", node)
            top = module.partition(".")[0]
            self._bind_import(alias or top, t.IMPORT + (module if alias else top))

    def _import_from(self, node: Node) -> None:
        module = _dotted(node.child_by_field_name("module_name"))
        listed = node.children_by_field_name("name")
        if not listed:
            self.note_import(module, "", node)
            self.stars.append(t.IMPORT + module)
        for imported in listed:
            alias = text_of(imported.child_by_field_name("alias"))
            name = _dotted(imported.child_by_field_name("name") if alias else imported)
            self.note_import(module, name, node)
            self._bind_import(alias or name, f"{t.IMPORT}{module} {t.ATTRIBUTE}{name}")

    def _bind_import(self, name: str, term: str) -> None:
        self.scope.imported[name] = term
        self.bind(name, term)

    def _define(self, target: Node, statement: Node) -> None:
        """Notes the variables and fields that an assignment gives a value."""
        name, form = "", "field"
        if target.type == "attribute":
            name = self.own_member(target)
        elif target.type in _UNPACKING:
            for part in parts_of(target):
                self._define(part, statement)
        elif target.type == "identifier" and (own := self.text(target)) not in _NO_SYMBOLS:
            if self.scope is self.module or self.scope.shared.get(own) == "global":
                name, form = own, "variable"
            elif self.scope.class_:
                name = f"{self.scope.class_}.{own}"
        if name:
            self._defined_in_statement += 1
            if self._defined_in_statement > _MOST_SHARING_A_STATEMENT:  # each would hash all of it
                statement = target
            definition = Definition(name, form, statement, target.child_by_field_name("attribute") or target)
            found = self.variables.setdefault(name, [])
            if not self.scope.is_in_function:
                if found and found[0].node.id in self._set_in_functions:
                    found.clear()
                found.append(definition._replace(doc=self._docstring_after(statement)))
            elif not found:  # the function's own text covers what it sets
                found.append(definition)
                self._set_in_functions.add(statement.id)

    def _docstring_after(self, assignment: Node) -> Node | None:
        if not _STRING_FOLLOWS.match(self.source, assignment.end_byte):
            return None
        return docstring_in(assignment.parent and assignment.parent.next_named_sibling)

    def _assignment(self, node: Node) -> str:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        annotation = node.child_by_field_name("type")
        term = self.value(source)
        if target is None:
            return term
        self._define(target, node)
        if self.scope.kind != scopes.FUNCTION and source and target.type == "identifier":
            term = self._static_value(text_of(target), source, annotation, term)
        comment = self.type_comments and self.type_comments.get(node.end_byte)
        if comment:
            self.note_types(comment, node.end_point[0] + 1)
        if comment and "," in comment and target.type not in ("identifier", "attribute"):
            comment = f"tuple[{comment.strip('()')}]"
        declared = self.annotation(comment).term() if comment else annotation and self.annotated(annotation)
        if declared and not term.endswith(f" {t.TYPE}"):
            if target.type == "identifier":
                self.scope.declared[text_of(target)] = declared
            elif member := self.own_member(target):
                self.declared_members[member] = declared
            term = declared
        self.assign(target, term)
        return term

    def _static_value(self, name: str, source: Node, annotation: Node | None, term: str) -> str:
        """The term of a module's or class's variable, which may be a type alias or decoration by hand."""
        kind = source.type
        if self.scope is self.module:
            self.texts[name] = None if name in self.texts else string(source)
            if kind == "call" and self.text(source.named_child(0)).endswith("TypeVar"):
                self.type_variable_names.add(name)
        if name == "__all__":
            self.exports = []
            self._export(source)
        elif (
            text_of(annotation).endswith("TypeAlias")
            or (kind == "subscript" and _dotted(source.named_child(0)).rpartition(".")[2] in GENERICS)
            or (kind == "binary_operator" and text_of(source.child_by_field_name("operator")) == "|")
        ):
            return t.then(self.type_in(source), t.TYPE)
        elif kind == "call" and (before := self.scope.names.get(name, ""))[:1] in (t.FUNCTION, t.CLASS):
            wrapped = name in map(text_of, parts_of(source.child_by_field_name("arguments")))
            if wrapped and not term.startswith(t.PROPERTY):
                return before
        return term

    def _export(self, names: Node | None) -> None:
        text = text_of(names)
        if self.exports is not None and _STRING_LIST.fullmatch(text):
            self.exports += re.findall(r"\w+", re.sub("#.*", "", text))
        else:
            self.exports = None

    def _expression_statement(self, node: Node) -> None:
        if self.exports is not None and self.scope is self.module and text_of(node).startswith("__all__."):
            self.exports = None
        self._defined_in_statement = 0
        for expression in node.named_children:
            self._outermost(expression)

    def _outermost(self, expression: Node) -> str:
        """Reads a whole expression. A chain of hundreds of calls must not cost the rest of the file."""
        scope = self.scope
        try:
            return self.value(expression)
        except RecursionError:
            self.scope = scope
            self.too_deep_at = self.too_deep_at or line_of(expression)
            return t.UNKNOWN

    def _augmented(self, node: Node) -> None:
        target, source = node.child_by_field_name("left"), node.child_by_field_name("right")
        self.value(source)
        if self.scope is self.module and text_of(target) == "__all__":
            self._export(source)
        self.value(target)

    def _type_alias(self, node: Node) -> None:
        name = text_of(node.child_by_field_name("left")).partition("[")[0].strip()
        if name.isidentifier():
            if left := not self.scope.is_in_function and node.child_by_field_name("left"):
                qualified = f"{self.scope.class_}.{name}".lstrip(".")
                self.variables[qualified] = [Definition(qualified, "type", node, left)]
            self.bind(name, t.then(self.annotated(node.child_by_field_name("right")), t.TYPE))
        else:  # the grammar takes `type(x).y = z` for an alias
            self.search(node)

    def _shared(self, node: Node) -> None:
        for name in node.named_children:
            self.scope.shared[text_of(name)] = node.type.removesuffix("_statement")

    def _return(self, node: Node) -> None:
        for part in parts_of(node):
            if part.type != "none":
                self.scope.results.append(self._outermost(part))

    def _narrowed(self, test: Node | None, holds: bool) -> dict[str, str]:
        """What an `isinstance` test tells of local names."""
        if test is None or self.scope.kind != scopes.FUNCTION or "isinstance" not in text_of(test):
            return {}
        narrowed: dict[str, str] = {}
        pending = [(test, holds)]
        while pending:
            test, holds = pending.pop()
            kind, parts = test.type, parts_of(test)
            if kind in ("not_operator", "parenthesized_expression"):
                pending += [(part, holds != (kind == "not_operator")) for part in parts]
            elif kind == "boolean_operator":
                if (text_of(test.child_by_field_name("operator")) == "and") == holds:
                    pending += [(part, holds) for part in parts]
            elif (
                kind == "call" and text_of(parts[0]) == "isinstance" and len(pair := parts_of(parts[-1])) == 2
            ):
                name = text_of(pair[0])
                before = narrowed.get(name, self.scope.names.get(name))
                if before is not None and (before or holds) and not before.startswith(t.RECEIVER):
                    narrowed[name] = t.combine(
                        before, self.type_in(pair[1]), t.NARROW if holds else t.EXCLUDE
                    )
        return narrowed

    def _branch(self, block: Node | None, assumed: Mapping[str, str]) -> Branch:
        self.scope.start_branch(assumed)
        ending = ""
        if block and (count := block.named_child_count):
            self.search(block)
            ending = last.type if (last := block.named_child(count - 1)) else ""
        return Branch(assumed, self.scope.end_branch(), ending)

    def _join(self, branches: list[Branch]) -> None:
        going_on = [
            branch for branch in branches if branch.ending not in _EXITS and branch.ending not in _JUMPS
        ]
        for assumed, bound, ending in branches:
            if len(going_on) > 1 or ending in _JUMPS:  # what a test told holds only in its own branch
                for name, term in assumed.items():
                    if bound[name] == term and term.endswith((f" {t.NARROW}", f" {t.EXCLUDE}")):
                        del bound[name]
            if ending in _JUMPS:
                self._jumped.append(bound)
        self.scope.merge([branch.bound for branch in going_on])
        for branch in branches:
            for name in branch.bound:
                if name not in self.scope.names:
                    self.scope.bind(name, t.UNKNOWN)

    def _if(self, node: Node) -> None:
        branches, refuted = [], dict[str, str]()
        outer_type_only = rest_type_only = self.type_only
        for clause in (node, *node.children_by_field_name("alternative")):
            test = clause.child_by_field_name("condition")
            self.value(test)
            text = self.text(test)
            narrows = self.scope.kind == scopes.FUNCTION and "isinstance" in text
            checking = _TYPE_CHECKING.fullmatch(text) if "TYPE_CHECKING" in text else None
            self.type_only = rest_type_only or bool(checking and not checking[1] and " or " not in text)
            rest_type_only = rest_type_only or bool(checking and checking[1] and " and " not in text)
            self.is_script = self.is_script or (self.scope is self.module and bool(_MAIN_GUARD.match(text)))
            block = clause.child_by_field_name("consequence" if test else "body")
            branch = self._branch(block, refuted | self._narrowed(test, True) if narrows else refuted)
            if checking and checking[1] and " and " in text:  # a stand-in for what is bound already
                for name in [name for name in branch.bound.keys() - refuted if self.scope.names.get(name)]:
                    branch.bound[name] = self.scope.names[name]
            branches.append(branch)
            if narrows:
                refuted = refuted | self._narrowed(test, False)
        self.type_only = outer_type_only
        if refuted or any(branch.bound for branch in branches):
            self._join([*branches, Branch(refuted, dict(refuted), "")] if test else branches)

    def _assert(self, node: Node) -> None:
        self.search(node)
        for name, term in self._narrowed(node.named_child(0), True).items():
            self.scope.bind(name, term)

    def _loop(self, node: Node) -> None:
        self.value(node.child_by_field_name("condition"))
        source = self.value(node.child_by_field_name("right"))
        self.assign(node.child_by_field_name("left"), t.then(source, t.ELEMENT))
        outer, self._jumped = self._jumped, []
        body = self._branch(node.child_by_field_name("body"), {})
        self.scope.merge([{}, body.bound, *self._jumped])
        self._jumped = outer
        if otherwise := node.child_by_field_name("alternative"):
            self.scope.merge([{}, self._branch(otherwise, {}).bound])

    def _try(self, node: Node) -> None:
        body = self._branch(node.child_by_field_name("body"), {})
        self.scope.merge([{}, body.bound])  # a handler may start from any point of the body
        branches, closing = [body], None
        for clause in node.named_children:
            kind = clause.type
            if kind == "else_clause":
                branches[0] = self._branch(clause.child_by_field_name("body"), body.bound)
            elif kind.startswith("except"):
                *caught, block = parts_of(clause)
                branches.append(self._branch(block, self._caught(caught)))
            elif kind == "finally_clause":
                closing = clause
        self._join(branches)
        if closing:
            self.search(closing)

    def _caught(self, caught: list[Node]) -> dict[str, str]:
        for part in caught:
            if part.type == "as_pattern":
                classes = part.named_children[0]
                self.value(classes)
                return {text_of(part.child_by_field_name("alias")): self.type_in(classes)}
            self.value(part)
        return {}

    def _as(self, node: Node) -> None:
        """Binds `x as y` in a `with`."""
        self.assign(node.child_by_field_name("alias"), t.then(self.value(node.named_child(0)), t.ENTER))

    def _match(self, node: Node) -> None:
        subjects = node.children_by_field_name("subject")
        for subject in subjects:
            self.value(subject)
        branches = [Branch({}, {}, "")]
        for case in parts_of(node.child_by_field_name("body")):
            patterns = [part for part in case.named_children if part.type == "case_pattern"]
            self._read_patterns([*patterns])
            matched = self._matched(subjects[0], patterns[0]) if len(subjects) == len(patterns) == 1 else {}
            self.scope.start_branch(matched)
            self.value(case.child_by_field_name("guard"))
            assumed = self.scope.end_branch()
            branches.append(self._branch(case.child_by_field_name("consequence"), assumed))
        self._join(branches)

    def _read_patterns(self, patterns: list[Node]) -> None:
        """Binds the names that `case` patterns capture, and notes the classes and constants in them."""
        while patterns:
            pattern = patterns.pop()
            kind, parts = pattern.type, parts_of(pattern)
            if kind == "identifier":
                self.bind(self.text(pattern), t.UNKNOWN)
            elif kind == "dotted_name" and len(parts) > 1:
                self.note(self.follow(_dotted(pattern), line_of(pattern))[1], pattern)
            elif kind == "class_pattern":
                class_, reference = self.follow(_dotted(parts[0]), line_of(pattern))
                self.note(reference, parts[0])
                for keyword in (inner for part in parts[1:] for inner in parts_of(part)):
                    if keyword.type == "keyword_pattern" and (key := keyword.named_child(0)):
                        self.note(attribute_reference(class_, self.text(key)), key)
                patterns += parts[1:]
            else:
                patterns += parts[1:] if kind == "keyword_pattern" else parts

    def _matched(self, subject: Node, pattern: Node) -> dict[str, str]:
        """What `case Store() as store` tells of the subject and of the alias."""
        alias = ""
        while pattern.type in ("case_pattern", "as_pattern") and (parts := parts_of(pattern)):
            alias = text_of(parts[-1]) if pattern.type == "as_pattern" else alias
            pattern = parts[0]
        if pattern.type != "class_pattern" or self.scope.kind != scopes.FUNCTION:
            return {}
        instance = self.type_in(pattern.named_child(0))
        matched = {alias: instance} if alias else {}
        before = self.scope.names.get(text_of(subject))
        if before is not None and not before.startswith(t.RECEIVER):
            matched[text_of(subject)] = t.combine(before, instance, t.NARROW)
        return matched

    handlers = CallReader.handlers | {
        "import_statement": _import,
        "future_import_statement": lambda self, node: None,
        "import_from_statement": _import_from,
        "expression_statement": _expression_statement,
        "assignment": _assignment,
        "augmented_assignment": _augmented,
        "type_alias_statement": _type_alias,
        "global_statement": _shared,
        "nonlocal_statement": _shared,
        "return_statement": _return,
        "if_statement": _if,
        "assert_statement": _assert,
        "for_statement": _loop,
        "while_statement": _loop,
        "try_statement": _try,
        "as_pattern": _as,
        "match_statement": _match,
    }
