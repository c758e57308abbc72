"""Values are followed through results, generics and lambdas, in each language that has classes.

In each program, exactly the functions whose names start with `yes` call the `open` of `Till`.
"""

import re

import pytest

PROGRAMS = {
    "Shop.java": """
import java.util.*;
import java.util.stream.*;
import lombok.*;
class Till { Till open() { return this; } }
class Door { void open() {} Till till() { return null; } }
class Box<T> { Box(T t) {} T get() { return null; } <R> Box<R> map(Maker<T, R> m) { return null; } }
class Tills extends ArrayList<Till> { void yesInherited() { get(0).open(); } }
interface Maker<A, B> { B make(A a); }
interface Visitor { void visit(Step step); class Step { Till till; } }
class Base { Base(Visitor v) {} Till pick(int n) { return null; } }
@Data @Builder class Guest { private Till till; }
record Pair(Till till) {}
class Shop extends Base {
    Shop() { super(step -> {}); }
    Door pick(String name) { return null; }
    static <T> T made(Class<T> type) { return null; }
    void walk(Visitor v) {}
    void yesOverload() { pick(1).open(); }
    void noOverload() { pick("a" + 1).open(); }
    void yesGeneric(Box<Till> box) { box.get().open(); }
    void noGeneric(Box<Door> box) { box.get().open(); }
    void yesDiamond() { var box = new Box<>(new Till()); box.get().open(); }
    void yesClass() { made(Till.class).open(); }
    <T extends Till> void yesBound(T till) { till.open(); }
    void yesOwnInterface(Box<Door> box) { box.map(door -> door.till()).get().open(); }
    void yesNested() { walk(step -> step.till.open()); }
    void yesAssigned() { Maker<Till, Till> maker = till -> till.open(); }
    Maker<Till, Till> yesReturned() { return till -> till.open(); }
    Maker<Till, Till> yesBranch(boolean b) { return b ? null : till -> till.open(); }
    void yesStored(Map<String, Maker<Till, Till>> map) { map.put("a", till -> till.open()); }
    void yesSameClass() { wrap(Lib.anything()).map(x -> new Till()).get().open(); }
    Box<Door> wrap(Door door) { return null; }
    Box<Till> wrap(Till till) { return null; }
    void yesStream(List<Door> doors) { doors.stream().map(Door::till).forEach(till -> till.open()); }
    void yesCollected(Stream<Till> all) { all.collect(Collectors.toList()).get(0).open(); }
    void yesTarget(List<Till> tills) { tills.sort(Comparator.comparing(till -> till.open())); }
    void yesEntry(Map<Door, Till> map) { for (var entry : map.entrySet()) entry.getValue().open(); }
    void noEntry(Map<Door, Till> map) { map.forEach((key, value) -> key.open()); }
    void yesArray(Till[][] grid) { grid[0][1].open(); }
    void yesLombok(Guest guest) { guest.getTill().open(); }
    void yesBuilder() { Guest.builder().till(null).build().getTill().open(); }
    void yesRecord(Pair pair) { pair.till().open(); }
    void yesLocalClass() { class Mine extends Till {} new Mine().open(); }
    void yesBean(org.example.Context context) { context.getBean(Till.class).open(); }
    void noUnknown(org.example.Context context) { context.anything().open(); }
}
""",
    "Shop.kt": """
class Till {
    fun open() = this
}
class Door {
    fun open() {}
    fun till() = Till()
}
class Box<T>(val item: T)
val Door.spare: Till get() = Till()
val shared by lazy { Till() }
fun build(block: Till.() -> Unit) {}
fun each(count: Int = 1, action: (Till) -> Unit) {}
fun yesInferred(door: Door) = door.till().open()
fun yesGeneric() = Box(Till()).item.open()
fun yesIt(doors: List<Door>) = doors.map { it.till() }.first().open()
fun noIt(doors: List<Door>) = doors.forEach { it.open() }
fun yesLet(till: Till?) = till?.let { it.open() }
fun yesReceiver() = build { open() }
fun yesTrailing() = each { till -> till.open() }
fun yesProperty(door: Door) = door.spare.open()
fun yesLazy() = shared.open()
fun yesIndex(map: Map<Door, Till>, door: Door) = map[door]?.open()
fun yesLoop() {
    for (till in listOf(Till())) till.open()
}
fun yesTested(thing: Any) {
    if (thing is Till) thing.open()
}
""",
    "Shop.scala": """
class Till { def open(): Till = this }
class Door { def open(): Unit = (); def till = new Till }
case class Box[T](item: T)
object Shop {
  def each(action: Till => Unit): Unit = ()
  def yesInferred(door: Door) = door.till.open()
  def yesGeneric = Box(new Till).item.open()
  def yesLambda = each { till => till.open() }
  def yesPlaceholder(doors: List[Door]) = doors.map(_.till).foreach(_.open())
  def noPlaceholder(doors: List[Door]) = doors.foreach(_.open())
  def yesLoop(tills: Option[Till]) = for (till <- tills) till.open()
}
""",
    "Shop.cs": """
class Till { public Till Open() => this; }
class Door { public void Open() {} public Till Till { get; } }
delegate void Visitor(Till till);
static class Shop {
    static T Made<T>() => default;
    static T Same<T>(this T value) => value;
    static Till Pick(int n) => null;
    static Door Pick(string name) => null;
    static void Walk(Visitor visitor) {}
    static void YesOverload() => Pick(1).Open();
    static void NoOverload() => Pick("a").Open();
    static void YesExplicit() => Made<Till>().Open();
    static void YesExtension(Till till) => till.Same().Open();
    static void YesDelegate() => Walk(till => till.Open());
    static void YesLinq(List<Door> doors) => doors.Select(door => door.Till).First().Open();
    static async void YesAwait(Task<Till> task) => (await task).Open();
    static void YesFunc(Func<int, Till> make) => make(1).Open();
    static void YesLoop(Dictionary<Door, Till> map) { foreach (var pair in map) pair.Value.Open(); }
    static void NoIndex(Door[] doors) => doors[0].Open();
    static void YesService(IServiceProvider services) => services.GetRequiredService<Till>().Open();
}
""",
    "Shop.swift": """
class Till {
    static let main = Till()
    func open() {}
    func same() -> Self { self }
}
class Door {
    let till = Till()
    func open() {}
}
struct Box<T> { let item: T }
func visit(_ action: (Till) -> Void) {}
func yesGeneric(box: Box<Till>) { box.item.open() }
func yesOperand(till: Till) -> Int { 1 + till.open() }
func yesSelf() { Till.main.same().open() }
func yesClosure() { visit { till in till.open() } }
func yesDollar(doors: [Door]) { doors.map { $0.till }.forEach { $0.open() } }
func noDollar(doors: [Door]) { doors.forEach { $0.open() } }
func yesSubscript(map: [String: Till]) { map["a"]?.open() }
func yesLoop(tills: [Till]) { for till in tills { till.open() } }
""",
    "shop.cpp": """
#include <memory>
struct Till { void open() {} };
struct Door { void open() {} };
template <class T> struct Handle { T *operator->() { return 0; } void open() {} };
void yesMade() { auto till = std::make_unique<Till>(); till->open(); }
void yesWeak(std::weak_ptr<Till> till) { till.lock()->open(); }
void yesOwnPointer(Handle<Till> till) { till->open(); }
void noOwnPointer(Handle<Till> till) { till.open(); }
void yesLoop(std::vector<std::shared_ptr<Till>> &tills) { for (auto &till : tills) till->open(); }
void yesFound(std::map<int, Till *> map) { map.find(1)->second->open(); }
void noIndex(std::vector<Door> doors) { doors[0].open(); }
void yesCast(void *thing) { static_cast<Till *>(thing)->open(); }
""",
    "shop.php": """<?php
class Base { static function make(): static {} }
class Till extends Base { function open() {} }
class Door {
    /** @var Till[] */
    public $tills;
    function open() {}
    /** @return Till|null */
    function till() {}
}
function yesStatic() { Till::make()->open(); }
function yesDocumented(Door $door) { $door->till()->open(); }
function yesLoop(Door $door) { foreach ($door->tills as $key => $till) { $till->open(); } }
/** @param Till $till */
function yesParameter($till) { $till->open(); }
function yesContainer() { app(Till::class)->open(); }
function yesBothBranches($a) { if ($a) { $t = new Till(); } else { $t = Till::make(); } $t->open(); }
function noEitherBranch($a) { $t = new Door(); if ($a) { $t = new Till(); } $t->open(); }
function yesClosure(Till $till) { return function () use ($till) { $till->open(); }; }
function noClosure(Till $till) { return function () { $till->open(); }; }
""",
    "shop.dart": """
class Till { void open() {} }
class Door { void open() {} Till get till => Till(); }
class Box<T> { late T item; }
extension Spare on Door { Till spare() => Till(); }
void each(void Function(Till) action) {}
void yesGetter(Door door) => door.till.open();
void yesGeneric(Box<Till> box) => box.item.open();
void yesExtension(Door door) => door.spare().open();
void yesCallback() => each((till) => till.open());
void yesMapped(List<Door> doors) => doors.map((door) => door.till).first.open();
void noLoop(List<Door> doors) { for (final till in doors) { till.open(); } }
void yesAwait(Future<Till> later) async { final till = await later; till.open(); }
void yesCascade() => Till()..toString()..open();
""",
    "shop.rb": """
class Till < ApplicationRecord
  belongs_to :door
  scope :busy, -> { where(busy: true) }
  def self.main = new
  def open; end
end
class Door < ApplicationRecord
  has_one :till
  has_many :spares, class_name: "Till"
  def open; end
end
class Shop
  def initialize
    @till = Till.new
    @either = Till.new
  end
  def swap = @either = Door.new
  def cached = @cached ||= Till.new
  def yes_field = @till.open
  def no_field = @either.open
  def yes_result = cached.open
  def yes_factory = Till.main.open
  def yes_scope = Till.busy.where(a: 1).first.open
  def yes_association = Door.find(1).till.open
  def yes_many = Door.new.spares.last.open
  def no_association = Till.new.door.open
end
""",
}


