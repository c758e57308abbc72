"""The explorer's own files."""

import os
import re

FOLDER = os.path.join(os.path.dirname(__file__), "explorer")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'"
)
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
}
_ENTRY = "main.js"
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./([\w-]+\.js)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?(?:function|const) (\w+))", re.MULTILINE)


def files() -> dict[str, bytes]:
    """By their path in a URL. The explorer's modules come as one script."""
    sources = _sources()
    kept = {name: content for name, content in sources.items() if "/" in name or not name.endswith(".js")}
    return kept | {_ENTRY: _linked(sources, _ENTRY).encode()}


def _sources() -> dict[str, bytes]:
    found = {}
    for folder in ("", "vendor/"):
        for name in sorted(os.listdir(os.path.join(FOLDER, folder))):
            if os.path.splitext(name)[1] in MEDIA_TYPES:
                with open(os.path.join(FOLDER, folder, name), "rb") as stream:
                    found[folder + name] = stream.read().replace(b"\r\n", b"\n")
    return found


def _linked(modules: dict[str, bytes], entry: str) -> str:
    """One classic script: a file:// page can load no module, and a served one would fetch them in rounds.

    It knows the two spellings that the explorer uses: named imports, and `export` before a declaration.
    """
    scopes: dict[str, str] = {}

    def link(name: str) -> None:
        source = modules[name].decode()
        for _, needed in _IMPORT.findall(source):
            if needed not in scopes:
                link(needed)
        exported = ", ".join(declared for _, declared in _EXPORT.findall(source))
        body = _EXPORT.sub(r"\1", _IMPORT.sub(r'const \1 = modules["\2"];', source))
        scopes[name] = f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();\n'

    link(entry)
    return '"use strict";\nconst modules = {};\n' + "".join(scopes.values())
