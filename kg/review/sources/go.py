"""Go, for a review."""

from tree_sitter import Node

from kg.review.fitting import Call, Signature, plain
from kg.review.sources.source import (
    Definitions,
    Holder,
    Source,
    SourceOf,
    Use,
    field_text,
    is_field,
    last_name,
    parent_of,
)
from kg.scan.languages.go.names import Names
from kg.scan.languages.inference.terms import Op
from kg.scan.project import Project
from kg.scan.syntax import Grammar, Syntax, line_of, parts

_MEMBERS = {"selector_expression": "field", "qualified_type": "name"}
_ASSIGNMENTS = ("short_var_declaration", "assignment_statement")


def read(path: str, text: str) -> Source:
    return _Go(path, Syntax(Grammar("tree_sitter_go"), text))


class _Go(Source):
    knows_its_globals = True

    def define(self, found: Definitions) -> None:
        for node in parts(self.syntax.root):
            name = field_text(node, "name")
            if node.type == "function_declaration":
                found.signatures[name] = [_signature(node)]
            elif node.type == "method_declaration":
                for receiver in parts(node.child_by_field_name("receiver")):
                    owner = last_name(receiver.child_by_field_name("type"))
                    found.signatures[f"{owner}.{name}"] = [_signature(node, has_receiver=True)]
            elif node.type == "type_declaration":
                for spec in parts(node):
                    _define_type(spec, found)

    def use_at(self, token: Node) -> Use | None:
        parent = parent_of(token)
        is_member = parent.type in _MEMBERS and is_field(token, parent.type, _MEMBERS[parent.type])
        if not is_member and is_field(token, parent.type, "name"):
            return None
        whole = parent if is_member else token
        call = _call(parent_of(whole), whole) if is_field(whole, "call_expression", "function") else None
        return Use(line_of(token), is_member, call)

    def may_come_from_outside(self, project: Project, name: str, source_of: SourceOf) -> bool:
        is_found = Names(project, self.path).look_up(self.path, Op.NAME, name) is not None
        return is_found or self.has(rb'(?m)^(?:import|\t) ?\. "')


def _define_type(spec: Node, found: Definitions) -> None:
    name, written = field_text(spec, "name"), spec.child_by_field_name("type") or spec
    if written.type == "struct_type":
        fields = [field for listed in parts(written) for field in parts(listed)]
        bases = [last_name(one.child_by_field_name("type")) for one in fields if not field_text(one, "name")]
    elif written.type == "interface_type":
        bases = [last_name(one) for one in parts(written) if one.type != "method_elem"]
        for method in parts(written):
            if method.type == "method_elem":
                found.signatures[f"{name}.{field_text(method, 'name')}"] = [_signature(method, True)]
    else:
        bases = [last_name(written)] if written.type == "qualified_type" else []
    found.holders[name] = Holder(bases, spec.type == "type_alias")


def _count(parameters: Node | None) -> int:
    """`a, b int` is two."""
    if parameters is None or parameters.type != "parameter_list":
        return int(parameters is not None)
    fixed = (one for one in parts(parameters) if one.type == "parameter_declaration")
    return sum(len(one.children_by_field_name("name")) or 1 for one in fixed)


def _signature(function: Node, has_receiver: bool = False) -> Signature:
    parameters = function.child_by_field_name("parameters")
    takes_more = any(one.type.startswith("variadic") for one in parts(parameters))
    return plain(_count(parameters) + has_receiver, takes_more=takes_more)._replace(
        has_receiver=has_receiver, results=_count(function.child_by_field_name("result"))
    )


def _call(call: Node, callee: Node) -> Call:
    arguments, values = parts(call.child_by_field_name("arguments")), parent_of(call)
    is_assigned = parent_of(values).type in _ASSIGNMENTS and len(parts(values)) == 1
    targets = parts(parent_of(values).child_by_field_name("left"))
    return Call(
        len(arguments),
        spreads=len(arguments) == 1 and arguments[0].type == "call_expression",  # it may return several
        may_give_receiver=field_text(callee, "operand").startswith("(*"),
        results=len(targets) if is_assigned and is_field(values, parent_of(values).type, "right") else None,
    )
