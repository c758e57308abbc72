// The frame: which view a URL names, the header, and the keys.
import { consoleView } from "./console.js";
import { load } from "./data.js";
import { el, fill, href, number } from "./dom.js";
import { entityView } from "./entity.js";
import { factView } from "./fact.js";
import { mapView } from "./map.js";
import { heading } from "./parts.js";
import { ledgerView, recordView } from "./records.js";
import { contradictionsView, rulesView } from "./rules.js";
import { searchView } from "./search.js";
import { trendView } from "./trend.js";

// A view takes `{ key, parameters, summary }` and gives `{ title, content }`. It may add `shown`,
// which is called once the content is in the page and may return a function that cleans up.
const VIEWS = new Map([
  ["map", mapView],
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

function header(summary) {
  const links = SECTIONS.map(([label, url, kind]) => {
    const count = summary.records[kind] > 0 && el(`span.count.${kind}`, null, number(summary.records[kind]));
    return el("a", { href: url, "aria-current": (location.hash || href("map")).startsWith(url) && "page" }, label, count);
  });
  fill(document.getElementById("sections"), links);
  fill(document.getElementById("repository"), summary.name);
}

async function wanted() {
  const [, name, key, query] = location.hash.match(/^#?\/?([^/?]*)\/?([^?]*)\??(.*)/s);
  const parameters = new URLSearchParams(query);
  if (document.activeElement !== search) search.value = parameters.get("q") ?? "";
  try {
    const summary = await load("summary");
    header(summary);
    const view = VIEWS.get(name || "map");
    if (!view) throw new Error("The explorer has no such view.");
    const page = await view({ key: decodeURIComponent(key), parameters, summary });
    return { ...page, title: `${page.title} · ${summary.name}` };
  } catch (error) {
    return { title: "Nothing to show", content: [heading("", "Nothing to show"), el("p.error", { role: "alert" }, error.message)] };
  }
}

async function show() {
  const mine = ++turn;
  main.setAttribute("aria-busy", "true");
  const page = await wanted();
  if (mine !== turn) return;
  cleanUp?.();
  document.title = page.title;
  fill(main, page.content);
  cleanUp = page.shown?.();
  scrollTo(0, 0);
  if (document.activeElement !== search) main.focus({ preventScroll: true });
  main.setAttribute("aria-busy", "false");
}

/** A whole search is one step of the browser's history. */
function find() {
  clearTimeout(typing);
  const url = href("search", "", { q: search.value });
  history[location.hash.startsWith(href("search")) ? "replaceState" : "pushState"](null, "", url);
  return show();
}

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(find, 180);
});
search.addEventListener("keydown", async (event) => {
  if (event.key === "Escape") main.focus();
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  await find();
  main.querySelector("a")?.focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, textarea")) return;
  event.preventDefault();
  search.focus();
  search.select();
});
addEventListener("hashchange", show);
show();
