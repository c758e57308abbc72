"""pnpm-workspace.yaml: a workspace's members, and its catalogs of versions."""

from kg.scan.manifests import located_yaml
from kg.scan.manifests.declared import link, table, without_secrets
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]


def parse(path: str, text: str) -> Parsed:
    data = next(iter(located_yaml.documents(text)), None)
    catalogs = {"default": table(data, "catalog")} | table(data, "catalogs")
    versions = {
        f"catalog:{catalog}:{name}": without_secrets(str(version))
        for catalog, entries in catalogs.items()
        for name, version in table(entries).items()
    }
    return Parsed(
        outline={"workspaces": [str(glob) for glob in located_yaml.texts(data, "packages")]} | versions
    )
