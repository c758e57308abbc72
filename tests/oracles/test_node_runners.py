"""Per-test proof under the real Vitest, Jest and node:test."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.oracles.shop import chosen, triples
from tests.support import need_program

MODULES = Path(
    os.environ.get("TEST_RUNNERS") or Path(__file__).with_name("runners"), "node_modules"
).absolute()
INSTALL = "npm install --prefix tests/oracles/runners --no-package-lock"
TILL = """
    import { readFileSync } from "node:fs";
    interface Item {
      price: number;
    }
    const RATE = 2;
    export function tax(price: number): number {
      return price * RATE;
    }
    export const double = (price: number) => tax(price);
    export function total(price: number): number {
      log();
      return price > 100 ? double(price) : price + tax(price);
    }
    export function log() {
      return "unread";
    }
    export function check(price: number) {
      if (price < 0) throw new Error("negative");
    }
    export function refund(price: number) {
      check(price);
      return -tax(price);
    }
    export function banner() {
      return readFileSync("banner.txt", "utf8");
    }
    """
TESTS = """
    import assert from "node:assert";
    import { banner, double, refund, total } from "./till.ts";
    describe("till", () => {
      it("adds tax (2x)", () => {
        assert.equal(total(1) + double(0), 3);
      });
      it("refuses", () => {
        assert.throws(() => refund(-1));
        assert.equal(double(1), 2);
      });
      for (const word of ["open"]) {
        it(`says ${word}`, () => assert.equal(banner(), word));
      }
      it.skip("waits", () => refund(1));
    });
    """
SETTINGS = {
    "vitest": {
        "vitest.config.ts": 'export default { test: { globals: true, setupFiles: ["./setup.ts"] } };',
    },
    "jest": {
        "jest.config.json": '{"setupFilesAfterEnv": ["./setup.ts"]}',
        ".babelrc": '{"presets": ["@babel/preset-typescript"], '
        '"plugins": ["@babel/plugin-transform-modules-commonjs"]}',
    },
    "node": {},
}
SCRIPTS = {"vitest": "vitest run", "jest": "jest", "node": "node --test"}


class Shop:
    def __init__(self, repo, runner):
        self.repo, self.runner = repo, runner
        self.suffix = ".mjs" if runner == "node" else ".ts"
        self.till, self.tests = f"till{self.suffix}", f"till.test{self.suffix}"
        self.command = ["node", "--test"] if runner == "node" else [MODULES / ".bin" / runner]
        self.command += ["run"] if runner == "vitest" else []

    def write(self, name, text):
        if self.runner == "node":  # Node 20 reads no TypeScript
            text = re.sub(r"(?s)interface .*?\}|: number", "", text).replace(".ts", ".mjs")
            text += '\n    import { describe, it } from "node:test";\n' if ".test" in name else ""
        self.repo.write({name: text})

    def run(self, *flags, code=0, command=None):
        result = self.repo.kg("run", "--json", *flags, "--", *(command or self.command))
        assert result.code == code, result
        return result.json

    def proved(self):
        """The validated calls within the product, by short names."""
        calls = [(a, b) for a, verb, b in triples(self.repo) if verb == "calls" and a.startswith(self.till)]
        return {" ".join(name.partition("::")[2] for name in call) for call in calls}


@pytest.fixture(params=list(SETTINGS))
def shop(request, repo, monkeypatch):
    need_program("node")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    if request.param != "node" and not (MODULES / ".bin" / request.param).exists():
        missing = f"{request.param} is not installed: {INSTALL}"
        pytest.fail(missing) if os.environ.get("CI") else pytest.skip(missing)
    shop = Shop(repo, request.param)
    manifest = json.dumps({"scripts": {"test": SCRIPTS[shop.runner]}})
    repo.write({".gitignore": "node_modules\n", "package.json": manifest, "banner.txt": "open"})
    repo.write({"setup.ts": "globalThis.isSetUp = true;\n", **SETTINGS[shop.runner]})
    if shop.runner != "node":
        (repo.root / "node_modules").symlink_to(MODULES)
    shop.write(shop.till, TILL)
    shop.write(shop.tests, TESTS)
    repo.commit()
    return shop


def test_a_measured_run_proves_chooses_lapses_and_mutates(shop):
    repo, adds = shop.repo, f"{shop.tests}::till > adds tax (2x)"
    summary = shop.run("--coverage", command=["npm", "test"])
    assert summary["tests"] == {"passed": 3, "failed": 0, "flaky": 0, "skipped": 1}, summary
    # Not `total double`, on a branch not taken, nor `refund tax`, after an exception: both callees ran.
    everything = {"total tax", "total log", "double tax", "refund check"}
    assert shop.proved() == everything
    assert repo.json("show", "total", "calls", "tax")["evidence"][-1]["ref"] == adds
    assert repo.git("status", "--porcelain") == ""
    assert chosen(repo, "total") == {adds: "coverage"}
    assert chosen(repo, "banner.txt") == {f"{shop.tests}::till > says open": "coverage"}
    assert "none was run" in shop.run("--affected")["notes"][-1]

    arguments = repo.kg("impact", "total", "--format", shop.runner).out.split()
    output = subprocess.run([*shop.command, *arguments], cwd=repo.root, capture_output=True, text=True)
    assert re.search(r"\b1 passed, |Tests +1 passed|pass 1\b", output.stdout + output.stderr), output

    repo.edit(shop.till, "RATE = 2", "RATE = 3")
    assert shop.proved() == set()
    red = shop.run("--affected", code=1)["tests"]
    assert (red["failed"], red["passed"]) == (2, 1 if shop.runner == "node" else 0)
    repo.edit(shop.till, "RATE = 3", "RATE = 2")
    mutations = shop.run("--mutate", "log", "double")
    assert (mutations["checked"], mutations["unchecked"]) == ([f"{shop.till}::double"], [f"{shop.till}::log"])
    assert shop.proved() == everything and repo.git("status", "--porcelain") == ""

    repo.edit(shop.tests, 'it("refuses", () => {', 'it("refuses", () => {\n"edited";')
    assert shop.proved() == everything - {"refund check"}
    if shop.runner != "node":
        repo.edit("setup.ts", "true", "false")
        assert shop.proved() == set()


def test_concurrent_tests_share_their_file_and_a_broken_file_proves_nothing(shop):
    opening = 'describe("both", { concurrency: 2 },' if shop.runner == "node" else 'describe("both",'
    it = "it" if shop.runner == "node" else "it.concurrent"
    shop.write(
        shop.tests,
        f"""
    import {{ double, refund }} from "./till.ts";
    const pause = () => new Promise((done) => setTimeout(done, 5));
    {opening} () => {{
      {it}("doubles", async () => {{ await pause(); double(1); }});
      {it}("waits", async () => {{ await pause(); await pause(); }});
    }});
    """,
    )
    last = 'import { after as afterAll } from "node:test";' if shop.runner == "node" else ""
    shop.write(
        f"late.test{shop.suffix}",
        f"""
    import {{ refund }} from "./till.ts"; {last}
    it("refunds", () => {{ refund(1); }});
    afterAll(() => {{ throw new Error("late"); }});
    """,
    )
    shop.run("--coverage", code=1)
    assert shop.proved() == {"double tax"}
    assert shop.repo.json("show", "double", "calls", "tax")["evidence"][-1]["ref"] == shop.tests


@pytest.mark.parametrize("shop", ["node"], indirect=True)
def test_the_output_is_the_runners_own(shop):
    shop.repo.write({"banner.txt": None})
    plain = subprocess.run(shop.command, cwd=shop.repo.root, capture_output=True, text=True)
    measured = shop.repo.spawn("run", "--coverage", "--", *shop.command)
    without_times = [re.sub(r"duration_ms.*", "", text) for text in (plain.stdout, measured.out)]
    assert "ENOENT" in plain.stdout and without_times[0] == without_times[1]
    assert measured.code == plain.returncode == 1


@pytest.mark.parametrize("shop", ["node"], indirect=True)
def test_the_probe_gives_way_to_v8_coverage(shop):
    summary = shop.run("--coverage", command=["node", "--test", "--experimental-test-coverage"])
    assert summary["tests"]["passed"] == 3 and "takes V8's coverage itself" in summary["notes"][0]
    assert shop.proved() == set()


@pytest.mark.parametrize("shop", ["node"], indirect=True)
def test_a_run_that_was_narrowed_to_nothing_validates_nothing(shop):
    shop.repo.write({"other.test.mjs": 'import "node:test";\n'})
    summary = shop.run("--affected", command=["node", "--test", "other.test.mjs"])
    assert summary["validated"] == 0 and "none was run" in summary["notes"][-1]


@pytest.mark.parametrize("shop", ["jest"], indirect=True)
def test_istanbuls_json(shop, tmp_path):
    shop.repo.write({shop.tests: 'import { total } from "./till.ts";\nit("adds", () => { total(1); });\n'})
    shop.run(
        command=[*shop.command, "--coverage", "--coverageReporters=json", f"--coverageDirectory={tmp_path}"]
    )
    shop.repo.json("results", report := tmp_path / "coverage-final.json")
    assert shop.proved() == {"total log"}
    report.write_text(report.read_text().replace('"fnMap"', '"other"'))
    assert "lacks 'fnMap'" in shop.repo.kg("results", report).err
