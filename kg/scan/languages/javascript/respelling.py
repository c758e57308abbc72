"""Valid code that the grammars lack, rewritten line for line into syntax that they have."""

import re

from kg.scan.syntax import Syntax, line_of

# Stands for the `type` of `export type *`.
TYPE_STAND_IN = b"/**/"

_IMPORT_TYPE = rb"""\bimport\(["']([^"'\n]+)["']\)(?=>|\.(?!then\b|catch\b|finally\b))"""
# A generic call signature at the start of a line, which the grammar takes for the last member's arguments.
_CALL_SIGNATURE = (
    rb"""(?<=[\w\])}>"'`])(?<!=>)(?<!\breturn)(?<!\basync)[ \t\r]*+\n\s*([ \t])<"""
    rb"(?=\s*+(?:const )?[A-Z_]\w*+\s*+(?:[,=]|>\s*+\(|extends\b))"
)
# What changes no name: a variance, modifiers where the grammar has none, and a re-export's attributes.
_NEEDLESS = (
    rb"(?<![^<,\s])(?:in out|in|out) (?=[A-Z_$][\w$]*+\s*+(?:extends\b|[,=>]))"
    rb"|(?<=\bkeyof )readonly\b|(?<=\bimport )defer(?= \*)"
    rb"|(?<=\babstract )override(?= [#\w])|(?<= )accessor(?= [#\w$]++[!?]?(?::| =))"
    rb"""|(?<=["']) (?:with|assert) \{ ?type: ["']\w+["'] ?\}"""
)
_REPLACEMENTS = (
    (rb"(?<=\()(?:await )?using(?= [\w$]+ of )", b"const"),
    (rb"(?<=\()(?=(?:any|string|number|boolean|unknown|object)\) =>)\w", b"_"),  # a parameter so named
    (rb"(?<=[\s{])abstract(?=\??:)", b'"abstract"'),
    (rb"(?<=[\w}\] ]>)(?=`)", b"()"),  # a tagged template with type arguments
    (rb"(?<=\bexport )type(?= \*)", TYPE_STAND_IN),
    (rb"(?m)(?<=^export default function) ?(?=[(<])", b" default"),
)


def respelled(syntax: Syntax) -> tuple[Syntax, list[tuple[str, int, bool]]]:
    """The file in syntax that the grammar knows, and each type-only import that this hides, with its line."""
    imports = []

    def as_name(found: re.Match[bytes]) -> bytes:
        keyword = syntax.root.descendant_for_byte_range(found.start(), found.start() + len("import"))
        if keyword is None or keyword.text != b"import" or keyword.type.endswith("fragment"):
            return found[0]
        imports.append((found[1].decode(), line_of(keyword), True))
        return b"_" * len(found[0])

    changed = bytearray(syntax.source)
    code = syntax.without_comments().encode()
    for ampersand in re.finditer(rb"(?<!&)&(?!&)", code):
        if not _is_in_argument(syntax, ampersand.start()):  # JSX takes none bare, and `|` serves any other
            changed[ampersand.start()] = ord("|")
    source = bytes(changed)
    if syntax.grammar.module == "tree_sitter_typescript":
        for signature in re.finditer(_CALL_SIGNATURE, code):
            changed[signature.start(1)] = ord(";")
        source = re.sub(_IMPORT_TYPE, as_name, bytes(changed))
        for pattern, replacement in _REPLACEMENTS:
            source = re.sub(pattern, replacement, source)
    source = re.sub(_NEEDLESS, lambda found: b" " * len(found[0]), source)
    return syntax if source == syntax.source else Syntax(syntax.grammar, source.decode()), imports


def _is_in_argument(syntax: Syntax, byte: int) -> bool:
    """Whether a byte is in a string that is an argument, and so may be a test's title."""
    fragment = syntax.root.descendant_for_byte_range(byte, byte + 1)
    string = fragment.parent if fragment and fragment.type == "string_fragment" else None
    return bool(string and string.parent and string.parent.type == "arguments")
