"""pnpm-workspace.yaml: a workspace's members, and its catalogs of versions."""

from kg.checkout.text import Unreadable
from kg.model.redaction import without_secrets
from kg.scan.manifests import located_yaml
from kg.scan.manifests.declared import link, table
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]


def parse(path: str, text: str) -> Parsed:
    data = located_yaml.mapping(text)
    for key in ("catalog", "catalogs"):
        if not isinstance(data.get(key), dict | None):
            raise Unreadable(f"`{key}` is not a mapping of names to values")
    catalogs = {"default": table(data, "catalog")} | table(data, "catalogs")
    versions = {
        f"catalog:{catalog}:{name}": without_secrets(located_yaml.text_at(entries, name))
        for catalog, entries in catalogs.items()
        for name in table(entries)
    }
    members = [str(glob) for glob in located_yaml.texts(data, "packages")]
    return Parsed(outline={"workspaces": members} | versions)
