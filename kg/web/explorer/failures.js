// The tests that failed when they last ran, and the changed code that they ran.
import { counted, el, href, number, when } from "./dom.js";
import { entityLink, list, mark, quiet, section } from "./parts.js";

/** Whether a name is a place or lies in it. The place is a folder, a file or a symbol; "" is the root. */
function liesIn(name, place) {
  if (!place || place.endsWith("/")) return name.startsWith(place);
  return name === place || name.startsWith(place + (place.includes("::") ? "." : "::"));
}

const within = (items, place) => items.filter(({ name }) => liesIn(name, place));

const testRow = ({ id, name, at }) => [mark("contradicted"), el("a.name.grow", { href: href("entity", name) }, id), quiet(when(at))];

const suspectRow = ({ name, tests: [first, ...others] }) => [
  el("span.grow", null, entityLink(name)),
  quiet(`run by ${first}${others.length ? " and others" : ""}`),
];

export function failureSections(failures, place = "") {
  const [tests, suspects] = [within(failures.tests, place), within(failures.suspects, place)];
  return [
    tests.length > 0 && section(["Failed when last run ", quiet(number(tests.length))], list(tests, testRow, 10)),
    suspects.length > 0 && section("Suspect: changed, and run by a failing test", list(suspects, suspectRow, 10)),
  ];
}

/** The map's line on what failed in a place. `refuted` counts facts, for when no test is known by name. */
export function failureNotice(failures, place, refuted) {
  const failed = within(failures.tests, place).length;
  const text = failed ? `${counted(failed, "test")} failed when last run` : refuted > 0 && `${number(refuted)} failed or refuted`;
  return text && el("p.error", null, el("a", { href: href("contradictions") }, `✗ ${text}`));
}
