// What a process reads and starts, and the text that stands in for an emptied function's file.
"use strict";
const childProcess = require("node:child_process");
const fs = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const threads = require("node:worker_threads");
const plan = require("./plan.json");

const { writeFileSync } = fs;
const RUNS_NO_PROJECT_CODE = /^git( [^&|;]*)?$|node_modules[\\/]@?esbuild[\\/]/;
const seen = { opened: new Set(), spawns: false };
let isEmptying = false;

/** The tree's name for a path or a file URL, or "" for anything else. */
function inTree(file) {
  const text = file?.href ?? file;
  if (typeof text !== "string") return "";
  try {
    const full = text.startsWith("file:") ? fileURLToPath(text) : text;
    const parts = path.relative(plan.root, full).split(path.sep);
    return parts[0] === ".." || parts.includes("node_modules") ? "" : parts.join("/");
  } catch {
    return "";
  }
}

/** Show a function's arguments to `before`, which may change them. */
function intercept(owner, name, before) {
  owner[name] = new Proxy(owner[name], {
    apply(original, self, given) {
      before(given);
      try {
        return Reflect.apply(original, self, given);
      } catch (error) {
        const isOwn = (line) => line.includes(__filename);
        if (error?.stack) error.stack = error.stack.split("\n").filter((line) => !isOwn(line)).join("\n");
        throw error;
      }
    },
  });
}

function noteOpened([file]) {
  if (plan.traces) seen.opened.add(inTree(file));
}

function noteRead(given) {
  noteOpened(given);
  if (isEmptying && inTree(given[0]) === plan.emptied) {
    given[0] = path.join(__dirname, "emptied.txt");
    writeFileSync(path.join(__dirname, "was-emptied"), "");
  }
}

function noteStarted([command]) {
  seen.spawns ||= !RUNS_NO_PROJECT_CODE.test(command?.file ?? command);
}

/** To be called before the runner loads, since it may keep its own copy of `fs`. */
function watch() {
  for (const name of ["readFileSync", "readFile"]) intercept(fs, name, noteRead);
  for (const name of ["openSync", "open", "createReadStream", "copyFileSync"]) intercept(fs, name, noteOpened);
  intercept(fs.promises, "readFile", noteRead);
  for (const name of ["open", "copyFile"]) intercept(fs.promises, name, noteOpened);
  for (const name of ["spawnSync", "execSync", "execFileSync"]) intercept(childProcess, name, noteStarted);
  intercept(childProcess.ChildProcess.prototype, "spawn", noteStarted);
  threads.Worker = new Proxy(threads.Worker, {
    construct(original, given, target) {
      noteStarted(given);
      return Reflect.construct(original, given, target);
    },
  });
  syncBuiltinESMExports();
}

/** Only for a process that loads tests: a formatter or a compiler could write the text back. */
function startEmptying() {
  isEmptying = Boolean(plan.emptied);
}

/** What was seen since the last call. */
function takeSeen() {
  const taken = { opened: [...seen.opened].filter(Boolean), spawns: seen.spawns };
  seen.opened.clear();
  seen.spawns = false;
  return taken;
}

module.exports = { inTree, startEmptying, takeSeen, watch };
