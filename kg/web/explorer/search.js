// Search. Names are matched in the page, so it works in an export too; a server adds ranked code and facts.
import { isExport, load } from "./data.js";
import { el, href, number } from "./dom.js";
import { empty, entityLink, factRow, filling, heading, list, quiet, recordRow, section } from "./parts.js";

let index;

const lastPart = (name) => (name.includes("::") ? name.split(/::|\./).pop() : name.replace(/\/$/, "").split("/").pop());

/** Whether a name is one written as code imports it, such as `pkg.mod.name`, which leaves out `src/` and `.py`. */
function isImportedAs(name, parts) {
  const own = name.split(/[./:]+/);
  return parts.length > 1 && [lastPart(name), lastPart(name).replace(/\.\w+$/, "")].includes(parts.at(-1)) && parts.every((part) => own.includes(part));
}

/** The words of a search, less what surrounds a name in code or in a message: `@a.b(c)`, `def b`, `a.py:4`. */
function wordsOf(text) {
  const around = /^(?:(?:async|await|class|def|fn|func|function|new)\s+(?=\S))+|^@|(?<=\w)\(.*|(?<=\w)\[.*\]$|(?::\d+)+$/g;
  return text.toLowerCase().replaceAll("`", "").trim().replace(around, "").split(/\s+/).filter(Boolean);
}

/** Lower is better: the whole last part of a name, then its start, then any of it, then the path. */
function rank(name, words) {
  const last = lastPart(name);
  const bare = last.replaceAll(/[_-]/g, "");
  const asked = words.join("").replaceAll(/[_-]/g, "");
  if (bare === asked || name === words[0]) return 0;
  if (bare.startsWith(asked)) return 1;
  return words.every((word) => last.includes(word)) ? 2 : 3;
}

function namesWith(words) {
  const parts = words.length === 1 ? words[0].split(/[.:#\\]+|->/) : [];
  const all = index.entities.map(([name, kind]) => ({ name, kind, lower: name.toLowerCase() }));
  const found = all
    .filter(({ lower }) => words.every((word) => lower.includes(word)) || (lower.includes(parts.at(-1)) && isImportedAs(lower, parts)))
    .map((entity) => ({ ...entity, rank: isImportedAs(entity.lower, parts) ? 0 : rank(entity.lower, words) }))
    .sort((a, b) => a.rank - b.rank || a.name.length - b.name.length);
  // In `self.save` or `ctx.invoke` only the last part is a name that the model knows.
  return found.length || parts.length < 2 ? found : all.filter(({ lower }) => lower.includes("::") && lastPart(lower) === parts.at(-1));
}

function codeRow({ name, why, symbols }) {
  const link = (symbol) => [" ", el("a.name", { href: href("entity", symbol) }, symbol.slice(name.length + 2))];
  return el("span.grow", null, entityLink(name), " ", quiet(why), el("div.best", null, symbols.map(link)));
}

export async function searchView({ parameters, summary }) {
  const text = parameters.get("q") ?? "";
  const words = wordsOf(text);
  if (!words.length) return { title: "Search", content: heading("", "Search", "Type part of a name, or some words.") };
  if (index?.events !== summary.events) index = { ...(await load("names")), events: summary.events };
  const holdsAll = (name) => words.every((word) => name.includes(word));
  const entities = namesWith(words);
  const titled = index.records.filter((record) => holdsAll(`${record.id} ${record.title}`.toLowerCase()));
  const entityRow = (entity) => [el("span.grow", null, entityLink(entity.name)), quiet(entity.kind)];
  const named = [
    entities.length > 0 && section(["Names ", quiet(number(entities.length))], list(entities, entityRow, 10)),
    titled.length > 0 && section(["Notes and other records ", quiet(number(titled.length))], list(titled, recordRow, 10)),
  ];
  const nothing = !named.some(Boolean) && empty(isExport ? "No name or record matches. An export cannot search the code's text." : "Nothing matches.");
  const ranked = el("div", null, isExport ? nothing : quiet("Looking for code and facts…"));

  async function findRanked() {
    const { code, weak, facts, records, omitted } = await load("search", text);
    const others = records.filter((record) => !titled.some(({ id }) => id === record.id));
    const found = [
      code.length > 0 && section(["Code ", weak && quiet("little matches, so these are guesses")], list(code, codeRow, 10)),
      others.length > 0 && section("Related records", list(others, recordRow, 10)),
      facts.length > 0 && section("Facts", list(facts, factRow, 30), omitted > 0 && quiet(`and ${number(omitted)} more; add a word to narrow them`)),
    ];
    return found.some(Boolean) ? found : nothing;
  }

  return { title: `${text} – Search`, content: [heading("search", text), named, ranked], rest: isExport ? undefined : filling(ranked, findRanked) };
}
