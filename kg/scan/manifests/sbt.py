"""sbt's `build.sbt`. An artifact is named as it is written, without the suffix for Scala's version."""

import re

from kg.scan.manifests import gradle
from kg.scan.manifests.declared import Dependency, link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

# On one letter for each token: s for a string, w for a word, and signs as themselves.
_MODULE = re.compile(r"(s)%{1,3}(s)%([sw])(?:\)?%([sw]))?")


def parse(path: str, text: str) -> Parsed:
    tokens = [token for token in gradle.tokens(text) if token[:2] != ("sign", "\n")]
    shape = "".join(token.kind[0] if token.kind != "sign" else token.text for token in tokens)
    values = {
        tokens[match.start()].text: tokens[match.end() - 1].text for match in re.finditer(r"w=s(?!%)", shape)
    }
    found = []
    for match in _MODULE.finditer(shape):
        group, artifact, version = (tokens[match.start(number)] for number in (1, 2, 3))
        scope = gradle.scope_of(tokens[match.start(4)].text.lower()) if match[4] else "runtime"
        name = f"{group.text}/{artifact.text}"
        if "$" not in name:
            found.append(
                Dependency("maven", name, values.get(version.text, version.text), scope, artifact.line)
            )
    return gradle.parsed(found)
