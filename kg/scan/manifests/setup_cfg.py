"""setuptools' `setup.cfg`."""

import configparser
from collections.abc import Iterator

from kg.checkout.text import Unreadable
from kg.scan.manifests import pypi
from kg.scan.manifests.declared import Dependency, KeyLines
from kg.scan.manifests.pypi import link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_SCOPES = {"install_requires": "runtime", "setup_requires": "build", "tests_require": "test"}
_EXTRAS = "options.extras_require"


def parse(path: str, text: str) -> Parsed:
    config = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=["#"])
    try:
        config.read_string(text)
    except configparser.ParsingError as error:
        line = getattr(error, "lineno", None) or error.errors[0][0]
        raise Unreadable(f"not a valid INI file at line {line}") from None
    folders = (
        entry.partition("=") for entry in config.get("options", "package_dir", fallback="").split("\n")
    )
    roots = [folder.strip() for package, _, folder in folders if not package.strip()]
    roots += config.get("options.packages.find", "where", fallback="").split()
    roots += config.get("tool:pytest", "pythonpath", fallback="").split()
    return pypi.parsed(
        _dependencies(config, KeyLines(text)), config.get("metadata", "name", fallback=""), roots
    )


def _dependencies(config: configparser.ConfigParser, lines: KeyLines) -> Iterator[Dependency]:
    lists = [("options", key, scope) for key, scope in _SCOPES.items()]
    if config.has_section(_EXTRAS):
        lists += [(_EXTRAS, extra, "optional") for extra in config.options(_EXTRAS)]
    for section, key, scope in lists:
        listed = config.get(section, key, fallback="")
        if listed.startswith("file:"):
            for name in filter(None, map(str.strip, listed.removeprefix("file:").split(","))):
                yield Dependency("pypi", "", "", scope, lines.line(section, key), local=name)
            continue
        for entry in listed.split("\n" if "\n" in listed else ";"):
            if dependency := pypi.requirement(entry, scope, lines.line(section, key, entry)):
                yield dependency
