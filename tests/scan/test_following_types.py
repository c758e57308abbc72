"""The evaluator of JavaScript, Go and Rust. `Till` and `Safe` both have `open`, so a guess would show."""

from contextlib import closing

import pytest

from kg.scan.cache import ScanCache


def calls_in(repo):
    repo.build()
    return repo.edges("calls")


def opened(repo, path, declarations, template, cases):
    """For each case, the types whose `open` its function calls. One build serves them all."""
    functions = [template.replace("NAME", f"case{n}").replace("BODY", body) for n, body in enumerate(cases)]
    assert repo.write({path: "\n".join([declarations, *functions, ""])}).build()["skipped"] == []
    calls = [(caller.partition("::")[2], callee.partition("::")[2]) for caller, callee in repo.edges("calls")]
    return {
        body: " ".join(sorted(to[:-5] for by, to in calls if by == f"case{n}" and to.endswith(".open")))
        for n, body in enumerate(cases)
    }


TYPESCRIPT = """
import * as React from "react"
import { inject } from "@angular/core"
class Till { open() { return this } static make() { return new Till() } }
class Safe { open() {} }
class Big extends Till { again(): this { return this } safe = new Safe() }
class Box<T> {
  constructor(public item: T) {}
  map<U>(f: (item: T) => U): Box<U> { return new Box(f(this.item)) }
}
class TillBox extends Box<Till> {}
class Runner { constructor(run: (till: Till) => void) {} }
interface Step<A, B> { (from: Box<A>): Box<B> }
declare function step<A, B>(f: (a: A) => B): Step<A, B>
declare function pipe<A, B, C>(box: Box<A>, one: Step<A, B>, two: Step<B, C>): Box<C>
declare function pick(): Till
declare function pick(n: number): Safe
declare function pick(s: string): Till
declare function on(event: "rob", f: (it: Safe) => void): void
declare function on(event: "pay", f: (it: Till) => void): void
declare function isTill(it: unknown): it is Till
declare function make<T>(type: new () => T): T
declare function work(f: (this: Safe) => void): void
declare function setUp(options: { ready(till: Till): void }): void
async function later() { return new Safe() }
function loop() { return loop() }
type Pair = [Till, Safe]; type Shop = { till: Till } & Partial<{ safe: Safe }>
interface Pay { sort: "pay"; it: Till }; interface Rob { sort: "rob"; it: Safe }; type Deed = Pay | Rob
declare function deed(): Deed
class Both { static made() { return new Till() } get made() { return 1 } }
type Tree = Till | Tree[]
const main = Till.make()
"""
TYPESCRIPT_CASES = {
    "Till.make().open()": "Till",
    "main.open()": "Till",
    "new Big().again().safe.open()": "Safe",
    "new Box(new Safe()).item.open()": "Safe",
    "new TillBox(any).item.open()": "Till",
    "new TillBox(any).map(() => new Safe()).item.open()": "Safe",
    "new TillBox(any).map((it) => it.open())": "Till",
    "pipe(new Box(new Big()), step((it) => it.safe), step((it) => it.open()))": "Safe",
    "new Runner((it) => it.open())": "Till",
    "pick().open()": "Till",
    "pick(1).open()": "Safe",
    "pick('a').open()": "Till",
    "on('pay', (it) => it.open())": "Till",
    "on('rob', (it) => it.open())": "Safe",
    "make(Safe).open()": "Safe",
    "inject(Safe).open()": "Safe",
    "work(function () { this.open() })": "Safe",
    "setUp({ ready(it) { it.open() } })": "Till",
    "(await later()).open()": "Safe",
    "later().then((it) => it.open())": "Safe",
    "const [, it] = any as Pair; it.open()": "Safe",
    "const { safe } = any as Shop; safe!.open()": "Safe",
    "for (const [, it] of new Map<string, Till>()) it.open()": "Till",
    "Object.values(any as Record<string, Safe>).filter(Boolean)[0].open()": "Safe",
    "(any as Till | Safe).open()": "Safe Till",
    "(any as Tree as Till).open()": "Till",
    "(any as ReturnType<typeof Till.make>).open()": "Till",
    "if (any instanceof Safe) any.open()": "Safe",
    "if (!isTill(any)) return; any.open()": "Till",
    "if (isTill(any)) {} else any.open()": "",
    "assert(any instanceof Safe); any.open()": "Safe",
    "const d = deed(); d.it.open()": "Safe Till",
    "const d = deed(); if (d.sort === 'pay') return; d.it.open()": "Safe",
    "const d = deed(); switch (d.sort) { case 'rob': break; case 'pay': d.it.open() }": "Till",
    "const d = deed(); switch (d.sort) { case 'rob': case 'pay': d.it.open() }": "Safe Till",
    "(any as Record<string, Safe>).spare.open()": "Safe",
    "Both.made().open()": "Till",
    "using it = new Safe(); it.open()": "Safe",
    "let it; it = new Safe(); it.open()": "Safe",
    "let it; it = new Safe(); it = any; it.open()": "",
    "React.useRef<Till>(null).current?.open()": "Till",
    "loop().open()": "",
    "any.open()": "",
}


