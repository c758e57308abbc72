"""The fine print of each manifest's own specification."""

import pytest

SERVICE = '[project]\nname = "svc"\ndependencies = ["redis>=5"]\n'
REDIS = {"libs/redis/pyproject.toml": '[project]\nname = "redis"\n'}
GO = "module example.com/m\nrequire example.org/text v0.14.0\n"
CRATE = {"fork/Cargo.toml": '[package]\nname = "log"\n'}
PATCH = '[patch."https://example.org/log.git"]\nlog = { path = "fork" }\n'
FORK = {"fork/Cargo.toml": '[package]\nname = "log"\nversion = "0.4.2"\n'}
FORKED = '[patch.crates-io]\nlog = { path = "fork" }\n'
BUILT = 'services:\n  app: {build: {context: "https://example.org/r", tags: [extra]}, image: "app:dev"}\n'

# The files, of which the first is asked about, and all that it then names.
CASES = {
    "TOML 1.1": (
        {"Cargo.toml": '[dependencies]\ntokio = {\n  version = "1",  # why\n  features = ["\\e"],\n}\n'},
        {"pkg:cargo/tokio"},
    ),
    "a patch of a git source": (
        {"Cargo.toml": f'[dependencies]\nlog = {{ git = "https://example.org/log" }}\n{PATCH}', **CRATE},
        {"fork/Cargo.toml"},
    ),
    "a patch of another source": (
        {"Cargo.toml": f'[dependencies]\nlog = "1"\n{PATCH}', **CRATE},
        {"pkg:cargo/log"},
    ),
    "a workspace that is not above": (
        {
            "a/Cargo.toml": '[package]\nname = "a"\nworkspace = "../w"\n[dependencies]\nx.workspace = true\n',
            "w/Cargo.toml": '[workspace.dependencies]\nx = { package = "rand", version = "1" }\n',
        },
        {"pkg:cargo/rand"},
    ),
    "a replace of another version": (
        {"go.mod": f"{GO}replace example.org/text v0.3.0 => example.org/fork v1.0.0\n"},
        {"pkg:golang/example.org/text"},
    ),
    "a version's replace before the general one": (
        {
            "go.mod": f"{GO}replace example.org/text v0.14.0 => example.org/fork v1.0.0\n"
            "replace example.org/text => example.org/other v1.0.0\n"
        },
        {"pkg:golang/example.org/fork"},
    ),
    "a go.work that does not use the module": (
        {"m/go.mod": GO, "go.work": "use ./n\nreplace example.org/text => example.org/fork v1.0.0\n"},
        {"pkg:golang/example.org/text"},
    ),
    "another member's replace": (
        {
            "m/go.mod": GO,
            "n/go.mod": "module example.com/n\nreplace example.org/text => example.org/fork v1.0.0\n",
            "go.work": "use (\n./m\n./n\n)\n",
        },
        {"pkg:golang/example.org/fork"},
    ),
    "a namesake": ({"pyproject.toml": SERVICE, **REDIS}, {"pkg:pypi/redis"}),
    "a member of a uv workspace": (
        {"pyproject.toml": f'{SERVICE}[tool.uv.workspace]\nmembers = ["libs/*"]\n', **REDIS},
        set(REDIS),
    ),
    "a uv source": (
        {"a/pyproject.toml": f'{SERVICE}[tool.uv.sources]\nredis = {{ path = "../libs/redis" }}\n', **REDIS},
        set(REDIS),
    ),
    "an example of the project": ({"libs/redis/demo/pyproject.toml": SERVICE, **REDIS}, set(REDIS)),
    "an alias in a catalog": (
        {
            "app.js": 'import "vue2";',
            "package.json": '{"dependencies": {"vue2": "catalog:"}}',
            "pnpm-workspace.yaml": "catalog:\n  vue2: npm:vue@^2.7\n",
        },
        {"pkg:npm/vue"},
    ),
    "Bun's catalogs, and aliases": (
        {
            "a/package.json": '{"dependencies": {"v": "catalog:old", "z": "npm:7zip@1", "y": "npm:1.2"}}',
            "package.json": '{"workspaces": {"catalogs": {"old": {"v": "npm:vue@2"}}}}',
        },
        {"pkg:npm/vue", "pkg:npm/7zip", "pkg:npm/y"},
    ),
    "Gradle's accessors and moved projects": (
        {
            "app/build.gradle.kts": "dependencies {\n api(projects.coreData)\n api(projects.ui.logIn)\n"
            ' api(project(":lib"))\n api(project(":new"))\n api(project("inner"))\n}\n',
            "settings.gradle.kts": 'include(":app", ":core_data",\n ":ui:logIn", "lib", "old")\n'
            'project(":lib").projectDir = File(rootDir, "libs/lib")\n'
            'project(":lib").buildFileName = "lib.gradle"\nproject(":old").name = "new"\n',
            **{f"{one}/build.gradle.kts": "" for one in ("core_data", "ui/logIn", "old", "app/inner")},
            "libs/lib/lib.gradle": "",
        },
        {f"{one}/build.gradle.kts" for one in ("core_data", "ui/logIn", "old", "app/inner")}
        | {"libs/lib/lib.gradle"},
    ),
    "an accessor under computed settings": (
        {"build.gradle": "dependencies { api projects.coreData }", "core_data/build.gradle": ""},
        {"core_data/build.gradle"},
    ),
    "an image that another service builds": (
        {"compose.yaml": f'{BUILT}  a: {{image: "app:dev"}}\n  b: {{image: "extra:latest"}}\n'},
        {"pkg:generic/example.org/r"},
    ),
    "an image that an override builds": (
        {
            "compose.yaml": "services:\n  app: {image: mine}\n  db: {image: postgres}\n"
            "  job: {image: job, extends: app}\n  old: {image: 'app:1'}\n",
            "compose.override.yaml": BUILT,
        },
        {"pkg:docker/postgres", "pkg:docker/app"},
    ),
    "an image as a build's context": (
        {"compose.yaml": "services:\n  a: {build: {additional_contexts: {b: 'docker-image://alpine:3'}}}\n"},
        {"pkg:docker/alpine"},
    ),
    "a built image by its other names": (
        {
            "compose.yaml": "name: shop\nservices:\n  a: {build: {}}\n"
            "  b: {image: shop-a, label_file: labels}\n"
            "  c: {build: {}, image: 'c:1'}\n  d: {image: 'docker.io/library/c:1'}\n",
            "labels": "",
        },
        {"labels"},
    ),
    "a Dockerfile on a built image and a named context": (
        {
            "job/Dockerfile": "FROM app:dev\nCOPY --from=tools a b\nFROM alpine\n",
            "compose.yaml": f"{BUILT}  job: {{build: {{context: job, additional_contexts: [tools=./t]}}}}\n",
        },
        {"pkg:docker/alpine"},
    ),
    "another Dockerfile's context, and another folder's image": (
        {
            "Dockerfile": "FROM app:dev\nFROM tools\n",
            "job/compose.yaml": f"{BUILT}  a: {{build: {{context: ., additional_contexts: [tools=t]}}}}\n",
        },
        {"pkg:docker/app", "pkg:docker/tools"},
    ),
    "an image named after its own base": (
        {"Dockerfile": "FROM nginx\n", "compose.yaml": "services:\n  a: {build: ., image: nginx}\n"},
        {"pkg:docker/nginx"},
    ),
    "a patch of another version": (
        {"Cargo.toml": f'[dependencies]\nlog = "0.3"\n{FORKED}', **FORK},
        {"pkg:cargo/log"},
    ),
    "a patch of that version, among several": (
        {
            "Cargo.toml": f'[dependencies]\nlog = "0.4.1"\n{FORKED}x = {{ package = "log", git = "g" }}',
            **FORK,
        },
        set(FORK),
    ),
    "Cargo's replace": (
        {"Cargo.toml": '[dependencies]\nlog = "0.4"\n[replace]\n"log:0.4.2" = { path = "fork" }\n', **FORK},
        set(FORK),
    ),
    "a package that the workspace excludes": (
        {
            "demos/a/Cargo.toml": '[dependencies]\nlog = "0.4"\n',
            "Cargo.toml": f'[workspace]\nexclude = ["demos"]\n{FORKED}',
            **FORK,
        },
        {"pkg:cargo/log"},
    ),
    "a namesake that installs itself": (
        {"pyproject.toml": SERVICE, "libs/redis/requirements.txt": "-e .\n", **REDIS},
        {"pkg:pypi/redis"},
    ),
    "two projects that a third installs": (
        {"svc/pyproject.toml": SERVICE, "app/requirements.txt": "-e ../svc\n-e ../libs/redis\n", **REDIS},
        set(REDIS),
    ),
    **{
        f"a project at {start}": (
            {"pyproject.toml": f'[project]\ndependencies = ["redis @ {start}libs/redis"]\n', **REDIS},
            set(REDIS),
        )
        for start in ("file:///${PROJECT_ROOT}/", "{root:uri}/", "file:")
    },
    "members in braces, and packages of JSR": (
        {
            "package.json": '{"dependencies": {"ui": "*", "fs": "catalog:", "@std/path": "jsr:^1"}}',
            "pnpm-workspace.yaml": "packages: ['{apps,libs}/*']\ncatalog:\n  fs: jsr:@std/fs@^1\n",
            "libs/ui/package.json": '{"name": "ui"}',
        },
        {"libs/ui/package.json", "pkg:npm/%40jsr/std__fs", "pkg:npm/%40jsr/std__path"},
    ),
    "catalogs that the settings make": (
        {
            "build.gradle": "dependencies {\n api deps.gson\n api own.ok.http\n}",
            "settings.gradle": "versionCatalogs {\n deps {\n  from(files('shared.versions.toml'))\n }\n"
            " create('own') {\n  library('ok-http', 'com.sq', 'okhttp').version('4')\n }\n}",
            "shared.versions.toml": '[libraries]\ngson = "com.g:gson:2"\n',
        },
        {"pkg:maven/com.g/gson", "pkg:maven/com.sq/okhttp"},
    ),
    "other ways to move a project, and the root's accessor": (
        {
            "app/build.gradle": "dependencies { api projects.a; api projects.b; api projects.myShop }",
            "settings.gradle": 'rootProject.name = "my-shop"\ninclude "a", "b"\n'
            'project(":a").projectDir = file("${rootProject.projectDir}/m/a")\n'
            'project(":b").setProjectDir(new File("m", "b"))\n',
            **dict.fromkeys(("build.gradle", "m/a/build.gradle", "m/b/build.gradle"), ""),
        },
        {"build.gradle", "m/a/build.gradle", "m/b/build.gradle"},
    ),
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_a_manifest_names_what_its_own_tool_would_use(repo, files, expected):
    assert repo.write(files).build()["skipped"] == []
    edges = repo.edges("depends_on") | repo.edges("references")
    assert {target for source, target in edges if source == next(iter(files))} == expected


def test_a_tag_that_only_a_run_knows_is_no_version(repo):
    repo.write({"compose.yaml": "services:\n  db:\n    image: redis:${TAG}\n"}).build()
    [fact] = repo.facts()
    assert (fact["object"], fact["evidence"][0]["detail"].get("version", "")) == ("pkg:docker/redis", "")
