"""tsconfig.json and jsconfig.json: the settings that decide where an import leads."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.model import names
from kg.model.events import Json
from kg.scan.manifests import npm
from kg.scan.manifests.declared import KeyLines, beside, strings, table
from kg.scan.manifests.workspaces import matches
from kg.scan.project import Project, folders_above, in_folder
from kg.scan.reader import Parsed, Sighting, Unresolved

_FOLDER_OPTIONS = ("baseUrl", "rootDir", "rootDirs", "outDir", "declarationDir")
_FILE_LISTS = ("files", "include", "exclude")
_CONFIG_FOLDER = "${configDir}"


class Config(NamedTuple):
    """A config with those that it extends. Each setting comes with the file that set it."""

    path: str
    settings: dict[str, tuple[str, Any]]

    def locate(self, origin: str, relative: str) -> str | None:
        if relative.startswith(_CONFIG_FOLDER):
            return beside(self.path, "." + relative.removeprefix(_CONFIG_FOLDER))
        return beside(origin, relative)

    def paths_of(self, key: str) -> list[str]:
        """A setting's paths, from the repository's root."""
        origin, values = self.settings.get(key, ("", []))
        return [found for value in values if (found := self.locate(origin, value)) is not None]

    def aliases(self) -> dict[str, list[str]]:
        """`paths`, whose targets count from `baseUrl`, or else from the file that sets them."""
        origin, aliases = self.settings.get("paths", ("", {}))
        origin = next((in_folder(base, "_") for base in self.paths_of("baseUrl")), origin)
        return {
            alias: [found for target in targets if (found := self.locate(origin, target)) is not None]
            for alias, targets in aliases.items()
        }


def parse(path: str, text: str) -> Parsed:
    data = load_json(text) if text.strip() else {}
    if not isinstance(data, dict):
        raise Unreadable("not a JSON object")
    options = table(data, "compilerOptions")
    settings: Json = {key: strings(options[key]) for key in _FOLDER_OPTIONS if key in options}
    settings |= {key: strings(data[key]) for key in _FILE_LISTS if key in data}
    if "paths" in options:
        settings["paths"] = {alias: strings(targets) for alias, targets in table(options, "paths").items()}
    listed = data["references"] if isinstance(data.get("references"), list) else []
    outline = {
        "settings": settings,
        "extends": strings(data.get("extends")),
        "references": [target for item in listed for target in strings(table(item).get("path"))],
    }
    lines = KeyLines(text)
    named = [
        [key, target, lines.line(key, target)] for key in ("extends", "references") for target in outline[key]
    ]
    return Parsed(outline=outline, references=named)


def link(path: str, references: Any, project: Project) -> Iterator[Sighting | Unresolved]:
    for key, target, line in references:
        if found := (_extended if key == "extends" else _referenced)(project, path, target):
            yield Sighting(names.file(path), "references", names.file(found), line)
        elif (
            key == "extends"
            and (name := npm.package_of(target))
            and (real := npm.outside_name(project, path, name))
        ):
            yield Sighting(names.file(path), "depends_on", names.package("npm", real), line)
        else:
            yield Unresolved("references", target, line)


def _referenced(project: Project, path: str, relative: str) -> str | None:
    if (found := beside(path, relative)) is None:
        return None
    return next(filter(project.has_file, (found, f"{found}.json", in_folder(found, "tsconfig.json"))), None)


def _extended(project: Project, path: str, specifier: str) -> str | None:
    if not (name := npm.package_of(specifier)):
        return _referenced(project, path, specifier)
    if not (manifest := npm.local_package(project, path, name)):
        return None
    subpath = "." + specifier[len(name) :]
    exported = (project.entry(manifest, "exports") or {}).get(subpath)
    return _referenced(project, manifest, exported[0][0] if exported else subpath)


def load(project: Project, path: str) -> Config:
    def merged() -> Config:
        settings: dict[str, tuple[str, Any]] = {}
        for specifier in project.entry(path, "extends") or ():
            if parent := _extended(project, path, specifier):
                settings |= load(project, parent).settings
        own = project.entry(path, "settings") or {}
        return Config(path, settings | {key: (path, value) for key, value in own.items()})

    return project.memo(("tsconfig", path), merged, Config(path, {}))


def _takes(config: Config, path: str) -> bool:
    if path in config.paths_of("files"):
        return True
    if "include" in config.settings or "files" in config.settings:
        included = config.paths_of("include")
    else:
        included = [config.path.rpartition("/")[0]]
    return any(matches(path, f"{glob}/**") for glob in included) and not any(
        matches(path, f"{glob}/**") for glob in config.paths_of("exclude")
    )


def family(project: Project, folder: str) -> list[Config]:
    """A folder's own config, then the projects that it references, near ones first."""

    def gather() -> list[Config]:
        own = (in_folder(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
        found = [path for path in own if project.has_file(path)]
        seen = set(found)
        for path in found:
            for relative in project.entry(path, "references") or ():
                if (other := _referenced(project, path, relative)) and other not in seen:
                    seen.add(other)
                    found.append(other)
        return [load(project, path) for path in found]

    return project.memo(("tsconfig family", folder), gather, [])


def governing(project: Project, path: str) -> Config:
    """The nearest config that takes a file, as an editor finds it; failing that, the nearest one."""
    fallback = None
    for folder in folders_above(path):
        for config in family(project, folder):
            if _takes(config, path):
                return config
            fallback = fallback or config
    return fallback or Config("", {})
