"""Compose files: images, and the Dockerfiles, env files and mounted files of each service."""

from kg.model.events import Json
from kg.scan.manifests.declared import table
from kg.scan.manifests.located_yaml import Text, items, mapping, text_at, texts
from kg.scan.operations.mentions import Anchor, Mentions, context_key, image_key, joined, link, with_defaults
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
    for name, stated in table(document, "services").items():
        service = table(stated)
        images = texts(service.get("image"))
        if (build := service.get("build")) is not None:
            dockerfiles = _build(found, build)  # its `image` then names the result, not something pulled
            unnamed = [f"{project}-{name}" for project in texts(document.get("name"))]
            results = map(with_defaults, [*(images or unnamed), *texts(table(build), "tags")])
            contexts = (context_key(context) for context, _ in _contexts(build))
            for key in (f"compose service:{name}", *map(image_key, results), *contexts):
                found.builds.setdefault(key, []).extend(dockerfiles)
        elif text_at(service, "pull_policy") not in ("never", "build"):
            # An override file, or the service that this one extends, may hold its `build`.
            services = [f"compose service:{one}" for one in (name, *texts(service.get("extends"), "service"))]
            for image in images:
                pulled = with_defaults(image)
                found.image(pulled, "runtime", image.line, [image_key(pulled), *services])
        _files(found, texts(service.get("env_file"), "path") + texts(service.get("label_file")))
        _files(found, texts(table(service, "extends"), "file"))
        for volume in texts(items(service.get("volumes")), "source"):
            if (source := with_defaults(volume).partition(":")[0]).startswith("."):
                found.path(joined(Anchor.HERE, source), volume.line, certain=False)


def _files(found: Mentions, paths: list[Text]) -> None:
    for path in paths:
        found.path(joined(Anchor.HERE, with_defaults(path)), path.line)


def _contexts(build: object) -> list[tuple[str, Text]]:
    """Each named context, from a mapping or from a list of `name=value`."""
    stated = table(build).get("additional_contexts")
    if isinstance(stated, dict):
        return [(name, value) for name, values in stated.items() for value in texts(values)]
    return [(value.partition("=")[0], value) for value in texts(stated)]


def _build(found: Mentions, build: object) -> list[str]:
    """Returns its Dockerfile, from the Compose file's folder, if it has one here."""
    for _, named in _contexts(build):
        if image := named.partition("docker-image://")[2]:
            found.image(with_defaults(image), "build", named.line)
    paths = texts(table(build), "dockerfile") + texts(build, "context")
    keys = texts(list(table(build)))
    if not (paths or keys) or "dockerfile_inline" in table(build):
        return []
    line = (paths or keys)[0].line
    context = with_defaults(build if isinstance(build, str) else text_at(build, "context", "."))
    if "://" in context or context.startswith("git@"):
        found.repository(context, "build", line)
        return []
    dockerfile = with_defaults(text_at(build, "dockerfile", "Dockerfile"))
    found.path(joined(joined(Anchor.HERE, context), dockerfile), line)
    return [f"{context}/{dockerfile}"]
