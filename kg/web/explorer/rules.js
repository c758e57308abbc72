// Rules, and the contradictions that break them.
import { load } from "./data.js";
import { counted, el, href, spaced } from "./dom.js";
import { failureSections } from "./failures.js";
import { badge, code, empty, factRow, heading, list, quiet, recordLink, recordRow, section, table, tag } from "./parts.js";

export function contradiction(found) {
  const severity = found.open && found.severity === "violation" ? "span.badge.contradicted" : "span.badge";
  const isOneFact = found.members.some((fact) => found.summary === `${fact.subject} ${fact.predicate} ${fact.object}`);
  return el(
    "article.card",
    null,
    el(
      "p.details",
      null,
      el(severity, null, found.open ? `✗ ${found.severity}` : "closed"),
      el("a", { href: href("record", found.id) }, el("strong", null, found.rule)),
      tag(spaced(found.resolution)),
      (found.open || !found.members.length) && el("span.name", null, found.location), // a closed one's line is not kept up
    ),
    !isOneFact && el("p", null, found.summary),
    found.message && el("p.quiet", null, found.message),
    found.members.length > 0 && list(found.members, factRow, 10, found.chain.length > 2 ? "ol.rows.chain" : "ul.rows"),
    found.open && el("p.fix", null, el("strong", null, "Fix "), found.fix.split("`").map((part, index) => (index % 2 ? code(part) : part))),
  );
}

export async function contradictionsView({ parameters }) {
  const [{ contradictions, notes, refuted }, failures] = await Promise.all([load("contradictions"), load("failures")]);
  const rule = parameters.get("rule");
  const chosen = contradictions.filter((found) => !rule || found.rule === rule);
  const [open, closed] = [true, false].map((isOpen) => chosen.filter((found) => found.open === isOpen));
  const refutation = (fact) => [factRow(fact), el("span.badge.contradicted", null, `refuted by ${fact.by.join(", ")}`)];
  const failing = !rule && [failureSections(failures), refuted.length > 0 && section("Failed runs and refuted facts", list(refuted, refutation))];
  const content = [
    heading("", "Contradictions", `Where the code breaks ${rule ? `the rule ${rule}` : "a rule"}, with the facts that lead there.`),
    open.length ? list(open, contradiction, 25, "ul.cards") : empty("No rule is broken."),
    failing,
    notes.length > 0 && section("Doubts that were noted", list(notes, recordRow)),
    closed.length > 0 && section("Closed", list(closed, contradiction, 3, "ul.cards")),
  ];
  return { title: "Contradictions", content };
}

export async function rulesView() {
  const { rules } = await load("rules");
  const cells = (rule) => [
    [el("span.rule", null, recordLink(rule)), el("br"), quiet(rule.severity)],
    [rule.meaning, el("br"), quiet(rule.message)],
    [badge(rule.status), el("br"), quiet(`from ${rule.origin}`)],
    rule.open
      ? el("a.badge.contradicted", { href: href("contradictions", "", { rule: rule.title }) }, `✗ ${counted(rule.open, "contradiction")}`)
      : quiet("none open"),
  ];
  const content = [
    heading("", "Rules", "What the code must keep to. Only a validated rule can deny an edit."),
    rules.length
      ? table(["Rule", "Asks", "Standing", "Broken"], rules, cells)
      : empty("No rules yet. Write them in ", code("kg.toml"), ", or start with ", code("kg rules --starter"), "."),
  ];
  return { title: "Rules", content };
}
