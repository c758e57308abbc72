"""Under runners that only count, a call is not proved because its callee ran for some other reason."""

import pytest

from tests.oracles.shop import triples
from tests.oracles.test_go_runner import run
from tests.oracles.test_go_runner import shop as go_shop  # noqa: F401
from tests.oracles.test_node_runners import shop  # noqa: F401

LIBRARY = """
    export function tax() { return 2; }
    export class Store {
      constructor() { this.size = 0; }
      save() { return 1; }
      close() { return this.save(); }
    }
    export class Cellar extends Store {
      save() { return 2; }
    }
    export const counter = () => () => 1;
    """
CALLERS = """
    import { hostname } from "node:os";
    import { Store, counter, tax } from "./library.ts";
    export const store = new Store();
    export function one() { return 1; }
    export let now = () => 1;
    export function setNow(clock) { now = clock; }
    export function plain() { return one() + tax(); }
    export function total() { return tax(); }
    export function make() { return new Store(); }
    export function count() { return counter(); }
    export function host() { return hostname(); }
    export function keep() { return store.save(); }
    export function stamp() { return now(); }
    export function byDefault(x = one()) { return x; }
    export function unpacked({ x = one() }) { return x; }
    export function assigned(x) {
      x ??=
        one();
    }
    export function chained(x) { return x?.add(one()); }
    export function looped() { for (let i = 0; i < 3; i += one()) break; }
    export function quoted(x) { return x ? one() : "one()"; }
    export function thrown(x) {
      x.size;
      return one() + hostname();
    }
    """
MODULE_MOCKS = {
    "vitest": """vi.mock("./library.ts"); vi.mock("node:os");
    const real = await vi.importActual("./library.ts");""",
    "jest": """jest.mock("./library.ts"); jest.mock("node:os");
    const real = jest.requireActual("./library.ts");""",
}


def uses(shop):  # noqa: F811
    return {a for a, verb, _ in triples(shop.repo) if verb == "uses" and a.startswith(shop.till)}


def test_a_call_that_was_passed_over_or_replaced_is_not_proved(shop):  # noqa: F811
    spy = {
        "vitest": "vi.spyOn(till.store, 'save').mockReturnValue(3)",
        "node": "t.mock.method(till.store, 'save', () => 3)",
    }
    spy["jest"] = spy["vitest"].replace("vi.", "jest.")
    shop.write(f"library{shop.suffix}", LIBRARY)
    shop.write(shop.till, CALLERS)
    shop.write(
        shop.tests,
        f"""
    import assert from "node:assert";
    import * as till from "./till.ts";
    const unseen = (owner, name) => owner[name]();
    it("calls", () => {{ [1].map(till.one); till.plain(); }});
    it("passes over", () => {{
      for (let i = 0; i < 9; i++) unseen(till, "one");
      till.byDefault(1); till.unpacked({{ x: 1 }}); till.assigned(1);
      till.chained(); till.looped(); till.quoted();
    }});
    it("throws", () => {{ [1].map(till.one); assert.throws(() => till.thrown()); }});
    it("swaps", () => {{ [1].map(till.now); till.setNow(() => 2); till.stamp(); }});
    it("spies", ({"t" if shop.runner == "node" else ""}) => {{
      ((store) => store.save())(till.store);
      {spy[shop.runner]};
      till.keep();
    }});
    """,
    )
    shop.write(
        f"override.test{shop.suffix}",
        """
    import { Cellar, Store } from "./library.ts";
    it("overrides", () => { ((store) => store.save())(new Store()); new Cellar().close(); });
    """,
    )
    assert shop.run("--coverage")["tests"]["passed"] == 6
    assert shop.proved() == {"plain one", "plain tax"}
    assert uses(shop) == set()
    close = (f"library{shop.suffix}::Store.close", "calls", f"library{shop.suffix}::Store.save")
    assert close in triples(shop.repo, "unverified")

    shop.write(shop.tests, '    import { keep } from "./till.ts";\n    it("keeps", () => { keep(); });\n')
    shop.run("--coverage")
    assert shop.proved() == {"keep Store.save"}


