// The SPARQL console.
import { isExport, load, request } from "./data.js";
import { counted, el, fill, href } from "./dom.js";
import { code, empty, failure, heading, quiet, table } from "./parts.js";
import { recall, remember } from "./visit.js";

const FIRST = "SELECT ?verb (COUNT(*) AS ?facts)\nWHERE { ?fact a wm:Fact ; rdf:predicate ?verb }\nGROUP BY ?verb\nORDER BY DESC(?facts)";

function cell(term, repository, prefixes) {
  if (!term) return "";
  const value = typeof term.value === "string" ? term.value : JSON.stringify(term.value);
  if (term.type !== "uri") return value;
  if (value.startsWith("pkg:")) return el("a.name", { href: href("entity", value) }, value);
  const own = value.startsWith(repository) && value.slice(repository.length).match(/^#(entity|fact|record)\/(.*)/);
  if (own) {
    const key = new URLSearchParams(`key=${own[2]}`).get("key");
    return el("a.name", { href: href(own[1], key) }, key);
  }
  const [prefix, namespace] = Object.entries(prefixes).find(([, known]) => value.startsWith(known)) ?? [];
  return prefix ? `${prefix}:${value.slice(namespace.length)}` : value;
}

/** SPARQL's JSON results, or Turtle as `text`. */
async function answer(query, bind) {
  const body = new URLSearchParams({ query });
  for (const pair of bind.split(/\s+(?=\w+=)/)) if (pair.trim()) body.append("bind", pair.trim());
  const headers = { Accept: "application/sparql-results+json, text/turtle" };
  const response = await request("sparql", { method: "POST", body, headers });
  return response.headers.get("Content-Type").includes("json") ? response.json() : { text: await response.text() };
}

function rows({ head, results, boolean, text }, show) {
  if (!results) return el("pre.card", null, text ?? String(boolean));
  const cells = (row) => head.vars.map((name) => show(Object.hasOwn(row, name) && row[name]));
  return [el("p.quiet", null, counted(results.bindings.length, "row")), table(head.vars, results.bindings, cells)];
}

export async function consoleView({ key, parameters, summary }) {
  const { queries, prefixes } = await load("queries");
  const named = queries.find((query) => query.name === key);
  const editor = el("textarea", { "aria-label": "Query", spellcheck: "false", rows: 15 });
  editor.value = recall("query") ?? parameters.get("query") ?? named?.text ?? FIRST;
  const variable = named?.usage.match(/^Bind (\w+)/)?.[1];
  const bind = el("input.grow", { "aria-label": "Bindings", placeholder: `Bindings, such as ${variable ?? "name"}=…`, value: recall("bind") ?? parameters.get("bind") });
  const shown = (found) => rows(found, (term) => cell(term, summary.repository, prefixes));
  const output = el("div.output", { "aria-live": "polite" }, recall("answer") && shown(recall("answer")));
  const button = el("button.primary", { click: run, disabled: isExport }, "Run");

  async function run() {
    if (isExport || button.ariaDisabled) return;
    const isNamed = editor.value === named?.text;
    history.replaceState(history.state, "", href("sparql", isNamed ? key : "", { query: !isNamed && editor.value, bind: bind.value }));
    button.ariaDisabled = "true"; // a disabled button would lose the focus
    fill(output, quiet("Running…"));
    remember("answer", undefined);
    try {
      const found = await answer(editor.value, bind.value);
      if (output.isConnected) fill(output, shown(remember("answer", found)));
    } catch (error) {
      fill(output, failure(error));
    }
    button.ariaDisabled = null;
  }

  function input() {
    remember("query", editor.value);
    remember("bind", bind.value);
  }

  function keydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey || event.target === bind)) run();
  }

  const example = (query) =>
    el("a", { href: href("sparql", query.name), "aria-current": query === named && "page" }, el("strong", null, query.name), quiet(query.question));
  const content = [
    heading("", "SPARQL", `Read-only. These prefixes are declared: ${Object.keys(prefixes).join(", ")}.`),
    el(
      "div.console",
      null,
      el("nav.examples", { "aria-label": "Named queries" }, queries.map(example)),
      el(
        "div",
        { keydown, input },
        editor,
        el("p.controls", null, bind, quiet("Ctrl+Enter"), button),
        isExport && empty("An export has no query engine. Run these with ", code("kg serve"), " or ", code("kg sparql"), "."),
        output,
      ),
    ),
  ];
  return { title: "SPARQL", content };
}
