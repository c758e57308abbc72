"""Notebooks, templates and bundlers' configs, as their tools write them and as people save them."""

import json

import pytest

UTIL = {"src/util.js": "export function fmt(x) { return x }\n"}
IMPORT = 'import { fmt } from "./util"'
CELLS = [
    "!pip install a \\\n  b c\npip install d\nimport numpy\n",
    "# A title\n%%bash\nimport shell",
    'import pandas\n\n\ndef mean(xs):\n    """Déjà vu."""\n    return numpy.mean(xs)',
]


def lines_of(repo, object_):
    found = (fact for fact in repo.facts() if fact["object"] == object_ and fact["predicate"] != "provides")
    return sorted(line for fact in found for line in fact["evidence"][0]["detail"]["lines"])


@pytest.mark.parametrize("indent", [1, None])
@pytest.mark.parametrize(
    "stored",
    [str, lambda cell: cell.splitlines(True), lambda cell: cell.replace("\n", "\r\n").splitlines(True)],
    ids=["string", "lines", "CRLF"],
)
def test_a_notebook_is_cited_at_its_own_lines(repo, indent, stored):
    cells = [{"cell_type": "code", "source": stored(cell)} for cell in CELLS]
    text = json.dumps({"cells": cells, "metadata": {"kernelspec": None}}, indent=indent)

    def line_with(words):
        return text[: text.index(words)].count("\n") + 1

    assert repo.write({"n.ipynb": text.encode()}).build()["skipped"] == []
    assert {package for _, package in repo.edges("depends_on")} == {"pkg:pypi/numpy", "pkg:pypi/pandas"}
    assert lines_of(repo, "pkg:pypi/pandas") == [line_with("import pandas")]
    first, last = line_with("def mean"), line_with("numpy.mean")
    extent = f"{first}-{last}" if last > first else first
    assert f"{extent} def mean(xs)  # D" in repo.kg("outline", "n.ipynb").out


def test_a_cell_of_no_known_type_is_named(repo):
    [skipped] = repo.write({"n.ipynb": '{"cells": [{"cell_type": "Code", "source": "x"}]}'}).build()[
        "skipped"
    ]
    assert "'Code'" in skipped["reason"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_source_saved_on_windows_keeps_its_lines(repo, encoding):
    source = '# Café\r\n\r\ndef mean(sep="é"):\r\n    """Déjà vu."""\r\n'
    repo.write({"m.py": source.encode(encoding)}).build()
    assert '3-4 def mean(sep="é")  # Déjà vu.' in repo.kg("outline", "m.py").out
    assert '3\tdef mean(sep="é"):' in repo.kg("context", "mean").out


# The file, its text, and the lines that use `fmt`.
TEMPLATES = [
    (
        "A.vue",
        f'<script setup>{IMPORT}</script>\n<template>\n<p v-pre>{{{{ fmt(1) }}}}</p>\n<p :a = "fmt(2)"/>\n'
        "<p :fmt />\n</template>\n<docs>\n{{ fmt(3) }}\n</docs>\n",
        [4, 5],
    ),
    ("A.svelte", f'<script>{IMPORT}</script>\n<p>{{"{{"}}</p>\n<p>{{fmt(1)}}</p>\n', [3]),
    ("A.astro", f"<!-- A licence. -->\n---\n{IMPORT}\n---\n{{/* fmt(1) */}}\n{{fmt(2)}}\n", [6]),
]


@pytest.mark.parametrize(("name", "text", "lines"), TEMPLATES, ids=[name for name, *_ in TEMPLATES])
def test_a_template_uses_only_what_is_compiled(repo, name, text, lines):
    repo.write(UTIL | {f"src/{name}": text}).build()
    assert lines_of(repo, "src/util.js::fmt") == lines


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("`${__dirname}/../src`", {"src/util.js"}),
        ('path.resolve("src")', {"src/util.js"}),
        ('path.join(process.cwd(), "src")', {"src/util.js"}),
        ('[path.resolve(__dirname, "../lib"), path.resolve(__dirname, "../src")]', {"src/util.js"}),
        ('path.resolve(path.dirname(fileURLToPath(import.meta.url)), "../src")', {"src/util.js"}),
        ('path.resolve(__dirname, "src")', set()),
        ('fileURLToPath(new URL("./src", import.meta.url))', set()),
    ],
)
def test_an_alias_starts_where_its_config_says(repo, target, expected):
    config = f'module.exports = {{ resolve: {{ alias: {{ "@": {target} }} }} }}'
    repo.write(UTIL | {"package.json": "{}", "config/webpack.js": config, "a.js": 'import "@/util"'}).build()
    assert {file for importer, file in repo.edges("imports") if importer == "a.js"} == expected
