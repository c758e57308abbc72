// Documents come from the server or, in an export, from packed shards beside the page.
import { el } from "./dom.js";

const shardCount = Number(document.documentElement.dataset.shards ?? 0);
const SHARDED = ["map", "entity", "fact", "record"];
const shards = new Map();
const waiting = new Map();

export const isExport = shardCount > 0;
/** What the server has warned of since the page began to load, such as a model that is behind the code. */
export const warnings = new Set();

export async function request(url, options) {
  const response = await fetch(url, options).catch(() => {
    throw new Error("The server does not answer. Is `kg serve` still running?");
  });
  if (!response.ok) throw new Error((await response.json().catch(() => ({}))).detail ?? response.statusText);
  return response;
}

async function served(kind, key) {
  const found = await (await request(`api/${kind}?${new URLSearchParams({ key })}`)).json();
  for (const warning of found.warnings) warnings.add(warning);
  return found;
}

export async function load(kind, key = "") {
  if (!isExport) return served(kind, key);
  const name = SHARDED.includes(kind) ? `${kind}-${crc32(key) % shardCount}` : kind;
  if (!shards.has(name)) shards.set(name, shard(name));
  const found = (await shards.get(name)).get(key);
  if (!found) throw new Error(`This export has no ${kind} “${key}”.`);
  return found;
}

async function shard(name) {
  window.receiveShard = (received, packed) => waiting.get(received)(packed);
  const packed = await new Promise((resolve) => {
    waiting.set(name, resolve);
    document.head.append(el("script", { src: `data/${name}.js`, error: () => resolve("") }));
  });
  if (!packed) return new Map();
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Map(await new Response(stream).json());
}

function crc32(text) {
  let crc = -1;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}
