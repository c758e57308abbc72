"""Text that would cost its square, or the process, is skipped and named. The build goes on."""

import pytest

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEP = "a: " + "[" * 10_000 + "]" * 10_000
POD = "apiVersion: v1\nkind: Pod\n"
CASES = {
    "A.java": ("class A { void f() { " + "a<" * 10_000 + "; } }", "nested deeper"),
    "a.ts": ("/* " * 30_000, "went over its text"),
    "a.tf": ("a" + " " * 60_000 + "b", "went over its text"),
    "a.rs": ("mod a {" * 1_000 + "}" * 1_000, "nested deeper"),
    "a.php": ("<?php " + "function a() {" * 1_000 + "}" * 1_000, "nested deeper"),
    "a.ex": ("defmodule A do\n" * 1_000 + "end\n" * 1_000, "nested deeper"),
    "a.rb": ("module A\n" * 1_000 + "end\n" * 1_000, "nested deeper"),
    "a.cs": ("".join(f"using N{n};\n" for n in range(1_000)), "whole namespaces"),
    "Cargo.toml": ("a" + ".a" * 500_000 + " = 1", "nested deeper"),
    "compose.yaml": (BOMB, "aliases expand"),
    "pod.yaml": (POD + BOMB, "aliases expand"),
    ".gitlab-ci.yml": (DEEP, "nest"),
}


@pytest.mark.parametrize("path", CASES)
def test_it_is_skipped_and_named(repo, path):
    text, reason = CASES[path]
    [skipped] = repo.write({path: text.encode(), "ok.js": "import 'zod'"}).build()["skipped"]
    assert skipped["path"] == path
    assert reason in skipped["reason"]
    assert repo.edges("depends_on") == {("ok.js", "pkg:npm/zod")}


@pytest.mark.parametrize("ending", ["", "function ("])
def test_a_long_file_is_read_to_its_end(repo, ending):
    text = "let é = 1 < 2; /* ü */\n" * 2_000 + "import 'zod';\n" + ending
    repo.write({"a.js": text.encode()}).build()
    assert repo.edges("depends_on") == {("a.js", "pkg:npm/zod")}
