// One fact: how sure we are, why, and what has happened to it.
import { load } from "./data.js";
import { el, when } from "./dom.js";
import { badge, belief, entityLink, heading, linkedRecords, list, quiet, section, tag } from "./parts.js";

const step = (item) => [el("span.grow", null, item.text), quiet(`${item.actor}, ${when(item.at)} · event ${item.seq}`)];

export async function factView({ key }) {
  const fact = await load("fact", key);
  const content = [
    heading(
      "fact",
      [entityLink(fact.subject), " ", el("span.verb", null, fact.predicate), " ", entityLink(fact.object)],
      badge(fact.status),
      fact.claimed && tag("claimed: no witness and no person backs it"),
      ...fact.unchecked.map(tag),
      el("span.name", null, fact.location),
    ),
    belief(fact),
    linkedRecords(fact.records),
    fact.history.length > 0 && section("History", list(fact.history.toReversed(), step)),
  ];
  return { title: `${fact.subject} ${fact.predicate} ${fact.object}`, content };
}
