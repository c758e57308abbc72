"""GitHub workflows and actions: the actions and images that they use, and the files that steps name."""

import re

from kg.model.events import Json
from kg.scan.manifests.declared import table
from kg.scan.manifests.located_yaml import Text, items, mapping, text_at, texts
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, joined, link
from kg.scan.operations.shell import read_script
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_KNOWN_FOLDERS = {"github.workspace": Anchor.ROOT, "github.action_path": Anchor.HERE}


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    document = mapping(text)
    for job in map(table, table(document, "jobs").values()):
        defaults = table(document, "defaults", "run") | table(job, "defaults", "run")
        for image in texts([job.get("container"), *table(job, "services").values()], "image"):
            found.image(_expanded(image), "ci", image.line)
        for step in [job, *items(job.get("steps"))]:
            _step(found, defaults | table(step))
    runs = table(document, "runs")
    for step in items(runs.get("steps")):
        _step(found, table(step))
    for entry in texts([runs.get(key) for key in ("main", "pre", "post", "image")]):
        if entry.startswith("docker://"):
            _uses(found, entry)
        else:
            found.path(joined(Anchor.HERE, entry), entry.line)
    return found.parsed()


def _expanded(text: str) -> str:
    text = re.sub(r"\$\{?GITHUB_ACTION_PATH\b\}?", Anchor.HERE, text)
    return re.sub(
        r"\$\{\{(.*?)(?:\}\}|$)", lambda e: _KNOWN_FOLDERS.get(e[1].strip(), UNKNOWN), text, flags=re.M
    )


def _step(found: Mentions, step: Json) -> None:
    for action in texts(step.get("uses")):
        _uses(found, action)
    for key, value in table(step, "with").items():
        if isinstance(value, Text) and re.search(r"(?:file|path|config)s?$", key):
            for offset, path in enumerate(value.split("\n")):
                found.path(joined(Anchor.ROOT, _expanded(path.strip())), value.line + offset, certain=False)
    if re.match(r"(?:ba|z)?sh\b|pwsh|powershell|cmd", text_at(step, "shell", "bash")):
        folder = joined(Anchor.ROOT, _expanded(text_at(step, "working-directory", ".")))
        for script in texts(step.get("run")):
            read_script(found, _expanded(script), folder, script.line)


def _uses(found: Mentions, action: Text) -> None:
    if action.startswith("docker://"):
        found.image(_expanded(action.removeprefix("docker://")), "ci", action.line)
    elif action.startswith("."):
        found.path(
            joined(Anchor.ROOT, action), action.line, inside=("action.yml", "action.yaml", "Dockerfile")
        )
    elif "://" in action:
        found.repository(re.sub(r"@[^@/]*$", "", action), "ci", action.line)
    else:
        name, _, version = _expanded(action).partition("@")
        found.package("github", "/".join(name.split("/")[:2]), version, "ci", action.line)
