"""Which Composer package an outside PHP name comes from."""

import posixpath
import re

from kg.scan.manifests.declared import squashed
from kg.scan.project import Project, folders_above

# Declared packages by squashed name, and locked ones by namespace.
_Installed = tuple[dict[str, str], dict[str, list[str]]]

# Packages whose namespace cannot be told from their name.
_KNOWN = {
    "illuminate": ["laravel/framework"],
    "faker": ["fakerphp/faker", "fzaninotto/faker"],
    "aws": ["aws/aws-sdk-php"],
    "stripe": ["stripe/stripe-php"],
    "dotenv": ["vlucas/phpdotenv"],
    "cron": ["dragonmantank/cron-expression"],
    "firebase\\jwt": ["firebase/php-jwt"],
    "react\\promise": ["react/promise"],
    "guzzlehttp": ["guzzlehttp/guzzle"],
    "guzzlehttp\\promise": ["guzzlehttp/promises"],
    "guzzlehttp\\psr7": ["guzzlehttp/psr7"],
    "phpunit\\framework": ["phpunit/phpunit"],
    "monolog": ["monolog/monolog"],
    "twig": ["twig/twig"],
    "psr\\log": ["psr/log"],
    "psr\\cache": ["psr/cache"],
    "psr\\clock": ["psr/clock"],
    "psr\\container": ["psr/container"],
    "psr\\eventdispatcher": ["psr/event-dispatcher"],
    "psr\\simplecache": ["psr/simple-cache"],
    "psr\\http\\message": ["psr/http-message"],
    "psr\\http\\client": ["psr/http-client"],
}
_BUILT_IN_NAMESPACES = frozenset(
    {"random", "ffi", "dom", "pdo", "bcmath", "ftp", "imap", "ldap", "pgsql", "uri"}
)
_FILLERS = frozenset({"component", "bundle", "bridge", "common"})


def is_built_in(name: str) -> bool:
    first, slash, _ = name.lower().partition("\\")
    return not slash or first in _BUILT_IN_NAMESPACES


def package_of(name: str, path: str, project: Project) -> str | None:
    """By composer.lock if there is one, else by how the packages in composer.json are named."""
    folder = posixpath.dirname(path)
    nothing: _Installed = ({}, {})
    declared, locked = project.memo(("composer", folder), lambda: _installed(path, project), nothing)
    parts = name.lower().split("\\")[:8]
    prefixes = ["\\".join(parts[:length]) for length in range(len(parts), 0, -1)]
    by_name = _by_name(parts, declared)
    for prefix in prefixes:
        if owners := locked.get(prefix):
            return owners[0] if len(set(owners)) == 1 else by_name if by_name in owners else None
    if name.startswith("Psr\\Http\\Message\\") and name.endswith("FactoryInterface"):
        return "psr/http-factory"
    known = next((_KNOWN[prefix] for prefix in prefixes if prefix in _KNOWN), [])
    if known and (not by_name or squashed(by_name).endswith(parts[0])):
        return next((package for package in known if squashed(package) in declared), known[0])
    return by_name or _symfony(name)


def _installed(path: str, project: Project) -> _Installed:
    declared: dict[str, str] = {}
    locked: dict[str, list[str]] = {}
    for folder in folders_above(path):
        for package in project.entry(posixpath.join(folder, "composer.json"), "packages") or ():
            declared.setdefault(squashed(package), package)
            short = f"/{squashed(package.partition('/')[2])}"  # nesbot/carbon is `Carbon`
            declared[short] = package if declared.get(short, package) == package else ""
        locked = locked or project.entry(posixpath.join(folder, "composer.lock"), "namespaces") or {}
    return declared, locked


def _by_name(parts: list[str], declared: dict[str, str]) -> str | None:
    vendor, *rest = map(squashed, parts)
    for words in (rest, [word for word in rest if word not in _FILLERS]):
        for length in range(len(words), 0, -1):
            if package := declared.get(f"{vendor}/{''.join(words[:length])}"):
                return package
    return declared.get(f"{vendor}/{vendor}") or declared.get(f"/{vendor}") or None


def _symfony(name: str) -> str | None:
    """Symfony names each package after its namespace, so an undeclared one is known too."""
    found = re.match(r"Symfony\\(Component|Contracts|Bundle|Bridge)\\(?!Security\\)(\w+)\\", name)
    if not found:
        return None
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", found[2]).lower()
    return f"symfony/{words}" + (f"-{found[1].lower()}" if found[1] in ("Contracts", "Bridge") else "")
