"""The fine print of each manifest's own specification."""

import pytest

SERVICE = '[project]\nname = "svc"\ndependencies = ["redis>=5"]\n'
REDIS = {"libs/redis/pyproject.toml": '[project]\nname = "redis"\n'}
GO = "module example.com/m\nrequire example.org/text v0.14.0\n"
CRATE = {"fork/Cargo.toml": '[package]\nname = "log"\n'}
PATCH = '[patch."https://example.org/log.git"]\nlog = { path = "fork" }\n'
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
}


@pytest.mark.parametrize(("files", "expected"), CASES.values(), ids=CASES)
def test_a_manifest_names_what_its_own_tool_would_use(repo, files, expected):
    assert repo.write(files).build()["skipped"] == []
    edges = repo.edges("depends_on") | repo.edges("references")
    assert {target for source, target in edges if source == next(iter(files))} == expected
