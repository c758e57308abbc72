// Every element is made here. A string only ever becomes a text node or an attribute's value.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

/** `el("a.quiet", { href, click: listener }, ...children)`. Empty children are skipped. */
export function el(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = filled(document.createElement(tag), attributes, children);
  if (classes.length) element.classList.add(...classes);
  return element;
}

export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  return filled(element, null, children);
}

/** The URL of a view. Slashes and colons stay readable. */
export function href(view, key = "", parameters = {}) {
  const path = encodeURIComponent(key).replaceAll("%2F", "/").replaceAll("%3A", ":");
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${view}${path && "/"}${path}${query && "?"}${query}`;
}

// For counts. The first `toLocaleString` of a page loads the browser's locale data, which is slow.
export const number = (value) => String(value).replace(/\B(?=(\d{3})+$)/g, ",");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const spaced = (name) => name.replaceAll(/[_-]/g, " ");

export function when(at) {
  return new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}
