// Which boxes and arrows of a level to draw, and where: what needs most on top, what is needed below.
import { total } from "./parts.js";

const MOST_BOXES = 30;
const FEW_ARROWS = 16;
const MOST_CONTRADICTED = 8;
export const BOX = { width: 156, height: 52 };
const STEP = { x: 200, y: 112 };
const LANES = [0, 7, -7, 14, -14];
const MOST_ROWS = 6;
const LEAST_PIXELS = 160; // for each box of a row, or its label cannot be read

const touched = (item) => (item.faults ? 2 : Math.sign(item.changed ?? 0));
const urgency = (a, b) => touched(b) - touched(a) || b.contradicted - a.contradicted || total(b) - total(a);
const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The boxes with positions, and the arrows between them. Only `strong` arrows are drawn at rest. */
export function arrange(level, pixels, aspect) {
  const fitting = Math.max(2, Math.floor(pixels / LEAST_PIXELS));
  const boxes = level.nodes.toSorted(urgency).slice(0, Math.min(MOST_BOXES, fitting * MOST_ROWS)).map((node) => ({ ...node, out: [], in: [] }));
  const byName = new Map(boxes.map((box) => [box.name, box]));
  const arrows = level.edges
    .filter((edge) => byName.has(edge.source) && byName.has(edge.target))
    .map((edge) => ({ ...edge, from: byName.get(edge.source), to: byName.get(edge.target) }))
    .sort((a, b) => total(b) - total(a));
  const gravest = arrows.filter((arrow) => arrow.contradicted).sort(urgency).slice(0, MOST_CONTRADICTED);
  for (const arrow of arrows) {
    const isFirst = !arrow.from.out.length || !arrow.to.in.length;
    const isSecond = arrow.from.out.length === 1 && boxes.length <= 12;
    arrow.strong = arrows.length <= FEW_ARROWS || gravest.includes(arrow) || isFirst || isSecond;
    arrow.from.out.push(arrow);
    arrow.to.in.push(arrow);
  }
  const width = Math.min(fitting, 6, Math.max(3, Math.ceil(boxes.length / MOST_ROWS), Math.ceil(Math.sqrt(boxes.length * aspect * 0.75))));
  const tied = boxes.filter((box) => box.out.length + box.in.length);
  const loose = boxes.filter((box) => !tied.includes(box));
  const rows = layers(byNeed(tied), width, loose.length ? MOST_ROWS - 1 : MOST_ROWS);
  untangle(rows);
  rows.forEach(place);
  for (let row = 0; row * width < loose.length; row++) {
    place(loose.slice(row * width, (row + 1) * width), rows.length + row * 0.65);
  }
  const lanes = new Map();
  for (const arrow of arrows.toSorted((a, b) => b.strong - a.strong)) arrow.route = route(arrow, rows, lanes);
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
function layers(ordered, width, height) {
  const mostRows = Math.max(height, Math.ceil(ordered.length / width));
  const rows = [];
  for (const box of ordered) {
    const above = box.in.filter((arrow) => arrow.strong && arrow.from.row !== undefined);
    box.row = Math.max(-1, ...above.map((arrow) => arrow.from.row)) + 1;
    while (rows[box.row]?.length >= width) box.row++;
    (rows[box.row] ??= []).push(box);
  }
  if (rows.length <= mostRows) return rows;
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
  const cost = () => sum(arrows.map((arrow) => Math.abs(arrow.from.x - arrow.to.x) + STEP.x * crossed(arrow, boxes).length));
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

/** The other boxes that a straight arrow would pass behind. */
function crossed({ from, to }, boxes) {
  const between = (value, a, b) => (value - a) * (value - b) < 0;
  if (from.y === to.y) return boxes.filter((box) => box.y === from.y && between(box.x, from.x, to.x));
  const reach = BOX.width / 2 + Math.abs((to.x - from.x) / (to.y - from.y)) * (BOX.height / 2);
  return boxes.filter((box) => between(box.y, from.y, to.y) && Math.abs(xAt(from, to, box.y) - box.x) < reach);
}

const xAt = (from, to, y) => from.x + ((to.x - from.x) * (y - from.y)) / (to.y - from.y);

/** Points that lead an arrow through the gaps of the rows on its way, each arrow in a lane of its own. */
function route(arrow, rows, lanes) {
  const { from, to } = arrow;
  const direction = Math.sign(to.y - from.y);
  if (!crossed(arrow, rows.flat()).length) return [];
  if (!direction) {
    const y = from.y + Math.sign(from.x - to.x) * BOX.height;
    return [0.2, 0.8].map((part) => ({ x: from.x + (to.x - from.x) * part, y }));
  }
  const onTheWay = rows.filter(([{ y }]) => (y - from.y) * (y - to.y) < 0);
  let last = from;
  return (direction > 0 ? onTheWay : onTheWay.toReversed()).flatMap((row) => {
    const { y } = row[0];
    const wanted = xAt(last, to, y);
    const gaps = [row[0].x - STEP.x / 2, ...row.map((box) => box.x + STEP.x / 2)];
    const isClear = wanted < gaps[0] || wanted > gaps.at(-1);
    const gap = isClear ? wanted : gaps.sort((a, b) => Math.abs(a - wanted) - Math.abs(b - wanted))[0];
    const lane = lanes.get(`${gap} ${y}`) ?? 0;
    lanes.set(`${gap} ${y}`, lane + 1);
    last = { x: gap + LANES[lane % LANES.length], y };
    return [-1, 1].map((side) => ({ x: last.x, y: y + side * direction * BOX.height * 0.7 }));
  });
}
