"""GitLab pipelines: images, includes, and the files that scripts name."""

from kg.model.events import Json
from kg.scan.manifests.declared import table
from kg.scan.manifests.located_yaml import Text, documents, items, text_at, texts
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, link, with_defaults
from kg.scan.operations.shell import read_script
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_SCRIPTS = ("before_script", "script", "after_script")


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    for document in map(table, documents(text)):
        shared = _variables(document)
        jobs = [table(job) for name, job in document.items() if name not in ("variables", "include")]
        read: set[tuple[int, ...]] = set()
        for job in [document, *jobs]:
            images = texts([job.get("image"), job.get("services")], "name")
            variables = shared | _variables(job) if images else {}
            for image in images:
                found.image(with_defaults(image, variables), "ci", image.line)
            for include in items(job.get("include")) + items(table(job, "trigger").get("include")):
                _include(found, include)
            commands = texts([job.get(key) for key in _SCRIPTS])
            if commands and (key := tuple(map(id, commands))) not in read:  # an alias repeats a script
                read.add(key)
                _script(found, commands)
    return found.parsed()


def _variables(job: Json) -> dict[str, str]:
    values = table(job, "variables")
    return {name: with_defaults(text) for name in values for text in texts(values[name], "value")}


def _script(found: Mentions, commands: list[Text]) -> None:
    """A job's commands share one shell, so a `cd` holds for those after it."""
    lines = [command.line + offset for command in commands for offset in range(command.count("\n") + 1)]
    own = Mentions()
    read_script(own, "\n".join(commands), Anchor.ROOT, 0)
    found.paths += [mention._replace(line=lines[mention.line]) for mention in own.paths]
    found.unresolved += [missed._replace(line=lines[missed.line]) for missed in own.unresolved]


def _include(found: Mentions, include: object) -> None:
    for path in texts(include, "local") + texts(table(include), "remote"):
        if "://" in path:
            found.repository(with_defaults(path), "ci", path.line)
        else:
            found.path(f"{Anchor.ROOT}/{with_defaults(path)}", path.line)
    for project in texts(table(include), "project"):
        found.package("gitlab", with_defaults(project), text_at(include, "ref"), "ci", project.line)
    for component in texts(table(include), "component"):
        address, _, version = component.rpartition("@")  # host/group/project/component@version
        name = with_defaults("/".join(address.split("/")[1:-1])) or UNKNOWN
        found.package("gitlab", name, with_defaults(version), "ci", component.line)
