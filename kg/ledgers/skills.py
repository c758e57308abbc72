"""The skills that agent hosts find in this project and in the user's home. Nothing is written or run."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from kg.checkout import formats, text
from kg.model import limits
from kg.model.events import Json
from kg.model.injection import injection_sign
from kg.model.instructions import PROJECT_SKILL_HOMES, SKILL_FILE, USERS_SKILL_HOMES
from kg.store.workspace import Workspace

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)?---[ \t]*(?:\n|\Z)", re.DOTALL)
_PLAIN_KEY = re.compile(r"^(name|description):(.*)$", re.MULTILINE | re.IGNORECASE)


def list_skills(workspace: Workspace, search: str = "") -> Json:
    """The project's first. `search` is a part of a name or a description."""
    skills, skipped, seen = [], [], set()
    for scope, path in _skill_files(workspace):
        real = os.path.realpath(path)
        if real in seen:
            continue
        shown = os.path.relpath(path, workspace.root).replace(os.sep, "/") if scope == "project" else path
        try:
            if scope == "project" and not real.startswith(os.path.join(workspace.root, "")):
                raise text.Unreadable("a link out of the repository")
            if not os.path.isfile(real):
                raise text.Unreadable("not a file")
            skill = _skill(path)
        except text.Unreadable as error:
            skipped.append({"path": shown, "reason": error.reason})
            continue
        seen.add(real)
        if search.lower() in f"{skill['name']}\n{skill['description']}".lower():
            skills.append(skill | {"scope": scope, "path": shown})
    return {"skills": skills, "skipped": skipped}


def _skill_files(workspace: Workspace) -> Iterator[tuple[str, str]]:
    homes = [("project", os.path.join(workspace.root, home)) for home in PROJECT_SKILL_HOMES]
    homes += [
        ("user", os.environ.get(variable) or os.path.expanduser(os.path.join("~", home)))
        for home, variable in USERS_SKILL_HOMES.items()
    ]
    for scope, home in homes:
        for skill in _paths_in(os.path.join(home, "skills")):
            files = _paths_in(skill)
            yield from ((scope, path) for path in files if os.path.basename(path).lower() == SKILL_FILE)


def _paths_in(folder: str) -> list[str]:
    with suppress(OSError):
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    return []


def _skill(path: str) -> Json:
    content = text.read_text(path, limits.SOURCE_BYTES)
    front = _FRONT_MATTER.match(content)
    keys = _keys(front[1] or "") if front else {}
    return {
        "name": keys.get("name") or os.path.basename(os.path.dirname(path)),
        "description": keys.get("description", ""),
        "flagged": injection_sign(content) or None,
    }


def _keys(front_matter: str) -> dict[str, str]:
    """People write descriptions such as `Use when: …`, which are not YAML; those are read by line."""
    try:
        documents = formats.compose_yaml(front_matter)
        nodes = documents[0].value if documents and documents[0].tag.endswith(":map") else []
        pairs = [(str(key.value), value.value) for key, value in nodes if isinstance(value.value, str)]
    except text.Unreadable:
        pairs = _PLAIN_KEY.findall(front_matter)
    return {key.lower(): value.strip() for key, value in pairs}
