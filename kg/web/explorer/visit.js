// What a person has done on one page of the browser's history, kept for Back and reload.

let id;
let kept = {};

export const recall = (key) => kept[key];
export const remember = (key, value) => (kept[key] = value);

function store(value) {
  try {
    sessionStorage.setItem(id, JSON.stringify(value));
    return true;
  } catch {
    return false; // it is full, or turned off
  }
}

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(id));
  } catch {
    return null;
  }
}

export function leave(main) {
  kept.scroll = [scrollY, main.querySelector("aside")?.scrollTop ?? 0];
  if (!store(kept)) store({ ...kept, answer: undefined });
}

/** Whether this page has been shown before. */
export function enter() {
  if (!history.state?.visit) history.replaceState({ visit: `visit ${Date.now()} ${Math.random()}` }, "");
  id = history.state.visit;
  const earlier = stored();
  kept = earlier ?? {};
  return Boolean(earlier);
}

export function noteLink(main, event) {
  const link = event.target.closest("a");
  if (link) kept.link = [...main.querySelectorAll("a")].indexOf(link);
}

export function restore(main, mayFocus) {
  const [page, aside] = kept.scroll ?? [0, 0];
  if (mayFocus) (main.querySelectorAll("a")[kept.link] ?? main).focus({ preventScroll: true });
  main.querySelector("aside")?.scrollTo(0, aside);
  scrollTo(0, page);
}
