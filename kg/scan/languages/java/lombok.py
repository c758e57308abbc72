"""The members that Lombok generates. Each stands for its field, and says what it gives."""

from tree_sitter import Node

from kg.model import names
from kg.scan.frameworks.table import table_for
from kg.scan.frameworks.wiring import Argument, Usage, generated_members
from kg.scan.languages.scoped import records
from kg.scan.languages.scoped.block import Block
from kg.scan.languages.scoped.nodes import child, children, field
from kg.scan.languages.scoped.recorder import Recorder
from kg.scan.languages.scoped.records import Overload, Step, TypeRecord
from kg.scan.syntax import text_of

_BUILDERS = ("Builder", "SuperBuilder")


def annotations_of(recorder: Recorder, declaration: Node) -> list[str]:
    """The last names of Lombok's annotations on a field and on its class."""
    imported = [
        each.target for each in recorder.imports.get("", ()) if each.target.partition(".")[0] == "lombok"
    ]
    found = []
    for definition in (declaration, declaration.parent and declaration.parent.parent):
        for annotation in children(child(definition, "modifiers"), "annotation", "marker_annotation"):
            package, _, name = text_of(field(annotation, "name")).rpartition(".")
            ends = ("lombok", "lombok.experimental", f".{name}")
            if package.startswith("lombok") or (
                not package and any(each.endswith(ends) for each in imported)
            ):
                found.append(name)
    return found


def add_members(recorder: Recorder, annotations: list[str], block: Block, name: str, value: Overload) -> None:
    """Record the accessors of one field, and its method in the class's builder."""
    for annotation in annotations:
        usage = Usage("decorator", "lombok", annotation, names.file(""), 0, [Argument(texts=[name])])
        home = _builder(recorder, block) if annotation in _BUILDERS else block
        for member in generated_members(table_for(recorder.platform), usage):
            accessor = value._replace(flags=["accessor"], most=0)
            if home is not block or member.startswith(("set", "with")):
                accessor = accessor._replace(
                    result=records.OWN_TYPE, fewest=1, most=1, parameters=[value.result]
                )
            recorder.add_overload(member, home, accessor)


def _builder(recorder: Recorder, block: Block) -> Block:
    """The block of `Till.TillBuilder`, which is recorded on first use."""
    owner, inner = block.home or "", Block(block)
    inner.home, inner.in_type = f"{owner}.{owner.rpartition('.')[2]}Builder", True
    if inner.home not in recorder.type_records:
        recorder.type_records[inner.home] = TypeRecord("", block.scope)
        makers = (("builder", block, inner.home), ("toBuilder", block, inner.home), ("build", inner, owner))
        for name, home, made in makers:
            result = (Step(made, records.LOCAL_TYPE),)
            recorder.add_overload(
                name, home, Overload(block.owner, block.scope, result, 0, 0, flags=["accessor"])
            )
    return inner
