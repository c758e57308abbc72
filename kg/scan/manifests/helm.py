"""Chart.yaml: the charts that a Helm chart depends on."""

from kg.scan.manifests.declared import Dependency, link, table
from kg.scan.manifests.located_yaml import items, mapping, text_at, texts
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]


def parse(path: str, text: str) -> Parsed:
    dependencies = []
    for chart in map(table, items(mapping(text).get("dependencies"))):
        repository = text_at(chart, "repository")
        local = f"{repository.removeprefix('file://')}/Chart.yaml" if repository.startswith("file://") else ""
        for name in texts(chart.get("name")):
            dependencies.append(
                Dependency("helm", name, text_at(chart, "version"), "runtime", name.line, local)
            )
    return Parsed(references=dependencies)
