// The map: a drawing of one folder or file, and beside it the same as a list, for the keyboard.
import { isExport, load } from "./data.js";
import { counted, el, fill, href, number } from "./dom.js";
import { draw } from "./drawing.js";
import { failureNotice } from "./failures.js";
import { bar, code, empty, legend, list, mark, proof, quiet, section, share, statusOf, tag, total, trail } from "./parts.js";
import { changeOf, findings, reviewed, sinceField } from "./review.js";

const isFile = (level) => level.place !== "" && !level.place.endsWith("/");

function row(counts, label, attributes, remark) {
  const name = el("span.grow.name", { title: label }, label);
  return el("a.place", attributes, mark(statusOf(counts)), name, remark, quiet(number(total(counts))), bar(counts));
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

/** The drawing of a level, with a panel beside it. `panel` gets what makes a row pick out its box. */
function mapPage(level, steps, linkTo, panel) {
  const canvas = el("div.canvas", { role: "img", "aria-label": "The map. The list beside it has the same places." });
  const note = el("span.grow");
  let drawn;
  const pointing = (name) => {
    const [enter, leave] = [() => drawn?.focus(name), () => drawn?.focus()];
    return { mouseenter: enter, focus: enter, mouseleave: leave, blur: leave };
  };
  const footer = el("p.caption", null, note, el("button", { click: () => drawn.fit() }, "Fit"));
  const nothing = isFile(level) ? empty("This file defines no symbol.") : empty("Nothing is scanned yet. Run ", code("kg build"), ".");
  const stage = el("div.stage", null, steps, level.nodes.length ? [canvas, footer] : nothing);

  function shown() {
    if (!level.nodes.length) return undefined;
    let width;
    function drawToWidth() {
      if (width === innerWidth) return;
      width = innerWidth;
      drawn?.close();
      drawn = draw(canvas, level, (node) => location.assign(linkTo(node)));
      fill(note, caption(level, drawn));
    }
    drawToWidth();
    addEventListener("resize", drawToWidth);
    return () => {
      removeEventListener("resize", drawToWidth);
      drawn.close();
    };
  }

  return { content: el("div.map", null, stage, el("aside", null, panel(pointing))), shown };
}

export async function mapView({ key, summary }) {
  const [level, failures] = await Promise.all([load("map", key), load("failures")]);
  const linkTo = (node) => href(node.kind === "symbol" ? "entity" : "map", node.name);
  const nodes = isFile(level) ? level.nodes : level.nodes.toSorted((a, b) => b.contradicted - a.contradicted || total(b) - total(a));
  const remark = (node) => (node.deleted ? tag("deleted") : proof(level.proofs[node.name]));
  const elsewhere = key ? 0 : total(summary) - total(level);
  const panel = (pointing) => [
    el("h1.name", null, level.place.match(/[^/]+\/?$/)?.[0] ?? summary.name),
    el("p.details", null, !isFile(level) && `${counted(level.files, "file")} · `, `${counted(total(level), "fact")} · ${share(level)} validated`),
    bar(level),
    legend(level),
    elsewhere > 0 && el("p.quiet", null, `The model has ${counted(elsewhere, "more fact")}, about no file.`),
    failureNotice(failures, level.place, key ? 0 : summary.refuted),
    isFile(level) && el("p", null, el("a", { href: href("entity", level.place) }, "All facts about this file")),
    nodes.length > 0 &&
      section(
        isFile(level) ? "Symbols" : "Inside",
        list(nodes, (node) => row(node, node.label, { href: linkTo(node), ...pointing(node.name) }, remark(node)), 40),
      ),
    outside("Needs", level.needs),
    outside("Needed by", level.needed_by),
  ];
  return { title: level.place || "Map", ...mapPage(level, trail(summary.name, level.place), linkTo, panel) };
}

export async function reviewView({ key, parameters, summary }) {
  if (isExport) throw new Error("An export has no working tree to review. Use `kg serve` or `kg review`.");
  const since = { since: parameters.get("since") };
  const review = await load("review", since.since ?? "");
  const level = reviewed(await load("map", key), review);
  const linkTo = (node) => (node.kind === "folder" ? href("review", node.name, since) : href("entity", node.name));
  const touched = level.nodes.filter(changeOf);
  const place = (node, pointing) =>
    el("a.place", { href: linkTo(node), ...pointing(node.name) }, el("span.grow.name", null, node.label), quiet(changeOf(node)));
  const panel = (pointing) => [
    el("h1", null, "Review"),
    sinceField(since.since),
    el("p", null, review.summary),
    touched.length > 0 && section("Here", list(touched, (node) => place(node, pointing))),
    findings(review),
  ];
  const steps = trail(summary.name, level.place, (folder) => href("review", folder, since));
  return { title: "Review", ...mapPage(level, steps, linkTo, panel) };
}
