import json
from contextlib import closing

import pytest

from kg.scan.cache import ScanCache


def imports_of(repo, path, files):
    repo.write(files).build()
    return {target for source, target in repo.edges("imports") | repo.edges("depends_on") if source == path}


@pytest.mark.parametrize(
    ("specifier", "present", "expected"),
    [
        ("./a.js", "a.js a.ts", "a.ts"),
        ("./a.mjs", "a.mts a.ts", "a.mts"),
        ("./a", "a.d.ts a.js", "a.js"),
        ("./a", "a.d.ts", "a.d.ts"),
        ("./a", "a.js a/index.ts", "a.js"),
        ("./a/", "a.js a/index.ts", "a/index.ts"),
        ("./a.service", "a.ts a.service.ts", "a.service.ts"),
        ("./a?worker", "a.tsx", "a.tsx"),
        (".", "index.js", "index.js"),
        ("./a", "other/a.ts", None),
        ("../a", "a.ts", None),
        ("path", "path.ts", None),
        ("node:test", "test.ts", None),
        ("@/a", "a.ts", None),
        ("parts/a", "src/parts/a.ts", None),
        ("chalk", "chalk.ts", "pkg:npm/chalk"),
        ("npm:@acme/pay@2/cards", "a.ts", "pkg:npm/%40acme/pay"),
    ],
)
def test_a_specifier_leads_where_the_compiler_takes_it(repo, specifier, present, expected):
    files = dict.fromkeys(present.split(), "export {};") | {"main.ts": f"import {specifier!r};"}
    assert imports_of(repo, "main.ts", files) == ({expected} if expected else set())


def test_paths_count_from_the_base_url_of_the_extended_config(repo):
    options = {"baseUrl": "../src", "paths": {"@/*": ["gone/*", "*"], "@/db/*": ["store/*"]}}
    files = {
        "config/tsconfig.base.json": json.dumps({"extends": "../tsconfig", "compilerOptions": options}),
        "tsconfig.json": '{"extends": ["./config/tsconfig.base"]}',
        "src/main.ts": 'import "@/a"; import "@/db/b"; import "c";',
    } | dict.fromkeys(["src/a.ts", "src/db/b.ts", "src/store/b.ts", "src/c.ts"], "")
    assert imports_of(repo, "src/main.ts", files) == {"src/a.ts", "src/store/b.ts", "src/c.ts"}


def test_a_package_is_local_only_while_the_workspace_lists_it(repo):
    files = {
        "pnpm-workspace.yaml": "packages:\n  - 'libs/*'\n",
        "libs/ms/package.json": '{"name": "ms", "main": "dist/index.js"}',
        "libs/ms/src/index.ts": "",
        "main.ts": 'import "ms";',
    }
    assert imports_of(repo, "main.ts", files) == {"libs/ms/src/index.ts"}
    changed = {"pnpm-workspace.yaml": "packages: ['libs/*', '!libs/ms']"}
    assert imports_of(repo, "main.ts", changed) == {"pkg:npm/ms"}


def test_exports_follow_the_importers_condition(repo):
    exports = {"require": "./old.cjs", "import": "./new.mjs"}
    files = {"package.json": json.dumps({"name": "shop", "exports": exports}), "old.cjs": "", "new.mjs": ""}
    repo.write(files | {"a.js": 'require("shop");', "b.js": 'import "shop";'}).build()
    assert repo.edges("imports") == {("a.js", "old.cjs"), ("b.js", "new.mjs")}


def test_a_bundle_that_is_not_checked_in_stands_for_its_sources(repo):
    exports = {"import": "./dist/shop.mjs", "require": "./shim.js"}
    files = {"package.json": json.dumps({"name": "shop", "exports": exports}), "a.js": 'import "shop";'}
    assert imports_of(repo, "a.js", files | {"shim.js": "", "src/index.ts": ""}) == {"src/index.ts"}


def test_a_call_follows_a_changed_re_export(repo):
    files = dict.fromkeys(["a.js", "b.js"], "export function f() {}")
    repo.write(files | {"index.js": 'export * from "./a";', "main.js": 'import {f} from "."; f();'}).build()
    assert repo.edges("calls") == {("main.js", "a.js::f")}
    repo.edit("index.js", "./a", "./b").build()
    assert repo.edges("calls") == {("main.js", "b.js::f")}


