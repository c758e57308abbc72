"""How Java, Kotlin, Scala, C# and Swift names are settled, beyond what their snapshots show."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scan.snapshot import SNAPSHOTS, read_files


def imports(repo, files):
    assert repo.write(files).build()["skipped"] == []
    return repo.edges("imports")


def test_a_csharp_test_is_linked_to_what_it_calls(repo):
    found = imports(
        repo,
        {
            "Till.cs": "namespace Shop { public class Till { public int Total() => 0; } }",
            "TillTests.cs": "using Shop;\nclass TillTests { [Fact] void Sums() { new Till().Total(); } }",
        },
    )
    assert found == {("TillTests.cs", "Till.cs")}
    assert ("TillTests.cs::TillTests.Sums", "Till.cs::Till.Total") in repo.edges("calls")
    assert [test["name"] for test in repo.json("impact", "Till.Total")["tests"]] == ["TillTests.cs"]


@pytest.mark.parametrize(
    ("user", "code"),
    [
        ("b/User.java", "package b; class User { Till till; }"),
        ("a/User.java", "package a; import other.Till; class User { Till till; }"),
        ("a/User.java", "package a; class User { <Till> void f(Till till) {} }"),
        ("a/User.java", "package a; class User { class Till {} Till till; }"),
        ("a/User.java", "package a; class User { void f() { class Till {} new Till(); } }"),
        ("a/User.java", "package a; class User { void f(String Till) { Till.length(); } }"),
        ("a/b/User.java", "package a.b; class User { Till till; }"),
        ("a/User.kt", "package a\nfun f(Till: Int) = g(Till = Till)"),
        ("a/b/User.scala", "package a.b\nclass User(till: Till)"),
        ("a/User.cs", "namespace a; class User { Till till; }"),
        ("a/User.swift", "let till = Till()"),
    ],
)
def test_a_name_that_only_looks_the_same_is_no_edge(repo, user, code):
    assert imports(repo, {"a/Till.java": "package a; public class Till {}", user: code}) == set()


def test_a_type_defined_twice_means_the_nearer_one_or_none(repo):
    till, user = "package shop; class Till {}", "package shop; class User { Till till; }"
    files = {"jre/src/Till.java": till, "android/src/Till.java": till, "jre/test/User.java": user}
    assert imports(repo, files) == {("jre/test/User.java", "jre/src/Till.java")}
    assert repo.write({"tools/User.java": user}).build()["unresolved"] == 1
    assert len(repo.edges("imports")) == 1


def test_programs_in_the_unnamed_package_do_not_see_each_other(repo):
    main = "class Main { Node node; }"
    files = {"list/Node.java": "class Node {}", "list/Main.java": main, "xml/Main.java": main}
    assert imports(repo, files) == {("list/Main.java", "list/Node.java")}


def test_an_expected_declaration_brings_each_actual_one(repo):
    files = {
        "src/commonMain/Clock.kt": "package a\nexpect fun now(): Long",
        "src/jvmMain/Clock.kt": "package a\nactual fun now() = 1L",
        "src/commonTest/Test.kt": "package a\nfun test() = now()",
    }
    assert {to for _, to in imports(repo, files)} == {"src/commonMain/Clock.kt", "src/jvmMain/Clock.kt"}
    assert repo.edges("calls") == {("src/commonTest/Test.kt::test", "src/commonMain/Clock.kt::now")}


@pytest.mark.parametrize(
    "code",
    [
        "class Till { fun ring() {} }\nclass Other { val x = 1 }",
        "class Till\n@Inject internal constructor(val x: Int) {\n  fun ring() {}\n}",
        '@Deprecated("é")\nactual class Till {\n  fun ring() {}\n}',
        "class Till {\n  fun ring() {\n    final = true\n    open(1)\n  }\n}",
        'class Till {\n  val text = $$"""é ${\n}"""\n  fun ring() {}\n}',
        "class Till {\n  context(log: Logger)\n  fun ring() {}\n}",
        "class Till {\n  fun ring(x: Any) = when (x) {\n    is Coin if x.ok -> 1\n    else -> 2\n  }\n}",
        "class Till {\n  val all: List<Int>\n    field = mutableListOf()\n  fun ring() {}\n}",
    ],
)
def test_kotlin_that_its_grammar_misreads(repo, code):
    imports(repo, {"Till.kt": code})
    assert ("Till.kt", "Till.kt::Till.ring") in repo.edges("provides")


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("A.java", "import module java.base; class A { void ring(A @X ... a) { ring(); } }"),
        ("A.java", "class A { A() { ring(); this(1); } A(int n) {} static void ring() {} }"),
        (
            "A.java",
            "class A { void ring() { switch (o) { case final B b -> ring(); case C _, D _ -> {} } } }",
        ),
        ("A.java", "class A { record P(A a) {} void ring() { if (o instanceof A.P(A a)) a.ring(); } }"),
        ("A.swift", "class A {\n  func f() { ring(.success(())) }\n  func ring(_ r: R) {}\n}"),
        ("A.swift", "class A {\n#if X\n  @objc\n#endif\n  func f() { ring() }\n  func ring() {}\n}"),
    ],
)
def test_java_and_swift_that_their_grammars_refuse(repo, path, code):
    imports(repo, {path: code})
    assert f"{path}::A.ring" in {callee for _, callee in repo.edges("calls")}


def test_a_class_that_extends_itself_ends(repo):
    files = {
        "A.java": "class A extends B { void f() { g(); } }",
        "B.java": "class B extends A { void g() {} }",
    }
    assert imports(repo, files) == {("A.java", "B.java"), ("B.java", "A.java")}
    assert repo.edges("calls") == {("A.java::A.f", "B.java::B.g")}


def test_long_and_deep_expressions_are_read(repo):
    body = f"int x = {' + '.join(['1'] * 3000)}; A f() {{ return f(){'.f()' * 3000}; }}"
    imports(repo, {"A.java": f"class A {{\n{body}\n}}".replace("+", "\n+").replace(".f", "\n.f")})
    assert repo.edges("calls") == {("A.java::A.f", "A.java::A.f")}


@pytest.mark.parametrize("language", ["java", "kotlin", "scala", "csharp", "swift", "c", "cpp"])
@given(data=st.data())
@settings(max_examples=4)
def test_a_build_after_damage_equals_a_fresh_one(new_repo, language, data):
    files = read_files((SNAPSHOTS / f"{language}.txt").read_text(encoding="utf-8"))
    victim = data.draw(st.sampled_from(sorted(files)))
    kept = data.draw(st.integers(0, len(files[victim])))
    used, fresh = new_repo().write(files), new_repo().write(files)
    used.build()
    for repo in (used, fresh):
        repo.write({victim: files[victim][:kept] or None}).build("--prune")
    seen = [{(f["subject"], f["predicate"], f["object"]) for f in repo.facts()} for repo in (used, fresh)]
    assert seen[0] == seen[1]


def test_blocks_nested_past_the_limit_are_named(repo):
    code = "class A { void f() {\n" + "{\n" * 10_000 + "}\n" * 10_002
    (skipped,) = repo.write({"A.java": code}).build()["skipped"]
    assert "nested deeper than the limit" in skipped["reason"]
