"""Python, for a review."""

import builtins
import re
from collections.abc import Iterator
from functools import cached_property

from tree_sitter import Node

from kg.review.fitting import Call, Signature
from kg.review.sources.source import (
    Definitions,
    Holder,
    Import,
    Source,
    SourceOf,
    Use,
    above,
    field_text,
    is_field,
    last_name,
    parent_of,
)
from kg.scan.languages.python import packages, terms, values
from kg.scan.languages.python.modules import Modules
from kg.scan.project import Project
from kg.scan.syntax import Grammar, Syntax, line_of, parts, text_of

# Any other decorator may give a function other parameters, or a class other members.
_PLAIN_DECORATORS = frozenset(
    """abstractmethod asynccontextmanager cache classmethod contextmanager dataclass deprecated final
    lru_cache override runtime_checkable staticmethod total_ordering unique""".split()  # noqa: SIM905
)
_MIXED_ENUMS = {"IntEnum": "int", "IntFlag": "int", "StrEnum": "str"}
_ENUMS = frozenset({"Enum", "Flag", *_MIXED_ENUMS})
_PLAIN_BASES = frozenset({"ABC", "Generic", "Protocol", "NamedTuple", "TypedDict", *_ENUMS})
_MAKES_GLOBALS = (
    rb"\b(?:globals|locals|vars)\(\)(?!\.get\(|\[[^\n=]*\](?! *=[^=]))|\bexec\(|\bsys\.modules\[__name__\]"
    rb"|(?m:^)(?:    )?setattr\("
)
_TESTS_FOR_LITERALS = r"""\w+ (?:== ["']\w+["']|in [(\[{](?:\s*["']\w+["'],?)+\s*[)\]}])"""
_MAKES_MEMBERS = rb"\b__getattr(?:ibute)?__\b|setattr(?:__)?\(|\b__dict__\b|\bvars\(|\b__class__ *=[^=]"
_EXPECTED = r"\b(?:Import|ModuleNotFound|Attribute|Name|Type)Error\b"
_ASKS_FIRST = r"\b(?:hasattr|getattr|find_spec|signature|version\w*|VERSION\w*|PY\d\w*)\b"
_COMPOUND = ("_statement", "_clause", "block")
_TARGET_LISTS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern", "tuple", "list")
_PARAMETERS = ("parameters", "lambda_parameters", "typed_parameter", "dictionary_splat_pattern")
_BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_clause", "type_alias_statement"), "left"),
    **dict.fromkeys(("function_definition", "class_definition", "named_expression"), "name"),
    **dict.fromkeys(("default_parameter", "typed_default_parameter"), "name"),
}
_ALWAYS_BINDING = ("as_pattern_target", "global_statement", "nonlocal_statement", "splat_pattern")


def read(path: str, text: str) -> Source:
    return _Python(path, Syntax(Grammar("tree_sitter_python"), text))


