// The validated share over time.
import { load } from "./data.js";
import { el, number, svg, when } from "./dom.js";
import { STATUSES, code, empty, heading, mark, quiet, section, share, table, total } from "./parts.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [280, 48, 12, 250];

function chart(points) {
  const width = Math.min(1000, innerWidth - 70); // about its width in pixels, so that its text is not shrunk
  const percent = (point) => (total(point) ? (100 * point.validated) / total(point) : 0);
  const ceiling = [1, 2, 4, 10, 20, 40, 60, 100].find((limit) => limit >= Math.max(...points.map(percent)));
  const [start, end] = [points[0], points.at(-1)].map((point) => Date.parse(point.at));
  // The last value stays true until now, so it gets a stretch of its own.
  const x = (point) => LEFT + (end > start ? (Date.parse(point.at) - start) / (end - start) : 0) * (width - LEFT - 40);
  const y = (value) => BOTTOM - (value / ceiling) * (BOTTOM - TOP);
  const line = `M${LEFT} ${y(percent(points[0]))}${points.map((point) => `H${x(point)}V${y(percent(point))}`).join("")}H${width}`;
  const grid = [0, 1, 2, 3, 4].map((step) => (ceiling * step) / 4).map((value) => [
    svg("path", { class: "grid", d: `M${LEFT} ${y(value)}H${width}` }),
    svg("text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, `${value}%`),
  ]);
  return svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${HEIGHT}`, role: "img", "aria-label": "The validated share over time; the table below has the values." },
    grid,
    svg("path", { class: "area", d: `${line}V${BOTTOM}H${LEFT}Z` }),
    svg("path", { class: "line", d: line }),
    svg("text", { x: LEFT, y: HEIGHT - 6 }, when(start)),
    svg("text", { x: width, y: HEIGHT - 6, "text-anchor": "end" }, when(end)),
  );
}

export async function trendView({ summary }) {
  const { points } = await load("trend");
  const figure = (status) =>
    el("div.card.figure", null, el("h2", null, mark(status), ` ${status}`), el("strong", null, number(summary[status])));
  const cells = (point) => [when(point.at), share(point), ...STATUSES.map((status) => number(point[status])), quiet(point.seq)];
  const content = [
    heading("", `${share(summary)} validated`, "Seeing a fact in the code never validates it. Tests, CI, docs and people do."),
    el("div.figures", null, STATUSES.map(figure)),
    !summary.validated && empty("Run your tests through kg to validate facts: ", code("kg run --coverage -- pytest")),
    points.length > 0 && [
      section("Validated share over time", el("div.card", null, chart(points))),
      section("Changes", table(["When", "Share", "Validated", "Unverified", "Contradicted", "Event"], points.toReversed(), cells, 10)),
    ],
  ];
  return { title: "Trend", content };
}
