// Measures one test file at a time, whatever the runner, and writes what kg reads.
"use strict";
const { randomUUID } = require("node:crypto");
const { renameSync, writeFileSync } = require("node:fs");
const { Session } = require("node:inspector");
const path = require("node:path");
const plan = require("./plan.json");
const { Script } = require("./scripts.js");
const { inTree, takeSeen } = require("./watching.js");

const only = plan.only && new Set(plan.only);
const leaveOut = new Set(plan.leave_out);

/** `result` holds some of the fields of a `FileResult`. */
function write(result) {
  const file = path.join(__dirname, "results", randomUUID());
  try {
    writeFileSync(file, JSON.stringify(result));
    renameSync(file, `${file}.json`);
  } catch {
    // The tests count as not measured.
  }
}

/** From here on, a run with no result is one that had no wanted test, and no pass of the whole suite. */
function noteNarrowed() {
  write({ file: "" });
}

function isWanted(file, titles) {
  const id = `${inTree(file)}::${titles.join(" > ").trim().replace(/\s+/g, " ")}`;
  return !only || only.has(id) || (only.has(inTree(file)) && !leaveOut.has(id));
}

/** Cuts a test file's run into stretches: one for each test, and those between. */
class Probe {
  #session;
  #scripts = new Map();
  #running = new Set();
  #result = { stretches: [], loaded: [], outdated: [], concurrent: false, problem: "" };

  /** Taking V8's counts resets them, so the probe gives way to any other reader. */
  constructor(file, isCoverageOn) {
    this.file = inTree(file);
    delete process.env.KG_PROBE;
    if (!plan.traces || !this.file) return;
    if (isCoverageOn || process.env.NODE_V8_COVERAGE) {
      this.#result.problem = "the command takes V8's coverage itself";
      return;
    }
    this.#guarded(() => {
      this.#session = new Session();
      this.#session.connect();
      this.#post("Debugger.enable"); // it has each script's text
      this.#post("Debugger.setSkipAllPauses", { skip: true });
      this.#post("Profiler.enable");
      this.#post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
    });
    takeSeen();
  }

  /** `key` tells a test from the others of its file. */
  begin(key, isConcurrent = false) {
    this.#cut();
    this.#running.add(key);
    this.#result.concurrent ||= isConcurrent || this.#running.size > 1;
  }

  end(key) {
    if (!this.#running.has(key)) return;
    this.#cut();
    this.#running.delete(key);
  }

  finish(verdicts) {
    this.#cut();
    this.#session?.disconnect();
    const compiled = [...this.#scripts.values()].find((script) => script.name === this.file);
    const sources = compiled ? [...compiled.files, ...compiled.outdated] : [];
    const file = sources.length === 1 ? sources[0] : this.file;
    if (file) write({ file, ...this.#result, ...verdicts });
  }

  #guarded(action) {
    try {
      action();
    } catch (error) {
      this.#result.problem = `V8's inspector failed (${error.message})`;
    }
  }

  /** A session in the same thread answers at once. */
  #post(method, parameters) {
    let reply;
    this.#session.post(method, parameters, (error, value) => (reply = { error, value }));
    if (reply.error) throw reply.error;
    return reply.value;
  }

  #scriptOf(scriptId, name) {
    if (!this.#scripts.has(scriptId)) {
      const script = new Script(name, this.#post("Debugger.getScriptSource", { scriptId }).scriptSource);
      this.#scripts.set(scriptId, script);
      if (script.points.length) this.#result.loaded.push(name, ...script.files);
      this.#result.outdated.push(...script.outdated);
    }
    return this.#scripts.get(scriptId);
  }

  #cut() {
    if (!this.#session || this.#result.problem) return;
    this.#guarded(() => {
      const stretch = { tests: [...this.#running], counts: [], ...takeSeen() };
      for (const { scriptId, url, functions } of this.#post("Profiler.takePreciseCoverage").result) {
        const name = url.startsWith("file:") || path.isAbsolute(url) ? inTree(url.replace(/(\?|%3F).*/, "")) : "";
        if (!name) continue;
        const script = this.#scriptOf(scriptId, name);
        if (!script.points.length) stretch.opened.push(name);
        // A test that imports a module has not checked what its top level calls.
        const isLoading = functions.some((each) => script.isTopLevel(each) && each.ranges[0].count);
        stretch.counts.push(...script.countsOf(functions).map((one) => (isLoading ? { ...one, steps: [] } : one)));
      }
      takeSeen(); // the probe's own reading
      this.#result.stretches.push(stretch);
    });
  }
}

module.exports = { Probe, isWanted, noteNarrowed, write };