@pytest.mark.parametrize("shop", list(MODULE_MOCKS), indirect=True)
def test_a_call_into_a_mocked_module_is_not_proved(shop):  # noqa: F811
    shop.write("library.ts", LIBRARY)
    shop.write(shop.till, CALLERS)
    tests = """
    import { count, host, make, plain, total } from "./till.ts";
    %s
    const next = real.counter();
    it("function", () => { real.tax(); total(); });
    it("class", () => { new real.Store(); make(); });
    it("closure", () => { next(); count(); });
    it("outside", () => { host(); plain(); });
    """

    shop.write(shop.tests, tests % MODULE_MOCKS[shop.runner])
    assert shop.run("--coverage")["tests"]["passed"] == 4
    assert (shop.proved(), uses(shop)) == ({"plain one"}, set())
    shop.write(shop.tests, tests % 'import * as real from "./library.ts";')
    shop.run("--coverage")
    assert shop.proved() == {"plain one", "plain tax", "total tax", "make Store", "count counter"}
    assert uses(shop) == {"till.ts::host"}


@pytest.mark.parametrize("shop", ["node"], indirect=True)
def test_a_program_is_not_taken_for_git_or_esbuild_by_a_part_of_its_command(shop):  # noqa: F811
    shop.repo.write({"esbuild.mjs": ""})
    shop.write(
        shop.tests,
        """
    import { execSync } from "node:child_process";
    import { double } from "./till.ts";
    it("builds", () => { execSync("git status && node esbuild.mjs"); double(1); });
    """,
    )
    shop.run("--coverage")
    assert shop.proved() == {"double tax"}
    shop.repo.write({"esbuild.mjs": "process.exit(1);\n"})
    assert shop.proved() == set()


@pytest.mark.parametrize("shop", ["node"], indirect=True)
def test_code_that_the_scan_refuses_may_run_beside_a_proved_call(shop):  # noqa: F811
    deep = "[" * 600 + "]" * 600
    shop.repo.write({"deep.mjs": f"export function deep() {{ try {{ return {deep}.at(0); }} catch {{}} }}\n"})
    shop.write(
        shop.tests,
        """
    import { deep } from "./deep.ts";
    import { double } from "./till.ts";
    it("doubles", () => { deep(); double(1); });
    """,
    )
    shop.run("--coverage")
    assert shop.proved() == {"double tax"}


def test_go_proves_no_call_of_a_fake_and_none_that_was_passed_over(go_shop):  # noqa: F811
    product = """
        package shop

        type Store interface{ Save() int }
        type Disk struct{}

        func (Disk) Save() int { return 1 }
        func Keep(store Store) int { return store.Save() }

        var now = func() int { return 1 }

        func Stamp() int { return now() }
        func Plain() int { return one() }
        func Either(done bool) bool {
            return done ||
                // on another line
                0 <
                    one()
        }
        func Loop() {
            for i := 0; i < 3; i += one() {
                break
            }
        }
        func Index(list []int) int {
            first := list[0]
            return first + one()
        }
        """
    tests = """
        package shop

        import "testing"

        type fake struct{}

        func (fake) Save() int { return 2 }
        func panics(action func()) {
            defer func() { recover() }()
            action()
        }
        func TestFake(t *testing.T) { Disk{}.Save(); Keep(fake{}) }
        func TestSwap(t *testing.T) { now(); now = func() int { return 2 }; Stamp() }
        func TestSkip(t *testing.T) { one(); one(); one(); Either(true); Loop(); Plain() }
        func TestPanic(t *testing.T) { one(); panics(func() { Index(nil) }) }
        """
    assert (
        run(go_shop.write({"more.go": product, "more_test.go": tests}), "--coverage")["tests"]["passed"] == 6
    )
    assert {a for a, verb, _ in triples(go_shop) if verb == "calls" and "more.go" in a} == {"more.go::Plain"}
