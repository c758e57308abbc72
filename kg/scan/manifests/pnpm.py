"""pnpm-workspace.yaml: a workspace's members, and its catalogs of versions."""

from kg.checkout.text import Unreadable
from kg.scan.manifests import located_yaml, npm
from kg.scan.manifests.declared import link
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]


def parse(path: str, text: str) -> Parsed:
    data = located_yaml.mapping(text)
    for key in ("catalog", "catalogs"):
        if not isinstance(data.get(key), dict | None):
            raise Unreadable(f"`{key}` is not a mapping of names to values")
    members = [str(glob) for glob in located_yaml.texts(data, "packages")]
    return Parsed(outline={"workspaces": members} | npm.catalogs(data))
