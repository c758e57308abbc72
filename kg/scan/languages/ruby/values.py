"""What Ruby expressions give, as far as one file tells."""

from tree_sitter import Node

from kg.scan.languages.ruby.literals import constant_of
from kg.scan.languages.ruby.references import Value
from kg.scan.languages.ruby.scope import Scope
from kg.scan.syntax import text_of

_LONGEST_CHAIN = 8


class Values:
    """Evaluates one file's expressions. Ask only once it has been told of every assignment."""

    def __init__(self) -> None:
        self._assigned: dict[str, list[tuple[Node, Scope]]] = {}  # to each instance variable
        self._values: dict[tuple[int, str], Value | None] = {}

    def assign(self, instance_variable: str, node: Node, scope: Scope) -> None:
        self._assigned.setdefault(scope.member(instance_variable), []).append((node, scope))

    def of(self, node: Node | None, scope: Scope, depth: int = 0) -> Value | None:
        """What an expression gives. A variable is known only if all that it is given agrees."""
        if node is None or depth > _LONGEST_CHAIN:
            return None
        name = text_of(node) if node.type in ("identifier", "instance_variable") else ""
        if constant := constant_of(node):
            return Value(constant, ".")
        if name in scope.variables or node.type == "instance_variable":
            key = (id(scope.variables), name) if name in scope.variables else (0, scope.member(name))
            if key not in self._values:
                self._values[key] = None
                given = [(each, scope) for each in scope.variables.get(name, ())] or self._assigned.get(
                    key[1], []
                )
                values = {
                    self.of(each, at, depth + 1) for each, at in given if not each or each.type != "nil"
                }
                self._values[key] = values.pop() if len(values) == 1 else None
            return self._values[key]
        if (
            node.type in ("parenthesized_statements", "assignment", "operator_assignment")
            and node.named_children
        ):
            return self.of(node.named_children[-1], scope, depth + 1)
        own = Value("", scope.side) if scope.side != "?" and scope.nesting else None
        if node.type == "self":
            return own
        name = name or text_of(node.child_by_field_name("method") if node.type == "call" else None)
        receiver = node.child_by_field_name("receiver")
        before = self.of(receiver, scope, depth + 1) if receiver else own
        return (
            before._replace(via=(*before.via, name))
            if before and name and len(before.via) < _LONGEST_CHAIN
            else None
        )
