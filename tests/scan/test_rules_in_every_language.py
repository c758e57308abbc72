"""Rules, impact and the gate give the same verdicts, whatever the language."""

from string import Template

import pytest

# A file's path and text, and what a use of another file adds to its head and to its body.
LANGUAGES = {
    "typescript": (
        "$n/$n.ts",
        "$head export function $n() { $body }",
        "import {$d} from '../$d/$d';",
        "$d()",
    ),
    "go": ("$n/$n.go", "package $n\n$head\nfunc $N() { $body }\n", 'import "x.test/m/src/$d"', "$d.$D()"),
    "rust": ("$n/mod.rs", "$head pub fn $n() { $body }", "use crate::$d::$d;", "$d();"),
    "java": ("$n/$N.java", "package $n; $head class $N { void f() { $body } }", "import $d.*;", "new $D();"),
    "kotlin": ("$n/$n.kt", "package $n\n$head\nfun $n() { $body }\n", "import $d.$d", "$d()"),
    "scala": ("$n/$n.scala", "package $n\n$head\nclass $N { $body }\n", "import $d._", "new $D()"),
    "csharp": ("$n/$n.cs", "namespace $n; $head class $N { void F() { $body } }", "using $d;", "new $D();"),
    "swift": ("$n/$n.swift", "func $n() { $body }", "", "$d()"),
    "c": ("$n/$n.h", "$head\nstatic void $n() { $body }", '#include "../$d/$d.h"', "$d();"),
    "php": ("$n/$n.php", "<?php namespace $n; class $N { function f() { $body } }", "", "new \\$d\\$D();"),
    "ruby": ("$n/$n.rb", "class $N\n  $body\nend\n", "", "$D.new"),
    "dart": ("$n/$n.dart", "$head void $n() { $body }", "import '../$d/$d.dart';", "$d();"),
    "elixir": ("$n/$n.ex", "defmodule $N do\n  def f do\n    $body\n  end\nend\n", "", "$D.f()"),
}
MANIFESTS = {
    "go": {"go.mod": "module x.test/m\n"},
    "rust": {"Cargo.toml": '[package]\nname = "m"\n', "src/lib.rs": "mod low; mod mid; mod high;"},
}
LAYERS = '[[rule]]\nname = "layers"\nkind = "layers"\nlayers = ["src/high", "src/low"]\n'


def source(language, name, used=""):
    path, text, head, body = LANGUAGES[language]
    words = {"n": name, "N": name.title(), "d": used, "D": used.title()}
    words |= {
        key: Template(part if used else "").substitute(words)
        for key, part in [("head", head), ("body", body)]
    }
    return {"src/" + Template(path).substitute(words): Template(text).substitute(words)}


def broken(result):
    return {violation["rule"] for violation in result["violations"]}


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_edit_that_closes_a_loop_through_a_third_folder(repo, tmp_path, language):
    verb = "includes" if language == "c" else "imports"
    rules = f'{LAYERS}[[rule]]\nname = "acyclic"\nkind = "acyclic"\npredicate = "{verb}"\n'
    low, mid, high = source(language, "low"), source(language, "mid", "high"), source(language, "high", "low")
    repo.write({**MANIFESTS.get(language, {}), **low, **mid, **high, "kg.toml": rules}).commit()
    assert broken(repo.json("check")) == set()
    assert {file["name"] for file in repo.json("impact", *low)["files"]} >= {*mid, *high}

    [(path, text)] = source(language, "low", "mid").items()
    (tmp_path / "proposed").write_text(text, encoding="utf-8")
    verdict = repo.kg("precall", path, "--content", tmp_path / "proposed", "--json").json
    assert (verdict["decision"], broken(verdict)) == ("deny", {"layers", "acyclic"})
    assert broken(repo.write({path: text}).json("check", code=1)) == {"layers", "acyclic"}


