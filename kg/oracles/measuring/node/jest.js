// Jest: wraps its `testRunner`, so that no option or setup file of any project is replaced.
"use strict";
const Module = require("node:module");
const plan = require("./plan.json");
const { Probe, isWanted, noteNarrowed } = require("./probe.js");
const { startEmptying, watch } = require("./watching.js");

const CIRCUS = /jest-circus[\\/](build[\\/])?runner\.js$/;

function titlesOf(block) {
  return block.parent ? [...titlesOf(block.parent), block.name] : [];
}

function verdictOf(event) {
  if (event.name !== "test_done") return "skipped";
  if (event.test.errors.length) return "failed";
  return event.test.failing ? "skipped" : "passed";
}

function measured(runFile) {
  return (settings, config, environment, runtime, file, ...rest) => {
    startEmptying();
    const probe = new Probe(file, settings.collectCoverage && settings.coverageProvider === "v8");
    delete environment.global.process.env.KG_PROBE;
    const tests = []; // one for each try, so a test that passes on a retry is flaky
    const keys = new Map();
    const ownHandler = environment.handleTestEvent?.bind(environment);
    environment.handleTestEvent = (event, state) => {
      if (event.name === "test_start") {
        const entry = { key: String(tests.length), titles: titlesOf(event.test), verdict: "" };
        keys.set(event.test, tests.push(entry) - 1);
        if (!event.test.concurrent && !isWanted(file, entry.titles)) event.test.mode = "skip";
        else if (!["skip", "todo"].includes(event.test.mode)) probe.begin(entry.key, event.test.concurrent);
      } else if (["test_done", "test_skip", "test_todo"].includes(event.name) && keys.has(event.test)) {
        const entry = tests[keys.get(event.test)];
        probe.end(entry.key);
        if (event.name === "test_done" || isWanted(file, entry.titles)) entry.verdict = verdictOf(event);
      }
      return ownHandler?.(event, state);
    };
    const used = plan.emptied ? { ...settings, updateSnapshot: "none" } : settings;
    const running = runFile(used, config, environment, runtime, file, ...rest);
    running.then(
      (result) => probe.finish({ tests, broken: Boolean(result.testExecError) }),
      () => probe.finish({ tests, broken: true }),
    );
    return running;
  };
}

exports.install = (program) => {
  watch();
  if (program === "jest" && plan.only) {
    const patterns = plan.files.map((file) => `${file.replace(/[^\w/]/g, "\\$&")}$`);
    noteNarrowed();
    process.argv.push("--passWithNoTests", ...patterns);
  }
  // Unlike `Module._load`, this is in no stack trace of the code that a module runs as it loads.
  const load = Module.prototype.load;
  Object.defineProperty(Module.prototype, "load", {
    configurable: true,
    get() {
      return CIRCUS.test(this.id ?? "") ? loadMeasured : load;
    },
    set(value) {
      Object.defineProperty(this, "load", { value, configurable: true, writable: true });
    },
  });
  function loadMeasured(file) {
    load.call(this, file);
    this.exports = measured(this.exports.default ?? this.exports);
  }
};
