// Vitest: a config that adds one global setup to the project's own. That gives each project a setup file.
"use strict";
const fs = require("node:fs");
const inspector = require("node:inspector");
const path = require("node:path");
const { parseArgs } = require("node:util");
const plan = require("./plan.json");
const { Probe, isWanted, noteNarrowed, write } = require("./probe.js");
const { inTree, startEmptying, watch } = require("./watching.js");

const CONFIGS = ["vitest", "vite"].flatMap((tool) =>
  ["ts", "mts", "cts", "js", "mjs", "cjs"].map((suffix) => `${tool}.config.${suffix}`),
);
const NODE_POOLS = ["forks", "threads", "vmForks", "vmThreads"];

const titlesOf = (task) => [...(task.suite ? titlesOf(task.suite) : []), task.name];
const tasksIn = (suite) => (suite.tasks ?? []).flatMap((task) => [task, ...tasksIn(task)]);
const testsIn = (file) => tasksIn(file).filter((task) => task.type === "test");
const isLeftOut = (test) => !test.concurrent && !isWanted(test.file.filepath, titlesOf(test));

function configAbove(folder) {
  const found = CONFIGS.map((name) => path.join(folder, name)).find((file) => fs.existsSync(file));
  return found ?? (folder === path.dirname(folder) ? undefined : configAbove(path.dirname(folder)));
}

/** Change the arguments of Vitest's own process. */
function addConfig() {
  const args = process.argv.slice(2);
  const options = { config: { type: "string", short: "c" }, root: { type: "string", short: "r" } };
  const { values, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const root = path.resolve(values.root ?? "");
  const own = values.config ? path.resolve(root, values.config) : configAbove(root);
  // Vite would bundle a CommonJS config as a module, where it has no `require`.
  const isCommon = own && /\bmodule\.exports\b|\brequire\(/.test(fs.readFileSync(own, "utf8"));
  const config = path.join(__dirname, `vitest.${process.pid}.config.${isCommon ? "cjs" : "mjs"}`);
  const [name, setup] = [own, path.join(__dirname, "vitest_global.mjs")].map((file) => JSON.stringify(file));
  const loading = isCommon ? `const loaded = require(${name});` : `import * as loaded from ${name};`;
  fs.writeFileSync(
    config,
    `${own ? loading : "const loaded = {};"}
    ${isCommon ? "module.exports =" : "export default"} async (env) => {
      const given = loaded.default ?? loaded;
      const own = await (typeof given === "function" ? given(env) : given);
      return { ...own, test: { ...own.test, globalSetup: [own.test?.globalSetup ?? [], ${setup}].flat() } };
    };`,
  );
  const given = tokens.find((token) => token.name === "config");
  if (given) process.argv.splice(2 + given.index, given.inlineValue ? 1 : 2);
  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  const narrowing = plan.only ? [...plan.files, "--passWithNoTests"] : [];
  if (plan.only) noteNarrowed();
  process.argv.splice(end, 0, `--config=${config}`, ...narrowing);
}

function verdictOf(test) {
  if (test.result?.state === "fail") return "failed";
  if (test.result?.state === "pass") {
    return test.fails ? "skipped" : test.result.retryCount ? "flaky" : "passed";
  }
  return isLeftOut(test) ? "" : "skipped";
}

/** In Vitest's own process. It returns the teardown, by when every verdict is known. */
function setUpProjects({ vitest }) {
  if (!vitest) return write({ file: "", problem: "this Vitest is older than version 3" });
  for (const { config, vite } of vitest.projects) {
    if (config.browser?.enabled || !NODE_POOLS.includes(config.pool)) continue;
    config.setupFiles.unshift(path.join(__dirname, "vitest_setup.mjs"));
    vite.config.server.fs.allow.push(__dirname);
    if (plan.emptied) config.snapshotOptions.updateSnapshot = "none";
  }
  const { enabled, provider } = vitest.config.coverage;
  if (enabled && provider === "v8") fs.writeFileSync(path.join(__dirname, "coverage-is-on"), "");
  return () => {
    const crashed = vitest.state.getUnhandledErrors().map((error) => error?.VITEST_TEST_PATH);
    for (const file of vitest.state.getFiles().filter((each) => inTree(each.filepath) && !each.meta?.typecheck)) {
      const suites = [file, ...tasksIn(file).filter((task) => task.type === "suite")];
      write({
        file: inTree(file.filepath),
        tests: testsIn(file).map((test) => ({ key: test.id, titles: titlesOf(test), verdict: verdictOf(test) })),
        broken: crashed.includes(file.filepath) || suites.some((suite) => suite.result?.errors?.length),
      });
    }
  };
}

/** In a worker, before each test file loads. */
function setUpFile({ afterAll, beforeAll, beforeEach, expect }) {
  const probe = new Probe(expect.getState().testPath, fs.existsSync(path.join(__dirname, "coverage-is-on")));
  const noLimit = 0;
  // Which argument is the file depends on Vitest's version.
  beforeAll(function () {
    const file = [...arguments].find((argument) => argument?.type === "suite");
    for (const test of testsIn(file ?? {}).filter(isLeftOut)) {
      Object.assign(test, { mode: "skip", result: { state: "skip" } });
    }
  }, noLimit);
  beforeEach(({ task, onTestFinished }) => {
    probe.begin(task.id, task.concurrent);
    onTestFinished(() => probe.end(task.id), noLimit);
  }, noLimit);
  afterAll(() => probe.finish({}), noLimit);
}

exports.install = (program) => {
  watch();
  // Vitest loads setup files in a module system of its own, which shares only Node's built-in modules.
  Object.defineProperty(inspector, Symbol.for("kg"), { value: { setUpFile, setUpProjects } });
  if (program === "vitest") {
    try {
      addConfig();
      startEmptying();
    } catch {
      // Vitest says what is wrong with its config.
    }
  }
};