@pytest.mark.parametrize("path", PROGRAMS)
def test_a_call_reaches_the_class_that_its_value_has(repo, path):
    assert repo.write({path: PROGRAMS[path]}).build()["skipped"] == []
    callers = (caller for caller, callee in repo.edges("calls") if callee.lower().endswith("::till.open"))
    assert {re.split(r"::|\.", caller)[-1] for caller in callers} == set(
        re.findall(r"\b[Yy]es\w+", PROGRAMS[path])
    )


@pytest.mark.parametrize(
    ("path", "code", "caller"),
    [
        ("A.java", "class Base {} class A extends Base { A() { super(); } }", "A.constructor"),
        ("A.kt", "open class Base\nclass A : Base()", "A"),
        ("A.cs", "class Base {} class A : Base { A() : base() {} }", "A.constructor"),
        ("a.cpp", "struct Base {}; struct A : Base { A() : Base() {} };", "A.constructor"),
        ("a.dart", "class Base {} mixin M {} class A extends Base with M { A() : super(); }", "A"),
    ],
)
def test_a_constructor_calls_its_base(repo, path, code, caller):
    repo.write({path: code}).build()
    assert repo.edges("calls") == {(f"{path}::{caller}", f"{path}::Base")}


def test_an_overload_that_cannot_fit_is_left_to_the_outside_base(repo):
    code = """class Till {} class Checks extends org.example.Checks { static void check(Till till) {} }
    class A { void fits() { Checks.check(new Till()); } void other() { Checks.check("text"); } }"""
    repo.write({"A.java": code}).build()
    assert {caller for caller, callee in repo.edges("calls") if callee.endswith("check")} == {
        "A.java::A.fits"
    }


