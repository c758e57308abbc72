"""What every operations file shares: the packages and local files that it names, and their edges."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from kg.model import limits, names
from kg.model.redaction import without_secrets
from kg.scan.manifests import declared
from kg.scan.manifests.declared import Dependency
from kg.scan.project import Project, folders_above
from kg.scan.reader import Parsed, Sighting, Unresolved

# Stands for text that only a run can supply: a variable or a template's output.
UNKNOWN = "\ue000"

_IMAGE = re.compile(r"((?:[\w.-]+(?::\d+)?/)?[\w./-]+)(?:[:@]([^/\s]*))?")
_DOCKER_HUB = re.compile(r"\A(?:(?:index\.|registry-1\.)?docker\.io/)?(?:library/)?")
_IMAGE_KEY, _CONTEXT_KEY = "compose image:", "compose context:"


class Anchor:
    """A path's first character says where it starts. Each is a private-use code point."""

    HERE = "\ue001"  # the naming file's folder
    ROOT = "\ue002"
    WORKING = "\ue003"  # wherever the file is run from: its own folder or one above
    CONTEXT = "\ue004"  # the same, but its own folder is the default, as for a Docker build
    ALL = (HERE, ROOT, WORKING, CONTEXT)


def joined(folder: str, path: str) -> str:
    """`path` as seen from an anchored folder."""
    if path.startswith(Anchor.ALL):
        return path
    return UNKNOWN + path if path.startswith(("/", "~")) else f"{folder}/{path}"


def _shown(text: str) -> str:
    if text.startswith(Anchor.ALL):
        text = text[1:].lstrip("/")
    return without_secrets(text).replace(UNKNOWN, "…")[:200]


class Mention(NamedTuple):
    path: str  # anchored; its last part may be a glob
    line: int
    certain: bool  # it must be a path, so not finding it is worth reporting
    inside: Sequence[str]  # if it is a folder: the names or globs that stand for it, first match only


class Mentions:
    """Collects what one file names."""

    def __init__(self) -> None:
        self.packages: list[Dependency] = []
        self.paths: list[Mention] = []
        self.unresolved: list[Unresolved] = []
        self.builds: dict[str, list[str]] = {}  # keys of what it builds, each with its Dockerfiles
        self.pulled: list[tuple[Dependency, Sequence[str]]] = []  # unless one of the keys is built

    def package(self, ecosystem: str, name: str, version: str, scope: str, line: int) -> None:
        if UNKNOWN in name or not name or len(name) > limits.NAME_CHARS:
            self.unresolved.append(Unresolved("depends_on", _shown(name), line))
        else:
            self.packages.append(
                Dependency(ecosystem, name, "" if UNKNOWN in version else version, scope, line)
            )

    def image(self, reference: str, scope: str, line: int, unless_built: Sequence[str] = ()) -> None:
        """A container image. `python:3` and `docker.io/library/python` are one package.

        It is none if a Compose file builds one of the keys `unless_built`.
        """
        found = _IMAGE.fullmatch(reference.strip()) if len(reference) <= limits.NAME_CHARS else None
        if not found:
            self.unresolved.append(Unresolved("depends_on", _shown(reference), line))
        elif found[1] != "scratch":
            name = _DOCKER_HUB.sub("", found[1].lower())
            version = "" if UNKNOWN in (found[2] or "") else found[2] or ""
            if unless_built:
                self.pulled.append((Dependency("docker", name, version, scope, line), unless_built))
            else:
                self.package("docker", name, version, scope, line)

    def repository(self, address: str, scope: str, line: int) -> None:
        """A remote source such as `git::https://host/owner/name.git//folder?ref=v1`."""
        ref = re.search(r"[?&](?:ref|version)=([^&#]*)", address)
        bare = re.split("[?#]", without_secrets(address))[0]
        bare = re.sub(r"\A(?:\w+::)?(?:[\w+]+://)?(?:[\w.-]+@)?", "", bare).partition("//")[0]
        host, *parts = re.split(r"[:/]", bare.rstrip("/").removesuffix(".git"))
        version = ref[1] if ref else ""
        if host == "github.com" and len(parts) >= 2:
            self.package("github", f"{parts[0]}/{parts[1].removesuffix('.git')}", version, scope, line)
        else:
            self.package("generic", "/".join([host, *parts]), version, scope, line)

    def path(self, path: str, line: int, *, certain: bool = True, inside: Sequence[str] = ()) -> None:
        if UNKNOWN not in path and path.startswith(Anchor.ALL) and len(path) <= limits.NAME_CHARS:
            self.paths.append(Mention(path, line, certain, inside))
        elif certain:
            self.unresolved.append(Unresolved("references", _shown(path), line))

    def parsed(self, problem: str = "") -> Parsed:
        references = [self.packages, self.paths, self.unresolved, self.pulled]
        return Parsed(
            outline=self.builds, references=references, declares=sorted(self.builds), problem=problem
        )


