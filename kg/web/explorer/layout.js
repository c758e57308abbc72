// Which boxes and arrows of a level to draw, and where: what needs most on top, what is needed below.
import { total } from "./parts.js";

const MOST_BOXES = 36;
const FEW_ARROWS = 16;
export const BOX = { width: 156, height: 50 };
const STEP = { x: 180, y: 104 };

const urgency = (a, b) => b.contradicted - a.contradicted || total(b) - total(a);
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The boxes with positions, and the arrows between them. Only `strong` arrows are drawn at rest. */
export function arrange(level, aspect) {
  const boxes = level.nodes.toSorted(urgency).slice(0, MOST_BOXES).map((node) => ({ ...node, out: [], in: [] }));
  const byName = new Map(boxes.map((box) => [box.name, box]));
  const arrows = level.edges
    .filter((edge) => byName.has(edge.source) && byName.has(edge.target))
    .map((edge) => ({ ...edge, from: byName.get(edge.source), to: byName.get(edge.target) }))
    .sort(urgency);
  for (const arrow of arrows) {
    const isFirst = !arrow.from.out.length || !arrow.to.in.length;
    const isSecond = arrow.from.out.length === 1 && boxes.length <= 20;
    arrow.strong = arrows.length <= FEW_ARROWS || arrow.contradicted > 0 || isFirst || isSecond;
    arrow.from.out.push(arrow);
    arrow.to.in.push(arrow);
  }
  const width = Math.max(3, Math.round(Math.sqrt(boxes.length * aspect * 0.75)));
  const tied = boxes.filter((box) => box.out.length + box.in.length);
  const loose = boxes.filter((box) => !tied.includes(box));
  const rows = layers(byNeed(tied), width);
  untangle(rows);
  rows.forEach(place);
  for (let row = 0; row * width < loose.length; row++) {
    place(loose.slice(row * width, (row + 1) * width), rows.length + row * 0.65);
  }
  return { boxes, arrows };
}

/** An order in which few arrows point backwards (the heuristic of Eades, Lin and Smyth). */
function byNeed(boxes) {
  const left = new Set(boxes);
  const weight = (arrows, end) => sum(arrows.filter((arrow) => left.has(arrow[end])).map(total));
  const lean = (box) => (weight(box.out, "to") + 1) / (weight(box.in, "from") + 1);
  const [first, last] = [[], []];
  while (left.size) {
    const rest = [...left];
    const sink = rest.find((box) => !weight(box.out, "to"));
    const next = sink ?? rest.find((box) => !weight(box.in, "from")) ?? rest.sort((a, b) => lean(b) - lean(a))[0];
    if (sink) last.unshift(next);
    else first.push(next);
    left.delete(next);
  }
  return [...first, ...last];
}

/** Each box lies below what needs it, as long as the picture does not grow too tall to read. */
function layers(ordered, width) {
  const mostRows = Math.max(6, Math.ceil(ordered.length / width));
  const rows = [];
  for (const box of ordered) {
    const above = box.in.filter((arrow) => arrow.strong && arrow.from.row !== undefined);
    box.row = Math.max(-1, ...above.map((arrow) => arrow.from.row)) + 1;
    while (rows[box.row]?.length >= width) box.row++;
    (rows[box.row] ??= []).push(box);
  }
  if (rows.length <= mostRows + 1) return rows;
  const [flat, each] = [rows.flat(), Math.ceil(ordered.length / mostRows)];
  return Array.from({ length: Math.ceil(flat.length / each) }, (_, row) => flat.slice(row * each, (row + 1) * each));
}

function place(row, number) {
  row.forEach((box, index) => Object.assign(box, { x: (index - (row.length - 1) / 2) * STEP.x, y: number * STEP.y }));
}

/** Swap boxes within a row while that shortens the arrows and takes them out from behind other boxes. */
function untangle(rows) {
  rows.forEach(place);
  const boxes = rows.flat();
  const arrows = boxes.flatMap((box) => box.out).filter((arrow) => arrow.strong);
  const cost = () => sum(arrows.map((arrow) => Math.abs(arrow.from.x - arrow.to.x) + STEP.x * crossed(arrow, boxes)));
  let best = cost();
  for (let round = 0; round < 3; round++) {
    rows.forEach((row, number) => {
      const swap = (a, b) => place(Object.assign(row, { [a]: row[b], [b]: row[a] }), number);
      for (let a = 0; a < row.length; a++) {
        for (let b = 0; b < a; b++) {
          swap(a, b);
          const now = cost();
          if (now < best) best = now;
          else swap(a, b);
        }
      }
    });
  }
}

/** How many other boxes a straight arrow would pass behind. */
export function crossed({ from, to }, boxes) {
  const between = (value, a, b) => (value - a) * (value - b) < 0;
  return boxes.filter((box) => {
    if (from.y === to.y) return box.y === from.y && between(box.x, from.x, to.x);
    const x = from.x + ((to.x - from.x) * (box.y - from.y)) / (to.y - from.y);
    return between(box.y, from.y, to.y) && Math.abs(x - box.x) < BOX.width / 2;
  }).length;
}
