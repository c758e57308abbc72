import pytest


def test_a_go_module_nested_in_another_is_outside_unless_it_is_replaced(repo):
    repo.write(
        {
            "go.mod": "module a.org/shop\nrequire a.org/shop/api v1.0.0\n",
            "api/go.mod": "module a.org/shop/api\n",
            "api/api.go": "package api",
            "main.go": 'package main\nimport "a.org/shop/api"',
        }
    ).build()
    assert repo.edges("imports") == set()
    assert ("main.go", "pkg:golang/a.org/shop/api") in repo.edges("depends_on")
    repo.edit("go.mod", "v1.0.0\n", "v1.0.0\nreplace a.org/shop/api v1.0.0 => ./api\n").build()
    assert repo.edges("imports") == {("main.go", "api/")}
    assert repo.edges("depends_on") == set()


def test_go_test_files_are_seen_by_tests_of_their_own_package_alone(repo):
    repo.write(
        {
            "helper_test.go": "package shop\nfunc helper() {}",
            "inside_test.go": "package shop\nfunc f() { helper() }",
            "outside_test.go": "package shop_test\nfunc f() { helper() }",
            "shop.go": "package shop\nfunc g() { helper() }",
        }
    ).build()
    assert repo.edges("calls") == {("inside_test.go::f", "helper_test.go::helper")}


def test_a_rust_method_belongs_to_its_own_type_and_not_to_one_of_the_same_name(repo):
    till = "pub struct Till; impl Till { pub fn open() {} }"
    main = "mod a; mod b; use a::Till; fn main() { Till::open(); }"
    repo.write({"src/main.rs": main, "src/a.rs": till, "src/b.rs": till}).build()
    assert repo.edges("calls") == {("src/main.rs::main", "src/a.rs::Till.open")}
    repo.edit("src/main.rs", "use a", "use b").build()
    assert repo.edges("calls") == {("src/main.rs::main", "src/b.rs::Till.open")}


def test_a_rust_glob_brings_in_no_private_name_and_may_go_in_a_circle(repo):
    repo.write(
        {
            "src/lib.rs": "mod a; mod b; pub use a::*; pub use b::*; fn go() { run(); gone(); }",
            "src/a.rs": "pub use super::*; fn run() {}",
            "src/b.rs": "pub use super::*; pub fn run() {}",
        }
    ).build()
    assert repo.edges("calls") == {("src/lib.rs::go", "src/b.rs::run")}


def test_a_use_starts_at_the_root_in_rust_2015(repo):
    repo.write(
        {
            "Cargo.toml": '[package]\nname = "shop"',
            "src/lib.rs": "mod a; mod b;",
            "src/a.rs": "use b::run; fn go() { run() }",
            "src/b.rs": "pub fn run() {}",
        }
    ).build()
    assert repo.edges("calls") == {("src/a.rs::go", "src/b.rs::run")}


RUST_TYPES = """
struct Till; impl Till { fn open(&self) {} fn char(&self) -> char { 'a' } }
struct Safe; impl Safe { fn open(&self) {} }
struct Pair(pub Safe, Till);
enum Place { Front(Safe, Box<Till>), Back { till: Till, safe: Safe } }
struct Shop { tills: Vec<Till>, spare: Option<Till> }
"""


@pytest.mark.parametrize(
    ("body", "called"),
    [
        ("match *place { Place::Front(_, ref it) => it.open(), _ => {} }", "Till.open"),
        ("match place { Place::Back { till, .. } => till.open(), _ => {} }", "Till.open"),
        ("if let Place::Back { safe: till, .. } = place { till.open() }", "Safe.open"),
        ("if let Place::Front(.., it) = place { it.open() }", None),
        ("let Pair(_, it) = pair; it.open()", "Till.open"),
        ("pair.0.open()", "Safe.open"),
        ("match shop.spare { Some(ref it) => it.open(), None => {} }", "Till.open"),
        ("if let Some(safe) = shop.spare.as_ref() {} else { safe.open() }", "Safe.open"),
        ("while let Some(it) = shop.tills.pop() { it.open() }", "Till.open"),
        ("for it in shop.tills.iter().rev() { it.open() }", "Till.open"),
        ("for it in shop.tills.iter().map(|_| safe) { it.open() }", "Safe.open"),
        ("for it in safes { it.open() }", "Safe.open"),
        ("let it = pair.1; assert_eq!(it.char(), 'a')", "Till.char"),
    ],
)
def test_a_rust_pattern_gives_each_variable_its_own_type(repo, body, called):
    function = f"fn go(place: &Place, pair: Pair, shop: Shop, safe: Safe, safes: &[Safe]) {{ {body} }}"
    repo.write({"src/lib.rs": RUST_TYPES + function}).build()
    assert repo.edges("calls") == ({("src/lib.rs::go", f"src/lib.rs::{called}")} if called else set())


def test_a_rust_test_among_the_code_is_chosen_when_it_reaches_the_change(repo):
    tests = "#[test] fn halves() { half(); } #[tokio::test] async fn other() {} fn helper() { half(); }"
    half = f"pub fn half() {{}}\n#[cfg(test)] mod tests {{ use super::*; {tests} }}"
    repo.write({"src/lib.rs": "mod half;", "src/half.rs": half}).build()

    def chosen(name):
        return [test["name"] for test in repo.json("impact", name)["tests"]]

    assert chosen("src/half.rs::half") == ["src/half.rs::tests.halves"]
    assert chosen("src/half.rs") == ["src/half.rs"]
    assert chosen("src/lib.rs") == []


def test_a_go_type_satisfies_an_interface_only_while_their_methods_agree(repo):
    files = {
        "a/a.go": "package a\ntype Shelf struct{}\nfunc (Shelf) Take(id int) {}",
        "b/b.go": "package b\ntype Taker interface{ Take(int) }",
    }
    repo.write(files).build()
    assert repo.edges("implements") == {("a/a.go::Shelf", "b/b.go::Taker")}
    repo.edit("b/b.go", "(int)", "(string)").build()
    assert repo.edges("implements") == set()