class _Python(Source):
    imports_names = is_dynamic = knows_its_globals = True
    constructor = "__init__"

    def define(self, found: Definitions) -> None:
        uncertain: set[str] = set()
        pending = [("", self.syntax.root)]
        for prefix, body in pending:
            for node in _statements(body):
                definition = node.child_by_field_name("definition") or node
                decorators = {last_name(part) for part in parts(node) if part.type == "decorator"}
                name = prefix + field_text(definition, "name")
                if definition.type == "class_definition":
                    found.holders[name] = _holder(definition, decorators)
                    pending.append((f"{name}.", definition.child_by_field_name("body") or definition))
                    if made := _made_constructor(node, definition, decorators):
                        found.signatures[f"{name}.__init__"] = [made]
                elif definition.type == "function_definition" and "overload" not in decorators:
                    has_receiver = bool(prefix) and "staticmethod" not in decorators
                    signature = _signature(definition, has_receiver)
                    if has_receiver and "classmethod" in decorators:
                        signature = _bound(signature)
                    found.signatures.setdefault(name, []).append(signature)
                    if decorators - _PLAIN_DECORATORS:
                        uncertain.add(name)
                elif node.type == "expression_statement" and node.children[0].type == "assignment":
                    name = prefix + field_text(node.children[0], "left")
                    uncertain.add(name)
                elif node.type == "type_alias_statement":
                    name = prefix + last_name(node.child_by_field_name("left"))
                if not prefix and name.isidentifier():
                    found.top_names.add(name)
        for name in uncertain:
            found.signatures.pop(name, None)
        for name, holder in found.holders.items():
            constructors = found.signatures.pop(f"{name}.__init__", None)
            if constructors and not holder.is_open and f"{name}.__new__" not in found.signatures:
                found.signatures[name] = constructors
        top_level = (node for node in _statements(self.syntax.root) if node.type.startswith("import_"))
        found.top_names.update(one.alias for node in top_level for one in _imports_in(node) if one.alias)

    def use_at(self, token: Node) -> Use | None:
        is_member = is_field(token, "attribute", "attribute")
        if not is_member and (_is_bound(token) or parent_of(token).type in ("dotted_name", "aliased_import")):
            return None
        if is_field(token, "keyword_argument", "name"):
            return None
        whole = parent_of(token) if is_member else token
        call = _call(parent_of(whole), whole) if is_field(whole, "call", "function") else None
        return Use(line_of(token), is_member, call, is_member and _is_bound(whole), _is_excused(token))

    @cached_property
    def _imports(self) -> list[Import]:
        keywords = (
            self.syntax.root.descendant_for_byte_range(*found.span())
            for found in re.finditer(rb"\bimport\b", self.syntax.source)
        )
        statements = (parent_of(node) for node in keywords if node is not None and node.type == "import")
        return [one for statement in statements for one in _imports_in(statement)]

    def imports(self) -> list[Import]:
        return self._imports

    def binds(self, name: str) -> bool:
        return any(map(_is_bound, self.tokens(name)))

    def may_conjure(self, name: str, holder: str = "") -> bool:
        if not holder:
            return self.has(_MAKES_GLOBALS)
        own = self.syntax.source[slice(*self.definitions.holders[holder].span)]
        is_patched = self.has(rb"\bsetattr\(\s*%s\b" % re.escape(holder.encode()))
        return is_patched or re.search(_MAKES_MEMBERS, own) is not None

    def imported_file(self, project: Project, wanted: Import) -> str:
        modules = Modules(project)
        module = modules.find(self.path, wanted.module)
        found = (modules.child(module, wanted.name) if module and wanted.name else None) or module
        return found.path if found else ""

    def is_missing_from(self, project: Project, module: str, name: str, source_of: SourceOf) -> bool:
        is_submodule = Modules(project).child(values.Value(values.MODULE, module), name) is not None
        return not is_submodule and _module_lacks(project, module, name, source_of, set())

    def may_come_from_outside(self, project: Project, name: str, source_of: SourceOf) -> bool:
        return hasattr(builtins, name) or not _stars_lack(project, self.path, name, source_of, {self.path})

    def supplies(self, project: Project, wanted: Import) -> bool:
        modules = Modules(project)
        module = modules.find(self.path, wanted.module)
        if module is None or module.kind == values.OUTSIDE:
            return False
        if wanted.name in ("", "*"):
            return module.kind == values.MODULE
        if child := modules.child(module, wanted.name):
            return child.kind == values.MODULE
        return module.kind == values.MODULE and _has_name(project, module.path, wanted.name, set())

    def lacks(self, project: Project, wanted: Import, source_of: SourceOf) -> bool:
        modules = Modules(project)
        module = modules.find(self.path, wanted.module)
        if module is None:
            parent = modules.find(self.path, re.sub(r"(?<=\w)\.\w+$|\w+$", "", wanted.module))
            package = source_of(parent.path) if parent and parent.kind == values.MODULE else None
            is_held = modules.holder(self.path, wanted.module) is not None
            return not is_held and not (package and package.has(rb"\bsys\.(?:modules|meta_path)|__path__"))
        if module.kind == values.OUTSIDE:
            return not _is_installed(project, wanted.module)
        if wanted.name in ("", "*"):
            return False
        if child := modules.child(module, wanted.name):
            return child.kind == values.OUTSIDE and not _is_installed(project, wanted.module)
        if module.kind != values.MODULE:
            return True
        if module.path == self.path:  # `from . import x` in `__init__.py` cannot be what binds x
            return not (self.binds(wanted.name) or self.may_conjure(wanted.name) or self.has(b"__getattr__"))
        return _module_lacks(project, module.path, wanted.name, source_of, set())


def _is_installed(project: Project, module: str) -> bool:
    return packages.is_standard(module.partition(".")[0]) or packages.is_known(module, project)