def test_importing_a_go_package_brings_in_neither_its_tests_nor_its_scripts(repo):
    repo.write(
        {
            **MANIFESTS["go"],
            **source("go", "low", "mid"),
            **source("go", "mid"),
            **source("go", "high"),
            "src/mid/mid_test.go": 'package mid\nimport "x.test/m/src/high"\n',
            "src/mid/page.js": "import '../high/page.js'",
            "src/high/page.js": "",
            "kg.toml": LAYERS,
        }
    )
    assert broken(repo.json("check")) == set()


def test_a_text_rule_passes_over_each_kind_of_comment(repo):
    files = {
        "a.vue": "<!-- BAD -->\n<script lang='ts'>let a: A // BAD\n</script><p>http://BAD</p>",
        "a.svelte": "<script>/* BAD */\n// BAD\nBAD()</script>",
        "a.dart": "/* /* */ BAD */\n// BAD\nvar a = '// BAD';",
        "a.rs": "/// BAD\n/* BAD */\nfn BAD() {}",
        "a.rb": "=begin BAD\n=end\nBAD # BAD",
        "a.php": "<?php # BAD\n// BAD\nBAD();",
        "a.sh": "# BAD\ntrue # BAD\nBAD",
        "build.gradle": "// BAD\n/* BAD */\nurl 'https://BAD/*'",
        "tsconfig.json": '{ // BAD\n/* BAD */\n"include": ["src/**/BAD"] }',
        "pom.xml": "<project><!--\nBAD -->\n<BAD/></project>",
        "compose.yaml": "# BAD\na: it's # BAD\nb: ' # BAD'",
    }
    repo.write({**files, "kg.toml": '[[rule]]\nname = "bad"\nkind = "text"\nregex = "BAD"\n'})
    found = [violation["location"] for violation in repo.json("check", code=1)["violations"]]
    assert sorted(found) == sorted(f"{path}:3" for path in files)


@pytest.mark.parametrize(
    ("path", "text", "verb", "pattern"),
    [
        ("main.rs", "fn main() { std::process::exit(0) }", "uses", "std::process"),
        ("a.cpp", "int main() { std::system(0); }", "uses", "std::system"),
        ("a.php", r"<?php new \GuzzleHttp\Client();", "uses", r"\GuzzleHttp\Client"),
        ("a.rb", "Digest::MD5.hexdigest(a)", "uses", "Digest::MD5"),
        ("a.exs", ":crypto.hash(:md5, a)", "uses", ":crypto.hash"),
        ("a.js", "require('node:fs').rmSync(a)", "uses", "node:fs"),
        ("a.js", "import '@aws-sdk/client-s3'", "depends_on", "@aws-sdk/*"),
        ("build.gradle", "dependencies { api 'log4j:log4j:1' }", "depends_on", "log4j:log4j"),
    ],
)
def test_a_pattern_may_be_spelled_as_its_language_would(repo, path, text, verb, pattern):
    rule = "[[rule]]\nname = '{}'\nkind = 'forbids'\npredicate = '{}'\npatterns = ['{}']\n"
    other = pattern.replace("/", "x/") if "/" in pattern else f"{pattern}x"
    repo.write(
        {path: text, "kg.toml": rule.format("this", verb, pattern) + rule.format("other", verb, other)}
    )
    assert broken(repo.json("check", code=1)) == {"this"}


def test_a_c_source_file_reaches_the_files_that_call_it(repo):
    repo.write(
        {
            "sum.h": "int sum(void);\nint twice(void);",
            "sum.c": '#include "sum.h"\nint sum(void) { return 1; }',
            "twice.c": '#include "sum.h"\nint twice(void) { return sum(); }',
            "idle.c": '#include "sum.h"',
            "tests/test_twice.c": '#include "../sum.h"\nint main(void) { return twice(); }',
        }
    )
    impact = repo.json("impact", "sum.c")
    assert [(file["name"], file["distance"]) for file in impact["files"]] == [
        ("twice.c", 1),
        ("tests/test_twice.c", 2),
    ]
    assert [test["name"] for test in impact["tests"]] == ["tests/test_twice.c"]
