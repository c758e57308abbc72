// The routes that the code serves.
import { load } from "./data.js";
import { el, href } from "./dom.js";
import { empty, entityLink, heading, proof, quiet, table } from "./parts.js";

export async function routesView() {
  const { routes, proofs } = await load("routes");
  const cells = (fact) => [
    el("a.name", { href: href("entity", fact.object) }, fact.object.replace(/^route:/, "")),
    entityLink(fact.subject),
    proof(proofs[fact.subject]) || quiet(proofs[fact.subject]),
    el("span.name", null, quiet(fact.location)),
  ];
  const content = [
    heading("", "Routes", "Each path that a known framework serves, and the code that handles it."),
    routes.length ? table(["Route", "Handler", "Proof", "Declared at"], routes, cells) : empty("No route was found."),
  ];
  return { title: "Routes", content };
}
