// One entity, with every fact that names it.
import { isExport, load } from "./data.js";
import { el, href, number, spaced } from "./dom.js";
import { failureSections } from "./failures.js";
import { empty, entityLink, filling, heading, linkedRecords, list, mark, proof, proofLine, quiet, section, tag, trail } from "./parts.js";

const INVERSES = {
  imports: "imported by",
  includes: "included by",
  references: "referenced by",
  depends_on: "needed by",
  provides: "defined in",
  calls: "called by",
  uses: "used by",
  mentions: "mentioned by",
  implements: "implemented by",
  executes: "executed by",
  reads: "read by",
  writes: "written by",
  realizes: "realized by",
  owned_by: "owns",
  tests: "tested by, among others",
};

function row([id, , other, status, place, remark], proofs = {}) {
  const line = place.match(/:(\d+)$/)?.[1];
  const why = el("a.why", { href: href("fact", id), title: place }, line ? `line ${line} · why?` : "why?");
  return [mark(status), el("span.grow", null, entityLink(other)), proof(Object.hasOwn(proofs, other) && proofs[other]), tag(remark), why];
}

const counting = (title, items, render, remark) =>
  section([title, " ", quiet(number(items.length))], list(items, render, 15), remark && el("p", null, remark));

function groups(facts, titleOf, proofs) {
  const byVerb = Map.groupBy(facts, ([, verb]) => verb);
  return [...byVerb].map(([verb, rows]) => counting(titleOf(verb), rows, (fact) => row(fact, proofs)));
}

/** What `kg refs` and `kg impact` add to the stored facts. */
async function reachOf(entity) {
  const { possible, possible_omitted: omitted, unread, tests, pages } = await load("reach", entity.name);
  const use = ({ name, location }) => [el("span.grow", null, entityLink(name)), quiet(`line ${location.split(":").pop()}`)];
  const test = ({ name, basis }) => [el("span.grow", null, el("a.name", { href: href("entity", pages[name] ?? name) }, name)), quiet(basis)];
  const file = ({ path, reason }) => [el("span.grow.name", null, path), quiet(reason)];
  const doubts = [
    possible.length > 0 &&
      counting("possible uses", possible, use, quiet("By name, on a value of unknown type.", omitted > 0 && ` ${number(omitted)} more are not listed.`)),
    unread.length > 0 && counting("not read, and may use it", unread, file),
  ];
  const toRun = tests.length ? counting("tests to run after a change", tests, test) : section("tests to run after a change", quiet("None is known to reach it."));
  return [doubts.some(Boolean) && el("div", null, doubts), el("div", null, toRun)];
}

/** Read from the working tree, so only a server has it. */
async function sourceOf(entity) {
  if (isExport || entity.kind !== "symbol") return false;
  const { line, lines, omitted } = await load("source", entity.name);
  const numbered = lines.map((text, offset) => el("span", { "data-line": line + offset }, `${text}\n`));
  const rest = omitted > 0 && quiet(`and ${number(omitted)} more lines`);
  return lines.length > 0 && section("Source", el("pre.source.card", { tabindex: 0 }, numbered), rest);
}

export async function entityView({ key, summary }) {
  const [entity, failures] = await Promise.all([load("entity", key), load("failures")]);
  const path = entity.name.split("::")[0];
  const isOnMap = entity.kind !== "referent" && !entity.gone && !entity.stub;
  const isCode = ["file", "symbol"].includes(entity.kind);
  const reach = !isExport && isOnMap && isCode && !entity.deleted && el("div.columns", null, quiet("Looking for possible uses and tests…"));
  const isLive = ([, , , status]) => status !== "stale";
  const member = (name) => [el("a.name.grow", { href: href("entity", name) }, name.slice(entity.name.length + 1)), proof(entity.proofs[name])];
  const members = entity.members.length ? [counting("members", entity.members, member)] : [];
  const added = Object.entries(entity.inverses).map(([verb, name]) => [verb, spaced(name.replace(/[A-Z]/g, "_$&").toLowerCase())]);
  const inverses = { ...INVERSES, ...Object.fromEntries(added) };
  const columns = [
    [...groups(entity.out.filter(isLive), spaced, entity.proofs), ...members],
    groups(entity.in.filter(isLive), (verb) => (Object.hasOwn(inverses, verb) ? inverses[verb] : `${spaced(verb)} this`)),
  ].filter((column) => column.length);
  const stale = [...entity.out, ...entity.in].filter((fact) => !isLive(fact));
  const content = [
    isOnMap && trail(summary.name, path),
    heading(
      entity.kind === "symbol" ? entity.form || entity.kind : entity.kind,
      entity.kind === "symbol" ? entity.name.slice(path.length + 2) || entity.name : entity.name,
      entity.kind === "symbol" && el("span.name", null, entity.line ? `${path}:${entity.line}` : path),
      entity.kind === "file" && tag(entity.form),
      tag(entity.mark),
      ...entity.classes.map((name) => tag(name)),
      proofLine(entity.kind === "symbol" && entity.proofs[entity.name]),
      entity.stub && tag("stub: named, but not found by a scan"),
      (entity.gone || (entity.deleted && !entity.stub)) && el("span.badge.doubt", null, entity.deleted ? "its file is deleted" : "removed from the code"),
    ),
    entity.signature && el("p", null, el("code.signature", null, entity.signature)),
    isCode && failureSections(failures, entity.name),
    linkedRecords(entity.records.filter(({ kind }) => kind !== "suspect")),
    await sourceOf(entity),
    columns.length ? el("div.columns", null, columns.map((column) => el("div", null, column))) : empty("No live fact names it."),
    reach,
    stale.length > 0 && section("No longer believed", list(stale, (fact) => [row(fact), quiet(fact[1])], 5)),
  ];
  return { title: entity.name, content, rest: reach ? filling(reach, () => reachOf(entity)) : undefined };
}
