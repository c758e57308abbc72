// One level of the map, drawn with Cytoscape.js.
import { counted, number } from "./dom.js";
import { BOX, arrange } from "./layout.js";
import { MARKS, share, statusOf, total } from "./parts.js";
import { changeOf } from "./review.js";

const LABEL_CHARS = 19;

function label(box) {
  const letters = [...box.label];
  const name = letters.length > LABEL_CHARS ? [...letters.slice(0, 8), "…", ...letters.slice(-10)].join("") : box.label;
  const status = statusOf(box);
  let standing = `${MARKS[status]} ${box.validated ? `${share(box)} validated` : counted(total(box), "fact")}`;
  if (status === "contradicted") standing = `${MARKS[status]} ${number(box.contradicted)} contradicted`;
  if (!total(box)) standing = "no facts";
  if (box.changed !== undefined) standing = changeOf(box) || "unchanged";
  return `${name}\n${box.deleted ? "deleted" : standing}`;
}

function classOf(box) {
  if (box.changed === undefined) return statusOf(box);
  if (box.faults) return "contradicted";
  return box.changed ? "changed" : "unchanged";
}

/** Cytoscape.js wants each point as a share of the way along the straight line, and a distance from it. */
function controlPoints({ from, to, route }) {
  if (!route.length) return { along: [0.5], aside: [to.out.some((back) => back.to === from) ? 14 : 0] };
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(dx, dy);
  return {
    along: route.map(({ x, y }) => ((x - from.x) * dx + (y - from.y) * dy) / length ** 2),
    aside: route.map(({ x, y }) => ((y - from.y) * dx - (x - from.x) * dy) / length),
  };
}

function styles() {
  const theme = getComputedStyle(document.documentElement);
  const colour = (name) => theme.getPropertyValue(`--${name}`).trim();
  const line = (name) => ({ "line-color": colour(name), "target-arrow-color": colour(name), color: colour(name) });
  const box = (name) => ({ "border-color": colour(name), "background-color": colour(`${name}-soft`) });
  const rules = {
    node: {
      ...BOX,
      ...box("unverified"),
      shape: "round-rectangle",
      "border-width": 1,
      "bounds-expansion": 4,
      label: "data(label)",
      color: colour("ink"),
      "font-family": theme.fontFamily,
      "font-size": 14,
      "line-height": 1.35,
      "text-wrap": "wrap",
      "text-valign": "center",
    },
    "node.file": { shape: "rectangle", "background-color": colour("surface") },
    "node.symbol": { "corner-radius": 25, "background-color": colour("surface") },
    "node.validated": { ...box("validated"), "border-width": 2 },
    "node.contradicted": { ...box("contradicted"), "border-width": 4, "border-style": "double" },
    "node.changed": { "border-color": colour("accent"), "border-width": 3, "background-color": colour("accent-soft") },
    "node.unchanged": { color: colour("quiet"), "border-color": colour("arrow") },
    "node.deleted": { "border-style": "dashed" },
    edge: {
      ...line("arrow"),
      width: "data(width)",
      "curve-style": "unbundled-bezier",
      "edge-distances": "node-position",
      "control-point-weights": "data(along)",
      "control-point-distances": "data(aside)",
      "target-arrow-shape": "triangle",
      "font-size": 12,
      "font-family": theme.fontFamily,
      "text-background-color": colour("surface"),
      "text-background-opacity": 1,
      "text-background-padding": 2,
      events: "no",
    },
    "edge.weak": { display: "none" },
    "edge.near": { ...line("accent"), display: "element", label: "data(label)" },
    "edge.validated": { ...line("validated"), "mid-target-arrow-shape": "circle", "mid-target-arrow-color": colour("validated") },
    "edge.contradicted": { ...line("contradicted"), "line-style": "dashed", label: "data(label)", "z-index": 2 },
    ".far": { opacity: 0.15 },
    "node:active": { "overlay-opacity": 0 },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

/** Returns what was drawn, `focus(name)` to pick out a box with all its arrows, and `close`. */
export function draw(container, level, open) {
  container.style.height = "";
  const { boxes, arrows } = arrange(level, container.clientWidth, container.clientWidth / container.clientHeight);
  // In a narrow window the page scrolls and the drawing does not, so it gets the height that it needs.
  const isNarrow = matchMedia("(max-width: 860px)").matches;
  if (isNarrow) container.style.height = `${Math.max(...boxes.map((box) => box.y)) + 2 * BOX.height}px`;
  const ids = new Map(boxes.map((box, index) => [box.name, `box${index}`]));
  const most = Math.max(2, ...arrows.map(total));
  const nodes = boxes.map((box) => ({
    data: { id: ids.get(box.name), name: box.name, label: label(box) },
    position: { x: box.x, y: box.y },
    classes: [box.kind, classOf(box), box.deleted ? "deleted" : ""],
  }));
  const edgeOf = (arrow) => {
    const status = statusOf(arrow);
    const data = {
      source: ids.get(arrow.source),
      target: ids.get(arrow.target),
      width: 1.2 + (2 * Math.log(total(arrow))) / Math.log(most),
      ...controlPoints(arrow),
      label: status === "unverified" ? number(total(arrow)) : `${MARKS[status]} ${number(arrow[status])}`,
    };
    return { data, classes: [status, arrow.strong ? "strong" : "weak"] };
  };
  // Most arrows show only when a box is pointed at, and styling them all would delay the first picture.
  const waiting = new Set(arrows.filter((arrow) => !arrow.strong));
  const graph = window.cytoscape({
    container,
    elements: { nodes, edges: arrows.filter((arrow) => arrow.strong).map(edgeOf) },
    style: styles(),
    layout: { name: "preset", fit: false },
    userPanningEnabled: !isNarrow,
    minZoom: 0.2,
    maxZoom: 2.5,
    autounselectify: true,
    boxSelectionEnabled: false,
  });

  function fit() {
    graph.resize().fit(undefined, isNarrow ? 8 : 28);
    if (graph.zoom() > 1.15) graph.zoom(1.15).center();
  }

  function focus(name) {
    graph.batch(() => {
      graph.elements().removeClass("near far");
      if (!ids.has(name)) return;
      const own = arrows.filter((arrow) => (arrow.source === name || arrow.target === name) && waiting.delete(arrow));
      graph.add(own.map(edgeOf));
      const near = graph.getElementById(ids.get(name)).closedNeighborhood().addClass("near");
      graph.elements().difference(near).addClass("far");
    });
  }

  function point(name) {
    container.title = name ?? "";
    container.classList.toggle("pointing", Boolean(name));
    focus(name);
  }

  graph.on("mouseover", "node", (event) => point(event.target.data("name")));
  graph.on("mouseout", "node", () => point());
  graph.on("tap", "node", (event) => open(boxes.find((box) => box.name === event.target.data("name"))));
  fit();
  const sizes = new ResizeObserver(fit);
  sizes.observe(container);
  const scheme = matchMedia("(prefers-color-scheme: dark)");
  scheme.onchange = () => graph.style(styles());

  function close() {
    sizes.disconnect();
    scheme.onchange = null;
    graph.destroy();
  }

  return { boxes: boxes.length, arrows: arrows.filter((arrow) => arrow.strong).length, focus, fit, close };
}
