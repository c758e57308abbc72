"""Kubernetes manifests, Helm templates and kustomizations, among the YAML files that no name gives away."""

import re
from typing import Any

from kg.checkout.text import Unreadable
from kg.model.events import Json
from kg.scan.manifests.declared import table
from kg.scan.manifests.located_yaml import documents, items, text_at, texts
from kg.scan.operations import compose
from kg.scan.operations.mentions import UNKNOWN, Anchor, Mentions, joined, link, with_defaults
from kg.scan.reader import Parsed

__all__ = ["link", "parse"]

_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_KUSTOMIZE_PATHS = (
    *("resources", "bases", "components", "crds", "configurations", "generators", "transformers"),
    *("patches", "patchesStrategicMerge", "patchesJson6902", "replacements"),
)
_CONTAINER_LISTS = ("containers", "initContainers", "ephemeralContainers")
_TEMPLATE = re.compile(r"\{\{(?s:.*?)(?:\}\}|\Z)|\{%(?s:.*?)(?:%\}|\Z)")


def parse(path: str, text: str) -> Parsed:
    found = Mentions()
    is_kustomization = path.rpartition("/")[2].lower().startswith("kustomization")
    is_compose = re.search(r"(?m)^services:", text) and re.search(r"(?m)^ +(?:image|build):", text)
    if not (is_kustomization or is_compose or "apiVersion" in text):
        return Parsed()
    for document in map(table, _templated_documents(text)):
        is_kustomize_kind = text_at(document, "apiVersion").startswith("kustomize.config.k8s.io/")
        if is_kustomize_kind or (is_kustomization and "apiVersion" not in document):
            _kustomization(found, document)
        elif "kind" in document:
            _containers(found, document)
        elif is_compose:
            compose.read(found, document)
    return found.parsed()


def _templated_documents(text: str) -> list[Any]:
    """A template's output is unknown, so each action becomes a placeholder, and lines keep their numbers."""
    if "{{" not in text and "{%" not in text:
        return documents(text)
    masked = _TEMPLATE.sub(lambda action: UNKNOWN + "\n" * action[0].count("\n"), text)
    masked = re.sub(rf"(?m)^[ \t{UNKNOWN}]+$", "", masked)
    try:
        return documents(masked)
    except Unreadable:  # an action may open a block, with the block's other keys below it
        masked = re.sub(rf"(?m)(?<=[:-] )[ {UNKNOWN}]+$|^{UNKNOWN}+", "", masked)
    try:
        return documents(masked)
    except Unreadable:
        return documents(text)  # the braces were only text


def _containers(found: Mentions, value: object) -> None:
    """Pod templates sit at a different depth in each kind, custom ones included."""
    for key, inner in table(value).items():
        if key in _CONTAINER_LISTS:
            for image in texts([table(container) for container in items(inner)], "image"):
                found.image(with_defaults(image), "runtime", image.line)
        else:
            for item in items(inner):
                _containers(found, item)


def _kustomization(found: Mentions, document: Json) -> None:
    for path in texts([document.get(key) for key in _KUSTOMIZE_PATHS], "path"):
        if re.match(r"[\w+]+://|git@|git::|github\.com/", path):
            found.repository(path, "runtime", path.line)
        elif "\n" not in path:  # else a patch written in place
            found.path(joined(Anchor.HERE, path), path.line, inside=_KUSTOMIZATIONS)
    for generator in map(
        table, items(document.get("configMapGenerator")) + items(document.get("secretGenerator"))
    ):
        for path in texts([generator.get(key) for key in ("files", "envs", "env")]):
            found.path(joined(Anchor.HERE, path.rpartition("=")[2]), path.line)
    for image in map(table, items(document.get("images"))):
        for name in texts(image.get("newName") or image.get("name")):
            version = text_at(image, "newTag") or text_at(image, "digest")
            found.image(f"{name}:{version}" if version else name, "runtime", name.line)
    for chart in map(table, items(document.get("helmCharts"))):
        for name in texts(chart.get("name")):
            found.package("helm", name, text_at(chart, "version"), "runtime", name.line)
        for path in texts(chart.get("valuesFile")):
            found.path(joined(Anchor.HERE, path), path.line)
