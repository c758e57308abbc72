// Search. Names are matched in the page, so it works in an export too; a server adds ranked facts.
import { isExport, load } from "./data.js";
import { el, number } from "./dom.js";
import { empty, entityLink, factRow, heading, list, quiet, recordRow, section } from "./parts.js";

let index;

/** Lower is better: the whole last part of a name, then its start, then any of it, then the path. */
function rank(name, words) {
  const last = name.includes("::") ? name.split(/::|\./).pop() : name.replace(/\/$/, "").split("/").pop();
  const bare = last.replaceAll(/[_-]/g, "");
  const asked = words.join("").replaceAll(/[_-]/g, "");
  if (bare === asked || name === words[0]) return 0;
  if (bare.startsWith(asked)) return 1;
  return words.every((word) => last.includes(word)) ? 2 : 3;
}

export async function searchView({ parameters, summary }) {
  const text = parameters.get("q") ?? "";
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (!words.length) return { title: "Search", content: heading("", "Search", "Type part of a name, or some words.") };
  if (index?.events !== summary.events) index = { ...(await load("names")), events: summary.events };
  const holdsAll = (name) => words.every((word) => name.includes(word));
  const entities = index.entities
    .map(([name, kind]) => ({ name, kind, lower: name.toLowerCase() }))
    .filter((entity) => holdsAll(entity.lower))
    .map((entity) => ({ ...entity, rank: rank(entity.lower, words) }))
    .sort((a, b) => a.rank - b.rank || a.name.length - b.name.length);
  const found = isExport ? { facts: [], records: [] } : await load("search", text);
  const titled = index.records.filter((record) => holdsAll(`${record.id} ${record.title}`.toLowerCase()));
  const records = [...new Map([...found.records, ...titled].map((record) => [record.id, record])).values()];
  const entityRow = (entity) => [el("span.grow", null, entityLink(entity.name)), quiet(entity.kind)];
  const parts = [
    entities.length > 0 && section(["Names ", quiet(number(entities.length))], list(entities, entityRow, 10)),
    records.length > 0 && section(["Notes and other records ", quiet(number(records.length))], list(records, recordRow, 10)),
    found.facts.length > 0 &&
      section("Facts", list(found.facts, factRow, 30), found.omitted > 0 && quiet(`and ${number(found.omitted)} more; add a word to narrow them`)),
  ];
  return { title: `${text} – Search`, content: [heading("search", text), parts.some(Boolean) ? parts : empty("Nothing matches.")] };
}