def _stars(project: Project, path: str) -> Iterator[str | None]:
    """The files that a module imports with `*`; None for one that is not the tree's."""
    for term in project.entry(path, terms.STARS) or ():
        module = Modules(project).find(path, term[1:])
        yield module.path if module and module.kind == values.MODULE else None


def _has_name(project: Project, path: str, name: str, seen: set[str]) -> bool:
    seen.add(path)
    stars = (star for star in _stars(project, path) if star and star not in seen)
    return project.entry(path, name) is not None or any(_has_name(project, s, name, seen) for s in stars)


def _module_lacks(project: Project, path: str, name: str, source_of: SourceOf, seen: set[str]) -> bool:
    seen.add(path)
    source = source_of(path)
    if source is None or project.entry(path, name) is not None or name in source.definitions.top_names:
        return False
    is_global = source.has(rb"\bglobal [\w, ]*\b%s\b" % name.encode())
    if is_global or source.may_conjure(name) or _may_answer_for(source, name):
        return False
    return _stars_lack(project, path, name, source_of, seen)


def _may_answer_for(module: Source, name: str) -> bool:
    """Whether its `__getattr__` may give a name. One that tests for other names and then raises does not."""
    if "__getattr__" not in module.definitions.top_names:
        return False
    hooks = [node for node in parts(module.syntax.root) if field_text(node, "name") == "__getattr__"]
    *steps, last = parts(hooks[-1].child_by_field_name("body")) if hooks else [module.syntax.root]
    for step in steps:
        conditions = [
            field_text(part, "condition") for part in (step, *step.children_by_field_name("alternative"))
        ]
        if step.type == "if_statement":
            if not all(
                re.fullmatch(_TESTS_FOR_LITERALS, one) and name not in re.findall(r"\w+", one)
                for one in conditions
            ):
                return True
        elif "return" in text_of(step) and step.type != "expression_statement":
            return True
    return last.type != "raise_statement"


def _stars_lack(project: Project, path: str, name: str, source_of: SourceOf, seen: set[str]) -> bool:
    return all(
        star in seen or (star is not None and _module_lacks(project, star, name, source_of, seen))
        for star in _stars(project, path)
    )


def _statements(body: Node) -> Iterator[Node]:
    """Those of one scope, under `if`, `try` and their like too."""
    pending = parts(body)
    for node in pending:
        yield node
        if node.type.endswith(_COMPOUND):
            pending += (part for part in parts(node) if node.type == "block" or part.type.endswith(_COMPOUND))


def _holder(definition: Node, decorators: set[str]) -> Holder:
    arguments = parts(definition.child_by_field_name("superclasses"))
    written = [last_name(base) for base in arguments if base.type != "keyword_argument"]
    standard = [base for base in written if isinstance(getattr(builtins, base, None), type)]
    standard += (_MIXED_ENUMS[base] for base in written if base in _MIXED_ENUMS)
    has_metaclass = any(
        field_text(one, "name") == "metaclass" and not field_text(one, "value").endswith("ABCMeta")
        for one in arguments
    )
    return Holder(
        [base for base in written if base not in _PLAIN_BASES and base not in standard],
        has_metaclass or bool(decorators - _PLAIN_DECORATORS),
        [
            *(member for base in ("object", *standard) for member in dir(getattr(builtins, base))),
            *(("name", "value") if _ENUMS.intersection(written) else ()),
            *(("count", "index", "_replace", "_asdict", "_make") if "NamedTuple" in written else ()),
        ],
        len(arguments) == 1 and not decorators and "def __new__" not in text_of(definition),
        definition.byte_range,
    )


def _bound(signature: Signature) -> Signature:
    """A class method gets its class however it is called."""
    required = max(signature.required - 1, 0)
    return signature._replace(positional=signature.positional[1:], required=required, has_receiver=False)


def _made_constructor(node: Node, definition: Node, decorators: set[str]) -> Signature | None:
    """That of a bare class, or of a dataclass or a named tuple whose fields are all plain, and its own."""
    bases = [last_name(base) for base in parts(definition.child_by_field_name("superclasses"))]
    if not (bases or decorators or re.search(r"\b__(?:init|new)__\b", text_of(definition))):
        return Signature([], 0)
    is_record = bases == ["NamedTuple"] or ("dataclass" in decorators and not bases)
    if not is_record or re.search(r"\b(?:init|kw_only) *=|KW_ONLY|ClassVar|def __init__", text_of(node)):
        return None
    statements = parts(definition.child_by_field_name("body"))
    fields = [one for statement in statements for one in parts(statement) if one.child_by_field_name("type")]
    required = sum(field.child_by_field_name("right") is None for field in fields)
    return Signature([field_text(field, "left") for field in fields], required)