def test_typescript(repo):
    template = "async function NAME(any) { BODY }"
    assert opened(repo, "a.ts", TYPESCRIPT, template, TYPESCRIPT_CASES) == TYPESCRIPT_CASES


GO = """package shop
import ("iter"; "sync")
type Till struct{}
func (*Till) open() {}
type Safe struct{}
func (Safe) open() {}
type Box[T any] struct{ item T }
func (b Box[E]) get() E { return b.item }
func first[T any](all []T) T { return all[0] }
func both() (*Till, Safe, error) { return nil, Safe{}, nil }
func each() iter.Seq[Safe] { return nil }
type Maker func() *Till
type Safes []Safe
type Shop struct { Box[Safe]; make Maker }
var main = sync.OnceValue(func() *Till { return nil })
"""
GO_CASES = {
    "_, it, _ := both(); it.open()": "Safe",
    "it, _, _ := both(); it.open()": "Till",
    "first([]Safe{}).open()": "Safe",
    "first[*Till](nil).open()": "Till",
    "Box[Till]{}.get().open()": "Till",
    "shop.get().open()": "Safe",
    "shop.make().open()": "Till",
    "main().open()": "Till",
    "f := func() Safe { return Safe{} }; f().open()": "Safe",
    "it := <-make(chan Safe); it.open()": "Safe",
    "for it := range make(chan *Till) { it.open() }": "Till",
    "for it := range map[Safe]*Till{} { it.open() }": "Safe",
    "for it := range each() { it.open() }": "Safe",
    "for _, it := range append(Safes{}, Safe{}) { it.open() }": "Safe",
    "for _, row := range []struct{ it *Till }{} { row.it.open() }": "Till",
    "type row struct{ Safe }; row{}.open()": "Safe",
    "unknown().open()": "",
}


def test_go(repo):
    assert opened(repo, "a.go", GO, "func NAME(shop Shop) { BODY }", GO_CASES) == GO_CASES


