"""Compose files: images, and the Dockerfiles, env files and mounted files of each service."""

from kg.model.events import Json
from kg.scan.manifests.declared import table
from kg.scan.manifests.located_yaml import Text, items, mapping, text_at, texts
from kg.scan.operations.mentions import Anchor, Mentions, joined, link, with_defaults
from kg.scan.reader import Parsed

__all__ = ["link", "parse", "read"]


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    read(found, mapping(text))
    return found.parsed()


def read(found: Mentions, document: Json) -> None:
    _files(found, texts(document.get("include"), "path"))
    for section in ("configs", "secrets"):
        _files(found, texts([table(entry) for entry in table(document, section).values()], "file"))
    for service in map(table, table(document, "services").values()):
        if service.get("build"):
            _build(found, service["build"])  # its `image` then names the result, not something pulled
        else:
            for image in texts(service.get("image")):
                found.image(with_defaults(image), "runtime", image.line)
        _files(found, texts(service.get("env_file"), "path") + texts(table(service, "extends"), "file"))
        for volume in texts(items(service.get("volumes")), "source"):
            if (source := with_defaults(volume).partition(":")[0]).startswith("."):
                found.path(joined(Anchor.HERE, source), volume.line, certain=False)


def _files(found: Mentions, paths: list[Text]) -> None:
    for path in paths:
        found.path(joined(Anchor.HERE, with_defaults(path)), path.line)


def _build(found: Mentions, build: object) -> None:
    paths = texts(table(build), "dockerfile") + texts(build, "context")
    keys = texts(list(table(build)))
    if not (paths or keys) or "dockerfile_inline" in table(build):
        return
    line = (paths or keys)[0].line
    context = with_defaults(build if isinstance(build, str) else text_at(build, "context", "."))
    if "://" in context or context.startswith("git@"):
        found.repository(context, "build", line)
    else:
        dockerfile = with_defaults(text_at(build, "dockerfile", "Dockerfile"))
        found.path(joined(joined(Anchor.HERE, context), dockerfile), line)
