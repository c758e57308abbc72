"""composer.json and composer.lock: PHP dependencies, and which namespace belongs to which package."""

from kg.checkout.formats import load_json
from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.scan.manifests.declared import Dependency, KeyLines, link, strings, table
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_SCOPES = {"require": "runtime", "require-dev": "dev"}


def parse(path: str, text: str) -> Parsed:
    manifest = load_json(text)
    if not isinstance(manifest, dict):
        raise Unreadable("not a JSON object")
    if path.lower().endswith(".lock"):
        return Parsed(outline={"namespaces": _locked_namespaces(manifest)})
    lines = KeyLines(text)
    dependencies = [
        Dependency("composer", name, "".join(strings(version)), scope, lines.line(section, name))
        for section, scope in _SCOPES.items()
        for name, version in table(manifest, section).items()
        if "/" in name  # `php`, `ext-json` and `lib-curl` are the platform
    ]
    roots = [
        [standard, prefix, folder]
        for section in ("autoload", "autoload-dev")
        for standard in ("psr-4", "psr-0")
        for prefix, folders in table(manifest, section, standard).items()
        for folder in strings(folders)
    ]
    packages = sorted({dependency.name.lower() for dependency in dependencies})
    outline = {"name": "".join(strings(manifest.get("name"))), "packages": packages, "autoload": roots}
    return Parsed(outline=outline, references=dependencies)


def _locked_namespaces(lock: Json) -> dict[str, list[str]]:
    owners: dict[str, list[str]] = {}
    for packages in (lock.get("packages"), lock.get("packages-dev")):
        for package in map(table, packages if isinstance(packages, list) else []):
            for prefix in table(package, "autoload", "psr-4") | table(package, "autoload", "psr-0"):
                owners.setdefault(prefix.strip("\\_").lower(), []).extend(strings(package.get("name")))
    return owners