RUST = """
use std::{cell::RefCell, collections::HashMap, ops::Deref, rc::Rc, sync::{Arc, Mutex}};
struct Till; impl Till { fn open(&self) {} }
struct Safe; impl Safe { fn open(&self) {} }
trait Door { fn open(&self); }
struct Holder<T>(T);
impl<U> Holder<U> { fn new(it: U) -> Self { Holder(it) } fn get(&self) -> &U { &self.0 } }
struct Front(Till); impl Deref for Front { type Target = Till; fn deref(&self) -> &Till { &self.0 } }
struct Shop { shared: Arc<Mutex<Till>>, cell: Rc<RefCell<Safe>>,
  by_name: HashMap<String, Safe>, front: Front }
fn both() -> (Till, Safe) { (Till, Safe) }
fn with<F>(f: F) where F: Fn(&Safe) {}
fn same<T>(it: T) -> T { it }
"""
RUST_CASES = {
    "shop.shared.lock().unwrap().open()": "Till",
    "shop.cell.clone().borrow_mut().open()": "Safe",
    "Arc::new(both().0).open()": "Till",
    "shop.front.open()": "Till",
    "shop.by_name.values().for_each(|it| it.open())": "Safe",
    "for (_, it) in &shop.by_name { it.open() }": "Safe",
    "let (_, it) = both(); it.open()": "Safe",
    "Holder::new(both().1).get().open()": "Safe",
    "same(both().0).open()": "Till",
    "with(|it| it.open())": "Safe",
    "door.open()": "Door",
    "let it = match door { _ => { both().0 } }; it.open()": "Till",
    "unknown().open()": "",
}


def test_rust(repo):
    template = "fn NAME<D: Door + Clone>(shop: Shop, door: D) { BODY }"
    assert opened(repo, "src/lib.rs", RUST, template, RUST_CASES) == RUST_CASES


def test_a_callback_given_to_super_has_the_base_constructors_types(repo):
    text = """
        class Till { open() {} }
        class Source { constructor(start: (till: Till) => void) {} }
        class Own extends Source { constructor() { super((till) => till.open()) } }
    """
    assert ("a.ts::Own.constructor", "a.ts::Till.open") in calls_in(repo.write({"a.ts": text}))


def test_a_changed_result_changes_the_calls_of_files_that_never_import_it(repo):
    files = {
        "types.ts": "export class Till { open() {} }\nexport class Safe { open() {} }",
        "make.ts": "import { Till, Safe } from './types'\nexport const make = () => new Till()",
        "shop.ts": "import { make } from './make'\nexport const shop = { it: make() }",
        "main.ts": "import { shop } from './shop'\nshop.it.open()",
    }
    assert ("main.ts", "types.ts::Till.open") in calls_in(repo.write(files))
    calls = calls_in(repo.edit("make.ts", "new Till", "new Safe"))
    assert {callee for caller, callee in calls if caller == "main.ts"} == {"types.ts::Safe.open"}


DOUBLING = "\n".join(
    f"const a{n + 1} = twice(a{n}), b{n + 1} = {{ l: [b{n}], r: [b{n}, a{n}] }}" for n in range(200)
)
DIAMONDS = "\n".join(f"type A{n + 1} = A{n} | B{n}; type B{n + 1} = B{n} | A{n}" for n in range(60))


@pytest.mark.parametrize(
    "text",
    [
        f"declare function twice<T>(it: T): [T, T]\nconst a0 = 1, b0 = 1\n{DOUBLING}\na200[0].x(b200.l)",
        f"type A0 = {{ a: 1 }}; type B0 = A60 | B0\n{DIAMONDS}\ndeclare const it: A60; it.x(); it()",
        "x0.f()\n" + "\n".join(f"function r{n}() {{ return r{n + 1}() }}" for n in range(600)) + "\nr0().f()",
        "function f() { " + " ".join(f"const v{n} = v{n + 1}.next;" for n in range(2_000)) + " }",
    ],
    ids=["doubling", "diamonds", "results", "variables"],
)
def test_a_type_that_is_too_costly_loses_only_its_own_uses(repo, text):
    assert repo.write({"a.ts": f"{text}\nfunction last() {{}}\nlast()"}).build()["skipped"] == []
    assert ("a.ts", "a.ts::last") in repo.edges("calls")


def test_a_literal_is_not_kept(repo):
    text = "export const key = sign('fake-0000')\ncache.get('/a?token=fake-0000')\ntype K = 'fake-0000'"
    repo.write({"a.ts": text}).build()
    with closing(ScanCache(str(repo.root / ".world-model"))) as cache:
        assert "fake-0000" not in repr(cache.parsed("a.ts"))
