"""The IRI of a repository, on which the IRIs of all that it holds are built."""

import os
import re

from kg.checkout.git import git_text, main_checkout
from kg.graph.terms import Iris, escaped, unescaped
from kg.store.workspace import Workspace

_URL = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/]*@)?([A-Za-z0-9._-]+)(:[0-9]+)?(/[^?#]*)?(?:[?#].*)?")
_SCP = re.compile(r"(?:[^/]*@)?([A-Za-z0-9._-]{2,}):(?!//)([^?#]+)")


def iris_of(workspace: Workspace) -> Iris:
    """From `repository` in kg.toml, else the origin's URL, else the name of the main checkout's folder."""
    if named := workspace.config.get("repository", "").strip():
        return Iris(escaped(named) if named.startswith("urn:") else normalised(named) or _from_name(named))
    origin = git_text(workspace.root, "config", "--get", "remote.origin.url")
    folder = main_checkout(workspace.root) or workspace.root
    return Iris(normalised(origin) or _from_name(os.path.basename(folder)))


def normalised(url: str) -> str:
    """One https IRI for all the ways to clone a repository, without credentials; "" for a local path."""
    if match := _URL.fullmatch(url):
        scheme, host, port, path = match.groups("")
        if scheme.lower() == "file":
            return ""
        port = port if scheme.lower() in ("http", "https") and port not in (":80", ":443") else ""
    elif match := _SCP.fullmatch(url):
        (host, path), port = match.groups(), ""
    else:
        return ""
    parts = [part for part in unescaped(path).split("/") if part not in ("", ".", "..")]
    return "/".join([f"https://{host.lower()}{port}", *map(escaped, parts)]).removesuffix(".git")


def _from_name(name: str) -> str:
    return f"urn:world-model:repository:{escaped(name).replace('/', '%2F')}"
