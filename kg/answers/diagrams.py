"""Edges as Mermaid or DOT text, with names kept as text."""

from collections.abc import Iterable, Iterator

from kg.model.words import one_line

Edge = tuple[str, str, str]


def mermaid(edges: Iterable[Edge]) -> Iterator[str]:
    numbers: dict[str, int] = {}

    def node(name: str) -> str:
        label = "".join(char if char.isalnum() or char in " ./:-" else f"#{ord(char)};" for char in name)
        return f'n{numbers.setdefault(name, len(numbers))}["{label}"]'

    yield "flowchart LR"
    yield from (f'  {node(source)} -->|"{verb}"| {node(target)}' for source, verb, target in edges)


def dot(edges: Iterable[Edge]) -> Iterator[str]:
    def text(name: str) -> str:
        return '"' + one_line(name).replace("\\", "\\\\").replace('"', '\\"') + '"'

    yield from ("digraph kg {", "  rankdir=LR;", "  node [shape=box];")
    yield from (f"  {text(source)} -> {text(target)} [label={text(verb)}];" for source, verb, target in edges)
    yield "}"


FORMATS = {"mermaid": mermaid, "dot": dot}
