"""Maven, Gradle, MSBuild and Swift manifests, and how imports meet what they declare."""

import pytest


def declared(repo, files):
    assert repo.write(files).build()["skipped"] == []
    details = ((fact["object"], item["detail"]) for fact in repo.facts() for item in fact["evidence"])
    return {(name, each["version"], each["scope"]) for name, each in details if each.get("declared")}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pom.xml", "<project><dependencies>"),
        ("pom.xml", "<html/>"),
        ("pom.xml", '<!DOCTYPE p [<!ENTITY a "aaaa">]><project>&a;</project>'),
        ("pom.xml", f"<project>{'<a>' * 10_000}{'</a>' * 10_000}</project>"),
        ("build.gradle", "dependencies {\n implementation 'a:b:1'\n"),
        ("gradle/libs.versions.toml", "[libraries\n"),
        ("App.csproj", "<Project><ItemGroup></Project>"),
        ("Package.swift", "let package = Package(name: ,,, ["),
        ("compile_commands.json", '[{"file": '),
        ("compile_commands.json", "{}"),
    ],
    ids=lambda value: value[:24],
)
def test_a_broken_manifest_is_named_and_the_build_goes_on(repo, path, text):
    sources = {"A.java": "import x.y.Z; class A { B b; }", "B.java": "class B {}", "a.c": '#include "b.h"'}
    report = repo.write({path: text, **sources, "A.cs": "using X;", "A.swift": "import X"}).build()
    assert [each["path"] for each in report["skipped"]] == [path]
    assert repo.edges("imports") == {("A.java", "B.java")}


@pytest.mark.parametrize(
    ("artifacts", "imported", "expected"),
    [
        (
            "org.springframework:spring-core org.springframework:spring-web",
            "org.springframework.web.X",
            "spring-web",
        ),
        ("org.springframework:spring-core", "org.springframework.web.X", None),
        ("org.mockito:mockito-core org.mockito:mockito-junit-jupiter", "org.mockito.Mock", "mockito-core"),
        ("junit:junit org.junit.jupiter:junit-jupiter", "org.junit.jupiter.api.Test", "junit-jupiter"),
        (
            "com.google.errorprone:error_prone_annotations",
            "com.google.errorprone.annotations.X",
            "error_prone_annotations",
        ),
        ("org.apache.commons:commons-text", "org.apache.commons.csv.X", None),
        ("com.acme:one-api com.acme:two-api", "com.acme.X", None),
        ("org.jetbrains.kotlin:kotlin-stdlib", "kotlin.math.X", None),
    ],
)
def test_an_import_meets_the_artifact_that_spells_it(repo, artifacts, imported, expected):
    lines = "".join(f"api '{each}:1'\n" for each in artifacts.split())
    repo.write({"build.gradle": f"dependencies {{\n{lines}}}", "A.java": f"import {imported};"}).build()
    found = [name.rpartition("/")[2] for file, name in repo.edges("depends_on") if file == "A.java"]
    assert found == ([expected] if expected else [])


def test_gradle_forms(repo):
    script = """
        buildscript { dependencies { classpath("a:plugin:1") } }
        kotlin { sourceSets { commonTest { dependencies { implementation(libs.bundles.checks) } } } }
        dependencies {
            implementation(platform("a:bom:2"))
            if (fast) { runtimeOnly("a:native:3:linux@jar") }
            compileOnly(
                "a:notes:${versions.notes}",
            )
            constraints { implementation("a:only-if-used:9") }
            implementation(files("libs/a:b.jar"))
        }
    """
    catalog = """
        [libraries]
        short = "a:short:4"
        long_form = { group = "a", name = "long", version = { strictly = "[5, 6)" } }
        unused = "a:unused:1"
        [bundles]
        checks = ["short", "long-form"]
    """
    assert declared(repo, {"build.gradle.kts": script, "gradle/libs.versions.toml": catalog}) == {
        ("pkg:maven/a/plugin", "1", "build"),
        ("pkg:maven/a/short", "4", "test"),
        ("pkg:maven/a/long", "[5, 6)", "test"),
        ("pkg:maven/a/bom", "2", "runtime"),
        ("pkg:maven/a/native", "3", "runtime"),
        ("pkg:maven/a/notes", "${versions.notes}", "compileOnly"),
    }


def test_maven_properties_that_refer_to_themselves_end(repo):
    pom = """
        <project><properties><a>${a}${a}${a}${a}${a}${a}</a></properties><dependencies><dependency>
        <groupId>${a}</groupId><artifactId>x</artifactId></dependency></dependencies></project>
    """
    assert declared(repo, {"pom.xml": pom}) == set()
    assert repo.build()["unresolved"] == 1


def test_msbuild_forms(repo):
    files = {
        "Directory.Build.props": "<Project><PropertyGroup><Logs>3.1</Logs></PropertyGroup></Project>",
        "App/App.csproj": """
            <Project xmlns="http://schemas.microsoft.com/developer/msbuild/2003"><ItemGroup>
              <packagereference include="Serilog" version="$(logs)" />
              <PackageReference Include="Lint" Version="1" PrivateAssets="All" />
              <PackageReference Update="Elsewhere" Version="2" />
            </ItemGroup></Project>
        """,
        "App/packages.config": '<packages><package id="NUnit" version="3.0" /></packages>',
        "App/A.cs": "using NUnit.Framework; using System.Text;",
    }
    assert declared(repo, files) == {
        ("pkg:nuget/Serilog", "3.1", "runtime"),
        ("pkg:nuget/Lint", "1", "dev"),
        ("pkg:nuget/NUnit", "3.0", "runtime"),
    }
    assert {name for file, name in repo.edges("depends_on") if file == "App/A.cs"} == {"pkg:nuget/NUnit"}


def test_a_swift_package_address_loses_its_credentials(repo):
    text = """
        let package = Package(name: "A", dependencies: [
            .package(url: "https://me:fake-0000@example.org/a/one.git", "1.0.0"..<"2.0.0"),
            .package(url: "git@example.org:a/two.git", branch: "main"),
        ])
    """
    assert declared(repo, {"Package.swift": text}) == {
        ("pkg:swift/example.org/a/one", "1.0.0..<2.0.0", "runtime"),
        ("pkg:swift/example.org/a/two", "branch: main", "runtime"),
    }
