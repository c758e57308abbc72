"""JavaScript and TypeScript, with Vue, Svelte and Astro components."""

from kg.scan.languages.javascript.linking import link
from kg.scan.languages.javascript.parsing import parse
from kg.scan.languages.javascript.source import without_comments

__all__ = ["link", "parse", "without_comments"]