def image_key(reference: str) -> str:
    """Declared by each Compose file that builds the image."""
    return f"{_IMAGE_KEY}{_DOCKER_HUB.sub('', without_secrets(reference)).removesuffix(':latest')}"


def context_key(name: str) -> str:
    """Declared by a Compose file that gives a Dockerfile's build a context of this name."""
    return f"{_CONTEXT_KEY}{without_secrets(name)}"


def _is_built(path: str, key: str, project: Project) -> bool:
    """Whether a Compose file makes what the key stands for, so that this file does not pull it."""
    for builder in project.declaring(key):
        folder = posixpath.dirname(builder)
        builds_from_it = path in (declared.beside(builder, one) for one in project.entry(builder, key))
        if key.startswith(_IMAGE_KEY):  # an image may be given the name of its own base
            is_made = folder in folders_above(path) and not builds_from_it
        else:
            is_made = builds_from_it if key.startswith(_CONTEXT_KEY) else folder == posixpath.dirname(path)
        if is_made:
            return True
    return False


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    packages, rows, unresolved, pulled = references or ((), (), (), ())
    yield from declared.link(path, packages, project)
    for image, keys in pulled:
        if not any(_is_built(path, key, project) for key in keys):
            yield from declared.link(path, [image], project)
    yield from (Unresolved(*row) for row in unresolved)
    mentions = [Mention(*row) for row in rows]
    starts = {anchor: _starts(anchor, path, mentions, project) for anchor in Anchor.ALL}
    for mention in mentions:
        readings = [found for start in starts[mention.path[0]] if (found := _files(start, mention, project))]
        if len(set(readings)) == 1:
            for target in readings[0]:
                if target != path:
                    yield Sighting(names.file(path), "references", names.file(target), mention.line)
        elif readings or (
            mention.certain and not _is_plain_folder(starts[mention.path[0]], mention, project)
        ):
            yield Unresolved("references", _shown(mention.path), mention.line)


def _starts(anchor: str, path: str, mentions: list[Mention], project: Project) -> list[str]:
    """The folders that an anchor may stand for: of those possible, the ones where most of its paths exist."""
    above = list(folders_above(path))
    if anchor in (Anchor.HERE, Anchor.ROOT):
        return [above[0] if anchor == Anchor.HERE else ""]
    own = {mention.path: mention for mention in mentions if mention.path[0] == anchor}.values()
    hits = {
        folder: sum(bool(_files(folder, m, project)) or _is_plain_folder([folder], m, project) for m in own)
        for folder in above
    }
    best = [folder for folder in above if hits[folder] == max(hits.values())]
    return best[:1] if anchor == Anchor.CONTEXT else best


def _target(start: str, mention: Mention) -> str | None:
    return declared.beside(posixpath.join(start, "_"), f".{mention.path[1:]}")


def _is_plain_folder(starts: list[str], mention: Mention, project: Project) -> bool:
    targets = (_target(start, mention) for start in starts)
    return not mention.inside and any(t == "" or (t and project.has_folder(t)) for t in targets)


def _files(start: str, mention: Mention, project: Project) -> tuple[str, ...]:
    target = _target(start, mention)
    if target is None:
        return ()
    for candidate in (target, *(posixpath.join(target, name) for name in mention.inside)):
        if project.has_file(candidate):
            return (candidate,)
        folder, _, glob = candidate.rpartition("/")
        if ("*" in glob or "?" in glob) and (mention.certain or glob.strip("*?.")):
            found = [
                other for other in project.files_in(folder) if fnmatchcase(other.rpartition("/")[2], glob)
            ]
            if found:
                return tuple(found)
    return ()


def with_defaults(text: str, variables: dict[str, str] | None = None) -> str:
    """`$NAME` and `${NAME:-default}`, as Docker, Compose and GitLab expand them when nothing is passed in."""

    def value(found: re.Match[str]) -> str:
        known = (variables or {}).get(found["bare"] or found["name"] or "")
        if found["operator"] in (":-", "-"):
            return known or found["default"]
        return UNKNOWN if known is None or found["operator"] or len(known) > limits.NAME_CHARS else known

    variable = r"\$(?P<bare>\w+)|\$\{(?P<name>\w+)(?:(?P<operator>:?[-+?#%/])(?P<default>[^${}]*))?\}"
    if len(text) > limits.NAME_CHARS:
        return UNKNOWN
    return re.sub(r"\$.*", UNKNOWN, re.sub(variable, value, text))