def test_a_kotlin_class_name_means_its_own_companion_and_a_bare_name_a_bases_too(repo):
    code = """
open class Door
class Gate : Door()
open class Base {
    companion object { fun of(gate: Gate) = 1 }
}
class Till : Base() {
    companion object { fun of(door: Door, count: Int = 0) = 2 }
}
class Shop : Base() {
    fun bare(gate: Gate) = of(gate)
}
fun named(gate: Gate) = Till.of(gate)
"""
    repo.write({"A.kt": code}).build()
    assert {edge for edge in repo.edges("calls") if edge[1].endswith(".of")} == {
        ("A.kt::named", "A.kt::Till.Companion.of"),
        ("A.kt::Shop.bare", "A.kt::Base.Companion.of"),
    }


@pytest.mark.parametrize("namesake", ["builder: Builder", "val builder: Builder"])
def test_a_kotlin_value_does_not_hide_its_companions_function(repo, namesake):
    code = f"""
class Till({namesake}) {{
    class Builder {{ fun build() = 1 }}
    companion object {{ fun builder(): Builder = Builder() }}
}}
fun make() = Till.builder().build()
"""
    repo.write({"A.kt": code}).build()
    called = {callee for caller, callee in repo.edges("calls") if caller == "A.kt::make"}
    assert called == {"A.kt::Till.Companion.builder", "A.kt::Till.Builder.build"}


