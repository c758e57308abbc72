// The frame: which view a URL names, the header, and the keys.
import { consoleView } from "./console.js";
import { isExport, load, warnings } from "./data.js";
import { el, fill, href, number } from "./dom.js";
import { entityView } from "./entity.js";
import { factView } from "./fact.js";
import { mapView, reviewView } from "./map.js";
import { failure, heading } from "./parts.js";
import { ledgerView, recordView } from "./records.js";
import { routesView } from "./routes.js";
import { contradictionsView, rulesView } from "./rules.js";
import { searchView } from "./search.js";
import { trendView } from "./trend.js";
import { enter, leave, noteLink, restore } from "./visit.js";

// A view takes `{ key, parameters, summary }` and gives `{ title, content }`. It may add `shown`,
// which is called once the content is in the page and may return a function that cleans up, and
// `rest`, which fills in what is costly to find once the person has stayed a moment.
const VIEWS = new Map([
  ["map", mapView],
  ["review", reviewView],
  ["routes", routesView],
  ["search", searchView],
  ["entity", entityView],
  ["fact", factView],
  ["record", recordView],
  ["records", ledgerView],
  ["contradictions", contradictionsView],
  ["rules", rulesView],
  ["trend", trendView],
  ["sparql", consoleView],
]);
// Label, URL, and the kind of record that it counts.
const SECTIONS = [
  ["Map", href("map")],
  ["Review", href("review")],
  ["Routes", href("routes")],
  ["Contradictions", href("contradictions"), "contradiction"],
  ["Rules", href("rules"), "rule"],
  ["Notes", href("records", "note"), "note"],
  ["Dead ends", href("records", "dead_end"), "dead_end"],
  ["Tasks", href("records", "task"), "task"],
  ["Trend", href("trend")],
  ["SPARQL", href("sparql")],
];

const [main, search] = ["view", "search"].map((id) => document.getElementById(id));
let turn = 0;
let cleanUp;
let typing;
let lingering;

function header(summary) {
  const absent = { Review: isExport, Routes: !summary.has_routes };
  const counts = { ...summary.records, contradiction: summary.records.contradiction + summary.refuted };
  const links = SECTIONS.filter(([label]) => !absent[label]).map(([label, url, kind]) => {
    const count = counts[kind] > 0 && el(`span.count.${kind}`, null, number(counts[kind]));
    return el("a", { href: url, "aria-current": (location.hash || href("map")).startsWith(url) && "page" }, label, count);
  });
  fill(document.getElementById("sections"), links);
  fill(document.getElementById("repository"), summary.name);
}

async function wanted(isTyped) {
  const [, name, key, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s);
  const parameters = new URLSearchParams(query);
  if (!isTyped) search.value = parameters.get("q") ?? "";
  try {
    const summary = await load("summary");
    header(summary);
    const view = VIEWS.get(name || "map");
    if (!view) throw new Error("The explorer has no such view.");
    const page = await view({ key: decodeURIComponent(key), parameters, summary });
    return { ...page, title: `${page.title} · ${summary.name}` };
  } catch (error) {
    return { title: "Nothing to show", content: [heading("", "Nothing to show"), failure(error)] };
  }
}

async function show({ isTyped = false } = {}) {
  const mine = ++turn;
  clearTimeout(typing);
  clearTimeout(lingering);
  warnings.clear();
  if (main.getAttribute("aria-busy") === "false") leave(main);
  const isReturn = enter();
  main.setAttribute("aria-busy", "true");
  const page = await wanted(isTyped);
  if (isReturn) await page.rest?.(); // the place to return to may lie in it
  if (mine !== turn) return;
  cleanUp?.();
  document.title = page.title;
  fill(document.getElementById("warnings"), [...warnings].map((text) => el("p", null, text)));
  fill(main, page.content);
  cleanUp = page.shown?.();
  restore(main, document.activeElement !== search);
  if (page.rest && !isReturn) lingering = setTimeout(page.rest, 400);
  main.setAttribute("aria-busy", "false");
  return page;
}

/** A whole search is one step of the browser's history. */
function find() {
  const url = href("search", "", { q: search.value });
  history[location.hash.startsWith(href("search")) ? "replaceState" : "pushState"](null, "", url);
  return show({ isTyped: true });
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(find, 180);
});
search.addEventListener("keydown", async (event) => {
  if (event.key === "Escape") main.focus();
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  const page = await find();
  if (!page) return;
  if (!main.querySelector("a")) {
    clearTimeout(lingering);
    await page.rest?.();
  }
  if (document.activeElement === search && location.hash === href("search", "", { q: search.value })) main.querySelector("a")?.focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
  event.preventDefault();
  search.focus();
  search.select();
});
main.addEventListener("click", (event) => noteLink(main, event));
// A link to the page that is open changes no URL, and is how a person asks for it anew.
document.querySelector("header").addEventListener("click", (event) => event.target.closest("a")?.href === location.href && show());
history.scrollRestoration = "manual";
addEventListener("pagehide", () => main.getAttribute("aria-busy") === "false" && leave(main));
addEventListener("hashchange", () => show());
show();
