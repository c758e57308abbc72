// The review of the working tree, laid over the map.
import { counted, el, href, number } from "./dom.js";
import { list, quiet, section, tag } from "./parts.js";

const isWithin = (path, name) => (name.endsWith("/") ? path.startsWith(name) : path === name);

/** The level, with each box's count of changed files and of faults, and a box for each deleted file. */
export function reviewed(level, review) {
  const count = (paths, node) => paths.filter((path) => isWithin(path, node.name)).length;
  const hasBox = (path) => level.nodes.some((node) => isWithin(path, node.name));
  const gone = review.deleted
    .filter((path) => path.startsWith(level.place) && Object.hasOwn(review.pages, path) && !hasBox(path))
    .map((name) => ({ name, label: name.slice(level.place.length), kind: "file", deleted: true, validated: 0, unverified: 0, contradicted: 0 }));
  const nodes = [...level.nodes, ...gone].map((node) => ({ ...node, changed: count(review.changed, node), faults: count(review.faults, node) }));
  return { ...level, nodes };
}

/** Empty for a box that the change leaves alone. */
export function changeOf({ kind, changed, faults, deleted }) {
  if (faults) return `✗ ${counted(faults, "fault")}`;
  if (!changed) return "";
  if (deleted) return "● deleted";
  return kind === "folder" ? `● ${changed} changed` : "● changed";
}

export function sinceField(since) {
  function keydown({ key, target }) {
    if (key === "Enter") location.assign(href("review", "", { since: target.value.trim() }));
  }
  return el("label.controls", null, "Since", el("input.grow", { value: since, placeholder: "HEAD, main, HEAD~3…", spellcheck: "false", keydown }));
}

export function findings({ sections, changed, deleted, pages }) {
  const linked = (word) => (Object.hasOwn(pages, word) ? el("a", { href: href("entity", pages[word]) }, word) : word);
  const lineRow = (words) => el("span.grow.finding", null, words.map(linked));
  const fileRow = (path) => el("span.grow.finding", null, linked(path), " ", deleted.includes(path) && tag("deleted"));
  return [
    sections.map(({ title, lines }) => section([title, " ", lines.length > 8 && quiet(number(lines.length))], list(lines, lineRow, 8))),
    changed.length > 0 && section("Changed", list(changed, fileRow, 8)),
  ];
}
