// node:test: follows its tests as async resources. A hook of kg's would show in its report.
"use strict";
const { createHook } = require("node:async_hooks");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");
const plan = require("./plan.json");
const { Probe, noteNarrowed } = require("./probe.js");
const { startEmptying, watch } = require("./watching.js");

const isTest = (block) => block.constructor.name === "Test" && Boolean(block.parent);
const around = (block) => (block.parent ? [...around(block.parent), block] : []);
// A subtest is a part of the test around it.
const isOutermost = (block) => isTest(block) && !around(block.parent).some(isTest);
const stemOf = (file) => path.parse(file).name; // a compiled test keeps it

function whenSet(block, field, action) {
  let value;
  Object.defineProperty(block, field, {
    get: () => value,
    set(given) {
      if (given && !value && isOutermost(block)) action();
      value = given;
    },
  });
}

function verdictOf(test) {
  const isTodo = (block) => block.isTodo || block.expectFailure || block.subtests.some(isTodo);
  if (test.skipped || around(test).some((block) => block.isTodo)) return "skipped";
  if (!test.endTime) return "";
  if (!test.passed) return "failed";
  return isTodo(test) ? "skipped" : "passed";
}

exports.install = () => {
  if (!process.env.NODE_TEST_CONTEXT) return;
  watch();
  startEmptying();
  if (!isMainThread) return; // a loader's thread
  const file = process.argv[1];
  if (plan.only && !plan.only.some((id) => stemOf(id.split("::")[0]) === stemOf(file))) {
    noteNarrowed();
    process.exit(0);
  }
  const probe = new Probe(file, false);
  if (plan.emptied) process.env.KG_PROBE = __dirname; // for a loader's thread, which starts later
  const blocks = [];
  createHook({
    init(id, type, trigger, block) {
      if (type !== "Test") return;
      const key = String(blocks.push(block) - 1);
      delete process.env.KG_PROBE;
      whenSet(block, "startTime", () => probe.begin(key));
      whenSet(block, "endTime", () => probe.end(key));
    },
  }).enable();
  process.on("exit", (status) => {
    const tests = blocks.flatMap((block, index) => {
      if (!isOutermost(block)) return [];
      return { key: String(index), titles: around(block).map((each) => each.name), verdict: verdictOf(block) };
    });
    const hasHookFailed = blocks.some((block) => block.constructor.name === "TestHook" && block.error);
    const isUnowned = status !== 0 && !tests.some((test) => test.verdict === "failed");
    probe.finish({ tests, broken: hasHookFailed || isUnowned });
  });
};
