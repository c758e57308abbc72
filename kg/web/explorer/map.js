// The map: a drawing of one folder or file, and beside it the same as a list, for the keyboard.
import { load } from "./data.js";
import { counted, el, fill, href, number } from "./dom.js";
import { draw } from "./drawing.js";
import { bar, code, empty, legend, list, mark, quiet, section, share, statusOf, total, trail } from "./parts.js";

const linkTo = (node) => href(node.kind === "symbol" ? "entity" : "map", node.name);

function row(counts, label, attributes) {
  const name = el("span.grow.name", { title: label }, label);
  return el("a.place", attributes, mark(statusOf(counts)), name, quiet(number(total(counts))), bar(counts));
}

function outside(title, { shown, omitted }) {
  const render = (tie) => row(tie, tie.name, { href: href(tie.on_map ? "map" : "entity", tie.name) });
  return shown.length > 0 && section(title, list(shown, render), omitted > 0 && quiet(`and ${number(omitted)} more`));
}

function caption(level, drawn) {
  const notes = ["An arrow points at what is needed."];
  if (drawn.boxes < level.nodes.length) notes.push(`${drawn.boxes} of ${number(level.nodes.length)} are drawn; the list has all.`);
  if (drawn.arrows < level.edges.length) {
    notes.push(`${drawn.arrows} of ${number(level.edges.length)} arrows show; point at a box for all of its own.`);
  }
  return notes.join(" ");
}

export async function mapView({ key, summary }) {
  const level = await load("map", key);
  const isFile = level.place !== "" && !level.place.endsWith("/");
  const canvas = el("div.canvas", { role: "img", "aria-label": "The map. The list beside it has the same places." });
  const note = el("span.grow");
  let drawn;
  const pointing = (name) => {
    const [enter, leave] = [() => drawn?.focus(name), () => drawn?.focus()];
    return { mouseenter: enter, focus: enter, mouseleave: leave, blur: leave };
  };
  const nodes = isFile ? level.nodes : level.nodes.toSorted((a, b) => b.contradicted - a.contradicted || total(b) - total(a));
  const panel = el(
    "aside",
    null,
    el("h1.name", null, level.place.match(/[^/]+\/?$/)?.[0] ?? summary.name),
    el("p.details", null, !isFile && `${counted(level.files, "file")} · `, `${counted(total(level), "fact")} · ${share(level)} validated`),
    bar(level),
    legend(level),
    isFile && el("p", null, el("a", { href: href("entity", level.place) }, "All facts about this file")),
    nodes.length > 0 &&
      section(isFile ? "Symbols" : "Inside", list(nodes, (node) => row(node, node.label, { href: linkTo(node), ...pointing(node.name) }), 40)),
    outside("Needs", level.needs),
    outside("Needed by", level.needed_by),
  );
  const footer = el("p.caption", null, note, el("button", { click: () => drawn.fit() }, "Fit"));
  const nothing = isFile ? empty("This file defines no symbol.") : empty("Nothing is scanned yet. Run ", code("kg build"), ".");
  const stage = el("div.stage", null, trail(summary.name, level.place), nodes.length ? [canvas, footer] : nothing);

  function shown() {
    if (!nodes.length) return undefined;
    drawn = draw(canvas, level, (node) => location.assign(linkTo(node)));
    fill(note, caption(level, drawn));
    return drawn.close;
  }

  return { title: level.place || "Map", content: el("div.map", null, stage, panel), shown };
}