def test_a_computed_import_is_counted_as_unresolved(repo):
    assert repo.write({"a.js": "", "main.js": "require(`./${a}`);"}).build()["unresolved"] == 1
    assert repo.edges("imports") == set()


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("package.json", '{"dependencies": {'),
        ("package.json", "[]"),
        ("tsconfig.json", "[" * 10_000),
        ("pnpm-workspace.yaml", "packages: ["),
        ("pnpm-workspace.yaml", "catalog:\n  react:\xa018"),
        ("go.mod", "module a\nrequire (\n b.org/c v1\n"),
        ("go.mod", "<<<<<<< HEAD\nmodule a\n"),
        ("Cargo.toml", "[dependencies\n"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_manifest_is_named_and_the_build_goes_on(repo, path, text):
    report = repo.write(
        {path: text, "a.js": 'import "./b";', "b.js": "", "a.go": "package a", "a.rs": ""}
    ).build()
    assert [skipped["path"] for skipped in report["skipped"]] == [path]
    assert repo.edges("imports") == {("a.js", "b.js")}


def test_a_manifest_keeps_no_credentials(repo):
    dependencies = {"a": "git+https://me:fake-0000@example.org/a.git"}
    repo.write({"package.json": json.dumps({"dependencies": dependencies})}).build()
    assert repo.edges("depends_on") == {("package.json", "pkg:npm/a")}
    assert not any(b"fake-0000" in file.read_bytes() for file in repo.root.glob(".world-model/*.*"))


def test_a_version_comes_from_the_workspaces_catalog(repo):
    manifest = '{"dependencies": {"react": "catalog:"}}'
    repo.write({"pnpm-workspace.yaml": "catalog:\n  react: 18.10", "app/package.json": manifest}).build()
    assert [item["detail"]["version"] for fact in repo.facts() for item in fact["evidence"]] == ["18.10"]


def test_a_wrapped_component_is_a_function(repo):
    repo.write(
        {
            "button.tsx": """
                import React, { memo } from 'react'
                function style() {}
                export const Button = memo(React.forwardRef<A, B>((props, ref) => <b>{style()}</b>))
                export const sizes = [1].map((size) => style())
            """,
            "page.tsx": "import { Button } from './button'\nexport const Page = () => <Button />",
        }
    ).build()
    assert repo.edges("calls") == {
        ("page.tsx::Page", "button.tsx::Button"),
        ("button.tsx::Button", "button.tsx::style"),
        ("button.tsx", "button.tsx::style"),
    }
    assert ("button.tsx::Button", "react.forwardRef") in repo.edges("uses")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_extended_config_may_have_any_name(repo, encoding):
    files = {
        "tsconfig.json": '{"extends": "./config/base.json"}',
        "config/base.json": '{"compilerOptions": {"paths": {"@/*": ["../src/*"]}}}'.encode(encoding),
        "src/a.ts": "",
        "main.ts": 'import "@/a";',
    }
    assert imports_of(repo, "main.ts", files) == {"src/a.ts"}


def test_a_call_in_a_test_block_is_its_files_too_but_is_listed_once(repo):
    test = "import { f } from './a'\ndescribe('f', () => { it('works', () => f()) })"
    repo.write({"a.js": "export function f() {}", "a.test.js": test}).build()
    assert repo.edges("calls") == {("a.test.js", "a.js::f"), ("a.test.js::test(f > works)", "a.js::f")}
    assert [caller["name"] for caller in repo.json("callers", "f")["callers"]] == [
        "a.test.js::test(f > works)"
    ]
    assert [test["name"].partition("::")[0] for test in repo.json("impact", "f")["tests"]] == ["a.test.js"]


def test_a_member_of_an_unknown_value_is_only_a_possible_use(repo):
    text = "class Till { open() {} }\nfunction f(it, name: string) {\n it.open()\n it.open\n name.open() }"
    repo.write({"a.ts": text}).build()
    assert repo.edges("calls") == repo.edges("mentions") == set()
    with closing(ScanCache(str(repo.root / ".world-model"))) as cache:
        assert sorted(cache.possible_uses("open")["a.ts"]) == [
            ("open", "calls", "f", 3),
            ("open", "mentions", "f", 4),
        ]


def test_valid_code_that_the_grammar_lacks_is_read_whole(repo):
    texts = {
        "a.ts": "async function f() { for await (using x of y) {} for (await using x of y) {} }",
        "b.ts": "const Box = styled.div<{ a: 1 }>`color: red`",
        "c.ts": "abstract class A { abstract override f(): void; static accessor y = 1; abstract: 1 }",
        "d.ts": 'export * from "a" with { type: "json" }',
        "e.ts": 'const a = original<typeof import("./a")>()',
        "f.ts": "type F = (any) => keyof readonly 1[]",
        "g.tsx": 'const a = <a href="?a=1&b=2">this & that</a>',
        "h.jsx": "const a = <a>R&D</a>",
    }
    report = repo.write({path: f"{text}\nfunction last() {{}}" for path, text in texts.items()}).build()
    assert report["skipped"] == []
    assert repo.edges("provides") >= {(path, f"{path}::last") for path in texts}
