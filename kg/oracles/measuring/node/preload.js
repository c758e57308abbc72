// Loaded into every Node process of a measured command. It acts only in those of the plan's runner.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const { isMainThread } = require("node:worker_threads");

const RUNNERS = { vitest: "./vitest.js", jest: "./jest.js", "node --test": "./node_test.js" };

// A test's own subprocesses keep NODE_OPTIONS, and lose this variable.
if (process.env.KG_PROBE === __dirname && fs.existsSync(path.join(__dirname, "plan.json"))) {
  const program = isMainThread ? path.basename(process.argv[1] ?? "").replace(/\.[cm]?js$/, "") : "";
  require(RUNNERS[require("./plan.json").runner]).install(program);
}
