"""What the text of a signature or a class statement says of type variables and callbacks."""

import re
from collections.abc import Iterable

from tree_sitter import Node

from kg.scan.languages.python import terms as t
from kg.scan.syntax import parts, text_of

_NAME = re.compile(r"[^\W\d]\w*")
_USUAL_NAME = re.compile(r"_?[A-Z]|\w*[a-z_]T|_?T(?:_\w+|[A-Z][a-z]\w*)")
_CALLBACK = re.compile(r"Callable\[\s*\[")
# How an annotation wraps a type variable, and the step from the argument to the variable's instance.
_SHAPES = (
    (r"(\w+)(?: \| None)?", ""),
    (r"(?:\w+\.)?Optional\[(\w+)\]", ""),
    (r"(?:\w+\.)?[Tt]ype\[(\w+)\]", t.INSTANCE),
    (r"(?:\w+\.)?(?:[Ll]ist|[Ss]et|Sequence|Iterable|Iterator|Collection)\[(\w+)\]", t.ELEMENT),
    (r"(?:\w+\.)?Callable\[.*, (\w+)\]", t.CALL),
)


def argument_shape(annotation: str) -> tuple[str, str] | None:
    """The name inside a first parameter's annotation, and the term of its instance in a call."""
    for pattern, step in _SHAPES if annotation else ():
        if found := re.fullmatch(pattern, annotation.strip("\"'")):
            return found[1], f"{t.ARGUMENT} {step}".strip()
    return None


def callback_parameters(annotation: str) -> str:
    """`(A, B]...` for `Callable[[A, B], R]`: a list as `Annotation.parameters` reads it; else ""."""
    found = _CALLBACK.search(annotation)
    return f"({annotation[found.end() :]}" if found else ""


def declared_by(definition: Node) -> list[str]:
    """The type parameters in `class Box[T]` or `def first[T]`."""
    found = (_NAME.search(text_of(part)) for part in parts(definition.child_by_field_name("type_parameters")))
    return [name[0] for name in found if name]


def names_in(bases: Iterable[str]) -> list[str]:
    """The names among the bases' type arguments, in the order of the class's own type parameters."""
    ordered = sorted(bases, key=lambda base: not base.partition("[")[0].endswith(("Generic", "Protocol")))
    return list(dict.fromkeys(name for base in ordered for name in _NAME.findall(base.partition("[")[2])))


def looks_like_variable(name: str) -> bool:
    """Whether an imported name is spelled as type variables are. Its own file is not known yet."""
    return bool(_USUAL_NAME.fullmatch(name))