def _signature(function: Node, has_receiver: bool) -> Signature:
    positional: list[str] = []
    named, required_named = [], []
    required, is_past_star, takes_more, takes_any_name = 0, False, False, False
    for parameter in parts(function.child_by_field_name("parameters")):
        spelled = text_of(parameter)
        name, is_required = re.split(r"[\s:=]", spelled)[0], "default" not in parameter.type
        if spelled.startswith("**"):
            takes_any_name = True
        elif spelled.startswith("*"):
            is_past_star, takes_more = True, spelled != "*"
        elif spelled == "/":
            positional = [""] * len(positional)
        elif is_past_star:
            named.append(name)
            if is_required:
                required_named.append(name)
        else:
            positional.append(name)
            required += is_required
    return Signature(positional, required, takes_more, named, required_named, takes_any_name, has_receiver)


def _call(call: Node, callee: Node) -> Call:
    listed = call.child_by_field_name("arguments")
    arguments = parts(listed) if listed and listed.type == "argument_list" else [call]
    types = [argument.type for argument in arguments]
    named = [field_text(argument, "name") for argument in arguments if argument.type == "keyword_argument"]
    receiver = field_text(callee, "object")
    is_class = re.search(r"(?:^|\.)(?:_*[A-Z]\w*|cls|\w*class\w*|type\(.*\))$", receiver) is not None
    return Call(
        sum(type_ not in ("keyword_argument", "list_splat", "dictionary_splat") for type_ in types),
        named,
        "list_splat" in types,
        "dictionary_splat" in types,
        is_class,
    )


def _imports_in(statement: Node) -> Iterator[Import]:
    module, is_excused = field_text(statement, "module_name"), _is_excused(statement)
    if any(part.type == "wildcard_import" for part in parts(statement)):
        yield Import(line_of(statement), module, "*", "", is_excused)
    for item in statement.children_by_field_name("name"):
        name, alias = field_text(item, "name") or text_of(item), field_text(item, "alias")
        if module:
            yield Import(line_of(item), module, name, alias or name, is_excused)
        elif statement.type == "import_statement":
            yield Import(line_of(item), name, "", alias or name.partition(".")[0], is_excused)


def _is_bound(node: Node) -> bool:
    while parent_of(node).type in _TARGET_LISTS or _is_type_alias_name(node):
        node = parent_of(node)
    parent = parent_of(node)
    if parent.type in _BINDING_FIELDS:
        return is_field(node, parent.type, _BINDING_FIELDS[parent.type])
    in_header = (outer.type in ("case_pattern", "type_parameter") for outer in above(node))
    is_declared = parent.type in ("type", "dotted_name") and any(in_header) and not _is_in_annotation(node)
    return is_declared or parent.type in (*_PARAMETERS, *_ALWAYS_BINDING)


def _is_type_alias_name(node: Node) -> bool:
    """Whether it stands for `Pair` in `type Pair[T] = ...`, inside the nodes that the grammar wraps it in."""
    outer = parent_of(node)
    if outer.type == "generic_type" and node.prev_sibling is None:
        outer = parent_of(outer)
    return outer.type == "type" and is_field(outer, "type_alias_statement", "left")


def _is_in_annotation(node: Node) -> bool:
    """The grammar gives `list[T]` and `def f[T]` one type of node."""
    return any(outer.type == "generic_type" for outer in above(node))


def _is_excused(node: Node) -> bool:
    """In a block that expects the error, or that first asks what is there."""
    for inner in (node, *above(node)):
        outer = parent_of(inner)
        if outer.type == "try_statement":
            handlers = (text_of(part).partition(":")[0] for part in parts(outer) if "except" in part.type)
            if any(re.search(_EXPECTED, handler) or handler == "except" for handler in handlers):
                return True
        elif outer.type == "with_statement" and re.search(_EXPECTED, text_of(parts(outer)[0])):
            return True
        elif outer.type in ("if_statement", "elif_clause") and inner.type != "call":
            if re.search(_ASKS_FIRST, field_text(outer, "condition")):
                return True
        elif outer.type in ("conditional_expression", "boolean_operator") and "hasattr(" in text_of(outer):
            return True
    return False
