// One entity, with every fact that names it.
import { isExport, load } from "./data.js";
import { el, href, number, spaced } from "./dom.js";
import { empty, entityLink, heading, linkedRecords, list, mark, quiet, section, tag, trail } from "./parts.js";

const INVERSES = {
  imports: "imported by",
  includes: "included by",
  references: "referenced by",
  depends_on: "needed by",
  provides: "defined in",
  calls: "called by",
  uses: "used by",
  implements: "implemented by",
  executes: "executed by",
  reads: "read by",
  writes: "written by",
  realizes: "realized by",
  owned_by: "owns",
  tests: "tested by",
};

function row([id, , other, status, place, remark]) {
  const line = place.match(/:(\d+)$/)?.[1];
  const why = el("a.why", { href: href("fact", id), title: place }, line ? `line ${line} · why?` : "why?");
  return [mark(status), el("span.grow", null, entityLink(other)), tag(remark), why];
}

function groups(facts, titleOf) {
  const byVerb = Map.groupBy(facts, ([, verb]) => verb);
  return [...byVerb].map(([verb, rows]) => section([titleOf(verb), " ", quiet(number(rows.length))], list(rows, row, 15)));
}

/** Read from the working tree, so only a server has it. */
async function sourceOf(entity) {
  if (isExport || entity.kind !== "symbol") return false;
  const { line, lines, omitted } = await load("source", entity.name);
  const numbered = lines.map((text, offset) => el("span", { "data-line": line + offset }, `${text}\n`));
  const rest = omitted > 0 && quiet(`and ${number(omitted)} more lines`);
  return lines.length > 0 && section("Source", el("pre.source", { tabindex: 0 }, numbered), rest);
}

export async function entityView({ key, summary }) {
  const entity = await load("entity", key);
  const path = entity.name.split("::")[0];
  const isOnMap = entity.kind !== "referent" && !entity.gone && !entity.stub;
  const isLive = ([, , , status]) => status !== "stale";
  const member = (name) => el("a.name", { href: href("entity", name) }, name.slice(entity.name.length + 1));
  const members = entity.members.length ? [section(["members ", quiet(number(entity.members.length))], list(entity.members, member, 15))] : [];
  const added = Object.entries(entity.inverses).map(([verb, name]) => [verb, spaced(name.replace(/[A-Z]/g, "_$&").toLowerCase())]);
  const inverses = { ...INVERSES, ...Object.fromEntries(added) };
  const columns = [
    [...groups(entity.out.filter(isLive), spaced), ...members],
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
      entity.unchecked && tag("run, but not checked: no test fails when it does nothing"),
      entity.stub && tag("stub: named, but not found by a scan"),
      entity.gone && tag("removed from the code"),
    ),
    entity.signature && el("p", null, el("code.signature", null, entity.signature)),
    linkedRecords(entity.records),
    await sourceOf(entity),
    columns.length ? el("div.columns", null, columns.map((column) => el("div", null, column))) : empty("No live fact names it."),
    stale.length > 0 && section("No longer believed", list(stale, (fact) => [row(fact), quiet(fact[1])], 5)),
  ];
  return { title: entity.name, content };
}
