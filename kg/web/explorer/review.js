// The review of the working tree, laid over the map.
import { counted, el, href } from "./dom.js";
import { list, quiet, section } from "./parts.js";

const isWithin = (path, name) => (name.endsWith("/") ? path.startsWith(name) : path === name);

/** The level, with each box's count of changed files and of faults. */
export function reviewed(level, review) {
  const count = (paths, node) => paths.filter((path) => isWithin(path, node.name)).length;
  const nodes = level.nodes.map((node) => ({ ...node, changed: count(review.changed, node), faults: count(review.faults, node) }));
  return { ...level, nodes };
}

/** Empty for a box that the change leaves alone. */
export function changeOf({ kind, changed, faults }) {
  if (faults) return `✗ ${counted(faults, "fault")}`;
  if (!changed) return "";
  return kind === "folder" ? `● ${changed} changed` : "● changed";
}

/** Each word that names a known file becomes a link. */
function linked(line, known) {
  return line.split(/([^\s,()]+)/).map((word) => {
    const path = word.split(":")[0].replace(/\.$/, "");
    return known.has(path) ? el("a", { href: href("entity", path) }, word) : word;
  });
}

export function findings(review) {
  const known = new Set(review.named);
  const row = (line) => el("span.grow.finding", null, linked(line.trim(), known));
  const changed = review.changed.map((path) => (review.deleted.includes(path) ? `${path} (deleted)` : path));
  const parts = [...review.sections, { title: "Changed", lines: changed, total: changed.length }];
  return parts
    .filter(({ lines }) => lines.length)
    .map(({ title, lines, total }) => section(title, list(lines, row, 8), total > lines.length && quiet(`and ${total - lines.length} more`)));
}
