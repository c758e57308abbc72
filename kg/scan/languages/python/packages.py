"""Which distribution an outside import comes from. The installed environment is never consulted."""

import sys

from kg.model import names
from kg.model.distributions import DISTRIBUTIONS, spellings
from kg.scan.project import Project

# In some Python 3 versions only, so that the answer does not depend on the one that runs kg.
_SOMETIMES_STANDARD = frozenset(
    """aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils
    dummy_threading formatter fpectl imghdr imp lib2to3 macpath macurl2path mailcap msilib nis nntplib
    ossaudiodev parser pipes profiling smtpd sndhdr spwd sre_compile sre_constants sre_parse sunau symbol
    telnetlib test uu xdrlib _dummy_thread _interpreters _typeshed""".split()  # noqa: SIM905
)
_STANDARD_PACKAGES = ("concurrent", "email", "http", "importlib", "unittest", "urllib", "xml", "xmlrpc")
_ALWAYS_STANDARD = (sys.stdlib_module_names | {"__main__"}) - _SOMETIMES_STANDARD

# Namespaces that many distributions share, and how many parts of an import name one of them.
_SHARED = {
    **dict.fromkeys(
        ("azure", "backports", "google", "jaraco", "opentelemetry", "ruamel", "sphinxcontrib", "zope"), 2
    ),
    **dict.fromkeys(("google.cloud", "azure.storage", "azure.mgmt", "azure.keyvault", "azure.ai"), 3),
}


def normalised(distribution: str) -> str:
    return names.package("pypi", distribution).name.removeprefix("pkg:pypi/")


def declaration_key(distribution: str) -> str:
    """What a manifest puts in `Parsed.declares` for each of its dependencies."""
    return f"pypi:{normalised(distribution)}"


def dotted_key(distribution: str) -> str:
    """What a manifest declares for a dependency whose name has a dot, and so shares a namespace."""
    return f"pypi dotted:{normalised(distribution)}"


def is_always_standard(top: str) -> bool:
    return top in _ALWAYS_STANDARD


def standard(module: str, name: str) -> list[str]:
    """The standard module that `from module import name` loads, if any. `name` may be a module too."""
    if not is_standard(module.partition(".")[0]) or module == "__future__":
        return []
    is_module = module in _STANDARD_PACKAGES and name.islower() and name != "*"
    return [f"{module}.{name}" if is_module else module]


def is_standard(top: str) -> bool:
    return top in _ALWAYS_STANDARD or top in _SOMETIMES_STANDARD


def is_known(dotted: str, project: Project) -> bool:
    """Whether something other than a local file's name vouches for an import."""
    top = dotted.partition(".")[0]
    if top in _ALWAYS_STANDARD or top in DISTRIBUTIONS or (top in _SHARED and top != dotted):
        return True
    return bool(project.declaring(f"pypi:{distribution(dotted, project)}"))


def distribution(dotted: str, project: Project) -> str:
    """The normalised name, or "" for the standard library."""
    parts = tuple(dotted.split(".", 3)[:3])
    if parts[0] in _ALWAYS_STANDARD:
        return ""
    return project.memo(("python distribution", parts), lambda: _distribution(parts, project), "")


def _distribution(parts: tuple[str, ...], project: Project) -> str:
    top, pair = parts[0], ".".join(parts[:2])
    if is_standard(top):  # unless a backport of that very name is declared
        return normalised(top) if project.declaring(declaration_key(top)) else ""
    usual = DISTRIBUTIONS.get(pair) or DISTRIBUTIONS.get(top) or []
    shared = "-".join(parts[: _SHARED.get(pair) or _SHARED.get(top, 1)]).removesuffix("_v1")
    candidates = [*usual, shared, *spellings(top)]
    # `flask.session` is not Flask-Session, but `acme.core` is the distribution that is typed so.
    if top in _SHARED or project.declaring(dotted_key(pair)):
        candidates = ["-".join(parts), *(["-".join(parts[:2])] if len(parts) > 2 else []), *candidates]
    declared = (name for name in candidates if project.declaring(declaration_key(name)))
    return normalised(next(declared, usual[0] if usual else shared))