def test_java_and_kotlin_read_each_others_properties(repo):
    repo.write(
        {
            "Till.java": "class Till { Drawer getDrawer() {} int sum(Drawer d) { return d.getCash(); } }",
            "Drawer.kt": "class Drawer(val cash: Int)\nfun count(till: Till) = till.drawer.cash",
        }
    ).build()
    assert ("Drawer.kt::count", "Till.java::Till.getDrawer") in repo.edges("calls")
    users = {user for user, used in repo.edges("mentions") if used == "Drawer.kt::Drawer.cash"}
    assert users == {"Drawer.kt::count", "Till.java::Till.sum"}


def test_a_changed_result_moves_the_calls_made_on_it(repo):
    classes = "class Till { void open() {} } class Door { void open() {} }"
    user = "class User { void run(Shop shop) { shop.all().forEach(each -> each.open()); } }"
    repo.write({"Classes.java": classes, "User.java": user})
    for element in ("Till", "Door"):
        shop = f"import java.util.List; class Shop {{ List<{element}> all() {{ return null; }} }}"
        repo.write({"Shop.java": shop}).build("--prune")
        assert {callee for _, callee in repo.edges("calls")} == {
            "Shop.java::Shop.all",
            f"Classes.java::{element}.open",
        }


@pytest.mark.parametrize(
    "body",
    [
        "b" + ".pair()" * 200 + ";",
        "same(" * 200 + "b" + ")" * 200 + ".pair();",
        "var v0 = b;" + "".join(f"var v{n + 1} = same(v{n}).with(v{n});" for n in range(300)),
        "b.map(x -> " * 100 + "x" + ").pair()" * 100 + ";",
    ],
    ids=["doubling type", "nested arguments", "variable after variable", "nested lambdas"],
)
def test_inference_that_could_run_away_ends(repo, body):
    code = f"""class B<T, U> {{
        B<B<T, U>, B<T, U>> pair() {{}} <V> B<B<T, U>, V> with(V v) {{}} <V> V same(V v) {{}}
        <V> B<V, V> map(java.util.function.Function<B<T, U>, V> f) {{}} void run(B<T, U> b) {{ {body} }} }}"""
    assert repo.write({"B.java": code.replace(";", ";\n").replace(")", ")\n")}).build()["skipped"] == []
    assert any(caller == "B.java::B.run" for caller, _ in repo.edges("calls"))
