// From V8's counts in a script as it ran to counts in the tree's files, through its source map.
"use strict";
const { readFileSync, statSync } = require("node:fs");
const path = require("node:path");
const plan = require("./plan.json");
const { inTree } = require("./watching.js");

// Vitest, and Jest before 30, put these before a module's first line. No source map allows for them.
const WRAPPER = /^'use strict';async \([^)]*\)=>\{\{|^\(\{"Object\.<anonymous>":function\([^)]*\)\{/;
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

const fullPath = (name) => path.join(plan.root, name);
const linesOf = (text) => text.replace(/^\uFEFF/, "").split(/\r?\n/);
const textOf = (name) => readFileSync(fullPath(name), "utf8");

function numbersIn(segment) {
  const numbers = [];
  let value = 0;
  let shift = 0;
  for (const letter of segment) {
    const digit = DIGITS.indexOf(letter);
    value += (digit & 31) << shift;
    shift += 5;
    if (digit < 32) {
      numbers.push(value & 1 ? -(value >> 1) : value >> 1);
      value = shift = 0;
    }
  }
  return numbers;
}

function mapOf(name, code) {
  const url = [...code.matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].at(-1)?.[1];
  if (!url) return undefined;
  const folder = path.dirname(fullPath(name));
  if (url.startsWith("data:")) return { ...JSON.parse(Buffer.from(url.split(",")[1], "base64")), folder };
  const file = path.resolve(folder, decodeURIComponent(url));
  return { ...JSON.parse(readFileSync(file, "utf8")), folder: path.dirname(file) };
}

/** A script of the tree. Each of its points ties an offset in the code to a place in a file. */
class Script {
  points = [];
  files = [];
  outdated = []; // files that were edited after this script was compiled from them

  constructor(name, code) {
    this.name = name;
    this.length = code.length;
    const start = WRAPPER.exec(code)?.[0].length ?? 0;
    const starts = [start, ...Array.from(code.matchAll(/\n/g), (found) => found.index + 1)];
    try {
      const map = mapOf(name, code);
      if (map) this.#readMap(map, starts);
      else this.#readPlain(linesOf(code.slice(start)), starts);
    } catch {
      this.points = []; // so its tests rest on the whole file
    }
    this.inFileOrder = [...this.points].sort((a, b) => a.line - b.line || a.column - b.column);
  }

  /** Stripping types keeps every column. Code that was changed otherwise, with no map, gets no points. */
  #readPlain(lines, starts) {
    const own = linesOf(textOf(this.name).trimEnd());
    if (own.slice(0, -1).some((line, index) => line.length !== lines[index].length)) return;
    this.files = [this.name];
    own.forEach((text, index) => {
      for (const { index: column } of text.matchAll(/[\w$]+|\S/g)) {
        this.points.push({ offset: starts[index] + column, file: this.name, line: index + 1, column });
      }
    });
  }

  #readMap(map, starts) {
    const files = map.sources.map((source, index) => this.#fileFor(map, source, index));
    this.files = files.filter(Boolean);
    let [source, line, column] = [0, 1, 0];
    map.mappings.split(";").forEach((segments, index) => {
      let offset = starts[index];
      for (const numbers of segments.split(",").filter(Boolean).map(numbersIn)) {
        offset += numbers[0];
        if (numbers.length < 4) continue;
        [source, line, column] = [source + numbers[1], line + numbers[2], column + numbers[3]];
        if (files[source]) this.points.push({ offset, file: files[source], line, column });
      }
    });
  }

  /** "" unless the map is of the file's present text. */
  #fileFor(map, source, index) {
    const name = inTree(source.startsWith("file:") ? source : path.resolve(map.folder, map.sourceRoot ?? "", source));
    if (!name) return "";
    const content = map.sourcesContent?.[index];
    const isCurrent = content
      ? linesOf(content).join("\n") === linesOf(textOf(name)).join("\n")
      : statSync(fullPath(name)).mtimeMs <= statSync(fullPath(this.name)).mtimeMs;
    if (!isCurrent && name !== this.name) this.outdated.push(name);
    return isCurrent ? name : "";
  }

  #firstPointIn({ startOffset, endOffset }) {
    let [low, high] = [0, this.points.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.points[middle].offset < startOffset) low = middle + 1;
      else high = middle;
    }
    return this.points[low]?.offset < endOffset ? this.points[low] : undefined;
  }

  /** Vitest's wrapper is a function, which starts before the module's first point and ends after its last. */
  isTopLevel({ functionName, ranges: [{ startOffset, endOffset }] }) {
    const isWrapper = functionName === "" || functionName === "Object.<anonymous>";
    return isWrapper && startOffset <= "({'Object.<anonymous>':".length && endOffset >= this.length - 3;
  }

  /** For each file, the fields of a `Counts`. V8 lists functions and blocks from the outside in. */
  countsOf(functions) {
    const times = new Uint32Array(this.length);
    const byFile = new Map(this.files.map((file) => [file, { path: file, steps: [], entries: [] }]));
    for (const each of functions) {
      for (const { startOffset, endOffset, count } of each.ranges) {
        times.fill(each.isBlockCoverage ? count : 0, startOffset, endOffset);
      }
      const ran = !this.isTopLevel(each) && each.ranges.some((range) => range.count);
      const start = ran && this.#firstPointIn(each.ranges[0]);
      if (start) byFile.get(start.file).entries.push([start.line, each.ranges[0].count, start.column]);
    }
    for (const { offset, file, line, column } of this.inFileOrder) {
      const { steps } = byFile.get(file);
      if (times[offset] !== (steps.at(-1)?.[2] ?? 0)) steps.push([line, column, times[offset] ?? 0]);
    }
    return [...byFile.values()];
  }
}

module.exports = { Script };
