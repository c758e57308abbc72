// Pieces that several views share.
import { el, fill, href, number, spaced, when } from "./dom.js";
import { recall, remember } from "./visit.js";

export const MARKS = { validated: "✓", unverified: "?", contradicted: "✗", stale: "–" };
export const STATUSES = ["validated", "unverified", "contradicted"];

export const total = (counts) => counts.validated + counts.unverified + counts.contradicted;

/** One contradiction marks the whole; otherwise the majority does. */
export function statusOf(counts) {
  if (counts.contradicted) return "contradicted";
  return counts.validated && counts.validated >= counts.unverified ? "validated" : "unverified";
}

/** Never rounded to none or to all. */
export function share(counts) {
  const percent = counts.validated && (100 * counts.validated) / total(counts);
  return percent > 0 && percent < 1 ? "<1%" : `${Math.floor(percent)}%`;
}

export const mark = (status) =>
  el(`span.mark.${status}`, { title: status, role: "img", "aria-label": status }, MARKS[status]);
export const badge = (status) => status && el(`span.badge.${status}`, null, `${MARKS[status]} ${status}`);
export const tag = (text) => text && el("span.badge", null, text);
export const quiet = (...children) => el("span.quiet", null, children);
export const empty = (...children) => el("p.empty", null, children);
export const code = (text) => el("code", null, text);
export const failure = (error) => el("p.error", { role: "alert" }, error.message);
export const firstLine = (text) => text.trim().replace(/\s*\n.*/s, " …");

const PROOFS = {
  checked: ["span.badge.validated", "A test fails when its body is taken away."],
  run: ["span.badge.validated", "A test ran it when that test last passed."],
  "run, but not checked": ["span.badge.doubt", "No test fails when it does nothing."],
  "not run": ["span.badge.doubt", "No passing test runs it."],
  "not measured": ["span.badge", "No measured run has met it as it is now."],
};

/** How well the tests stand behind a function. In a list, one that is not measured goes without. */
export const proof = (standing) => standing && standing !== "not measured" && el(PROOFS[standing][0], { title: PROOFS[standing][1] }, standing);
export const proofLine = (standing) => standing && el("span.proof", null, el(PROOFS[standing][0], null, standing), ` ${PROOFS[standing][1]}`);

/** A view's `rest`: it fills `holder` with what `make` finds. */
export const filling = (holder, make) => async () => fill(holder, await make().catch(failure));

/** The path recedes, so that the eye finds the last part of the name. */
export function entityLink(name) {
  const cut = name.includes("::") ? name.indexOf("::") + 2 : name.lastIndexOf("/", name.length - 2) + 1;
  return el("a.name", { href: href("entity", name) }, el("span.path", null, name.slice(0, cut)), el("wbr"), name.slice(cut));
}

export function bar(counts) {
  const label = STATUSES.map((status) => `${number(counts[status])} ${status}`).join(", ");
  const parts = STATUSES.filter((status) => counts[status]).map((status) => {
    const part = el(`span.${status}`);
    part.style.flexGrow = counts[status];
    return part;
  });
  return el("span.bar", { role: "img", "aria-label": label, title: label }, parts);
}

export const legend = (counts) =>
  el("p.legend", null, STATUSES.map((s) => el("span", null, mark(s), ` ${number(counts[s])} ${s}`)));

export const heading = (kind, title, ...details) =>
  el("div.heading", null, kind && el("p.kind", null, kind), el("h1", null, title), el("p.details", null, details));

export const section = (title, ...children) => el("section", null, el("h2", null, title), children);

/** Adds the first items to `holder`, and returns it with a button that counts the rest and shows more. */
function paged(holder, items, render, first) {
  let shown = 0;
  const key = `${items.length} of ${JSON.stringify(items[0])?.slice(0, 200)}`;
  const button = el("button.more", { click: showMore });
  function showMore() {
    const firstNew = shown;
    show(500);
    remember(key, shown);
    holder.children[firstNew].tabIndex = -1;
    holder.children[firstNew].focus();
  }
  function show(more) {
    holder.append(...items.slice(shown, (shown += more)).map(render));
    button.textContent = `Show more (${number(items.length - shown)} left)`;
    button.hidden = shown >= items.length;
  }
  show(recall(key) ?? first);
  return button;
}

export function list(items, render, first = 25, selector = "ul.rows") {
  const holder = el(selector);
  return [holder, paged(holder, items, (item) => el("li", null, render(item)), first)];
}

export function table(columns, items, cells, first = 100) {
  const body = el("tbody");
  const row = (item) => el("tr", null, cells(item).map((cell, index) => el("td", { "data-label": columns[index] }, el("div", null, cell))));
  const head = el("thead", null, el("tr", null, columns.map((name) => el("th", { scope: "col" }, name))));
  return [el("div.scroll", null, el("table", null, head, body)), paged(body, items, row, first)];
}

export const factRow = (fact) => [
  mark(fact.status),
  fact.claimed && tag("claimed"),
  el(
    "span.grow",
    null,
    entityLink(fact.subject),
    " ",
    el("a.verb", { href: href("fact", fact.id), title: "Why is this believed?" }, fact.predicate),
    " ",
    entityLink(fact.object),
  ),
  quiet(fact.location),
];

export const recordLink = (record) => el("a", { href: href("record", record.id) }, firstLine(record.title));

export const recordRow = (record) => [
  record.status && mark(record.status),
  el("span.grow", null, recordLink(record)),
  tag(spaced(record.state)),
  quiet(spaced(record.kind)),
];

export const linkedRecords = (records) => records.length > 0 && section("Recorded about this", list(records, recordRow));

function confidence(title, value, meaning) {
  const meter = el("meter", { value, "aria-label": title });
  return el("div.card.figure", null, el("h2", null, title), el("strong", null, value.toFixed(2)), meter, quiet(meaning));
}

function standing(item) {
  if (item.withdrawn) return item.kind === "static" ? "no longer seen" : "withdrawn";
  if (!item.live) return "lapsed: the code has changed";
  return item.witnessed ? "live, witnessed" : "live";
}

/** A claim's two confidences, and the evidence behind them. */
export function belief(claim) {
  const evidence = claim.evidence.toSorted((a, b) => b.live - a.live || b.weight - a.weight);
  const cells = (item) => [
    [el(item.live ? "span" : "s", null, item.kind), item.polarity === "refutes" && el("span.badge.contradicted", null, "✗ refutes")],
    el("span.name", null, item.ref),
    item.normative ? "normative" : "observed",
    item.weight.toFixed(2),
    standing(item),
    quiet(`${item.actor}, ${when(item.at)}`),
  ];
  return [
    el(
      "div.figures",
      null,
      confidence("Observed", claim.observed, "How sure we are that it exists."),
      confidence("Normative", claim.normative, "How sure we are that it is right. Only tests, CI, docs and people raise this."),
    ),
    section("Evidence", table(["Kind", "Source", "Bears on", "Weight", "Standing", "From"], evidence, cells, 20)),
  ];
}

/** Links to each folder on the way to a path. */
export function trail(root, path, linkTo = (folder) => href("map", folder)) {
  const parts = path.match(/[^/]+\/?/g) ?? [];
  const steps = parts.map((part, index) => [
    el("span", { "aria-hidden": "true" }, "/"),
    el("a", { href: linkTo(parts.slice(0, index + 1).join("")) }, part.replace(/\/$/, "")),
  ]);
  return el("nav.trail", { "aria-label": "Folders" }, el("a", { href: linkTo("") }, root), steps);
}
