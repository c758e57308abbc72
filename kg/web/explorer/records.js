// Notes, dead ends, tasks and any other record. Their declared fields say how to show them.
import { load } from "./data.js";
import { el, href, number, spaced, when } from "./dom.js";
import { badge, belief, code, empty, entityLink, factRow, firstLine, heading, linkedRecords, list, mark, quiet, recordLink, section, tag } from "./parts.js";
import { contradiction } from "./rules.js";

const LEDGERS = {
  dead_end: ["Dead ends", "Routes that were tried and failed, so that nobody tries them again.", "kg dead-end capture"],
  task: ["Tasks", "Units of work, with the reasoning and the changes behind each.", "kg task create"],
  note: ["Notes", "What the code itself does not say.", "kg note"],
};

const row = (record) => [
  record.status && mark(record.status),
  el("span.grow", null, recordLink(record), record.outcome && [el("br"), quiet(record.outcome)]),
  quiet(`${record.id} · ${when(record.at)}`),
];

export async function ledgerView({ key, summary }) {
  const { records } = await load("records", key);
  const [title, purpose, command] = Object.hasOwn(LEDGERS, key) ? LEDGERS[key] : [`${spaced(key).replace(/./, (first) => first.toUpperCase())}s`];
  const byState = Map.groupBy(records, (record) => record.state || (record.status === "stale" ? "withdrawn" : ""));
  const others = Object.keys(summary.records).filter((kind) => !["rule", "contradiction", "thought", key].includes(kind) && !Object.hasOwn(LEDGERS, kind));
  const content = [
    heading("", title, purpose),
    [...byState].map(([state, held]) => (state ? section([spaced(state), " ", quiet(number(held.length))], list(held, row)) : list(held, row, 50))),
    !records.length && empty("None yet.", command && [" ", code(command), " adds one."]),
    others.length > 0 &&
      section("Also recorded", el("p.details", null, others.map((kind) => el("a", { href: href("records", kind) }, `${spaced(kind)}s`)))),
  ];
  return { title, content };
}

/** Nested data: a list as lines, and an object's values side by side. */
function data(value) {
  if (value === null || typeof value !== "object") return el("span.text", null, String(value));
  if (Array.isArray(value)) return el("ul.plain", null, value.map((item) => el("li", null, data(item))));
  return el("div.pairs", null, Object.entries(value).map(([name, item]) => el("div", null, quiet(name), " ", data(item))));
}

function shown(form, value, removed) {
  if (form === "entity") return [entityLink(value), " ", removed.includes(value) && tag("removed from the code")];
  if (form === "time") return when(value);
  if (form === "boolean") return value ? "yes" : "no";
  if (!["record", "claim"].includes(form) || typeof value === "string") return data(value);
  return value.predicate ? factRow(value) : recordLink(value);
}

function fieldsCard(fields, removed) {
  const pair = (field) => [
    el("dt", null, spaced(field.name).replace(/ id$/, "")),
    el("dd", null, list(field.values, (value) => shown(field.form, value, removed), 25, "ul.plain")),
  ];
  return fields.length > 0 && el("dl.card", null, fields.map(pair));
}

/** One move of a task or a dead end. */
function move({ state, status, reason, actor, at, position, ...proof }) {
  return [tag(spaced(state ?? status)), el("div.grow", null, reason, data(proof)), quiet(`${actor}, ${when(at)}`)];
}

export async function recordView({ key }) {
  const record = await load("record", key);
  const title = firstLine(record.title).replace(/^(.{60,120})\s.{20,}$/su, "$1 …"); // the whole text is below
  const moves = record.fields.find((field) => field.name === "history")?.values[0] ?? [];
  const isShownElsewhere = ({ name, form, values }) =>
    ["history", "seen"].includes(name) || (values.length === 1 && [title, record.state].includes(values[0])) || (record.finding && form !== "record");
  const fields = record.fields.filter((field) => !isShownElsewhere(field));
  const [story, details] = [true, false].map((wanted) => fields.filter((field) => field.searched === wanted));
  const content = [
    heading(
      `${spaced(record.kind)} · ${record.id}`,
      title,
      badge(record.status),
      tag(spaced(record.state)),
      `${record.actor}, ${when(record.made)}`,
      record.task?.id && el("span", null, "during ", recordLink(record.task)),
    ),
    record.meaning && el("p", null, record.meaning),
    record.finding && contradiction(record.finding),
    fieldsCard(story, record.removed),
    record.evidence && belief(record),
    linkedRecords(record.records),
    record.changed?.length > 0 && section("Files changed", list(record.changed, entityLink)),
    moves.length > 0 && section("History", list(moves.toReversed(), move)),
    details.length > 0 && section("Details", fieldsCard(details, record.removed)),
  ];
  return { title, content };
}
