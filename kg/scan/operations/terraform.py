"""Terraform and OpenTofu: modules, providers, and the files that functions read."""

import re

from tree_sitter import Node

from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, joined, link
from kg.scan.reader import Parsed
from kg.scan.syntax import Grammar, Syntax, line_of, text_of

__all__ = ["grammar", "link", "parse"]

_HCL = Grammar("tree_sitter_hcl")
_READS_A_FILE = re.compile(r"templatefile|file(?:exists|md5|sha\d+|base64(?:sha\d+)?)?")
_REGISTRY_ADDRESS = re.compile(r"(?:[\w-]+\.[\w.:-]+/)?[\w-]+/[\w-]+/[\w-]+")
_DEFAULT_HOST = re.compile(r"\Aregistry\.(?:terraform\.io|opentofu\.org)/")


def grammar(path: str) -> Grammar:
    return _HCL


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    syntax = Syntax(_HCL, text)
    for node in syntax.nodes():
        if node.type == "block" and (kind := text_of(node.named_child(0))) == "module":
            _module(found, _entries(node))
        elif node.type == "block" and kind == "required_providers":
            for name, requirement in _entries(node).items():
                entries = _entries(requirement)
                source = _string(entries.get("source")) or f"hashicorp/{name}"
                version = _string(entries.get("version") if entries else requirement)
                _from_registry(found, source, version, line_of(requirement))
        elif node.type == "function_call" and _READS_A_FILE.fullmatch(text_of(node.named_child(0))):
            for arguments in (child for child in node.named_children if child.type == "function_arguments"):
                found.path(joined(Anchor.HERE, _string(arguments.named_child(0))), line_of(node))
    return found.parsed(syntax.problem())


def _module(found: Mentions, entries: dict[str, Node]) -> None:
    if "source" not in entries:
        return
    source, line = _string(entries["source"]), line_of(entries["source"])
    address = source.partition("//")[0]
    if source.startswith((".", Anchor.HERE)):
        found.path(joined(Anchor.HERE, source), line, inside=("*.tf", "*.tofu"))
    elif _REGISTRY_ADDRESS.fullmatch(address) and not address.startswith(("github.com/", "bitbucket.org/")):
        _from_registry(found, address, _string(entries.get("version")), line)
    else:
        found.repository(source, "runtime", line)


def _from_registry(found: Mentions, address: str, version: str, line: int) -> None:
    found.package("terraform", _DEFAULT_HOST.sub("", address.lower()), version, "runtime", line)


def _entries(node: Node) -> dict[str, Node]:
    """The attributes of a block, or the elements of an object."""
    entries, pending = {}, list(node.named_children)
    while pending:
        child = pending.pop()
        if child.type in ("attribute", "object_elem"):
            entries[text_of(child.named_children[0]).strip('"')] = child.named_children[-1]
        elif child.type in ("body", "collection_value", "object"):
            pending += child.named_children
    return dict(reversed(entries.items()))


def _string(node: Node | None) -> str:
    if node is None:
        return ""
    text = text_of(node).strip()
    if not (text.startswith('"') and text.endswith('"')):
        return UNKNOWN
    return re.sub(r"(?s)[$%]\{.*", UNKNOWN, re.sub(r"\A\$\{path\.module\}", Anchor.HERE, text[1:-1]))
